import copy

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import ExtraTreesClassifier

from neurodx.models.ensemble import EnsembleClassifier
from neurodx.models.trees import BalancedTrees


def test_it_answers_as_scikit_learns_forest_does():
    X, y = load_wine(return_X_y=True)
    forest = ExtraTreesClassifier(200, min_samples_leaf=5, class_weight="balanced", random_state=0)
    expected = forest.fit(X[::2], y[::2]).predict_proba(X)
    found = BalancedTrees(random_state=0).fit(X[::2], y[::2]).predict_proba(X)
    assert abs(found - expected).mean() < 0.03


def test_neither_a_long_recording_nor_a_large_class_weighs_more():
    groups = np.repeat(np.arange(30), [90] * 10 + [10] * 10 + [4] * 10)
    X, y = (groups < 10).astype(float)[:, None], (groups >= 20).astype(int)
    model = BalancedTrees(2, 5, random_state=0).fit(X, y, groups)
    np.testing.assert_allclose(model.predict_proba([[0.0]]), [[1 / 3, 2 / 3]], atol=0.01)


@pytest.mark.parametrize("kind", [BalancedTrees, EnsembleClassifier])
@pytest.mark.parametrize("by", ["groups", "clusters"])
def test_out_of_fold_answers_come_from_parts_that_saw_nobody_alike(kind, by):
    random, alike = np.random.default_rng(0), np.repeat(np.arange(80), 6)
    X = random.normal(size=(80, 8))[alike] + random.normal(0, 0.01, (480, 8))
    model = kind(random_state=0).fit(X, alike % 2, **{by: alike})
    assert model.score(X, alike % 2) > 0.8
    assert np.mean(model.out_of_fold_proba().argmax(axis=1) == alike % 2) < 0.67
    assert "out_of_fold_" not in vars(copy.deepcopy(model))
