"""Many runs that ask for the same thing all succeed, and each change is reported once."""

import contextlib
import threading
from collections import Counter

import pytest

from ..bed.interceptor import Interceptor
from .cases import WRITING
from .test_conformance import diffs

FORKS = 20


def race(case, site, forks):
    """Every run has sent its first request before any gets a reply."""
    args, gate = case.prepared(site), threading.Barrier(forks)

    def hold_the_first(exchange):
        if exchange.number == 0:
            gate.wait(60)
        exchange.forward()

    with contextlib.ExitStack() as stack:
        proxies = [
            stack.enter_context(Interceptor(site.authority, hold_the_first)) for _ in range(forks)
        ]
        runs = [
            site.start(case.name, environment=site.connection | it.variables, **args)
            for it in proxies
        ]
        results = [run.succeeds() for run in runs]
    assert all(result["changed"] == ("diff" in result) for result in results)
    return Counter(site.anonymous(diff["after_header"]) for diff in diffs(results))


@pytest.mark.parametrize("case", [case for case in WRITING if case.site != "magnum"], ids=str)
def test_twenty_runs_at_once_do_what_one_does(case, new_site):
    with new_site(case.site) as site:
        reported, wanted = race(case, site, 1), site.settled_state()
    with new_site(case.site) as site:
        assert race(case, site, FORKS) == reported
        site.await_state(wanted)


@pytest.mark.parametrize(
    "case", [case for case in WRITING if case.site == "magnum" and case.title == "create"], ids=str
)
def test_racing_creates_leave_one_of_a_name_although_magnum_allows_many(case, new_site):
    with new_site(case.site) as site:
        race(case, site, 1)
        wanted = site.settled_state()
    with new_site(case.site) as site:
        assert race(case, site, 4)
        site.await_state(wanted)
