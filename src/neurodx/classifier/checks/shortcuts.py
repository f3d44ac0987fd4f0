"""The checks: what a small classifier scores on the run's own folds from far less than the method.

A method that does no better than the segment count, the gaps or a covariate may have learned how
the study was run. One that does no better than a single column may be right, but needless.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import REST
from neurodx.classifier.scores.answers import Answers
from neurodx.data.cohort import Cohort
from neurodx.evaluation.tables.covariates import as_numbers
from neurodx.splitter import TEST, Fold, Splitter, inner_groups
from neurodx.stats.intervals import Estimate, Interval
from neurodx.stats.logistic import Ranks, curved, logistic, probabilities

COUNT, GAPS, COVARIATE, COVARIATES, COLUMN = "count", "gaps", "covariate", "covariates", "column"
ALL_COVARIATES = "all covariates"
PENALTY = 0.1
EXTERNAL_FOLDS = 5
CELLS = 2_000_000  # of fold × column × subject, held at once


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    kind: str
    values: np.ndarray  # subject × candidate
    most: int = 8  # candidates that a fold may choose
    columns: tuple[str, ...] = ()  # the candidates' names, where the choice is reported


@dataclass(frozen=True)
class Checked:
    check: Check
    answers: Answers
    column: str | None  # the one most often chosen

    @cached_property
    def blind(self) -> bool:
        """It had nothing to go by, and is the same as guessing."""
        return bool(np.ptp(self.answers.probabilities[:, self.answers.inside], axis=1).max() < 1e-6)


def checks_of(cohort: Cohort, covariates: pd.DataFrame) -> list[Check]:
    segments = pd.DataFrame(cohort.values, copy=False)
    by_subject = segments.groupby(cohort.owners)
    gaps = 1 - by_subject.count().to_numpy() / cohort.counts[:, None]
    gaps = gaps[:, gaps.any(axis=0)] if gaps.any() else gaps[:, :1]
    checks = [Check(f"{cohort.segment} count", COUNT, cohort.whole_counts[:, None] * 1.0)]
    known = [Check(str(name), COVARIATE, as_numbers(each)) for name, each in covariates.items()]
    if len(known) > 1:
        known.append(Check(ALL_COVARIATES, COVARIATES, np.hstack([c.values for c in known]), 12))
    summaries, names = [by_subject.median()], list(cohort.features)
    if cohort.counts.max() > 1:
        summaries.append(by_subject.std())
        names += [f"the spread of {name}" for name in cohort.features]
    best = Check("best single column", COLUMN, np.hstack(summaries), 1, tuple(names))
    return [*checks, *known, Check("pattern of gaps", GAPS, gaps), best]


def fold_numbers(cohort: Cohort, folds: Sequence[Fold]) -> np.ndarray | None:
    """Repeat × subject: the fold that tests each, or -1.

    An external cohort has no training subjects, so there the checks get folds of their own.
    """
    numbers = np.full((1 + max(fold.repeat for fold in folds), len(cohort)), -1)
    for fold in folds:
        numbers[fold.repeat, fold.parts == TEST] = fold.number
    if numbers.any():
        return numbers
    splitter = Splitter(cohort.labels, inner_groups(cohort.labels, cohort.groups))
    k = min(splitter.most_folds, EXTERNAL_FOLDS)
    return splitter.folds(k, seed=0).argmax(axis=0)[None] if k > 1 else None


def checked(
    check: Check, cohort: Cohort, folds: np.ndarray, tasks: Mapping[str, Answers]
) -> dict[str, Checked]:
    """For each task, on the folds that `fold_numbers` gives."""
    dealings, dealing_of = np.unique(folds, axis=0, return_inverse=True)
    fits = np.array([(n, fold) for n, row in enumerate(dealings) for fold in set(row) - {-1}])
    truths = {task: _truth(cohort, answers.classes) for task, answers in tasks.items()}
    found = {task: np.zeros((len(dealings), *truth.shape)) for task, truth in truths.items()}
    chosen: dict[str, Counter[int]] = {task: Counter() for task in tasks}
    ranks = Ranks(check.values)
    for part in np.array_split(fits, min(len(fits), 1 + len(fits) * check.values.size // CELLS)):
        test = dealings[part[:, 0]] == part[:, 1:]
        inputs, (fit, subject) = ranks.among(~test), np.nonzero(test)
        for task, truth in truths.items():
            best, fitted = _fit(inputs, truth, ~test, check.most)
            found[task][part[fit, 0], subject] = fitted[fit, subject]
            chosen[task].update(best.tolist())

    results = {}
    for task, answers in tasks.items():
        scored = pd.Index(cohort.subjects).get_indexer(answers.sample.subjects)
        # Rounding leaves a tie to the first class, and not to the noise of the arithmetic.
        risks = found[task][dealing_of][:, scored].round(9)
        sample = replace(answers.sample, trained=True)
        own = Answers(sample, answers.classes, answers.targets, risks.argmax(axis=-1), risks)
        column = check.columns[chosen[task].most_common(1)[0][0]] if check.columns else None
        results[task] = Checked(check, own, column)
    return results


def _truth(cohort: Cohort, classes: tuple[str, ...]) -> np.ndarray:
    """Subject × class of the task, for training subjects too."""
    truth = cohort.labels[:, None] == np.array(classes, dtype=object)
    if REST in classes and REST not in cohort.classes:
        truth[:, classes.index(REST)] = ~truth.any(axis=1)
    return truth


def _fit(
    inputs: np.ndarray, truth: np.ndarray, train: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's best candidate, and its probabilities from the best few. Classes weigh alike."""
    members = train[..., None] & truth
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), 1)  # fold × subject × class
    means, squares = (each @ shares.astype(inputs.dtype) for each in (inputs, inputs**2))
    separation = means.var(axis=-1) / ((squares - means**2).mean(axis=-1) + 1e-4)
    best = np.argsort(-separation, axis=1, kind="stable")[:, :most]
    X = curved(np.take_along_axis(inputs, best[..., None], axis=1))
    inside = truth.any(axis=1)
    weights = shares.mean(axis=-1) * members.sum(axis=(1, 2))[:, None]
    penalties = np.full(X.shape[-1], PENALTY)
    coefficients = logistic(X[:, inside], truth[inside], weights[:, inside], penalties)
    return best[:, 0], probabilities(X, coefficients)


def rows_of(tasks: Sequence[tuple[Answers, Checked]]) -> Iterator[dict[str, Any]]:
    """A check's rows of `shortcuts.csv`, beside the method: for one task, or a mean of tasks."""
    method, found = tasks[0]
    for metric in Answers.accuracy, Answers.balanced_accuracy:
        ours = Estimate.mean([metric(each) for each, _ in tasks])
        theirs = Estimate.mean([metric(each.answers) for _, each in tasks])
        if all(each.blind for _, each in tasks):
            # Its score is certain, so the method's own interval is the test.
            score = Interval(theirs.value, theirs.value, theirs.value)
            difference = Interval(*(end - theirs.value for end in method.sample.of_share(ours)))
        else:
            score = found.answers.sample.of_share(theirs)
            difference = method.sample.of_difference(ours, theirs)
        columns = {each.column for _, each in tasks}
        yield {
            "shortcut": found.check.name,
            "kind": found.check.kind,
            "column": found.column if len(columns) == 1 else "one for each task",
            "metric": metric.__name__,
            **score._asdict(),
            **difference.named("difference"),
            "beaten": bool(difference.low > 0),
        }
