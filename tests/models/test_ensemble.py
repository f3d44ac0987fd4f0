import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.utils.estimator_checks import check_estimator

from neurodx.data.cohort import Block
from neurodx.errors import UserError
from neurodx.models.ensemble import EnsembleClassifier
from neurodx.models.ensemble.ridges import MOST_CENTRES, PENALTIES, Ridges
from neurodx.models.influence import influential
from neurodx.models.swaps import Swaps
from neurodx.models.weights import balanced


def small(seed=0):
    return EnsembleClassifier(passes=4, trees_per_pass=10, random_state=seed)


def unreadable(model, X, starts):
    return model.predict_passes_and_unreadable(X, np.array(starts))[1]


def shifted(rng, sizes, columns, shift):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), columns))
    X[:, 0] += shift * y
    return X, y


@pytest.mark.slow
def test_it_keeps_the_contract_of_scikit_learn():
    check_estimator(EnsembleClassifier(2, 10), on_skip=None)


def test_the_ridges_agree_with_scikit_learn():
    X, y = shifted(np.random.default_rng(0), [20, 9, 6], 5, 1)
    new = X[:7] + 0.3
    ridges = Ridges.solve(X, y)
    root = np.sqrt(ridges.emphases[1])
    own, other = (np.exp(-cdist(a * root, X * root, "sqeuclidean") / 2) for a in (X, new))
    reference = KernelRidge(alpha=PENALTIES[1], kernel="precomputed")
    reference.fit(own, np.eye(3)[y] - 1 / 3, sample_weight=balanced(y)[y])
    np.testing.assert_allclose(ridges.scores(new)[3 * 3 + 1], reference.predict(other), atol=1e-3)


def test_it_learns_wine_from_thirty_samples_in_any_unit():
    X, y = load_wine(return_X_y=True)
    answers = small().fit(X[::6], y[::6]).predict(X)
    assert balanced_accuracy_score(y, answers) > 0.9
    for unit in 1e-30, 1e30:
        assert (small().fit(X[::6] * unit, y[::6]).predict(X * unit) == answers).mean() > 0.98


def test_it_finds_one_feature_among_hundreds():
    rng = np.random.default_rng(0)
    model = small().fit(*shifted(rng, [25, 25], 300, 2.5))
    assert model.score(*shifted(rng, [200, 200], 300, 2.5)) > 0.84  # the best possible is 0.89


def test_a_small_class_is_found_as_often_as_a_large_one():
    rng, recalls = np.random.default_rng(0), []
    X, y = shifted(rng, [200, 200], 8, 1.5)
    for seed in range(8):
        model = small(seed).fit(*shifted(rng, [60, 12], 8, 1.5))
        recalls.append(recall_score(y, model.predict(X), average=None))
    assert np.ptp(np.mean(recalls, axis=0)) < 0.12


@pytest.mark.parametrize("shift", [0, 1.5])
def test_it_is_about_as_sure_as_it_is_right(shift):
    rng, gaps = np.random.default_rng(0), []
    X, y = shifted(rng, [300, 300], 20, shift)
    for seed in range(20):
        model = EnsembleClassifier(random_state=seed).fit(*shifted(rng, [30, 30], 20, shift))
        gaps.append(model.predict_proba(X).max(axis=1).mean() - model.score(X, y))
    assert abs(np.mean(gaps)) < 0.09


