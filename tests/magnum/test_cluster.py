"""Creating, changing and deleting a cluster."""

import pytest

from .project import CLUSTER, LARGE, NEW_VERSION, OLD_VERSION, Project

MODULE = "magnum_cluster"
PUBLIC_API = "master_lb_floating_ip_enabled"


def test_a_create_returns_at_create_complete_and_a_rerun_changes_nothing(magnum):
    template = magnum.add_template()
    labels = {"auto_healing_enabled": True, "boot_volume_size": 0}
    task = CLUSTER | {"node_count": 2, "floating_ip_enabled": False, "labels": labels}
    cluster = magnum.run(MODULE, **task)["cluster"]
    assert cluster["id"] == magnum.cluster()["uuid"]
    assert (cluster["status"], cluster["cluster_template_id"]) == ("CREATE_COMPLETE", template)
    assert cluster["node_count"] == magnum.release()["nodeGroups"][0]["machineCount"] == 2
    assert (cluster["health_status"], cluster["health_status_reason"]["cluster"]) == (
        "HEALTHY",
        "Ready",
    )
    assert (cluster["api_address"], cluster["is_floating_ip_enabled"]) == (
        "https://192.0.2.1:6443",
        False,
    )
    assert cluster["stack_id"] == magnum.cluster()["cluster_id"]
    assert magnum.writes(MODULE, **task) == ({"changed": False, "cluster": cluster}, [])


def test_labels_that_magnum_stored_as_python_prints_them_are_no_change(magnum):
    labels = {"heal": True, "size": 5}
    magnum.add_cluster(labels=labels)
    assert magnum.cluster()["labels"] == {"heal": "True", "size": "5"}
    assert not magnum.run(MODULE, **CLUSTER, labels=labels | {"unset": None})["changed"]


def test_merged_labels_compare_as_they_took_effect_before_and_after_an_upgrade(magnum):
    magnum.add_template()
    magnum.add_next_template()
    task = CLUSTER | {"labels": {"heal": True}, "merge_labels": True}
    labels = magnum.run(MODULE, **task)["cluster"]["labels"]
    assert labels == {"kube_tag": OLD_VERSION, "runtime": "containerd", "heal": "true"}
    assert not magnum.run(MODULE, **task)["changed"]
    task["cluster_template"] = "v2"
    assert [magnum.run(MODULE, **task)["changed"] for _ in range(2)] == [True, False]
    magnum.refuses(MODULE, "{heal: true} to {heal: false}", **task | {"labels": {"heal": False}})


def test_the_two_time_outs_are_kept_apart(magnum):
    magnum.add_template()
    magnum.run(MODULE, **CLUSTER, timeout=1800, wait=False)
    magnum.run(MODULE, **CLUSTER | {"name": "other"}, create_timeout=90, wait=False)
    assert [cluster["create_timeout"] for cluster in magnum.clusters()] == [60, 90]


def test_a_new_template_upgrades_in_place_and_a_new_count_resizes(magnum):
    uuid, new = magnum.add_cluster(), magnum.add_next_template()
    result, writes = magnum.writes(MODULE, name="shop", cluster_template="v2", node_count=3)
    assert [write.path.rpartition("/")[2] for write in writes] == ["upgrade", "resize"]
    assert writes[0].body == {"cluster_template": new, "max_batch_size": 1}
    assert [(diff["before"], diff["after"]) for diff in result["diff"]] == [
        ({"cluster_template": "v1"}, {"cluster_template": "v2"}),
        ({"node_count": 1}, {"node_count": 3}),
    ]
    now = magnum.cluster()
    assert (now["uuid"], now["status"]) == (uuid, "UPDATE_COMPLETE")
    assert (now["cluster_template_id"], now["coe_version"], now["node_count"]) == (
        new,
        NEW_VERSION,
        3,
    )


