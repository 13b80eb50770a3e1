"""`pvc` with `recover`, `restore` and `moved_from`."""

from ..bed.processes import until
from ..bed.provisioners import DISKS
from . import trees
from .site import CLAIM, HURRIED, MIGRATION, deletes_claim

FILES = {"name": "files", "size": "1Gi", "storage_class": "kept"}


def delete(data, name="files"):
    volume = data.volume_of(name)["metadata"]["name"]
    data.claims.delete(name)
    until(lambda: not data.claims.get(name), "the claim to go")
    return volume


def add_lost_claim(data):
    if not data.classes.get("kept"):
        data.add_class("kept", provisioner=DISKS, reclaimPolicy="Retain")
    tree, volume = data.add_filled_claim("files", "kept"), delete(data)
    data.await_phase(data.volumes, volume, "Released")
    return tree, volume


def test_a_new_claim_warns_of_the_released_volume_and_the_advice_works(data):
    tree, volume = add_lost_claim(data)
    for check in (True, False):
        (warning,) = data.run("pvc", check=check, **FILES)["warnings"]
        assert f"Released volume {volume}. To take it back, run pvc with recover: true" in warning
    (data.files_of("files") / "since").touch()

    claim = data.converges("pvc", recover=True, **FILES)["pvc"]
    assert (claim["volume_name"], data.tree("files")) == (volume, tree)
    assert list(trees.describe(data.files_of_volume(claim["former_volume"]))) == ["since"]


def test_among_several_volumes_the_task_must_choose(data):
    data.refuses("pvc", "no volume is left", recover=True, **FILES)
    volumes = [add_lost_claim(data)[1] for _ in range(2)]
    data.refuses("pvc", *volumes, "Choose one with volume_name", name="files", recover=True)
    task = {"name": "files", "recover": True, "volume_name": volumes[0]}
    data.refuses("pvc", "asks for size 2Gi", size="2Gi", **task)
    assert data.converges("pvc", **task)["pvc"]["volume_name"] == volumes[0]
    later = data.run("pvc", name="files", recover=True)
    assert not later["changed"]
    assert volumes[1] in later["warnings"][0]


def test_a_claim_that_only_its_pod_still_holds_is_saved(data):
    tree, volume = data.add_app(), data.volume_of()["metadata"]["name"]
    data.claims.delete(CLAIM)
    data.start("pvc", name=CLAIM).fails("recover: true")
    data.start("pvc", name=CLAIM, recover=True).fails("stop_workloads", changed=True)
    assert data.policy_and_phase(volume) == ("Retain", "Bound")
    data.converges("pvc", name=CLAIM, recover=True, stop_workloads=True)
    assert (data.volume_of()["metadata"]["name"], data.tree()) == (volume, tree)
    data.await_ready()


def test_a_migration_is_undone_only_by_naming_the_former_volume(data):
    data.add_app()
    former = data.run("pvc", **MIGRATION)["pvc"]["former_volume"]
    task = {"name": CLAIM, "recover": True, "stop_workloads": True}
    assert not data.run("pvc", **task)["changed"]
    claim = data.converges("pvc", volume_name=former, **task)["pvc"]
    assert (claim["volume_name"], claim["storage_class"]) == (former, "slow")


def test_an_archived_directory_is_copied_back_and_stays(data):
    task = FILES | {"storage_class": "shared", "recover": True}
    data.start("pvc", **task).fails("no archive of this claim", changed=True)
    assert not data.claims.get("files")

    tree = data.add_filled_claim("files", "shared")
    first = delete(data)
    archive = data.node.folder / f"exports/archived-{data.namespace}-files-{first}"
    until(archive.exists, "the archive")
    data.converges("pvc", **task)
    assert data.tree("files") == trees.describe(archive) == tree

    (data.files_of("files") / "since").touch()
    second = delete(data)
    until(lambda: not data.volumes.get(second), "the second archive")
    data.start("pvc", **task).fails("several archives", first, second, changed=True)
    data.converges("pvc", volume_name=second, **task)
    assert "since" in data.tree("files")


def test_an_archive_that_could_be_another_namespaces_is_not_guessed(data):
    data.api.objects("namespaces").create(data.new_namespace)
    task = FILES | {"name": "new-files", "storage_class": "shared", "recover": True}
    data.refuses("pvc", f"{data.new_namespace}/files", "volume_name", **task)


