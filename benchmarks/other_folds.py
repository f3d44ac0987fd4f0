"""The leads of docs/results.md again, on more and other folds, over the best peer of each kind."""

from benchmarks import accuracy
from benchmarks.accuracy import BEST, RULES, STORED, TWELVE, table

__all__ = ["measure", "table"]

REPEATS, SEED = 10, 1000


def measure(folder):
    methods = BEST, RULES, "MiniRocket", "forest on summaries"
    stored = STORED.with_name("other_folds.json")
    return accuracy.measure(folder, methods, TWELVE, (REPEATS, SEED), stored)
