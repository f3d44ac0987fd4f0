"""Kernel ridges with more rows than centres."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from neurodx.models.ensemble.ridges import MOST_CENTRES, PENALTIES, Ridges


@pytest.mark.parametrize("seed", range(4))
def test_a_straight_kernel_of_low_rank_gives_the_plain_ridge(seed):
    random = np.random.default_rng(seed)
    X = random.standard_t(3, size=(MOST_CENTRES + 20, 100)).clip(-6, 6)
    y, emphasis = X[:, 0] + random.normal(size=len(X)), 0.3 ** np.arange(100)
    ridges = Ridges.least_squares(X, y[:, None], np.ones(len(X)), emphasis[None])
    inputs = np.column_stack([X * np.sqrt(emphasis), np.ones(len(X))])
    for penalty, scores in zip(PENALTIES, ridges.scores(X), strict=False):
        expected = Ridge(penalty, fit_intercept=False).fit(inputs, y).predict(inputs)
        assert scores[:, 0] == pytest.approx(expected, abs=0.05)
