import random
import subprocess
import sys
from fractions import Fraction
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from neurodx import ps_merge
from neurodx.logic import MergeError, OutOfTime, TooManyModels, Unsatisfiable

both_methods = pytest.mark.parametrize("method", ["enumerate", "solver"])


def holds(clause, model):
    return any(model[abs(literal) - 1] == (literal > 0) for literal in clause)


def score_of(bases, model):
    return sum(Fraction(sum(holds(c, model) for c in base), len(base)) for base in bases)


def by_definition(bases, constraint=()):
    width = max((abs(lit) for cnf in [*bases, constraint] for c in cnf for lit in c), default=0)
    scores = {
        model: score_of(bases, model)
        for model in product((False, True), repeat=width)
        if all(holds(clause, model) for clause in constraint)
    }
    best = max(scores.values(), default=None)
    return [model for model, score in scores.items() if score == best], best


def random_cnf(rng, width, clauses, lengths=(1, 2, 3)):
    return [
        [rng.choice((1, -1)) * rng.randint(1, width) for _ in range(rng.choice(lengths))]
        for _ in range(clauses)
    ]


@both_methods
@pytest.mark.parametrize(
    ("bases", "constraint", "models", "score"),
    [
        ([[[1, 3], [-2]], [[-1], [2, 3], [-2, -3]], [[1], [2], [3]]], None, ["001", "101"], "7/3"),
        (
            [[[1], [2], [3]], [[1], [2], [3]], [[-1], [-2], [-3], [-4]], [[2], [3], [-4]]],
            [[-1, -2, 4], [-1, -3, 4], [-2, -3, 4]],
            ["1111"],
            "8/3",
        ),
        ([[[1]], [[-1], [2], [3]]], None, ["111"], "5/3"),
        ([[[1], [-1]]], None, ["0", "1"], "1/2"),
        ([[[1], [1], [-1]]], None, ["1"], "2/3"),
        ([[[1]], [[-1]], [[-1]]], None, ["0"], "2"),
        ([[[2], []]], None, ["01", "11"], "1/2"),
        ([[[]]], None, [""], "0"),
    ],
)
def test_worked_cases(bases, constraint, models, score, method):
    merged = ps_merge(bases, constraint=constraint, method=method)
    assert merged.models == [tuple(bit == "1" for bit in model) for model in models]
    assert merged.score == Fraction(score)


@both_methods
def test_random_profiles_follow_the_definition(method):
    rng = random.Random(0)
    for _ in range(150):
        width = rng.randint(1, 7)
        bases = [random_cnf(rng, width, rng.randint(1, 6)) for _ in range(rng.randint(1, 6))]
        constraint = random_cnf(rng, width, rng.randint(0, 4))
        models, score = by_definition(bases, constraint)
        if not models:
            with pytest.raises(Unsatisfiable):
                ps_merge(bases, constraint, method=method)
            continue
        merged = ps_merge(bases, constraint, method=method)
        assert (merged.models, merged.score) == (models, score)
        assert sorted(merged) == models


@both_methods
def test_weights_beyond_64_bits_stay_exact(method):
    primes = [p for p in range(2, 110) if all(p % d for d in range(2, p))]
    for seed in range(3):
        rng = random.Random(seed)
        bases = [random_cnf(rng, 6, size) for size in primes]
        merged = ps_merge(bases, method=method)
        assert (merged.models, merged.score) == by_definition(bases)


def test_the_solver_carries_between_digits(monkeypatch):
    monkeypatch.setattr("neurodx.logic.solver.SUM_BITS", 8)
    rng = random.Random(1)
    for _ in range(25):
        bases = [random_cnf(rng, 5, size) for size in (3, 4, 5, 7, 11)]
        merged = ps_merge(bases, method="solver")
        assert (merged.models, merged.score) == by_definition(bases)


def test_both_methods_agree_on_twenty_variables():
    rng = random.Random(2)
    bases = [random_cnf(rng, 20, rng.randint(1, 10)) for _ in range(50)]
    ours, theirs = (ps_merge(bases, method=method) for method in ("enumerate", "solver"))
    assert (ours.models, ours.score) == (theirs.models, theirs.score)


