import pytest

from ..bed.processes import until
from . import trees
from .site import CLAIM, HURRIED

BACKUP = {"source": {"name": CLAIM}, "destination": {"name": "backup"}}
RESTORE = {"source": {"name": "backup"}, "destination": {"name": CLAIM}}


def test_a_copy_is_made_once(data):
    tree = data.add_app()
    data.objects_to("pvc_copy", "stop_workloads", "allow_in_use", **BACKUP)
    result = data.converges("pvc_copy", stop_workloads=True, **BACKUP)
    assert (result["files"], result["pvc"]["storage_class"]) == (len(tree), "slow")
    assert data.tree("backup") == data.tree() == tree
    assert data.workload()["status"]["readyReplicas"] == 1

    (data.files_of(CLAIM) / "later").touch()
    with data.requests() as so_far:
        assert data.run("pvc_copy", **BACKUP)["bytes"] == result["bytes"]
        assert [it for it in so_far() if it.is_write] == []


def test_overwrite_follows_the_source_and_stops_nothing_while_the_two_are_equal(data):
    tree, pods = data.add_app(), data.pod_uids()
    data.converges("pvc_copy", overwrite=True, allow_in_use=True, **BACKUP)
    assert not data.run("pvc_copy", overwrite=True, stop_workloads=True, **RESTORE)["changed"]
    assert data.pod_uids() == pods

    (data.files_of(CLAIM) / "tool").write_text("damaged")
    (data.files_of(CLAIM) / "junk").touch()
    data.objects_to("pvc_copy", "stop_workloads", overwrite=True, allow_in_use=True, **RESTORE)
    result = data.converges("pvc_copy", overwrite=True, stop_workloads=True, **RESTORE)
    assert "other files are removed" in result["msg"]
    assert data.tree() == tree


def test_a_copy_of_a_source_that_changed_meanwhile_warns(data):
    data.add_app()
    task = BACKUP | {"overwrite": True, "allow_in_use": True}
    assert not data.run("pvc_copy", **task).get("warnings")

    # When the mover removes this second name, it changes a file of the source mid-copy.
    (data.files_of("backup") / "extra").hardlink_to(data.files_of(CLAIM) / "tool")
    (warning,) = data.run("pvc_copy", **task)["warnings"]
    assert "may not be of one moment" in warning
    assert data.tree("backup") == data.tree()


@pytest.mark.parametrize("is_far", [False, True])
def test_a_destination_with_other_files_is_refused_before_anything_stops(data, is_far):
    tree, namespace = data.add_app(), data.new_namespace if is_far else data.namespace
    destination = {"name": "backup", "namespace": namespace}
    data.run("pvc", size="1Gi", storage_class="slow", create_namespace=True, **destination)
    (data.files_of("backup", namespace) / "theirs").touch()
    task, pods = BACKUP | {"destination": destination, "stop_workloads": True}, data.pod_uids()

    data.start("pvc_copy", **task).fails("such as '/theirs'", "overwrite: true", changed=True)
    assert (list(data.tree("backup", namespace)), data.pod_uids()) == (["theirs"], pods)
    volume = data.run("pvc_copy", overwrite=True, **task)["pvc"]["volume_name"]
    assert trees.describe(data.files_of_volume(volume)) == tree
    assert not data.run("pvc_copy", overwrite=True, allow_in_use=True, **task)["changed"]
    assert data.leftovers() == []
    until(lambda: len(data.volumes.names()) == 2, "the scratch volumes to go")


def test_a_new_claim_in_another_namespace_gets_a_volume_that_was_filled_beside_the_source(data):
    tree = data.add_app()
    destination = {"name": "copy", "namespace": data.new_namespace, "create_namespace": True}
    destination |= {"storage_class": "fast", "reclaim_policy": "Retain", "labels": {"a": "b"}}
    task = {"source": {"name": CLAIM}, "destination": destination, "allow_in_use": True}
    claim = data.converges("pvc_copy", **task)["pvc"]
    assert data.tree("copy", data.new_namespace) == tree
    assert data.policy_and_phase(claim["volume_name"]) == ("Retain", "Bound")
    assert len(data.volumes.names()) == 2


def test_a_copy_that_was_killed_before_it_was_marked_is_not_taken_for_other_files(data):
    tree = data.add_app()
    deleted = []

    def is_after_the_copy(exchange):
        deleted.extend([1] if exchange.command == "DELETE" and "/pods/" in exchange.path else [])
        return len(deleted) == 2

    assert data.run_until_killed(is_after_the_copy, "pvc_copy", stop_workloads=True, **BACKUP)
    assert data.run("pvc_copy", stop_workloads=True, **BACKUP, **HURRIED)["files"] == len(tree)
    assert data.tree("backup") == tree
    data.await_ready()


def test_a_copy_within_a_namespace_needs_no_right_outside_it(data):
    tree = data.add_app()
    data.become_tenant("pvc", "transfer", namespace=data.namespace)
    data.converges("pvc_copy", stop_workloads=True, **BACKUP)
    assert data.tree("backup") == tree
    task = {"name": "backup", "storage_class": "fast", "migrate": True}
    data.refuses("pvc", "slipway-swap-volumes", **task)


def test_sources_and_destinations_that_cannot_work_are_refused(data):
    data.objects_to("pvc_copy", f"claim {data.namespace}/{CLAIM} does not exist", **BACKUP)
    data.add_app(modes=["ReadWriteOncePod"])
    data.refuses("pvc_copy", "admits no second pod", allow_in_use=True, **BACKUP)
    data.refuses("pvc_copy", "to itself", **BACKUP | {"destination": {"name": CLAIM}})
    data.add_claim("backup", storageClassName="slow", volumeMode="Block")
    data.refuses("pvc_copy", "block volume", stop_workloads=True, **BACKUP)
