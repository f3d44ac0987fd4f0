"""One method's held-out answers in one task, as arrays. Every score of subjects starts here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from neurodx.classifier.scores.held_out import HeldOutClasses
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
    unadjusted: np.ndarray | None = None  # the choices before any threshold

    @cached_property
    def uncut(self) -> Self:
        """With the method's own answers. No threshold has a part in an AUC or in a check."""
        if self.unadjusted is None:
            return self
        choices = np.where(self.choices < 0, -1, self.unadjusted)
        return replace(self, choices=choices, unadjusted=None)

    def only(self, chosen: np.ndarray) -> Self:
        return replace(self, targets=np.where(chosen, self.targets, -1))

    @cached_property
    def inside(self) -> np.ndarray:
        return self.targets >= 0

    @cached_property
    def members(self) -> dict[int, np.ndarray]:
        """Who is in each class. An external cohort may lack some."""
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
        cases = self.inside & (self.targets == number)
        others = self.inside & ~cases
        if not all((self.rated & side).any(axis=1).all() for side in (cases, others)):
            return None
        risks = np.where(self.rated, self.probabilities[..., number], np.nan)
        return Estimate.area(risks, cases, others, 1.25 * self.uncut.training)

    def mean_auc(self) -> Estimate | None:
        """Over the classes that are there."""
        areas = [area for number in self.members if (area := self.auc(number))]
        return Estimate.mean(areas) if len(areas) == len(self.members) else None


def answers_of(
    held_out: Sequence[HeldOutClasses], sample: Sample
) -> dict[tuple[str, str], Answers]:
    """By task and method, in the order of the tasks. Each repeat tests the same people."""
    classes = list(dict.fromkeys(name for each in held_out for name in each.classes))
    by_task: dict[str, dict[str, list[HeldOutClasses]]] = defaultdict(lambda: defaultdict(list))
    for each in held_out:
        by_task[each.task][each.method].append(each)
    return {
        (task, method): _joined(parts, classes, sample)
        for task, methods in by_task.items()
        for method, parts in methods.items()
    }


def _joined(parts: list[HeldOutClasses], order: list[str], sample: Sample) -> Answers:
    classes = tuple(name for name in order if name in parts[0].classes)
    repeats, people = sorted({each.repeat for each in parts}), pd.Index(sample.subjects)
    targets, choices = np.full(len(people), -1), np.full((len(repeats), len(people)), -1)
    probabilities = np.full((*choices.shape, len(classes)), np.nan)
    sets, unadjusted = np.zeros(probabilities.shape, dtype=bool), choices.copy()
    for each in parts:
        repeat, who = repeats.index(each.repeat), people.get_indexer(each.subjects)
        numbers = np.array([*map(classes.index, each.classes), -1])  # Undecided stays -1.
        columns = np.argsort(numbers[:-1])
        targets[who], choices[repeat, who] = numbers[each.targets], numbers[each.choices]
        own = each.choices if each.unadjusted is None else each.unadjusted
        unadjusted[repeat, who] = numbers[own]
        probabilities[repeat, who] = each.probabilities[:, columns]
        if each.sets is not None:
            sets[repeat, who] = each.sets[:, columns]
    made = sets if sets.any() else None
    return Answers(sample, classes, targets, choices, probabilities, made, unadjusted)
