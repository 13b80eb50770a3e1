"""Installs a tarball outside the checkout, and runs the examples against a local cluster."""

import subprocess
import sys
import tempfile
from pathlib import Path

from .bed.ansible import Ansible
from .bed.cluster import Cluster
from .bed.node import Node
from .bed.programs import program
from .bed.provisioners import add_disk_class

EXAMPLES = ["static_volumes", "nfs_external", "nfs_in_cluster"]
# What the NFS examples expect to find.
EXPORTS = {"192.0.2.10": ["/exports/cluster"]}
BACKING_CLASS = "lvms-vg-data"


def heading(text):
    print(f"\n=== {text}", flush=True)


def play(ansible, cluster, example, *flags):
    """Returns whether anything changed."""
    heading(" ".join(["ansible-playbook", example, *flags]))
    environment = {"KUBECONFIG": str(cluster.kubeconfig), "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"}
    process = ansible.play(example, *flags, **environment)
    print(process.stdout, process.stderr, sep="", end="", flush=True)
    process.check_returncode()
    return any(result.get("changed") for result in process.results)


def demonstrate(ansible, cluster):
    for example in (f"slipway.infra.examples.{name}" for name in EXAMPLES):
        predicted = play(ansible, cluster, example, "--check", "--diff")
        changed = play(ansible, cluster, example)
        changed_again = play(ansible, cluster, example)
        assert (predicted, changed, changed_again) == (True, True, False)

    heading("kubectl get pvc --all-namespaces")
    kubectl = [program("kubectl"), "get", "pvc", "--all-namespaces"]
    environment = ansible.environment | {"KUBECONFIG": str(cluster.kubeconfig)}
    subprocess.run(kubectl, env=environment, check=True)
    claims = cluster.api.objects("persistentvolumeclaims").list()
    assert {claim["status"]["phase"] for claim in claims} == {"Bound"}
    heading(f"All {len(claims)} claims are Bound, and each second run changed nothing.")
    heading("The NFS pods were simulated, so nothing was mounted.")


def main(tarball):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as state:
        heading(f"ansible-galaxy collection install {tarball}")
        ansible = Ansible(Path(home), Path(tarball).resolve())
        heading("Starting a real Kubernetes control plane on loopback.")
        heading("Its node is simulated: pods are scheduled for real, but no container runs.")
        with Cluster(Path(state)) as cluster, Node(cluster.api, EXPORTS):
            add_disk_class(cluster.api, BACKING_CLASS)
            demonstrate(ansible, cluster)


if __name__ == "__main__":
    main(*sys.argv[1:])
