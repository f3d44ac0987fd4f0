"""One person's deviation with its confidence and reasons, and the table of many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort, Feature
from neurodx.estimators.confidence import HIGH, LOW, MODERATE, UNTESTED, Confidence
from neurodx.estimators.record import Performance
from neurodx.estimators.target import Predicted
from neurodx.explanation import Explanation, Finding
from neurodx.normative.chain import Deviations, NormChain, Peers, People
from neurodx.text.wording import figure, joined

UNUSUAL = 0.05  # a p-value
NOTABLE = 2  # a z-score
CITED, CITED_FINER = 3, 2
MANY = 120  # controls, as clinical laboratories ask for a reference interval
SPAN = np.array([-1.645, -0.674, 0, 0.674, 1.645])  # the normal quantiles that a finding shows
NO_ANSWER = Confidence(LOW, "no deviation can be given")


class Measure(NamedTuple):
    feature: Feature
    value: float
    expected: float
    spread: float
    z: float

    @property
    def sentence(self) -> str:
        value, expected = (
            f"{figure(each)} {self.feature.unit}".strip() for each in (self.value, self.expected)
        )
        side = "above" if self.z > 0 else "below"
        return (
            f"The {self.feature.name} is {value}: {abs(self.z):.1f} SD {side} the expected "
            f"{expected}."
        )

    @property
    def finding(self) -> Finding:
        spans = self.expected + self.spread * SPAN[None]
        feature = self.feature
        return Finding(feature.name, feature.unit, self.value, (), spans, feature.channels)


@dataclass(frozen=True)
class Standing:
    """Where a person stands among controls. What the model did not give is NaN."""

    subject: str
    label: str  # what the input says; it plays no part
    segments: int
    explanation: Explanation
    deviation: float
    p_value: float
    z: np.ndarray  # of the plain measures
    controls: int
    doubts: tuple[str, ...] = ()  # clauses
    confidence: Confidence = NO_ANSWER

    @property
    def is_given(self) -> bool:
        return not np.isnan(self.deviation)

    @property
    def doubted(self) -> bool:
        return bool(self.doubts)

    @property
    def in_words(self) -> str:
        if self.p_value <= UNUSUAL:
            return "unusual"
        return (
            "beyond all controls" if _is_beyond_all(self.p_value, self.controls) else "not unusual"
        )

    @property
    def reason(self) -> str:
        return self.confidence.reason(self.explanation.sentences, self.doubted and self.is_given)

    def with_confidence(self, doubts: list[str], held_out: Performance | None) -> Self:
        if not self.is_given:
            return self
        doubted = replace(self, doubts=(*doubts, *self.doubts))
        return replace(doubted, confidence=doubted._confidence(held_out))

    def _confidence(self, held_out: Performance | None) -> Confidence:
        """The first cause counts."""
        if self.doubts:
            return Confidence(LOW, joined(self.doubts))
        if (self.controls + 1) * UNUSUAL < 1:
            return Confidence(
                LOW, f"{self.controls} controls allow no p-value of {UNUSUAL} or less"
            )
        if held_out is None:
            return Confidence(UNTESTED, "the norms were not tested on other controls")
        if held_out.scores.get("false_alarms_low", 0) > UNUSUAL:
            return Confidence(LOW, "too many controls kept out of training were called unusual")
        if held_out.doubt:
            return Confidence(LOW, held_out.doubt)
        if self.controls < MANY:
            return Confidence(MODERATE, f"the norms rest on fewer than {MANY} controls")
        return Confidence(HIGH, "the norms rest on many controls, and held for others")


def standings(chain: NormChain, cohort: Cohort, predicted: Predicted) -> Iterator[Standing]:
    answers: Deviations = predicted.answers
    ages, counts = People.of(cohort).age, cohort.whole_counts
    for at, subject in enumerate(cohort.subjects):
        peers = chain.peers[answers.references[at]]
        if np.isnan(answers.values[at]):
            why = predicted.objections[at] or "Too few controls have this person's measures."
            explanation = Explanation((why,))
        else:
            numbers = answers.values[at], answers.p_values[at], len(peers.controls)
            said = opening(*numbers, peers.adjustment.names)
            if peers.rows < chain.peers[0].rows:
                said += (
                    "Most controls have more recordings, so each counts by their first alone.",
                )
            explanation = Explanation(said) + _grounds(chain, predicted.transformed, answers, at)
        yield Standing(
            subject,
            cohort.labels[at],
            counts[at],
            explanation,
            answers.values[at],
            answers.p_values[at],
            answers.z[at, : chain.plain],
            len(peers.controls),
            tuple(_doubts(ages[at], peers, chain.peers[0])),
        )


def table_of(answers: Sequence[Standing], chain: NormChain, simulated: bool) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "subject": [each.subject for each in answers],
            "deviation": [each.deviation for each in answers],
            "p_value": [each.p_value for each in answers],
            **dict(zip(z_columns(chain), np.array([each.z for each in answers]).T, strict=True)),
            "segments": [each.segments for each in answers],
            "simulated": simulated,
            "reason": [each.reason for each in answers],
            "confidence": [each.confidence.level for each in answers],
            "label": [each.label for each in answers],
        }
    )
    return table if table["label"].any() else table.drop(columns="label")


def z_columns(chain: NormChain) -> list[str]:
    return [f"z_{name}" for name in chain.features[: chain.plain]]


def opening(value: float, p_value: float, count: int, names: list[str]) -> tuple[str, ...]:
    """One entry, which a joined answer has only once."""
    allowing = f", allowing for {joined(names)}" if names else ""
    sentences = [
        f"The deviation from {count:,} controls is {value:z.1f}{allowing}, and p = {p_value:.2g}."
    ]
    if _is_beyond_all(p_value, count):
        sentences.append("That is beyond all of them, and so many controls allow no smaller p.")
    return (" ".join(sentences),)


def _is_beyond_all(p_value: float, controls: int) -> bool:
    """Whether the person ranks first. The p-value is their rank's share."""
    return p_value * (controls + 1) < 1.5


