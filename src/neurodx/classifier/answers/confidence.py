"""How sure an answer is. The held-out record sets the limit, and not the model's own view."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurodx.classifier.answers.chain import ClassChain
from neurodx.estimators.confidence import HIGH, LOW, MODERATE, UNTESTED, Confidence
from neurodx.estimators.record import Performance
from neurodx.stats.intervals import clopper_pearson
from neurodx.text.wording import joined

LIKELY, SURE = 0.6, 0.8
LEAST_PROVEN = 1 / 3
AUC = ("auc", "auc_low", "auc_high")
DEPENDENT = {  # the scores that a setting changes, where it changes no answer
    "coverage": ("coverage", "set_size"),
    "prevalence": ("brier", "ppv", "npv"),
    "calibrate": ("coverage", "set_size", "brier", "ece", "calibration"),
}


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


def restated(held_out: Performance, before: ClassChain, after: ClassChain) -> Performance:
    """What still holds of a test, once the settings of the answers have changed.

    Where the answers move, their record is that of the out-of-fold probabilities at the new cut.
    """
    old, new = before.calibration, after.calibration
    changed = {key for key, value in old.settings.items() if value != new.settings[key]}
    if not changed:
        return held_out
    has_cut = before.cut_on or after.cut_on
    if not ("positive" in changed or (has_cut and changed - {"coverage"})):
        lost = tuple(name for key in changed for name in DEPENDENT[key])
        scores = {name: each for name, each in held_out.scores.items() if not name.startswith(lost)}
        return replace(held_out, scores=scores)
    scores = {name: each for name, each in held_out.scores.items() if name in AUC}
    names = np.array(after.classes, dtype=object)
    pairs = Counter(zip(*(names[each] for each in new.answered()), strict=True))
    cells = [{"label": truth, "prediction": said, "count": n} for (truth, said), n in pairs.items()]
    return replace(held_out, repeats=1, scores=scores, confusion=cells)


def confidence_of(
    probability: float,
    rivals: Sequence[str],
    doubts: Sequence[str],
    record: HeldOutRecord | None,
    of_model: str = "",
) -> Confidence:
    """`rivals` are the other classes in the answer's set, and `of_model` is its verdict's
    doubt. The first cause counts.
    """
    if doubts:
        return Confidence(LOW, joined(doubts, "and"))
    if of_model:
        return Confidence(LOW, of_model)
    if record is None:
        return Confidence(UNTESTED, "no person kept out of training was given this answer")
    proven, _ = record.interval
    if rivals:
        return Confidence(LOW, f"{joined(rivals, 'or')} cannot be ruled out")
    if probability < LIKELY:
        return Confidence(LOW, f"the probability of this answer is under {LIKELY:.0%}")
    if record.share < LIKELY:
        return Confidence(LOW, "this answer was often wrong for people kept out of training")
    if proven < LEAST_PROVEN:
        return Confidence(LOW, "too few people kept out of training were given this answer")
    if probability < SURE:
        return Confidence(MODERATE, f"the probability of this answer is under {SURE:.0%}")
    if record.share < SURE:
        return Confidence(
            MODERATE, "this answer was at times wrong for people kept out of training"
        )
    if proven < SURE:
        return Confidence(MODERATE, "few people kept out of training were given this answer")
    return Confidence(
        HIGH, "this answer is probable, and was seldom wrong for people kept out of training"
    )
