"""Files on host-path volumes, which the real controller erases when their policy says so."""

import shutil
import tempfile
from pathlib import Path

import pytest

from ..bed.processes import until
from ..playbooks import role_play
from .site import NFS, pod_spec

ABSENT = {"name": "data", "state": "absent"}


@pytest.fixture
def precious(k8s):
    """A file in the Bound volume `data`, whose policy is Delete. Only /tmp is ever erased."""
    disk = Path(tempfile.mkdtemp(prefix="slipway-disk-", dir="/tmp"))
    (disk / "precious").touch()
    k8s.add_bound_claim(
        "data", hostPath={"path": str(disk)}, persistentVolumeReclaimPolicy="Delete"
    )
    yield disk / "precious"
    shutil.rmtree(disk, ignore_errors=True)


def policy(k8s):
    return k8s.volumes.get("data")["spec"]["persistentVolumeReclaimPolicy"]


def test_without_retain_the_controller_erases_the_files(k8s, precious):
    assert "The data goes" in k8s.run("pvc", **ABSENT)["warnings"][0]
    until(lambda: not precious.exists(), "the erasure")


def test_retain_is_written_before_the_wait_for_a_deleted_claim(k8s, precious):
    k8s.add_pod("db-0", "data")
    k8s.claims.delete("data")
    rescue = {"name": "data", "reclaim_policy": "Retain", "rebind": True, "claim": {"name": "data"}}
    rescuing = k8s.start_waiting("persistent_volume", **rescue)
    assert policy(k8s) == "Retain"
    k8s.pods.delete("db-0")
    volume = rescuing.succeeds()["persistent_volume"]
    assert (volume["phase"], volume["reclaim_policy"]) == ("Available", "Retain")
    assert k8s.run("pvc", name="data", size="1Gi", volume_name="data")["pvc"]["phase"] == "Bound"
    assert precious.exists()


def test_a_result_after_a_time_out_reports_what_is_stored(k8s, precious):
    k8s.add_pod("db-0", "data")
    k8s.claims.delete("data")
    rescue = {"name": "data", "reclaim_policy": "Retain", "rebind": True, "claim": {"name": "new"}}
    result = k8s.start("persistent_volume", wait_timeout=1, **rescue).fails(changed=True)
    volume = result["persistent_volume"]
    assert (volume["claim"]["name"], volume["reclaim_policy"]) == ("data", "Retain")


@pytest.mark.parametrize(
    ("module", "refused"), [("pvc", {"size": "1Mi"}), ("persistent_volume", {"nfs": NFS})]
)
def test_retain_is_written_even_if_the_rest_is_refused(k8s, precious, module, refused):
    run = k8s.start(module, name="data", reclaim_policy="Retain", **refused)
    run.fails("Cannot", changed=True)
    assert policy(k8s) == "Retain"


def test_delete_is_not_written_if_the_rest_is_refused(k8s):
    k8s.add_bound_claim("data")
    k8s.refuses("pvc", "Cannot shrink", name="data", size="1Mi", reclaim_policy="Delete")


def test_a_claim_deleted_with_retain_keeps_its_files(k8s, precious):
    result = k8s.run("pvc", reclaim_policy="Retain", **ABSENT)
    assert ("warnings" in result, "stays in volume data" in result["msg"]) == (False, True)
    k8s.await_phase(k8s.volumes, "data", "Released")
    assert (policy(k8s), precious.exists()) == ("Retain", True)


def test_a_new_claim_gives_its_policy_to_the_volume_that_it_gets(k8s):
    k8s.add_volume("data", persistentVolumeReclaimPolicy="Delete")
    task = {"name": "new", "size": "1Gi", "storage_class": "", "reclaim_policy": "Retain"}
    assert k8s.run("pvc", **task)["pvc"]["reclaim_policy"] == policy(k8s) == "Retain"
    assert not k8s.run("pvc", **task)["changed"]


def test_a_static_volume_deleted_with_retain_keeps_its_files(ansible, k8s, precious):
    volumes = {"data": {"reclaim_policy": "Retain", "state": "absent"}}
    variables = {"namespace": k8s.namespace, "volumes": volumes}
    process = ansible.play(role_play(k8s.folder, "static_volumes", variables), **k8s.connection)
    assert process.returncode == 0, process.stdout
    assert (k8s.claims.names(), k8s.volumes.names(), precious.exists()) == ([], [], True)


