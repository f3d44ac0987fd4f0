import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier

from neurodx.models.ensemble.forest import LEAF, FlatForest


@pytest.mark.parametrize(("rows", "leaf"), [(7, 1), (64, 1), (300, 4)])
def test_each_node_holds_the_class_shares_of_the_rows_that_reach_it(rows, leaf):
    random = np.random.default_rng(rows)
    X, y = random.normal(size=(rows, 5)).astype(np.float32), np.arange(rows) % 3
    seen = random.random((3, rows)) < 0.8
    forest = FlatForest.grow(X, y, seen, 8, leaf, random)

    def walk(tree, node, members):
        shares = np.bincount(y[members], minlength=3) / len(members)
        np.testing.assert_allclose(forest.shares[node], shares, atol=1e-6)
        assert len(members) >= leaf
        if forest.children[node] == LEAF:
            found = forest.leaves(X, members, np.full(len(members), tree))
            assert (found == forest.shares[node]).all()
            return
        above = X[members, forest.features[node]] > forest.thresholds[node]
        walk(tree, forest.children[node], members[~above])
        walk(tree, forest.children[node] + 1, members[above])

    for tree, members in enumerate(seen):
        walk(tree, tree, np.flatnonzero(members))


def test_it_is_about_as_accurate_as_scikit_learns_extra_trees():
    X, y = load_digits(return_X_y=True)
    X, seen = X.astype(np.float32), np.ones((100, len(y[::5])), dtype=bool)
    forest = FlatForest.grow(X[::5], y[::5], seen, 8, 1, np.random.default_rng(0))
    rows, trees = np.indices((len(X), 100)).reshape(2, -1)
    answers = forest.leaves(X, rows, trees).reshape(len(X), 100, -1).mean(axis=1).argmax(axis=1)
    reference = ExtraTreesClassifier(random_state=0).fit(X[::5], y[::5]).score(X, y)
    assert np.mean(answers == y) > reference - 0.025
