import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from neurodx.decisions.decision import Decision, paper, uncertainty
from neurodx.decisions.forest import Forest
from neurodx.decisions.highest import Highest
from neurodx.decisions.tree import Tree
from neurodx.errors import UserError
from neurodx.explanation import Words
from neurodx.models.predictions import SegmentPredictions

CLASSES = ("control", "presymptomatic", "sick")


def random_judgement(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 9, size=6)
    return SegmentPredictions.of_passes(counts, random.dirichlet([0.4] * 3, size=(7, counts.sum())))


@pytest.mark.parametrize("seed", range(10))
def test_the_21_features_are_those_of_algorithm_3(seed):
    judged = random_judgement(seed)
    features = paper(judged, CLASSES, "saccade")
    assert len(features) == 21
    for subject, rows in enumerate(np.split(judged.passes.mean(0), np.cumsum(judged.counts)[:-1])):
        for number, name in enumerate(CLASSES):
            group = rows[rows.argmax(axis=1) == number]
            assert features[f"number of saccades judged {name}"][subject] == len(group)
            for column, of in enumerate(CLASSES):
                values = group[:, column] if len(group) else np.zeros(1)
                among = f"probability of {of} among saccades judged {name}"
                assert features[f"mean {among}"][subject] == pytest.approx(values.mean())
                assert features[f"SD of the {among}"][subject] == pytest.approx(values.std())


def test_uncertainty_splits_into_mean_entropy_and_mutual_information():
    judged = random_judgement(0)
    within = entropy(judged.passes, base=2, axis=2).mean(axis=0)
    divergence = entropy(judged.passes, judged.passes.mean(0, keepdims=True), base=2, axis=2)
    np.testing.assert_allclose(judged.data_uncertainty, within)
    np.testing.assert_allclose(judged.model_uncertainty, divergence.mean(axis=0))


def test_uncertainty_features_cannot_see_the_segment_count():
    judged = random_judgement(1)
    doubled = SegmentPredictions.of_passes(judged.counts * 2, np.repeat(judged.passes, 2, axis=1))
    once, twice = (uncertainty(each, CLASSES, "saccade") for each in (judged, doubled))
    np.testing.assert_allclose(list(once.values()), list(twice.values()))


def test_a_vote_follows_the_majority_and_a_tie_the_mean_probability():
    passes = np.array([[[0.6, 0.4], [0.6, 0.4], [0.0, 1.0], [0.6, 0.4], [0.0, 1.0]]])
    vote = Decision(Highest(), "votes")
    features, _ = vote.describe(
        SegmentPredictions.of_passes(np.array([3, 2]), passes), "ab", "stride"
    )
    assert vote.rule.predict(features).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_is_the_gini_tree_and_tells_its_true_path(seed):
    random = np.random.default_rng(seed)
    X, y, new = random.normal(size=(40, 4)), np.arange(40) % 3, random.normal(size=(30, 4))
    tree = Tree(random_state=seed).fit(X, y)
    reference = DecisionTreeClassifier(criterion="gini", random_state=seed).fit(X, y)
    assert (tree.predict_proba(new).argmax(axis=1) == reference.predict(new)).all()
    assert tree.predict_proba(new).max() < 1
    words = Words(tuple("abcd"), ("",) * 4, CLASSES, "subject")
    assert len(tree.rules(words)) == reference.get_n_leaves()
    for row, reason in zip(new, tree.explain(new, words), strict=True):
        forks = reference.decision_path([row]).indices[:-1]
        assert [c.column for c in reason.conditions] == list(reference.tree_.feature[forks])
        for condition, sentence in zip(reason.conditions, reason.sentences, strict=False):
            assert ("above" in sentence) == (row[condition.column] > condition.threshold)


def test_the_forest_is_scikit_learns():
    X, y = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % 7 // 3
    reference = RandomForestClassifier(
        9, min_samples_leaf=2, class_weight="balanced", random_state=0
    )
    ours = Forest(9, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), reference.fit(X, y).predict_proba(X))


def test_a_rule_that_learns_nothing_is_refused_features_it_cannot_read():
    with pytest.raises(UserError, match="votes or means"):
        Decision(Highest(), "paper")
