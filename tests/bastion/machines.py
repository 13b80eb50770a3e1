"""A cluster's bastions as throwaway machines, which Ansible reaches over SSH from loopback."""

import hashlib
import io
import json
import os
import platform
import shutil
import socket
import tarfile
import tempfile
from pathlib import Path

from ..bed import fake_openshift
from ..bed.lab import run
from ..bed.processes import free_port
from ..bed.programs import program
from ..openshift.site import NEW, OLD

PASSWORD, PULL_TOKEN = "kubeadmin-Zq7x", "cHVsbDpacTd4"
SUDOER = "cloud-user"
PULL_SECRET = json.dumps({"auths": {"quay.io": {"auth": PULL_TOKEN}}})
RELEASES = {"stable": "4.21.0", "stable-4.20": "4.20.8", "stable-4.19": OLD, NEW: NEW, OLD: OLD}


def publish(folder, version):
    """As on Red Hat's site, the checksums name each tarball with its version."""
    folder.mkdir(parents=True)
    script = Path(fake_openshift.__file__).read_text().replace("0.0.0", version).encode()
    for kind, name in [("client", "oc"), ("install", "openshift-install")]:
        path, entry = folder / f"openshift-{kind}-linux.tar.gz", tarfile.TarInfo(name)
        entry.size, entry.mode = len(script), 0o755
        with tarfile.open(path, "w:gz") as tarball:
            tarball.addfile(entry, io.BytesIO(script))
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        with (folder / "sha256sum.txt").open("a") as checksums:
            print(f"{digest}  openshift-{kind}-linux-{version}.tar.gz", file=checksums)


class Machines:
    def __init__(self, lab, cluster, ansible):
        self.lab, self.cluster, self.ansible, self.port = lab, cluster, ansible, free_port()
        self.bed, self.key = lab.folder / "bed", lab.folder / "key"
        (self.bed / "auth").mkdir(parents=True)
        (self.bed / "auth/kubeadmin-password").write_text(PASSWORD)
        run(program("ssh-keygen", "programs"), "-q", "-t", "ed25519", "-N", "", "-f", self.key)
        self.releases = self.bed / f"site/{platform.machine()}/clients/ocp"
        for folder, version in RELEASES.items():
            publish(self.releases / folder, version)
        # A socket's path has to be short.
        self.sockets = tempfile.mkdtemp()
        lab.callback(shutil.rmtree, self.sockets)

        self.disk, self.length = lab.disk(), cluster["cidr"].partition("/")[2]
        self.bastions = [self._boot(bastion) for bastion in cluster["bastions"]]
        addresses = [f"{node['ip']}/{self.length}" for node in cluster["nodes"]]
        self.nodes = lab.host("nodes", private=addresses)
        if "nfs_wwn" in cluster:
            wwn = f"/dev/disk/by-id/wwn-0x{cluster['nfs_wwn'].lower()}"
            self.bastions[0].sh(f"mkdir -p /dev/disk/by-id; ln -s {self.disk} {wwn}")

    def _boot(self, bastion):
        addresses = {
            "private": [f"{bastion['ip']}/{self.length}"],
            "public": [f"{bastion['public_ip']}/24"],
        }
        host = self.lab.host(bastion["name"], **addresses)
        oc = program("oc", "openshift").parents[1]
        host.boot(f"--bind={self.bed}:/srv/bed", f"--bind-ro={oc}:/srv/oc", f"--bind={self.disk}")
        key = Path(f"{self.key}.pub").read_text()
        host.sh(f"useradd --create-home --password '*' {SUDOER}")
        for home in ("/root", f"/home/{SUDOER}"):
            host.sh(f"mkdir -p {home}/.ssh; echo '{key}' > {home}/.ssh/authorized_keys")
        door = socket.create_server((bastion["external_ip"], self.port))
        self.lab.relay(door, lambda: host.connect("127.0.0.1", 22))
        return host

    def inventory(self):
        """The flag for one that has the bastions."""
        hosts = {it["name"]: {"ansible_host": it["external_ip"]} for it in self.cluster["bastions"]}
        shared = {
            "ansible_user": "root",
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_extra_args": "-o StrictHostKeyChecking=accept-new",
        }
        path = self.lab.folder / "inventory.json"
        path.write_text(json.dumps({"ocp_bastions": {"hosts": hosts, "vars": shared}}))
        return f"--inventory={path}"

    def play(self, playbook, *flags, environment=None, **variables):
        variables |= {"ansible_port": self.port, "ocp_install_download_url": "file:///srv/bed/site"}
        path = self.lab.folder / "variables.json"
        path.write_text(json.dumps(variables))
        ssh = f"-F /dev/null -o UserKnownHostsFile={self.lab.folder}/known_hosts"
        settings = {
            "ANSIBLE_SSH_ARGS": f"{ssh} -o ControlMaster=auto -o ControlPersist=60s",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": self.sockets,
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
            "ANSIBLE_REMOTE_TMP": "~/.ansible/tmp",
            "PATH": f"{program('ssh', 'programs').parent}:{os.environ['PATH']}",
        }
        name = playbook if isinstance(playbook, Path) else f"slipway.infra.{playbook}"
        words = [name, f"--extra-vars=@{path}", *flags]
        return self.ansible.play(*words, **settings | (environment or {}))

    def version_of(self, program):
        return self.bastions[0].sh(f"{program} version").split()[-1]

    def calls(self):
        return (self.bed / "calls").read_text().split()

    def given(self):
        """What the installer was given: its manifests by name, and `install-config`."""
        return json.loads((self.bed / "given.json").read_text())


def changes(process):
    assert process.returncode == 0, process.stdout[-6000:] + process.stderr
    return [line for line in process.stdout.splitlines() if line.startswith("changed:")]
