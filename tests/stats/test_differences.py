import numpy as np
import pytest
from scipy import stats

from benchmarks import measure_rates as rates
from neurodx.stats.differences import difference, holm, mean_of


@pytest.fixture
def study():
    rng = np.random.default_rng(0)
    patient = np.arange(40) < 15
    age = rng.normal(60 + 5 * patient, 8)
    values = rng.normal(patient + 0.1 * age, 1 + patient, (5, 40))
    values[rng.random(values.shape) < 0.1] = np.nan
    return values, patient, age


def test_welch_and_hedges_as_in_the_textbook(study):
    values, patient, _ = study
    found = difference(values, patient)
    for row, p_value, low, g in zip(
        values, found.effect.p_value, found.effect.interval().low, found.g.value, strict=True
    ):
        a, b = (row[who & ~np.isnan(row)] for who in (patient, ~patient))
        welch, freedom = stats.ttest_ind(a, b, equal_var=False), len(a) + len(b) - 2
        assert (p_value, low) == pytest.approx((welch.pvalue, welch.confidence_interval().low))
        pooled = np.sqrt((len(a) * a.var() + len(b) * b.var()) / freedom)
        unbiasing = 1 - 3 / (4 * freedom - 1)
        assert g == pytest.approx((a.mean() - b.mean()) / pooled * unbiasing, rel=1e-4)


def test_the_interval_of_g_agrees_with_p_and_turns_with_the_groups():
    values, first = np.random.default_rng(1).normal(size=(300, 12)), np.arange(12) < 4
    found, turned = difference(values + first, first), difference(values + first, ~first)
    _, low, high = found.g
    assert (((low > 0) | (high < 0)) == (found.effect.p_value < 0.05)).all()
    assert np.allclose(turned.g, -np.array([found.g.value, high, low]))


def test_adjusting_is_least_squares(study):
    values, patient, age = study
    found = difference(values, patient, age[:, None])
    for row, effect, variance in zip(
        values, found.effect.value, found.spread.variance, strict=True
    ):
        who = ~np.isnan(row)
        line, squares, *_ = np.linalg.lstsq(np.c_[patient, age, np.ones(40)][who], row[who])
        assert (effect, variance) == pytest.approx((line[0], squares[0] / (who.sum() - 3)))


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_estimated_is_missing(study):
    values, patient, _ = study
    values[0], values[1], values[2, 2:15] = 0.1, 0.1 + patient, np.nan
    assert np.isnan(difference(values, patient).g.value).tolist() == [True] * 3 + [False] * 2
    assert np.isnan(difference(values, patient, 3.0 * patient[:, None]).g.value).all()


def test_the_paired_test_and_holm(study):
    changes = study[0]
    expected = stats.ttest_1samp(changes, 0, axis=1, nan_policy="omit").pvalue
    assert mean_of(changes).p_value == pytest.approx(expected)
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert np.allclose(corrected, [0.09, np.nan, 0.04, 0.09, 0.9], equal_nan=True)


@pytest.mark.parametrize(
    ("simulation", "setting"),
    [
        (rates.g_misses, ((5, 20), 3, 0.8)),
        (rates.g_misses, ((20, 5), 1, 2)),
        (rates.icc_misses, (5, 2, 0.6, 0)),
        (rates.icc_misses, (12, 12, 0.95, 0.7)),
    ],
)
def test_intervals_miss_seldom(simulation, setting):
    assert all(0.02 < rate < 0.065 for rate in rates.miss_rates(simulation, setting, 6000).values())
