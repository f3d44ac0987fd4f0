"""Σ, Max and GMax against their definitions, and as classifiers against PS-Merge."""

import random
from itertools import islice, product

import numpy as np
import pytest

from neurodx import PSMergeClassifier, merge
from neurodx.data.gait import GaitReader
from neurodx.logic import InconsistentBase, MergeError, Unsatisfiable
from tests.logic.test_ps_merge import both_methods, holds, random_cnf

AGGREGATES = {"sum": sum, "max": max, "gmax": lambda each: tuple(sorted(each, reverse=True))}
each_distance = pytest.mark.parametrize("operator", AGGREGATES)


def models_of(cnf, width):
    everything = product((False, True), repeat=width)
    return [model for model in everything if all(holds(clause, model) for clause in cnf)]


def by_definition(bases, operator, constraint=()):
    width = max(abs(lit) for cnf in [*bases, constraint] for clause in cnf for lit in clause)
    believed = [np.array(models_of(base, width)) for base in bases]
    scores = {
        model: AGGREGATES[operator]([int((each != model).sum(axis=1).min()) for each in believed])
        for model in models_of(constraint, width)
    }
    best = min(scores.values())
    return [model for model, score in scores.items() if score == best], best


def consistent_cnf(rng, width, most):
    while not models_of(cnf := random_cnf(rng, width, rng.randint(1, most), (1, 1, 2, 3)), width):
        pass
    return cnf


@both_methods
@pytest.mark.parametrize(
    ("operator", "models", "score"),
    [("sum", ["001", "101"], 2), ("max", ["011", "101", "110"], 1), ("gmax", ["101"], (1, 1, 0))],
)
def test_three_students_choose_their_courses(operator, models, score, method):
    bases = [[[1, 3], [-2]], [[-1], [2, 3], [-2, -3]], [[1], [2], [3]]]
    merged = merge(bases, operator, method=method)
    assert merged.models == [tuple(bit == "1" for bit in model) for model in models]
    assert merged.score == score


@each_distance
@pytest.mark.parametrize(("method", "profiles"), [("enumerate", 100), ("solver", 40)])
def test_random_profiles_follow_the_definition(operator, method, profiles, monkeypatch):
    monkeypatch.setattr("neurodx.logic.solver.MOST_REPEATS", 3)
    rng = random.Random(0)
    for _ in range(profiles):
        width = rng.randint(1, 7)
        bases = [consistent_cnf(rng, width, 6) for _ in range(rng.randint(1, 4))]
        bases += rng.choices(bases, k=rng.randint(0, 2))
        constraint = consistent_cnf(rng, width, 3) if rng.random() < 0.6 else []
        merged = merge(bases, operator, constraint, method=method)
        assert (merged.models, merged.score) == by_definition(bases, operator, constraint)
        assert sorted(merged) == merged.models


@each_distance
def test_both_methods_agree_on_sixteen_variables(operator):
    rng = random.Random(1)
    truths = [[rng.choice((1, -1)) * number for number in range(1, 17)] for _ in range(4)]
    bases = [[[lit, *rng.choices(range(1, 17), k=lit % 2)] for lit in each] for each in truths]
    ours, theirs = (merge(bases, operator, method=method) for method in ("enumerate", "solver"))
    assert (ours.models, ours.score) == (theirs.models, theirs.score)


def test_two_opposites_on_sixty_variables():
    bases = [[[sign * number] for number in range(1, 61)] for sign in (1, -1)]
    for operator, score in ("sum", 60), ("max", 30), ("gmax", (30, 30)):
        merged = merge(bases, operator)
        some = set(islice(merged, 300))
        assert (merged.score, len(some)) == (score, 300)
        assert operator == "sum" or {sum(model) for model in some} == {30}


@both_methods
@each_distance
def test_what_has_no_model_is_named(operator, method):
    for inconsistent in [[1], [-1, 2], [-2]], [[]]:
        with pytest.raises(InconsistentBase, match="Base 3 is inconsistent"):
            merge([[[1]], [[1]], inconsistent], operator, method=method)
    with pytest.raises(Unsatisfiable):
        merge([[[1]]], operator, [[2], [-2]], method=method)


def test_an_unknown_operator_is_named():
    with pytest.raises(MergeError, match="Known: ps, sum, max, gmax"):
        merge([[[1]]], "mean")


@pytest.mark.parametrize("records", [8, 40, 200])
def test_as_classifiers_sum_and_gmax_are_ps_merge_and_max_ties_on_any_conflict(records):
    """A record is the clause `its bits → its class`; a new record's bits are the constraint."""
    rng = np.random.default_rng(records)
    X = rng.integers(0, 2, (records, 3))
    y = (rng.random(records) < 0.25 + 0.5 * X[:, 0]).astype(int)
    bases = (np.column_stack([1 - 2 * X, 2 * y - 1]) * [1, 2, 3, 4])[:, None].tolist()
    classifier = PSMergeClassifier(ties="abstain").fit(X, y)
    for bits in product((0, 1), repeat=3):
        constraint = [[number if bit else -number] for number, bit in enumerate(bits, 1)]
        answers = {}
        for operator in "ps", *AGGREGATES:
            classes = [int(model[-1]) for model in merge(bases, operator, constraint).models]
            answers[operator] = classes[0] if len(classes) == 1 else -1
        assert answers["sum"] == answers["gmax"] == answers["ps"] == classifier.predict([bits])[0]
        unanimous = len(set(y[np.equal(X, bits).all(axis=1)])) == 1
        assert answers["max"] == (answers["ps"] if unanimous else -1)


def test_max_ties_on_most_real_strides_at_five_bits(public_data):
    """By the test above, Max answers only where a pattern was seen in one class alone."""
    cohort = GaitReader().read(public_data / "gaitndd")
    columns = cohort.values[:, [10, 7, 0, 1, 6]]  # the gait paper's five attributes
    patterns = (columns > np.nanmean(columns, axis=0)) @ 2 ** np.arange(5)
    healthy = cohort.labels[cohort.owners] == "control"
    tied = np.isin(patterns, patterns[healthy]) & np.isin(patterns, patterns[~healthy])
    assert tied.mean() > 0.9
