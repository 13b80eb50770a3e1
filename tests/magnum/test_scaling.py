"""Which nodes go, how many masters there are, and what an autoscaler makes of a count."""

import pytest

from .project import CLUSTER

MODULE, GROUPS = "magnum_cluster", "magnum_node_group"
GROUP = {"cluster": "shop", "name": "batch"}
AUTOSCALING = {"auto_scaling_enabled": "true", "min_node_count": "1", "max_node_count": "4"}


def address(server):
    return server["addresses"]["private"][0]["addr"]


@pytest.mark.parametrize("driver", ["capi-helm", "unknown"])
def test_nodes_to_remove_is_refused_where_the_driver_would_choose_others(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster(node_count=2)
    task = {"node_count": 1, "nodes_to_remove": ["shop-worker-1"]}
    magnum.refuses(MODULE, "not honour nodes_to_remove", **CLUSTER, **task)
    magnum.refuses(
        GROUPS, "not honour nodes_to_remove", **GROUP | {"name": "default-worker"}, **task
    )
    assert magnum.run(MODULE, **CLUSTER, **task | {"node_count": 3})["changed"]


@pytest.mark.parametrize("driver", ["heat", "vexxhost"])
def test_the_servers_that_go_are_those_named_in_any_way(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster(node_count=4)
    magnum.add_group(node_count=2)
    first, second, third, kept = magnum.built()["servers"]
    unwanted, other = magnum.built("batch")["servers"]
    for entries, saying in [
        ([other["id"]], "is not one of its servers"),
        (["5b1c5f0e-0000-4000-8000-000000000000"], kept["name"]),
        ([first["id"], second["id"]], "shrinks by 1"),
    ]:
        magnum.refuses(MODULE, saying, **CLUSTER, node_count=3, nodes_to_remove=entries)

    entries = f"{first['name']}, {second['id'].upper()}, {address(third)}, {first['id']}"
    task = CLUSTER | {"node_count": 1, "nodes_to_remove": entries}
    assert [magnum.run(MODULE, **task)["changed"] for _ in range(2)] == [True, False]
    entry = 0 if driver == "heat" else unwanted["name"]
    magnum.run(GROUPS, **GROUP, node_count=1, nodes_to_remove=[entry])
    assert (magnum.built()["servers"], magnum.built("batch")["servers"]) == ([kept], [other])


def test_capi_helm_resizes_the_masters(magnum):
    magnum.add_cluster()
    magnum.refuses(MODULE, "must be odd", **CLUSTER, master_count=2)
    for count in (3, 1):
        assert magnum.run(MODULE, **CLUSTER, master_count=count)["cluster"]["master_count"] == count
        assert magnum.release()["controlPlane"]["machineCount"] == count


def test_vexxhost_resizes_masters_that_are_behind_a_load_balancer(magnum):
    magnum.use("vexxhost")
    magnum.add_cluster(master_lb_enabled=True)
    magnum.run(MODULE, **CLUSTER, master_count=3)
    assert len(magnum.built("default-master")["servers"]) == 3
    magnum.add_cluster("blog")
    magnum.refuses(MODULE, "needs master_lb_enabled", name="blog", master_count=3)


@pytest.mark.parametrize("driver", ["heat", "unknown"])
def test_other_drivers_masters_are_fixed(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster(master_lb_enabled=True)
    saying = ["not resize masters", "Make a new cluster"]
    magnum.refuses(MODULE, *saying, **CLUSTER, master_count=3)
    magnum.refuses(GROUPS, *saying, cluster="shop", name="default-master", node_count=3)


def test_a_new_cluster_needs_bounds_that_capi_helm_can_autoscale(magnum):
    magnum.add_template()
    labels = {"auto_scaling_enabled": True}
    magnum.refuses(MODULE, "needs the label min_node_count", **CLUSTER, labels=labels)
    labels |= {"min_node_count": 2, "max_node_count": 4}
    magnum.refuses(MODULE, "below the label", **CLUSTER, labels=labels, node_count=1)
    magnum.run(MODULE, **CLUSTER, labels=labels)
    assert magnum.release()["nodeGroups"][0]["machineCountMin"] == 2


def test_bounds_that_capi_helm_would_reject_or_ignore_are_refused(magnum):
    magnum.add_cluster(labels=AUTOSCALING)
    magnum.refuses(GROUPS, "at least 1", **GROUP, min_node_count=0)
    magnum.refuses(GROUPS, "needs an upper limit", **GROUP, max_node_count=0)
    default = GROUP | {"name": "default-worker"}
    magnum.refuses(GROUPS, "label max_node_count, which is 4", **default, max_node_count=9)

    magnum.run(GROUPS, **GROUP, node_count=2)
    assert magnum.release()["nodeGroups"][1].keys() == {"name", "machineFlavor", "machineCount"}
    magnum.run(GROUPS, **GROUP, min_node_count=1, max_node_count=6)
    group = magnum.release()["nodeGroups"][1]
    assert (group["machineCountMin"], group["machineCountMax"]) == (1, 6)
    magnum.refuses(GROUPS, "needs an upper limit", **GROUP, max_node_count=0)


def test_under_an_autoscaler_only_the_bounds_move_the_count(magnum):
    magnum.use("vexxhost")
    magnum.add_cluster(labels=AUTOSCALING)
    magnum.refuses(MODULE, "autoscaler sets its number of nodes", **CLUSTER, node_count=3)
    bounds = {"min_node_count": 1, "max_node_count": 6}
    assert "only recorded" in magnum.run(GROUPS, **GROUP, node_count=2, **bounds)["warnings"][0]
    assert len(magnum.built("batch")["servers"]) == 1
    magnum.refuses(GROUPS, "autoscaler sets its number of nodes", **GROUP, node_count=3)
    magnum.run(GROUPS, **GROUP, min_node_count=3)
    assert len(magnum.built("batch")["servers"]) == 3
