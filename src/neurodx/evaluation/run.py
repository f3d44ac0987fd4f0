"""Running a plan: every fold that has no checkpoint, and then the results."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.profile import Profile
from neurodx.data.cohort import Cohort
from neurodx.evaluation import importance
from neurodx.evaluation.described import answers_described, features_described, method_described
from neurodx.evaluation.fold import FoldJob, Outcome, run_folds
from neurodx.evaluation.learning import learning_curve
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.results import Results
from neurodx.evaluation.rows import Rows, table_of
from neurodx.evaluation.schedule import Scheduled, Tuned, stages
from neurodx.evaluation.splits import Fold
from neurodx.evaluation.summary import summarised
from neurodx.execution.workers import Workers
from neurodx.models.protocols import Network
from neurodx.persistence.checkpoints import Checkpoints

FOLDS_ON_A_GPU = 16

OnFold = Callable[[Fold, list[tuple[str, Rows]]], None]


def run(
    plan: Plan,
    workers: Workers,
    checkpoints: Checkpoints | dict[str, Any] | None = None,
    tuned: Tuned | None = None,
    facts: Mapping[str, Any] | None = None,
    on_fold: OnFold | None = None,
) -> Results:
    """`facts` go into the summary. `on_fold` is given each fold's rows as it finishes."""
    store = {} if checkpoints is None else checkpoints
    staged = list(stages(plan, tuned or {}))
    scheduled = [each for stage in staged for each in stage]
    keys = {each.key for each in scheduled}
    outcomes: dict[str, Outcome] = {key: store[key] for key in keys if key in store}
    with tqdm(
        total=len(keys), initial=len(outcomes), unit="fold", disable=None, leave=False
    ) as bar:
        for jobs, seen in _missing(staged, set(outcomes)):
            further = len(keys) - len(jobs)
            with closing(_finished(jobs, seen, plan.profile, workers, further)) as folds:
                for key, outcome in folds:
                    if outcome["passes"]:  # They are large, and are not read until written out.
                        store[f"{key}.passes"], outcome["passes"] = outcome["passes"], {}
                    store[key] = outcomes[key] = outcome
                    bar.update()
                    if on_fold and jobs[key].primary:
                        on_fold(jobs[key].fold, outcome["tables"])

    passes = {
        f"repeat{each.job.fold.repeat}-fold{each.job.fold.number}": partial(store.__getitem__, key)
        for each in staged[0]
        if (key := f"{each.key}.passes") in store
    }
    (saved,) = (outcomes[each.key]["classifier"] for each in staged[0] if each.job.fold.saved)
    assert saved is not None
    return replace(_results(plan, saved, _tables(scheduled, outcomes), facts or {}), passes=passes)


def feeds_gpu(model: Any, workers: Workers) -> bool:
    """Whether this process trains on a GPU. A cluster's workers each see what they have."""
    return workers.cluster is None and isinstance(model, Network) and model.uses_gpu()


def _missing(
    staged: list[list[Scheduled]], done: set[str]
) -> Iterator[tuple[dict[str, FoldJob], Cohort]]:
    """The jobs still to do, gathered by their family and by the cohort as they see it."""
    for stage in staged:
        gathered: dict[Cohort, dict[str, FoldJob]] = defaultdict(dict)
        for each in stage:
            if each.key not in done:
                gathered[each.seen].setdefault(each.key, each.job)
        yield from ((jobs, seen) for seen, jobs in gathered.items())


def _finished(
    jobs: Mapping[str, FoldJob], seen: Cohort, profile: Profile, workers: Workers, further: int
) -> Generator[tuple[str, Outcome], None, None]:
    """Each job's key and outcome, as it finishes. The jobs are of one family."""
    # A model that cannot be saved is better known of before all the other folds are trained.
    keys = sorted(jobs, key=lambda key: not jobs[key].fold.saved)
    model = next(iter(jobs[keys[0]].methods.values())).method().model
    is_network, on_gpu = isinstance(model, Network), feeds_gpu(model, workers)
    size = FOLDS_ON_A_GPU if on_gpu else 1
    batches = [keys[start : start + size] for start in range(0, len(keys), size)]
    if is_network and len(batches) == 1 and workers.cluster is None:
        jobs = {key: _with_progress(job) for key, job in jobs.items()}
    calls = [partial(run_folds, [jobs[key] for key in batch]) for batch in batches]
    running = workers.run(calls, seen, profile, here=on_gpu, light=not is_network, further=further)
    with closing(running) as done:
        for number, outcomes in done:
            yield from zip(batches[number], outcomes, strict=True)


def _with_progress(job: FoldJob) -> FoldJob:
    """A lone training has no folds to count, so it shows its epochs."""
    name, first = next(iter(job.methods.items()))
    method = first.method()
    model = clone(method.model).set_params(progress=True)
    shown = clone(first).set_params(model=model, view=method.view)
    return replace(job, methods={**job.methods, name: shown})


def _tables(scheduled: list[Scheduled], outcomes: dict[str, Outcome]) -> dict[str, pd.DataFrame]:
    parts: dict[str, list[Rows]] = defaultdict(list)
    for each in scheduled:
        fold = each.job.fold
        for name, rows in outcomes[each.key]["tables"]:
            keys = {"task": rows["task"], "method": rows["method"], "repeat": fold.repeat}
            rows = {**keys, **rows, "fold": fold.number, **each.columns}
            if each.table:
                parts[each.table] += [rows] * (name == "subjects")
            elif name != "segments" or fold.repeat == 0:  # Later repeats may share its outcome.
                parts[name].append(rows)
    return {name: table_of(rows) for name, rows in parts.items()}


def _results(
    plan: Plan, saved: SubjectClassifier, tables: dict[str, pd.DataFrame], facts: Mapping[str, Any]
) -> Results:
    view, learners = plan.view(plan.families[0], plan.saved), plan.saved.learners
    cohort, profile, seen = plan.cohort, plan.profile, plan.seen(view)
    saved.remember(cohort.take(learners), profile.take(learners), view, seen.take(learners))
    saved.marks_ = [*(saved.marks_ or []), *plan.searched_on]

    if "importance" in tables:
        tables["importance"] = importance.importance(tables["importance"])
    if "conditions" in tables:
        tables["conditions"] = importance.recurrence(tables["conditions"])
    if "learning" in tables:
        tables["learning"] = learning_curve(plan, tables["learning"], tables["subjects"])
    if seen.values.ndim == 2 and not set(seen.features) <= set(cohort.features):
        tables["described"] = features_described(seen)

    sizes = np.array([np.sum(cohort.labels == name) for name in cohort.classes])
    described = {
        name: method_described(each, each.assumed_shares(cohort.classes, sizes))
        for name, each in {**plan.methods, plan.primary: saved}.items()
    }
    about = {**facts, **answers_described(saved), "methods_described": described}
    results = Results(*summarised(plan, tables, about), saved)
    saved.card_ |= {"method": plan.primary, "experiment": results.summary["experiment"]}
    saved.card_["held_out"] = results.held_out()
    return results
