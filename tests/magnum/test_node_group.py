from .project import LARGE, NEW_IMAGE

MODULE = "magnum_node_group"
GROUP = {"cluster": "shop", "name": "batch"}


def test_a_group_waits_for_its_cluster_and_then_for_itself(magnum):
    magnum.cloud.set(held=True)
    magnum.add_cluster(ending="CREATE_IN_PROGRESS")
    task = GROUP | {"flavor": LARGE, "role": "batch", "min_node_count": 2, "labels": {"a": True}}
    run = magnum.start_waiting(MODULE, **task, merge_labels=True)
    magnum.cloud.set(held=False, conductor_seconds=1)
    group = run.succeeds()["node_group"]
    assert (group["status"], group["node_count"], group["flavor_id"]) == (
        "CREATE_COMPLETE",
        2,
        LARGE,
    )
    assert group["labels"] == {"kube_tag": "v1", "runtime": "containerd", "a": "true"}
    assert magnum.cluster()["status"] == "UPDATE_COMPLETE"
    assert not magnum.run(MODULE, **task, merge_labels=True)["changed"]


def test_a_count_moves_to_bounds_that_do_not_overlap_the_old_ones(magnum):
    magnum.add_cluster()
    magnum.add_group(node_count=1, min_node_count=1, max_node_count=2)
    _, writes = magnum.writes(MODULE, **GROUP, node_count=5, min_node_count=4, max_node_count=6)
    assert [write.method for write in writes] == ["PATCH", "POST", "PATCH"]
    assert [magnum.group("batch")[f"{it}node_count"] for it in ("min_", "", "max_")] == [4, 5, 6]
    magnum.refuses(MODULE, "between 4 and 6", **GROUP, node_count=9)
    assert magnum.run(MODULE, **GROUP, node_count=9, max_node_count=0)["changed"]


def test_the_default_group_takes_bounds_and_cannot_be_deleted(magnum):
    magnum.add_cluster()
    default = {"cluster": "shop", "name": "default-worker"}
    magnum.run(MODULE, **default, max_node_count=2)
    magnum.refuses(
        "magnum_cluster", "between 0 and 2", "magnum_node_group", name="shop", node_count=3
    )
    magnum.refuses(MODULE, "goes only with its cluster", **default, state="absent")


def test_node_labels_and_taints_change_in_place(magnum):
    magnum.add_cluster()
    taints = [
        {"key": "batch", "effect": "NoSchedule"},
        {"key": "a", "value": "b", "effect": "NoExecute"},
    ]
    magnum.run(MODULE, **GROUP, node_taints=taints[:1])
    task = GROUP | {"node_labels": {"tier": 1}, "node_taints": taints}
    assert magnum.run(MODULE, **task)["changed"]
    assert (
        magnum.group("batch").items()
        >= {"node_labels": {"tier": "1"}, "node_taints": taints}.items()
    )
    assert not magnum.run(MODULE, **task | {"node_taints": taints[::-1]})["changed"]
    assert magnum.run(MODULE, **GROUP, node_labels={}, node_taints=[])["changed"]


def test_a_group_upgrades_only_to_its_clusters_template(magnum):
    magnum.add_cluster()
    magnum.add_group()
    magnum.add_next_template()
    magnum.refuses(MODULE, "flavor", "fixed when a group is created", **GROUP, flavor=LARGE)
    magnum.start(MODULE, **GROUP, image=NEW_IMAGE).fails("Upgrade the cluster")
    magnum.run("magnum_cluster", name="shop", cluster_template="v2")
    assert magnum.run(MODULE, **GROUP, image=NEW_IMAGE)["changed"]
    assert magnum.group("batch")["image_id"] == NEW_IMAGE


def test_a_failed_group_fails_the_task_and_can_be_removed(magnum):
    magnum.add_cluster()
    magnum.cloud.set(endings={"CREATE": "CREATE_FAILED"})
    saying = ["node group shop/batch is CREATE_FAILED", "no valid host"]
    magnum.start(MODULE, **GROUP).fails(*saying, changed=True)
    magnum.refuses(MODULE, *saying, "state: absent", **GROUP)
    assert magnum.run(MODULE, **GROUP, state="absent")["changed"]
    assert len(magnum.run("magnum_cluster_info", name="shop")["clusters"][0]["node_groups"]) == 2


def test_a_missing_cluster_stops_only_a_real_run_that_needs_it(magnum):
    assert magnum.run(MODULE, check=True, **GROUP)["changed"]
    magnum.start(MODULE, **GROUP).fails("There is no cluster shop")
    assert not magnum.run(MODULE, **GROUP, state="absent")["changed"]