def test_restore_swaps_in_a_volume_made_from_the_source(data):
    data.api.objects("csidrivers").create(DISKS, spec={"attachRequired": False})
    data.add_set(storage_class="fast")
    (data.files_of(CLAIM) / "damaged").touch()
    tree = data.add_filled_claim("good")
    task = {"name": CLAIM, "data_source": {"kind": "PersistentVolumeClaim", "name": "good"}}
    data.refuses("pvc", "restore: true", **task)
    result = data.converges("pvc", restore=True, stop_workloads=True, **task)
    assert data.tree() == tree
    assert list(trees.describe(data.files_of_volume(result["pvc"]["former_volume"]))) == ["damaged"]
    assert not data.run("pvc", **task)["changed"]


def moving(data):
    there = {"name": "moved", "namespace": data.new_namespace, "create_namespace": True}
    return there | {"moved_from": {"name": CLAIM, "namespace": data.namespace}}


def test_a_move_keeps_the_volume_and_leaves_the_old_workload_stopped(data):
    tree = data.add_app(persistentVolumeClaimRetentionPolicy={"whenDeleted": "Delete"})
    data.claims.patch(CLAIM, metadata={"labels": {"app.kubernetes.io/instance": "old"}})
    volume, task = data.volume_of()["metadata"]["name"], moving(data) | {"stop_workloads": True}
    data.refuses("pvc", "cannot change storage_class", storage_class="fast", **task)

    assert data.run_until_killed(deletes_claim, "pvc", **task)
    assert data.run("pvc", **task, **HURRIED)["pvc"]["volume_name"] == volume
    assert not data.run("pvc", **task)["changed"]
    assert (data.claims.names(), data.workload()["spec"]["replicas"]) == ([], 0)
    assert data.tree("moved", data.new_namespace) == tree
    assert data.policy_and_phase(volume) == ("Delete", "Bound")
    metadata = data.api.objects("persistentvolumeclaims", data.new_namespace).get("moved")[
        "metadata"
    ]
    assert (metadata["labels"], metadata.get("ownerReferences")) == ({"app": "db"}, None)


def test_a_move_that_could_not_end_is_not_begun(data):
    data.add_filled_claim(CLAIM)
    data.run("pvc", **moving(data) | {"moved_from": None, "size": "1Gi", "storage_class": "slow"})
    data.objects_to("pvc", "exists already", "pvc_copy", **moving(data))
    limit = {"type": "PersistentVolumeClaim", "max": {"storage": "500Mi"}}
    data.api.objects("limitranges", data.new_namespace).create("small", spec={"limits": [limit]})
    data.objects_to("pvc", "maximum storage usage", **moving(data) | {"name": "other"})


def test_stopping_a_workload_does_not_erase_its_other_deleted_claims(data):
    data.add_set(replicas=3, podManagementPolicy="Parallel")
    deleted = [CLAIM, "data-db-1"]
    for claim in deleted:
        (data.files_of(claim) / claim).touch()
        data.claims.delete(claim)
    data.objects_to("pvc", "recover: true", **MIGRATION | {"name": "data-db-2"})
    data.refuses("pvc", "is being deleted", stop_workloads=True, **moving(data))
    data.run("pvc", claims=[{"name": it} for it in deleted], recover=True, stop_workloads=True)
    assert [list(data.tree(claim)) for claim in deleted] == [[claim] for claim in deleted]
    data.await_ready(3)


def test_a_copy_that_went_to_another_namespace_is_not_the_sources_archive(data):
    tree = data.add_filled_claim("files", "shared")
    there = {"name": "files", "namespace": data.new_namespace}
    destination = there | {"create_namespace": True}
    volume = data.run("pvc_copy", source={"name": "files"}, destination=destination)["pvc"][
        "volume_name"
    ]
    data.run("pvc", state="absent", **there)
    until(lambda: not data.volumes.get(volume), "the archive")
    data.start("pvc", name="files", recover=True).fails("no archive", changed=True)
    data.run("pvc", recover=True, volume_name=volume, **FILES | there | {"storage_class": "shared"})
    assert data.tree("files", data.new_namespace) == tree
