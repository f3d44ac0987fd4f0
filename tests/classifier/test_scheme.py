import numpy as np
import pytest

from neurodx.classifier.scheme import Scheme, join
from neurodx.errors import UserError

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


def test_two_classes_are_one_task():
    assert [task.name for task in Scheme(True, True).tasks(("a", "b"))] == ["multiclass"]


def test_task_names_that_collide_are_refused():
    with pytest.raises(UserError, match="both be called 'a_vs_b_vs_c'"):
        Scheme(pairs=True).tasks(("a", "a_vs_b", "b_vs_c", "c"))
