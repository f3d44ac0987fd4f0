"""Running a plan: every fold that has no checkpoint, and then the results."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.classifier.profile import Profile
from neurodx.evaluation.described import answers_described, method_described
from neurodx.data.cohort import Cohort
from neurodx.evaluation.fold import FoldJob, Methods, Outcome, run_folds
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.results import Results
from neurodx.evaluation.rows import Rows, table_of
from neurodx.evaluation.splits import FINAL, TEST, Fold
from neurodx.evaluation.summary import summarised
from neurodx.execution.checkpoints import Checkpoints
from neurodx.execution.workers import Workers
from neurodx.models.protocols import Network
from neurodx.models.segments import seed_keys
from neurodx.splitter import permuted

FOLDS_ON_A_GPU = 16

Tuned = Mapping[tuple[int, int], Methods]  # in place of the first family, by repeat and fold
OnFold = Callable[[Fold, list[tuple[str, Rows]]], None]


@dataclass(frozen=True)
class _Scheduled:
    """Jobs of one key are the same work, which is done once."""

    key: str
    job: FoldJob
    seen: Cohort
    shuffle: int | None = None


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
    stages = list(_stages(plan, tuned or {}))
    scheduled = [each for stage in stages for each in stage]
    keys = {each.key for each in scheduled}
    outcomes: dict[str, Outcome] = {key: store[key] for key in keys if key in store}
    with tqdm(
        total=len(keys), initial=len(outcomes), unit="fold", disable=None, leave=False
    ) as bar:
        for jobs, seen in _missing(stages, set(outcomes)):
            with closing(_finished(jobs, seen, plan.profile, workers)) as folds:
                for key, outcome in folds:
                    if outcome["passes"]:  # They are large, and are not read until written out.
                        store[f"{key}.passes"], outcome["passes"] = outcome["passes"], {}
                    store[key] = outcomes[key] = outcome
                    bar.update()
                    if on_fold and jobs[key].primary:
                        on_fold(jobs[key].fold, outcome["tables"])

    primary = {(each.job.fold.repeat, each.job.fold.number): each for each in stages[0]}
    passes = {
        f"repeat{repeat}-fold{number}": partial(store.__getitem__, f"{each.key}.passes")
        for (repeat, number), each in primary.items()
        if f"{each.key}.passes" in store
    }
    (saved,) = (each for each in primary.values() if each.job.fold.saved)
    classifier, training = outcomes[saved.key]["classifier"], saved.job.fold.parts != TEST
    assert classifier is not None
    view = plan.view(plan.families[0], plan.saved)
    profile, seen = plan.profile.take(training), saved.seen.take(training)
    classifier.remember(plan.cohort.take(training), profile, view, seen)
    classifier.marks_ = [*(classifier.marks_ or []), *plan.searched_on]

    assumed = {k: v for each in reversed(scheduled) for k, v in outcomes[each.key]["assumed"].items() if each.shuffle is None}
    methods = {**plan.methods, plan.primary: classifier}
    described = {name: method_described(each, assumed[name]) for name, each in methods.items()}
    about = {**(facts or {}), **answers_described(classifier), "methods_described": described}
    summary, tables = summarised(plan, _tables(scheduled, outcomes), about)
    results = Results(summary, tables, classifier, passes)
    classifier.card_ |= {"method": plan.primary, "experiment": summary["experiment"]}
    classifier.card_["held_out"] = results.held_out()
    return results


def _finished(
    jobs: Mapping[str, FoldJob], seen: Cohort, profile: Profile, workers: Workers
) -> Generator[tuple[str, Outcome], None, None]:
    """Each job's key and outcome, as it finishes. The jobs are of one family."""
    # A model that cannot be saved is better known of before all the other folds are trained.
    keys = sorted(jobs, key=lambda key: not jobs[key].fold.saved)
    model = _first(jobs[keys[0]].methods).method().model
    is_network, on_gpu = isinstance(model, Network), feeds_gpu(model, workers)
    size = FOLDS_ON_A_GPU if on_gpu else 1
    batches = [keys[start : start + size] for start in range(0, len(keys), size)]
    if is_network and len(batches) == 1 and workers.cluster is None:
        jobs = {key: _with_progress(job) for key, job in jobs.items()}
    calls = [partial(run_folds, [jobs[key] for key in batch]) for batch in batches]
    with closing(workers.run(calls, seen, profile, here=on_gpu, light=not is_network)) as done:
        for number, outcomes in done:
            yield from zip(batches[number], outcomes, strict=True)


