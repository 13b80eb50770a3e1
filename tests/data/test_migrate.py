"""`pvc` with `migrate`."""

import pytest

from ..bed.file_node import is_mover
from ..bed.processes import until
from ..bed.provisioners import DISKS
from ..bed.snapshots import CLAIM_AS_SOURCE
from ..conformance.results import diffs
from ..kubernetes.site import pod_spec
from . import trees
from .site import CLAIM, HURRIED, MIGRATION

RETENTION = "persistentVolumeClaimRetentionPolicy"
DELETES = {RETENTION: {"whenScaled": "Delete", "whenDeleted": "Delete"}}


def test_the_claim_keeps_its_name_data_and_metadata_and_the_old_volume_stays(data):
    tree = data.add_app(**DELETES)
    data.claims.patch(CLAIM, metadata={"labels": {"theirs": "1"}, "annotations": {"note": "a"}})
    old = data.volume_of()["metadata"]["name"]
    task = MIGRATION | {"labels": {"ours": "2"}}

    predicted = data.run("pvc", check=True, **task)
    steps = [line.split()[0] for line in predicted["msg"].splitlines()]
    assert steps == ["Make", "Stop", "Copy", "Give", "Start"]
    assert f"Stop StatefulSet {data.namespace}/db." in predicted["msg"]
    result = data.converges("pvc", **task)

    assert result["msg"] == predicted["msg"]
    assert result["pvc"]["former_volume"] == predicted["pvc"]["former_volume"] == old
    assert (result["pvc"]["storage_class"], result["pvc"]["phase"]) == ("fast", "Bound")
    assert diffs([result])[-2]["after"]["volume_name"] == result["pvc"]["volume_name"]
    assert data.tree() == trees.describe(data.files_of_volume(old)) == tree
    assert data.policy_and_phase(old) == ("Retain", "Released")
    assert data.policy_and_phase(result["pvc"]["volume_name"]) == ("Delete", "Bound")
    assert data.workload()["status"]["readyReplicas"] == 1
    assert data.workload()["spec"][RETENTION] == DELETES[RETENTION]

    data.run("pvc", name=CLAIM, labels={}, annotations={})
    metadata = data.claims.get(CLAIM)["metadata"]
    assert (metadata["labels"], metadata["annotations"]["note"]) == (
        {"app": "db", "theirs": "1"},
        "a",
    )
    until(lambda: data.claims.get(CLAIM)["metadata"].get("ownerReferences"), "its owner to return")


@pytest.mark.parametrize(
    "change", [{"size": "100Mi"}, {"size": "2Gi"}, {"access_modes": ["ReadWriteMany"]}], ids=str
)
def test_each_refusal_names_migrate_which_cures_it(data, change):
    tree = data.add_filled_claim("files")
    data.start("pvc", name="files", **change).fails("migrate: true")
    data.run("pvc", name="files", reclaim_policy="Retain")
    claim = data.converges("pvc", name="files", migrate=True, **change)["pvc"]
    assert {name: claim[name] for name in change} == change
    assert data.tree("files") == tree
    assert data.policy_and_phase(claim["volume_name"]) == ("Retain", "Bound")


def test_a_claim_that_can_grow_in_place_is_not_copied(data):
    data.add_app(storage_class="fast")
    pods, volume = data.pod_uids(), data.volume_of()["metadata"]["name"]
    claim = data.converges("pvc", **MIGRATION, size="2Gi")["pvc"]
    assert (claim["capacity"], claim["volume_name"], data.pod_uids()) == ("2Gi", volume, pods)


def test_a_volume_that_was_made_by_hand_is_used_only_if_it_is_empty(data):
    tree = data.add_filled_claim("files")
    (disk := data.node.folder / "by-hand").mkdir()
    (disk / "precious").touch()
    reserved = {"claimRef": {"namespace": data.namespace, "name": "files"}}
    source = {"csi": {"driver": DISKS, "volumeHandle": disk.name}}
    data.add_volume("by-hand", persistentVolumeReclaimPolicy="Delete", **source, **reserved)
    task = {"name": "files", "volume_name": "by-hand", "storage_class": "", "migrate": True}
    data.start("pvc", **task).fails("already holds files", "is kept", changed=True)
    assert data.policy_and_phase("by-hand") == ("Retain", "Bound")
    (disk / "precious").unlink()
    assert data.converges("pvc", **task)["pvc"]["volume_name"] == "by-hand"
    assert trees.describe(disk) == tree


