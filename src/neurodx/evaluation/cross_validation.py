"""How well an estimator works on people whom it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from neurodx.arguments import WORDS, checked, plain
from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, wrong_kind
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.cache import transformed
from neurodx.estimators.target import HeldOut, Tables, sample_of
from neurodx.evaluation.folds.job import Outcome
from neurodx.evaluation.folds.plan import Methods, Plan
from neurodx.evaluation.folds.run import Context, run
from neurodx.evaluation.folds.schedule import Schedule, Scheduled
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import KFold, Split
from neurodx.evaluation.tables import importance
from neurodx.evaluation.tables.rows import tables_of
from neurodx.evaluation.tables.summary import assembled
from neurodx.execution.workers import Workers
from neurodx.presets import build, preset
from neurodx.splitter import FINAL

Outcomes = dict[str, Outcome]


@checked
def cross_validate(
    classifier: SubjectEstimator | Methods,
    cohort: Cohort,
    k: int = 5,
    repeats: int = 10,
    seed: int = 0,
    *,
    split: str | Split | None = None,
    permutations: int = 0,
    learning_curve: bool | Sequence[float] = False,
    processes: int | None = None,
    context: Context | None = None,
) -> Results:
    """Fit and test a classifier on folds of whole subjects, and whole groups where there are any.

    Parameters
    ----------
    classifier : SubjectClassifier, SubjectRegressor or NormativeModel, or a dict of them by name
        It is not changed. Of several, the first is the primary method, and those with the same
        view and model are trained once for all.
    cohort : Cohort
        As `neurodx.read` gives it.
    k : int
        The number of stratified folds.
    repeats : int
        How often the folds are dealt anew. Repeat r is seeded with `seed + r`.
    seed : int
    split : str, optional
        "holdout" or "leave_one_out" in place of k folds.
    permutations : int
        Further runs on shuffled labels, for a p-value.
    learning_curve : bool or list of float
        Also train on these shares of the training subjects; True is 0.25, 0.5 and 0.75.
    processes : int, optional
        How many folds are trained at once. The default is one for each core.
    context : optional
        What the commands add: a cluster, checkpoints, and a sweep's settings for each fold.

    Returns
    -------
    Results
        With `subjects`, `scores`, `write(folder)`, and a fitted `classifier` to save.

    Examples
    --------
    >>> import neurodx
    >>> cohort = neurodx.read("simulated", kind="gait")
    >>> rules = neurodx.SubjectClassifier(model="psmerge", decision="vote")
    >>> len(neurodx.cross_validate(rules, cohort, k=2, repeats=1).subjects)
    40
    """
    if isinstance(classifier, SubjectEstimator):
        classifier = {classifier.method_name(): classifier}
    if not isinstance(classifier, dict) or not classifier:
        raise UserError(
            "Give a SubjectClassifier, a SubjectRegressor or a NormativeModel, as in "
            "SubjectClassifier(model=yours)."
        )
    for name, each in classifier.items():
        if not isinstance(each, SubjectEstimator):
            raise wrong_kind(f"'{name}'", each, WORDS["SubjectEstimator"])
    context = context or Context(Workers(processes))
    chosen = build(preset("split", split), "split") if isinstance(split, str) else split
    chosen = chosen or KFold(k=k)
    validation = chosen.validation or next(iter(classifier.values())).validation
    methods = {str(name): each.cloned(validation=validation) for name, each in classifier.items()}
    chosen = replace(chosen, validation=validation)
    plan = Plan(
        methods, cohort, chosen, repeats, seed, permutations, learning_curve, context.searched_on
    )
    schedule = Schedule.of(plan, context.tuned)
    return _results(plan, schedule, run(schedule, plan, context), context)


def _results(plan: Plan, schedule: Schedule, outcomes: Outcomes, context: Context) -> Results:
    primary, cohort = schedule.families[0], plan.cohort
    (saved,) = (outcomes[each.key]["estimator"] for each in primary if each.job.fold.saved)
    assert saved is not None
    scheduled = [each for family in schedule.families for each in family]
    answers, tables = _answers(scheduled, outcomes), _tables(scheduled, outcomes)
    own = [each for each in answers if each.method == plan.primary]
    if schedule.shares:
        tables["learning"] = _learning_curve(plan, schedule, outcomes, own)
    shown = transformed(saved.view_, plan.cases)
    if shown.values.ndim == 2 and not set(shown.features) <= set(cohort.features):
        tables["described"] = importance.described(shown)
    estimators = {**plan.methods, plan.primary: saved}
    about = {
        "experiment": plan.primary,
        **context.summary,
        **saved.about(),
        "methods_described": {name: each.described(cohort) for name, each in estimators.items()},
        "primary_method": plan.primary,
        "methods": [name for family in plan.families for name in family],
        "data": {"judged_segment": saved.segment_},
        "split": {"name": type(plan.split).__name__, **plain(vars(plan.split))},
        "seed": plan.seed,
        "repeats": plan.repeats,
    }
    summary, tables = assembled(plan.target, cohort, plan.folds, answers, tables, about)
    if schedule.shuffles:
        summary["permutation_test"] = _permutation_test(plan, schedule, outcomes, own)
    passes = {}
    for each in primary:
        if (key := f"{each.key}.passes") in context.checkpoints:
            name = f"repeat{each.job.fold.repeat}-fold{each.job.fold.number}"
            passes[name] = partial(context.checkpoints.__getitem__, key)
    results = Results(summary, tables, saved, passes)
    training, names = cohort.take(plan.saved.learners), (plan.primary, summary["experiment"])
    saved.note_test(training, names, results.held_out(), plan.searched_on)
    return results


def _answers(scheduled: list[Scheduled], outcomes: Outcomes) -> list[HeldOut]:
    return [
        replace(answers, repeat=each.job.fold.repeat, fold=each.job.fold.number)
        for each in scheduled
        for answers in outcomes[each.key]["answers"]
    ]


def _tables(scheduled: list[Scheduled], outcomes: Outcomes) -> Tables:
    tables = tables_of(
        (each.job.fold, name, rows)
        for each in scheduled
        for name, rows in outcomes[each.key]["tables"]
        if name != "segments" or each.job.fold.repeat == 0  # Later repeats may share its outcome.
    )
    if "importance" in tables:
        tables["importance"] = importance.importance(tables["importance"])
    if "conditions" in tables:
        tables["conditions"] = importance.recurrence(tables["conditions"])
    return tables


def _permutation_test(
    plan: Plan, schedule: Schedule, outcomes: Outcomes, own: list[HeldOut]
) -> dict[str, Any]:
    """How often a shuffled truth scores as well as the real one, in the first repeat's protocol."""
    target, metric = plan.target, plan.target.metrics[0]
    observed = target.score([each for each in own if each.repeat == 0], metric)
    chance = np.array([target.score(_answers(s, outcomes), metric) for s in schedule.shuffles])
    return {
        "permutations": len(chance),
        metric: observed,
        "shuffled_mean": chance.mean(),
        "p_value": p_value(observed, chance),
    }


def p_value(observed: float, shuffled: np.ndarray) -> float:
    """The real truth counts as one of the shuffles."""
    return float((1 + np.sum(shuffled >= observed - 1e-12)) / (1 + len(shuffled)))


def _learning_curve(
    plan: Plan, schedule: Schedule, outcomes: Outcomes, own: list[HeldOut]
) -> pd.DataFrame:
    """The score by the number of training subjects. Every point is of the same repeats."""
    points = {
        share: ([each.job.fold for each in scheduled], _answers(scheduled, outcomes))
        for share, scheduled in schedule.shares.items()
    }
    repeats = {fold.repeat for folds, _ in points.values() for fold in folds}
    tested = [fold for fold in plan.folds if fold.repeat != FINAL]
    points[1.0] = tested, [each for each in own if each.repeat in repeats]
    rows = [
        (
            share,
            round(np.mean([fold.learners.sum() for fold in folds])),
            *plan.target.headline(answers, sample_of(answers)),
        )
        for share, (folds, answers) in points.items()
    ]
    return pd.DataFrame(rows, columns=["share", "subjects", plan.target.metrics[0], "low", "high"])
