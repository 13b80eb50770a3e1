"""What an upgrade does and does not do, driver by driver."""

import pytest

from .project import LARGE, NEW_IMAGE, NEW_VERSION, OLD_IMAGE, OLD_VERSION, SMALL, TEMPLATE, Project

MODULE, GROUPS = "magnum_cluster", "magnum_node_group"
UPGRADE = {"name": "shop", "cluster_template": "v2"}
GROUP = {"cluster": "shop", "name": "batch"}
CAN_UPGRADE = ["capi-helm", "vexxhost", "heat-17", "unknown"]


def tagged(version, **more):
    return {"labels": TEMPLATE["labels"] | {"kube_tag": version} | more}


def running(magnum, driver, group="default-worker"):
    if driver == "capi-helm":
        return f"v{magnum.release()['kubernetesVersion']}"
    return magnum.built(group)["version"]


@pytest.mark.parametrize("driver", CAN_UPGRADE)
def test_an_upgrade_reaches_every_group_once_and_cannot_be_undone(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster()
    magnum.add_group()
    magnum.add_next_template()
    task = UPGRADE | {"labels": {"kube_tag": NEW_VERSION}, "merge_labels": True}
    assert [len(magnum.writes(MODULE, **task)[1]) for _ in range(2)] == [1, 0]
    stale = task | {"labels": {"kube_tag": OLD_VERSION}}
    assert not magnum.run(MODULE, **stale)["changed"]

    sent = [len(magnum.writes(GROUPS, **GROUP, upgrade=True)[1]) for _ in range(2)]
    assert sent == [driver == "heat-17", 0]
    assert {running(magnum, driver, it) for it in ("default-worker", "batch")} == {NEW_VERSION}
    saying = [f"runs Kubernetes {NEW_VERSION}, and the template has {OLD_VERSION}", "downgraded"]
    magnum.refuses(MODULE, *saying, name="shop", cluster_template="v1")


@pytest.mark.parametrize("driver", ["capi-helm", "vexxhost"])
def test_a_groups_image_and_tag_follow_the_cluster(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster()
    magnum.add_group()
    magnum.add_next_template()
    magnum.objects_to(GROUPS, "pgrade the cluster", **GROUP, image=NEW_IMAGE)
    magnum.run(MODULE, **UPGRADE)
    result, writes = magnum.writes(GROUPS, **GROUP, image=NEW_IMAGE, **tagged(NEW_VERSION))
    assert (writes, result["node_group"]["image_id"]) == ([], NEW_IMAGE)


def test_an_upgrade_takes_a_groups_own_image_only_if_the_task_permits_it(magnum):
    magnum.use("vexxhost")
    magnum.add_cluster()
    magnum.add_group(image_id="ubuntu-plain")
    magnum.add_next_template()
    magnum.refuses(MODULE, "would rebuild node group batch", **UPGRADE)
    magnum.run(MODULE, **UPGRADE, replace_group_images=True)
    assert magnum.group("batch")["image_id"] == NEW_IMAGE


def test_what_would_reach_the_cluster_and_break_it_cannot_be_ignored(magnum):
    magnum.add_cluster()
    for name, fields in {
        "dns_nameserver": {"dns_nameserver": "192.0.2.53"},
        "auto_scaling_enabled": tagged(OLD_VERSION, auto_scaling_enabled="true"),
        "master_lb_floating_ip_enabled": tagged(OLD_VERSION, master_lb_floating_ip_enabled="no"),
    }.items():
        magnum.add_template(name, **fields)
        task = {"name": "shop", "cluster_template": name, "ignore_template_changes": name}
        magnum.refuses(MODULE, f"{name} from nothing", "every later update", **task)


def test_with_heat_17_a_version_that_is_not_known_has_to_be_confirmed(magnum):
    magnum.use("heat-17")
    magnum.add_cluster(labels={"a": "b"})
    magnum.add_next_template()
    magnum.refuses(MODULE, "could be a downgrade", **UPGRADE, labels={"a": "b"})
    task = UPGRADE | {"labels": {"a": "b", "kube_tag": NEW_VERSION}}
    assert [magnum.run(MODULE, **task)["changed"] for _ in range(2)] == [True, False]


def test_the_version_is_the_images_where_the_driver_takes_it_from_there(magnum):
    magnum.add_cluster(template=magnum.add_template(labels={}, image_id=NEW_IMAGE))
    for name, fields, saying in [
        ("older", {"image_id": OLD_IMAGE}, "cannot be downgraded"),
        ("plain", {"image_id": "ubuntu-plain"}, "has no property kube_version"),
        ("tag", {"image_id": NEW_IMAGE, "labels": {"kube_tag": "v1.33.0"}}, "that of the image"),
    ]:
        magnum.add_template(name, **{"labels": {}} | fields)
        magnum.refuses(MODULE, saying, name="shop", cluster_template=name)


@pytest.mark.parametrize("driver", ["capi-helm", "vexxhost"])
def test_a_minor_version_is_not_skipped(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster()
    magnum.add_next_template(image_id="ubuntu-spring", **tagged("v1.33.0"))
    magnum.refuses(MODULE, "upgrade to v1.32 first", **UPGRADE)


@pytest.mark.parametrize("driver", CAN_UPGRADE)
def test_what_an_upgrade_would_not_apply_is_refused_until_the_task_settles_it(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster()
    edits = tagged(NEW_VERSION, runtime="crio")
    magnum.add_next_template(flavor_id=LARGE, docker_volume_size=20, **edits)
    saying = [f"flavor from {SMALL} to {LARGE}", "the label runtime from containerd to crio"]
    advice = [
        "add a node group",
        "docker_volume_size, flavor and runtime in ignore_template_changes",
    ]
    magnum.refuses(MODULE, *saying, *advice, **UPGRADE)
    task = UPGRADE | {"flavor": SMALL, "ignore_template_changes": "docker_volume_size, runtime"}
    assert [magnum.run(MODULE, **task)["changed"] for _ in range(2)] == [True, False]
    assert running(magnum, driver) == NEW_VERSION


def test_what_an_earlier_upgrade_did_not_apply_is_warned_of(magnum):
    magnum.add_cluster()
    new = magnum.add_next_template(flavor_id=LARGE, **tagged(NEW_VERSION, runtime="crio"))
    magnum.api(
        "POST", "clusters/shop/actions/upgrade", {"cluster_template": new, "max_batch_size": 1}
    )
    (warning,) = magnum.run(MODULE, **UPGRADE)["warnings"]
    assert "does not have its template's flavor and runtime" in warning
    assert magnum.release()["nodeGroups"][0]["machineFlavor"] == SMALL
    assert "warnings" not in magnum.run(MODULE, **UPGRADE, ignore_template_changes="flavor,runtime")


def test_capi_helm_applies_a_label_that_the_cluster_lacks(magnum):
    magnum.add_cluster()
    magnum.add_template("v2", **tagged(OLD_VERSION, monitoring_enabled="true"))
    assert magnum.run(MODULE, **UPGRADE)["changed"]
    assert magnum.release()["addons"]["monitoring"]["enabled"]


def test_heat_upgrades_nothing_from_magnum_18_on_and_never_an_image(magnum):
    magnum.use("heat")
    magnum.add_cluster()
    magnum.add_next_template(image_id="Fedora-CoreOS-34")
    magnum.refuses(MODULE, "Magnum 18", "the label kube_tag from", **UPGRADE)
    magnum.use("heat-17")
    magnum.refuses(MODULE, "does not change image from Fedora-CoreOS-38", **UPGRADE)


def test_a_template_for_another_driver_is_refused(magnum):
    magnum.add_cluster()
    magnum.add_next_template(driver="k8s_cluster_api_ubuntu")
    magnum.refuses(MODULE, "the template is for the vexxhost driver", **UPGRADE)


@pytest.mark.parametrize("driver", ["capi-helm", "heat"])
def test_equal_templates_need_no_upgrade(magnum, driver):
    magnum.use(driver)
    first = magnum.add_template()
    magnum.add_cluster()
    magnum.add_template("v2", tags="newer")
    result, writes = magnum.writes(MODULE, **UPGRADE)
    assert (writes, result["cluster"]["cluster_template_id"]) == ([], first)
    assert "keeps its template" in result["msg"]


@pytest.mark.parametrize("driver", ["capi-helm", "vexxhost"])
def test_a_driver_that_no_template_names_is_known_by_the_clusters_id(magnum, driver):
    magnum.use(driver)
    magnum.cloud.set(release=20)
    magnum.add_cluster()
    magnum.refuses(GROUPS, f"the {driver} driver does not", **GROUP, docker_volume_size=5)


def test_a_cluster_leaves_a_template_that_has_been_hidden(magnum):
    magnum.cloud.set(release=20)
    admin = Project(magnum.cloud, magnum.folder, magnum.cloud.admin)
    hidden = admin.add_template(magnum.auth["username"], public=True)
    magnum.add_cluster(template=hidden)
    admin.run("magnum_cluster_template", name=hidden, hidden=True)
    for name in (hidden, magnum.auth["username"]):
        assert not magnum.run(MODULE, name="shop", cluster_template=name)["changed"]
    magnum.add_template("large", **magnum.next_template | {"flavor_id": LARGE})
    magnum.refuses(MODULE, "flavor from", name="shop", cluster_template="large")
    magnum.add_next_template()
    assert magnum.run(MODULE, **UPGRADE)["cluster"]["coe_version"] == NEW_VERSION


@pytest.mark.parametrize("driver", ["capi-helm", "vexxhost"])
def test_a_failed_upgrade_is_finished_although_its_template_is_recorded(magnum, driver):
    magnum.use(driver)
    magnum.add_cluster()
    new = magnum.add_next_template()
    magnum.cloud.set(endings={"UPDATE": "UPDATE_FAILED"})
    magnum.start(MODULE, **UPGRADE).fails("UPDATE_FAILED", "no valid host", changed=True)
    assert (magnum.cluster()["cluster_template_id"], running(magnum, driver)) == (new, OLD_VERSION)
    magnum.cloud.set(endings={})
    assert magnum.run(MODULE, **UPGRADE)["cluster"]["coe_version"] == NEW_VERSION
    assert running(magnum, driver) == NEW_VERSION
    assert not magnum.run(MODULE, **UPGRADE)["changed"]


@pytest.mark.parametrize(
    ("driver", "saying", "sent"),
    [("capi-helm", f"runs Kubernetes {OLD_VERSION}", 2), ("unknown", "has kept its template", 1)],
)
def test_an_upgrade_that_completes_with_no_effect_fails(magnum, driver, saying, sent):
    magnum.use(driver)
    magnum.add_cluster()
    magnum.add_next_template()
    magnum.cloud.set(upgrades_stall=True)
    with magnum.requests() as so_far:
        magnum.start(MODULE, **UPGRADE).fails(saying, changed=True)
        assert sum(request.is_write for request in so_far()) == sent


def test_a_version_that_may_be_the_clusters_own_is_not_upgraded_unasked(magnum):
    magnum.use("vexxhost")
    magnum.add_cluster(template=magnum.add_next_template(), **tagged(OLD_VERSION))
    warnings = magnum.run(MODULE, **UPGRADE, node_count=2)["warnings"]
    assert f"repeat it with kube_tag: {NEW_VERSION}" in warnings[0]
    assert magnum.run(MODULE, **UPGRADE, **tagged(OLD_VERSION)).keys() == {"changed", "cluster"}
    magnum.add_template("v3", **magnum.next_template | {"image_id": "ubuntu-plain"})
    magnum.refuses(
        MODULE, "its labels hold it", name="shop", cluster_template="v3", **tagged(OLD_VERSION)
    )
    assert running(magnum, "vexxhost") == OLD_VERSION
    magnum.run(MODULE, **UPGRADE, labels={"kube_tag": NEW_VERSION}, merge_labels=True)
    assert running(magnum, "vexxhost") == NEW_VERSION
