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
    # The same for a distant server.
    far_least_ratio: float | None = None
    far_most: float | None = None
    is_in_chart: bool = False


class Figures:
    def __init__(self, is_far):
        self.is_far = is_far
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
        self.bounds.append((what, ratio, most))

    def misses(self):
        rows = [row.work for row in self.samples if not self._holds(row)]
        return rows + [what for what, ratio, most in self.bounds if ratio > most]

    def table(self):
        lines = [["Work", "Slipway", "Peer", "The peer is", "Ratio", "Requests", "Target"]]
        lines += [["---"] * len(lines[0]), *map(self._cells, self.samples)]
        lines += [
            [what, "", "", "", f"{ratio:.3g}", "", f"{most:g} or less"]
            for what, ratio, most in self.bounds
        ]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

    def _targets(self, row):
        return (row.far_least_ratio, row.far_most) if self.is_far else (row.least_ratio, row.most)

    def _holds(self, row):
        least_ratio, most = self._targets(row)
        is_ahead = not least_ratio or self.ratio(row) >= least_ratio
        return is_ahead and (not most or self.median(row) <= most)

    def _cells(self, row):
        sides = self.samples[row]
        ours, peer = (
            f"{number(self.median(row, who))} {row.unit}" if who in sides else ""
            for who in (OURS, row.peer)
        )
        counts = [[it.requests for it in sides[who]] for who in (OURS, row.peer) if who in sides]
        requests = " : ".join(f"{statistics.median(it):,.0f}" for it in counts if None not in it)
        least_ratio, most = self._targets(row)
        target = f"{least_ratio:g} or more" if least_ratio else ""
        target += f"{most:g} {row.unit} or less" if most else ""
        ratio = number(self.ratio(row)) if peer else ""
        return [row.work, ours, peer, row.peer, ratio, requests, target]


def number(amount):
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.1f}"
