import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from neurodx.splitter import Splitter, inner_groups, permuted


def random_rows(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(12, size=60)
    return (groups % 3 if seed % 2 else random.integers(3, size=60)), groups, random


def whole(mask, groups):
    return not set(groups[mask]) & set(groups[~mask])


def test_without_groups_the_folds_are_scikit_learns():
    labels, *_ = random_rows(0)
    expected = StratifiedKFold(4, shuffle=True, random_state=7).split(labels, labels)
    for mask, (_, rows) in zip(Splitter(labels).folds(4, 7), expected, strict=True):
        assert np.flatnonzero(mask).tolist() == rows.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_no_way_of_splitting_parts_a_group(seed):
    labels, groups, random = random_rows(seed)
    splitter = Splitter(labels, groups)
    for folds in splitter.folds(3, seed), splitter.dealt(5), splitter.each():
        assert (folds.sum(axis=0) == 1).all()
        assert all(whole(fold, groups) for fold in folds)
    share = splitter.share(0.2, random.permutation(len(labels)))
    assert whole(share, groups)
    assert set(labels[share]) == set(labels[~share]) == set(labels)


def test_a_classs_only_group_stays_in_training():
    labels, groups = np.array([0, 0, 0, 0, 1, 1]), np.array(list("aabbcc"))
    assert not Splitter(labels, groups).dealt(3)[:, 4:].any()
    assert inner_groups(labels, groups) is None


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_labels_keep_to_the_groups(seed):
    labels, groups, random = random_rows(seed)
    dealt = permuted(labels, groups, random)
    assert (dealt != labels).any()
    for group in set(groups):
        own, before = sorted(dealt[groups == group]), sorted(labels[groups == group])
        assert len(set(own)) == 1 if len(set(before)) == 1 else own == before


def test_one_mixed_family_does_not_keep_the_others_from_being_shuffled():
    labels, families = np.arange(120) // 3 % 2, np.arange(120) // 3
    labels[0] = 1
    random = np.random.default_rng(0)
    kept = [np.mean(permuted(labels, families, random) == labels) for _ in range(50)]
    assert np.mean(kept) == pytest.approx(0.5, abs=0.05)
