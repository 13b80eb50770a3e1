"""A module stops with its playbook, unless it is an async job."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from ..bed.processes import until
from ..playbooks import play
from .test_ssh import ASYNC, BECOME, CLAIM, WITH_PYTHON, run


def held_task(k8s):
    """It waits for an old claim to go, and would then create its own."""
    k8s.add_claim("data", metadata={"finalizers": ["example.com/backup"]})
    k8s.claims.delete("data")
    args = CLAIM | {"wait_timeout": 90}
    return {"slipway.infra.pvc": args, "environment": {"TEST_MARK": k8s.namespace}}


def binaries(k8s):
    """The ids of the processes that run this test's task."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text().startswith("slipway-"):
                variables = (process / "environ").read_bytes().split(b"\0")
                found += [process.name] * (f"TEST_MARK={k8s.namespace}".encode() in variables)
    return found


def kill_while_waiting(ansible, k8s, task, variables):
    """Only the playbook's own process gets the signal, which it cannot pass on."""
    inventory = k8s.folder / "inventory.json"
    inventory.write_text(json.dumps({"all": {"hosts": {"target": variables}}}))
    playbook = play(k8s.folder, hosts="all", tasks=[task])
    command = [ansible.programs / "ansible-playbook", playbook, f"--inventory={inventory}"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    environment = ansible.environment | k8s.connection
    with k8s.requests() as so_far, subprocess.Popen(command, env=environment, **streams) as process:
        try:
            until(lambda: "watch" in dict(so_far()), "the module's watch")
            assert binaries(k8s)
        finally:
            os.kill(process.pid, signal.SIGKILL)


def assert_stops(k8s):
    until(lambda: not binaries(k8s), "the binary to stop", seconds=20)
    k8s.claims.purge("data")
    assert k8s.claims.names() == []


def test_a_module_on_the_controller_stops(each_ansible, k8s):
    kill_while_waiting(each_ansible, k8s, held_task(k8s), {"ansible_connection": "local"})
    assert_stops(k8s)


@pytest.mark.parametrize("variables", [{}, BECOME], ids=["plain", "terminal"])
def test_a_module_on_a_remote_host_stops(ansible, host, k8s, variables):
    kill_while_waiting(ansible, k8s, held_task(k8s), host.variables | variables)
    assert_stops(k8s)


def test_a_tasks_timeout_stops_a_module_on_a_remote_host(ansible, host, k8s):
    copy_the_binary = {"slipway.infra.pvc_info": {}}
    process = run(ansible, host, copy_the_binary, held_task(k8s) | {"timeout": 3})
    assert [it["failed"] for it in process.results] == [False, True]
    assert_stops(k8s)


def test_an_async_job_goes_on(ansible, k8s):
    variables = {"ansible_connection": "local"} | WITH_PYTHON
    kill_while_waiting(ansible, k8s, held_task(k8s) | ASYNC, variables)
    k8s.claims.purge("data")
    until(lambda: k8s.claims.get("data"), "the job's claim")
