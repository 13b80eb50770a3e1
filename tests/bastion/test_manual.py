"""The example in docs/openshift.md, on a host that has none of the daemons yet."""

import json
import re

import pytest
import yaml

from scripts.pack import ROOT

from .machines import PULL_SECRET, Machines, changes

MANUAL = (ROOT / "docs/openshift.md").read_text()
EXAMPLE = yaml.safe_load(re.search(r"## Anywhere else.*?```yaml(.*?)```", MANUAL, re.DOTALL)[1])
VARIABLES = {name: it for name, it in EXAMPLE.items() if not name.endswith("_tarball")}
DAEMONS = "bind9 chrony haproxy isc-dhcp-server nginx nginx-common nginx-light squid"
# Each notes a call that would change something, and from then on says that it has been made.
RHEL_PROGRAMS = {
    "subscription-manager": '[ "$1" = identity ] && exec grep -q ^register /calls',
    "selinuxenabled": "exit 0",
    "getsebool": 'grep -q "^-P $1" /calls || echo "$1 --> off"; exit 0',
    "setsebool": "",
    "firewall-cmd": """case $2$3 in
        --state) exit 0 ;;
        --permanent--query-*) exec grep -qx -- "--quiet $2 --add-${3#--query-}" /calls ;;
    esac""",
}


@pytest.fixture(scope="module")
def machines(lab, ansible_from):
    cluster = EXAMPLE["ocp_bastion_cluster"]
    reachable = {"public_ip": "198.51.100.10", "external_ip": "127.1.1.10"}
    cluster = cluster | {"bastions": [cluster["bastions"][0] | reachable]}
    machines = Machines(lab, cluster, ansible_from("newest-ansible"))
    machines.bastions[0].sh(f"DEBIAN_FRONTEND=noninteractive apt-get --yes purge {DAEMONS}")
    return machines


def run(machines, playbook, *flags, **more):
    unpipelined = {"ANSIBLE_PIPELINING": "false"}
    flags = [machines.inventory(), *flags]
    return machines.play(playbook, *flags, environment=unpipelined, **VARIABLES | more)


def test_the_example_ends_with_the_ignition_files_served(machines):
    assert changes(run(machines, "ocp_bastion", "--check"))
    assert machines.bastions[0].sh("command -v haproxy", check=False) == ""
    assert changes(run(machines, "ocp_bastion"))

    task = {"ocp_install_prepare_only": "true"}
    assert "pull-secret.txt. Give" in run(machines, "ocp_install", **task).stdout
    as_notepad_saves_it = f"\ufeff{PULL_SECRET}\r\n".encode()
    (machines.ansible.home / "pull-secret.txt").write_bytes(as_notepad_saves_it)
    uname = "/usr/local/bin/uname"
    machines.bastions[0].sh(
        f"echo '/bin/uname $* | sed s/x86_64/ppc64le/' > {uname}; chmod +x {uname}"
    )
    assert "platform, linux-ppc64le" in run(machines, "ocp_install", **task).stdout
    machines.bastions[0].sh(f"rm {uname}; test ! -e /root/openshift")
    assert changes(run(machines, "ocp_install", **task))
    assert json.loads(machines.given()["install-config"]["pullSecret"]) == json.loads(PULL_SECRET)
    served = machines.nodes.client("curl", "--silent", "http://10.9.0.10:8080/ignition/master.ign")
    assert json.loads(served.stdout)["role"] == "master"
    assert changes(run(machines, "ocp_install", **task)) == []


def test_the_steps_for_rhel_call_its_programs_once(machines):
    (bastion,), password = machines.bastions, "Zq7x $HOME 'a'"
    for name, script in RHEL_PROGRAMS.items():
        path = f"/usr/local/bin/{name}"
        bastion.sh(f"cat > {path} <<'END'\n#!/bin/sh\n{script}\necho \"$*\" >> /calls\nEND")
        bastion.sh(f"chmod +x {path}; touch /calls")
    role = {"name": "slipway.infra.ocp_bastion"}
    steps = [role, *[role | {"tasks_from": "redhat"}] * 2]
    tasks = [{"ansible.builtin.include_role": it} for it in steps]
    playbook = machines.lab.folder / "rhel.json"
    playbook.write_text(json.dumps([{"hosts": "ocp_bastions", "tasks": tasks}]))
    account = {"username": "me", "password": password}
    account = {f"ocp_bastion_rhel_subscription_{key}": it for key, it in account.items()}

    process = run(machines, playbook, "-vvv", **account)
    assert changes(process)
    assert "Zq7x" not in process.stdout + process.stderr
    openings = [f"service={it}" for it in ("dns", "dhcp", "ntp")]
    openings += [f"port={it}/tcp" for it in (8080, 6443, 22623, 80, 443, 3128)]
    assert bastion.sh("cat /calls").splitlines() == [
        f"register --username=me --password={password}",
        "-P haproxy_connect_any on",
        *(f"--quiet {flag}--add-{it}" for it in openings for flag in ("", "--permanent ")),
    ]


def test_each_variable_that_the_manual_maps_exists():
    rows = re.findall(r"^\| `(ocp_\w+)_` \|(.*)", MANUAL, re.MULTILINE)
    assert len(rows) == 3
    for role, names in rows:
        spec = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())
        wanted = {f"{role}_{name}" for name in re.findall(r"\w+", names)}
        assert wanted - set(spec["argument_specs"]["main"]["options"]) == set()
