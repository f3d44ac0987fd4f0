"""The ROC, calibration and decision curves of a task, each with a pointwise interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus, risks_of
from neurodx.stats.intervals import Estimate, Z, wilson

Columns = dict[str, Any]
FALSE_POSITIVE_RATES = np.arange(101) / 100
THRESHOLDS = np.arange(1, 100) / 100
SENSITIVITIES = np.array([0.5, 0.7, 0.8, 0.9, 0.95])
PEOPLE_IN_A_BIN, MOST_BINS = 15, 10


def roc(answers: Answers, focus: Focus) -> Iterator[Columns]:
    """The mean curve of the repeats. Its band holds the error of both rates."""
    for number in _drawn(answers, focus):
        if (auc := answers.auc(number)) is None:
            continue
        cases = answers.targets == number
        curves = [
            _true_positive_rates(risks[rated & cases], risks[rated & ~cases])
            for risks, rated in zip(answers.probabilities[..., number], answers.rated, strict=True)
        ]
        fpr, tpr = FALSE_POSITIVE_RATES, np.mean(curves, axis=0)
        # Groups and training cost the curve the same share of its people as they cost its area.
        plain = Estimate(auc.repeats, auc.errors, auc.weights)
        kept = answers.sample.effective_size(auc) / answers.sample.independent().effective_size(
            plain
        )
        ill, well = kept * cases.sum(), kept * (answers.inside & ~cases).sum()
        lows, highs = [tpr], [tpr]
        for angle in np.linspace(0, np.pi / 2, 7):  # around each point's ellipse of errors
            left, right = wilson(fpr, well, Z * np.cos(angle))
            below, above = wilson(tpr, ill, Z * np.sin(angle))
            lows.append(np.interp(fpr, right, below, left=0))
            highs.append(np.interp(fpr, left, above, right=1))
        low, high = np.min(lows, axis=0).clip(0), np.max(highs, axis=0).clip(max=1)
        yield {"label": answers.classes[number], "fpr": fpr, "tpr": tpr, "low": low, "high": high}


def tradeoff(answers: Answers, focus: Focus) -> Iterator[Columns]:
    """What specificity each of a few sensitivities leaves, read off the ROC curve and its band."""
    for curve in roc(answers, focus):
        if curve["label"] != focus.positive:
            continue
        number = answers.classes.index(focus.positive)
        risks = answers.probabilities[answers.rated & (answers.targets == number), number]
        specificity, low, high = (
            np.where(curve[line] >= SENSITIVITIES[:, None] - 1e-9, 1 - curve["fpr"], 0).max(axis=1)
            for line in ("tpr", "low", "high")
        )
        yield {
            "sensitivity": SENSITIVITIES,
            "threshold": np.quantile(risks, 1 - SENSITIVITIES, method="lower"),
            "specificity": specificity,
            "low": low,
            "high": high,
        }


def _true_positive_rates(cases: np.ndarray, others: np.ndarray) -> np.ndarray:
    cuts = np.unique(np.concatenate([cases, others, [np.inf]]))[::-1]
    tpr, fpr = (
        (len(each) - np.sort(each).searchsorted(cuts)) / len(each) for each in (cases, others)
    )
    return np.interp(FALSE_POSITIVE_RATES, fpr, tpr)


def calibration(answers: Answers, focus: Focus) -> Iterator[Columns]:
    """People in bins of like size by their risk, and how many of them have the class."""
    if len(answers.members) < 2 or not answers.rated.any():
        return
    moved, (_, people) = risks_of(answers, focus)[answers.rated], np.nonzero(answers.rated)
    count = np.clip(answers.inside.sum() // PEOPLE_IN_A_BIN, 2, MOST_BINS)
    for number in _drawn(answers, focus):
        risks, cases = moved[:, number], (answers.targets == number)[None]
        bins = np.quantile(risks, np.arange(1, count) / count).searchsorted(risks)
        for chosen in np.unique(bins)[:, None] == bins:
            weights = np.bincount(people[chosen], minlength=cases.size) / len(answers.choices)
            observed = Estimate.share(cases, weights)
            low, high = wilson(
                observed.value, min(answers.sample.effective_size(observed), weights.sum())
            )
            yield {
                "label": answers.classes[number],
                "risk": risks[chosen].mean(),
                "observed": observed.value,
                "low": max(low, 0),
                "high": min(high, 1),
                "subjects": weights.sum(),
            }


def decision_curve(answers: Answers, focus: Focus) -> Iterator[Columns]:
    """The net benefit of treating everyone whose risk reaches a threshold. Undecided is wrong."""
    if focus.positive not in answers.classes:
        return
    number = answers.classes.index(focus.positive)
    cases = answers.targets == number
    others = answers.inside & ~cases
    if not (cases.any() and others.any()):
        return
    prevalence = focus.prevalence or cases.sum() / answers.inside.sum()
    risks = risks_of(answers, focus, prevalence)
    treated = np.where(answers.rated, risks[..., number] >= THRESHOLDS[:, None, None], others)
    found = answers.sample.of_share(answers.within(cases, treated))
    harmed = answers.sample.of_share(answers.within(others, treated))
    cost = (1 - prevalence) * THRESHOLDS / (1 - THRESHOLDS)
    benefit = prevalence * found.value - cost * harmed.value
    down = np.hypot(prevalence * (found.value - found.low), cost * (harmed.high - harmed.value))
    up = np.hypot(prevalence * (found.high - found.value), cost * (harmed.value - harmed.low))
    yield {
        "prevalence": prevalence,
        "threshold": THRESHOLDS,
        "net_benefit": benefit,
        "low": benefit - down,
        "high": benefit + up,
        "treat_all": prevalence - cost,
    }


def _drawn(answers: Answers, focus: Focus) -> list[int]:
    """Two classes have one curve."""
    if len(answers.classes) != 2:
        return list(answers.members)
    return [0 if focus.positive == answers.classes[0] else 1]
