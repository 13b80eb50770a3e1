"""The example in docs/openshift.md, on a host that has none of the daemons yet."""

import hashlib
import json
import re

import pytest
import yaml

from scripts.pack import ROOT

from .machines import PULL_SECRET, Machines, changes

MANUAL = (ROOT / "docs/openshift.md").read_text()
EXAMPLE = yaml.safe_load(re.search(r"## Anywhere else.*?```yaml(.*?)```", MANUAL, re.DOTALL)[1])
DAEMONS = "bind9 chrony haproxy isc-dhcp-server nginx nginx-common nginx-light squid"
INSTALLER = "/root/openshift/shop/openshift-install"
PREPARE = {"ocp_install_prepare_only": "true"}


@pytest.fixture(scope="module")
def machines(lab, ansible_from):
    cluster = EXAMPLE["ocp_bastion_cluster"]
    reachable = {"public_ip": "198.51.100.10", "external_ip": "127.1.1.10"}
    cluster = cluster | {"bastions": [cluster["bastions"][0] | reachable]}
    machines = Machines(lab, cluster, ansible_from("newest-ansible"))
    # With its stock config, squid takes half a minute to stop.
    machines.bastions[0].sh("systemctl start squid; systemctl kill --signal=KILL squid")
    machines.bastions[0].sh(f"DEBIAN_FRONTEND=noninteractive apt-get --yes purge {DAEMONS}")
    return machines


def run(machines, playbook, *flags, **more):
    unpipelined = {"ANSIBLE_PIPELINING": "false"}
    flags = [machines.inventory(), *flags]
    return machines.play(playbook, *flags, environment=unpipelined, **EXAMPLE | more)


def test_the_example_ends_with_the_ignition_files_served(machines):
    assert changes(run(machines, "ocp_bastion", "--check"))
    assert machines.bastions[0].sh("command -v haproxy", check=False) == ""
    installed = run(machines, "ocp_bastion")
    assert changes(installed)
    assert installed.stdout.index("(item=slipway-host)") < installed.stdout.index("Fetch Debian")

    assert "pull-secret.txt. Give" in run(machines, "ocp_install", **PREPARE).stdout
    as_notepad_saves_it = f"\ufeff{PULL_SECRET}\r\n".encode()
    (machines.ansible.home / "pull-secret.txt").write_bytes(as_notepad_saves_it)
    uname = "/usr/local/bin/uname"
    machines.bastions[0].sh(
        f"echo '/bin/uname $* | sed s/x86_64/ppc64le/' > {uname}; chmod +x {uname}"
    )
    assert "platform, linux-ppc64le" in run(machines, "ocp_install", **PREPARE).stdout
    machines.bastions[0].sh(f"rm {uname}; test ! -e /root/openshift")
    assert changes(run(machines, "ocp_install", **PREPARE))
    assert json.loads(machines.given()["install-config"]["pullSecret"]) == json.loads(PULL_SECRET)
    served = machines.nodes.client("curl", "--silent", "http://10.9.0.10:8080/ignition/master.ign")
    assert json.loads(served.stdout)["role"] == "master"
    assert [machines.version_of(it) for it in (INSTALLER, "oc")] == ["4.20.8"] * 2
    assert changes(run(machines, "ocp_install", **PREPARE)) == []


def test_a_cluster_keeps_its_version_and_a_new_client_is_of_that(machines):
    machines.bastions[0].sh("rm /usr/local/bin/oc")
    (machines.releases / "stable-4.20").rename(machines.releases / "4.20.8")
    assert len(changes(run(machines, "ocp_install", **PREPARE, ocp_install_version="4.19"))) == 1
    assert [machines.version_of(it) for it in (INSTALLER, "oc")] == ["4.20.8"] * 2


def test_a_download_is_not_run_unless_its_checksum_is_right(machines):
    (bastion,), folder = machines.bastions, machines.releases / "4.20.8"
    tarball = folder / "openshift-client-linux.tar.gz"
    tarball.write_bytes((machines.releases / "stable" / tarball.name).read_bytes())
    bastion.sh("rm /usr/local/bin/oc")
    assert "is not in the sha256sum.txt" in run(machines, "ocp_install", **PREPARE).stdout
    (folder / "sha256sum.txt").unlink()
    advice = "give ocp_install_openshift_client_sha256"
    assert advice in run(machines, "ocp_install", **PREPARE).stdout
    assert bastion.sh("ls -A /usr/local/bin") == ""
    pinned = {advice.split()[1]: f"SHA256:{hashlib.sha256(tarball.read_bytes()).hexdigest()}"}
    assert changes(run(machines, "ocp_install", **PREPARE, **pinned))


def test_a_cluster_that_has_been_served_keeps_its_domain(machines):
    cluster = EXAMPLE["ocp_bastion_cluster"] | {"domain": "ibm.com"}
    printed = run(machines, "ocp_bastion", ocp_bastion_cluster=cluster).stdout
    assert "serves the cluster shop.example.com" in printed
    assert "changed=0" in printed


def test_each_variable_that_the_manual_maps_exists():
    rows = re.findall(r"^\| `(ocp_\w+)_` \|(.*)", MANUAL, re.MULTILINE)
    assert len(rows) == 3
    for role, names in rows:
        spec = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())
        wanted = {f"{role}_{name}" for name in re.findall(r"\w+", names)}
        assert wanted - set(spec["argument_specs"]["main"]["options"]) == set()
