"""Under Mitogen's strategy, which replaces the action's class and the connection."""

import copy

import pytest

from ..bed.programs import TOOLS
from ..core.test_input_files import encrypt
from ..playbooks import play, results
from .test_killed import assert_stops, held_task, kill_while_waiting
from .test_ssh import ASYNC, CLAIM, WITH_PYTHON, changes, run

# Mitogen gives sudo a whole command after `--`.
SUDO = '#!/bin/sh\nuntil [ "$1" = -- ]; do shift; done\nshift\nexec "$@"\n'


@pytest.fixture(scope="module")
def ansible(ansible_from):
    ansible = copy.copy(ansible_from("mitogen"))
    (plugins,) = TOOLS.glob("mitogen/lib/python*/site-packages/ansible_mitogen/plugins/strategy")
    ansible.environment = ansible.environment | {
        "ANSIBLE_STRATEGY": "mitogen_linear",
        "ANSIBLE_STRATEGY_PLUGINS": str(plugins),
        # A build that was started by mistake must not find cargo.
        "PATH": "/usr/bin:/bin",
    }
    return ansible


def test_modules_run_on_the_controller(ansible, k8s):
    task = {"slipway.infra.pvc": CLAIM | {"kubeconfig": "kubeconfig"}}
    playbook = play(k8s.folder, tasks=[task, task | ASYNC], vars=WITH_PYTHON)
    process = ansible.play(playbook, encrypt(ansible, k8s.folder, k8s.kubeconfig))
    assert [it["changed"] for it in results(process)] == [True, False]


def test_modules_run_on_a_remote_host(ansible, host, k8s):
    task = {"slipway.infra.pvc": CLAIM, "environment": k8s.connection}
    tasks = [task, task | ASYNC, task | {"become": True}]
    host.add_command("sudo", SUDO)
    # Mitogen keeps its jobs here, whatever the inventory says.
    variables = WITH_PYTHON | {"ansible_async_dir": "~/.ansible_async"}
    process = run(ansible, host, *tasks, variables=variables)
    assert changes(process) == [True, False, False]


def test_a_module_on_a_remote_host_stops_with_its_playbook(ansible, host, k8s):
    task = held_task(k8s)
    task["environment"] |= k8s.connection
    kill_while_waiting(ansible, k8s, task, host.variables | WITH_PYTHON)
    assert_stops(k8s)
