"""Modules on a remote host that has no Python."""

import json
import os
import shutil
import stat
import sys

import pytest

from ..bed.processes import until
from ..bed.sshd import UID
from ..core.test_server_text import assert_failed_with_the_event, pending_claim
from ..playbooks import play, results

CLAIM = {"name": "data", "size": "1Gi", "wait": False}
TASK = {"slipway.infra.pvc": CLAIM}
WITH_PYTHON = {"ansible_python_interpreter": sys.executable}


def run(ansible, host, *tasks, names=("far",), variables=None, flags=(), **keywords):
    inventory = host.folder / "inventory.json"
    hosts = dict.fromkeys(names, host.variables | (variables or {}))
    inventory.write_text(json.dumps({"all": {"hosts": hosts}}))
    playbook = play(host.folder, **{"hosts": "all", "tasks": tasks} | keywords)
    return ansible.play(playbook, f"--inventory={inventory}", "--forks=10", *flags)


def changes(process):
    return [result["changed"] for result in results(process)]


def copies(folder):
    return sorted(folder.rglob("slipway-*-*"))


def test_the_binary_is_copied_once_and_a_task_is_then_one_command(each_ansible, host, k8s):
    assert changes(run(each_ansible, host, TASK)) == [True]
    (copy,) = copies(host.home / ".cache/slipway")
    assert stat.S_IMODE((host.home / ".cache/slipway").stat().st_mode) == 0o700
    inode, commands = copy.stat().st_ino, len(host.commands())

    later = run(each_ansible, host, TASK, {"slipway.infra.pvc_info": {}})
    assert results(later)[1]["claims"][0]["name"] == "data"
    assert len(host.commands()) == commands + 2
    assert [it.stat().st_ino for it in copies(host.home)] == [inode]


def test_of_ten_forks_that_delegate_to_one_host_one_copies(ansible, host, k8s):
    host.add_command("mv", f'#!/bin/sh\necho >> "$HOME/moves"\nexec {shutil.which("mv")} "$@"\n')
    task = {"slipway.infra.pvc": CLAIM | {"name": "{{ inventory_hostname }}"}, "delegate_to": "far"}
    names = [f"web-{number}" for number in range(10)]
    process = run(ansible, host, task, names=[*names, "far"], hosts="web-*")
    assert changes(process) == [True] * 10
    assert k8s.claims.names() == names
    assert (host.home / "moves").read_text() == "\n"


def test_a_task_delegated_to_localhost_leaves_the_host_alone(ansible, host, k8s):
    task = TASK | {"delegate_to": "localhost", "environment": k8s.connection}
    assert changes(run(ansible, host, task)) == [True]
    assert not host.command_log.exists()


@pytest.mark.parametrize("host", ["noexec", "ro"], indirect=True)
def test_a_home_that_cannot_hold_a_program_is_passed_over(ansible, host):
    assert changes(run(ansible, host, TASK, TASK)) == [True, False]
    assert len(copies(host.var_tmp / f"slipway-{UID}")) == 1
    assert [it for it in host.home.glob(".cache/**/*") if it.is_file()] == []


@pytest.mark.parametrize("host", ["noexec"], indirect=True)
def test_a_chosen_cache_is_used_or_refused(ansible, host):
    usable = TASK | {"environment": {"SLIPWAY_CACHE": "/var/tmp/it's a $cache", "PATH": "/opt"}}
    noexec = TASK | {"environment": {"SLIPWAY_CACHE": str(host.home)}}
    first, second = run(ansible, host, usable, noexec).results
    assert first["changed"]
    assert len(copies(host.var_tmp / "it's a $cache")) == 1
    assert f"{host.home} is read-only, noexec or another user's" in second["msg"]


def test_a_chosen_cache_may_start_with_a_tilde(ansible, host):
    assert changes(run(ansible, host, TASK, environment={"SLIPWAY_CACHE": "~/own"})) == [True]
    assert len(copies(host.home / "own")) == 1


def test_every_command_exits_with_0_as_sshpass_needs(ansible, host):
    host.add_command("login", '#!/bin/sh\n/bin/sh "$@"\necho $? >> "$HOME/statuses"\n')
    (result,) = run(ansible, host, {"slipway.infra.pvc": {}}).results
    assert "exactly one of name and claims" in result["msg"]
    assert set((host.home / "statuses").read_text().split()) == {"0"}


def test_a_link_in_the_caches_place_is_not_followed(ansible, host):
    (host.home / "elsewhere").mkdir()
    (host.var_tmp / str(UID)).symlink_to(host.home / "elsewhere")
    (result,) = run(ansible, host, TASK, environment={"SLIPWAY_CACHE": "/var/tmp"}).results
    assert "another user's" in result["msg"]
    assert list((host.home / "elsewhere").iterdir()) == []


