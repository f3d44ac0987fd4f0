from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import validate_data

from neurodx import PSMergeClassifier, ps_merge
from neurodx.errors import UserError
from neurodx.models.psmerge import Binariser, RuleClassifier
from neurodx.persistence.codec import decode, encode


def sample(seed, rows=25, width=4, classes=3):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 2, (rows, width)), rng.permutation(np.arange(rows) % classes)


def every_pattern(width):
    return np.array(list(product((0, 1), repeat=width)))


@pytest.mark.parametrize("seed", range(16))
def test_equals_the_operator(seed):
    width, classes = 2 + seed % 2, 2 + seed // 8
    X, y = sample(seed, rows=4 + 5 * (seed % 8), width=width, classes=classes)
    repeats = 1 + np.arange(len(y)) % 2
    model = PSMergeClassifier(ties="abstain").fit(X, y, sample_weight=repeats)

    def literals(row):
        return [v if bit else -v for v, bit in enumerate(row.tolist(), 1)]

    labels = list(range(width + 1, width + 1 + classes))
    one_class = [labels, *([-a, -b] for a in labels for b in labels if a < b)]
    bases = [[[*(-v for v in literals(x)), labels[k]]] for x, k in zip(X, y, strict=True)]
    bases = [base for base, times in zip(bases, repeats, strict=True) for _ in range(times)]
    merged = ps_merge(bases, one_class).models
    queries = every_pattern(width)
    for x, found in zip(queries, model.decisions(queries).itertuples(), strict=True):
        first = [m[width:].index(True) for m in merged if m[:width] == tuple(x)]
        constrained = ps_merge(bases, one_class + [[v] for v in literals(x)]).models
        second = [m[width:].index(True) for m in constrained]
        if len(first) == 1:
            assert (found.prediction, found.step) == (first[0], "merged base")
        elif len(second) == 1:
            assert (found.prediction, found.step) == (second[0], "constrained merge")
        else:
            assert (found.prediction, found.step) == (-1, "abstained")


@pytest.mark.parametrize("width", [3, 6, 64, 70, 300])
def test_back_off_equals_a_plain_search(width):
    X, y = sample(width, rows=30, width=width)
    queries = np.vstack([X, sample(1, rows=100, width=width)[0]])
    expected = []
    for query in queries:
        apart, best = (query != X).sum(axis=1), [0, 1, 2]
        for radius in np.unique(apart):
            counts = np.bincount(y[apart <= radius], minlength=3)
            best = [k for k in best if counts[k] == counts[best].max()]
        expected.append(best[-1])
    assert PSMergeClassifier().fit(X, y).predict(queries).tolist() == expected


def test_a_batch_spread_over_threads_equals_its_parts():
    (X, y), (queries, _) = sample(0, rows=5000, width=40), sample(1, rows=2000, width=40)
    model = PSMergeClassifier().fit(X, y)
    parts = [model.decisions(part) for part in np.split(queries, 10)]
    assert model.decisions(queries).equals(pd.concat(parts, ignore_index=True))


@pytest.mark.parametrize(
    ("ties", "answers", "step"),
    [
        ("nearest", ["a", "a"], "nearest patterns"),
        ("last", ["b", "b"], "last class"),
        ("abstain", ["undecided"] * 2, "abstained"),
    ],
)
def test_a_tie_and_an_unseen_pattern(ties, answers, step):
    model = PSMergeClassifier(ties=ties).fit([[0, 0], [0, 0], [0, 1]], ["a", "b", "a"])
    found = model.decisions([[0, 0], [1, 1]])
    assert found.prediction.tolist() == answers == model.predict([[0, 0], [1, 1]]).tolist()
    assert set(found.step) == {step}
    assert found.loc[0, ["support_a", "support_b", "distance"]].tolist() == [1, 1, 0]


@pytest.mark.parametrize("seed", range(10))
def test_renaming_classes_changes_only_true_ties(seed):
    X, y = sample(seed, rows=26, width=5)
    names, queries = np.array(["pd", "als", "hd"]), every_pattern(5)
    plain = PSMergeClassifier(class_weight="balanced").fit(X, y).decisions(queries)
    named = PSMergeClassifier(class_weight="balanced").fit(X, names[y]).decisions(queries)
    assert plain.step.equals(named.step)
    assert (names[plain.prediction] == named.prediction)[plain.step != "last class"].all()


def test_balancing_saves_a_rare_class():
    X, y = [[1]] * 5 + [[0]] * 20, [1, 1] + [0] * 23
    assert PSMergeClassifier().fit(X, y).predict([[1]]) == 0
    assert PSMergeClassifier(class_weight="balanced").fit(X, y).predict([[1]]) == 1
    assert PSMergeClassifier(class_weight={0: 1, 1: 2}).fit(X, y).predict([[1]]) == 1


