from collections import Counter

import numpy as np
import pytest

from neurodx.errors import UserError
from neurodx.evaluation.splits import HoldOut, KFold, LeaveOneOut
from neurodx.splitter import FINAL


def labels_of(*sizes):
    return np.repeat(np.array(list("abcd"[: len(sizes)]), dtype=object), sizes)


def test_the_papers_split_is_40_40_20_and_the_same_in_every_repeat():
    folds = list(HoldOut(validation=0.4).folds(labels_of(40, 17, 28), 0, 10))
    assert Counter(folds[0].parts) == {"train": 34, "validation": 34, "test": 17}
    assert all((fold.parts == folds[0].parts).all() for fold in folds)
    assert [fold.seed for fold in folds] == list(range(10))
    assert [fold.repeat for fold in folds if fold.saved] == [0]


@pytest.mark.parametrize("seed", range(20))
def test_every_class_is_in_every_part(seed):
    labels = labels_of(*np.random.default_rng(seed).integers(3, 12, size=3))
    (fold,) = HoldOut(validation=0.4).folds(labels, seed, 1)
    assert len(set(zip(fold.parts, labels, strict=True))) == 9


@pytest.mark.parametrize("split", [HoldOut(validation=0.4), KFold(), LeaveOneOut(validation=0.4)])
def test_a_class_too_small_is_named(split):
    with pytest.raises(UserError, match="Class 'b' has too few subjects"):
        list(split.folds(labels_of(9, 2), 0, 1))


@pytest.mark.parametrize("split", [KFold(), KFold(validation=0.4), LeaveOneOut()])
def test_a_repeat_tests_each_subject_once_and_the_saved_fit_tests_none(split):
    folds = list(split.folds(labels_of(9, 7, 5), 0, 2))
    for repeat in (0, 1):
        assert (sum(fold.parts == "test" for fold in folds if fold.repeat == repeat) == 1).all()
    (saved,) = (fold for fold in folds if fold.saved)
    assert saved.repeat == FINAL
    assert "test" not in saved.parts


@pytest.mark.parametrize("split", [HoldOut(validation=0.4), KFold(validation=0.4)])
def test_the_seed_moves_a_split_and_the_class_names_do_not(split):
    labels = labels_of(12, 9, 10)
    renamed = np.array([{"a": "z", "b": "x", "c": "y"}[label] for label in labels], dtype=object)
    first = next(split.folds(labels, 0, 1)).parts
    assert (next(split.folds(renamed, 0, 1)).parts == first).all()
    assert (next(split.folds(labels, 1, 1)).parts != first).any()
