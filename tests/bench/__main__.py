"""Races a tarball's modules against their peers. docs/performance.md gives the method."""

import argparse
import sys
import tempfile
from pathlib import Path

from . import chart, claims, installations, lists, objects, roles, signed_in, sizes
from .arena import Arena
from .figures import Figures

RACES = {
    race.__name__: race
    for race in (
        sizes.sizes,
        signed_in.plugin,
        claims.unchanged,
        claims.new,
        objects.objects,
        objects.manifest,
        lists.lists,
        installations.nfs,
        installations.magnum,
        claims.binding,
        roles.static_volumes,
    )
}
CHART = Path(__file__).parents[2] / "docs/speed.svg"
FAR_MILLISECONDS = 30
# The other races get one round there.
WITH_FAR_TARGETS = {"plugin", "magnum", "binding"}


def run(options, milliseconds):
    figures = Figures(is_far=bool(milliseconds))
    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(Path(folder), options.tarball.resolve(), options.rounds, options.pvc_binary)
        for name in options.only or RACES:
            print(f"{name}, with {milliseconds} ms added to each round trip", flush=True)
            is_repeated = not milliseconds or name in WITH_FAR_TARGETS
            arena.rounds = options.rounds if is_repeated else 1
            RACES[name](arena, figures, milliseconds / 1000)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tarball", type=Path)
    parser.add_argument("pvc_binary", type=Path, help="the module's own, for its size")
    parser.add_argument("--only", nargs="+", choices=RACES, help="these races, and no chart")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    near = run(options, 0)
    print(f"\nOn loopback:\n\n{near.table()}\n")
    far = run(options, FAR_MILLISECONDS)
    print(f"\nWith {FAR_MILLISECONDS} ms added to each round trip:\n\n{far.table()}")
    if not options.only:
        CHART.write_text(chart.draw(near, far))
    if misses := near.misses() + far.misses():
        sys.exit(f"\nMissed: {'; '.join(misses)}.")


main()