def feeds_gpu(model: Any, workers: Workers) -> bool:
    """Whether this process trains on a GPU. A cluster's workers each see what they have."""
    return workers.cluster is None and isinstance(model, Network) and model.uses_gpu()


def answers_only(classifier: SubjectClassifier) -> SubjectClassifier:
    """A copy that gives the same answers among all classes, and spends time on nothing else."""
    scheme = classifier.method().scheme.answering()
    return clone(classifier).set_params(scheme=scheme, coverage=None, calibrate=False)


def _stages(plan: Plan, tuned: Tuned) -> Iterator[list[_Scheduled]]:
    """The jobs of each family, and those of the permutation test."""
    for number, family in enumerate(plan.families):
        keys: dict[tuple[int | str, ...], str] = {}
        stage, is_random = [], _is_random(family)
        for fold in plan.folds:
            if number == 0 or fold.repeat != FINAL:
                # Without randomness, repeats of one split are the same work.
                work = (fold.seed * is_random, fold.number, *fold.parts)
                key = keys.setdefault(work, f"family{number}.{fold.repeat}.{fold.number}")
                methods = tuned.get((fold.repeat, fold.number), family) if number == 0 else family
                job = FoldJob(methods, plan.split, fold, plan.primary)
                stage.append(_Scheduled(key, job, plan.seen(plan.view(family, fold))))
        yield stage
    yield list(_shuffles(plan))


def _shuffles(plan: Plan) -> Iterator[_Scheduled]:
    """The primary method's first repeat, with the labels dealt anew among the subjects."""
    methods, cohort = {plan.primary: answers_only(plan.classifier)}, plan.cohort
    for shuffle in range(plan.permutations):
        labels = permuted(cohort.labels, cohort.groups, np.random.default_rng([plan.seed, shuffle]))
        for fold in plan.split.folds(labels, plan.seed, 1, cohort.groups):
            if fold.repeat != FINAL:
                job = FoldJob(methods, plan.split, fold, labels=labels)
                seen = plan.seen(plan.view(methods, fold))
                yield _Scheduled(f"shuffle{shuffle}.{fold.number}", job, seen, shuffle)


def _missing(
    stages: list[list[_Scheduled]], done: set[str]
) -> Iterator[tuple[dict[str, FoldJob], Cohort]]:
    """The jobs still to do, gathered by their family and by the cohort as they see it."""
    for stage in stages:
        gathered: dict[Cohort, dict[str, FoldJob]] = defaultdict(dict)
        for each in stage:
            if each.key not in done:
                gathered[each.seen].setdefault(each.key, each.job)
        yield from ((jobs, seen) for seen, jobs in gathered.items())


def _tables(scheduled: list[_Scheduled], outcomes: dict[str, Outcome]) -> dict[str, pd.DataFrame]:
    parts: dict[str, list[Rows]] = defaultdict(list)
    for each in scheduled:
        fold = each.job.fold
        for name, rows in outcomes[each.key]["tables"]:
            keys = {"task": rows["task"], "method": rows["method"], "repeat": fold.repeat}
            if each.shuffle is not None:
                parts["shuffled"] += [keys | rows | {"repeat": each.shuffle}] * (name == "subjects")
            elif name != "segments" or fold.repeat == 0:  # Later repeats may share its outcome.
                parts[name].append(keys | rows | {"fold": fold.number})
    return {name: table_of(rows) for name, rows in parts.items()}


def _first(methods: Methods) -> SubjectClassifier:
    return next(iter(methods.values()))


def _is_random(family: Methods) -> bool:
    methods = [classifier.method() for classifier in family.values()]
    return any(seed_keys(each.model) or seed_keys(each.decision.rule) for each in methods)


def _with_progress(job: FoldJob) -> FoldJob:
    """A lone training has no folds to count, so it shows its epochs."""
    name, first = next(iter(job.methods.items()))
    method = first.method()
    model = clone(method.model).set_params(progress=True)
    shown = clone(first).set_params(model=model, view=method.view)
    return replace(job, methods={**job.methods, name: shown})
