import pytest

from ..bed import snapshots as stand_in
from ..bed.processes import until
from ..kubernetes.site import DRIVER, PROVISIONED_THROUGH

MODULE = "volume_snapshot"
MONDAY = {"name": "monday", "claim": "data"}
DELETION = {"name": "monday", "state": "absent"}
FROM_MONDAY = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "monday"}
FAST = {"clock_speed": 40}


@pytest.fixture
def site(snapshots):
    snapshots.add_disk_claim("data")
    snapshots.add_snapshot_class("usual", default=True)
    return snapshots


def test_a_cluster_without_the_kinds_has_no_snapshots(k8s):
    stand_in.uninstall(k8s.api)
    k8s.objects_to(MODULE, "does not serve snapshot.storage.k8s.io/v1", "pvc_copy", **MONDAY)
    k8s.objects_to("volume_snapshot_class", "Install the CRDs", name="usual", driver=DRIVER)
    for module in (MODULE, "volume_snapshot_class"):
        assert not k8s.run(module, **DELETION)["changed"]
    report = k8s.run("storage_info")
    assert (report["snapshots"], report["not_checked"]) == ([], [])

    k8s.api.objects("csidrivers").create(DRIVER, spec={})
    k8s.add_class("disks", default=True)
    source = {"kind": "VolumeSnapshot", "name": "monday"}
    k8s.objects_to("pvc", "monday does not exist", name="new", size="1Gi", data_source=source)


def test_a_list_is_checked_whole_and_then_taken_once(site):
    site.add_disk_claim("logs")
    listed = [MONDAY, {"name": "of-logs", "claim": "logs"}]
    site.objects_to(
        MODULE, "nowhere does not", snapshots=[*listed, {"name": "x", "claim": "nowhere"}]
    )
    site.refuses(MODULE, "more than once", snapshots=[MONDAY, MONDAY])

    monday, _ = site.run(MODULE, snapshots=listed)["snapshots"]
    assert (monday["ready_to_use"], monday["restore_size"]) == (True, "1Gi")
    assert (monday["snapshot_class"], monday["error"]) == ("usual", None)
    assert ("data", site.controller.handle_of(site.namespace, "monday")) in site.cut

    # A ready snapshot outlives its claim and its class, although the controller reports an error.
    site.claims.purge("data")
    site.snapshot_classes.delete("usual")
    site.await_status("monday", "error")
    relabelled = site.run(MODULE, labels={"keep": "yes"}, **MONDAY)["volume_snapshot"]
    assert (relabelled, len(site.cut)) == (monday, 2)
    site.refuses(MODULE, "claim from data to logs", "another name", name="monday", claim="logs")
    site.refuses(MODULE, "snapshot_class from usual to other", snapshot_class="other", **MONDAY)


def test_a_claim_that_cannot_have_a_snapshot_is_refused(site):
    site.add_bound_claim("files")
    site.add_claim("unbound", volumeName="nowhere")
    site.refuses(MODULE, "give its claim", name="monday")
    site.refuses(MODULE, "not a CSI volume", "pvc_copy", name="monday", claim="files")
    site.objects_to(MODULE, "is not bound", name="monday", claim="unbound")
    site.claims.patch("data", metadata={"finalizers": ["example.com/hold"]})
    site.claims.delete("data")
    site.objects_to(MODULE, "is being deleted", **MONDAY)


def test_the_class_must_be_of_the_volumes_driver(snapshots):
    site = snapshots
    site.add_disk_claim("data")
    site.add_snapshot_class("foreign", "other.example.com", default=True)
    site.objects_to(MODULE, "no default", "volume_snapshot_class", "pvc_copy", **MONDAY)
    for name in ("a", "b"):
        site.add_snapshot_class(name, default=True)
    site.objects_to(MODULE, "several default snapshot classes, a and b", **MONDAY)
    site.objects_to(MODULE, "Set snapshot_class to a or b", snapshot_class="typo", **MONDAY)
    site.refuses(MODULE, "for driver other.example.com", snapshot_class="foreign", **MONDAY)


def test_a_missing_controller_or_sidecar_is_named(site):
    site.controller.has_sidecar = False
    with site.controller.paused():
        result = site.start(MODULE, clock_speed=100, wait_timeout=3000, **MONDAY).fails(
            "has not given it a status", "state: absent", changed=True
        )
    assert "wait_timeout" not in result["msg"]
    site.await_status("monday", "boundVolumeSnapshotContentName")
    site.start(MODULE, wait_timeout=0, **MONDAY).fails("csi-snapshotter sidecar")


