import warnings

import numpy as np
import pytest
from scipy import optimize, stats

from benchmarks import measure_rates as rates
from neurodx.stats.differences import in_deviations
from neurodx.stats.mixed import growth
from neurodx.stats.trials import people_per_arm


def simulated(measures, people, schedule, spread=(1, 0.5), seed=0):
    rng = np.random.default_rng(seed)
    return rates.followed(rng, measures, people, rates.SCHEDULES[schedule], spread)


def by_whole_matrices(values, years, owners):
    """REML by a general optimiser: the slope, and the variance of a year's change."""
    X, same = np.c_[np.ones(len(years)), years], owners[:, None] == owners

    def fit(roots):
        factor = np.array([[roots[0], 0], roots[1:3]])
        V = X @ factor @ factor.T @ X.T * same + roots[3] ** 2 * np.eye(len(X))
        weighted = np.linalg.solve(V, X)
        line = np.linalg.solve(X.T @ weighted, values @ weighted)
        left = values - X @ line
        sizes = np.linalg.slogdet(V)[1] + np.linalg.slogdet(X.T @ weighted)[1]
        return sizes + left @ np.linalg.solve(V, left), line[1]

    roots = optimize.minimize(lambda roots: fit(roots)[0], [2, 0, 0.5, 1]).x
    return fit(roots)[1], roots[1] ** 2 + roots[2] ** 2 + 2 * roots[3] ** 2


@pytest.mark.parametrize("spread", [(1, 0.5), (0, 1)], ids=["inside", "on the boundary"])
def test_it_finds_the_optimum_with_gaps_and_single_visits(spread):
    values, years, owners = simulated(4, 14, "one to six visits", spread)
    values[np.random.default_rng(1).random(values.shape) < 0.1] = np.nan
    fit = growth(values, years, owners)
    for row, *ours in zip(values, fit.slope.value, fit.change.variance, strict=True):
        known = ~np.isnan(row)
        expected = by_whole_matrices(row[known], years[known], owners[known])
        assert ours[0] == pytest.approx(expected[0], abs=1e-3)
        # On the boundary, the variance of a change is freed of the bound's bias.
        assert ours[1] == pytest.approx(expected[1], rel=2e-3 if spread[0] else 0.2)


@pytest.mark.slow
def test_it_agrees_with_statsmodels():
    from statsmodels.regression.mixed_linear_model import MixedLM

    values, years, owners = simulated(3, 150, "one to six visits")
    fit, X = growth(values, years, owners), np.c_[np.ones(len(years)), years]
    for at, row in enumerate(values):
        with warnings.catch_warnings(action="ignore"):
            theirs = MixedLM(row, X, owners, X).fit()
        assert fit.slope.value[at] == pytest.approx(theirs.fe_params[1], abs=1e-4)
        assert fit.slope.error[at] == pytest.approx(theirs.bse_fe[1], rel=0.01)
        variance = theirs.cov_re[1, 1] + 2 * theirs.scale
        assert fit.change.variance[at] == pytest.approx(variance, rel=1e-3)


def test_two_visits_a_year_apart_give_the_paired_test_and_the_plain_srm():
    rng = np.random.default_rng(0)
    values, years, owners = rates.followed(rng, 20, 9, lambda _: np.array([0, 1.0]), (1, 0.5))
    fit, changes = growth(values, years, owners), values[:, 1::2] - values[:, ::2]
    assert fit.slope.p_value == pytest.approx(stats.ttest_1samp(changes, 0, 1).pvalue, rel=1e-3)
    srm = changes.mean(axis=1) / changes.std(axis=1, ddof=1)
    assert in_deviations(fit.slope, fit.change).value == pytest.approx(srm, rel=1e-3)
    # They cannot tell what another interval would give, so the worst is taken.
    assert growth(values, years, owners, 0.5).change.variance == pytest.approx(fit.change.variance)
    longer = growth(values, years, owners, 2)
    assert longer.change.variance == pytest.approx(4 * fit.change.variance)
    assert longer.stretch == pytest.approx(2)


def test_units_and_company_change_nothing():
    values, years, owners = simulated(6, 20, "erratic visits")
    alone = growth(values[:1], years, owners)
    scaled = growth(1e-9 * (values + 1e4), 365 * years, owners, 365)
    assert 365e9 * scaled.slope.value[0] == pytest.approx(alone.slope.value[0])
    assert 1e18 * scaled.change.variance[0] == pytest.approx(alone.change.variance[0])


@pytest.mark.filterwarnings("error")
def test_constants_gaps_and_exact_lines():
    _, years, owners = simulated(1, 8, "three visits")
    few = np.where(owners < 2, years, np.nan)
    values = np.array([0.1 * owners, np.nan * years, few, 3 * years + owners, owners * years])
    fit = growth(values, years, owners)
    assert np.allclose(fit.slope.value, [np.nan] * 3 + [3, 3.5], equal_nan=True)
    assert fit.change.variance[-1] == pytest.approx(np.var(range(8), ddof=1), rel=1e-3)


def test_people_per_arm_give_the_power_of_a_t_test():
    for effect in (0.1, 0.5, 1.2):
        sizes = people_per_arm(effect, 0.8) - np.array([1, 0])
        freedom, shift = 2 * sizes - 2, effect * np.sqrt(sizes / 2)
        too_few, enough = stats.nct.sf(stats.t.isf(0.025, freedom), freedom, shift)
        assert too_few < 0.8 <= enough


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting", [(12, "one to six visits", (1, 0.5)), (8, "two visits", (0, 1))]
)
def test_intervals_miss_seldom(setting):
    found = rates.miss_rates(rates.slope_misses, setting, 4000, designs=10)
    assert all(0.02 < rate < 0.065 for rate in found.values())


@pytest.mark.parametrize("spread", [(1, 0.5), (0.4, 1)])
def test_a_trial_of_that_size_has_its_power(spread):
    assert rates.power(40, "three visits", spread, pilots=401) == pytest.approx(0.8, abs=0.05)


def test_picking_the_best_of_many_is_allowed_for():
    truth, seen, corrected = rates.picking(60, [0.5] * 40, studies=12)
    assert seen > truth + 0.2
    assert corrected == pytest.approx(truth, abs=0.08)
    _, seen, corrected = rates.picking(60, [1.5] + [0] * 9, studies=3)
    assert corrected == pytest.approx(seen, rel=0.05)
