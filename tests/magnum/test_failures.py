"""Work that has failed or is stuck, and the ways out."""

import pytest

from .project import CLUSTER
from .test_waits import creates

MODULE, GROUPS = "magnum_cluster", "magnum_node_group"
GROUP = {"cluster": "shop", "name": "batch"}


def test_a_failed_create_fails_the_task_and_every_rerun_with_the_reason(magnum):
    magnum.use("heat")
    magnum.add_template()
    magnum.cloud.set(endings={"CREATE": "CREATE_FAILED"})
    saying = ["shop is CREATE_FAILED", "shop/default-worker is CREATE_FAILED: no valid host"]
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


def test_a_complete_cluster_whose_workers_failed_is_a_failure_and_is_never_rebuilt(magnum):
    magnum.add_template()
    magnum.cloud.set(broken=["default-worker"])
    saying = ["shop is CREATE_COMPLETE", "shop/default-worker is CREATE_FAILED", "UNHEALTHY"]
    cluster = magnum.start(MODULE, **CLUSTER).fails(*saying, changed=True)["cluster"]
    assert (cluster["faults"], cluster["health_status"]) == ({"default-worker": None}, "UNHEALTHY")
    magnum.refuses(MODULE, *saying, "node_count: 1", **CLUSTER, recreate_failed=True)
    magnum.cloud.set(broken=[])
    mended = magnum.run(MODULE, **CLUSTER, node_count=1)["cluster"]
    assert (mended["id"], mended["faults"]) == (cluster["id"], {})


def test_a_failed_add_on_is_named_as_the_cause(magnum):
    magnum.add_template()
    magnum.cloud.set(broken=["addon"])
    saying = ["CREATE_FAILED: an add-on has failed", "magnum_kubeconfig"]
    magnum.start(MODULE, **CLUSTER).fails(*saying, changed=True)
    assert magnum.run("magnum_kubeconfig", cluster="shop", path="config")["changed"]


@pytest.mark.parametrize(
    ("driver", "ending"),
    [
        ("capi-helm", "UPDATE_FAILED"),
        ("vexxhost", "UPDATE_FAILED"),
        ("heat", "UPDATE_FAILED"),
        ("heat", "ROLLBACK_COMPLETE"),
    ],
)
def test_a_failed_resize_is_tried_once_in_each_run(magnum, driver, ending):
    magnum.use(driver)
    uuid = magnum.add_cluster()
    magnum.cloud.set(endings={"UPDATE": ending})
    for _ in range(2):
        with magnum.requests() as so_far:
            run = magnum.start(MODULE, **CLUSTER, node_count=2, recreate_failed=True)
            run.fails(ending, "no valid host", changed=True)
            assert sum(request.is_write for request in so_far()) == 1
    magnum.refuses(MODULE, ending, "run again with node_count", **CLUSTER)
    magnum.cloud.set(endings={})
    cluster = magnum.run(MODULE, **CLUSTER, node_count=2)["cluster"]
    assert (cluster["id"], cluster["status"], cluster["node_count"]) == (uuid, "UPDATE_COMPLETE", 2)


@pytest.mark.parametrize("driver", ["capi-helm", "vexxhost"])
def test_growth_that_is_stuck_is_undone_by_a_shrink(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster()
    magnum.cloud.set(most_nodes=5)
    magnum.resize(50)
    cluster = magnum.run(MODULE, **CLUSTER, node_count=2, timeout=20)["cluster"]
    assert (cluster["status"], cluster["node_count"]) == ("UPDATE_COMPLETE", 2)


@pytest.mark.parametrize("driver", ["capi-helm", "heat"])
@pytest.mark.parametrize("cure", [{"state": "absent"}, {"node_count": 2}], ids=str)
def test_a_group_that_is_too_large_to_build_can_be_removed_or_shrunk(magnum, driver, cure):
    magnum.use(driver)
    magnum.add_cluster()
    magnum.cloud.set(most_nodes=5)
    magnum.start(GROUPS, **GROUP, node_count=50, timeout=3).fails("shop/batch is", changed=True)
    assert magnum.run(GROUPS, **GROUP, **cure, timeout=20)["changed"]
    cluster = magnum.run(MODULE, **CLUSTER, timeout=20)["cluster"]
    assert cluster["total_node_count"] == 1 + cure.get("node_count", 0)


def test_one_stuck_group_does_not_hold_up_the_correction_of_another(magnum):
    magnum.add_cluster()
    magnum.add_group(node_count=3, min_node_count=3)
    magnum.cloud.set(most_nodes=5)
    magnum.resize(50)
    magnum.run(GROUPS, **GROUP, node_count=1, min_node_count=1, timeout=20)
    assert magnum.release()["nodeGroups"][1]["machineCount"] == 1
    magnum.run(GROUPS, **GROUP, state="absent", timeout=20)
    assert [group["name"] for group in magnum.release()["nodeGroups"]] == ["default-worker"]


def test_under_an_autoscaler_a_minimum_that_cannot_be_reached_can_be_lowered(magnum):
    magnum.use("vexxhost")
    magnum.add_cluster(labels={"auto_scaling_enabled": "true"})
    magnum.add_group(min_node_count=1, max_node_count=60)
    magnum.cloud.set(most_nodes=5)
    magnum.start(GROUPS, **GROUP, min_node_count=50, timeout=4).fails("wait_timeout", changed=True)
    magnum.run(GROUPS, **GROUP, min_node_count=2, timeout=20)
    assert len(magnum.built("batch")["servers"]) == 2


def test_no_correction_brings_back_a_group_that_is_being_deleted(magnum):
    magnum.add_cluster(node_count=2)
    magnum.add_group()
    magnum.cloud.set(held=True)
    magnum.run(GROUPS, **GROUP, state="absent", wait=False)
    run = magnum.start_waiting(MODULE, **CLUSTER, node_count=1, timeout=20)
    magnum.cloud.set(held=False)
    run.succeeds()
    assert [group["name"] for group in magnum.release()["nodeGroups"]] == ["default-worker"]


def test_a_failed_group_fails_its_own_task_and_warns_the_clusters(magnum):
    magnum.add_cluster()
    magnum.cloud.set(broken=["batch"])
    saying = "node group shop/batch is CREATE_FAILED"
    magnum.start(GROUPS, **GROUP).fails(saying, changed=True)
    magnum.refuses(GROUPS, saying, "state: absent", **GROUP)
    assert saying in magnum.run(MODULE, **CLUSTER)["warnings"][0]


def test_a_cluster_that_a_group_has_failed_names_it_and_the_groups_task_retries(magnum):
    magnum.use("heat")
    magnum.add_cluster()
    magnum.add_group()
    magnum.cloud.set(most_nodes=2)
    magnum.resize(3, "batch", "UPDATE_FAILED")
    magnum.objects_to(MODULE, "node group batch with magnum_node_group", **CLUSTER, node_count=2)
    magnum.refuses(GROUPS, "run again with node_count: 3", **GROUP)
    magnum.cloud.set(most_nodes=3)
    assert magnum.run(GROUPS, **GROUP, node_count=3)["diff"]["before"] == {
        "status": "UPDATE_FAILED"
    }
    assert len(magnum.built("batch")["servers"]) == 3
