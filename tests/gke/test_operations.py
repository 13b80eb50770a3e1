"""Busy clusters, failed operations, and waits."""

import pytest

from ..bed.google.projects import CONTAINER
from ..bed.processes import until
from .site import CLUSTER, POOL, PROJECT, REGION

QUOTA = "Insufficient regional quota to satisfy request"
CHANGE = CLUSTER | {"release_channel": "RAPID"}


@pytest.mark.parametrize(
    ("kind", "module", "task"),
    [
        ("CREATE_CLUSTER", "gke_cluster", CLUSTER | {"name": "new"}),
        ("UPDATE_CLUSTER", "gke_cluster", CHANGE | {"vertical_pod_autoscaling": True}),
        ("UPGRADE_MASTER", "gke_cluster", CLUSTER | {"version": "1.34"}),
        ("DELETE_CLUSTER", "gke_cluster", CLUSTER | {"state": "absent", "deletion_protection": 0}),
        ("CREATE_NODE_POOL", "gke_node_pool", POOL | {"name": "new"}),
        ("SET_NODE_POOL_SIZE", "gke_node_pool", POOL | {"node_count": 90}),
        (
            "DELETE_NODE_POOL",
            "gke_node_pool",
            POOL | {"state": "absent", "respect_disruption_budgets": False},
        ),
    ],
)
def test_a_failed_operation_fails_the_task_and_nothing_follows_it(gke, kind, module, task):
    gke.add_pool()
    gke.operations.failures[kind] = f"{QUOTA}."
    with gke.requests() as so_far:
        gke.start(module, **task).fails(f"{QUOTA} (operation-3).", changed=True)
        assert sum(call.is_write for call in so_far()) == 1


def test_a_broken_cluster_fails_each_run_until_it_is_deleted(gke):
    gke.operations.failures["CREATE_CLUSTER"] = QUOTA
    gke.add_cluster()
    gke.refuses("gke_cluster", "is ERROR", QUOTA, "state: absent", **CLUSTER)
    gke.refuses("gke_node_pool", "is ERROR", QUOTA, **POOL)
    assert gke.run("gke_cluster", **CLUSTER, state="absent", deletion_protection=False)["changed"]


def test_a_degraded_cluster_fails_the_wait_but_can_be_changed(gke):
    gke.add_cluster().update(status="DEGRADED", conditions=[{"message": "The key is disabled."}])
    gke.start("gke_cluster", **CHANGE).fails("is DEGRADED: The key is disabled.", changed=True)


@pytest.mark.parametrize("wait", [True, False])
def test_a_write_waits_for_gkes_own_operation(gke, wait):
    gke.add_pool()
    gke.occupy("AUTO_UPGRADE_NODES", "web")
    with gke.requests() as so_far:
        run = gke.start_waiting("gke_cluster", **CHANGE, wait=wait)
        assert not any(call.is_write for call in so_far())
    gke.finish()
    assert run.succeeds()["changed"]


def test_an_operation_that_starts_just_before_the_write_is_waited_for_too(gke):
    gke.add_cluster()

    def get_in_first(call):
        if call.is_write and len(gke.operations.all) == 1:
            gke.operations.start("REPAIR_CLUSTER", (PROJECT, REGION, "shop"), lambda: None)

    gke.google.before = get_in_first
    assert gke.writes("gke_cluster", **CHANGE) == ["clusters.update desiredReleaseChannel"] * 2


def test_a_wait_with_no_change_is_for_the_object_itself_and_says_so(gke):
    gke.add_pool()
    gke.occupy("AUTO_UPGRADE_NODES", "web")
    assert gke.writes("gke_cluster", **CLUSTER) == []
    saying = "wait_timeout", "shop/web is busy with AUTO_UPGRADE_NODES (operation-3)"
    gke.start("gke_node_pool", **POOL, wait_timeout=1).fails(*saying)
    assert gke.writes("gke_node_pool", **POOL, wait=False) == []


def test_without_a_wait_the_next_run_joins_the_creation_and_finishes_it(gke):
    gke.operations.are_paused = True
    started = gke.run("gke_cluster", **CHANGE, wait=False)
    assert (started["cluster"]["status"], started["cluster"]["kubeconfig"]) == (
        "PROVISIONING",
        None,
    )
    assert gke.writes("gke_cluster", **CHANGE, wait=False) == []
    run = gke.start_waiting("gke_cluster", **CHANGE)
    gke.finish()
    assert run.succeeds()["cluster"]["status"] == "RUNNING"
    assert [it.kind for it in gke.operations.all.values()] == ["CREATE_CLUSTER", "DELETE_NODE_POOL"]


def test_a_cluster_that_is_being_deleted_is_made_anew(gke):
    gke.add_cluster(description="old")
    gke.operations.are_paused = True
    gke.api("DELETE", f"{REGION}/clusters/shop")
    run = gke.start_waiting("gke_cluster", **CLUSTER, description="new")
    gke.finish()
    assert run.succeeds()["changed"]
    assert gke.cluster()["description"] == "new"


def test_a_busy_cluster_does_not_hold_up_another(gke):
    gke.add_cluster()
    gke.add_cluster("batch")
    gke.occupy("UPGRADE_MASTER")
    gke.operations.running()[0].ends, gke.operations.are_paused = float("inf"), False
    task = CHANGE | {"name": None, "clusters": [{"name": "shop"}, {"name": "batch"}]}
    run = gke.start("gke_cluster", **task)
    until(lambda: gke.cluster("batch")["releaseChannel"] == {"channel": "RAPID"}, "the change")
    gke.operations.running()[0].ends = 0
    assert [cluster["changed"] for cluster in run.succeeds()["clusters"]] == [True, True]


def test_an_api_that_has_just_been_enabled_is_waited_for(gke):
    gke.projects.all[PROJECT].services.remove(CONTAINER)
    assert "or it is disabled" in gke.run("gke_cluster", check=True, **CLUSTER)["warnings"][0]
    run = gke.start_waiting("gke_cluster", **CLUSTER)
    gke.projects.all[PROJECT].services.append(CONTAINER)
    assert run.succeeds()["changed"]


def test_an_unchanged_task_takes_a_token_and_two_reads(gke):
    gke.add_cluster()
    with gke.requests() as so_far:
        gke.run("gke_cluster", **CLUSTER)
        assert [call.name for call in so_far()] == ["", "operations.list", "clusters.get"]
