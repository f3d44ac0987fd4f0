import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine

from neurodx.errors import UserError
from neurodx.models import few_rules
from neurodx.models.few_rules import FewRulesClassifier
from neurodx.models.psmerge import PSMergeClassifier

pytestmark = pytest.mark.filterwarnings("error")


def fitted(X, y, conditions=6):
    return clone(FewRulesClassifier(conditions, random_state=0)).fit(X, y)


@pytest.mark.parametrize("most", [1, 3, 6])
def test_it_is_ps_merge_of_the_real_subjects_who_also_speak_for_similar_patterns(most):
    X, y = load_wine(return_X_y=True)
    model = fitted(X[::3], y[::3], most)
    bits = model.cuts_.encode(model.cuts_.levels(X[::3]))
    assert 1 <= bits.shape[1] <= most
    assert model.table_.records.sum() == len(bits)
    patterns = np.unique(bits, axis=0)
    weights = 0.2 ** (patterns[:, None] != bits).sum(axis=2) / np.bincount(y[::3])[y[::3]]
    bases = patterns.repeat(len(bits), axis=0), np.tile(y[::3], len(patterns))
    plain = PSMergeClassifier().fit(*bases, sample_weight=weights.ravel())
    everyone = model.cuts_.encode(model.cuts_.levels(X))
    np.testing.assert_array_equal(model.predict(X), plain.predict(everyone))
    assert model.score(X, y) > (0.85 if most > 1 else 0.55)
    assert "similar" in model.explain(X[:1])[0].sentences[-2]


def test_copies_of_a_subjects_row_make_it_no_surer():
    X, y = load_wine(return_X_y=True)
    X, y = X[::4, :1], y[::4]
    once = fitted(X, y, 1)
    thrice = clone(once).fit(X.repeat(3, axis=0), y.repeat(3), np.arange(len(y)).repeat(3))
    np.testing.assert_array_equal(thrice.cuts_.edges, once.cuts_.edges)
    np.testing.assert_allclose(thrice.predict_proba(X), once.predict_proba(X))


def test_the_search_scores_each_condition_as_its_rules_would_answer():
    random = np.random.default_rng(0)
    real, blends, y = random.normal(size=(40, 7)), random.normal(size=(90, 7)), np.arange(40) % 3
    teacher, cuts = random.dirichlet(np.ones(3), 90) / 90, np.zeros((1, 7))
    rows = few_rules._Rows.of(real, cuts, np.eye(3)[y]), few_rules._Rows.of(blends, cuts, teacher)

    def agreement(columns):
        apart = ((blends[:, None, columns] > 0) != (real[:, columns] > 0)).sum(axis=2)
        answers = (0.2**apart @ np.eye(3)[y]) ** 3
        return (teacher * answers / answers.sum(axis=1, keepdims=True)).sum()

    expected = [agreement([5, 6, column]) for column in range(5)]
    found = few_rules._Search(*rows, 0.2).agreements([5, 6])
    np.testing.assert_allclose(found, [*expected, 0, 0], rtol=1e-5)


def test_it_finds_a_class_that_lies_on_both_sides_of_the_other():
    X = np.random.default_rng(0).normal(size=(1200, 12))
    y = abs(X[:, 3]) > 0.7
    assert fitted(X[:200], y[:200], 2).score(X[200:], y[200:]) > 0.85


def test_one_class_cannot_fill_the_shortlist():
    y = np.arange(300) % 3
    X = np.random.default_rng(0).normal(size=(300, 200))
    X[:, :100] += 4 * (y == 0)[:, None]
    X[:, 150] += 2 * (y == 1) - 2 * (y == 2)
    assert fitted(X[:90], y[:90]).score(X[90:], y[90:]) > 0.85


def test_many_different_rows_speak_less_for_similar_patterns_and_copies_do_not():
    X, owners = np.random.default_rng(0).normal(size=(400, 3)), np.arange(400) // 10
    model = FewRulesClassifier(random_state=0)
    assert model.fit(X, owners % 2, owners).table_.nearness == pytest.approx(0.2)
    assert model.fit(X[owners], owners % 2, owners).table_.nearness == pytest.approx(0.4)


def test_it_finds_a_planted_rule_among_noise():
    X = np.random.default_rng(0).normal(size=(1100, 30))
    y = (X[:, 4] > -0.3) & (X[:, 17] < 0.5)
    model = fitted(X[:100], y[:100])
    assert {4, 17} <= set(model.cuts_.features)
    assert model.score(X[100:], y[100:]) > 0.88
    assert any("x17" in sentence for sentence in model.explain(X[:1])[0].sentences)


def test_a_yes_or_no_feature_is_cut_between_its_values():
    X = np.random.default_rng(0).integers(2, size=(40, 5))
    model = fitted(X, X[:, 2])
    assert model.cuts_.features.tolist() == [2]
    assert model.cuts_.edges[0, 1] == 0.5


@pytest.mark.parametrize("sizes", [[1, 1], [2, 2], [2, 2, 9], [400, 700]])
def test_any_cohort_size(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.column_stack([np.ones(len(y)), y + np.random.default_rng(0).normal(0, 0.01, len(y))])
    assert fitted(X, y).score(X, y) > 0.97


def test_constant_features_leave_the_classes_even():
    model = fitted(np.ones((9, 2)), np.arange(9) < 3)
    np.testing.assert_allclose(model.predict_proba(np.ones((1, 2))), 0.5)


@pytest.mark.parametrize("conditions", [0, 2.5, 40])
def test_a_bad_setting_is_named(conditions):
    with pytest.raises(UserError, match=r"model\.conditions"):
        fitted(np.eye(2), [0, 1], conditions)
