"""What the benchmark finds, and how it is printed."""

import statistics
from collections import defaultdict
from typing import NamedTuple

OURS = "slipway"


class Sample(NamedTuple):
    amount: float
    requests: float | None = None


class Row(NamedTuple):
    work: str
    peer: str
    unit: str = "ms"
    # The targets: how many times ours the peer takes, and the most that ours may.
    least_ratio: float | None = None
    most: float | None = None


class Figures:
    def __init__(self, has_targets):
        self.has_targets = has_targets
        self.samples = defaultdict(lambda: defaultdict(list))
        # Ours against another of ours, or against a floor: (what, ratio, the most it may be).
        self.bounds = []

    def add(self, row, who, sample):
        print(f"  {row.work}, {who}: {number(sample.amount)} {row.unit}", flush=True)
        self.samples[row][who].append(sample)

    def median(self, row, who=OURS):
        return statistics.median(sample.amount for sample in self.samples[row][who])

    def ratio(self, row):
        return self.median(row, row.peer) / self.median(row)

    def bound(self, what, ratio, most):
        if self.has_targets:
            self.bounds.append((what, ratio, most))

    def misses(self):
        rows = [row.work for row in self.samples if not self._holds(row)]
        return rows + [what for what, ratio, most in self.bounds if ratio > most]

    def table(self):
        lines = [["Work", "Slipway", "Peer", "The peer is", "Ratio", "Requests", "Target"]]
        lines += [["---"] * len(lines[0]), *map(self._cells, self.samples)]
        lines += [
            [what, "", "", "", number(ratio), "", f"{most:g} or less"]
            for what, ratio, most in self.bounds
        ]
        shown = None if self.has_targets else -1
        return "\n".join(f"| {' | '.join(cells[:shown])} |" for cells in lines)

    def _holds(self, row):
        is_ahead = not row.least_ratio or self.ratio(row) >= row.least_ratio
        return is_ahead and (not row.most or self.median(row) <= row.most)

    def _cells(self, row):
        sides = self.samples[row]
        ours, peer = (
            f"{number(self.median(row, who))} {row.unit}" if who in sides else ""
            for who in (OURS, row.peer)
        )
        counts = [[it.requests for it in sides[who]] for who in (OURS, row.peer) if who in sides]
        requests = " : ".join(f"{statistics.median(it):,.0f}" for it in counts if None not in it)
        target = f"{row.least_ratio:g} or more" if row.least_ratio else ""
        target += f"{row.most:g} {row.unit} or less" if row.most else ""
        ratio = number(self.ratio(row)) if peer else ""
        return [row.work, ours, peer, row.peer, ratio, requests, target]


def number(amount):
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.1f}"
