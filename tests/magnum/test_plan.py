"""What the role magnum_cluster works out from its variables, without Ansible or a cloud."""

import pytest

from ..binaries import Run

VARIABLES = {
    "name": "shop",
    "cloud": "north",
    "kubeconfig": "shop.yml",
    "template": {"image": "old", "labels": {"a": "1"}},
    "node_groups": {"batch": None},
}


def planned(**site):
    args = {"variables": VARIABLES, "sites": {"south": site}, "site": "south"}
    return Run("magnum_cluster_plan", args, {})


def test_a_site_is_merged_at_every_depth_and_its_connection_reaches_every_task():
    tasks = planned(cloud="south", template={"labels": {"b": "2"}}).succeeds()
    own = {"name": "shop", "replace": True, "image": "old", "labels": {"a": "1", "b": "2"}}
    assert tasks["template"] == {"cloud": "south"} | own
    assert tasks["cluster"] == {"cloud": "south", "name": "shop"}
    assert tasks["node_groups"] == {"batch": {"cloud": "south", "cluster": "shop", "name": "batch"}}
    assert tasks["kubeconfig"] == {"cloud": "south", "cluster": "shop", "path": "shop.yml"}


@pytest.mark.parametrize("off", [None, "", False])
def test_a_site_can_turn_the_kubeconfig_off(off):
    assert planned(kubeconfig=off).succeeds()["kubeconfig"] is None


def test_a_group_that_is_not_a_dictionary_is_named():
    planned(node_groups={"batch": 3}).fails("magnum_cluster_node_groups.batch must be a dictionary")
