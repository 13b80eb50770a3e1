"""Races a tarball's modules against their peers. docs/performance.md gives the method."""

import argparse
import sys
import tempfile
from pathlib import Path

from . import chart, claims, installations, lists, objects, roles
from .arena import Arena
from .figures import Figures

RACES = {
    race.__name__: race
    for race in (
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


def run(tarball, names, rounds, milliseconds):
    figures = Figures(has_targets=not milliseconds)
    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(Path(folder), tarball.resolve(), rounds)
        for name in names:
            print(f"{name}, with {milliseconds} ms added to each round trip", flush=True)
            RACES[name](arena, figures, milliseconds / 1000)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tarball", type=Path)
    parser.add_argument("--only", nargs="+", choices=RACES, help="these races, and no chart")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    near = run(options.tarball, options.only or RACES, options.rounds, 0)
    print(f"\nOn loopback, medians of {options.rounds}:\n\n{near.table()}\n")
    if not options.only:
        CHART.write_text(chart.draw(near))
    far = run(options.tarball, options.only or RACES, 1, FAR_MILLISECONDS)
    print(f"\nWith {FAR_MILLISECONDS} ms added to each round trip, one run:\n\n{far.table()}")
    if misses := near.misses():
        sys.exit(f"\nMissed: {'; '.join(misses)}.")


main()