def test_what_cannot_be_stopped_or_copied_is_refused(data):
    data.add_app()
    data.objects_to("pvc", "StatefulSet", "stop_workloads", **MIGRATION | {"stop_workloads": False})
    data.objects_to("pvc", "storage class none does not", **MIGRATION | {"storage_class": "none"})
    data.refuses(
        "pvc", "restore: true", **MIGRATION, data_source={"kind": "VolumeSnapshot", "name": "a"}
    )
    data.refuses(
        "pvc", "Name the new volume", **MIGRATION, volume_name=data.volume_of()["metadata"]["name"]
    )

    job = {"spec": {"template": {"spec": pod_spec(CLAIM) | {"restartPolicy": "Never"}}}}
    data.objects("cronjobs").create("report", spec={"schedule": "0 0 30 2 *", "jobTemplate": job})
    data.objects_to("pvc", f"CronJob {data.namespace}/report", "suspend", **MIGRATION)
    data.objects("cronjobs").delete("report")
    data.claims.patch(CLAIM, metadata={"finalizers": ["example.com/backup"]})
    data.objects_to("pvc", "finalizer example.com/backup", **MIGRATION)

    data.add_claim("raw", storageClassName="slow", volumeMode="Block")
    data.await_phase(data.claims, "raw", "Bound")
    data.refuses("pvc", "block volume", **MIGRATION | {"name": "raw"})


@pytest.mark.parametrize(
    "finalizer",
    [CLAIM_AS_SOURCE, "provisioner.storage.kubernetes.io/cloning-protection"],
    ids=["snapshot", "clone"],
)
def test_a_snapshot_or_a_clone_of_the_claim_is_awaited_before_anything_starts(data, finalizer):
    tree, usual = data.add_app(), data.claims.get(CLAIM)["metadata"]["finalizers"]
    data.claims.patch(CLAIM, metadata={"finalizers": [*usual, finalizer]})
    with data.requests() as so_far:
        assert data.run("pvc", check=True, **MIGRATION)["changed"]
        data.start("pvc", wait_timeout=1, **MIGRATION).fails("is being made", finalizer)
        run = data.start_waiting("pvc", wait=False, **MIGRATION)
        assert [it for it in so_far() if it.is_write] == []
    data.claims.patch(CLAIM, metadata={"finalizers": usual})
    assert run.succeeds()["changed"]
    assert (data.tree(), data.claims.get(CLAIM)["spec"]["storageClassName"]) == (tree, "fast")


def test_data_that_does_not_fit_stops_nothing_and_leaves_nothing(data):
    data.add_app()
    pods, state = data.pod_uids(), data.state()
    data.start("pvc", **MIGRATION, size="1Mi").fails("needs 3 MiB", "room for 1 MiB", changed=True)
    assert (data.pod_uids(), data.state()) == (pods, state)


def test_an_image_that_cannot_be_pulled_stops_nothing(data):
    data.add_app()
    uid = data.pod_uids()["db-0"]
    data.start("pvc", **MIGRATION, image="python:missing").fails("Set image", changed=True)
    assert data.pod_uids() == {"db-0": uid}


def test_a_claim_for_one_pod_is_stopped_before_it_is_measured(data):
    tree = data.add_app(modes=["ReadWriteOncePod"])
    data.converges("pvc", **MIGRATION)
    assert data.tree() == tree


def test_after_a_time_out_or_a_failed_mover_the_app_runs_and_the_next_run_finishes(data):
    tree, volume = data.add_app(**DELETES), data.volume_of()["metadata"]["name"]
    data.node.stalls_copies = True
    run = data.start("pvc", **MIGRATION)
    data.node.end_container(data.await_copy(), 137, "Copied 1 of 3 MiB\nKilled\n")
    run.fails("exit code 137", "Copied 1 of 3 MiB | Killed", "was started again", changed=True)
    data.await_ready()

    run = data.start("pvc", **MIGRATION, wait_timeout=8)
    run.fails("Stopped waiting after 8 s", "is kept for the next run", changed=True)
    data.await_ready()
    assert data.workload()["spec"][RETENTION] == DELETES[RETENTION]
    assert data.policy_and_phase(volume) == ("Delete", "Bound")

    # Another size has no use for the scratch claim of those attempts.
    data.node.stalls_copies = False
    data.converges("pvc", **MIGRATION, size="3Gi")
    assert data.tree() == tree
    until(lambda: len(data.volumes.names()) == 2, "the first scratch volume to go")