@pytest.mark.parametrize(
    ("plural", "named"), [("statefulsets", "StatefulSet db"), ("deployments", "Deployment db")]
)
def test_a_claim_is_not_deleted_between_two_pods(k8s, precious, plural, named):
    k8s.add_controller(plural, "db", pod_spec("data"))
    [pod] = until(k8s.pods.names, "the pod")
    with k8s.cluster.controllers.paused():
        k8s.pods.delete(pod)
        k8s.objects_to("pvc", named, "Scale that to zero", **ABSENT)
    [pod] = until(k8s.pods.names, "the next pod")

    k8s.objects(plural).patch("db", spec={"replicas": 0})
    until(lambda: "deletionTimestamp" in k8s.pods.get(pod)["metadata"], "the pod to stop")
    deleting = k8s.start_waiting("pvc", **ABSENT)
    assert precious.exists()
    k8s.pods.delete(pod)
    assert deleting.succeeds()["changed"]


def test_a_statefulset_needs_the_claims_of_its_template_up_to_its_replicas(k8s):
    claim = k8s.add_claim("data-db-1")["spec"]
    k8s.add_claim("data-db-2")
    templates = [{"metadata": {"name": "data"}, "spec": claim}]
    k8s.add_controller("statefulsets", "db", pod_spec(), replicas=2, volumeClaimTemplates=templates)
    k8s.objects_to("pvc", "StatefulSet db", name="data-db-1", state="absent")
    assert k8s.run("pvc", name="data-db-2", state="absent")["changed"]

    erasing = {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}
    k8s.objects("statefulsets").patch("db", spec=erasing)
    k8s.objects_to("pvc", "first set that to Retain", name="data-db-1", state="absent")


def test_a_cronjob_needs_its_claim_between_runs(k8s):
    k8s.add_claim("data")
    job = {"spec": {"template": {"spec": pod_spec("data") | {"restartPolicy": "Never"}}}}
    k8s.objects("cronjobs").create("backup", spec={"schedule": "0 0 29 2 *", "jobTemplate": job})
    k8s.objects_to("pvc", "CronJob backup", **ABSENT)
    k8s.objects("cronjobs").patch("backup", spec={"suspend": True})
    assert k8s.run("pvc", **ABSENT)["changed"]


def test_a_claim_is_not_deleted_by_an_account_that_cannot_see_its_controllers(k8s):
    k8s.add_claim("data")
    tenant = k8s.grant(("persistentvolumeclaims", ["get", "delete"]), ("pods", ["list"]))
    k8s.refuses("pvc", "may not list statefulsets", "force", kubeconfig=tenant, **ABSENT)


def test_a_released_volume_of_another_namespace_is_not_deleted(ansible, k8s):
    k8s.add_released_volume("data")
    variables = {"namespace": "default", "volumes": {"data": {}}, "state": "absent"}
    process = ansible.play(role_play(k8s.folder, "static_volumes", variables), **k8s.connection)
    assert f"claim {k8s.namespace}/data" in process.stdout
    assert (process.returncode, k8s.volumes.names()) == (2, ["data"])


def test_two_volumes_never_get_one_handle(k8s):
    disk = {"size": "1Gi", "csi": {"driver": "a.example.com", "volume_handle": "disk-1"}}
    twins = [{"name": "a"}, {"name": "b"}]
    k8s.refuses("persistent_volume", "volume a has the same", volumes=twins, **disk)
    k8s.run("persistent_volume", name="a", **disk)
    k8s.objects_to("persistent_volume", "volume a has the same", name="b", **disk)


def test_a_volume_that_is_about_to_erase_its_disk_keeps_its_handle(k8s):
    stored = {"driver": "a.example.com", "volumeHandle": "disk-1"}
    k8s.add_bound_claim("data", csi=stored, persistentVolumeReclaimPolicy="Delete")
    k8s.volumes.delete("data")
    rescue = {
        "name": "rescue",
        "size": "1Gi",
        "csi": {"driver": "a.example.com", "volume_handle": "disk-1"},
    }
    k8s.objects_to("persistent_volume", "volume data has the same", "Retain", **rescue)
    k8s.run("pvc", reclaim_policy="Retain", **ABSENT)
    assert k8s.run("persistent_volume", **rescue)["changed"]


def test_a_nested_directory_is_not_left_to_a_provisioner_that_would_take_another(k8s):
    nested = {"archiveOnDelete": "false", "pathPattern": "${.PVC.namespace}/${.PVC.name}"}
    k8s.add_class("files", provisioner="cluster.local/files", parameters=nested)
    k8s.add_bound_claim("data", storage_class="files", persistentVolumeReclaimPolicy="Delete")
    k8s.refuses("pvc", "someone else's", "reclaim_policy: Retain", **ABSENT)
    assert k8s.run("pvc", reclaim_policy="Retain", **ABSENT)["changed"]
