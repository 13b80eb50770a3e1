"""Input past the limits is refused under a memory cap, and no name can alter a request."""

import json
import os
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from ..bed.interceptor import Interceptor
from ..gke.site import CLUSTER, POOL, PROJECT
from ..kubernetes.site import DRIVER, NFS
from ..magnum.project import TEMPLATE
from ..playbooks import play
from .limits import capped, entries

TOO_MUCH = {
    "size": (lambda: json.dumps({"name": "a" * (33 << 20)}), "over 32 MiB"),
    "nesting": (lambda: '{"labels":' + "[" * 1_000_000, "nested over 64 deep"),
    "nesting-in-text": (lambda: json.dumps({"labels": '{"a":' * 100 + "1" + "}" * 100}), "64 deep"),
    "list": (lambda: json.dumps({"claims": [0] * 5_000_000}), "over 50000 entries"),
    "list-in-text": (lambda: json.dumps({"access_modes": "," * 30_000_000}), "1000000 values"),
    "values": (lambda: json.dumps({"claims": [[0] * 1000] * 10_000}), "over 1000000 values"),
    "inherited": (
        lambda: json.dumps({"annotations": {"a": "b" * 200_000}, "claims": entries(10_000)}),
        "too large",
    ),
    "faults": (lambda: json.dumps({"claims": [{"x": 1, "size": "x"}] * 50_000}), "more."),
    "quoted-value": (lambda: json.dumps({"name": "a", "state": "x" * 10_000_000}), "xxx..."),
    "endless-file": (lambda: json.dumps({"name": "a", "kubeconfig": "/dev/zero"}), "over 32 MiB"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_arguments_past_a_limit_are_refused(name, tmp_path):
    text, saying = TOO_MUCH[name]
    result = capped("pvc", text(), tmp_path)
    assert result["failed"]
    assert saying in result["msg"]
    assert len(result["msg"]) < 21_000


def laughs(levels):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, levels)]
    return "a0: &a0 [ha]\n" + "".join(lines)


YAML = {
    "aliases": laughs(12),
    "aliases-of-a-long-text": f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 1000}]\n",
    "nesting": "a: " + "[" * 100_000,
}


@pytest.mark.parametrize("name", YAML)
def test_a_yaml_file_past_a_limit_is_refused(name, tmp_path):
    (tmp_path / "clouds.yaml").write_text(YAML[name])
    for module in ("pvc_info", "magnum_cluster_info"):
        message = capped(module, "{}", tmp_path, KUBECONFIG="clouds.yaml")["msg"]
        assert re.search("clouds.yaml: .*(aliases expanded|malformed at line 1,)", message)


def test_ansible_passes_on_the_refusal_of_arguments_that_are_too_large(k8s, ansible):
    task = {"slipway.infra.pvc": {"name": "{{ 'a' * 34000000 }}"}}
    (result,) = ansible.play(play(k8s.folder, tasks=[task]), **k8s.connection).results
    assert "over 32 MiB" in result["msg"]


def test_a_variable_that_is_not_text_does_no_harm(magnum):
    environment = magnum.connection | {"LESS_TERMCAP": os.fsdecode(b"\xff")}
    assert magnum.start("magnum_cluster_info", environment=environment).succeeds()["clusters"] == []


HOSTILE = ["a/b", "..", "../../secrets", "a?watch=1", "a,b=c", "a\nb", "a#b", "a%2Fb", "a&limit=1"]
CLAIM = {"name": "data", "size": "1Gi", "wait_timeout": 1}
VOLUME = {"name": "disk", "size": "1Gi", "nfs": NFS}
KUBERNETES_TASKS = [
    lambda it: ("pvc", CLAIM | {"name": it}),
    lambda it: ("pvc", CLAIM | {"namespace": it, "create_namespace": True}),
    lambda it: ("pvc", CLAIM | {"volume_name": it}),
    lambda it: ("pvc", CLAIM | {"storage_class": it}),
    lambda it: ("pvc", {"claims": [{"name": it, "state": "absent"}]}),
    lambda it: ("pvc_info", {"name": it, "all_namespaces": True}),
    lambda it: ("pvc_info", {"namespace": it}),
    lambda it: ("persistent_volume", VOLUME | {"name": it}),
    lambda it: ("persistent_volume", VOLUME | {"claim": {"name": it}}),
    lambda it: ("persistent_volume", VOLUME | {"claim": {"name": "a", "namespace": it}}),
    lambda it: ("storage_class", {"name": it, "provisioner": DRIVER}),
    lambda it: ("nfs_provisioner", {"namespace": it}),
    lambda it: ("nfs_provisioner", {"storage_class_name": it}),
    lambda it: ("nfs_provisioner", {"storage_class": it}),
]


