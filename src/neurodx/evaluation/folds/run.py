"""Running a plan's jobs: every fold that has no checkpoint."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import joblib
from sklearn.base import clone
from tqdm import tqdm

from neurodx.data.cohort import Cohort
from neurodx.estimators.cache import for_workers
from neurodx.estimators.target import HeldOut
from neurodx.evaluation.folds.job import FoldJob, Outcome, run_folds
from neurodx.evaluation.folds.plan import Plan
from neurodx.evaluation.folds.schedule import Schedule, Scheduled, Tuned
from neurodx.execution.workers import Workers
from neurodx.models.protocols import Network
from neurodx.persistence.checkpoints import Checkpoints

FOLDS_ON_A_GPU = 16


@dataclass(frozen=True)
class Context:
    """What a command adds to a cross-validation."""

    workers: Workers
    checkpoints: Checkpoints | dict[str, Any] = field(default_factory=dict)
    on_fold: Callable[[Sequence[HeldOut]], None] | None = None  # hears each fold's answers
    tuned: Tuned = field(default_factory=dict)
    searched_on: Sequence[str] = ()
    summary: Mapping[str, Any] = field(default_factory=dict)  # its first entries


def run(schedule: Schedule, plan: Plan, context: Context) -> dict[str, Outcome]:
    """Each job's outcome, by its key. Passes stay among the checkpoints, under `KEY.passes`."""
    store, keys = context.checkpoints, {each.key for stage in schedule.stages for each in stage}
    outcomes: dict[str, Outcome] = {key: store[key] for key in keys if key in store}
    bar = tqdm(total=len(keys), initial=len(outcomes), unit="fold", disable=None, leave=False)
    with bar:
        for batch in _missing(schedule, set(outcomes)):
            jobs = {each.key: each.job for each in batch}
            shared = for_workers(plan.cohort, plan.cases, batch[0].view)
            with closing(_finished(jobs, shared, context.workers, len(keys) - len(jobs))) as folds:
                for key, outcome in folds:
                    if outcome["passes"]:  # They are large, and are not read until written out.
                        store[f"{key}.passes"], outcome["passes"] = outcome["passes"], {}
                    store[key] = outcomes[key] = outcome
                    bar.update()
                    if context.on_fold and jobs[key].primary:
                        context.on_fold(outcome["answers"])
    return outcomes


def feeds_gpu(model: Any, workers: Workers) -> bool:
    """Whether this process trains on a GPU. A cluster's workers each see what they have."""
    return workers.cluster is None and isinstance(model, Network) and model.uses_gpu()


def _missing(schedule: Schedule, done: set[str]) -> Iterator[list[Scheduled]]:
    """The jobs still to do, gathered by their family and by their view."""
    for stage in schedule.stages:
        gathered: dict[str | None, dict[str, Scheduled]] = defaultdict(dict)
        for each in stage:
            if each.key not in done:
                gathered[joblib.hash(each.view)].setdefault(each.key, each)
        # The most first, so that there is work to do while other processes start.
        yield from sorted((list(jobs.values()) for jobs in gathered.values()), key=len)[::-1]


def _finished(
    jobs: Mapping[str, FoldJob], cohort: Cohort, workers: Workers, further: int
) -> Generator[tuple[str, Outcome], None, None]:
    """Each job's key and outcome, as it finishes. The jobs are of one family."""
    # A model that cannot be saved is better known of before all the other folds are trained.
    keys = sorted(jobs, key=lambda key: not jobs[key].fold.saved)
    model = jobs[keys[0]].first.method().model
    is_network, on_gpu = isinstance(model, Network), feeds_gpu(model, workers)
    size = FOLDS_ON_A_GPU if on_gpu else 1
    batches = [keys[start : start + size] for start in range(0, len(keys), size)]
    if is_network and len(batches) == 1 and workers.cluster is None:
        jobs = {key: _with_progress(job) for key, job in jobs.items()}
    calls = [partial(run_folds, [jobs[key] for key in batch]) for batch in batches]
    running = workers.run(calls, cohort, here=on_gpu, light=not is_network, further=further)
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
