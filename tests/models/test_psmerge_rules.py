from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier

from neurodx.explanation import Condition, Words
from neurodx.models.psmerge import Binariser, PSMergeClassifier, RuleClassifier, flips
from neurodx.models.psmerge.thresholds import chi_square


def sample(seed=0, rows=120, width=4):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    return rng.normal(size=(rows, width)) + y[:, None] * np.linspace(0, 1, width), y


def test_mean_and_median():
    X, _ = sample()
    assert (Binariser().fit_transform(X) == (X.mean(axis=0) < X)).all()
    assert (Binariser("median").fit_transform(X) == (np.median(X, axis=0) < X)).all()
    nested = Binariser(bins=3).fit([[1], [2], [3], [10]])
    assert nested.get_feature_names_out().tolist() == ["x0 > 2", "x0 > 4"]


def test_quantile_bins_match_scikit_learn():
    X, _ = sample()
    expected = KBinsDiscretizer(4, encode="onehot-dense", quantile_method="linear").fit_transform(X)
    assert (Binariser("median", 4, "onehot").fit_transform(X) == expected).all()


@pytest.mark.parametrize(("bins", "weight"), list(product([2, 4], [None, "balanced"])))
def test_learned_thresholds_match_a_tree(bins, weight):
    X, y = sample(rows=400)
    edges = Binariser("learned", bins, class_weight=weight).fit(X, y).cuts_.edges
    for column in range(X.shape[1]):
        tree = DecisionTreeClassifier(max_leaf_nodes=bins, class_weight=weight)
        nodes = tree.fit(X[:, [column]], y).tree_
        expected = np.sort(nodes.threshold[nodes.feature == 0])
        np.testing.assert_allclose(edges[column, 1:-1], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("thresholds", "bins"), list(product(["mean", "median", "learned"], [2, 5]))
)
def test_bits_pass_through_and_a_constant_column_is_ignored(thresholds, bins):
    X = np.column_stack([np.full(7, 0.1), [0, 1, 1, 1, 1, 1, 1], [0, 0, 0, 0, 0, 1, 1]])
    y = [0, 1, 1, 1, 1, 0, 0]
    assert (Binariser(thresholds, bins).fit_transform(X, y) == (X == 1)).all()
    model = RuleClassifier(thresholds, bins, ties="last").fit(X, y)
    assert model.predict(X + np.array([9, 0, 0])).tolist() == y
    assert RuleClassifier(thresholds, bins).fit(X[:, :1], y).predict([[0.1]]) == 1


def test_chi_square_matches_scipy_for_high_and_low_alike():
    X, y = sample()
    expected = [chi2_contingency(pd.crosstab(bit, y)).statistic for bit in (X > 1).T]
    np.testing.assert_allclose(chi_square(X > 1, np.eye(3)[y]), expected)
    np.testing.assert_allclose(chi_square(X <= 1, np.eye(3)[y]), expected)


def test_selection_keeps_the_telling_columns():
    X, y = sample(rows=2000)
    (reason,) = RuleClassifier(select=2).fit(X, y).explain(X[:1])
    assert [condition.column for condition in reason.conditions] == [2, 3]


@pytest.mark.parametrize("encoding", ["thermometer", "onehot"])
def test_rule_classifier_equals_the_chain(encoding):
    (X, y), (new, _) = sample(), sample(1)
    chain = make_pipeline(Binariser("learned", 3, encoding), PSMergeClassifier()).fit(X, y)
    model = RuleClassifier("learned", 3, encoding).fit(X, y)
    assert (model.predict_proba(new) == chain.predict_proba(new)).all()