def test_a_cluster_shrinks_before_it_is_upgraded(magnum):
    magnum.add_cluster(node_count=3)
    magnum.add_next_template()
    task = {"name": "shop", "cluster_template": "v2", "node_count": 0}
    _, (resize, upgrade) = magnum.writes(MODULE, **task, max_batch_size=2)
    assert resize.body["node_count"] == 0
    assert upgrade.body["max_batch_size"] == 2


def test_node_count_is_the_default_groups_and_not_the_sum(magnum):
    magnum.add_cluster(node_count=2)
    magnum.add_group(node_count=3)
    assert magnum.cluster()["node_count"] == 5
    result = magnum.run(MODULE, **CLUSTER, node_count=2)
    assert not result["changed"]
    assert (result["cluster"]["node_count"], result["cluster"]["total_node_count"]) == (2, 5)
    assert magnum.run(MODULE, **CLUSTER, node_count=5)["changed"]
    assert magnum.group("default-worker")["node_count"] == 5


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"keypair": "operator"}, ["keypair from nothing to operator", "Only a new cluster"]),
        ({"flavor": LARGE}, [f"to {LARGE}", "add a node group"]),
        ({"labels": {"kube_tag": "v1.40.0"}}, ["{kube_tag: v1.40.0}", "a cluster_template"]),
    ],
    ids=str,
)
def test_what_is_fixed_at_creation_is_refused(magnum, args, saying):
    magnum.add_cluster()
    magnum.refuses(MODULE, "cluster shop", *saying, **CLUSTER, node_count=2, **args)


def test_what_magnum_would_reject_is_refused_in_check_mode_too(magnum):
    magnum.add_template()
    magnum.refuses(MODULE, "must be odd", **CLUSTER, master_count=2)
    magnum.refuses(MODULE, "needs master_lb_enabled", **CLUSTER, master_count=3)
    magnum.refuses(MODULE, "starts with a letter", **CLUSTER | {"name": "../a b"})
    magnum.refuses(MODULE, "give its cluster_template", name="shop")


@pytest.mark.parametrize(
    ("template", "task", "is_public"),
    [
        ({}, {"floating_ip_enabled": False}, False),
        ({"floating_ip_enabled": False}, {"labels": {"a": "b"}}, False),
        ({"floating_ip_enabled": False}, {"labels": {"a": "b"}, "merge_labels": True}, False),
        ({"floating_ip_enabled": False}, {"labels": {PUBLIC_API: True}}, True),
        ({"floating_ip_enabled": False}, {"floating_ip_enabled": True}, True),
    ],
    ids=str,
)
def test_without_floating_addresses_a_new_api_server_is_private(magnum, template, task, is_public):
    magnum.add_template(**template)
    labels = magnum.run(MODULE, **CLUSTER, **task)["cluster"]["labels"]
    assert magnum.release()["apiServer"]["associateFloatingIP"] == is_public
    assert ("runtime" in labels) == task.get("merge_labels", "labels" not in task)
    assert magnum.run(MODULE, **CLUSTER, **task).keys() == {"changed", "cluster"}


