import json

import pytest

from ..playbooks import play, role_play
from .project import LARGE, NEW_VERSION, NEXT, SMALL, TEMPLATE

VARIABLES = {
    "name": "shop",
    "template": TEMPLATE,
    "node_groups": {"batch": {"node_count": 2}, "default-worker": {"max_node_count": 5}},
    "kubeconfig": "config",
}


def run_role(ansible, magnum, *flags, **variables):
    playbook = role_play(magnum.folder, "magnum_cluster", VARIABLES | variables)
    return ansible.play(playbook, *flags, **magnum.connection)


def succeeds(process):
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def writes(ansible, magnum, **variables):
    """How many the role sends, once a second run has been seen to send none."""
    with magnum.requests() as so_far:
        succeeds(run_role(ansible, magnum, **variables))
        count = sum(request.is_write for request in so_far())
        assert "changed=0" in succeeds(run_role(ansible, magnum, **variables))
        assert sum(request.is_write for request in so_far()) == count
    return count


@pytest.mark.parametrize(
    ("site", "image", "master_flavor", "network", "labels"),
    [
        ("eqiad1", "Fedora-CoreOS-38", SMALL, "eqiad", 10),
        ("codfw1dev", "Fedora-CoreOS-34", "g4.cores1.ram2.disk20", "codfw", 10),
        ("lab", "ubuntu-kube-v1.32.1", SMALL, "eqiad", 1),
    ],
)
def test_the_example_builds_at_each_data_centre(
    ansible, magnum, site, image, master_flavor, network, labels
):
    file = magnum.folder / "sites.yaml"
    file.write_text(json.dumps({"clouds": {site: {"auth": magnum.auth}}}))
    example = ["slipway.infra.examples.magnum_cluster", f"--extra-vars=datacenter={site}"]
    succeeds(ansible.play(*example, OS_CLIENT_CONFIG_FILE=str(file)))
    template = magnum.templates()["tf-infra-test-127"]
    assert (template["image_id"], template["master_flavor_id"]) == (image, master_flavor)
    assert template["external_network_id"] == f"wan-transport-{network}"
    assert (template["floating_ip_enabled"], len(template["labels"])) == (False, labels)
    assert magnum.cluster()["status"] == "CREATE_COMPLETE"
    assert (template["driver"] == "k8s_capi_helm_v1") == (site == "lab")
    again = ansible.play(*example, OS_CLIENT_CONFIG_FILE=str(file))
    assert ("changed=0" in succeeds(again), again.stderr) == (True, "")


def test_an_upgrade_a_resize_and_a_removal_each_happen_once(ansible, magnum):
    succeeds(run_role(ansible, magnum))
    variables = {"template": TEMPLATE | NEXT}
    # The old template is renamed, the new one made, and the cluster upgraded.
    assert writes(ansible, magnum, **variables) == 3
    assert f"v{magnum.release()['kubernetesVersion']}" == NEW_VERSION

    variables |= {"node_count": 3, "node_groups": {"batch": {"node_count": 1}}}
    assert writes(ansible, magnum, **variables) == 2
    assert [group["machineCount"] for group in magnum.release()["nodeGroups"]] == [3, 1]
    assert (
        writes(ansible, magnum, **variables | {"node_groups": {"batch": {"state": "absent"}}}) == 1
    )
    assert len(magnum.release()["nodeGroups"]) == 1
    assert writes(ansible, magnum, **variables, state="absent") == 3


@pytest.mark.parametrize(
    ("driver", "edit", "saying"),
    [
        ("capi-helm", {"flavor_id": LARGE}, "add a node group"),
        ("capi-helm", {"labels": TEMPLATE["labels"] | {"runtime": "crio"}}, "the label runtime"),
        ("heat", {"labels": NEXT["labels"]}, "upgrades nothing"),
    ],
    ids=["flavor", "label", "heat"],
)
def test_an_edit_that_would_not_reach_the_cluster_changes_no_template(
    ansible, magnum, driver, edit, saying
):
    magnum.use(driver)
    magnum.add_cluster(template=magnum.add_template("shop"))
    before = magnum.templates()
    process = run_role(ansible, magnum, template=magnum.template | edit)
    assert (process.returncode, saying in process.stdout) == (2, True), process.stdout
    assert magnum.templates() == before


def test_reverting_an_edit_that_has_replaced_the_template_is_enough(ansible, magnum):
    magnum.use("heat")
    proxy = {"http_proxy": "http://nodes:hunter22@proxy.example.com"}
    magnum.add_cluster(template=magnum.add_template("shop", **proxy))
    magnum.run("magnum_cluster_template", name="shop", labels=NEXT["labels"], replace=True)
    variables = {"template": magnum.template | proxy, "node_groups": {}, "kubeconfig": None}
    assert "changed=1" in succeeds(run_role(ansible, magnum, "--check", **variables))
    assert writes(ansible, magnum, **variables) == 1


