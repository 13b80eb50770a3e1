"""If the broker dies at any request, the task succeeds by itself and sends no write twice.

By default, a few tasks lose it at each request, and one of each Kubernetes module at one write.
`--all-faults` tries every request of every task.
"""

import itertools
import random

from ..bed.interceptor import Interceptor
from ..bed.play import Play
from .cases import WRITING

AT_EACH_REQUEST = ["pvc-create", "storage_class-replace", "k8s-patch"]
ON_KUBERNETES = [case for case in WRITING if case.is_on_kubernetes]


def pytest_generate_tests(metafunc):
    cases = WRITING
    if not metafunc.config.getoption("all_faults"):
        by_name = {str(case): case for case in WRITING}
        one_each = {case.name: case for case in reversed(ON_KUBERNETES)}
        cases = [by_name[it] for it in sorted({*AT_EACH_REQUEST, *map(str, one_each.values())})]
    metafunc.parametrize("case", cases, ids=str)


def survives(case, site, nth, wanted):
    """The server carries out the nth request, and the broker dies before it has the reply."""
    args, sent, victims = case.prepared(site), [], []

    def treat(exchange):
        sent.append((exchange.seen, exchange.body))
        if exchange.number != nth:
            return exchange.forward()
        victims.append((exchange.seen, exchange.body))
        return exchange.forward(before_replying=play.kill_broker)

    with Interceptor(site.authority, treat) as proxy, Play() as play:
        environment = site.connection | proxy.variables
        result = site.start(case.name, environment=environment, **args, **play.args).succeeds()
    print(f"killed at {victims}")
    assert result["changed"]
    assert [it for it in victims if it[0].is_write and sent.count(it) > 1] == []
    site.await_state(wanted)
    return bool(victims)


def test_the_task_ends_as_an_undisturbed_one(case, undisturbed, new_site, request):
    def is_tried_at(nth):
        with new_site(case.site) as site:
            return survives(case, site, nth, undisturbed.state)

    if request.config.getoption("all_faults") or str(case) in AT_EACH_REQUEST:
        assert list(itertools.takewhile(is_tried_at, itertools.count()))
    else:
        writes = [nth for nth, each in enumerate(undisturbed.requests) if each.is_write]
        assert is_tried_at(random.Random(str(case)).choice(writes)) or is_tried_at(0)
