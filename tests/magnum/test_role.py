import json

import pytest

from ..playbooks import play, role_play
from .project import LARGE, NEW_IMAGE, OLD_IMAGE, SMALL, TEMPLATE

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


@pytest.mark.parametrize(
    ("site", "image", "master_flavor", "network"),
    [("eqiad1", NEW_IMAGE, LARGE, "eqiad"), ("codfw1dev", OLD_IMAGE, SMALL, "codfw")],
)
def test_the_example_builds_at_each_data_centre(
    ansible, magnum, site, image, master_flavor, network
):
    file = magnum.folder / "sites.yaml"
    file.write_text(json.dumps({"clouds": {site: {"auth": magnum.auth}}}))
    example = ["slipway.infra.examples.magnum_cluster", f"--extra-vars=datacenter={site}"]
    succeeds(ansible.play(*example, OS_CLIENT_CONFIG_FILE=str(file)))
    template = magnum.templates()["tf-infra-test-127"]
    assert (template["image_id"], template["master_flavor_id"]) == (image, master_flavor)
    assert template["external_network_id"] == f"wan-transport-{network}"
    assert (template["floating_ip_enabled"], len(template["labels"])) == (False, 10)
    assert magnum.cluster()["status"] == "CREATE_COMPLETE"


def test_editing_the_template_upgrades_and_absent_removes_everything(each_ansible, magnum):
    succeeds(run_role(each_ansible, magnum))
    uuid = magnum.cluster()["uuid"]
    edited = {"template": TEMPLATE | {"image_id": NEW_IMAGE, "labels": {"kube_tag": "v2"}}}
    assert "changed=3" in succeeds(run_role(each_ansible, magnum, **edited))
    cluster = magnum.cluster()
    assert (cluster["uuid"], cluster["coe_version"]) == (uuid, "v2")
    assert cluster["cluster_template_id"] == magnum.templates()["shop"]["uuid"]
    assert magnum.group("batch")["image_id"] == NEW_IMAGE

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