def test_hundreds_of_variables():
    votes = np.random.default_rng(0).choice([-1, 1], size=(9, 300))
    merged = ps_merge((votes * np.arange(1, 301))[:, :, None])
    assert merged.models == [tuple(votes.sum(axis=0) > 0)]
    assert merged.score == Fraction(int(((9 + abs(votes.sum(axis=0))) // 2).sum()), 300)


@both_methods
def test_lists_more_than_ten_thousand_models(method):
    assert len(set(ps_merge([[list(range(1, 15))]], method=method).models)) == 2**14 - 1


@both_methods
def test_too_many_models_are_never_cut_silently(method):
    bases = [[list(range(2, 12))]]
    assert len(ps_merge(bases, method=method, max_models=2046).models) == 2046
    merged = ps_merge(bases, method=method, max_models=2045)
    with pytest.raises(TooManyModels, match="More than 2,045"):
        _ = merged.models
    assert (sorted(merged), merged.score) == by_definition(bases)


@pytest.mark.parametrize("clause", [[200], list(range(1, 201))])
def test_iterates_over_more_models_than_could_be_counted(clause):
    some = set(islice(ps_merge([[clause]]), 600))
    assert len(some) == 600
    assert all(len(model) == 200 and holds(clause, model) for model in some)


@pytest.mark.parametrize(
    ("bases", "settings", "message"),
    [
        ([], {}, "profile is empty"),
        ([[[1]], []], {}, "Base 2 is empty"),
        ([[[1], [2, 0]]], {}, "Base 1, clause 2: 0 is not a literal"),
        ([[[1]]], {"constraint": [[0]]}, "The constraint, clause 1: 0"),
        ([[[1.5]]], {}, "1.5 is not a literal"),
        ([[[True]]], {}, "True is not a literal"),
        ([[1, 2]], {}, "clause 1 must be a list of literals"),
        ([[[10**9]]], {}, "up to 1,000,000"),
        ([[[1]]], {"constraint": [[]]}, "unsatisfiable"),
        ([[[1]]], {"method": "guess"}, "not known"),
        ([[[1]]], {"max_models": 0}, "at least 1"),
        ([[list(range(1, 30))]], {"method": "enumerate"}, "24 variables at most"),
    ],
)
def test_bad_input_is_named(bases, settings, message):
    with pytest.raises(MergeError, match=message):
        ps_merge(bases, **settings)


@pytest.mark.parametrize(("width", "limit"), [(20, 0), (300, 0.3)])
def test_a_time_limit_that_runs_out_is_an_error(width, limit):
    rng = random.Random(0)
    bases = [random_cnf(rng, width, 60, lengths=[3]) for _ in range(50)]
    with pytest.raises(OutOfTime, match="time limit"):
        ps_merge(bases, time_limit=limit)


def test_a_small_merge_imports_no_solver():
    code = "import sys, neurodx; neurodx.ps_merge([[[1]]]); assert 'ortools' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_without_or_tools_a_large_merge_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools", None)
    with pytest.raises(MergeError, match=r"neurodx\[solver\]"):
        ps_merge([[list(range(1, 30))]])


@pytest.mark.slow
def test_ctrl_c_is_a_keyboard_interrupt_during_a_solve_and_after_it():
    code = """
import random, signal, threading, time
from neurodx import ps_merge
from tests.logic.test_ps_merge import random_cnf

rng = random.Random(0)
hard = [random_cnf(rng, 300, 60, lengths=[3]) for _ in range(50)]
ps_merge([[[1]]], method="solver").models
for work in lambda: [time.sleep(0.05) for _ in range(600)], lambda: ps_merge(hard, time_limit=None):
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    try:
        work()
    except KeyboardInterrupt:
        print("interrupted")
"""
    root = Path(__file__).parents[2]
    said = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True, timeout=100)
    assert said.split() == ["interrupted"] * 2
