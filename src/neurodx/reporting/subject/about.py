"""What a model is for and how well it did, for someone who did not train it."""

from collections.abc import Iterator
from functools import singledispatch
from typing import NamedTuple

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.estimators.base import SubjectEstimator
from neurodx.normative.estimator import NormativeModel
from neurodx.regressor.estimator import SubjectRegressor
from neurodx.reporting import cuts
from neurodx.reporting.estimates import Score
from neurodx.reporting.pages import percent
from neurodx.text.wording import figure, joined

UNTESTED = "This model has no record of a test on people kept out of training."


class About(NamedTuple):
    title: str
    purpose: str
    performance: list[str]  # a paragraph each


@singledispatch
def about(model: SubjectEstimator) -> About:
    """Each kind of model registers its own."""
    return About(model.record_.method, f"This model learned from {_people(model)}.", [])


@about.register
def _of_classifier(model: SubjectClassifier) -> About:
    names = model.full_names()
    choice = joined(list(names.values()), "or")
    sizes = ", ".join(f"{count} {names[name]}" for name, count in model.record_.subjects.items())
    return About(
        f"{choice[0].upper()}{choice[1:]}?",
        f"This model tells these apart, and learned from {_people(model)} ({sizes}). It knows no "
        "other condition, and gives one of these answers even to a person who has none of them.",
        list(_accuracy(model)) or [UNTESTED],
    )


@about.register
def _of_regressor(model: SubjectRegressor) -> About:
    scale = model.chain_.scale
    return About(
        f"An estimate of {scale.name}",
        f"This model estimates {scale.name} for each of a person's recordings. It learned from "
        f"{_people(model)} with scores of {figure(scale.lowest)} to {figure(scale.highest)}, and "
        "gives no estimate beyond those.",
        list(_error(model)) or [UNTESTED],
    )


@about.register
def _of_norms(model: NormativeModel) -> About:
    names = model.about()["adjusted_for"]
    allowing = f", allowing for {joined(names)}" if names else ""
    return About(
        "How unusual is this person?",
        f"This model sets a person beside {_people(model)} who were controls{allowing}. It names "
        "no disease: a person can be unusual for any reason, and a patient can be typical.",
        list(_alarms(model)) or [UNTESTED],
    )


def _people(model: SubjectEstimator) -> str:
    record = model.record_
    return (
        f"{sum(record.subjects.values()):,} {'simulated people' if record.simulated else 'people'}"
    )


def _scores(model: SubjectEstimator) -> dict[str, float]:
    return model.record_.held_out.scores if model.record_.held_out else {}


def _accuracy(model: SubjectClassifier) -> Iterator[str]:
    scores = _scores(model)
    names = model.full_names()
    if "balanced_accuracy" in scores:
        yield (
            f"For people kept out of training, its answer was right for "
            f"{Score.of(scores, 'balanced_accuracy').share(0)}, as the mean over the classes. "
            f"Guessing gives {percent(1 / len(names), 0)}. The brackets hold 95% intervals."
        )
    recalls = [
        (Score.of(scores, f"recall_{name}"), full)
        for name, full in names.items()
        if f"recall_{name}" in scores
    ]
    if recalls:
        each = [f"{full} in {recall.share(0)}" for recall, full in sorted(recalls)]
        yield f"From the hardest class to the easiest, it recognised {joined(each)}."
    yield from cuts.of_model(model)


def _alarms(model: NormativeModel) -> Iterator[str]:
    scores = _scores(model)
    groups = {"flagged": "patients", "false_alarms": "controls who were kept out of training"}
    each = [f"{Score.of(scores, n).share(0)} of {who}" for n, who in groups.items() if n in scores]
    if each:
        yield f"It called unusual {', and '.join(each)}. The brackets hold 95% intervals."


def _error(model: SubjectRegressor) -> Iterator[str]:
    scores = _scores(model)
    shown = model.chain_.scale.shown
    if "mae" in scores:
        yield (
            f"For people kept out of training, its estimates were off by {shown(scores['mae'])} on "
            f"average, and guessing by {shown(scores['mae_guess'])}."
        )
    if "coverage" in scores:
        yield f"Its intervals held the true score for {percent(scores['coverage'], 0)} of them."
