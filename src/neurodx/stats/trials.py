"""The size of a trial, and what to expect of the endpoint that looked best."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from neurodx.stats.intervals import Z
from neurodx.stats.mixed import Growth

FOLDS, REPEATS = 3, 200  # With more folds the estimate is no truer, and scatters more.
LEAST_VARIANCE = 0.1  # that a fold's people can leave, as a share of everyone's


def people_per_arm(effect: Any, power: float) -> Any:
    """For a two-sided t-test at 5% of arms that differ by `effect` SDs, by Guenther's formula."""
    with np.errstate(divide="ignore"):
        return np.maximum(np.ceil(2 * (Z + ndtri(power)) ** 2 / np.square(effect) + Z**2 / 4), 2)


def srm_after_picking(fit: Growth, among: np.ndarray) -> float:
    """The size to expect of the largest SRM `among` these measures, which luck has helped.

    The picking is cross-validated: most people pick a measure, and the others say how much it
    changes. Each person's part in the estimates is known, so nothing is fitted again.
    """
    deviations = np.sqrt(fit.change.variance[among])
    srm, people = fit.slope.value[among] / deviations, fit.slope_errors.shape[1]
    folds = np.tile(np.arange(people) % FOLDS, (REPEATS, 1))
    folds = np.random.default_rng(0).permuted(folds, axis=1)
    held_out = np.vstack([folds == fold for fold in range(min(FOLDS, people))]).astype(float)
    share = held_out.mean(axis=1, keepdims=True)
    # Split × measure: what the held-out people add to the slope and the variance, in SDs.
    of_slope = held_out @ fit.slope_errors[among].T / deviations
    of_variance = held_out @ fit.change_errors[among].T / deviations**2
    slopes = srm - of_slope / (1 - share)
    variances = np.maximum(1 - of_variance / (1 - share), LEAST_VARIANCE)
    picks = np.arange(len(share)), (slopes**2 / variances).argmax(axis=1)
    changes = (np.sign(slopes) * (srm + of_slope / share) / np.sqrt(variances))[picks]
    spreads = ((1 + of_variance / share) / variances)[picks]
    return float(np.clip(changes.mean() / np.sqrt(spreads.mean()), 0, np.abs(srm).max()))
