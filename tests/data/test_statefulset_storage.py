from ..bed.processes import until
from .site import HURRIED

CLAIMS = ["data-db-0", "data-db-1", "data-db-2"]
DELETES = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}


def add_scaled_down_set(data, **settings):
    data.add_set(replicas=3, podManagementPolicy="Parallel", **DELETES, **settings)
    data.objects("statefulsets").patch("db", spec={"replicas": 2})
    until(lambda: len(data.pods.names()) == 2, "the third pod to go")
    for claim in CLAIMS:
        (data.files_of(claim) / claim).touch()


def template(data):
    spec = data.workload()["spec"]["volumeClaimTemplates"][0]["spec"]
    return spec["resources"]["requests"]["storage"], spec["storageClassName"]


def test_growth_reaches_every_claim_and_the_template_and_restarts_no_pod(data):
    add_scaled_down_set(data, storage_class="fast")
    data.run("pvc", name=CLAIMS[1], size="5Gi")
    pods, before = data.pod_uids(), data.workload()
    task = {"name": "db", "size": "2Gi"}

    def deletes_it(exchange):
        return exchange.command == "DELETE" and "/statefulsets/" in exchange.path

    assert data.run_until_killed(deletes_it, "statefulset_storage", **task)
    until(lambda: not data.workload(), "the StatefulSet to go")
    volumes = [data.volume_of(claim)["metadata"]["name"] for claim in CLAIMS]
    assert set(map(data.policy_and_phase, volumes)) == {("Retain", "Bound")}
    result = data.converges("statefulset_storage", **task, **HURRIED)

    assert [it["capacity"] for it in result["claims"]] == ["2Gi", "5Gi", "2Gi"]
    assert template(data) == ("2Gi", "fast")
    assert set(map(data.policy_and_phase, volumes)) == {("Delete", "Bound")}
    data.await_ready(2)
    after = data.workload()
    assert (data.pod_uids(), after["status"]["updateRevision"]) == (
        pods,
        before["status"]["updateRevision"],
    )
    assert after["spec"] | {"volumeClaimTemplates": 0} == before["spec"] | {
        "volumeClaimTemplates": 0
    }
    assert "slipway" not in [it["manager"] for it in after["metadata"]["managedFields"]]
    assert [list(data.tree(claim)) for claim in CLAIMS] == [[claim] for claim in CLAIMS]


def test_migrate_moves_every_claim_in_one_stop(data):
    add_scaled_down_set(data)
    task = {"name": "db", "storage_class": "fast", "size": "500Mi"}
    data.refuses("statefulset_storage", "with migrate: true", **task)
    result = data.converges("statefulset_storage", migrate=True, stop_workloads=True, **task)
    assert result["msg"].count("Stop StatefulSet") == 1
    assert [(it["size"], it["storage_class"]) for it in result["claims"]] == [("500Mi", "fast")] * 3
    assert template(data) == ("500Mi", "fast")
    assert [list(data.tree(claim)) for claim in CLAIMS] == [[claim] for claim in CLAIMS]
    assert data.workload()["status"]["readyReplicas"] == 2


def test_a_set_or_a_template_that_is_not_there_is_named(data):
    data.objects_to("statefulset_storage", "does not exist", name="db", size="2Gi")
    data.add_set(storage_class="fast")
    data.refuses("statefulset_storage", "set template to data", name="db", template="wal")
    data.objects("statefulsets").patch("db", metadata={"finalizers": ["example.com/hold"]})
    data.objects_to("statefulset_storage", "example.com/hold", name="db", size="2Gi")
