"""A broker that cannot start, hangs or dies. conformance/test_broker_loss.py kills it mid-task."""

import os
import signal
import threading

import pytest

from ..bed.interceptor import Interceptor
from ..bed.processes import until
from ..kubernetes.test_watches import CLAIM
from ..objects.manifests import config_map, service
from .distant import counts


def open_to_others(folder):
    folder.mkdir()
    folder.chmod(0o755)


@pytest.mark.parametrize(
    "spoil", [open_to_others, lambda it: it.touch(0o600)], ids=["open", "file"]
)
def test_without_a_private_folder_tasks_connect_by_themselves(distant, play, spoil):
    spoil(play.folder / "slipway-broker")
    assert [distant.who_am_i(play) for _ in range(2)] == ["admin"] * 2
    assert (distant.counts, play.brokers()) == (counts(2, 2), [])


def test_after_the_broker_dies_the_next_task_starts_another(distant, play):
    distant.who_am_i(play)
    play.kill_broker()
    assert [distant.who_am_i(play) for _ in range(2)] == ["admin"] * 2
    assert distant.counts == counts(2, 2)


def test_a_broker_that_hangs_never_gets_the_write(k8s, play):
    k8s.run("pvc_info", **play.args)
    (broker,) = play.brokers()
    with k8s.requests() as so_far:
        os.kill(broker, signal.SIGSTOP)
        try:
            assert k8s.run("pvc", name="data", size="1Gi", wait=False, **play.args)["changed"]
        finally:
            os.kill(broker, signal.SIGCONT)
        k8s.run("pvc_info", **play.args)
        assert sum(request.is_write for request in so_far()) == 1


@pytest.mark.parametrize("module", ["pvc", "k8s"])
def test_a_write_that_died_with_the_broker_is_planned_again(k8s, play, module):
    tasks = {
        "pvc": {"name": "data", "size": "1Gi", "wait": False},
        "k8s": {"kind": "ConfigMap", "name": "data", "namespace": k8s.namespace},
    }

    def treat(exchange):
        if exchange.seen.is_write and play.brokers():
            return play.kill_broker()
        return exchange.forward()

    with Interceptor(k8s.authority, treat) as proxy, k8s.requests() as so_far:
        environment = k8s.connection | proxy.variables
        assert k8s.run(module, environment=environment, **tasks[module], **play.args)["changed"]
        assert sum(request.is_write for request in so_far()) == 1
    first, second = (nth for nth, seen in enumerate(proxy.seen) if seen.is_write)
    assert "GET" in [seen.method for seen in proxy.seen[first:second]]


def test_a_wait_outlives_the_broker(k8s, play):
    k8s.add_class("fast")
    waiting = k8s.start_waiting("pvc", **CLAIM, **play.args)
    play.kill_broker()
    k8s.add_volume("disk", storageClassName="fast")
    assert waiting.succeeds()["pvc"]["phase"] == "Bound"


def test_the_request_of_a_killed_task_is_cancelled(k8s, play):
    cancelled = threading.Event()

    def treat(exchange):
        exchange.hang()
        cancelled.set()

    with Interceptor(k8s.authority, treat) as proxy:
        run = k8s.start("pvc_info", environment=k8s.connection | proxy.variables, **play.args)
        until(lambda: proxy.seen, "the request")
        run.process.kill()
        run.result(may_be_killed=True)
        assert cancelled.wait(20)
    assert play.brokers()


def test_a_kept_connection_that_was_cut_is_made_again(distant, play):
    distant.who_am_i(play)
    distant.relay.cut()
    assert distant.who_am_i(play) == "admin"
    assert distant.counts == counts(1, 2)


def test_no_later_kind_overtakes_a_write_that_died_with_the_broker(k8s, play):
    def treat(exchange):
        is_victim = exchange.seen.is_write and play.brokers()
        return play.kill_broker() if is_victim else exchange.forward()

    args = {"definition": [config_map("a"), service("a", {"port": 80})], "namespace": k8s.namespace}
    with Interceptor(k8s.authority, treat) as proxy, k8s.requests() as so_far:
        k8s.run("k8s", environment=k8s.connection | proxy.variables, **args, **play.args)
        assert [it.resource for it in so_far() if it.is_write] == ["configmaps", "services"]
