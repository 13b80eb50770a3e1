"""Whatever befalls a request, the run tells the truth and the next one puts things right.

A sample runs by default: see `sample`. `--all-faults` tries every fault at every request.
"""

import itertools
import random
import threading
from collections import defaultdict

from ..bed.interceptor import Interceptor
from ..bed.play import Play
from .cases import WRITING

# These say that the request had no effect, or can be sent again. So one run
# takes them at every read.
HARMLESS_TO_READS = ["reset", "429", "503"]
ENDS_A_READ = ["page", "kill"]
AT_ANY_REQUEST = HARMLESS_TO_READS + ENDS_A_READ
# To a read these are the same as a reset.
AT_WRITES = ["lost", "outage"]
# These test a module's own recovery. The others test its family's client.
OF_MODULES = ["kill", "lost", "outage"]
EVERY_READ = "every read"
# Whether a run has a broker, and the streams that HTTP/2 allows it. With none it is HTTP/1.1.
WAYS = [(True, 100), (True, 100), (False, 100), (False, 100), (True, 0), (False, 0)]


class Saboteur:
    """Spoils the nth request that its fault is tried at, or else the first try of every read."""

    def __init__(self, fault, nth):
        self.fault, self.nth, self.victim = fault, nth, None
        self.counter, self.started, self.run = itertools.count(), threading.Event(), None
        self.tries = defaultdict(itertools.count)

    def picks(self, seen):
        if self.nth == EVERY_READ:
            return not seen.is_write and next(self.tries[seen]) % 2 == 0
        return (seen.is_write or self.fault in ENDS_A_READ) and next(self.counter) == self.nth

    def __call__(self, exchange):
        if self.fault == "outage" and self.victim:
            return exchange.reset()
        if not self.picks(exchange.seen):
            return exchange.forward()
        self.victim = exchange.seen
        if self.fault in ("429", "503", "page"):
            return exchange.answer(200 if self.fault == "page" else int(self.fault))
        if self.nth == EVERY_READ:
            return exchange.cut()
        if self.fault != "reset":
            exchange.carry_out()
        if self.fault == "kill":
            self.started.wait()
            self.run.process.kill()
        return exchange.reset()


def spoil(case, site, saboteur, wanted):
    """Returns what became of the spoilt run, or None if it made too few requests to be spoilt."""
    args = case.prepared(site)
    before = site.state()
    has_broker, max_streams = random.Random(f"{case} {saboteur.fault} {saboteur.nth}").choice(WAYS)
    with Interceptor(site.authority, saboteur, max_streams) as proxy, Play() as play:
        shared = play.args if has_broker else {}
        environment = site.connection | proxy.variables
        saboteur.run = site.start(case.name, environment=environment, **args, **shared)
        saboteur.started.set()
        result = saboteur.run.result(may_be_killed=saboteur.fault == "kill")
    if not saboteur.victim:
        return None

    print(f"{saboteur.fault} at {saboteur.victim}: {result and result.get('msg')}")
    if result and result.get("failed"):
        assert saboteur.fault != "429"
        assert saboteur.victim.is_write or saboteur.fault not in HARMLESS_TO_READS
        assert "Cannot " in result["msg"]
        assert "<html>" not in result["msg"]
        assert result["changed"] or site.state() == before
    elif result:
        assert result["changed"]
        site.await_state(wanted)

    rerun = site.run(case.name, **args)
    assert not (rerun["changed"] and result and not result.get("failed"))
    site.await_state(wanted)
    return "killed" if not result else "failed" if result.get("failed") else "succeeded"


def faults_for(case):
    return AT_ANY_REQUEST if case.writes is False else AT_ANY_REQUEST + AT_WRITES


def sample():
    """Each fault on each kind of site, those of modules on each module, and one on each case.

    The choices are seeded by name, so a new case does not change those of other modules.
    """
    by_module = {(it.name, fault) for it in WRITING for fault in OF_MODULES}
    by_site = {(it.site, fault) for it in WRITING for fault in AT_ANY_REQUEST if fault != "kill"}
    chosen = {str(case): [] for case in WRITING}
    for group, fault in sorted(by_module) + sorted(by_site):
        able = [it for it in WRITING if group in (it.name, it.site) and fault in faults_for(it)]
        random.Random(f"{group} {fault}").shuffle(able)
        chosen[str(min(able, key=lambda it: len(chosen[str(it)])))].append(fault)
    return [
        (case, fault)
        for case in WRITING
        for fault in chosen[str(case)] or [random.Random(str(case)).choice(faults_for(case))]
    ]


def pytest_generate_tests(metafunc):
    every = [(case, fault) for case in WRITING for fault in faults_for(case)]
    pairs = every if metafunc.config.getoption("all_faults") else sample()
    metafunc.parametrize(("case", "fault"), pairs, ids=str)


def test_the_next_run_ends_as_an_undisturbed_one(
    case, fault, undisturbed, new_site, request, record_property
):
    writes = [nth for nth, each in enumerate(undisturbed.requests) if each.is_write]
    assert bool(writes) == (case.writes is not False)

    def ending(nth):
        with new_site(case.site) as site:
            return spoil(case, site, Saboteur(fault, nth), undisturbed.state)

    endings = [ending(EVERY_READ)] if fault in HARMLESS_TO_READS else []
    if request.config.getoption("all_faults"):
        endings += itertools.takewhile(bool, map(ending, itertools.count()))
    elif writes or fault in ENDS_A_READ:
        anywhere = writes or range(len(undisturbed.requests))
        places = anywhere if fault in ENDS_A_READ else range(len(writes))
        # A run may make fewer requests than another did. Every run makes the first.
        endings.append(ending(random.Random(f"{case} {fault}").choice(places)) or ending(0))
    record_property("endings", endings)
    assert endings
    assert None not in endings, "no fault was injected"
