from ..bed.snapshots import IS_DEFAULT, annotation, name_of
from ..kubernetes.site import DRIVER

MODULE = "volume_snapshot_class"
SECRET = "csi.storage.k8s.io/snapshotter-secret"


def test_each_driver_has_its_own_default(snapshots):
    snapshots.add_snapshot_class("foreign", "other.example.com", default=True)
    for name in ("a", "b", "c"):
        snapshots.add_snapshot_class(name, default=name != "c")
    findings = snapshots.run("storage_info")["findings"]
    assert f"snapshot classes of {DRIVER}" in [it["object"] for it in findings]
    snapshots.run(MODULE, name="c", default=True)
    classes = snapshots.snapshot_classes.list()
    defaults = [name_of(it) for it in classes if annotation(it, IS_DEFAULT) == "true"]
    assert defaults == ["c", "foreign"]


def test_settings_change_in_place_and_omitted_ones_stay(snapshots):
    first = {"driver": DRIVER, "deletion_policy": "Retain", "default": True}
    snapshots.run(MODULE, name="a", parameters={"old": 1, "fast": False}, **first)
    task = {"name": "a", "parameters": {"fast": True}, "annotations": {}}
    predicted, result = (snapshots.run(MODULE, check=it, **task)[MODULE] for it in (True, False))
    assert predicted == result == first | {"name": "a", "parameters": {"fast": "true"}}
    snapshots.refuses(MODULE, "could no longer be deleted", name="a", driver="other.example.com")


def test_a_class_that_could_not_work_is_refused(snapshots):
    task = {"name": "a", "driver": DRIVER}
    snapshots.refuses(MODULE, "give its driver", name="a")
    snapshots.refuses(MODULE, "not a CSI driver", "pvc_copy", name="a", driver="example.com/nfs")
    snapshots.refuses(MODULE, "use the default option", annotations={IS_DEFAULT: "true"}, **task)
    misplaced = {"csi.storage.k8s.io/provisioner-secret-name": "s"}
    snapshots.refuses(MODULE, "prefix is reserved", parameters=misplaced, **task)
    half = {f"{SECRET}-name": "s"}
    snapshots.refuses(MODULE, f"{SECRET}-namespace a value", parameters=half, **task)
    result = snapshots.run(MODULE, parameters=half | {f"{SECRET}-namespace": "n"}, **task)
    assert result[MODULE]["deletion_policy"] == "Delete"


def test_deleting_a_class_warns_of_its_unfinished_snapshots(snapshots):
    snapshots.add_snapshot_class("a")
    snapshots.add_snapshot("monday", "data", "a")
    (warning,) = snapshots.run(MODULE, name="a", state="absent")["warnings"]
    assert "monday cannot become ready" in warning
    assert snapshots.snapshot_classes.names() == []
    assert not snapshots.run(MODULE, name="a", state="absent")["changed"]
