"""The merging operators and the classifier, against a walk over all models. Random data."""

import random
import tracemalloc
from itertools import islice, product

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.timing import Comparison, seconds, side_by_side, table
from neurodx import PSMergeClassifier, merge, ps_merge


def random_profile(variables, bases, sizes):
    rng = random.Random(0)

    def clause():
        chosen = rng.sample(range(1, variables + 1), rng.randint(1, 3))
        return [variable * rng.choice((1, -1)) for variable in chosen]

    return [[clause() for _ in range(rng.randint(*sizes))] for _ in range(bases)]


def walk(bases, variables, share):
    """Seconds to score every model by the definition, scaled up from one in `share` of them."""
    models = list(islice(product((False, True), repeat=variables), 0, None, share))

    def score(model):
        return sum(
            sum(any(model[abs(lit) - 1] == (lit > 0) for lit in clause) for clause in base)
            / len(base)
            for base in bases
        )

    return seconds(lambda: max(map(score, models))) * 2**variables / len(models)


def operator():
    small, large = random_profile(20, 50, (1, 10)), random_profile(200, 50, (5, 30))
    ps_merge(small, method="solver")  # imports OR-Tools
    return [
        Comparison(
            "`ps_merge`, 20 variables, 50 bases",
            [seconds(lambda: ps_merge(small).models) for _ in range(5)],
            [walk(small, 20, share=127)],
            against="literal enumeration",
            target="under 1 s; 100×",
            note="baseline scaled from 1 model in 127",
        ),
        Comparison(
            "`ps_merge`, 200 variables, 50 bases",
            [seconds(lambda: ps_merge(large).models)],
            note=f"{sum(map(len, large))} clauses; the score and all best models",
        ),
    ]


def consistent_profile(variables, bases, clauses):
    """Each base holds in a model of its own."""
    rng = random.Random(0)

    def base():
        truth = [number * rng.choice((1, -1)) for number in range(1, variables + 1)]
        chosen = (rng.sample(truth, rng.randint(1, 3)) for _ in range(clauses))
        return [[true, *(lit * rng.choice((1, -1)) for lit in rest)] for true, *rest in chosen]

    return [base() for _ in range(bases)]


def walk_distances(bases, variables, aggregate, share):
    """Seconds to list each base's models, and to measure every model against all of them."""
    believed = []

    def holds(base, model):
        return all(any((model >> abs(lit) - 1 & 1) == (lit > 0) for lit in c) for c in base)

    def list_models():
        believed.extend([m for m in range(2**variables) if holds(base, m)] for base in bases)

    def score(model):
        return aggregate([min((model ^ m).bit_count() for m in each) for each in believed])

    models = range(0, 2**variables, share)
    listing = seconds(list_models)
    return listing + seconds(lambda: min(map(score, models))) * 2**variables / len(models)


def distance(name, aggregate):
    bases = consistent_profile(16, 10, clauses=20)
    return Comparison(
        f"`merge` by {name}, 16 variables, 10 bases",
        [seconds(lambda: merge(bases, name).models) for _ in range(5)],
        [walk_distances(bases, 16, aggregate, share=127)],
        against="literal enumeration",
        target="100×",
        note="baseline scaled from 1 model in 127",
    )


def distances():
    aggregates = {"sum": sum, "max": max, "gmax": lambda each: sorted(each, reverse=True)}
    return [distance(name, aggregate) for name, aggregate in aggregates.items()]


def thirteen_attributes(rng):
    X, y = rng.integers(0, 2, (15_160, 13)), rng.integers(0, 2, 15_160)
    train, test = slice(10_302), slice(10_302, None)
    signs = np.column_stack([1 - 2 * X, 2 * y - 1])[train]
    bases = (signs * np.arange(1, 15))[:, None].tolist()
    return Comparison(
        "`PSMergeClassifier`, 13 attributes: fit 10,302 records, predict 4,858",
        [
            seconds(lambda: PSMergeClassifier(ties="last").fit(X[train], y[train]).predict(X[test]))
            for _ in range(5)
        ],
        [walk(bases, 14, share=63)],
        against="literal enumeration",
        target="1000×",
        note="baseline is the training merge alone, scaled from 1 model in 63",
    )


def million_records(X, y):
    tracemalloc.start()
    PSMergeClassifier().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return side_by_side(
        "`PSMergeClassifier.fit`, 1,000,000 × 200",
        lambda: PSMergeClassifier().fit(X, y),
        lambda: np.unique(np.packbits(X, axis=1).view("V25")),
        against="`np.packbits` and `np.unique`",
        target="0.2× or more; under 2 GB",
        note=f"allocates {peak / 1e9:.2f} GB at most, beside the input's {X.nbytes / 1e9:.1f} GB",
    )


def back_off(X, y, size=100_000):
    model = PSMergeClassifier().fit(X[:size], y[:size])
    neighbour = KNeighborsClassifier(1, algorithm="brute").fit(X[:size].astype("f4"), y[:size])
    return Comparison(
        "Back-off, 100,000 unseen records × 100,000 patterns of 200 bits",
        [seconds(lambda: model.predict(X[-size:]))],
        [10 * seconds(lambda: neighbour.predict(X[-size // 10 :].astype("f4")))],
        against="scikit-learn's nearest neighbour",
        target="under 60 s",
        note="baseline scaled from a tenth of the records; it finds one neighbour, and no ties",
    )


def measure() -> list[Comparison]:
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 2, (1_000_000, 200), dtype=np.uint8), rng.integers(0, 2, 1_000_000)
    return [
        *operator(),
        *distances(),
        thirteen_attributes(rng),
        million_records(X, y),
        back_off(X, y),
    ]


if __name__ == "__main__":
    print(table(measure()))
