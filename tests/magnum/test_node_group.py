import pytest

from .project import LARGE, NEW_IMAGE, OLD_VERSION

MODULE = "magnum_node_group"
GROUP = {"cluster": "shop", "name": "batch"}
TAINTS = [
    {"key": "batch", "effect": "NoSchedule"},
    {"key": "a", "value": "b", "effect": "NoExecute"},
]


def test_a_group_waits_for_its_cluster_and_then_for_itself(magnum):
    magnum.use("vexxhost")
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
    assert group["labels"] == {"kube_tag": OLD_VERSION, "runtime": "containerd", "a": "true"}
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
    assert magnum.group("batch")["max_node_count"] is None


def test_the_default_group_takes_bounds_and_cannot_be_deleted(magnum):
    magnum.add_cluster()
    default = {"cluster": "shop", "name": "default-worker"}
    magnum.run(MODULE, **default, max_node_count=2)
    magnum.refuses(
        "magnum_cluster", "between 0 and 2", "magnum_node_group", name="shop", node_count=3
    )
    magnum.refuses(MODULE, "goes only with its cluster", **default, state="absent")


@pytest.mark.parametrize(
    ("driver", "ignored"),
    [
        ("capi-helm", ["node_labels", "node_taints", "labels", "docker_volume_size"]),
        ("vexxhost", ["node_labels", "node_taints", "docker_volume_size"]),
        ("unknown", ["node_labels", "node_taints", "labels", "docker_volume_size"]),
    ],
)
def test_what_the_driver_would_ignore_is_refused(magnum, driver, ignored):
    magnum.use(driver)
    magnum.add_cluster()
    task = {"node_labels": {"tier": 1}, "node_taints": TAINTS, "docker_volume_size": 50}
    task["labels"] = {"boot_volume_size": 50}
    magnum.refuses(MODULE, *(f"apply a node group's {it}." for it in ignored), **GROUP, **task)
    honoured = {option: value for option, value in task.items() if option not in ignored}
    assert magnum.run(MODULE, **GROUP, **honoured)["changed"]


def test_taints_that_were_stored_in_vain_are_warned_of_and_can_be_cleared(magnum):
    magnum.add_cluster()
    magnum.add_group(node_taints=TAINTS, node_labels={"tier": "1"})
    assert "batch" in str(magnum.release())
    assert "NoSchedule" not in str(magnum.release())
    result = magnum.run(MODULE, **GROUP, node_taints=TAINTS[::-1])
    assert (result["changed"], "has no effect" in result["warnings"][0]) == (False, True)
    magnum.refuses(MODULE, "node_labels", **GROUP, node_labels={"tier": 2})
    assert magnum.run(MODULE, **GROUP, node_labels={}, node_taints=[])["changed"]
    assert magnum.group("batch").items() >= {"node_labels": {}, "node_taints": []}.items()


def test_a_new_group_cannot_have_its_own_image_with_capi_helm(magnum):
    magnum.add_cluster()
    magnum.objects_to(MODULE, "does not apply a node group's image", **GROUP, image=NEW_IMAGE)


def test_what_is_fixed_at_creation_is_refused(magnum):
    magnum.use("heat")
    magnum.add_cluster()
    magnum.add_group()
    saying = ["flavor from", "image from", "Make a new group"]
    magnum.refuses(MODULE, *saying, **GROUP, flavor=LARGE, image="Fedora-CoreOS-34")


def test_a_missing_cluster_stops_only_a_real_run_that_needs_it(magnum):
    assert magnum.run(MODULE, check=True, **GROUP)["changed"]
    magnum.start(MODULE, **GROUP).fails("There is no cluster shop")
    assert not magnum.run(MODULE, **GROUP, state="absent")["changed"]