def test_a_wait_outlasts_an_error_that_may_pass_and_the_upload(site):
    site.controller.driver_error = ("ResourceExhausted", "too many snapshots")
    site.add_snapshot("monday", "data")
    site.await_status("monday", "error")
    site.start(MODULE, wait_timeout=20, **FAST, **MONDAY).fails("wait_timeout", "too many")

    run = site.start_waiting(MODULE, **MONDAY)
    site.controller.is_uploading, site.controller.driver_error = True, None
    site.await_status("monday", "creationTime")
    site.start(MODULE, wait_timeout=0, **MONDAY).fails("still storing it")
    assert run.is_running
    site.controller.is_uploading = False
    assert run.succeeds()["volume_snapshot"]["ready_to_use"]


def test_a_final_error_ends_the_wait_and_the_advice_frees_the_claim(site):
    site.controller.driver_error = ("Unimplemented", "no snapshots here")
    failure = site.start(MODULE, **FAST, **MONDAY).fails(
        "no snapshots here", "pvc_copy", changed=True
    )
    assert "wait_timeout" not in failure["msg"]
    assert stand_in.CLAIM_AS_SOURCE in stand_in.finalizers(site.claims.get("data"))
    site.run(MODULE, **DELETION)
    assert stand_in.CLAIM_AS_SOURCE not in stand_in.finalizers(site.claims.get("data"))


def test_an_error_whose_cause_is_gone_is_waited_out(site):
    site.add_snapshot("monday", "data", "later")
    site.await_status("monday", "error")
    site.start(MODULE, **FAST, **MONDAY).fails("later does not exist", "snapshot_class to usual")
    with site.controller.paused():
        site.add_snapshot_class("later")
        site.start(MODULE, wait_timeout=20, **FAST, **MONDAY).fails("wait_timeout", "is gone")


def test_a_confined_account_learns_of_a_wrong_class_and_can_correct_it(site):
    site.add_bound_claim("files")
    site.claims.patch("files", metadata={"annotations": {PROVISIONED_THROUGH: "example.com/nfs"}})
    site.become_tenant("volume-snapshot", namespace=site.namespace)
    site.refuses(MODULE, "pvc_copy", name="monday", claim="files")
    run = site.start(MODULE, snapshot_class="typo", **FAST, **MONDAY)
    run.fails('"typo" not found', changed=True)
    assert site.run(MODULE, snapshot_class="usual", **MONDAY)["volume_snapshot"]["ready_to_use"]
    (warning,) = site.run(MODULE, **DELETION)["warnings"]
    assert "may be erased" in warning


def test_the_contents_policy_decides_what_a_deletion_erases(site):
    site.add_ready_snapshot("monday", "data")
    changed = site.run("volume_snapshot_class", name="usual", deletion_policy="Retain")
    assert "Only new snapshots" in changed["warnings"][0]
    kept = site.run(MODULE, name="kept", claim="data")["volume_snapshot"]
    handle = site.controller.handle_of(site.namespace, "kept")

    site.refuses(MODULE, "not taken of claim", claim="other", **DELETION)
    for check in (True, False):
        (warning,) = site.run(MODULE, check=check, **DELETION)["warnings"]
        assert "is erased with it" in warning
    result = site.run(MODULE, name="kept", state="absent")
    assert "warnings" not in result
    assert kept["content"] in result["msg"]
    assert (list(site.controller.stored), site.snapshots.names()) == ([handle], [])


def test_a_snapshot_stays_while_a_claim_is_restored_from_it(site):
    site.add_ready_snapshot("monday", "data")
    site.add_claim("restored", storageClassName="slow", dataSource=FROM_MONDAY)
    site.objects_to(MODULE, "Pending claim restored", **DELETION)
    forced = site.start(MODULE, force=True, wait_timeout=0, **DELETION)
    forced.fails("still the data_source", changed=True)

    # The name is taken again only once the old snapshot is gone.
    run = site.start_waiting(MODULE, **MONDAY)
    site.claims.purge("restored")
    assert run.succeeds()["volume_snapshot"]["ready_to_use"]
    assert list(site.controller.stored) == [site.cut[1][1]]


def test_a_deletion_that_cannot_be_checked_or_completed_needs_force(site):
    site.add_ready_snapshot("monday", "data")
    site.snapshots.set_status("monday", volumeGroupSnapshotName="all")
    site.objects_to(MODULE, "VolumeGroupSnapshot all", **DELETION)
    rule = {"apiGroups": [FROM_MONDAY["apiGroup"]], "resources": ["volumesnapshots"]}
    site.bind_tenant(site.namespace, [rule | {"verbs": ["get", "delete"]}], site.namespace)
    site.become_tenant()
    site.refuses(MODULE, "may not list claims", **DELETION)
    assert site.run(MODULE, force=True, wait=False, **DELETION)["changed"]
    until(lambda: not site.snapshots.names(), "the snapshot to go")
