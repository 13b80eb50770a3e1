"""Runs a task behind a proxy, which notes its writes and holds it while something else happens."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from ..bed.interceptor import Interceptor
from .history import CLAIMS, VOLUMES, Stored
from .tasks import Task

BETWEEN_READS, BEFORE_WRITE, AFTER_WRITE, WAITING = MOMENTS = (
    "between its reads",
    "before its first write",
    "after its first write",
    "while it waits",
)
KINDS = {"PersistentVolume": VOLUMES, "PersistentVolumeClaim": CLAIMS}


class Interruption(NamedTuple):
    moment: str
    # Without one, the run is killed.
    event: Callable | None


class Write(NamedTuple):
    """One that the server carried out on a volume or a claim."""

    method: str
    kind: str
    after: Stored


@dataclass
class Trace:
    """`start`, `end` and `waiting_since` are revisions."""

    task: Task
    start: int
    end: int = 0
    waiting_since: int | None = None
    was_interrupted: bool = False
    # The claims that had a controller with replicas for the whole run.
    controlled: set = field(default_factory=set)
    # Each write's method, path and status.
    sent: list = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    # None if the run was killed.
    result: dict | None = None


class Gate:
    """Passes requests on, but at its moment holds one until it is opened."""

    def __init__(self, api, trace, moment):
        self.api, self.trace, self.moment = api, trace, moment
        self.reached, self.opened = threading.Event(), threading.Event()
        self._lock, self._is_closed = threading.Lock(), False

    def treat(self, exchange):
        query = parse_qs(urlsplit(exchange.path).query)
        if "watch" in query:
            self._pass(WAITING)
            exchange.forward()
        elif exchange.seen.is_write and "dryRun" not in query:
            self._pass(BEFORE_WRITE)
            with self._lock:
                if self._is_closed:
                    return
                reply = self._ask(exchange)
                self._note(exchange, reply)
            self._pass(AFTER_WRITE)
            relay(exchange, reply)
        else:
            if exchange.number > 0:
                self._pass(BETWEEN_READS)
            reply = self._ask(exchange)
            relay(exchange, reply)

    def close(self):
        """A killed run's write must not land in a later step."""
        with self._lock:
            self._is_closed = True

    def _pass(self, moment):
        if moment == self.moment:
            self.reached.set()
            self.opened.wait()

    def _ask(self, exchange):
        headers = dict(exchange.headers)
        return self.api.pool.urlopen(exchange.command, exchange.path, exchange.body, headers)

    def _note(self, exchange, reply):
        self.trace.sent.append((exchange.command, urlsplit(exchange.path).path, reply.status))
        found = json.loads(reply.data)
        if kind := KINDS.get(found["kind"]):
            self.trace.writes.append(Write(exchange.command, kind, Stored(found)))


def relay(exchange, reply):
    exchange.answer(reply.status, reply.data, **{"Content-Type": reply.headers["Content-Type"]})


def run_task(site, outside, task, interruption):
    trace = Trace(task, site.history.mark(), controlled=set(outside.scaled_up))
    gate = Gate(site.api, trace, interruption and interruption.moment)
    with Interceptor(site.authority, gate.treat) as proxy:
        environment = site.connection | proxy.variables
        run = site.start(task.module, check=task.check, environment=environment, **task.args)
        try:
            while interruption and run.is_running and not gate.reached.wait(0.01):
                pass
            if gate.reached.is_set():
                trace.was_interrupted = True
                if interruption.moment == WAITING:
                    trace.waiting_since = site.history.mark()
                if interruption.event:
                    interruption.event()
                else:
                    run.process.kill()
                    gate.close()
        finally:
            gate.opened.set()
            trace.result = run.result(may_be_killed=trace.was_interrupted)
            gate.close()
    trace.controlled &= outside.scaled_up
    trace.end = site.history.mark()
    return trace