@pytest.mark.parametrize("was_interrupted", [False, True])
def test_a_template_that_is_yet_to_be_made_is_judged_as_it_will_be(
    ansible, magnum, was_interrupted
):
    magnum.use("vexxhost")
    old = magnum.add_template(**({"dns_nameserver": "192.0.2.53"} if was_interrupted else {}))
    magnum.add_cluster()
    if was_interrupted:
        rename = {"op": "replace", "path": "/name", "value": f"shop-{old[:8]}"}
        magnum.api("PATCH", f"clustertemplates/{old}", [rename])
    succeeds(run_role(ansible, magnum, template=magnum.next_template, node_groups={}))
    assert magnum.built()["version"] == NEW_VERSION


def test_with_heat_17_the_groups_are_upgraded_after_the_cluster(ansible, magnum):
    magnum.use("heat-17")
    magnum.add_cluster(template=magnum.add_template("shop"))
    magnum.add_group(node_count=2)
    succeeds(run_role(ansible, magnum, template=magnum.next_template))
    assert magnum.built("batch")["version"] == NEW_VERSION


@pytest.mark.parametrize(
    ("driver", "ending", "cure"),
    [
        ("capi-helm", "UPDATE_IN_PROGRESS", {"node_count": 2}),
        ("heat", "UPDATE_FAILED", {"state": "absent"}),
    ],
)
def test_a_group_that_holds_up_its_cluster_is_corrected_first(
    ansible, magnum, driver, ending, cure
):
    magnum.use(driver)
    magnum.add_cluster(template=magnum.add_template("shop"))
    magnum.add_group()
    magnum.cloud.set(most_nodes=5)
    magnum.resize(50, "batch", ending)
    variables = {"template": magnum.template, "node_groups": {"batch": cure}, "wait_timeout": 20}
    succeeds(run_role(ansible, magnum, **variables, node_count=2))
    cluster = magnum.cluster()
    assert (cluster["status"], cluster["node_count"]) == (
        "UPDATE_COMPLETE",
        2 + cure.get("node_count", 0),
    )


def test_editing_the_template_upgrades_and_absent_removes_everything(each_ansible, magnum):
    succeeds(run_role(each_ansible, magnum))
    uuid = magnum.cluster()["uuid"]
    edited = {"template": TEMPLATE | NEXT}
    assert "changed=2" in succeeds(run_role(each_ansible, magnum, **edited))
    cluster = magnum.cluster()
    assert (cluster["uuid"], cluster["coe_version"]) == (uuid, NEW_VERSION)
    assert cluster["cluster_template_id"] == magnum.templates()["shop"]["uuid"]

    predicted = succeeds(run_role(each_ansible, magnum, "--check", state="absent", **edited))
    assert "changed=3" in predicted
    assert "changed=3" in succeeds(run_role(each_ansible, magnum, state="absent", **edited))
    assert (magnum.clusters(), magnum.templates()) == ([], {})
    assert not (magnum.folder / "config").exists()


def test_an_existing_template_is_used_and_kept(each_ansible, magnum):
    magnum.add_template()
    variables = {"name": "shop", "cluster_template": "v1"}
    for state in ("present", "absent"):
        playbook = role_play(magnum.folder, "magnum_cluster", variables | {"state": state})
        assert "changed=1" in succeeds(each_ansible.play(playbook, **magnum.connection))
    assert list(magnum.templates()) == ["v1"]


def test_a_site_without_settings_is_refused(ansible, magnum):
    process = run_role(ansible, magnum, sites={"east": {}, "west": {}}, site="north")
    assert "one of magnum_cluster_sites: east, west" in process.stdout
    assert magnum.templates() == {}


def test_in_the_callers_loop_every_task_goes_to_the_callers_cloud(each_ansible, magnum, new_site):
    """`magnum` is the default cloud, and has a cluster and a group of the same names."""
    with new_site("magnum") as wanted:
        for project in (magnum, wanted):
            project.add_cluster()
            project.add_group()
        variables = {
            "magnum_cluster_cloud": "{{ item.cloud }}",
            "magnum_cluster_name": "shop",
            "magnum_cluster_node_groups": {"batch": {"state": "absent"}},
        }
        task = {
            "include_role": {"name": "slipway.infra.magnum_cluster"},
            "vars": variables,
            "loop": [{"cloud": {"auth": wanted.auth}}],
        }
        succeeds(each_ansible.play(play(magnum.folder, tasks=[task]), **magnum.connection))
        assert [has_group(it, "batch") for it in (magnum, wanted)] == [True, False]


def has_group(project, name):
    groups = project.api("GET", f"clusters/{project.cluster()['uuid']}/nodegroups")["nodegroups"]
    return name in [group["name"] for group in groups]
