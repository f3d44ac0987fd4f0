"""Verdicts and rules in a clinician's words."""

from math import prod

import numpy as np
import pandas as pd

from neurodx.explanation import UNDECIDED, Condition, Reason, Words
from neurodx.models.psmerge.cuts import Cuts
from neurodx.models.psmerge.flips import Flip
from neurodx.models.psmerge.patterns import unpack
from neurodx.models.psmerge.table import Table, leaders
from neurodx.models.psmerge.verdicts import ABSTAINED, LAST, NEAREST, STEPS, Verdicts
from neurodx.text.wording import counted, joined


class Wording:
    def __init__(self, words: Words, table: Table, cuts: Cuts, binary: np.ndarray, ties: str):
        self.words, self.table, self.cuts, self.binary, self.ties = words, table, cuts, binary, ties
        self.names = [words.features[column] for column in cuts.features]
        self.classes = [_called(name) for name in words.classes]
        self.weighing = _weighing(table)
        self.sizes = cuts.sizes.tolist()
        self.ranges = [
            [self._range(feature, level) for level in range(size)]
            for feature, size in enumerate(self.sizes)
        ]

    def reason(
        self, verdict: Verdicts, values: np.ndarray, levels: np.ndarray, flip: Flip | None
    ) -> Reason:
        sentences = (
            *self._findings(values, levels),
            self._lookalikes(verdict),
            self._conclusion(verdict),
            self._flip(levels, flip),
        )
        conditions = tuple(
            Condition(int(column), None if self.binary[feature] else float(edge))
            for feature, (column, level) in enumerate(zip(self.cuts.features, levels, strict=True))
            for edge in self.cuts.edges[feature, level : level + 2].tolist()
            if abs(edge) < np.inf
        )
        return Reason(sentences, conditions)

    def rules(self, verdicts: Verdicts) -> pd.DataFrame:
        order = np.argsort(-verdicts.records.sum(axis=1), kind="stable")
        verdicts = verdicts.take(order)
        levels = self.cuts.decode(unpack(self.table.patterns[order], len(self.cuts.layout[0])))
        answers = np.array([*self.words.classes, UNDECIDED], dtype=object)
        columns = [
            (name, np.array(ranges, dtype=object)[level], "otherwise")
            for name, ranges, level in zip(self.names, self.ranges, levels.T, strict=True)
        ]
        unseen = {
            "nearest": ("as the nearest rules", STEPS[NEAREST]),
            "last": (self.words.classes[-1], STEPS[LAST]),
            "abstain": (UNDECIDED, STEPS[ABSTAINED]),
        }[self.ties]
        columns.append(("answer", answers[verdicts.answer], unseen[0]))
        columns.append(("decided by", np.array(STEPS)[verdicts.step], unseen[1]))
        counts = {self.words.record: verdicts.records}
        if self.table.grouped:
            counts["subject"] = verdicts.subjects
        extra = int(len(order) < prod(self.sizes))  # the last row stands for the unseen patterns
        parts = [pd.Series(np.append(c, [rest] * extra), name=name) for name, c, rest in columns]
        for noun, count in counts.items():
            names = [f"{name} {noun}s" for name in self.words.classes]
            parts.append(pd.DataFrame(np.pad(count, ((0, extra), (0, 0))), columns=names))
        return pd.concat(parts, axis=1)

    def _grade(self, feature: int, level: int) -> str:
        return "low" if level == 0 else "high" if level == self.sizes[feature] - 1 else "in between"

    def _range(self, feature: int, level: int) -> str:
        grade = self._grade(feature, level)
        if self.binary[feature]:
            return grade
        column, edges = self.cuts.features[feature], self.cuts.edges[feature, level : level + 2]
        low, high = (self.words.amount(column, edge) for edge in edges)
        return {"low": f"at most {high}", "high": f"above {low}"}.get(
            grade, f"between {low} and {high}"
        )

    def _findings(self, values: np.ndarray, levels: np.ndarray) -> list[str]:
        found: dict[str, list[str]] = {"high": [], "in between": [], "low": []}
        for feature, level in enumerate(levels.tolist()):
            text = self.names[feature]
            if not self.binary[feature]:
                amount = self.words.amount(self.cuts.features[feature], values[feature])
                span = self.ranges[feature][level]
                just = "just " if span == f"above {amount}" else ""  # equal once rounded
                text = f"{text} {amount} ({just}{span})"
            found[self._grade(feature, level)].append(text)
        return [f"{grade.capitalize()}: {joined(each)}." for grade, each in found.items() if each]

    def _lookalikes(self, verdict: Verdicts) -> str:
        noun, total = self.words.record, verdict.records.sum()
        if not total:
            return f"No training {noun} looked like this."
        parts = []
        for k in np.argsort(-verdict.records, kind="stable"):
            count, people = verdict.records[k], verdict.subjects[k]
            part = f"{f'{count:,}' if count else 'none'} from {self.classes[k]}"
            if count and self.table.grouped and noun != "subject":
                bound = "at least " if verdict.distance and people < count else ""
                part += f" ({bound}{counted(people, 'subject')})"
            parts.append(part)
        if not verdict.distance:
            return f"{counted(total, f'training {noun}')} looked like this: {joined(parts)}."
        return (
            f"No training {noun} looked exactly like this. {counted(total, noun)} came closest, "
            f"differing in {self._apart(verdict.distance)}: {joined(parts)}."
        )

    def _conclusion(self, verdict: Verdicts) -> str:
        answer, best = self.classes[verdict.answer], leaders(verdict.support[None])[0]
        weighed = self.weighing
        if best.sum() == 1:
            share = verdict.support[verdict.answer] / verdict.support.sum()
            if weighed and share < 1:
                return f"{weighed}this evidence favours {answer}, so that is the answer."
            return f"So the answer is {answer}."
        tied = joined([name for name, tied in zip(self.classes, best, strict=True) if tied])
        tie = f"{weighed}that is a tie" if weighed else "That is a tie"
        tie = f"{tie} between {tied}" if verdict.records.any() else "Nothing favours any class"
        if verdict.step == NEAREST:
            return (
                f"{tie}. Training {self.words.record}s that differ in "
                f"{self._apart(verdict.reach)} favour {answer}, so that is the answer."
            )
        if verdict.step == LAST:
            return f"{tie}. The answer is {answer} only because it is listed last."
        return f"{tie}, so no answer is given."

    def _flip(self, levels: np.ndarray, flip: Flip | None) -> str:
        if flip is None:
            return "No pattern seen in training gives another answer."
        changes = [
            f"{self.names[feature]} were {self.ranges[feature][flip.levels[feature]]}"
            for feature in np.flatnonzero(flip.levels != levels)
        ]
        lead = "The smallest change that would" if flip.smallest else "One change that would"
        return f"{lead} make the answer {self.classes[flip.answer]}: if {joined(changes)}."

    def _apart(self, bits: np.ndarray) -> str:
        return counted(int(bits) // (2 if self.cuts.onehot else 1), "finding")


def _called(name: str) -> str:
    if name == "rest":
        return "the rest"
    return f"class {name}" if name.lstrip("-").isdigit() else name


def _weighing(table: Table) -> str:
    """How a sentence begins if the evidence is not the plain count."""
    if table.nearness:
        return "Counting similar ones too, and allowing for the sizes of the classes, "
    if np.array_equal(table.support, table.records):
        return ""
    if leaders(table.support.sum(axis=0, keepdims=True)).all():
        return "Allowing for the unequal sizes of the classes, "
    return "With the weights given in training, "