def test_a_mover_that_is_deleted_starts_again(data):
    tree = data.add_app()
    data.node.stalls_copies = True
    run = data.start("pvc", **MIGRATION)
    data.pods.delete(data.await_copy()["metadata"]["name"])
    data.node.stalls_copies = False
    run.succeeds()
    assert data.tree() == tree


def test_a_workload_that_is_scaled_up_during_the_copy_ends_the_migration(data):
    data.add_app()
    data.node.stalls_copies = True
    run = data.start("pvc", **MIGRATION)
    data.await_copy()
    data.objects("statefulsets").patch("db", spec={"replicas": 2})
    run.fails("began to use claim", "autoscaler", changed=True)
    assert data.claims.get(CLAIM)["spec"]["storageClassName"] == "slow"
    data.await_ready(2)


def test_what_is_written_after_a_killed_run_is_copied_too(data):
    data.add_app()
    assert data.run_until_killed(lambda it: "/persistentvolumes/" in it.path, "pvc", **MIGRATION)
    (data.files_of(CLAIM) / "latest").write_text("order")
    tree = data.tree()
    data.run("pvc", **MIGRATION, **HURRIED)
    assert data.tree() == tree


def test_a_task_that_no_longer_wants_the_change_starts_the_workload_of_a_killed_run(data):
    data.add_app()
    assert data.run_until_killed(lambda it: "/statefulsets/" in it.path, "pvc", **MIGRATION)
    assert data.run("pvc", **MIGRATION | {"storage_class": "slow"}, **HURRIED)["changed"]
    data.await_ready()


def test_a_deployment_with_many_claims_gets_them_all(data):
    names = list("abcd")
    trees_before = [data.add_filled_claim(name) for name in names]
    volumes = [{"name": it, "persistentVolumeClaim": {"claimName": it}} for it in names]
    pod = {"containers": [data.app_container], "volumes": volumes}
    data.add_controller("deployments", "web", pod, replicas=2)
    data.await_ready(2, "deployments", "web")
    task = {"storage_class": "fast", "migrate": True, "stop_workloads": True}
    data.converges("pvc", claims=[{"name": name} for name in names], **task)
    assert list(map(data.tree, names)) == trees_before
    assert data.workload("deployments", "web")["status"]["readyReplicas"] == 2


def test_a_statefulset_whose_pods_all_crash_can_be_stopped(data):
    data.add_set(replicas=2)
    tree = data.fill()
    for name in data.pods.names():
        data.pods.patch(
            name,
            spec={
                "containers": [
                    data.pods.get(name)["spec"]["containers"][0] | {"image": "app:crashing"}
                ]
            },
        )
        data.pods.set_status(name, conditions=[{"type": "Ready", "status": "False"}])
    until(lambda: not data.workload()["status"].get("readyReplicas"), "no pod to be ready")
    data.run("pvc", **MIGRATION, wait_timeout=60)
    assert data.tree() == tree


def test_the_mover_runs_where_and_as_whom_the_namespace_and_the_workload_allow(data):
    identity = {"runAsNonRoot": True, "runAsUser": 999, "fsGroup": 998}
    toleration = {"key": "databases", "operator": "Exists"}
    data.add_app(pod={"securityContext": identity, "tolerations": [toleration]})
    restricted = {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    data.api.objects("namespaces").patch(data.namespace, metadata=restricted)
    data.node.stalls_copies = True
    run = data.start("pvc", **MIGRATION)
    spec = data.await_copy()["spec"]
    run.process.kill()
    assert identity.items() <= spec["securityContext"].items()
    assert toleration in spec["tolerations"]
    assert [it["persistentVolumeClaim"].get("readOnly") for it in spec["volumes"]] == [True, None]
    assert [it for it in data.pods.list() if not is_mover(it)] == []
