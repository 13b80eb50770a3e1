"""Random sequences of tasks that move data lose no file that the app has written.

Runs are killed after a random write, or meet an outside event there. Another task may come before
an interrupted one is run again. `--model-steps` sets the length, as for the other model test.
"""

import itertools
import math
from random import Random

import pytest

from ..bed.file_node import is_mover
from ..bed.node import is_ready, losing_races
from ..data.site import CLAIM, HURRIED

STEPS_IN_A_SEQUENCE = 10
# A step here takes as long as this many of the other model's.
COST = 10
MOST_WRITES = 32


def pytest_generate_tests(metafunc):
    sequences = math.ceil(metafunc.config.getoption("--model-steps") / COST / STEPS_IN_A_SEQUENCE)
    metafunc.parametrize("seed", range(sequences), ids=lambda seed: f"seed{seed:03}")


class World:
    def __init__(self, site, random):
        self.site, self.random, self.numbers = site, random, itertools.count()
        # The names of the files that nobody has asked to lose.
        self.precious = set()

    def files_in(self, claim):
        found = self.site.claims.get(claim)
        is_bound = found and found["status"]["phase"] == "Bound"
        return {it.name for it in self.site.files_of(claim).glob("order-*")} if is_bound else set()

    def files_on_volumes(self):
        volumes = self.site.volumes.list()
        folders = [self.site.node.files_of(it["spec"]) for it in volumes if not is_doomed(it)]
        return {file.name for folder in folders for file in folder.glob("order-*")}

    def app_writes(self):
        pod = self.site.pods.get("db-0")
        if pod and is_ready(pod) and "deletionTimestamp" not in pod["metadata"]:
            name = f"order-{next(self.numbers)}"
            (self.site.files_of(CLAIM) / name).write_text(name)
            self.precious.add(name)

    def scale_up(self):
        with losing_races():
            self.site.objects("statefulsets").patch("db", spec={"replicas": 1})

    def delete_movers(self):
        for pod in filter(is_mover, self.site.pods.list()):
            self.site.pods.delete(pod["metadata"]["name"])

    def create_claim(self):
        with losing_races():
            self.site.add_claim(CLAIM, storageClassName="slow")

    def delete_claim(self):
        if self.files_in(CLAIM) and is_erasable(self.site.volume_of()):
            self.precious -= self.files_in(CLAIM)
        self.site.claims.delete(CLAIM)

    def any_event(self):
        events = [self.scale_up, self.delete_movers, self.create_claim, self.delete_claim]
        return self.random.choices([None, *events], [8, 3, 2, 2, 1])[0]

    def any_task(self):
        """The module, its arguments, and whether the app's claim must keep its files."""
        choice, stops = self.random.choice, {"stop_workloads": True}
        change = {
            "storage_class": choice(["slow", "fast"]),
            "size": choice(["500Mi", "1Gi", "2Gi"]),
        }
        change |= {"migrate": True, **stops}
        snapshot, claim = choice(["monday", "tuesday"]), {"name": CLAIM, **stops}
        source = {"kind": "VolumeSnapshot", "name": snapshot}
        here, spare = {"name": CLAIM}, {"name": "spare"}
        overwrites = {"overwrite": self.random.random() < 0.7, **stops}
        tasks = [
            (4, "pvc", claim | change, True),
            (3, "statefulset_storage", {"name": "db"} | change, True),
            (2, "pvc_copy", {"source": here, "destination": spare} | overwrites, True),
            (1, "pvc_copy", {"source": spare, "destination": here} | overwrites, False),
            (2, "volume_snapshot", {"name": snapshot, "claim": CLAIM}, True),
            (2, "pvc", claim | {"restore": True, "data_source": source}, False),
            (1, "pvc", claim | {"recover": True}, False),
            (1, "pvc", spare | stops | {"moved_from": here}, False),
        ]
        return self.random.choices(tasks, [weight for weight, *_ in tasks])[0][1:]

    def run(self, module, args, write=None, event=None):
        """Without an event, the run is killed after that write. Returns None if it was."""
        counter = itertools.count()
        if args.get("overwrite"):
            self.precious -= self.files_in(args["destination"]["name"]) - self.files_in(
                args["source"]["name"]
            )

        def treat(exchange, run):
            if next(counter) != write:
                self.app_writes()
                if args.get("overwrite") and args["destination"]["name"] == CLAIM:
                    self.precious -= self.files_in(CLAIM) - self.files_in("spare")
                return exchange.forward()
            if event:
                event()
                return exchange.forward()
            exchange.carry_out()
            run.process.kill()
            return exchange.reset()

        return self.site.run_with(treat, module, **args, **HURRIED, wait_timeout=300)


def is_erasable(volume):
    return volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"


def is_doomed(volume):
    return is_erasable(volume) and volume["status"]["phase"] == "Released"


@pytest.fixture
def site(data):
    with data.taking_snapshots():
        yield data


def test_no_sequence_of_transfers_loses_a_file(site, seed):
    random = Random(seed)
    world, postponed = World(site, random), []
    site.add_set(
        persistentVolumeClaimRetentionPolicy={"whenScaled": random.choice(["Delete", "Retain"])}
    )

    def run(module, args, *interruption):
        result = world.run(module, args, *interruption)
        # pytest shows this with any failure.
        print(module, args, interruption, result and (result["changed"], result.get("msg")))
        assert world.precious - world.files_on_volumes() == set()
        return result

    for _ in range(STEPS_IN_A_SEQUENCE):
        if not postponed:
            world.scale_up()
            # A claim that someone has deleted stays for as long as its pod does.
            if "deletionTimestamp" not in (site.claims.get(CLAIM) or {}).get("metadata", {}):
                site.await_ready()
        world.app_writes()
        (module, args, keeps_files), event = world.any_task(), world.any_event()
        had, is_undisturbed = world.files_in(CLAIM), not postponed and not event
        result = run(module, args, random.randrange(MOST_WRITES), event)
        if not result and random.random() < 0.3:
            postponed.append((module, args))
            continue
        result = result or run(module, args)
        if is_undisturbed and not result.get("failed") and keeps_files:
            assert had <= world.files_in(CLAIM)
            assert site.workload()["spec"]["replicas"] == 1
        while postponed:
            run(*postponed.pop())
        assert [name for name in site.leftovers() if "-slipway-" not in name] == []
