from collections import Counter
from typing import NamedTuple

import pytest

from ..bed.interceptor import Interceptor
from .results import subjects


class Undisturbed(NamedTuple):
    requests: list
    subjects: Counter
    state: list


@pytest.fixture(scope="session")
def undisturbed_runs():
    return {}


@pytest.fixture
def undisturbed(case, new_site, undisturbed_runs):
    """What one run of the case sends, reports and leaves, with no fault and no rival."""
    if str(case) not in undisturbed_runs:
        with new_site(case.site) as site, Interceptor(site.authority) as proxy:
            args = case.prepared(site)
            run = site.start(case.name, environment=site.connection | proxy.variables, **args)
            reported = subjects(site, [run.succeeds()])
            undisturbed_runs[str(case)] = Undisturbed(proxy.seen, reported, site.settled_state())
    return undisturbed_runs[str(case)]