def _grounds(chain: NormChain, shown: Cohort, answers: Deviations, at: int) -> Explanation:
    """The largest plain z-scores, and then finer ones that are larger still."""
    sizes = np.nan_to_num(np.abs(answers.z[at]))
    order = np.argsort(-sizes, kind="stable")
    columns = [c for c in order[order < chain.plain][:CITED] if sizes[c] >= NOTABLE]
    if answers.values[at] > 1:  # Among hundreds of measures, some are large in anyone.
        floor = max(sizes[: chain.plain].max(), NOTABLE)
        columns += [c for c in order[:CITED_FINER] if sizes[c] > floor]
    arrays = answers.measured, answers.expected, answers.spreads, answers.z
    cited = [Measure(shown.feature(c), *(each[at, c] for each in arrays)) for c in columns]
    sentences = [each.sentence for each in cited]
    if not cited:
        sentences.append(f"No main measure lies {NOTABLE} SD or more from the expected.")
    if answers.by_pattern[at] and answers.p_values[at] <= UNUSUAL:
        sentences.append("The measures also go together in a way that is rare in controls.")
    return Explanation(tuple(sentences), tuple(each.finding for each in cited))


def _doubts(age: float, peers: Peers, best: Peers) -> Iterator[str]:
    if lacking := [name for name in best.adjustment.names if name not in peers.adjustment.names]:
        yield f"{joined(lacking)} could not be allowed for: not given, or like no control's"
    if ages := peers.adjustment.ages:
        _, spread, lowest, highest = ages
        if not lowest - spread / 2 <= age <= highest + spread / 2:
            span = f"{figure(lowest, 3)} to {figure(highest, 3)}"
            yield f"the age of {figure(age, 3)} lies outside the controls' ({span})"