@pytest.mark.parametrize("driver", ["capi-helm", "vexxhost", "heat"])
def test_an_existing_api_server_that_is_public_all_the_same_is_warned_of(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster(floating_ip_enabled=False)
    result = magnum.run(MODULE, name="shop")
    assert ("API server of cluster shop is public" in str(result)) == (driver != "heat")


def test_only_an_unrestricted_application_credential_can_create_a_cluster(magnum):
    magnum.add_template()
    restricted = {"cloud": {"auth": magnum.application_credential()}, "environment": {}}
    magnum.refuses(MODULE, "restricted application credential", **CLUSTER, **restricted)
    auth = magnum.application_credential(name="builder", unrestricted=True)
    assert magnum.run(MODULE, **CLUSTER, cloud={"auth": auth}, environment={})["changed"]
    assert magnum.run(MODULE, **CLUSTER, node_count=2, **restricted)["changed"]


def test_a_missing_template_stops_only_a_real_run(magnum):
    assert magnum.run(MODULE, check=True, **CLUSTER)["cluster"]["id"] == "(not yet known)"
    magnum.start(MODULE, **CLUSTER).fails("There is no cluster template v1")


def test_magnums_own_refusal_is_passed_on(magnum):
    magnum.add_template()
    magnum.start(MODULE, **CLUSTER, flavor="huge").fails(
        "Cannot create cluster shop", "flavor huge"
    )


def test_an_ambiguous_name_fails_with_the_ids_and_an_id_works(magnum):
    first, second = magnum.add_cluster(), magnum.add_cluster()
    magnum.refuses(MODULE, first, second, name="shop", state="absent")
    magnum.run(MODULE, name=second.upper(), state="absent")
    assert magnum.cluster()["uuid"] == first
    twin = magnum.add_template()
    magnum.refuses(MODULE, "2 cluster templates named v1", twin, **CLUSTER)


def test_another_projects_namesakes_are_left_alone(magnum):
    admin = Project(magnum.cloud, magnum.folder, magnum.cloud.admin)
    name = magnum.auth["username"]
    public = admin.add_template(name, public=True)
    magnum.run(MODULE, name=name, cluster_template=name)
    assert magnum.cluster()["cluster_template_id"] == public

    assert not admin.run(MODULE, name=name, state="absent")["changed"]
    assert admin.run("magnum_cluster_info", name=name)["clusters"] == []
    assert len(admin.run("magnum_cluster_info", name=name, all_projects=True)["clusters"]) == 1
    assert not magnum.run("magnum_cluster_template", name=name, state="absent")["changed"]
    own = magnum.add_template(name, **magnum.next_template)
    assert (
        magnum.run(MODULE, name=name, cluster_template=name)["cluster"]["cluster_template_id"]
        == own
    )


def test_paged_lists_are_read_to_their_end(magnum):
    for name in ("a", "b", "c"):
        magnum.add_template(name)
    magnum.add_cluster("first")
    magnum.add_cluster(node_count=2)
    magnum.cloud.set(page_size=1)
    assert not magnum.run(MODULE, **CLUSTER, node_count=2)["changed"]
    clusters = magnum.run("magnum_cluster_info")["clusters"]
    groups = ["default-master", "default-worker"]
    found = {it["name"]: [group["name"] for group in it["node_groups"]] for it in clusters}
    assert found == {"first": groups, "shop": groups}


def test_a_cloud_at_version_1_10_does_everything_but_node_labels(magnum):
    magnum.cloud.set(newest_version="1.10")
    magnum.add_template()
    magnum.add_next_template()
    assert magnum.run(MODULE, **CLUSTER)["cluster"]["stack_id"]
    assert magnum.run(MODULE, name="shop", cluster_template="v2", node_count=0)["changed"]
    group = {"cluster": "shop", "name": "batch"}
    assert magnum.run("magnum_node_group", **group)["changed"]
    too_old = ["too old for node_labels", "version 1.10, and 1.14 is needed"]
    magnum.refuses("magnum_node_group", *too_old, **group, node_labels={"a": "b"})


def test_an_older_cloud_says_which_version_each_change_needs(magnum):
    magnum.add_cluster()
    magnum.add_next_template()
    magnum.cloud.set(newest_version="1.7")
    assert magnum.run(MODULE, name="shop", node_count=2)["cluster"]["node_count"] == 2
    magnum.refuses(MODULE, "node_count: 0", "1.10 is needed", name="shop", node_count=0)
    magnum.refuses(MODULE, "an upgrade", "1.8 is needed", name="shop", cluster_template="v2")
    magnum.refuses("magnum_node_group", "1.9 is needed", cluster="shop", name="batch")


def test_an_unchanged_cluster_takes_five_requests(magnum):
    uuid = magnum.add_cluster()
    with magnum.requests() as so_far:
        assert not magnum.run(MODULE, **CLUSTER)["changed"]
        assert [request.path for request in so_far()] == [
            "/v3/auth/tokens",
            "/",
            "/v1/clusters/detail",
            f"/v1/clusters/{uuid}/nodegroups",
            "/v1/clustertemplates/detail",
        ]
