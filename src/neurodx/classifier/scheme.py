"""Schemes: the tasks that a cohort's classes are cut into, and their joining into one answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from neurodx.errors import UserError
from neurodx.text.classes import class_named, control_among

MULTICLASS = "multiclass"
REST = "rest"


@dataclass(frozen=True)
class Task:
    name: str
    classes: tuple[str, ...]
    against_rest: bool = False

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """Each label's class number in this task, or -1 for a subject that it leaves out."""
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers.get(label, 1 if self.against_rest else -1) for label in labels])


@dataclass(frozen=True)
class Scheme:
    pairs: bool = False  # a task for every two classes
    rest: bool = False  # a task for every class against all others
    multiclass: str | None = "direct"  # a task of its own, `joined` from the others, or unscored
    order: Sequence[str] = ()  # of the two names in a pair, where both are listed here

    def __post_init__(self) -> None:
        if self.multiclass not in ("direct", "joined", None):
            raise UserError(f"scheme.multiclass={self.multiclass}: give direct, joined or null.")
        if not (self.pairs or self.rest or self.multiclass == "direct"):
            raise UserError("This scheme has no task. Set scheme.pairs or scheme.rest to true.")

    def tasks(self, classes: tuple[str, ...]) -> list[Task]:
        """The tasks that get a model of their own. Two classes are one task."""
        if len(classes) == 2:
            return [Task(MULTICLASS, classes)]
        if self.rest and REST in classes:
            raise UserError(f"A class named '{REST}' clashes with this scheme. Use scheme=ovo.")
        tasks = [Task(MULTICLASS, classes)] if self.multiclass == "direct" else []
        if self.pairs:
            for pair in combinations(classes, 2):
                listed = tuple(name for name in self.order if name in pair)
                named = listed if len(listed) == 2 else pair
                tasks.append(Task("_vs_".join(named), named))
        if self.rest:
            tasks += [Task(f"{name}_vs_{REST}", (name, REST), True) for name in classes]
        for name, count in Counter(task.name for task in tasks).items():
            if count > 1:
                raise UserError(
                    f"Two tasks of this scheme would both be called '{name}'. "
                    "Rename the classes that hold '_vs_', or use scheme=multiclass."
                )
        return tasks

    def answers(self, classes: tuple[str, ...]) -> bool:
        """Whether the one answer among all classes is reported."""
        return bool(self.multiclass) or len(classes) == 2

    def scored(self, classes: tuple[str, ...]) -> list[Task]:
        """The tasks whose answers are reported."""
        among_all = [Task(MULTICLASS, classes)] if self.answers(classes) else []
        return among_all + [task for task in self.tasks(classes) if task.name != MULTICLASS]

    def answering(self) -> "Scheme":
        """With the one answer among all classes, and no task that plays no part in it."""
        return Scheme() if self.multiclass == "direct" else replace(self, multiclass="joined")


def answering(tasks: list[Task]) -> list[Task]:
    """The tasks that the one diagnosis comes from."""
    return [task for task in tasks if task.name == MULTICLASS] or tasks


def join(answers: Mapping[Task, np.ndarray], classes: tuple[str, ...]) -> np.ndarray:
    """One row × class table of probabilities from those of the answering tasks.

    A class's probability is 1 / (1 + the odds against it). The pairs give those odds as a sum,
    and its task against the rest gives them outright; where there are both, they are averaged.
    """
    odds: dict[bool, np.ndarray] = {}
    for task, probabilities in answers.items():
        if task.name == MULTICLASS:
            return probabilities
        first, second = np.maximum(probabilities, 1e-3).T
        against = odds.setdefault(task.against_rest, np.zeros((len(first), len(classes))))
        against[:, classes.index(task.classes[0])] += second / first
        if not task.against_rest:
            against[:, classes.index(task.classes[1])] += first / second
    estimates = [1 / (1 + against) for against in odds.values()]
    return np.mean([each / each.sum(axis=1, keepdims=True) for each in estimates], axis=0)


def default_positive(classes: Sequence[str]) -> str | None:
    """Of two classes, the one that is not plainly the controls. Otherwise none."""
    if len(classes) != 2 or (control := control_among(classes)) is None:
        return None
    return next(name for name in classes if name != control)


def chosen_positive(setting: object, classes: Sequence[str]) -> str | None:
    """The class that `positive` names, in any letter case; or else the default."""
    if setting is None:
        return default_positive(classes)
    return class_named("positive", setting, classes)
