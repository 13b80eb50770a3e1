"""Taking over from a release shaped like that of the provisioner's Helm chart, version 4.0.18."""

import pytest

from ..bed.processes import until
from ..kubernetes.site import IS_DEFAULT
from .site import ELSEWHERE, EXTERNAL, SERVER

NAME = "cluster.local/files-nfs-subdir-external-provisioner"
TAKEOVER = EXTERNAL | {"name": NAME}


@pytest.fixture
def nfs(nfs):
    """With the release's class, and a claim that its provisioner has served."""
    labels = {"app": "nfs-subdir-external-provisioner", "heritage": "Helm", "release": "files"}
    labels |= {"app.kubernetes.io/managed-by": "Helm"}
    annotations = {"meta.helm.sh/release-name": "files", "meta.helm.sh/release-namespace": "nfs"}
    nfs.classes.create(
        "nfs-client",
        {"labels": labels, "annotations": annotations | {IS_DEFAULT: "true"}},
        provisioner=NAME,
        allowVolumeExpansion=True,
        parameters={"archiveOnDelete": "false"},
        mountOptions=["nfsvers=4.1"],
    )
    nfs.add_bound_claim(
        "old",
        storage_class="nfs-client",
        metadata={"annotations": {"pv.kubernetes.io/provisioned-by": NAME}},
        nfs={"server": SERVER, "path": "/exports/a/shop-old-pvc-1"},
        persistentVolumeReclaimPolicy="Delete",
    )
    return nfs


def test_another_name_or_share_is_refused(nfs):
    for task in (EXTERNAL, EXTERNAL | {"replace": True}):
        nfs.refuses_to_deploy(task, "Helm release files", f"set name: {NAME}")
    nfs.objects_to_deploy(ELSEWHERE | {"name": NAME}, "strand volume old")
    nfs.classes.delete("nfs-client")
    nfs.refuses_to_deploy(EXTERNAL, "orphan volume old", f"set name: {NAME}")


def test_the_documented_steps_keep_the_volumes_and_the_class(nfs):
    assert nfs.deploy(TAKEOVER, verify=True)["changed"]
    assert not nfs.deploy(TAKEOVER)["changed"]

    # What `helm uninstall` does to it.
    nfs.classes.delete("nfs-client")
    predicted = nfs.deploy(TAKEOVER, check=True)
    assert nfs.deploy(TAKEOVER)["diff"] == predicted["diff"]
    assert not nfs.deploy(TAKEOVER)["changed"]
    restored = nfs.classes.get("nfs-client")
    assert restored["metadata"]["annotations"][IS_DEFAULT] == "true"
    assert (restored["parameters"], restored["mountOptions"]) == (
        {"archiveOnDelete": "false"},
        ["nfsvers=4.1"],
    )

    assert nfs.claim()
    nfs.run("pvc", name="old", state="absent")
    until(lambda: not nfs.volumes.get("old"), "the provisioner to dispose of the old volume")


def test_a_default_that_was_chosen_meanwhile_stays(nfs):
    nfs.deploy(TAKEOVER)
    nfs.classes.delete("nfs-client")
    nfs.add_class("chosen", default=True)
    nfs.deploy(TAKEOVER)
    assert IS_DEFAULT not in nfs.classes.get("nfs-client")["metadata"].get("annotations", {})
    assert nfs.classes.get("chosen")["metadata"]["annotations"][IS_DEFAULT] == "true"
