"""Is it just age? The score with the classes made alike, what the method adds, and subgroups."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from neurodx.classifier.checks.shortcuts import Checked
from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus, risks_of
from neurodx.classifier.scores.metrics import shares_of
from neurodx.stats.intervals import Interval
from neurodx.stats.logistic import Ranks, logistic, probabilities

FEWEST = 4  # effective people in each class
IMBALANCE = 0.25  # the standardised difference of means that weighting may leave
LINEAR_PENALTY, STEP_PENALTY = 0.02, 1.0
STEPS, STEEPNESS = np.linspace(-0.75, 0.75, 7), 6  # soft steps along an amount's ranks


def overlap_weights(values: np.ndarray, answers: Answers) -> np.ndarray | None:
    """Weights under which the classes agree in these columns, or None where they do not overlap.

    They are Li and Li's overlap weights: a person counts by how easily people like them are found
    in the other classes. No answer has a part in them.
    """
    inside = answers.inside
    truth = np.column_stack(list(answers.members.values()))[inside]
    ranks = Ranks(values[inside]).among(np.ones((1, len(truth)), dtype=bool))[0]
    if len(ranks) > len(truth) / 2:  # So many columns tell any classes apart.
        return None
    # Steps let the classes agree in an amount's whole distribution, and not only in its mean.
    amounts = ranks[[len(np.unique(each)) > 3 for each in ranks]]
    steps = np.tanh(STEEPNESS * (amounts - STEPS[:, None, None])).reshape(-1, len(truth))
    X = np.vstack([np.ones(len(truth)), ranks, steps]).T
    penalties = np.repeat([0, LINEAR_PENALTY, STEP_PENALTY], [1, len(ranks), len(steps)])
    odds = 1 / probabilities(X, logistic(X, truth, np.ones(len(truth)), penalties))
    shares = truth * odds / odds.sum(axis=1, keepdims=True)
    shares /= shares.sum(axis=0)  # subject × class

    means = ranks @ shares
    spread = np.sqrt(np.maximum(ranks**2 @ shares - means**2, 0).mean(axis=1))
    alike = (np.ptp(means, axis=1) <= IMBALANCE * spread + 1e-3).all()
    if not alike or (1 / (shares**2).sum(axis=0)).min() < FEWEST - 1e-9:
        return None
    weights = np.zeros(len(inside))
    weights[inside] = shares.sum(axis=1)
    return weights


def adjusted(method: Answers, focus: Focus, alone: Checked, values: np.ndarray) -> dict[str, Any]:
    """A row of `adjusted.csv`, from the check of some covariates and the scored people's values."""
    sample, weights = method.sample, overlap_weights(values, method)
    score, people = Interval(np.nan), 0.0
    if weights is not None:
        score = sample.of_share(method.balanced_accuracy(weights))
        people = sum(1 / (weights[who] ** 2).sum() for who in method.members.values())
    own = alone.answers.balanced_accuracy()
    combined = _combined(method, focus, alone.answers).balanced_accuracy()
    return {
        "covariate": alone.check.name,
        "subjects": int(method.inside.sum()),
        "effective_subjects": round(people),
        "overlap": weights is not None,
        **score._asdict(),
        **alone.answers.sample.of_share(own).named("alone"),
        "combined": combined.value,
        **sample.of_difference(combined, own).named("added"),
    }


def _combined(method: Answers, focus: Focus, covariates: Answers) -> Answers:
    """Both sets of probabilities multiplied. A model fitted on them would have seen test subjects.

    The covariates alone answer for those whom the method does not.
    """
    sizes = np.bincount(method.targets[method.inside], minlength=len(method.classes))
    evidence = np.nan_to_num(risks_of(method, focus), nan=1) / np.maximum(sizes, 1)
    evidence[~method.rated] = 1
    together = covariates.probabilities * np.maximum(evidence, 1e-12)
    return replace(covariates, choices=together.argmax(axis=-1))


def by_level(
    method: Answers, focus: Focus, levels: Mapping[str, np.ndarray]
) -> Iterator[dict[str, Any]]:
    """The scores of the people in each level."""
    for level, who in levels.items():
        some = replace(method.only(who), sets=None)
        if not some.inside.any():
            continue
        for metric, score in shares_of(some, focus).items():
            if metric != "balanced_accuracy" or len(some.members) > 1:
                row = {"level": level, "subjects": int(some.inside.sum()), "metric": metric}
                yield row | method.sample.of_share(score)._asdict()