@pytest.mark.parametrize(
    ("encoding", "ties"), list(product(["thermometer", "onehot"], ["nearest", "last", "abstain"]))
)
@pytest.mark.parametrize("effort", [flips.EFFORT, 0])
def test_a_flip_flips_and_is_smallest_when_it_says_so(encoding, ties, effort, monkeypatch):
    monkeypatch.setattr(flips, "EFFORT", effort)
    X, y = sample(rows=40)
    model = RuleClassifier("median", 3, encoding, ties=ties).fit(X, y)
    states = np.array(list(product(range(3), repeat=4)))
    values = np.quantile(X, [0.1, 0.5, 0.9], axis=0)[states, np.arange(4)]
    answers = model.predict(values)
    found = flips.smallest_flips(model.table_, model.cuts_, ties, values, model.spread_)
    assert all(flip.smallest for flip in found) == bool(effort)
    for state, answer, flip in zip(states, answers, found, strict=True):
        assert answers[(states == flip.levels).all(axis=1)] == flip.answer != answer
        fewest = (states != state).sum(axis=1)[(answers != answer) & (answers >= 0)].min()
        assert not flip.smallest or (flip.levels != state).sum() == fewest


STRIDES = np.array([[1.0, 30], [1.0, 30], [1.0, 30], [1.4, 40], [1.4, 40], [1.4, 40]])
WORDS = Words(("stride", "support"), ("s", "%"), ("als", "rest"), "stride")


def test_an_explanation_in_full():
    model = RuleClassifier().fit(STRIDES, [1, 1, 1, 0, 0, 1], groups=list("aabccb"))
    seen, unseen = model.explain([[1.3, 41], [1.3, 31]], WORDS)
    assert seen.sentences == (
        "High: stride 1.3 s (above 1.2 s) and support 41 % (above 35 %).",
        "3 training strides looked like this: 2 from als (1 subject) "
        "and 1 from the rest (1 subject).",
        "So the answer is als.",
        "The smallest change that would make the answer the rest: if stride were at most 1.2 s.",
    )
    assert seen.conditions == (Condition(0, pytest.approx(1.2)), Condition(1, 35))
    assert unseen.sentences[2] == (
        "No training stride looked exactly like this. 6 strides came closest, differing in "
        "1 finding: 4 from the rest (at least 2 subjects) and 2 from als (at least 1 subject)."
    )


def test_subjects_are_not_counted_twice_and_weighting_is_told():
    model = RuleClassifier(class_weight="balanced").fit(STRIDES, [1, 1, 1, 0, 1, 1], range(6))
    words = Words(WORDS.features, WORDS.units, WORDS.classes, "subject")
    assert model.explain([[1.3, 41]], words)[0].sentences[1:3] == (
        "3 training subjects looked like this: 2 from the rest and 1 from als.",
        "Allowing for the unequal sizes of the classes, this evidence favours als, "
        "so that is the answer.",
    )


@pytest.mark.parametrize(
    ("ties", "ending"),
    [
        ("nearest", "Training records that differ in 1 finding favour a, so that is the answer."),
        ("last", "The answer is b only because it is listed last."),
        ("abstain", "so no answer is given."),
    ],
)
def test_a_tie_is_told(ties, ending):
    model = PSMergeClassifier(ties=ties).fit([[0], [0], [1]], ["a", "b", "a"])
    conclusion = model.explain([[0]])[0].sentences[2]
    assert conclusion.startswith("That is a tie between a and b")
    assert conclusion.endswith(ending)


def test_the_rule_table(capsys):
    model = RuleClassifier().fit(STRIDES[1:], [1, 1, 0, 0, 1], groups=list("abccb"))
    assert model.rules(WORDS).to_dict("list") == {
        "stride": ["above 1.24 s", "at most 1.24 s", "otherwise"],
        "support": ["above 36 %", "at most 36 %", "otherwise"],
        "answer": ["als", "rest", "as the nearest rules"],
        "decided by": ["constrained merge", "merged base", "nearest patterns"],
        "als strides": [2, 0, 0],
        "rest strides": [1, 2, 0],
        "als subjects": [1, 0, 0],
        "rest subjects": [1, 2, 0],
    }
    PSMergeClassifier().fit(pd.DataFrame({"tremor": [0, 1]}), ["well", "pd"]).print_rules()
    assert "high pd merged base 1 0" in " ".join(capsys.readouterr().out.split())
