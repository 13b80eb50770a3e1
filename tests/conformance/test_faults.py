"""Whatever befalls a request, the run tells the truth and the next one puts things right.

A seeded sample runs by default. `--all-faults` tries every fault at every request.
"""

import itertools
import random
import threading

import pytest

from ..bed.interceptor import Interceptor
from .cases import WRITING

AT_ANY_REQUEST = ["reset", "429", "503", "page", "kill"]
# To a read these are the same as a reset.
AT_WRITES = ["lost", "outage"]
# These say that the request had no effect, or can be sent again.
HARMLESS_TO_READS = ["reset", "429", "503"]


class Saboteur:
    """Spoils one request: the nth, or for a fault of writes the nth write."""

    def __init__(self, fault, nth):
        self.fault, self.nth, self.victim = fault, nth, None
        self.counter, self.started, self.run = itertools.count(), threading.Event(), None

    def __call__(self, exchange):
        if self.fault == "outage" and self.victim:
            return exchange.reset()
        counts = exchange.seen.is_write or self.fault not in AT_WRITES
        if not counts or next(self.counter) != self.nth:
            return exchange.forward()
        self.victim = exchange.seen
        if self.fault in ("429", "503", "page"):
            return exchange.answer(200 if self.fault == "page" else int(self.fault))
        if self.fault != "reset":
            exchange.carry_out()
        if self.fault == "kill":
            self.started.wait()
            self.run.process.kill()
        return exchange.reset()


@pytest.fixture(scope="session")
def undisturbed_runs():
    return {}


@pytest.fixture
def undisturbed(case, new_site, undisturbed_runs):
    """The requests of a run without faults, and the state that it ends in."""
    if str(case) not in undisturbed_runs:
        with new_site(case.site) as site, Interceptor(site.authority) as proxy:
            args = case.prepared(site)
            site.start(case.name, environment=site.connection | proxy.variables, **args).succeeds()
            undisturbed_runs[str(case)] = proxy.seen, site.settled_state()
    return undisturbed_runs[str(case)]


def spoil(case, site, saboteur, wanted):
    """Returns what became of the spoilt run, or None if it made too few requests to be spoilt."""
    args = case.prepared(site)
    before = site.state()
    with Interceptor(site.authority, saboteur) as proxy:
        saboteur.run = site.start(case.name, environment=site.connection | proxy.variables, **args)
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


def pytest_generate_tests(metafunc):
    faults = AT_ANY_REQUEST + AT_WRITES
    if metafunc.config.getoption("all_faults"):
        pairs = itertools.product(WRITING, faults)
    else:
        pairs = zip(WRITING, itertools.cycle(faults))
    metafunc.parametrize(("case", "fault"), list(pairs), ids=str)


def test_the_next_run_ends_as_an_undisturbed_one(
    case, fault, undisturbed, new_site, request, record_property
):
    seen, wanted = undisturbed
    writes = [nth for nth, each in enumerate(seen) if each.is_write]
    if request.config.getoption("all_faults"):
        places = itertools.count()
    else:
        candidates = range(len(writes)) if fault in AT_WRITES else writes or range(len(seen))
        places = random.Random(f"{case} {fault}").sample(candidates, min(1, len(candidates)))

    endings = []
    for nth in places:
        with new_site(case.site) as site:
            ending = spoil(case, site, Saboteur(fault, nth), wanted)
        if not ending:
            break
        endings.append(ending)
    record_property("endings", endings)
    assert endings or not writes
