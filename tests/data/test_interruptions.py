import itertools

from ..bed.processes import until
from . import interruptions
from .site import CLAIM, HURRIED, MIGRATION, deletes_claim


def test_a_migration_that_is_killed_after_any_write_is_finished_by_the_next_run(data, request):
    """Every fifth write is tried, and with `--all-faults` each."""
    stride = 1 if request.config.getoption("all_faults") else 5
    tree = data.add_app(persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete"})
    kills = interruptions.kill_after_writes(data, tree, itertools.count(0, stride))
    assert kills >= interruptions.FEWEST_WRITES // stride


def test_a_claim_that_is_recreated_during_the_swap_loses_nothing(data):
    interruptions.recreate_the_claim_during_the_swap(data, data.add_app())


def test_a_plain_task_that_meets_the_free_name_gets_the_data(data):
    tree = data.add_app()

    def kill_before_the_creation(exchange, run):
        is_creation = exchange.command == "POST" and "/persistentvolumeclaims" in exchange.path
        return (
            run.process.kill() if is_creation and not data.claims.get(CLAIM) else exchange.forward()
        )

    assert data.run_with(kill_before_the_creation, "pvc", **MIGRATION) is None
    data.run("pvc", name=CLAIM, size="1Gi", storage_class="slow")
    assert data.tree() == tree
    data.run("pvc", **MIGRATION, **HURRIED)
    interruptions.assert_migrated(data, tree, "fast")


def test_a_swap_that_cannot_end_leaves_the_app_stopped_and_says_so(data):
    """Started without its claim, a StatefulSet would make an empty one."""
    tree, is_gone = data.add_app(), []

    def treat(exchange, _):
        is_gone.extend([True] if deletes_claim(exchange) else [])
        if is_gone and exchange.command == "POST":
            return exchange.answer(403)
        return exchange.forward()

    result = data.run_with(treat, "pvc", **MIGRATION)
    assert (result["failed"], result["changed"]) == (True, True)
    assert f"StatefulSet {data.namespace}/db stays stopped" in result["msg"]
    assert data.workload()["spec"]["replicas"] == 0
    data.run("pvc", **MIGRATION, **HURRIED)
    interruptions.assert_migrated(data, tree, "fast")


def test_a_policy_that_is_put_back_while_the_pods_stop_erases_nothing(data):
    """A GitOps tool that ignores `replicas` does so, and the controller deletes the claim."""
    deletes = {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}
    tree, volume = data.add_app(**deletes), data.volume_of()["metadata"]["name"]

    def treat(exchange, _):
        if (
            "/statefulsets/" in exchange.path
            and b'"replicas":0' in exchange.body
            and data.claims.get(CLAIM)
        ):
            exchange.body = exchange.body.replace(b"Retain", b"Delete")
            exchange.carry_out()
            until(lambda: not data.claims.get(CLAIM), "the controller to delete the claim")
            return exchange.reset()
        return exchange.forward()

    message = data.run_with(treat, "pvc", **MIGRATION)["msg"]
    assert "was deleted during the migration" in message
    assert "stays stopped" in message
    assert data.run("pvc", name=CLAIM, recover=True)["pvc"]["volume_name"] == volume
    assert data.tree() == tree


def test_a_claim_that_is_used_between_its_copy_and_its_swap_is_copied_again(data):
    data.add_set(replicas=2, podManagementPolicy="Parallel")
    written = []

    def scale_up_during_the_first_swap(exchange, _):
        if deletes_claim(exchange) and not written:
            exchange.carry_out()
            until(lambda: not data.claims.get(CLAIM), "the claim to go")
            data.objects("statefulsets").patch("db", spec={"replicas": 2})
            data.await_ready(2)
            written.append((data.files_of("data-db-1") / "late").write_text("an order"))
            return exchange.reset()
        return exchange.forward()

    task = MIGRATION | {"name": "db"}
    result = data.run_with(scale_up_during_the_first_swap, "statefulset_storage", **task)
    assert [claim["storage_class"] for claim in result["claims"]] == ["fast"] * 2, result["msg"]
    assert list(data.tree("data-db-1")) == ["late"]
