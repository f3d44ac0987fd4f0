"""How sure an answer is. The held-out record sets the limit, and not the model's own view."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from neurodx.estimators.record import Performance
from neurodx.stats.intervals import clopper_pearson
from neurodx.text.wording import joined

LOW, UNTESTED, MODERATE, HIGH = LEVELS = ("low", "untested", "moderate", "high")
LIKELY, SURE = 0.6, 0.8
LEAST_PROVEN = 1 / 3


@dataclass(frozen=True)
class HeldOutRecord:
    """The true classes of the held-out people who got one answer."""

    answer: str
    truths: dict[str, int]  # summed over the repeats, which test the same people again
    repeats: int

    @classmethod
    def of(cls, held_out: Performance | None, answer: str) -> Self | None:
        if held_out is None:
            return None
        cells = [cell for cell in held_out.confusion if cell["prediction"] == answer]
        truths = +Counter({cell["label"]: cell["count"] for cell in cells})
        return cls(answer, dict(truths.most_common()), held_out.repeats) if truths else None

    @property
    def total(self) -> int:
        return sum(self.truths.values())

    @property
    def people(self) -> int:
        """In one repeat."""
        return max(round(self.total / self.repeats), 1)

    @property
    def right(self) -> int:
        return self.truths.get(self.answer, 0)

    @property
    def share(self) -> float:
        return self.right / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's at 95%, on the people of one repeat: more repeats add no people."""
        low, high = clopper_pearson(self.share, self.total / self.repeats)
        return float(low), float(high)


@dataclass(frozen=True)
class Confidence:
    level: str
    because: str  # a clause

    @classmethod
    def of(
        cls,
        probability: float,
        rivals: Sequence[str],
        doubts: Sequence[str],
        record: HeldOutRecord | None,
    ) -> Self:
        """`rivals` are the other classes in the answer's set. The first cause counts."""
        if doubts:
            return cls(LOW, joined(doubts, "and"))
        if record is None:
            return cls(UNTESTED, "no person kept out of training was given this answer")
        proven, _ = record.interval
        if rivals:
            return cls(LOW, f"{joined(rivals, 'or')} cannot be ruled out")
        if probability < LIKELY:
            return cls(LOW, f"the probability of this answer is under {LIKELY:.0%}")
        if record.share < LIKELY:
            return cls(LOW, "this answer was often wrong for people kept out of training")
        if proven < LEAST_PROVEN:
            return cls(LOW, "too few people kept out of training were given this answer")
        if probability < SURE:
            return cls(MODERATE, f"the probability of this answer is under {SURE:.0%}")
        if record.share < SURE:
            return cls(MODERATE, "this answer was at times wrong for people kept out of training")
        if proven < SURE:
            return cls(MODERATE, "few people kept out of training were given this answer")
        return cls(
            HIGH, "this answer is probable, and was seldom wrong for people kept out of training"
        )
