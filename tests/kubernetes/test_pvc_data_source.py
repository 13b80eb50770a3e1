"""A claim with a data source is either filled from it or not made."""

import pytest

from ..bed import snapshots
from .site import DRIVER, PROVISIONED_THROUGH

CLONE = {"name": "copy", "size": "1Gi", "wait": False}
CLONE["data_source"] = {"kind": "PersistentVolumeClaim", "name": "data"}


@pytest.fixture
def k8s(k8s):
    k8s.api.objects("csidrivers").create(DRIVER, spec={})
    k8s.add_class("disks")
    k8s.add_claim("data", storageClassName="disks")
    return k8s


def test_a_class_that_cannot_clone_is_refused(k8s):
    k8s.add_class("local-path", provisioner="rancher.io/local-path")
    k8s.add_class("by-hand", provisioner="kubernetes.io/no-provisioner")
    k8s.add_class("unregistered", provisioner="files")
    for name in ("local-path", "by-hand", ""):
        k8s.refuses("pvc", "without the source's data", storage_class=name, **CLONE)
    k8s.objects_to("pvc", "files is no CSI driver", storage_class="unregistered", **CLONE)
    assert k8s.run("pvc", storage_class="disks", **CLONE)["changed"]


def test_a_source_that_is_missing_or_larger_is_refused(k8s):
    task = CLONE | {"storage_class": "disks"}
    k8s.refuses("pvc", "Set size to at least 1Gi", **task | {"size": "1Mi"})
    k8s.claims.purge("data")
    k8s.objects_to("pvc", f"claim {k8s.namespace}/data does not exist", **task)


def test_a_snapshot_must_exist_and_fit(k8s):
    task = CLONE | {"storage_class": "disks"}
    task["data_source"] = {"kind": "VolumeSnapshot", "name": "monday"}
    with snapshots.serving(k8s.api) as controller, controller.paused():
        k8s.objects_to("pvc", "monday does not exist", **task)
        snapshots.add_snapshot(k8s.api, k8s.namespace, "monday", "data")
        k8s.objects("volumesnapshots").set_status("monday", restoreSize="2Gi")
        k8s.refuses("pvc", "Set size to at least 2Gi", **task)
        assert k8s.run("pvc", **task | {"size": "2Gi"})["changed"]
    source = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "monday"}
    assert k8s.claims.get("copy")["spec"]["dataSourceRef"] == source


def test_an_existing_volume_is_not_taken_for_the_copy(k8s):
    k8s.claims.patch("data", spec={"volumeName": "elsewhere"})
    k8s.add_volume("empty", storageClassName="disks")
    k8s.refuses("pvc", "available volume empty", storage_class="disks", **CLONE)
    k8s.volumes.patch("empty", spec={"claimRef": {"namespace": k8s.namespace, "name": "copy"}})
    k8s.refuses("pvc", "volume empty is reserved for it", storage_class="disks", **CLONE)


def test_an_account_that_cannot_check_the_class_needs_force(k8s):
    k8s.become_tenant("pvc", namespace=k8s.namespace)
    k8s.refuses("pvc", "may not list storageclasses", storage_class="disks", **CLONE)
    assert k8s.run("pvc", storage_class="disks", force=True, **CLONE)["changed"]


def test_a_copy_that_came_out_empty_is_not_called_one(k8s):
    k8s.add_volume("empty")
    made_by = {"annotations": {PROVISIONED_THROUGH: "rancher.io/local-path"}}
    spec = {"storageClassName": "", "volumeName": "empty", "dataSource": CLONE["data_source"]}
    k8s.add_claim("copy", metadata=made_by, **spec)
    k8s.await_phase(k8s.claims, "copy", "Bound")
    k8s.refuses("pvc", "was not filled", **CLONE)


def test_a_source_with_an_empty_group_is_adopted(k8s):
    source = CLONE["data_source"] | {"apiGroup": ""}
    k8s.add_claim("copy", storageClassName="disks", dataSource=source)
    assert not k8s.run("pvc", **CLONE)["changed"]
