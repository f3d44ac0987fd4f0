"""Scores of one class against the rest, as a clinic reads them, and of the risks behind them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from neurodx.classifier.answers.calibration import stated_shares
from neurodx.classifier.scheme import MULTICLASS, default_positive
from neurodx.classifier.scores.answers import Answers
from neurodx.stats.intervals import Estimate, Interval, ratio
from neurodx.stats.logistic import logistic

CERTAIN = 1e-6  # a risk is kept this far from 0 and 1, which have no log odds
BINS = 10


@dataclass(frozen=True)
class Focus:
    """What a task's answers are about, and what its probabilities take for granted."""

    positive: str | None = None
    prevalence: float | None = None
    assumed: Mapping[str, float] | None = None  # each class's share; None for equal ones


def focus_of(task: str, method: str, classes: tuple[str, ...], summary: Mapping[str, Any]) -> Focus:
    """The run's positive class and its prevalence hold for the answer among all classes."""
    positive = summary.get("positive")
    assumed = summary.get("methods_described", {}).get(method, {}).get("assumed_shares")
    if task == MULTICLASS:
        return Focus(positive or default_positive(classes), summary.get("prevalence"), assumed)
    # A two-class task's model is not moved to the prevalence, and `rest` has the others' share.
    if assumed and not summary.get("prevalence") and np.ptp(list(assumed.values())) > 1e-9:
        rest = 1 - sum(assumed.get(name, 0) for name in classes)
        assumed = {name: assumed.get(name, rest) for name in classes}
    else:
        assumed = None
    return Focus(positive if positive in classes else default_positive(classes), None, assumed)


def risks_of(answers: Answers, focus: Focus, prevalence: float | None = None) -> np.ndarray:
    """The probabilities, moved by Bayes' rule to the scored class shares or to a prevalence."""
    shares = np.bincount(answers.targets[answers.inside], minlength=len(answers.classes)) * 1.0
    if prevalence is not None:
        shares = stated_shares(shares, answers.classes.index(focus.positive), prevalence)
    if focus.assumed is not None:
        shares /= [focus.assumed.get(name, 1) for name in answers.classes]
    moved = np.maximum(answers.probabilities, 1e-12) * shares
    return moved / moved.sum(axis=-1, keepdims=True)


def population_weights(answers: Answers, focus: Focus) -> np.ndarray:
    """Each subject's weight in a population with the stated prevalence, if one is stated."""
    if focus.prevalence is None or focus.positive not in answers.classes:
        return np.ones(len(answers.targets))
    cases = answers.targets == answers.classes.index(focus.positive)
    sizes = np.maximum([cases.sum(), (answers.inside & ~cases).sum()], 1)
    return np.where(cases, focus.prevalence / sizes[0], (1 - focus.prevalence) / sizes[1])


def rates(answers: Answers, positive: int) -> dict[str, Estimate]:
    """Sensitivity and specificity, where there are people to have them. Undecided is wrong."""
    cases, said = answers.targets == positive, answers.choices == positive
    sides = {
        "sensitivity": (cases, said),
        "specificity": (answers.inside & ~cases, ~said & (answers.choices >= 0)),
    }
    return {name: answers.within(who, hits) for name, (who, hits) in sides.items() if who.any()}


def consequences(
    answers: Answers, positive: int, prevalence: float | None
) -> Iterator[tuple[str, Interval]]:
    """The likelihood ratios, and from them the predictive values."""
    # Training moves both rates together, so their ratio takes all of its variance.
    sensitivity, specificity = (
        answers.sample.of_share(replace(rate, training=answers.training))
        for rate in rates(answers, positive).values()
    )
    raising = ratio(sensitivity, specificity.complement())
    lowering = ratio(sensitivity.complement(), specificity)
    yield "lr_positive", raising
    yield "lr_negative", lowering
    if prevalence is not None:
        odds = prevalence / (1 - prevalence)
        yield "ppv", Interval(*(1 - 1 / (1 + odds * each) for each in raising))
        yield "npv", Interval(*(1 - 1 / (1 + odds * each) for each in lowering)).complement()


def calibration(answers: Answers, risks: np.ndarray, positive: int) -> dict[str, Estimate]:
    """The slope of the outcome on the risk's log odds, and the intercept with that slope at 1.

    One fit takes all repeats. There is no slope where the risks part the classes without overlap.
    """
    _, people = np.nonzero(answers.rated)
    odds = logit(np.clip(risks[answers.rated][:, positive], CERTAIN, 1 - CERTAIN))
    ill = answers.targets[people] == positive
    if ill.all() or not ill.any():
        return {}

    found, X = {}, np.column_stack([np.ones(len(odds)), odds])
    size, weights = len(answers.targets), answers.balanced_accuracy().weights
    if odds[ill].min() < odds[~ill].max() and odds[~ill].min() < odds[ill].max():
        line = logistic(X, np.column_stack([~ill, ill]), np.ones(len(odds)), np.zeros(2))[:, 0]
        fitted = expit(X @ line)
        inverse = np.linalg.pinv(X.T * fitted * (1 - fitted) @ X)[1]
        errors = np.bincount(people, X @ inverse * (ill - fitted), size)
        # On few people their own errors understate the variance, so the model's is the least.
        errors = _at_least(len(risks) * inverse[1], errors)
        found["calibration_slope"] = Estimate(line[1:], errors, weights, answers.training)

    shift = brentq(lambda shift: (expit(odds + shift) - ill).sum(), -50, 50)
    fitted = expit(odds + shift)
    information = fitted @ (1 - fitted)
    errors = np.bincount(people, ill - fitted, size) / information
    for members in answers.members.values():  # The risks were moved to the class sizes.
        errors[members] -= errors[members].mean()
    # One imagined person, half wrong, stands for the rare large errors that few people lack.
    errors = _at_least(errors @ errors + (0.5 * len(risks) / information) ** 2, errors)
    return found | {"calibration_intercept": Estimate(np.array([shift]), errors, weights)}


def _at_least(variance: float, errors: np.ndarray) -> np.ndarray:
    return errors * np.sqrt(max(variance / (errors @ errors + 1e-30), 1))


def calibration_errors(answers: Answers, risks: np.ndarray) -> np.ndarray:
    """For each repeat, the gap between confidence in the answer and accuracy, over equal bins."""
    choices = np.where(answers.choices >= 0, answers.choices, np.nan_to_num(risks).argmax(axis=-1))
    confidence = np.take_along_axis(risks, choices[..., None], axis=-1)[answers.rated][:, 0]
    repeats, _ = np.nonzero(answers.rated)
    bins = repeats * BINS + np.minimum(confidence * BINS, BINS - 1).astype(int)
    gaps = np.bincount(bins, confidence - answers.right[answers.rated], len(risks) * BINS)
    return np.abs(gaps).reshape(-1, BINS).sum(axis=1) / answers.rated.sum(axis=1)
