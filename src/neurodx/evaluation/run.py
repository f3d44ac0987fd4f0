"""Running a study: every fold that the store lacks, and then the result tables."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from neurodx.diagnosis.saved import SavedModel
from neurodx.evaluation.job import Job
from neurodx.evaluation.splits import FINAL, TEST, Fold
from neurodx.evaluation.store import MODEL, PASSES, Store
from neurodx.evaluation.study import Study
from neurodx.evaluation.workers import Workers

FOLDS_ON_A_GPU = 16


@dataclass(frozen=True)
class Entry:
    """A fold of one family, and the key that the store has it under."""

    key: str
    job: Job
    fold: Fold
    shuffle: int | None = None


def run(
    study: Study, store: Store, workers: Workers
) -> tuple[dict[str, pd.DataFrame], dict[str, Path]]:
    """The tables of all folds, and the stored files that belong in the output under a name."""
    plans = list(_plans(study))
    with tqdm(
        total=len({e.key for plan in plans for e in plan}), unit="fold", disable=None, leave=False
    ) as bar:
        for plan in plans:
            waiting = {entry.key: entry for entry in reversed(plan)}
            missing = [entry for key, entry in reversed(waiting.items()) if key not in store]
            bar.update(len(waiting) - len(missing))
            _work(missing, study, store, workers, bar)
    entries = [entry for plan in plans for entry in plan]
    return _tables(entries, store), dict(_files(plans[0], store))


def _plans(study: Study) -> Iterator[list[Entry]]:
    scored = bool(study.scheme.multiclass)
    for number, (family, seen) in enumerate(zip(study.families, study.seen, strict=True)):
        coverage = study.coverage if scored else None
        job = Job(family, seen, study.tasks, [], study.inner_folds, coverage, scored, study.primary)
        keys: dict[tuple[int | str, ...], str] = {}
        plan = []
        for fold in study.folds:
            if number == 0 or fold.repeat != FINAL:
                # Without randomness, repeats of one split are the same work.
                work = (fold.seed * family.is_random, fold.number, *fold.parts)
                key = keys.setdefault(work, f"family{number}.{fold.repeat}.{fold.number}")
                tuned = study.tuned.get((fold.repeat, fold.number)) if number == 0 else None
                plan.append(Entry(key, job, replace(fold, tuned=tuned)))
        yield plan
    plan = []
    for shuffle in range(study.permutations):
        family, tasks, folds = study.shuffled(shuffle)
        job = Job(family, study.seen[0], tasks, [], study.inner_folds)
        plan += [Entry(f"shuffle{shuffle}.{fold.number}", job, fold, shuffle) for fold in folds]
    yield plan


def _work(entries: list[Entry], study: Study, store: Store, workers: Workers, bar: tqdm) -> None:
    if not entries:
        return
    # A model that cannot be saved is better known of before all the other folds are trained.
    entries = sorted(entries, key=lambda entry: not entry.fold.saved)
    job = entries[0].job
    is_local, is_network = workers.cluster is None, job.family.is_network
    on_gpu = workers.feed_gpu(job.family)
    size = FOLDS_ON_A_GPU if on_gpu else 1
    batches = [entries[start : start + size] for start in range(0, len(entries), size)]
    if is_local and is_network and len(batches) == 1:
        estimator = clone(job.family.estimator).set_params(progress=True)
        job = replace(job, family=replace(job.family, estimator=estimator))
    jobs = [replace(job, folds=[entry.fold for entry in batch]) for batch in batches]
    with closing(workers.run(jobs, on_gpu, light=not is_network)) as finished:
        for number, results in finished:
            for entry, (outcome, diagnoser) in zip(batches[number], results, strict=True):
                model = {}
                if diagnoser:
                    training = study.cohort.take(entry.fold.parts != TEST)
                    model = SavedModel.of(diagnoser, study.reader, training).files()
                store.put(entry.key, outcome, model)
                bar.update()


def _tables(entries: list[Entry], store: Store) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    for entry in entries:
        for name, table in store.tables(entry.key).items():
            table.insert(2, "repeat", entry.fold.repeat)
            if name == "segments" and entry.fold.repeat:
                continue  # They are the first repeat's, whose stored fold this one shares.
            if entry.shuffle is None:
                parts[name].append(table.assign(fold=entry.fold.number))
            elif name == "subjects":
                parts["shuffled"].append(table.assign(repeat=entry.shuffle))
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _files(primary: list[Entry], store: Store) -> Iterator[tuple[str, Path]]:
    for entry in primary:
        fold, folder = entry.fold, store.folder / entry.key
        if fold.saved:
            yield from ((f"{MODEL}/{file.name}", file) for file in (folder / MODEL).iterdir())
        if (folder / PASSES).exists() and fold.repeat != FINAL:
            yield f"passes/repeat{fold.repeat}-fold{fold.number}.safetensors", folder / PASSES
