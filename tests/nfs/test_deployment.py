"""What is deployed, held against what the real provisioner and server need."""

import random

import pytest

from ..bed.provisioners import share_of, variables
from ..playbooks import role_play
from .site import CLUSTER_ROLE, EXTERNAL, IN_CLUSTER, NFS_SERVER, POLICY, PROVISIONER, SERVER

# These names, labels and selectors are in users' clusters, and must never change.
OF_THE_PROVISIONER = {
    *[
        (plural, PROVISIONER)
        for plural in ("serviceaccounts", "roles", "rolebindings", "deployments")
    ],
    ("clusterroles", CLUSTER_ROLE),
    ("clusterrolebindings", CLUSTER_ROLE),
    ("storageclasses", "nfs-client"),
}
OF_THE_SERVER = {
    (plural, NFS_SERVER)
    for plural in ("serviceaccounts", "services", "deployments", "persistentvolumeclaims")
} | {("networkpolicies", POLICY)}


def selector(component):
    return {"slipway.infra/nfs-provisioner": "nfs-client", "slipway.infra/component": component}


def running_provisioner(nfs):
    (pod,) = [pod for pod in nfs.deployed("pods").list() if "PROVISIONER_NAME" in variables(pod)]
    return pod


def test_an_external_share_serves_claims(nfs):
    result = nfs.deploy(EXTERNAL)
    assert (result["mode"], result["server"], result["path"]) == ("external", SERVER, "/exports/a")
    assert nfs.made() == OF_THE_PROVISIONER
    assert len(result["objects"]) == len(OF_THE_PROVISIONER)
    assert nfs.deployments.get(PROVISIONER)["spec"]["selector"]["matchLabels"] == selector(
        "provisioner"
    )

    pod = running_provisioner(nfs)
    assert variables(pod) == {
        "PROVISIONER_NAME": "nfs-client",
        "NFS_SERVER": SERVER,
        "NFS_PATH": "/exports/a",
        "ENABLE_LEADER_ELECTION": "false",
    }
    assert share_of(nfs.api, pod) == {"server": SERVER, "path": "/exports/a"}
    mount = pod["spec"]["containers"][0]["volumeMounts"][0]
    assert mount == {"name": pod["spec"]["volumes"][0]["name"], "mountPath": "/persistentvolumes"}
    assert nfs.classes.get("nfs-client")["parameters"] == {"archiveOnDelete": "true"}
    assert nfs.claim()["spec"]["nfs"]["path"].startswith("/exports/a/")


def test_an_in_cluster_server_serves_claims_at_its_cluster_ip(nfs):
    result = nfs.deploy(IN_CLUSTER, export_path="/srv/share/")
    address = nfs.deployed("services").get(NFS_SERVER)["spec"]["clusterIP"]
    assert (result["mode"], result["server"], result["path"]) == ("in_cluster", address, "/")
    assert nfs.made() == OF_THE_PROVISIONER | OF_THE_SERVER
    assert len(result["objects"]) == len(nfs.made())

    deployment = nfs.deployments.get(NFS_SERVER)["spec"]
    (container,) = deployment["template"]["spec"]["containers"]
    assert deployment["selector"]["matchLabels"] == selector("server")
    assert deployment["strategy"] == {"type": "Recreate"}
    assert container["args"] == [container["volumeMounts"][0]["mountPath"]] == ["/srv/share"]
    assert container["securityContext"] == {"privileged": True}
    assert container["image"] == "registry.k8s.io/e2e-test-images/volume/nfs:1.6.0"
    backing = nfs.deployed("persistentvolumeclaims").get(NFS_SERVER)["status"]
    assert (backing["capacity"], backing["accessModes"]) == ({"storage": "50Gi"}, ["ReadWriteOnce"])
    assert nfs.claim()["spec"]["nfs"]["server"] == address


def test_nfs_v3_mounts_the_in_cluster_server_by_its_full_path(nfs):
    assert nfs.deploy(IN_CLUSTER, mount_options=["nfsvers=3"])["path"] == "/exports"


def test_mount_options_reach_the_class_and_the_provisioners_own_mount(nfs):
    for options in (["hard", "nfsvers=4.1"], ["soft"]):
        before = nfs.deployed("pods").names()
        nfs.deploy(EXTERNAL, mount_options=options)
        assert nfs.classes.get("nfs-client")["mountOptions"] == options
        assert share_of(nfs.api, running_provisioner(nfs))["mountOptions"] == options
        assert nfs.deployed("pods").names() != before
    assert not nfs.deploy(EXTERNAL)["changed"]

    nfs.deploy(EXTERNAL, external_path="/exports/b")
    assert [volume["spec"]["nfs"]["path"] for volume in nfs.volumes.list()] == ["/exports/b"]
    nfs.deploy(EXTERNAL, mount_options=[])
    assert nfs.made() == OF_THE_PROVISIONER


def test_a_path_stays_text(nfs):
    path = "/exports/$(NFS_SERVER) and $$"
    nfs.node.exports[SERVER].append(path)
    nfs.deploy(EXTERNAL, external_path=path)
    assert nfs.pod_spec()["containers"][0]["env"][2]["value"] == "/exports/$$(NFS_SERVER) and $$$$"
    assert not nfs.deploy(EXTERNAL, external_path=f" {path}/ ")["changed"]


