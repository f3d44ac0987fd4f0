"""Is it just age? The verdict, the score with the classes made alike, and subgroups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.checks.shortcuts import Checked, together
from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus, risks_of
from neurodx.classifier.scores.metrics import shares_of
from neurodx.evaluation.verdict import verdict
from neurodx.stats.confounding import NEIGHBOURS, Finding, Scored, alike, confounders
from neurodx.stats.intervals import LEVEL, Estimate, Interval

Judged = tuple[list[str], dict[str, Finding]]
ONE_CLASS = "These people are all of one class, so they cannot show a signal."


def judged(answers: Answers, covariates: Mapping[str, np.ndarray]) -> Judged:
    """The confounders of a task, and each covariate's finding, from each person's mean rank."""
    inside, sample = answers.inside, answers.sample
    risks = answers.probabilities[:, inside][..., list(answers.members)]
    ranks = pd.concat(pd.DataFrame(each).rank(pct=True) for each in risks).groupby(level=0).mean()
    truth = np.unique(answers.targets[inside], return_inverse=True)[1]
    groups = None if sample.clusters is None else sample.clusters[inside]
    scored = Scored.of(truth, ranks.to_numpy(), groups, sample.trained)
    return confounders(scored, {name: values[inside] for name, values in covariates.items()})


def verdict_of(tasks: Sequence[tuple[Answers, Judged]]) -> dict[str, Any]:
    """Of one task, or of a mean of tasks: what may explain one of them may explain that."""
    chance = float(np.mean([each.chance for each, _ in tasks]))
    areas = [area for each, _ in tasks if (area := each.mean_auc())]
    signal, evidence = False, "a class got no probabilities"
    if len(areas) == len(tasks):
        auc = tasks[0][0].sample.of_share(Estimate.mean(areas))
        signal = bool(auc.low > 0.5)
        evidence = f"AUC {auc.value:.2f}, {LEVEL:.0%} interval {auc.low:.2f} to {auc.high:.2f}"
    named = {name: findings[name] for _, (names, findings) in tasks for name in names}
    _, (_, findings) = tasks[0]
    found = verdict(signal, evidence, list(named), findings | named) | {"chance": chance}
    if chance == 1:
        return found | {"sentence": ONE_CLASS, "outcome": "untestable"}
    if not signal:
        return found | {"outcome": "chance"}
    return found | {"outcome": "confounded" if named else "signal"}


def overlap_weights(covariates: Sequence[np.ndarray], answers: Answers) -> np.ndarray:
    """Weights under which the classes agree in these covariates, as they do in each set of people
    who are alike. A person counts by how many of the other classes are in their set (Li and Li).
    """
    inside = answers.inside
    truth = np.column_stack(list(answers.members.values()))[inside] * 1.0
    sets = alike(truth, [each[inside] for each in covariates], NEIGHBOURS * (truth.shape[1] - 1))
    counts = pd.DataFrame(truth).groupby(sets).transform("sum").to_numpy()
    odds, weights = 1 / np.maximum(counts, 1), np.zeros(len(inside))
    weights[inside] = counts.all(axis=1) * (truth * odds).sum(axis=1) / odds.sum(axis=1)
    return weights


def adjusted(
    method: Answers, focus: Focus, alone: Checked, weights: np.ndarray | None
) -> dict[str, Any]:
    """A row of `adjusted.csv`, from the check of some covariates and their overlap weights."""
    sample, score, people = method.sample, Interval(np.nan), 0.0
    if weights is not None and weights.any():
        score = sample.of_share(method.balanced_accuracy(weights))
        classes = (weights[who] for who in method.members.values())
        people = sum(each.sum() ** 2 / (each @ each) for each in classes)
    # The method's evidence is its risks at equal shares, and none for those whom it did not answer.
    sizes = np.bincount(method.targets[method.inside], minlength=len(method.classes))
    evidence = np.nan_to_num(risks_of(method, focus) / np.maximum(sizes, 1), nan=1)
    own = alone.answers.balanced_accuracy()
    both = together([alone.answers, replace(method, probabilities=evidence)]).balanced_accuracy()
    return {
        "covariate": alone.name,
        "subjects": int(method.inside.sum()),
        "effective_subjects": round(people),
        "overlap": bool(people),
        **score._asdict(),
        **alone.answers.sample.of_share(own).named("alone"),
        "combined": both.value,
        **sample.of_difference(both, own).named("added"),
    }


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
