"""Work that is under way, slow to show, interrupted or raced."""

import time

import pytest

from ..bed.processes import until
from .project import CLUSTER

MODULE = "magnum_cluster"


def creates(requests):
    return [request for request in requests if request[:2] == ("POST", "/v1/clusters")]


def releases(magnum):
    """What Helm has installed, once any install that has begun is over."""
    time.sleep(magnum.cloud.knobs["install_seconds"])
    return {file.stem for file in magnum.cloud.folder.glob("releases/*.json")}


def test_a_resize_waits_until_the_create_under_way_is_over(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    with magnum.requests() as so_far:
        run = magnum.start_waiting(MODULE, **CLUSTER, node_count=3, wait=False)
        assert not any(request.is_write for request in so_far())
    magnum.cloud.set(held=False)
    run.succeeds()
    assert magnum.cluster()["node_count"] == 3


@pytest.mark.parametrize(
    ("driver", "detail"),
    [
        ("capi-helm", "UNHEALTHY: cluster (Waiting on ['InfrastructureReady'"),
        ("vexxhost", "CREATE_IN_PROGRESS: The load balancer is being created"),
    ],
)
def test_a_wait_shows_the_status_and_times_out_with_it(magnum, driver, detail):
    magnum.use(driver)
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    run = magnum.start(MODULE, **CLUSTER, timeout=3)
    result = run.fails("after 3 s (wait_timeout)", "cluster shop is CREATE_IN_PROGRESS", detail)
    assert (result["cluster"]["api_address"], detail in run.log) == (None, True)
    assert "s: The cluster shop is CREATE_IN_PROGRESS" in run.log


def test_the_old_status_is_not_taken_for_the_new_one(magnum):
    magnum.use("heat")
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
    magnum.cloud.set(removal_seconds=1.5)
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
    others = releases(magnum)
    magnum.cloud.set(conductor_seconds=3, install_seconds=5)
    with magnum.requests() as so_far:
        runs = [magnum.start(MODULE, **CLUSTER) for _ in range(2)]
        results = [run.succeeds() for run in runs]
        assert len(creates(so_far())) == 2
    until(lambda: len(magnum.clusters()) == 1, "the duplicate to go")
    assert releases(magnum) - others == {magnum.cluster()["cluster_id"]}
    assert {result["cluster"]["id"] for result in results} == {magnum.cluster()["uuid"]}
    assert sum("being deleted" in str(result.get("warnings")) for result in results) == 1


def test_a_delete_waits_until_the_driver_has_installed_what_it_must_remove(magnum):
    others = releases(magnum)
    magnum.cloud.set(install_seconds=2)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    until(
        lambda: (magnum.cloud.folder / f"installs/{magnum.cluster()['cluster_id']}.json").exists(),
        "Helm to start",
    )
    magnum.run(MODULE, name="shop", state="absent")
    assert (magnum.clusters(), releases(magnum) - others) == ([], set())


def test_a_cluster_that_is_being_deleted_is_made_anew_afterwards(magnum):
    old = magnum.add_cluster()
    magnum.cloud.set(held=True)
    magnum.run(MODULE, name="shop", state="absent", wait=False)
    assert not magnum.run(MODULE, name="shop", state="absent", wait=False)["changed"]
    run = magnum.start_waiting(MODULE, **CLUSTER)
    magnum.cloud.set(held=False)
    assert run.succeeds()["cluster"]["id"] == magnum.cluster()["uuid"] != old
