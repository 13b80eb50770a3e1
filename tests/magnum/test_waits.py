"""Work that is under way, slow to show, interrupted, raced or failed."""

import pytest

from ..bed.processes import until
from .project import CLUSTER

MODULE = "magnum_cluster"


def creates(requests):
    return [request for request in requests if request[:2] == ("POST", "/v1/clusters")]


def test_a_resize_waits_until_the_create_under_way_is_over(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    with magnum.requests() as so_far:
        run = magnum.start_waiting(MODULE, **CLUSTER, node_count=3, wait=False)
        assert not any(request.is_write for request in so_far())
    magnum.cloud.set(held=False)
    run.succeeds()
    assert magnum.cluster()["node_count"] == 3


def test_a_wait_shows_the_status_and_times_out_with_it(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    run = magnum.start(MODULE, **CLUSTER, timeout=3)
    run.fails("after 3 s (wait_timeout)", "cluster shop is CREATE_IN_PROGRESS")
    assert "s: The cluster shop is CREATE_IN_PROGRESS" in run.log


def test_the_old_status_is_not_taken_for_the_new_one(magnum):
    magnum.add_template()
    magnum.cloud.set(conductor_seconds=1.5)
    assert magnum.run(MODULE, **CLUSTER)["cluster"]["status"] == "CREATE_COMPLETE"
    for count in (2, 3):
        result, writes = magnum.writes(MODULE, **CLUSTER, node_count=count)
        assert (len(result["cluster"]["node_addresses"]), len(writes)) == (count, 1)
    assert len(magnum.writes(MODULE, name="shop", state="absent")[1]) == 1
    assert magnum.clusters() == []


def test_the_400_for_a_cluster_whose_groups_have_gone_is_waited_out(magnum):
    magnum.add_cluster()
    magnum.cloud.set(driver_seconds=1.5)
    magnum.run(MODULE, name="shop", state="absent")
    assert magnum.clusters() == []


def test_a_token_that_expires_mid_wait_is_renewed(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    magnum.cloud.set(token_seconds=3)
    with magnum.requests() as so_far:
        run = magnum.start(MODULE, **CLUSTER)
        until(lambda: sum(it.path.endswith("/auth/tokens") for it in so_far()) > 1, "a new token")
    magnum.cloud.set(held=False)
    assert run.succeeds()["cluster"]["status"] == "CREATE_COMPLETE"


def test_a_run_killed_just_after_its_create_leads_to_no_second_cluster(magnum):
    magnum.add_template()
    magnum.cloud.set(conductor_seconds=1)
    with magnum.requests() as so_far:
        killed = magnum.start(MODULE, **CLUSTER)
        until(lambda: creates(so_far()), "the create")
        killed.process.kill()
        killed.process.communicate()
        assert magnum.clusters() == []
        assert magnum.run(MODULE, **CLUSTER)["cluster"]["status"] == "CREATE_COMPLETE"
        assert len(creates(so_far())) == len(magnum.clusters()) == 1


def test_of_two_runs_that_both_create_the_later_withdraws(magnum):
    magnum.add_template()
    magnum.cloud.set(conductor_seconds=3)
    with magnum.requests() as so_far:
        runs = [magnum.start(MODULE, **CLUSTER) for _ in range(2)]
        results = [run.succeeds() for run in runs]
        assert len(creates(so_far())) == 2
    until(lambda: len(magnum.clusters()) == 1, "the duplicate to go")
    assert {result["cluster"]["id"] for result in results} == {magnum.cluster()["uuid"]}
    assert sum("being deleted" in str(result.get("warnings")) for result in results) == 1


def test_a_cluster_that_is_being_deleted_is_made_anew_afterwards(magnum):
    old = magnum.add_cluster()
    magnum.cloud.set(held=True)
    magnum.run(MODULE, name="shop", state="absent", wait=False)
    assert not magnum.run(MODULE, name="shop", state="absent", wait=False)["changed"]
    run = magnum.start_waiting(MODULE, **CLUSTER)
    magnum.cloud.set(held=False)
    assert run.succeeds()["cluster"]["id"] == magnum.cluster()["uuid"] != old


def test_a_failed_create_fails_the_task_and_every_rerun_with_the_reason(magnum):
    magnum.add_template()
    magnum.cloud.set(endings={"CREATE": "CREATE_FAILED"})
    saying = ["CREATE_FAILED: no valid host was found for shop", "default-worker (no valid host"]
    magnum.start(MODULE, **CLUSTER).fails(*saying, changed=True)
    magnum.refuses(MODULE, *saying, "recreate_failed", **CLUSTER, wait=False)
    magnum.refuses(MODULE, *saying, **CLUSTER, node_count=2)
    magnum.refuses("magnum_node_group", *saying, cluster="shop", name="batch")
    magnum.refuses("magnum_kubeconfig", *saying, cluster="shop", path="config")


def test_recreate_failed_rebuilds_once(magnum):
    first = magnum.add_failed_cluster()
    magnum.cloud.set(endings={"CREATE": "CREATE_FAILED"})
    with magnum.requests() as so_far:
        magnum.start(MODULE, **CLUSTER, recreate_failed=True).fails("CREATE_FAILED", changed=True)
        assert len(creates(so_far())) == 1
    assert magnum.cluster()["uuid"] != first


def test_a_rebuild_that_cannot_be_finished_is_not_begun(magnum):
    uuid = magnum.add_failed_cluster()
    magnum.start(MODULE, name="shop", cluster_template="typo", recreate_failed=True).fails("typo")
    assert magnum.cluster()["uuid"] == uuid


@pytest.mark.parametrize("ending", ["UPDATE_FAILED", "ROLLBACK_COMPLETE"])
def test_a_failed_update_is_a_failure_that_is_never_rebuilt(magnum, ending):
    magnum.add_cluster()
    magnum.cloud.set(endings={"UPDATE": ending})
    magnum.start(MODULE, **CLUSTER, node_count=2).fails(ending, "no valid host", changed=True)
    magnum.refuses(MODULE, ending, **CLUSTER, node_count=2, recreate_failed=True)
    magnum.cloud.set(endings={})
    assert magnum.run(MODULE, **CLUSTER, node_count=1)["cluster"]["status"] == "UPDATE_COMPLETE"


def test_a_failed_delete_is_reported_and_tried_again_by_the_next_run(magnum):
    magnum.add_cluster()
    magnum.cloud.set(endings={"DELETE": "DELETE_FAILED"})
    magnum.start(MODULE, name="shop", state="absent").fails("DELETE_FAILED", changed=True)
    magnum.refuses(MODULE, "DELETE_FAILED", "state: absent", **CLUSTER, recreate_failed=True)
    magnum.cloud.set(endings={})
    assert magnum.run(MODULE, name="shop", state="absent") == {
        "changed": True,
        "cluster": None,
        "diff": {
            "before_header": "cluster shop",
            "before": {"state": "present"},
            "after_header": "cluster shop",
            "after": {"state": "absent"},
        },
    }
