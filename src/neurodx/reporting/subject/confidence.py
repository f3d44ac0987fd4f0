"""How sure an answer is, in words. The held-out record sets the limit, not the model's own view."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

from scipy.special import betaincinv

from neurodx.classifier.diagnosis import Diagnosis
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.scheme import MULTICLASS


@dataclass(frozen=True)
class HeldOutRecord:
    """The true classes of the held-out people who got one answer."""

    answer: str
    truths: dict[str, int]  # summed over the repeats, which test the same people again
    repeats: int

    @classmethod
    def of(cls, card: dict[str, Any], answer: str) -> Self | None:
        held_out = card.get("held_out", {"confusion": []})
        cells = [cell for cell in held_out["confusion"] if cell["prediction"] == answer]
        truths = +Counter({cell["label"]: cell["count"] for cell in cells})
        return cls(answer, dict(truths.most_common()), held_out["repeats"]) if truths else None

    @property
    def total(self) -> int:
        return sum(self.truths.values())

    @property
    def right(self) -> int:
        return self.truths.get(self.answer, 0)

    @property
    def share(self) -> float:
        return self.right / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's at 95%, on the people of one repeat: more repeats add no people."""
        right, wrong = self.right / self.repeats, (self.total - self.right) / self.repeats
        low = betaincinv(right, wrong + 1, 0.025) if right else 0.0
        return low, betaincinv(right + 1, wrong, 0.975) if wrong else 1.0


def confidence(answer: Diagnosis, record: HeldOutRecord | None) -> str:
    if answer.probabilities is None:
        return "No diagnosis"
    if record is None:
        return "Untested"
    proven, _ = record.interval
    if len(answer.possible) > 1 or min(answer.support, record.share) < 0.6 or proven < 1 / 3:
        return "Low confidence"
    return "High confidence" if min(answer.support, proven) >= 0.8 else "Moderate confidence"


def meaning(model: SubjectClassifier) -> str:
    """What the number beside each class is."""
    step, segment = model.tasks_[0], model.segment_
    if step.task.name != MULTICLASS:
        return "combined from comparisons of two classes at a time, which can overstate a lead"
    if step.decision.learns:
        return "the decision rule's estimate, from training subjects with similar results"
    if segment == "subject":
        voting = step.decision.features == "votes"
        return "a single vote, all or nothing" if voting else "the model's own estimate"
    if step.decision.features == "votes":
        return f"the share of this person's {segment}s that were judged to be of each class"
    return f"the model's estimate for each {segment}, averaged"
