"""The checks: what a small classifier scores on the run's own folds from far less than the method.

They say how much a covariate or a single column tells by itself. The verdict does not rest on them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from neurodx.classifier.scheme import REST
from neurodx.classifier.scores.answers import Answers
from neurodx.data.cohort import Cohort
from neurodx.splitter import TEST, Fold, Splitter, inner_groups
from neurodx.stats.intervals import Estimate
from neurodx.stats.logistic import Ranks, curved, logistic, probabilities

COVARIATE, COVARIATES, COLUMN = "covariate", "covariates", "column"
ALL_COVARIATES = "all covariates"
PENALTY = 0.1
EXTERNAL_FOLDS = 5
CELLS = 2_000_000  # of fold × column × subject, held at once


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    kind: str
    values: np.ndarray  # for each subject a level, an amount or several
    columns: tuple[str, ...] = ()  # their names, where each fold chooses one


@dataclass(frozen=True)
class Checked:
    name: str
    kind: str
    answers: Answers
    column: str | None = None  # the one most often chosen


def best_column(cohort: Cohort) -> Check:
    by_subject = pd.DataFrame(cohort.values, copy=False).groupby(cohort.owners)
    summaries, names = [by_subject.median()], list(cohort.features)
    if cohort.counts.max() > 1:
        summaries.append(by_subject.std())
        names += [f"the spread of {name}" for name in cohort.features]
    return Check("best single column", COLUMN, np.hstack(summaries), tuple(names))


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
    ranks = Ranks(_amounts(check)) if check.values.dtype.kind == "f" else None
    for part in np.array_split(fits, min(len(fits), 1 + len(fits) * check.values.size // CELLS)):
        test = dealings[part[:, 0]] == part[:, 1:]
        inputs, (fit, subject) = ranks.among(~test) if ranks else check.values, np.nonzero(test)
        for task, truth in truths.items():
            members, own = ~test[..., None] & truth, inputs
            if check.columns:
                best = _best(inputs, members)
                own = np.take_along_axis(inputs, best[:, None, None], axis=1)
                chosen[task].update(best.tolist())
            fitted = _by_amounts(own, truth, members) if ranks else _by_level(own, members)
            found[task][part[fit, 0], subject] = fitted[fit, subject]

    results = {}
    for task, answers in tasks.items():
        scored = pd.Index(cohort.subjects).get_indexer(answers.sample.subjects)
        # Rounding leaves a tie to the first class, and not to the noise of the arithmetic.
        risks = found[task][dealing_of][:, scored].round(9)
        sample = replace(answers.sample, trained=True)
        scores = Answers(sample, answers.classes, answers.targets, risks.argmax(axis=-1), risks)
        column = check.columns[chosen[task].most_common(1)[0][0]] if check.columns else None
        results[task] = Checked(check.name, check.kind, scores, column)
    return results


def together(parts: Sequence[Answers]) -> Answers:
    """Their probabilities multiplied. A model fitted on these would have seen test subjects."""
    risks = softmax(sum(np.log(each.probabilities + 1e-12) for each in parts), axis=-1).round(9)
    return replace(parts[0], choices=risks.argmax(axis=-1), probabilities=risks)


def _truth(cohort: Cohort, classes: tuple[str, ...]) -> np.ndarray:
    """Subject × class of the task, for training subjects too."""
    truth = cohort.labels[:, None] == np.array(classes, dtype=object)
    if REST in classes and REST not in cohort.classes:
        truth[:, classes.index(REST)] = ~truth.any(axis=1)
    return truth


def _amounts(check: Check) -> np.ndarray:
    """Subject × input. That a covariate is missing may tell the class too."""
    gaps = np.isnan(check.values)
    return np.column_stack(
        [check.values, gaps] if gaps.ndim == 1 and gaps.any() else [check.values]
    )


def _shares(members: np.ndarray) -> np.ndarray:
    """Fold × subject × class, from the mask of each class's training subjects."""
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _weights(members: np.ndarray) -> np.ndarray:
    """The same, scaled to a mean of one for a subject. Classes weigh alike."""
    return _shares(members) * members.sum(axis=(1, 2), keepdims=True) / members.shape[-1]


def _best(inputs: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The column that parts each fold's classes most."""
    shares = _shares(members).astype(inputs.dtype)
    means, squares = inputs @ shares, inputs**2 @ shares
    return (means.var(axis=-1) / ((squares - means**2).mean(axis=-1) + 1e-4)).argmax(axis=1)


def _by_amounts(inputs: np.ndarray, truth: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Fold × subject × class."""
    X, inside, weights = curved(inputs), truth.any(axis=1), _weights(members).sum(axis=-1)
    penalties = np.full(X.shape[-1], PENALTY)
    return probabilities(X, logistic(X[:, inside], truth[inside], weights[:, inside], penalties))


def _by_level(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The same, from the classes' shares in each level, with one imagined person in each."""
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    counts = np.ones((levels.max() + 1, len(members), members.shape[-1]))
    np.add.at(counts, levels, _weights(members).swapaxes(0, 1))
    return (counts / counts.sum(axis=-1, keepdims=True))[levels].swapaxes(0, 1)


def rows_of(tasks: Sequence[tuple[Answers, Checked]]) -> Iterator[dict[str, Any]]:
    """A check's rows of `shortcuts.csv`, beside the method: for one task, or a mean of tasks."""
    method, found = tasks[0]
    for metric in Answers.accuracy, Answers.balanced_accuracy:
        ours = Estimate.mean([metric(each) for each, _ in tasks])
        theirs = Estimate.mean([metric(each.answers) for _, each in tasks])
        difference = method.sample.of_difference(ours, theirs)
        columns = {each.column for _, each in tasks}
        yield {
            "shortcut": found.name,
            "kind": found.kind,
            "column": found.column if len(columns) == 1 else "one for each task",
            "metric": metric.__name__,
            **found.answers.sample.of_share(theirs)._asdict(),
            **difference.named("difference"),
            "beaten": bool(difference.low > 0),
        }
