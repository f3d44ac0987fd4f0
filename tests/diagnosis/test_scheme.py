import numpy as np
import pytest

from neurodx.diagnosis.conformal import cutoff
from neurodx.diagnosis.diagnoser import prediction_sets
from neurodx.diagnosis.scheme import Scheme, join

CLASSES = ("control", "als", "hd", "pd")


@pytest.mark.parametrize(("pairs", "rest"), [(True, False), (False, True), (True, True)])
def test_joining_recovers_the_probabilities_that_the_tasks_came_from(pairs, rest):
    truth = np.random.default_rng(0).dirichlet([4] * 4, size=50)
    answers = {}
    for task in Scheme(pairs, rest, "joined", order=("pd", "hd")).tasks(CLASSES):
        sides = task.targets(np.array(CLASSES))
        mass = np.column_stack([truth[:, sides == side].sum(axis=1) for side in (0, 1)])
        answers[task] = mass / mass.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(join(answers, CLASSES), truth)


@pytest.mark.parametrize("subjects", [11, 34, 200])
def test_the_cutoff_is_the_split_conformal_quantile(subjects):
    random = np.random.default_rng(subjects)
    probabilities, targets = random.dirichlet([1] * 3, size=subjects), np.arange(subjects) % 3
    scores = np.sort(1 - probabilities[np.arange(subjects), targets])
    rank = int(np.ceil((subjects + 1) * 0.9))
    assert cutoff(probabilities, targets, 0.9) == pytest.approx(1 - scores[rank - 1])


def test_too_few_subjects_rule_out_no_class():
    probabilities = np.eye(3)[[0, 1, 2, 0, 1, 2]]
    found = cutoff(probabilities, probabilities.argmax(axis=1), 0.9)
    assert prediction_sets(probabilities, found).all()
