"""One method's held-out answers in one task, as arrays. Every score of subjects starts here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from neurodx.stats.intervals import Estimate, Sample

FEWEST_REPEATS = 3  # that show how much the answers depend on who was trained on


@dataclass(frozen=True, eq=False)
class Answers:
    """The subject axis is that of the sample, so that tasks and methods can be paired."""

    sample: Sample
    classes: tuple[str, ...]
    targets: np.ndarray  # each subject's class number; -1 outside the task
    choices: np.ndarray  # repeat × subject; -1 for undecided
    probabilities: np.ndarray  # repeat × subject × class; NaN where there are none
    sets: np.ndarray | None = None  # repeat × subject × class

    def only(self, chosen: np.ndarray) -> Self:
        return replace(self, targets=np.where(chosen, self.targets, -1))

    @cached_property
    def inside(self) -> np.ndarray:
        return self.targets >= 0

    @cached_property
    def members(self) -> dict[int, np.ndarray]:
        """Who is in each class. An outside cohort may lack some."""
        return {int(each): self.targets == each for each in np.unique(self.targets[self.inside])}

    @cached_property
    def right(self) -> np.ndarray:
        return self.choices == self.targets

    @cached_property
    def rated(self) -> np.ndarray:
        """Repeat × subject: who is in the task and has probabilities."""
        return self.inside & ~np.isnan(self.probabilities[..., 0])

    @property
    def chance(self) -> float:
        """The balanced accuracy of guessing."""
        return 1 / len(self.members)

    @cached_property
    def training(self) -> float:
        """The variance that training adds to the balanced accuracy, as a share of that of testing.

        Subjects train each other's models, so their errors go together. On noise that doubles the
        variance. It is less where the answers stay the same from one dealing of folds to the next
        or, failing such repeats, where the score is high. The constants come from simulations,
        and benchmarks/intervals.py checks them.
        """
        if not self.sample.trained:
            return 0.0
        repeats, score = len(self.right), self._balanced(1.0, 0.0)
        most = 1.1 - 0.2 / repeats
        if self.sample.redealt and repeats >= FEWEST_REPEATS:
            right = self.right.mean(axis=0)
            wavering = score.weights**2 @ (right * (1 - right)) * repeats / (repeats - 1)
            return min(0.1 + 2.7 * wavering / ((score.errors**2).sum() + wavering + 1e-12), most)
        skill = max(score.value - self.chance, 0) / (1 - self.chance) if self.chance < 1 else 0
        return most * (1 - skill**3)

    def within(self, members: np.ndarray, hits: np.ndarray) -> Estimate:
        """A share of one class. Training adds less to it, as a class has a larger variance."""
        return Estimate.share(hits, members, 0.5 * self.training)

    def accuracy(self) -> Estimate:
        return Estimate.share(self.right, self.inside, self.training)

    def balanced_accuracy(self, weights: np.ndarray | float = 1.0) -> Estimate:
        """The mean recall of the classes that are there."""
        return self._balanced(weights, self.training)

    def _balanced(self, weights: np.ndarray | float, training: float) -> Estimate:
        classes = [members * weights for members in self.members.values()]
        return Estimate.mean([Estimate.share(self.right, each, training) for each in classes])

    def auc(self, number: int) -> Estimate | None:
        """Of one class against the others, with DeLong's errors. None if a side is empty."""
        inside = self.targets == number
        areas, errors = [], np.zeros(len(inside))
        for risks, rated in zip(self.probabilities[..., number], self.rated, strict=True):
            cases, others = rated & inside, rated & ~inside
            if not (cases.any() and others.any()):
                return None
            beaten = _share_below(risks[cases], risks[others])
            beating = 1 - _share_below(risks[others], risks[cases])
            areas.append(beaten.mean())
            errors[cases] += (beaten - areas[-1]) / len(beaten)
            errors[others] += (beating - areas[-1]) / len(beating)
        cases, others = self.inside & inside, self.inside & ~inside
        weights = (cases / cases.sum() + others / others.sum()) / 2
        return Estimate(np.array(areas), errors / len(areas), weights, 1.25 * self.training)


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A tie counts half."""
    others = np.sort(others)
    return (others.searchsorted(values) + others.searchsorted(values, "right")) / (2 * len(others))


def sample_of(subjects: pd.DataFrame) -> Sample:
    """From the rows of `subjects.csv`. With one fold, no scored subject trained a model."""
    people = subjects.drop_duplicates("subject")
    groups = pd.factorize(people["group"])[0] if "group" in people else None
    dealt = subjects.groupby("subject")["fold"].nunique()
    trained, redealt = subjects["fold"].nunique() > 1, dealt.max() > 1
    return Sample(people["subject"].to_numpy(), groups, bool(trained), bool(redealt))


def answers_of(subjects: pd.DataFrame, sample: Sample) -> dict[tuple[str, str], Answers]:
    """By task and method, from the rows of `subjects.csv`. Each repeat tests the same people."""
    given = subjects.filter(regex="^p_")
    names = pd.Index([name.removeprefix("p_") for name in given])
    names = names.append(pd.Index(subjects["label"].unique())).unique()
    probabilities = given.reindex(columns=[f"p_{name}" for name in names]).to_numpy(dtype=float)
    labels, said = (names.get_indexer(subjects[column]) for column in ("label", "prediction"))
    people = pd.Index(sample.subjects).get_indexer(subjects["subject"])
    repeats, sets = subjects["repeat"].to_numpy(), _sets(subjects, names)

    found = {}
    parts = subjects.groupby(["task", "method"]).indices
    for key, rows in sorted(parts.items(), key=lambda part: part[1][0]):
        used = ~np.isnan(probabilities[rows]).all(axis=0)
        used[np.union1d(labels[rows], said[rows][said[rows] >= 0])] = True
        numbers = np.append(used.cumsum() - 1, -1)  # within the task; undecided stays -1
        tested, repeat = np.unique(repeats[rows], return_inverse=True)
        # Where each repeat has each subject's row. Those outside the task are masked by `targets`.
        at = np.full((len(tested), len(sample.subjects)), rows[0])
        at[repeat, people[rows]] = rows
        targets = np.full(len(sample.subjects), -1)
        targets[people[rows]] = numbers[labels[rows]]
        risks = probabilities[at][..., used]
        found[key] = Answers(
            sample,
            classes=tuple(names[used]),
            targets=targets,
            choices=numbers[said[at]],
            # A class that the model does not know has no chance.
            probabilities=np.where(
                np.isnan(risks).all(-1)[..., None], np.nan, np.nan_to_num(risks)
            ),
            sets=sets[at][..., used] if sets[rows].any() else None,
        )
    return found


def _sets(subjects: pd.DataFrame, classes: pd.Index) -> np.ndarray:
    """Row × class: whether the prediction set names it."""
    if "set" not in subjects:
        return np.zeros((len(subjects), len(classes)), dtype=bool)
    codes, sets = pd.factorize(subjects["set"], use_na_sentinel=False)
    texts = [each if isinstance(each, str) else "" for each in sets]
    return np.array([[f"|{name}|" in f"|{text}|" for name in classes] for text in texts])[codes]
