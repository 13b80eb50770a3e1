"""From any settings to any others: the prediction holds, and a second run has nothing to do."""

import random

import pytest

from . import test_cluster, test_node_pool
from .site import CLUSTER, POOL

WALKS = {
    "gke_cluster": (
        CLUSTER,
        test_cluster.IN_PLACE,
        {"labels": [{}, {"a": "b"}, {"a": "c", "d": ""}]},
    ),
    "gke_node_pool": (POOL, test_node_pool.IN_PLACE, {"node_count": [0, 1, 3]}),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("module", WALKS)
def test_a_random_walk_through_the_options(gke, module, seed):
    (task, table, choices), chance = WALKS[module], random.Random(seed)
    choices = choices | {name: [value for value, _ in row[1:]] for name, row in table.items()}
    if "autoscaling" in choices:
        choices["autoscaling"][1] = {"min_node_count": 1, "max_node_count": 2}
        gke.add_cluster()
    gke.operations.seconds = 0
    for _ in range(5):
        options = {name: chance.choice(it) for name, it in choices.items() if chance.random() < 0.5}
        predicted = gke.run(module, check=True, **task, **options)
        assert gke.run(module, **task, **options).get("diff") == predicted.get("diff"), options
        assert gke.writes(module, **task, **options) == [], options
