"""The examples of the guides to snapshots and to the storage report, as a user would run them."""

import re
from pathlib import Path

import yaml

from ..bed import provisioners
from ..bed.processes import until
from ..playbooks import play, results

DOCS = Path(__file__).parents[2] / "docs"
EBS = "ebs.csi.aws.com"


def run_examples(page, site, ansible):
    text = (DOCS / page).read_text().replace("namespace: shop", f"namespace: {site.namespace}")
    tasks = yaml.safe_load("".join(re.findall("```yaml\n(.*?)```", text, re.DOTALL)))
    return results(ansible.play(play(site.folder, tasks=tasks), **site.connection))


def test_the_guide_to_snapshots(snapshots, ansible):
    snapshots.api.objects("csidrivers").create(EBS, spec={})
    snapshots.add_class("gp3", provisioner=EBS, volumeBindingMode="WaitForFirstConsumer")
    snapshots.add_disk_claim("data", EBS)
    snapshots.add_snapshot_class("earlier", EBS)
    snapshots.add_ready_snapshot("data-before-v1", "data", "earlier")
    assert [it["changed"] for it in run_examples("snapshots.md", snapshots, ansible)] == [True] * 4
    assert snapshots.snapshots.names() == ["data-before-v2"]
    assert snapshots.claims.get("data-restored")["spec"]["dataSource"]["name"] == "data-before-v2"


def test_the_guide_to_the_storage_report(k8s, ansible):
    made_by = {"annotations": {provisioners.PROVISIONED_BY: EBS}}
    former = {"namespace": k8s.namespace, "name": "data", "uid": "gone"}
    disk = {"driver": EBS, "volumeHandle": "vol-1"}
    k8s.add_volume("pvc-0f1c", metadata=made_by, csi=disk, claimRef=former)
    k8s.await_phase(k8s.volumes, "pvc-0f1c", "Released")
    findings = run_examples("storage-report.md", k8s, ansible)[0]["findings"]
    assert "persistentVolumeReclaimPolicy to Delete with k8s" in findings[-1]["advice"]
    provisioners.dispose(k8s.api, EBS)
    until(lambda: not k8s.volumes.names(), "the volume to go")
