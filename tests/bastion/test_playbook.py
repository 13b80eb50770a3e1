"""All three stages in one playbook. The bastion, its daemons, `oc` and the API server are real."""

import base64
import contextlib
import json
import socket
import threading

import pytest

from ..bed.node import Node
from ..conformance.unusual import unusual_variables
from ..openshift.site import NEW, OLD, SERVING, OpenShift
from ..playbooks import role_play
from ..powervs.site import KEY, Workspace
from ..powervs.test_role import REPORT, published
from .machines import PASSWORD, PULL_SECRET, PULL_TOKEN, SUDOER, Machines, changes

MACHINES = {
    "cluster_id_prefix": "",
    "cluster_id": "shop",
    "cluster_domain": "example.com",
    "public_key": KEY,
    "rhcos_image_name": "rhcos-4.19",
}
VARIABLES = {f"ocp_powervs_{name}": it for name, it in MACHINES.items()} | {
    "ocp_install_wait_timeout": 120,
    "survey_ocp_install_pull_secret": PULL_SECRET,
    "ocp_powervs_rhel_username": SUDOER,
}
FIRST = unusual_variables("ocp_install")
FIRST["ocp_bastion_ibm_cloud_dl_endpoint_net_cidr"] = "10.166.0.0/16"
DIRECT_LINK = {"ocp_install_ibm_cloud_http_proxy": "http://10.166.13.64:3128"}


@pytest.fixture(scope="module")
def facts(lab, ansible):
    """The stand-in gives the same addresses each time, so the lab can be built to match."""
    with Workspace(lab.folder) as rehearsal:
        report = [{"ansible.builtin.debug": {"msg": REPORT}}]
        playbook = role_play(lab.folder, "ocp_powervs", MACHINES, post_tasks=report)
        return published(ansible.play(playbook, **rehearsal.connection))["cluster"]


@contextlib.contextmanager
def kubelets_and_operators(site, nodes):
    """A node joins once its first request is approved. An upgrade or a proxy is rolled out."""
    stopping, asked = threading.Event(), set()

    def play():
        while not stopping.wait(0.5):
            for node in (it for it in nodes if it["name"] in site.approved()):
                if node["name"] not in asked:
                    asked.add(node["name"])
                    site.ask(f"{node['name']}-serving", node["name"], SERVING, [node["ip"]])
                site.report(node["name"])
            if "desiredUpdate" in site.wanted():
                site.set_version(site.wanted()["desiredUpdate"]["version"])
            proxy = site.kinds["Proxy"].get("cluster")["spec"]
            if "httpProxy" in proxy and not site.kinds["MachineConfig"].get("worker-proxied"):
                lines = {f"{key[:-5].upper()}_PROXY": it for key, it in proxy.items()}
                for pool in ("master", "worker"):
                    site.render(pool, "proxied", **lines)
                    site.roll_out(pool)

    for node in [*nodes, {"name": "stranger"}]:
        site.ask(node["name"], node["name"])
    thread = threading.Thread(target=play)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def serve_the_api_once_the_masters_start(machines, powervs, site):
    config = site.cluster.kubeconfig_for(url="https://api.shop.example.com:6443")
    authority = base64.b64encode(site.authority.certificate.read_bytes()).decode()
    server = config["clusters"][0]["cluster"]
    del server["certificate-authority"]
    server |= {"tls-server-name": "localhost", "certificate-authority-data": authority}
    (machines.bed / "auth/kubeconfig").write_text(json.dumps(config))
    addresses = {f"shop-{node['name']}": node["ip"] for node in machines.cluster["nodes"]}

    def start(call):
        if powervs.sketch(call) == "start":
            name = powervs.records.get("instance", call.path.split("/")[-2])["serverName"]
            stub = json.loads(powervs.one("instance", name)["userData"])
            source = stub["ignition"]["config"]["merge"][0]["source"]
            assert (
                json.loads(machines.nodes.client("curl", "--silent", source).stdout)["role"] in name
            )
            if "master" in name:
                listener = machines.nodes.listen(addresses[name], 6443)
                machines.lab.relay(
                    listener, lambda: socket.create_connection(("127.0.0.1", site.cluster.port))
                )

    powervs.server.before = start


