"""Installs a tarball outside the checkout, and runs the examples against local servers."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from .bed.ansible import Ansible
from .bed.cluster import Cluster
from .bed.google.projects import COMPUTE
from .bed.node import Node
from .bed.openstack.cloud import Cloud
from .bed.programs import program
from .bed.provisioners import add_disk_class
from .gke.site import GoogleSite
from .powervs.site import KEY, Workspace

# What the NFS examples expect to find.
EXPORTS = {"192.0.2.10": ["/exports/cluster"]}
BACKING_CLASS = "lvms-vg-data"


def heading(text):
    print(f"\n=== {text}", flush=True)


def run_example(ansible, connection, name, *options):
    """Runs it in check mode, for real, and again."""
    example, changed = f"slipway.infra.examples.{name}", []
    for flags in ([*options, "--check", "--diff"], options, options):
        heading(" ".join(["ansible-playbook", example, *flags]))
        process = ansible.play(example, *flags, ANSIBLE_DISPLAY_SKIPPED_HOSTS="false", **connection)
        print(process.stdout, process.stderr, sep="", end="", flush=True)
        process.check_returncode()
        changed.append(any(result.get("changed") for result in process.results))
    assert changed == [True, True, False]


def show_storage(ansible, cluster):
    connection = {"KUBECONFIG": str(cluster.kubeconfig)}
    for example in ("static_volumes", "nfs_external", "nfs_in_cluster"):
        run_example(ansible, connection, example)

    heading("kubectl get pvc --all-namespaces")
    kubectl = [program("kubectl"), "get", "pvc", "--all-namespaces"]
    environment = ansible.environment | connection
    subprocess.run(kubectl, env=environment, check=True)
    claims = cluster.api.objects("persistentvolumeclaims").list()
    assert {claim["status"]["phase"] for claim in claims} == {"Bound"}
    heading(f"All {len(claims)} claims are Bound, and each second run changed nothing.")
    heading("The NFS pods were simulated, so nothing was mounted.")


def show_magnum(ansible, cloud):
    clouds_yaml = ansible.home / "clouds.yaml"
    clouds_yaml.write_text(json.dumps({"clouds": {"lab": {"auth": cloud.add_project("demo")}}}))
    connection = {"OS_CLIENT_CONFIG_FILE": str(clouds_yaml)}
    run_example(ansible, connection, "magnum_cluster", "--extra-vars=datacenter=lab")

    heading("openstack coe cluster list")
    listing = cloud.cli("coe", "cluster", "list", **connection, OS_CLOUD="lab")
    print(listing, end="")
    assert "CREATE_COMPLETE" in listing
    heading("The cluster is CREATE_COMPLETE, and the second run changed nothing.")


def show_gke(ansible, gke):
    gke.projects.add("acme-dev-network-0", services=[COMPUTE])
    run_example(ansible, gke.connection, "gke_multitenant")

    heading("What Google's own Python client reads")
    for location, name in [("europe-west1", "shop"), ("europe-west4-a", "batch")]:
        read = gke.google.read_by_official_clients("acme-dev-gke-clusters-0", location, name)
        status, pools = read["cluster"]["status"], read["cluster"]["node_pools"]
        print(name, location, status, *(pool["name"] for pool in pools))
        assert {status, *(pool["status"] for pool in pools)} == {"RUNNING"}
    heading("Both clusters are RUNNING on the stand-in, and the second run changed nothing.")


def show_powervs(ansible, powervs):
    (ansible.home / ".ssh").mkdir()
    (ansible.home / ".ssh/id_ed25519.pub").write_text(KEY)
    run_example(ansible, powervs.connection, "ocp_powervs")

    heading("The workspace's instances")
    instances = powervs.records.all("instance")
    for it in instances:
        print(it["serverName"], it["status"], it["health"]["status"])
    assert [it["status"] for it in instances] == ["ACTIVE"] * 7
    heading("All seven are ACTIVE on the stand-in, and the second run changed nothing.")


def main(tarball):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as state:
        heading(f"ansible-galaxy collection install {tarball}")
        ansible = Ansible(Path(home)).install(Path(tarball).resolve())
        heading("Starting a real Kubernetes control plane on loopback.")
        heading("Its node is simulated: pods are scheduled for real, but no container runs.")
        with Cluster(Path(state)) as cluster, Node(cluster.api, EXPORTS):
            add_disk_class(cluster.api, BACKING_CLASS)
            show_storage(ansible, cluster)
        heading("Starting the real Keystone, Magnum and capi-helm on loopback. No server is built.")
        with Cloud(Path(state)) as cloud:
            show_magnum(ansible, cloud)
        heading("Starting a stand-in for Google Cloud on loopback. Nothing reaches Google.")
        with GoogleSite(Path(state)) as gke:
            show_gke(ansible, gke)
        heading("Starting a stand-in for IBM Cloud on loopback. Nothing reaches IBM.")
        with Workspace(Path(state)) as powervs:
            show_powervs(ansible, powervs)


if __name__ == "__main__":
    main(*sys.argv[1:])
