"""The broker under Ansible: who shares it, when it ends, and what it leaves."""

import contextlib
import json
import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from ..bed.play import brokers_under
from ..bed.processes import until
from ..playbooks import play as playbook_in
from ..playbooks import results
from .distant import counts

LOOK = {"slipway.infra.pvc_info": {}}


def gate(path):
    """A task that says when it has started, and ends when its file is removed."""
    return {"raw": f"touch {path}; while [ -e {path} ]; do sleep 0.1; done", "changed_when": False}


def brokers(ansible):
    return brokers_under(ansible.home)


@contextlib.contextmanager
def running(ansible, playbook, gates, environment):
    """Gives the playbook's process once it is at the first gate."""
    with subprocess.Popen(
        [ansible.programs / "ansible-playbook", playbook],
        env=ansible.environment | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:

        def has_ended():
            for path in gates:
                path.unlink(missing_ok=True)
            return process.poll() is not None

        try:
            until(gates[0].exists, "the gate")
            yield process
        finally:
            until(has_ended, "the playbook to end")


def held(ansible, folder, tasks_after=(), **environment):
    """Runs a task that needs the broker, and then waits at a gate."""
    folder.mkdir()
    playbook = playbook_in(folder, tasks=[LOOK, gate(folder / "gate"), *tasks_after])
    return running(ansible, playbook, [folder / "gate"], environment)


@pytest.fixture
def ansible(ansible_in, k8s):
    """In a home of its own, so that every broker there is this test's."""
    (k8s.folder / "home").mkdir()
    return ansible_in(k8s.folder / "home")


def test_twenty_forks_sign_in_once(ansible, distant):
    claim = {"name": "{{ inventory_hostname }}", "size": "1Gi", "wait": False}
    tasks = [{"slipway.infra.pvc": claim}] * 2
    playbook = playbook_in(distant.folder, hosts="all", connection="local", tasks=tasks)
    hosts = "".join(f"host{number}," for number in range(20))
    # Slow enough that the other forks arrive while the first signs in.
    environment = distant.environment | {"SIGN_IN_SECONDS": "1"}
    process = ansible.play(playbook, "--forks=20", f"--inventory={hosts}", **environment)
    assert [it["changed"] for it in results(process)] == [True] * 20 + [False] * 20
    assert distant.counts == counts(1, 1)


def test_each_play_and_each_environment_signs_in_by_itself(each_ansible, distant):
    as_tenant = LOOK | {"environment": {"AWS_PROFILE": "tenant"}, "ignore_errors": True}
    tasks = [LOOK, as_tenant, {"block": [LOOK]}, as_tenant]
    playbook = playbook_in(distant.folder, tasks=tasks)
    playbook.write_text(json.dumps(json.loads(playbook.read_text()) * 2))
    process = each_ansible.play(playbook, **distant.environment)
    assert ['"tenant"' in it.get("msg", "") for it in results(process)] == [False, True] * 4
    assert distant.counts == counts(4, 4)


def test_two_playbooks_at_once_keep_their_identities(ansible, distant):
    """Their settings are the same, and the plugin gives another identity to the second."""
    refused = LOOK | {"register": "it", "failed_when": "'tenant' not in it.msg | default('')"}
    with held(ansible, distant.folder / "first", [LOOK], **distant.environment) as first:
        distant.issue("operator", token=distant.k8s.cluster.tokens["tenant"])
        second = playbook_in(distant.folder, tasks=[refused, refused])
        assert ansible.run("ansible-playbook", second, **distant.environment).returncode == 0
    assert first.returncode == 0
    assert distant.counts == counts(2, 2)


@pytest.mark.parametrize("ending", ["success", "failure", "SIGINT", "SIGTERM", "SIGKILL"])
def test_the_broker_ends_with_the_playbook(ansible, k8s, ending):
    after = [{"fail": {}}] * (ending == "failure")
    with held(ansible, k8s.folder / "run", after, **k8s.connection) as process:
        assert len(brokers(ansible)) == 1
        if ending.startswith("SIG"):
            process.send_signal(signal.Signals[ending])
        if ending != "SIGKILL":
            (k8s.folder / "run/gate").unlink()
        # The playbook stays a zombie, as it does under a parent that is busy.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        until(lambda: not brokers(ansible), "the broker to end", seconds=2)


def test_the_broker_ends_with_its_play_while_the_playbook_goes_on(each_ansible, k8s):
    first, second = k8s.folder / "first", k8s.folder / "second"
    playbook = playbook_in(k8s.folder, tasks=[LOOK, gate(first)])
    (play,) = json.loads(playbook.read_text())
    playbook.write_text(json.dumps([play, play | {"tasks": [gate(second)]}]))
    with running(each_ansible, playbook, [first, second], k8s.connection):
        assert brokers(each_ansible)
        first.unlink()
        until(second.exists, "the second play")
        until(lambda: not brokers(each_ansible), "the broker to end", seconds=2)


def test_another_resolver_gets_its_own_broker(k8s, play):
    k8s.run("pvc_info", **play.args)
    k8s.run("pvc_info", environment=k8s.connection | {"LOCALDOMAIN": "a.test"}, **play.args)
    assert len(list((play.folder / "slipway-broker").iterdir())) == len(play.brokers()) == 2


def test_without_a_witness_a_later_play_ends_the_broker_of_the_one_before(k8s, play):
    k8s.run("pvc_info", **play.args)
    (first,) = play.brokers()
    k8s.run("pvc_info", _play=play.args["_play"] | {"id": "next"})
    until(lambda: first not in play.brokers(), "the broker to end", seconds=2)
    assert len(play.brokers()) == 1


def test_no_credential_is_on_the_disk_or_shown_with_the_process(ansible, distant):
    with held(ansible, distant.folder / "run", **distant.environment):
        (broker,) = brokers(ansible)
        assert distant.token.encode() not in Path(f"/proc/{broker}/cmdline").read_bytes()

        (folder,) = ansible.home.glob(".ansible/tmp/*/slipway-broker")
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert [it.is_socket() for it in folder.iterdir()] == [True]
        files = [it for it in ansible.home.rglob("*") if it.is_file() and not it.is_symlink()]
        assert [it for it in files if distant.token.encode() in it.read_bytes()] == []


def test_one_setting_turns_it_off(ansible, distant):
    playbook = playbook_in(distant.folder, tasks=[LOOK, LOOK])
    results(ansible.play(playbook, SLIPWAY_BROKER="false", **distant.environment))
    assert distant.counts == counts(2, 2)


@pytest.mark.parametrize(
    ("value", "is_on"), [("", True), (" Yes", True), ("OFF", False), ("0", False)]
)
def test_the_setting_is_read_as_ansible_reads_a_boolean(distant, play, value, is_on):
    distant.environment["SLIPWAY_BROKER"] = value
    distant.who_am_i(play)
    assert bool(play.brokers()) == is_on


def test_a_misspelt_setting_is_refused(distant, play):
    distant.environment["SLIPWAY_BROKER"] = "of"
    distant.start(play, "pvc_info").fails('SLIPWAY_BROKER is "of"')
