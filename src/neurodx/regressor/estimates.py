"""One recording's estimate with its confidence and reasons, and the table of many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.estimators.confidence import HIGH, LOW, MODERATE, UNTESTED, Confidence
from neurodx.estimators.ranges import ReferenceRanges, favours
from neurodx.estimators.record import Performance
from neurodx.estimators.target import Predicted
from neurodx.explanation import SHAPE_ONLY, STOOD_IN, Condition, Explanation, Finding, Reason, Words
from neurodx.models.influence import influential
from neurodx.models.protocols import Explainer
from neurodx.models.regression.pooling import pooled
from neurodx.regressor.chain import Estimates, ScoreChain
from neurodx.regressor.scale import grades
from neurodx.text.wording import joined

SHOWN = 4  # measures, for a model that has no reasons of its own
NARROW, USEFUL = 0.5, 0.85  # an interval's width, as a share of that of guessing
NO_ANSWER = Confidence(LOW, "no estimate can be given")


@dataclass(frozen=True)
class Estimate:
    """What the model did not give is NaN."""

    subject: str
    recording: str
    when: Any  # a date, a time since some start, or None
    target: float  # what the input says; it plays no part
    segments: int
    explanation: Explanation
    prediction: float
    low: float
    high: float
    model_uncertainty: float
    width: float  # of its interval, as a share of that of guessing
    noise: float | None  # the model's own, with the modalities that this recording has
    confidence: Confidence = NO_ANSWER
    doubted: bool = False

    @property
    def is_given(self) -> bool:
        return not np.isnan(self.prediction)

    @property
    def is_rated(self) -> bool:
        return not np.isnan(self.target)

    @property
    def reason(self) -> str:
        return self.confidence.reason(self.explanation.sentences, self.doubted)

    def with_confidence(self, doubts: list[str], held_out: Performance | None) -> Self:
        if not self.is_given:
            return self
        found = Confidence(LOW, joined(doubts)) if doubts else _confidence(self.width, held_out)
        return replace(self, confidence=found, doubted=bool(doubts))


def _confidence(width: float, held_out: Performance | None) -> Confidence:
    """The held-out record sets the limit, and not the model's own view. The first cause counts."""
    if held_out is not None and held_out.doubt:
        return Confidence(LOW, held_out.doubt)
    if held_out is None or np.isnan(width):
        return Confidence(UNTESTED, "the model's intervals were not tested on other people")
    scores = held_out.scores
    if not scores.get("saving_low", 0) > 0:
        return Confidence(
            LOW, "it was not clearly better than guessing for people kept out of training"
        )
    if width > USEFUL:
        return Confidence(LOW, "the interval is nearly as wide as that of guessing")
    if width > NARROW:
        return Confidence(MODERATE, "the interval is over half as wide as that of guessing")
    if scores["saving_low"] < 1 - USEFUL:
        return Confidence(MODERATE, "few people were kept out of training to test it")
    return Confidence(HIGH, "the interval is at most half as wide as that of guessing")


def estimates(
    chain: ScoreChain,
    cases: Cohort,
    predicted: Predicted,
    ranges: ReferenceRanges | None,
    bands: Sequence[str],
) -> list[Estimate]:
    """`ranges` are of the measures that the model sees, in each of the score's `bands`."""
    answers = predicted.answers
    reasons = [Explanation((why,)) for why in predicted.objections]
    given = np.flatnonzero(~np.isnan(answers.values))
    if len(given):
        shown = predicted.transformed.take(given)
        grounds = _grounds(chain, shown, answers.values[given], ranges, bands)
        for at, more in zip(given, grounds, strict=True):
            first = opening(chain, answers.values[at], answers.low[at], answers.high[at])
            reasons[at] = Explanation((first,)) + more
    return with_reasons(cases, answers, reasons, [chain] * len(cases))


def with_reasons(
    cases: Cohort, answers: Estimates, reasons: Sequence[Explanation], chains: Sequence[ScoreChain]
) -> list[Estimate]:
    """`chains` are calibrated for each case's modalities."""
    own, size = cases.recordings, len(cases)
    return [
        Estimate(*each)
        for each in zip(
            cases.subjects,
            [""] * size if own is None else own.names,
            [None] * size if own is None or own.when is None else own.when,
            np.full(size, np.nan) if own is None or own.scores is None else own.scores,
            cases.whole_counts,
            reasons,
            *answers[:4],
            [each.width for each in chains],
            [each.noise for each in chains],
            strict=True,
        )
    ]


