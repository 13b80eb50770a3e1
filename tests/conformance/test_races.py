"""Many runs that ask for the same thing all succeed, and each change is reported once."""

import contextlib
import threading

import pytest

from ..bed.interceptor import Interceptor
from ..nfs.site import IN_CLUSTER
from .cases import WRITING
from .results import subjects

# Each module's first case is raced by twenty runs, and with `--all-faults` every case.
MANY, FEW = 20, 5
ON_KUBERNETES = [case for case in WRITING if case.is_on_kubernetes]
FIRST_CASES = {case.name: case for case in reversed(ON_KUBERNETES)}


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
        # All end before any is judged, or the rest would write into the next test.
        results = [run.result() for run in runs]
    assert [result["msg"] for result in results if result.get("failed")] == []
    assert all(result["changed"] == bool(result.get("diff")) for result in results)
    return subjects(site, results)


@pytest.mark.parametrize("case", ON_KUBERNETES, ids=str)
def test_many_runs_at_once_do_what_one_does(case, new_site, undisturbed, request):
    is_full = request.config.getoption("all_faults") or case is FIRST_CASES[case.name]
    with new_site(case.site) as site:
        assert race(case, site, MANY if is_full else FEW) == undisturbed.subjects
        site.await_state(undisturbed.state)


@pytest.mark.parametrize(
    "case", [case for case in WRITING if case.site == "magnum" and case.title == "create"], ids=str
)
def test_racing_creates_leave_one_of_a_name_although_magnum_allows_many(
    case, new_site, undisturbed
):
    with new_site(case.site) as site:
        assert race(case, site, 4)
        site.await_state(undisturbed.state)


@pytest.mark.parametrize(
    "case", [case for case in WRITING if case.site in ("gke", "powervs")], ids=str
)
def test_racing_runs_take_turns_at_google_and_ibm(case, new_site, undisturbed):
    """Not every write has a precondition, so two runs may both make and report the same change."""
    with new_site(case.site) as site:
        assert race(case, site, FEW) >= undisturbed.subjects
        site.await_state(undisturbed.state)


@pytest.mark.parametrize("check", [False, True])
def test_a_run_that_is_overtaken_between_two_reads_refuses_nothing(nfs, check):
    """It has seen no Service, and then sees the other run's volume, which mounts from one."""
    overtaken = []

    def overtake(exchange):
        path = exchange.seen.path
        if "/persistentvolumes?" in path and "labelSelector" not in path and not overtaken:
            overtaken.append(nfs.deploy(task))
        exchange.forward()

    with Interceptor(nfs.authority, overtake) as proxy:
        task = nfs.task(IN_CLUSTER, mount_options=["hard"])
        run = nfs.start("nfs_provisioner", check, nfs.connection | proxy.variables, **task)
        assert not run.succeeds()["changed"]
        assert overtaken
