"""The one splitter, behind every split, inner fold and early-stopping set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from neurodx.errors import UserError

TRAIN, VALIDATION, TEST = "train", "validation", "test"
FINAL = -1  # the repeat number of the fit that a cross-validated run saves


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    seed: int
    parts: np.ndarray  # per subject: TRAIN, VALIDATION or TEST
    saved: bool = False  # its model is the one that the run keeps

    @property
    def learners(self) -> np.ndarray:
        """A mask of the subjects that anything is fitted on."""
        return (self.parts == TRAIN) | (self.parts == VALIDATION)


class Splitter:
    """Deals labelled rows into parts with like shares of each class. A group is never parted.

    Rows may be subjects, grouped by family or site, or segments, grouped by subject.
    """

    def __init__(self, labels: np.ndarray, groups: ArrayLike | None = None) -> None:
        if groups is not None and np.shape(groups) != labels.shape:
            raise UserError(f"groups has shape {np.shape(groups)}; give one for each of the rows.")
        self.labels, self.grouped = labels, groups is not None
        self.classes, self.codes = np.unique(labels, return_inverse=True)
        # Without groups, each row is one.
        self.groups = (
            pd.factorize(np.asarray(groups))[0] if self.grouped else np.arange(len(labels))
        )
        self.members = np.zeros((self.groups.max() + 1, len(self.classes)), dtype=int)
        np.add.at(self.members, (self.groups, self.codes), 1)  # group × class

    @property
    def most_folds(self) -> int:
        """How many folds can each have every class."""
        return int((self.members > 0).sum(axis=0).min())

    def folds(self, k: int, seed: int) -> np.ndarray:
        """Fold × row: who is left out."""
        kind = StratifiedGroupKFold if self.grouped else StratifiedKFold
        splits = kind(k, shuffle=True, random_state=seed).split(
            self.labels, self.labels, self.groups if self.grouped else None
        )
        left_out = np.zeros((k, len(self.labels)), dtype=bool)
        for fold, (_, rows) in zip(left_out, splits, strict=True):
            fold[rows] = True
        return left_out[left_out.any(axis=1)]

    def dealt(self, k: int) -> np.ndarray:
        """Fold × row, dealt in turn from rows in random order. Each class stays in every fold.

        Unlike `folds` it takes any k, and so a fold may be empty, and a row in none.
        """
        turns = np.argsort(np.argsort(self.members.argmax(axis=1), kind="stable"))
        left_out = turns % k == np.arange(k)[:, None]
        emptied = left_out @ self.members == self.members.sum(axis=0)  # fold × class
        return (left_out & ~(emptied @ (self.members > 0).T))[:, self.groups]

    def each(self) -> np.ndarray:
        """Fold × row: each group in turn."""
        return self.groups == np.arange(len(self.members))[:, None]

    def share(self, share: float, order: np.ndarray) -> np.ndarray:
        """A mask of about this share of each class, taken from the rows of `order` in turn.

        Some of each class among those rows are always left.
        """
        totals = self.members.sum(axis=0)
        wanted, taken = np.maximum(np.round(totals * share), 1), np.zeros_like(totals)
        left = np.bincount(self.codes[order], minlength=len(totals))
        chosen = np.zeros(len(self.members), dtype=bool)
        for group in pd.unique(self.groups[order]):
            members = self.members[group]
            if members[taken < wanted].any() and (taken + members < left)[members > 0].all():
                chosen[group], taken = True, taken + members
        return chosen[self.groups]


def dealt_by_score(
    scores: np.ndarray, groups: np.ndarray, k: int, random: np.random.Generator
) -> np.ndarray:
    """Fold × row. Groups, numbered from 0, are dealt k at a time from the lowest mean score up."""
    means = np.bincount(groups, scores) / np.bincount(groups)
    k, order = min(k, len(means)), np.lexsort([random.random(len(means)), means])
    turns = np.empty(len(means), dtype=int)
    rounds = random.permuted(np.tile(np.arange(k), (len(means), 1)), axis=1)
    turns[order] = rounds.ravel()[: len(means)]
    return turns[groups] == np.arange(k if k > 1 else 0)[:, None]


def inner_groups(labels: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    """The groups, if training subjects can be split by them: no class may lie in one alone."""
    return groups if groups is not None and Splitter(labels, groups).most_folds > 1 else None


def shuffled(rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(rows)


def validation_subjects(
    labels: np.ndarray, groups: np.ndarray | None, share: float, order: np.ndarray
) -> np.ndarray:
    """A mask of this share of all subjects, taken from the training ones that `order` lists."""
    if not share:
        return np.zeros(len(labels), dtype=bool)
    if groups is not None and inner_groups(labels[order], groups[order]) is None:
        groups = None
    chosen = Splitter(labels, groups).share(share, order)
    if lacking := set(labels) - set(labels[chosen]):
        name = min(lacking)
        raise UserError(
            f"Class '{name}' has too few subjects ({np.sum(labels == name)}) to be in every part "
            "of this split. Add subjects, or set split.validation=0."
        )
    return chosen


def permuted(
    labels: np.ndarray, groups: np.ndarray | None, random: np.random.Generator
) -> np.ndarray:
    """Labels dealt anew: groups of one class swap theirs, and the others shuffle their own."""
    if groups is None:
        return random.permutation(labels)
    codes = pd.factorize(groups)[0]
    dealt = labels.copy()
    dealt[np.argsort(codes, kind="stable")] = labels[np.lexsort([random.random(len(codes)), codes])]
    firsts = labels[np.unique(codes, return_index=True)[1]]
    pure = np.bincount(codes, labels != firsts[codes]) == 0
    firsts[pure] = random.permutation(firsts[pure])
    return np.where(pure[codes], firsts[codes], dealt)