def test_a_weight_is_a_number_of_copies():
    (X, y), queries = sample(0), every_pattern(4)
    weights = np.arange(len(y)) % 4
    weighted = PSMergeClassifier(class_weight="balanced").fit(X, y, sample_weight=weights)
    copied = PSMergeClassifier(class_weight="balanced").fit(X.repeat(weights, 0), y.repeat(weights))
    np.testing.assert_allclose(weighted.predict_proba(queries), copied.predict_proba(queries))


def test_probabilities_are_smooth_agree_with_predict_and_ignore_the_batch():
    (X, y), queries = sample(0, rows=61, width=7), every_pattern(7)
    model = PSMergeClassifier(class_weight="balanced").fit(X, y, groups=np.arange(61) // 3)
    proba = model.predict_proba(queries)
    assert ((proba > 0) & (proba < 1)).all()
    np.testing.assert_allclose(proba[np.arange(128), model.predict(queries)], proba.max(axis=1))
    assert (np.vstack([model.predict_proba([query]) for query in queries]) == proba).all()


def test_one_subject_is_one_piece_of_evidence():
    X, y = [[1, 1, 1]] * 98 + [[0, 0, 0]] * 2, [1] * 98 + [0] * 2
    many = PSMergeClassifier().fit(X, y, groups=range(100))
    one = PSMergeClassifier().fit(X, y, groups=y)
    assert many.predict_proba([[1, 1, 1]])[0, 1] == pytest.approx(99 / 100)
    assert one.predict_proba([[1, 1, 1]])[0, 1] == pytest.approx(2 / 3)
    seen, backed_off = many.predict_uncertainty([[1, 1, 1], [1, 1, 0]])[1]
    assert seen < backed_off < one.predict_uncertainty([[1, 1, 1]])[1]


def test_uncertainty_matches_draws_from_the_posterior():
    model = PSMergeClassifier().fit([[1]] * 5 + [[0]], [0, 0, 0, 0, 1, 2])
    draws = np.random.default_rng(0).dirichlet([5, 2, 1], 100_000)
    data = entropy(draws, base=2, axis=1).mean()
    expected = [[data], [entropy(draws.mean(axis=0), base=2) - data]]
    np.testing.assert_allclose(model.predict_uncertainty([[1]]), expected, atol=0.005)


@pytest.mark.parametrize("kind", [PSMergeClassifier, RuleClassifier])
def test_a_saved_model_works_and_names_no_subject(kind):
    X, y = sample(0)
    X, y = pd.DataFrame(X, columns=list("abcd")), pd.Series(np.array(["als", "hd", "pd"])[y])
    model = kind().fit(X, y, groups=[f"patient{row // 2}" for row in range(25)])
    arrays = {}
    saved = encode(model, arrays)
    loaded = decode(saved, arrays)
    assert loaded.explain(X) == model.explain(X)
    assert "patient" not in str(saved)


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        (PSMergeClassifier(), {"X": [[0, 0.5], [1, 1]]}, "'x1' holds 0.5.*Binariser"),
        (PSMergeClassifier(), {"X": [[0, np.nan], [1, 1]]}, "'x1' holds NaN"),
        (PSMergeClassifier(), {"y": ["a", None]}, "y is missing"),
        (PSMergeClassifier(), {"groups": ["a"]}, "one value for each of 2 rows"),
        (PSMergeClassifier(), {"sample_weight": [1, -1]}, "not negative"),
        (PSMergeClassifier(ties="neerest"), {}, "Did you mean 'nearest'"),
        (PSMergeClassifier(ties="abstain"), {"y": [-1, 1]}, "stands for abstaining"),
        (RuleClassifier(), {"X": [[0, np.inf], [1, 1]]}, "'x1' holds NaN or inf"),
        (RuleClassifier(class_weight="balance"), {}, "Did you mean 'balanced'"),
        (RuleClassifier(thresholds="mode"), {}, "not known"),
        (RuleClassifier(bins=1), {}, "bins=1"),
        (RuleClassifier(select=0), {}, "select=0"),
    ],
)
def test_bad_input_is_named(model, changes, message):
    with pytest.raises(UserError, match=message):
        model.fit(**{"X": [[0, 1], [1, 0]], "y": [0, 1], **changes})


def failures(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    return [result for result in results if result["status"] == "failed"]


@pytest.mark.parametrize(
    "estimator", [Binariser(), Binariser("learned", 3, "onehot"), RuleClassifier()], ids=repr
)
def test_scikit_learn_contract(estimator):
    assert not failures(estimator)


class FedBits(PSMergeClassifier):
    """Turns the continuous data of scikit-learn's checks into bits."""

    def _values(self, X, reset=False):
        return validate_data(self, X, reset=reset) > 0


def test_scikit_learn_contract_on_bits():
    """The one exception: checks that feed continuous values are refused. Given bits, they pass."""
    for failure in failures(PSMergeClassifier()):
        error = failure["exception"]
        assert "takes only binary" in f"{error} {error.__context__}", failure["check_name"]
    assert [failure["check_name"] for failure in failures(FedBits())] == []
