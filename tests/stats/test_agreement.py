import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from neurodx.reporting.figures.agreement import bland_altman
from neurodx.stats.agreement import agreement, limits_of_agreement

SHROUT_AND_FLEISS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)


def retests(shape, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(50, 2, (*shape[:-1], 1)) + rng.normal(size=shape) + np.arange(shape[-1]) / 2


def test_the_table_of_shrout_and_fleiss():
    found = agreement(SHROUT_AND_FLEISS)
    assert np.round([*found.icc, found.sem, found.mdc], 2).tolist() == [0.29, 0.02, 0.76, 2.5, 6.94]


@pytest.mark.slow
def test_it_agrees_with_pingouin(monkeypatch):
    pingouin = pytest.importorskip("pingouin")
    monkeypatch.setattr("pingouin.utils.options", {"round": None})
    values = retests((4, 15, 3))
    for table, *ours in zip(values, *agreement(values).icc, strict=True):
        rows = pd.DataFrame(table).stack().rename_axis(["person", "trial"]).reset_index(name="y")
        theirs = pingouin.intraclass_corr(rows, "person", "trial", "y").iloc[1]
        assert ours == pytest.approx([theirs["ICC"], *theirs["CI95"]])


def test_unequal_numbers_give_the_variances_of_fitting_constants():
    values = retests((12, 4))
    values[:5, 2:] = values[5:7, 0] = np.nan
    person, occasion = np.nonzero(~np.isnan(values))
    y, people, occasions = values[person, occasion], np.eye(12)[person], np.eye(4)[occasion]

    def residual(X):
        return np.eye(len(y)) - X @ np.linalg.pinv(X)

    full = residual(np.hstack([people, occasions]))
    error = y @ full @ y / full.trace()

    def variance(own, other):
        gained = residual(other) - full
        return (y @ gained @ y - error * gained.trace()) / (own.T @ gained @ own).trace()

    between, shift = variance(people, occasions), variance(occasions, people)
    found = agreement(values)
    assert found.icc.value == pytest.approx(between / (between + shift + error))
    assert found.sem == pytest.approx(np.sqrt(shift + error))


def test_a_weight_counts_a_person_so_often_and_one_value_not_at_all():
    values, weights = retests((6, 3)), np.array([2, 1, 0, 3, 1, 1])
    values[0, 2] = values[5, 1:] = np.nan
    weighted, copied = agreement(values, weights), agreement(values[:5].repeat(weights[:5], 0))
    assert [*weighted.icc, weighted.sem] == pytest.approx([*copied.icc, copied.sem])
    assert weighted.people == 7


@pytest.mark.filterwarnings("error")
def test_constants_copies_and_gaps():
    same = np.tile(np.arange(5)[:, None] / 7, 3)
    found = agreement(np.array([np.full((5, 3), 0.1), same, np.full((5, 3), np.nan)]))
    assert np.allclose(found.icc, [[np.nan, 1, np.nan]] * 3, equal_nan=True)
    assert np.allclose(found.sem, [0, 0, np.nan], equal_nan=True)


def test_limits_of_agreement_and_their_plot():
    first, second = retests((30, 2)).T
    changes = second - first
    limits = limits_of_agreement(np.append(changes, np.nan))
    expected = changes.mean() + np.array([0, -1.96, 1.96]) * changes.std(ddof=1)
    assert limits == pytest.approx(expected, abs=1e-3)
    axes = Figure().subplots()
    bland_altman(axes, first, second, limits)
    assert np.allclose(axes.collections[0].get_offsets().T, [(first + second) / 2, changes])
    assert [line.get_ydata()[0] for line in axes.lines] == [0, *limits]