def test_pod_options_reach_both_deployments_and_compare_by_meaning(nfs):
    term = {"matchExpressions": [{"key": "disk", "operator": "Exists", "values": []}]}
    required = {
        "required_during_scheduling_ignored_during_execution": {"nodeSelectorTerms": [term]}
    }
    options = {
        "replicas": "2",
        "resources": {"requests": {"cpu": "0.5", "memory": "1024Mi"}},
        "server_resources": {"limits": {"memory": "2Gi"}},
        "node_selector": {"storage": True},
        "tolerations": [{"key": "infra", "operator": "exists"}],
        "affinity": {"node_affinity": required},
        "priority_class": "system-cluster-critical",
        "image_pull_policy": "always",
        "image_pull_secrets": "mirror",
        "wait": False,
    }
    nfs.deploy(IN_CLUSTER, options)
    for pod in (nfs.pod_spec(), nfs.pod_spec(NFS_SERVER)):
        assert pod["nodeSelector"] == {"storage": "true"}
        assert pod["tolerations"] == [{"key": "infra", "operator": "Exists"}]
        assert "requiredDuringSchedulingIgnoredDuringExecution" in pod["affinity"]["nodeAffinity"]
        assert pod["priorityClassName"] == "system-cluster-critical"
        assert pod["imagePullSecrets"] == [{"name": "mirror"}]
        assert pod["containers"][0]["imagePullPolicy"] == "Always"
    provisioner = nfs.pod_spec()["containers"][0]
    assert provisioner["resources"] == {"requests": {"cpu": "500m", "memory": "1Gi"}}
    assert provisioner["env"][3] == {"name": "ENABLE_LEADER_ELECTION", "value": "true"}
    assert nfs.pod_spec(NFS_SERVER)["containers"][0]["resources"] == {"limits": {"memory": "2Gi"}}
    assert not nfs.deploy(IN_CLUSTER, options)["changed"]
    assert not nfs.deploy(IN_CLUSTER, replicas=2, wait=False)["changed"]


def test_once_any_task_has_run_the_next_changes_nothing(nfs):
    """Against the server and not a model, since its defaults are what a plan trips over."""
    near = {"weight": 1, "preference": {"matchExpressions": [{"key": "a", "operator": "Exists"}]}}
    choices = {
        "state": ["present"] * 5 + ["absent"],
        "external_server": ["", SERVER, "Files.example.com"],
        "external_path": ["/a", "/b/"],
        "export_path": ["/exports", "/srv"],
        "image": ["example.com/a:1", "example.com/a:latest"],
        "on_delete": ["archive", "delete", "retain"],
        "path_pattern": ["", "${.PVC.namespace}_${.PVC.name}"],
        "mount_options": [[], ["hard"], ["nfsvers=3", "hard"]],
        "allowed_clients": [[], ["198.51.100.0/24"], ["2001:db8::/32", "198.51.100.10"]],
        "default_class": [True, False],
        "replicas": [1, 3],
        "resources": [{}, {"limits": {"cpu": 1}}, {"requests": {"cpu": "0.1"}}],
        "node_selector": [{}, {"a": "1"}, {"b": "2"}],
        "tolerations": [[], [{"operator": "Exists"}], [{"key": "a", "value": "b"}]],
        "affinity": [
            {},
            {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [near]}},
        ],
        "priority_class": ["", "system-node-critical"],
        "image_pull_secrets": [[], ["a", "b"], ["b", "a"]],
        "labels": [{}, {"a": "1"}],
        "annotations": [{}, {"a": "1"}],
    }
    # These tasks do not wait, so a server may go before its client.
    nfs.node.unmounting_needs_server = False
    chance = random.Random(1)
    for _ in range(30):
        task = {name: chance.choice(all) for name, all in choices.items() if chance.random() < 0.5}
        task = IN_CLUSTER | {"external_path": "/a", "replace": True, "wait": False} | task
        nfs.deploy(task)
        assert nfs.deploy(task).get("diff") is None, task


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"external_server": SERVER}, ["external_path: it is needed"]),
        (
            {"external_server": "files:/a", "external_path": "a"},
            ["no scheme, port or path", "Start it"],
        ),
        ({"storage_size": "50GB", "export_path": "/a b"}, ["50Gi", "cannot be exported"]),
        (EXTERNAL | {"path_pattern": "${.PVC.namespace}/${.PVC.name}"}, ["on_delete: retain"]),
        (EXTERNAL | {"affinity": {"nodeAfinity": {"a": 1}}}, ["affinity has no nodeAfinity"]),
        (EXTERNAL | {"resources": {"limits": {"memory": "1GB"}}}, ["resources.limits.memory"]),
    ],
)
def test_bad_options_are_refused(nfs, args, saying):
    nfs.refuses_to_deploy(args, *saying)


def test_the_roles_defaults_apply_only_to_what_it_creates(ansible, nfs):
    chosen = {
        "storage_size": "80Gi",
        "image": "example.com/provisioner:1",
        "server_image": "registry.k8s.io/volume-nfs:0.8",
        "export_path": "/srv",
        "on_delete": "retain",
        "replicas": 2,
        "allowed_clients": ["198.51.100.0/24"],
    }
    nfs.deploy(IN_CLUSTER, chosen)
    playbook = role_play(nfs.folder, "nfs_provisioner", nfs.task(replace=True))
    process = ansible.play(playbook, **nfs.connection)
    assert process.returncode == 0, process.stdout
    assert "changed=0" in process.stdout


def test_with_an_external_server_the_role_ignores_the_other_modes_variables(each_ansible, nfs):
    nonsense = {
        "storage_class": "No Such",
        "storage_size": "",
        "server_image": "?",
        "export_path": "x",
    }
    playbook = role_play(nfs.folder, "nfs_provisioner", nfs.task(EXTERNAL, nonsense))
    process = each_ansible.play(playbook, **nfs.connection)
    assert process.returncode == 0, process.stdout
    assert nfs.made() == OF_THE_PROVISIONER