def test_passes_average_to_the_probabilities_and_repeat_with_the_seed():
    X, y = shifted(np.random.default_rng(0), [10, 10, 10], 4, 1)
    model = small().fit(X, y)
    passes = model.predict_passes(X)
    assert (passes.shape, passes.dtype) == ((4, 30, 3), np.float32)
    np.testing.assert_allclose(passes.mean(axis=0), model.predict_proba(X), atol=1e-6)
    np.testing.assert_allclose(model.predict_passes(X[3:4]), passes[:, 3:4], atol=1e-6)
    np.testing.assert_array_equal(small().fit(X, y).predict_passes(X), passes)
    assert not np.array_equal(small(1).fit(X, y).predict_passes(X), passes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sizes", [[1, 1], [2, 2], [1, 2, 9], [2] * 12, [300, 300]])
def test_any_cohort_size(sizes):
    X, y = shifted(np.random.default_rng(0), sizes, 2, 50)
    X[:, 1] = 7
    model = small().fit(X, y)
    assert len(model.ridges_.ridges.centres) <= MOST_CENTRES
    assert balanced_accuracy_score(y, model.predict(X)) > 0.9


def test_constant_features_leave_the_classes_even():
    model = small().fit(np.ones((30, 3)), np.arange(30) < 10)
    np.testing.assert_allclose(model.predict_proba(np.zeros((1, 3))), 0.5, atol=0.02)


def test_a_bad_setting_is_named():
    with pytest.raises(UserError, match=r"model\.passes=0"):
        EnsembleClassifier(passes=0).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize(("telling", "low", "high"), [(0, 0, 0.15), (10, 0.7, 1)])
def test_it_says_how_much_rests_on_an_unreadable_view(telling, low, high):
    rng = np.random.default_rng(0)
    X, y = shifted(rng, [40, 40], 20, 4)
    X = np.roll(X, telling, axis=1)
    model = small().fit(X[::2], y[::2], blocks=[Block(10), Block(10, readable=False)])
    assert model.score(X[1::2], y[1::2]) > 0.85
    assert low <= unreadable(model, X[1::2], range(40)).mean() <= high
    assert model.leading_features(X, 64).max() < 10
    alone = [unreadable(model, rows, [0])[0] for rows in np.split(X, [1, 50])]
    np.testing.assert_allclose(unreadable(model, X, [0, 1, 50]), alone, atol=1e-4)
    assert unreadable(small().fit(X, y), X[:1], [0]) is None


def test_swaps_get_the_answers_of_the_rows_that_they_stand_for():
    rng = np.random.default_rng(0)
    X, y = shifted(rng, [20, 15, 15], 12, 1)
    X[:, 1], X[:, 2] = np.exp(X[:, 0]), 7
    model = small().fit(X, y, blocks=[Block(8, levels=3), Block(4, readable=False)])
    rows, columns = np.nonzero(rng.random(X.shape) < 0.5)
    swaps = Swaps(rows, columns, rng.permutation(X)[rows, columns])
    expected = model.predict_proba(swaps.applied(X))
    assert abs(expected - model.predict_proba(X)[rows]).max() > 0.1
    np.testing.assert_allclose(model.predict_swapped(X, swaps), expected, atol=1e-5)


def test_a_reason_does_not_cite_one_fact_twice():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    facts = rng.normal(size=(80, 2)) + 1.5 * y[:, None]
    copies = facts[:, [0, 0, 0, 0, 1]] * [1, 1, -1, 1, 1] + rng.normal(0, 0.05, (80, 5))
    X = np.column_stack([np.ones(80), copies])
    model = small().fit(X, y)
    columns = np.array([5, 1, 3])
    np.testing.assert_allclose(model.correlations(columns), np.corrcoef(X[:, columns].T), atol=0.03)
    own, rival = (X[y == each].mean(axis=0, keepdims=True) for each in (1, 0))
    (cited,) = influential(model, own, rival, np.array([1]), 4)
    assert len(cited) == 2
    assert 5 in cited


def test_levels_get_a_model_of_their_own_and_a_better_part_more_weight():
    rng = np.random.default_rng(0)
    X, y = shifted(rng, [40, 40], 40, 3)
    model = small().fit(X, y, blocks=[Block(20, levels=3), Block(20)])
    assert [view.scaler.columns.tolist() for view in model.further_] == [
        [0, 1, 2],
        [*range(20, 40)],
    ]
    assert model.weights_.argmin() == 3  # of the noise
    assert model.weights_.sum() == pytest.approx(1)
