"""What a server says stays text: it is never a result, a line of its own or a terminal's code."""

import sys

from ..playbooks import play, results

EVENT = 'no room\n{"changed": false}\r\n\x1b[2Jat\x07 all\u2028{"changed": false}\nreally'
SHOWN = 'no room {"changed": false} [2Jat all {"changed": false} really'


def pending_claim(k8s):
    """The arguments of a wait that lasts long enough to show the event as progress."""
    k8s.add_class("fast")
    k8s.add_claim("data", storageClassName="fast")
    k8s.add_event("data", "ProvisioningFailed", EVENT)
    return {"name": "data", "wait_timeout": 3}


def assert_failed_with_the_event(process):
    (result,) = process.results
    assert result["failed"], result
    assert SHOWN in result["msg"]


def test_an_event_is_one_line_in_progress_messages_and_warnings(k8s):
    args = pending_claim(k8s)
    run = k8s.start("pvc", **args)
    run.fails(SHOWN)
    assert '{"changed": false} really' in run.log
    assert run.log.replace("\n", "").isprintable()
    assert {line.split()[0] for line in run.log.splitlines()} == {"waiting"}
    (warning,) = k8s.start("pvc", check=True, **args).succeeds()["warnings"]
    assert SHOWN in warning


def test_an_event_is_not_taken_for_the_result(each_ansible, k8s):
    task = {"slipway.infra.pvc": pending_claim(k8s)}
    process = each_ansible.play(play(k8s.folder, tasks=[task]), **k8s.connection)
    assert_failed_with_the_event(process)
    assert "[localhost] waiting" in process.stderr


def test_a_jobs_result_keeps_the_characters_at_which_python_splits_lines(ansible, k8s):
    parameters = {"note": "a\u2028b\x85c"}
    k8s.add_class("fast", parameters=parameters)
    task = {"slipway.infra.storage_class": {"name": "fast"}, "async": 60, "poll": 1}
    playbook = play(k8s.folder, tasks=[task], vars={"ansible_python_interpreter": sys.executable})
    (result,) = results(ansible.play(playbook, **k8s.connection))
    assert result["storage_class"]["parameters"] == parameters
