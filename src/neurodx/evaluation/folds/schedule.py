"""The jobs of a plan: each family on each fold, the permutation test and the learning curve."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import joblib
import numpy as np

from neurodx.estimators.cache import transformed
from neurodx.evaluation.folds.job import FoldJob
from neurodx.evaluation.folds.plan import Methods, Plan
from neurodx.splitter import FINAL, TRAIN, Fold, Splitter, inner_groups
from neurodx.views.clusters import clusters_of
from neurodx.views.segments import View

IMPORTANCE_FOLDS, LEARNING_REPEATS = 5, 3  # Further repeats would test the same people.
Tuned = Mapping[tuple[int, int], Methods]  # in place of the first family, by repeat and fold


@dataclass(frozen=True)
class Scheduled:
    """Jobs of one key are the same work, which is done once."""

    key: str
    job: FoldJob
    view: View


@dataclass(frozen=True)
class Schedule:
    families: list[list[Scheduled]]  # the primary method's comes first
    shuffles: list[list[Scheduled]]
    shares: dict[float, list[Scheduled]]  # of the training subjects

    @classmethod
    def of(cls, plan: Plan, tuned: Tuned) -> "Schedule":
        return cls(
            [list(_family(plan, number, tuned)) for number in range(len(plan.families))],
            [list(_shuffle(plan, number)) for number in range(plan.permutations)],
            {share: list(_smaller(plan, share, tuned)) for share in plan.learning_shares},
        )

    @property
    def stages(self) -> list[list[Scheduled]]:
        """Each has the jobs of one family."""
        shuffles = [each for shuffle in self.shuffles for each in shuffle]
        shares = [each for share in self.shares.values() for each in share]
        return [*self.families, shuffles, shares]


def _family(plan: Plan, number: int, tuned: Tuned) -> Iterator[Scheduled]:
    family, is_primary = plan.families[number], number == 0
    is_random = any(plan.built[name].is_random for name in family)
    keys: dict[tuple[int | str, ...], str] = {}
    clusters: dict[str | None, np.ndarray] = {}
    per_repeat = sum(fold.repeat == 0 for fold in plan.folds)
    for fold in plan.folds:
        if fold.repeat == FINAL and not is_primary:
            continue
        # Without randomness, repeats of one split are the same work.
        work = (fold.seed if is_random else 0, fold.number, *fold.parts)
        key = keys.setdefault(work, f"family{number}.{fold.repeat}.{fold.number}")
        view = plan.view(next(iter(family)), fold)
        methods = tuned.get((fold.repeat, fold.number), family) if is_primary else family
        job = FoldJob(methods, plan.split, fold, plan.primary)
        is_early = 0 <= fold.repeat * per_repeat < IMPORTANCE_FOLDS
        if is_primary and is_early and plan.target.has_importance:
            if (known := joblib.hash(view)) not in clusters:
                clusters[known] = clusters_of(transformed(view, plan.cases))
            job = replace(job, clusters=clusters[known])
        yield Scheduled(key, job, view)


def _shuffle(plan: Plan, number: int) -> Iterator[Scheduled]:
    """The primary method's first repeat, with the truth dealt anew among the subjects."""
    methods, seed = {plan.primary: plan.estimator.answers_only()}, (plan.seed, number)
    cohort = plan.target.permuted(plan.cohort, np.random.default_rng(seed))
    strata = np.asarray(plan.target.strata(cohort))
    for fold in plan.split.folds(strata, plan.seed, 1, cohort.groups):
        if fold.repeat != FINAL:
            job = FoldJob(methods, plan.split, fold, shuffle=seed)
            view = plan.view(plan.primary, fold, cohort)
            yield Scheduled(f"shuffle{number}.{fold.number}", job, view)


def _smaller(plan: Plan, share: float, tuned: Tuned) -> Iterator[Scheduled]:
    """The primary method on the same test subjects, with a share of its training subjects."""
    for fold in plan.folds:
        if 0 <= fold.repeat < LEARNING_REPEATS:
            estimator = tuned.get((fold.repeat, fold.number), plan.methods)[plan.primary]
            smaller = _thinned(plan, fold, share)
            job = FoldJob({plan.primary: estimator.answers_only()}, plan.split, smaller)
            key = f"share{share}.{fold.repeat}.{fold.number}"
            yield Scheduled(key, job, plan.view(plan.primary, smaller))


def _thinned(plan: Plan, fold: Fold, share: float) -> Fold:
    train = np.flatnonzero(fold.parts == TRAIN)
    strata, groups = plan.strata[train], plan.cohort.groups
    groups = None if groups is None else inner_groups(strata, groups[train])
    order = np.random.default_rng([fold.seed, fold.number]).permutation(len(train))
    parts = fold.parts.copy()
    parts[train[~Splitter(strata, groups).share(share, order)]] = "unused"
    return replace(fold, parts=parts, saved=False)
