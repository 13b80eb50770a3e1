"""What may happen in the middle of a migration. These run on the simulated and the real node."""

import itertools

from ..bed.processes import until
from .site import CLAIM, HURRIED, MIGRATION, deletes_claim

# That a migration makes.
FEWEST_WRITES = 28


def assert_migrated(site, tree, storage_class):
    assert site.tree() == tree
    assert site.claims.get(CLAIM)["spec"]["storageClassName"] == storage_class
    assert site.policy_and_phase(site.volume_of()["metadata"]["name"]) == ("Delete", "Bound")
    assert site.leftovers() == []
    site.await_ready()


def kill_after_writes(site, tree, numbers):
    """Migrates back and forth, killed after each of these writes. Returns how often it was."""
    kills = 0
    for number, storage_class in zip(numbers, itertools.cycle(["fast", "slow"]), strict=False):
        former, counter = site.volume_of()["metadata"]["name"], itertools.count()
        task = MIGRATION | {"storage_class": storage_class}

        def is_last(exchange, counter=counter, number=number):
            is_renewal = b"slipway.infra/renewed" in exchange.body
            return not is_renewal and next(counter) == number

        if not site.run_until_killed(is_last, "pvc", **task):
            break
        kills += 1
        assert site.run("pvc", **task, **HURRIED)["pvc"]["former_volume"] == former
        assert_migrated(site, tree, storage_class)
        assert site.policy_and_phase(former) == ("Retain", "Released")
        site.volumes.patch(former, spec={"persistentVolumeReclaimPolicy": "Delete"})
    return kills


def recreate_the_claim_during_the_swap(site, tree):
    """The StatefulSet is scaled up once its claim is gone, and the app writes to a new one."""
    theirs = []

    def treat(exchange, _):
        if theirs or not deletes_claim(exchange):
            return exchange.forward()
        exchange.carry_out()
        until(lambda: not site.claims.get(CLAIM), "the claim to go")
        site.objects("statefulsets").patch("db", spec={"replicas": 1})
        site.await_ready()
        (site.files_of(CLAIM) / "meanwhile").write_text("an order")
        theirs.append((site.volume_of()["metadata"]["name"], site.files_of(CLAIM)))
        return exchange.reset()

    result = site.run_with(treat, "pvc", **MIGRATION)
    assert not result.get("failed"), result["msg"]
    ((volume, files),) = theirs
    assert any(f"kept in volume {volume}" in warning for warning in result["warnings"])
    assert site.policy_and_phase(volume) == ("Retain", "Released")
    assert (files / "meanwhile").read_text() == "an order"
    assert_migrated(site, tree, "fast")


def run_twice_at_once(site, tree, new_volumes):
    volumes = len(site.volumes.names())
    runs = [site.start("pvc", **MIGRATION) for _ in range(2)]
    assert sorted(run.succeeds()["changed"] for run in runs) == [False, True]
    assert len(site.volumes.names()) == volumes + new_volumes
    assert_migrated(site, tree, "fast")