def test_an_install_that_is_interrupted_twice_ends_well_and_then_changes_nothing(
    lab, facts, ansible, cluster, powervs
):
    machines, members = Machines(lab, facts, ansible), facts["nodes"][1:]
    (bastion,), export = machines.bastions, {facts["bastions"][0]["ip"]: ["/export"]}

    def run(*flags, playbook="openshift_on_powervs", fail=None, **more):
        for mark in machines.bed.glob("fail-*"):
            mark.unlink()
        (machines.bed / f"fail-{fail}").touch()
        variables = VARIABLES | {"ocp_powervs_private_key_file": str(machines.key)} | more
        process = machines.play(playbook, *flags, environment=powervs.connection, **variables)
        assert [it for it in (PASSWORD, PULL_TOKEN) if it in process.stdout + process.stderr] == []
        return process

    with contextlib.ExitStack() as stack:
        site = stack.enter_context(OpenShift(cluster, lab.folder))
        site.install()
        site.add("Config", "cluster", {"managementState": "Removed", "storage": {}})
        site.add("Proxy", "cluster", {"noProxy": "example.net"})
        stack.enter_context(Node(site.api, export))
        stack.enter_context(kubelets_and_operators(site, members))
        serve_the_api_once_the_masters_start(machines, powervs, site)

        process = run(fail="ignition-configs", **FIRST)
        assert "ignition-configs timed out" in process.stdout, process.stdout[-5000:]
        assert bastion.sh("ls /var/www/html/ignition") == ""
        process = run(fail="install-complete", **FIRST)
        assert "install-complete timed out" in process.stdout, process.stdout[-5000:]
        worker_ignition = bastion.sh("cat /var/www/html/ignition/worker.ign")
        process = run("--diff", "-vv", **FIRST)
        assert changes(process)
        assert '"api_url": "https://api.shop.example.com:6443"' in process.stdout
        made = ["manifests", "ignition-configs"]
        assert machines.calls() == [*made, *made, "bootstrap-complete", *["install-complete"] * 2]
        assert_given(machines.given(), facts)
        assert_installed(site, bastion, members)

        assert machines.version_of("/root/openshift/shop/openshift-install") == OLD

        def install(*flags, **more):
            flags = [*flags, machines.inventory()]
            return run(*flags, playbook="ocp_install", ocp_install_cluster=facts, **more)

        assert_the_registry_is_left_to_the_user(site, bastion, install)
        assert len(changes(install("--check", **DIRECT_LINK))) == 1
        assert site.kinds["Proxy"].get("cluster")["spec"] == {"noProxy": "example.net"}

        later = DIRECT_LINK | {"ocp_install_upgrade_version": NEW}
        later["ocp_powervs_bootstrap"] = {"count": 0}
        assert changes(run(**later))
        assert site.wanted()["desiredUpdate"]["version"] == NEW != OLD
        assert site.kinds["Proxy"].get("cluster")["spec"] == {
            **dict.fromkeys(["httpProxy", "httpsProxy"], "http://10.166.13.64:3128"),
            "noProxy": f"example.net,.shop.example.com,{facts['cidr']},10.166.0.0/16",
        }
        assert changes(run()) == []
        assert changes(run("--check", **later)) == []
        assert bastion.sh("cat /var/www/html/ignition/worker.ign") == worker_ignition

        address = {"type": "InternalIP"}
        for node in members:
            site.nodes.set_status(node["name"], addresses=[address | {"address": node["ip"]}])
        drained = run(playbook="ocp_powervs", **later, ocp_powervs_worker={"count": 0})
        assert "changed: [localhost -> shop-bastion-0" in " ".join(changes(drained))
        assert site.has_schedulable_masters()


def assert_the_registry_is_left_to_the_user(site, bastion, install):
    configs, off = site.kinds["Config"], {"managementState": "Removed", "storage": None}
    configs.patch("cluster", spec=off)
    assert changes(install()) == []

    bastion.sh("mv /etc/slipway/bastion.json /tmp; rm /root/openshift/shop/.storage")
    assert changes(install()) == []
    assert len(changes(install(ocp_install_ephemeral_registry=True))) == 1
    assert configs.get("cluster")["spec"]["storage"] == {"emptyDir": {}}
    bastion.sh("mv /tmp/bastion.json /etc/slipway")
    assert "would erase the image registry" in install(**DIRECT_LINK).stdout

    configs.patch("cluster", spec=off)
    assert changes(install())
    assert configs.get("cluster")["spec"]["storage"] == {"pvc": {"claim": "registry-pvc"}}


def assert_given(given, facts):
    config, bastion = given["install-config"], facts["bastions"][0]["ip"]
    assert (config["metadata"]["name"], config["baseDomain"]) == ("shop", "example.com")
    assert (config["controlPlane"]["replicas"], config["sshKey"]) == (3, KEY)
    assert config["networking"]["serviceNetwork"] == ["172.31.0.0/16"]
    assert config["networking"]["networkType"] == "Calico"
    assert config["proxy"]["httpsProxy"] == f"http://{bastion}:3128"
    assert config["proxy"]["noProxy"] == f".shop.example.com,{facts['cidr']}"
    assert not given["cluster-scheduler-02-config.yml"]["spec"]["mastersSchedulable"]
    for role in ("master", "worker"):
        spec = given[f"99-{role}-slipway.yaml"]["spec"]
        assert spec["kernelArguments"] == [*facts["kernel_options"], "slub_max_order=0", "a=b: c"]
        source = spec["config"]["storage"]["files"][0]["contents"]["source"]
        assert base64.b64decode(source.partition(",")[2]).decode().startswith(f"server {bastion} ")


def assert_installed(site, bastion, members):
    assert site.approved() == {it["name"] + tail for it in members for tail in ("", "-serving")}
    assert bastion.sh("ls /var/www/html/ignition").split() == ["master.ign", "worker.ign"]
    assert "server bootstrap" not in bastion.sh("cat /etc/haproxy/haproxy.cfg")
    claim = site.api.objects("persistentvolumeclaims", "openshift-image-registry").get(
        "registry-pvc"
    )
    assert claim["spec"]["resources"]["requests"] == {"storage": "20Gi"}
    assert not site.has_schedulable_masters()
    assert (claim["status"]["phase"], claim["spec"]["accessModes"]) == ("Bound", ["ReadWriteMany"])
    assert site.kinds["Config"].get("cluster")["spec"] == {
        "managementState": "Managed",
        "storage": {"pvc": {"claim": "registry-pvc"}},
    }
