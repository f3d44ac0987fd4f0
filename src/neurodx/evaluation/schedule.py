"""The jobs of a plan: each family on each fold, the permutation test and the learning curve."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.base import clone

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.data.cohort import Cohort
from neurodx.evaluation.fold import FoldJob, Methods
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.splits import FINAL, TRAIN, Fold
from neurodx.models.segments import seed_keys
from neurodx.splitter import Splitter, inner_groups, permuted
from neurodx.views.clusters import clusters_of

IMPORTANCE_FOLDS, LEARNING_REPEATS = 5, 3  # Further repeats would test the same people.

Tuned = Mapping[tuple[int, int], Methods]  # in place of the first family, by repeat and fold


@dataclass(frozen=True)
class Scheduled:
    """Jobs of one key are the same work, which is done once."""

    key: str
    job: FoldJob
    seen: Cohort
    table: str | None = None  # where the answers go, if they are not the run's own
    columns: Mapping[str, float] = field(default_factory=dict)  # to go with them


def stages(plan: Plan, tuned: Tuned) -> Iterator[list[Scheduled]]:
    """The primary method's family comes first."""
    for number in range(len(plan.families)):
        yield list(_family(plan, number, tuned if number == 0 else {}))
    yield list(_shuffles(plan))
    yield list(_smaller_trainings(plan, tuned))


def answers_only(classifier: SubjectClassifier) -> SubjectClassifier:
    """A copy that gives the same answers among all classes, and spends time on nothing else."""
    scheme = classifier.method().scheme.answering()
    return clone(classifier).set_params(scheme=scheme, coverage=None, calibrate=False)


def _family(plan: Plan, number: int, tuned: Tuned) -> Iterator[Scheduled]:
    family, is_primary = plan.families[number], number == 0
    parts = [classifier.method() for classifier in family.values()]
    is_random = any(seed_keys(each.model) or seed_keys(each.decision.rule) for each in parts)
    keys: dict[tuple[int | str, ...], str] = {}
    clusters: dict[Cohort, np.ndarray] = {}
    per_repeat = sum(fold.repeat == 0 for fold in plan.folds)
    for fold in plan.folds:
        if fold.repeat == FINAL and not is_primary:
            continue
        # Without randomness, repeats of one split are the same work.
        work = (fold.seed * is_random, fold.number, *fold.parts)
        key = keys.setdefault(work, f"family{number}.{fold.repeat}.{fold.number}")
        seen = plan.seen(plan.view(family, fold))
        job = FoldJob(tuned.get((fold.repeat, fold.number), family), plan.split, fold, plan.primary)
        if is_primary and 0 <= fold.repeat * per_repeat < IMPORTANCE_FOLDS:
            if seen not in clusters:
                clusters[seen] = clusters_of(seen)
            job = replace(job, clusters=clusters[seen])
        yield Scheduled(key, job, seen)


def _shuffles(plan: Plan) -> Iterator[Scheduled]:
    """The primary method's first repeat, with the labels dealt anew among the subjects."""
    methods, cohort = {plan.primary: answers_only(plan.classifier)}, plan.cohort
    for shuffle in range(plan.permutations):
        labels = permuted(cohort.labels, cohort.groups, np.random.default_rng([plan.seed, shuffle]))
        for fold in plan.split.folds(labels, plan.seed, 1, cohort.groups):
            if fold.repeat != FINAL:
                job = FoldJob(methods, plan.split, fold, labels=labels)
                key, seen = f"shuffle{shuffle}.{fold.number}", plan.seen(plan.view(methods, fold))
                yield Scheduled(key, job, seen, "shuffled", {"repeat": shuffle})


def _smaller_trainings(plan: Plan, tuned: Tuned) -> Iterator[Scheduled]:
    """The primary method on the same test subjects, with a share of its training subjects."""
    for share in plan.learning_shares:
        for fold in plan.folds:
            if 0 <= fold.repeat < LEARNING_REPEATS:
                classifier = tuned.get((fold.repeat, fold.number), plan.methods)[plan.primary]
                methods, smaller = (
                    {plan.primary: answers_only(classifier)},
                    _thinned(plan, fold, share),
                )
                key, seen = (
                    f"share{share}.{fold.repeat}.{fold.number}",
                    plan.seen(plan.view(methods, smaller)),
                )
                columns = {"share": share, "trained": smaller.learners.sum()}
                job = FoldJob(methods, plan.split, smaller)
                yield Scheduled(key, job, seen, "learning", columns)


def _thinned(plan: Plan, fold: Fold, share: float) -> Fold:
    train = np.flatnonzero(fold.parts == TRAIN)
    labels, groups = plan.cohort.labels[train], plan.cohort.groups
    groups = None if groups is None else inner_groups(labels, groups[train])
    order = np.random.default_rng([fold.seed, fold.number]).permutation(len(train))
    parts = fold.parts.copy()
    parts[train[~Splitter(labels, groups).share(share, order)]] = "unused"
    return replace(fold, parts=parts, saved=False)
