import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from neurodx.models.trees import BalancedTrees


def test_the_mean_of_the_passes_is_scikit_learns_forest():
    X, y = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3
    forest = ExtraTreesClassifier(12, min_samples_leaf=5, random_state=0)
    expected = forest.fit(X, y, np.full(60, 1 / 20)).predict_proba(X)
    passes = BalancedTrees(3, 4, random_state=0).fit(X, y).predict_passes(X)
    np.testing.assert_allclose(passes.mean(axis=0), expected, atol=1e-6)


def test_neither_a_long_recording_nor_a_large_class_weighs_more():
    groups = np.repeat([0, 1, 2], [90, 10, 4])
    X, y = (groups == 0).astype(float)[:, None], (groups == 2).astype(int)
    model = BalancedTrees(2, 2, random_state=0).fit(X, y, groups)
    np.testing.assert_allclose(model.predict_proba([[0.0]]), [[1 / 3, 2 / 3]], atol=1e-6)
