import numpy as np
import pytest

from neurodx.classifier.scheme import Scheme, join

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