def test_an_interrupted_copy_is_never_run_and_the_next_task_mends_it(ansible, host):
    host.add_command("cat", "#!/bin/sh\ndd bs=1024 count=100 2> /dev/null\n")
    (result,) = run(ansible, host, TASK).results
    assert "the copy was cut short" in result["msg"]
    host.add_command("cat", '#!/bin/sh\ndd bs=1024 count=100 2> /dev/null\nkill -KILL "$PPID"\n')
    assert run(ansible, host, TASK).returncode != 0
    assert copies(host.home) == []
    (part,) = host.home.rglob(".part-*")
    os.utime(part, (0, 0))

    host.add_command("cat", f"#!/bin/sh\nexec {shutil.which('cat')}\n")
    assert changes(run(ansible, host, TASK)) == [True]
    assert not part.exists()


def test_a_damaged_copy_is_replaced_and_only_the_newest_are_kept(ansible, host):
    assert changes(run(ansible, host, TASK)) == [True]
    (copy,) = copies(host.home)
    os.truncate(copy, 1000)
    older = [copy.with_name(f"slipway-{age}-0") for age in range(6)]
    for age, path in enumerate(older):
        path.touch()
        os.utime(path, (0, 1000 - age))
    assert changes(run(ansible, host, TASK)) == [False]
    assert copies(host.home) == sorted([copy, *older[:3]])


def test_a_host_of_another_platform_is_told_the_ways_out(ansible, host):
    host.add_command("uname", "#!/bin/sh\necho Linux s390x\n")
    (result,) = run(ansible, host, TASK).results
    assert "no binary for the host's platform, linux-s390x" in result["msg"]
    assert "delegate_to: localhost" in result["msg"]


BECOME = {"ansible_become": True, "ansible_become_password": "sesame"}
ASYNC = {"async": 60, "poll": 1}
# The host's variables, and the task's keywords.
WAYS = {
    "plain": ({}, {}),
    "terminal": ({"ansible_ssh_extra_args": "-tt -o RequestTTY=force"}, {}),
    "become": (BECOME, {}),
    "become-pipelined": (BECOME | {"ansible_pipelining": True}, {}),
    "async": (WITH_PYTHON, ASYNC),
    "async-become": (WITH_PYTHON | BECOME, ASYNC),
}


@pytest.mark.parametrize("way", WAYS)
def test_arguments_and_environment_arrive_but_on_no_command_line(each_ansible, host, k8s, way):
    tokens = k8s.cluster.tokens
    odd_name = host.home / "a 'b' $(c) é\nfrom ansible.module_utils.d"
    shutil.copy(k8s.authority.certificate, odd_name)
    environment = {
        "K8S_AUTH_HOST": k8s.cluster.url,
        "K8S_AUTH_API_KEY": tokens["bed"],
        "K8S_AUTH_SSL_CA_CERT": str(odd_name),
    }
    claim = CLAIM | {"namespace": k8s.namespace}
    variables, keywords = WAYS[way]
    tasks = [
        {"slipway.infra.pvc": args, "environment": environment, **keywords}
        for args in (claim, claim | {"api_key": tokens["operator"]})
    ]
    with k8s.requests() as as_operator:
        process = run(each_ansible, host, *tasks, variables=variables, flags=["-vvvv"])
        assert changes(process) == [True, False]
        assert as_operator() == [("get", "persistentvolumeclaims")]

    (cache,) = (it.parents[1] for it in copies(host.folder))
    assert cache == host.home / ".cache/slipway"
    assert any("sudo" in command for command in host.commands()) == ("become" in way)
    until(lambda: not any(host.var_tmp.glob("ansible/*")), "Ansible's temporary files to go")
    files = [it.read_text() for it in host.var_tmp.rglob("*") if it.is_file()]
    seen = "".join([*host.commands(), *files, process.stdout, process.stderr])
    assert [it for it in (tokens["bed"], tokens["operator"], "sesame") if it in seen] == []


@pytest.mark.parametrize("way", ["plain", "become", "async"])
def test_an_event_is_not_taken_for_the_result(ansible, host, k8s, way):
    variables, keywords = WAYS[way]
    task = {"slipway.infra.pvc": pending_claim(k8s)} | keywords
    assert_failed_with_the_event(run(ansible, host, task, variables=variables))


def test_a_login_banner_is_not_taken_for_the_result(ansible, host):
    host.add_command("login", """#!/bin/sh\necho '{"changed": false}'\nexec /bin/sh "$@"\n""")
    assert changes(run(ansible, host, TASK)) == [True]


def test_async_keeps_its_environment_through_loops_and_retries(each_ansible, host, k8s):
    (host.home / ".kube/config").unlink()
    task = {
        "slipway.infra.pvc": CLAIM | {"name": "{{ item }}"},
        "environment": k8s.connection,
        "loop": ["a", "b"],
        "register": "claim",
        "until": "not claim.changed",
        "delay": 0,
        **ASYNC,
    }
    process = run(each_ansible, host, task, variables=WITH_PYTHON)
    assert [result["attempts"] for result in results(process)] == [2, 2]
    assert k8s.claims.names() == ["a", "b"]
