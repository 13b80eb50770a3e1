"""Side by side with the `openstack` command, and with tasks written for openstack.cloud."""

import json

from ..playbooks import play
from .project import LARGE, OLD_IMAGE, SMALL, TEMPLATE


def test_the_cli_sees_what_we_made(magnum):
    magnum.run("magnum_cluster_template", name="v1", **TEMPLATE)
    ours = magnum.run("magnum_cluster", name="shop", cluster_template="v1", node_count=2)["cluster"]
    theirs = json.loads(magnum.cli("cluster", "show", "shop", "--format=json"))
    for field in ("uuid", "status", "node_count", "cluster_template_id", "api_address", "labels"):
        assert theirs[field] == ours[field]


def test_what_the_cli_made_is_taken_over_with_no_change(magnum):
    template = {"coe": "kubernetes", "image": OLD_IMAGE, "flavor": SMALL, "master_flavor": SMALL}
    template |= {"external_network": "wan-transport-eqiad", "docker_volume_size": 10}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in template.items()]
    magnum.cli(
        "cluster",
        "template",
        "create",
        "v1",
        *flags,
        "--labels=a=true,b=1",
        "--floating-ip-disabled",
    )
    magnum.cli(
        "cluster",
        "create",
        "shop",
        "--cluster-template=v1",
        "--node-count=2",
        "--labels=c=3",
        "--merge-labels",
    )
    magnum.await_status("CREATE_COMPLETE")
    magnum.cli("nodegroup", "create", "shop", "batch", f"--flavor={LARGE}", "--max-nodes=3")
    magnum.await_status("UPDATE_COMPLETE")
    magnum.cli("cluster", "config", "shop", f"--dir={magnum.folder}")
    (magnum.folder / "config").chmod(0o600)

    for module, args in {
        "cluster_template": template
        | {"name": "v1", "labels": {"a": True, "b": 1}, "floating_ip_enabled": False},
        "cluster": {
            "name": "shop",
            "cluster_template": "v1",
            "node_count": 2,
            "labels": {"c": 3},
            "merge_labels": True,
        },
        "node_group": {"cluster": "shop", "name": "batch", "flavor": LARGE, "max_node_count": 3},
        "kubeconfig": {"cluster": "shop", "path": "config"},
    }.items():
        assert magnum.run(f"magnum_{module}", **args).get("diff") is None


def test_tasks_with_every_option_of_openstack_cloud_run(ansible, magnum):
    connection = {
        "cloud": "bed",
        "auth_type": "password",
        "region_name": "RegionOne",
        "endpoint_type": "public",
        "verify": True,
        "api_timeout": 30,
        "timeout": 180,
        "wait": True,
        "sdk_log_level": "DEBUG",
        "sdk_log_path": "sdk.log",
        "state": "present",
    }
    template = TEMPLATE | {
        "name": "v1",
        "dns_nameserver": "192.0.2.53",
        "docker_storage_driver": "overlay2",
        "docker_volume_size": 10,
        "fixed_network": "VLAN/legacy",
        "fixed_subnet": "cloud-instances2-b-eqiad",
        "http_proxy": "http://proxy.example.com",
        "https_proxy": "http://proxy.example.com",
        "no_proxy": "example.com",
        "insecure_registry": "registry.example.com",
        "is_floating_ip_enabled": False,
        "is_master_lb_enabled": True,
        "is_public": False,
        "is_registry_enabled": False,
        "is_tls_disabled": False,
        "keypair_id": "operator",
        "labels": "kube_tag:v1,heal:true",
        "network_driver": "calico",
        "server_type": "vm",
        "volume_driver": "cinder",
    }
    cluster = {
        "name": "shop",
        "cluster_template_id": "{{ made.cluster_template.uuid }}",
        "discovery_url": "https://discovery.example.com/1",
        "flavor_id": LARGE,
        "master_flavor_id": LARGE,
        "is_floating_ip_enabled": True,
        "keypair": "operator",
        "labels": "a:b",
        "master_count": 3,
        "node_count": 5,
    }
    tasks = [
        {"slipway.infra.magnum_cluster_template": connection | template, "register": "made"},
        {"slipway.infra.magnum_cluster": connection | cluster},
    ]
    process = ansible.play(play(magnum.folder, tasks=tasks * 2), **magnum.connection)
    assert [result.get("changed") for result in process.results] == [True, True, False, False], (
        process.stdout
    )
    made, built = process.results[0]["cluster_template"], process.results[1]["cluster"]
    assert made.items() >= (template | {"labels": {"kube_tag": "v1", "heal": "true"}}).items()
    assert (
        built.items()
        >= (cluster | {"labels": {"a": "b"}, "cluster_template_id": made["id"]}).items()
    )