def table_of(answers: Sequence[Estimate], chain: ScoreChain, simulated: bool) -> pd.DataFrame:
    def column(name: str) -> list[Any]:
        return [getattr(each, name) for each in answers]

    table = pd.DataFrame(
        {n: column(n) for n in ("subject", "recording", "prediction", "low", "high")}
    )
    if chain.scale.is_rating:
        table["grade"] = grades(table["prediction"])
    table = table.assign(
        model_uncertainty=column("model_uncertainty"),
        segments=column("segments"),
        simulated=simulated,
        reason=column("reason"),
        confidence=[each.confidence.level for each in answers],
    )
    scores = np.array(column("target"))
    return table if np.isnan(scores).all() else table.assign(target=scores)


def opening(chain: ScoreChain, value: float, low: float, high: float) -> str:
    scale = chain.scale
    said = f"The estimate of {scale.name} is {scale.shown(value)}"
    if scale.is_rating:
        said += f", or grade {grades(np.array(value)):.0f}"
    if chain.coverage is None:
        return f"{said}."
    ends = f"{scale.shown(low)} to {scale.shown(high)}"
    return f"{said}, with a {chain.coverage:.0%} interval of {ends}."


def _grounds(
    chain: ScoreChain,
    cases: Cohort,
    values: np.ndarray,
    ranges: ReferenceRanges | None,
    bands: Sequence[str],
) -> Iterator[Explanation]:
    """From each recording's mean of each measure that the model sees."""
    model = chain.model.estimator
    if ranges is None or cases.waveform:
        yield from [Explanation((SHAPE_ONLY,))] * len(cases)
        return
    rows, known = pooled(chain.model.inputs(cases), cases.owners), ~np.isnan(cases.values)
    measured = np.add.reduceat(known, cases.starts) > 0
    words = Words(cases.features, cases.units, (), cases.segment)
    if isinstance(model, Explainer):
        reasons = model.explain(rows, words)
    else:
        reasons = list(_influences(chain, rows, measured, values, ranges, words, bands))
    for row, has, reason in zip(rows, measured, reasons, strict=True):
        columns = [each.column for each in reason.conditions]
        findings = tuple(
            Finding(
                *cases.feature(c)[:2], row[c], (), ranges.spans[..., c], cases.feature(c).channels
            )
            for c in columns
            if has[c]
        )
        sentences = list(reason.sentences)
        if missing := [cases.features[c] for c in columns if not has[c]]:
            sentences = [s for s in sentences if not any(f" {name} is " in s for name in missing)]
            sentences.append(STOOD_IN.format(joined(missing)))
        yield Explanation(tuple(sentences), findings)


def _influences(
    chain: ScoreChain,
    rows: np.ndarray,
    measured: np.ndarray,
    values: np.ndarray,
    ranges: ReferenceRanges,
    words: Words,
    bands: Sequence[str],
) -> Iterator[Reason]:
    """The values that would most bring an estimate back to the guess, were they typical."""
    scale, sides = chain.scale, np.sign(values - chain.guess)
    low, high = ranges.spans[[0, -1]]
    # Only a value that is more like those of that end of the scale can be said to point to it.
    telling = np.where(sides[:, None] > 0, favours(rows, high, low), favours(rows, low, high))
    others = np.where(measured & (telling | (len(bands) == 1)), ranges.typical, rows)

    def support(estimates: np.ndarray, units: np.ndarray) -> np.ndarray:
        return np.ravel(estimates) * units

    # Each estimate is measured by its own distance from the guess, unless that is next to nothing.
    distances = np.maximum(np.abs(values - chain.guess), (scale.highest - scale.lowest) / 20)
    found = influential(chain.model.estimator, rows, others, 4 * sides / distances, SHOWN, support)
    for row, side, columns in zip(rows, sides, found, strict=True):
        sentences = []
        for c in columns:
            ends = {bands[at]: words.amount(c, ranges.spans[at, 2, c]) for at in (0, -1)}
            usual = joined([f"{amount} for scores of {band}" for band, amount in ends.items()])
            sentences.append(
                f"The {words.features[c]} is {words.amount(c, row[c])}, which "
                f"{'raises' if side > 0 else 'lowers'} the estimate; typical is {usual}."
            )
        plain = (
            f"No single measure moves it far from the typical score, {scale.shown(chain.guess)}."
        )
        yield Reason(tuple(sentences or [plain]), tuple(map(Condition, columns)))
