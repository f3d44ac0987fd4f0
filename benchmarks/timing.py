"""Timing of two ways to do the same work, in turns, so that both see the same machine."""

import statistics
import time
from dataclasses import dataclass
from importlib import import_module

from joblib.externals.loky import get_reusable_executor


@dataclass
class Comparison:
    """Seconds of each round. Without a baseline the figure is a time, and not a ratio."""

    work: str
    ours: list[float]
    baseline: list[float] | None = None
    against: str = ""
    target: str = ""
    note: str = ""

    def cells(self):
        if not self.baseline:
            return [self.work, spread(self.ours), "", "", self.target, self.note]
        ratio = statistics.median(self.baseline) / statistics.median(self.ours)
        against = f"{spread(self.baseline)}, {self.against}"
        shown = f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
        return [self.work, spread(self.ours), against, shown, self.target, self.note]


def spread(times):
    extremes = f" ({min(times):.3g}–{max(times):.3g})" if len(times) > 1 else ""
    return f"{float(f'{statistics.median(times):.3g}'):,g} s{extremes}"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(work, ours, baseline, rounds=3, **details):
    pairs = [(seconds(ours), seconds(baseline)) for _ in range(rounds)]
    return Comparison(work, [a for a, _ in pairs], [b for _, b in pairs], **details)


def measured(name, parts=()):
    measure = import_module(f"benchmarks.{name}").measure
    comparisons = measure(parts) if parts else measure()
    get_reusable_executor().shutdown()  # or the process waits five minutes for idle workers
    return comparisons


def table(comparisons):
    header = ["Work", "neurodx, median (range)", "Baseline", "Ratio", "Target", "Note"]
    rows = [header, ["---"] * len(header), *(each.cells() for each in comparisons)]
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)