@pytest.mark.parametrize("name", HOSTILE)
def test_a_kubernetes_name_that_could_alter_a_url_is_refused_before_any_request(k8s, name):
    config = k8s.cluster.kubeconfig_for(namespace=name)
    with k8s.requests() as so_far:
        for module, args in [
            *(task(name) for task in KUBERNETES_TASKS),
            ("pvc_info", {"kubeconfig": config}),
        ]:
            k8s.start(module, **args).fails()
        assert so_far() == []


@pytest.mark.parametrize("name", HOSTILE)
def test_a_selector_or_a_provisioners_name_stays_text(k8s, name):
    def paths(module, **args):
        with Interceptor(k8s.authority) as proxy:
            k8s.start(module, environment=k8s.connection | proxy.variables, **args).result()
        return [urlsplit(seen.path) for seen in proxy.seen]

    for url in paths("pvc_info", label_selector=name):
        assert url.path == k8s.claims.path
        assert parse_qs(url.query) == {"labelSelector": [name], "limit": ["500"]}
    for url in paths("nfs_provisioner", name=name, state="absent"):
        assert re.fullmatch(r"(/[a-z0-9][a-z0-9.-]*)+", url.path)
        for selector in parse_qs(url.query).get("labelSelector", []):
            assert re.fullmatch(r"slipway.infra/nfs-provisioner=[a-z0-9-]+", selector)


def test_a_magnum_name_never_reaches_a_url(magnum):
    magnum.add_cluster()
    tasks = [
        lambda it: ("magnum_cluster", {"name": it, "state": "absent"}),
        lambda it: ("magnum_cluster", {"name": "shop", "cluster_template": it}),
        lambda it: ("magnum_cluster_info", {"name": it}),
        lambda it: ("magnum_cluster_template", TEMPLATE | {"name": it}),
        lambda it: ("magnum_cluster_template", {"name": it, "state": "absent"}),
        lambda it: ("magnum_node_group", {"cluster": "shop", "name": it, "state": "absent"}),
        lambda it: ("magnum_node_group", {"cluster": it, "name": "batch"}),
        lambda it: ("magnum_kubeconfig", {"cluster": it, "path": "config"}),
    ]
    with Interceptor(magnum.authority) as proxy:
        for module, args in [task(name) for name in ("../x?a=b,c", "a\nb#") for task in tasks]:
            magnum.start(module, environment=magnum.connection | proxy.variables, **args).result()
    usual = r"/|/v3/auth/tokens|/v1/cluster(s|templates)(/detail|/[0-9a-f-]{36}|/nodegroups)*"
    assert [seen for seen in proxy.seen if not re.fullmatch(usual, seen.path)] == []
    assert magnum.cluster()["status"] == "CREATE_COMPLETE"


@pytest.mark.parametrize("name", [*HOSTILE, "shop:setSize"])
def test_a_google_name_that_could_alter_a_url_is_refused_before_any_request(gke, name):
    for module, args, options in [
        ("gcp_project", {"name": PROJECT}, ["name", "vpc_host_project"]),
        ("gke_cluster", CLUSTER, ["name", "location", "project"]),
        ("gke_node_pool", POOL, ["name", "cluster", "location", "project"]),
    ]:
        for option in options:
            gke.start(module, **args | {option: name}).fails(option, "is not a valid")
    assert gke.google.calls == []


@pytest.mark.parametrize("name", HOSTILE)
def test_a_powervs_name_never_reaches_a_url(powervs, name):
    named = dict.fromkeys(["name", "image", "networks", "volumes", "ssh_key"], name)
    for module, args in [
        ("powervs_instance", named | {"memory": 2, "processors": 1}),
        ("powervs_volume", {"name": name, "size": 1}),
        ("powervs_volume", {"name": name, "state": "absent"}),
        ("powervs_network_interface", {"name": name, "network": name}),
        ("powervs_workspace_info", {"workspace": name}),
    ]:
        powervs.start(module, **args).result()
    usual = r"(/pcloud|/v1|/identity|/lon06|/[a-z][a-z-]+|/[0-9a-f-]{36})+"
    assert [it for it in powervs.server.calls if it.query or not re.fullmatch(usual, it.path)] == []
