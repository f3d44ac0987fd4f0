"""Running trials until a study has enough. Optuna's storage is the only state, so it can resume.

Trials run a few at a time and fold by fold. Workers only train and score; asking, pruning and
recording happen here. So no worker needs the storage, and their number changes no result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from neurodx.errors import UserError, require_count
from neurodx.estimators.base import SubjectEstimator
from neurodx.estimators.target import HeldOut
from neurodx.evaluation.folds.run import feeds_gpu
from neurodx.execution.workers import Workers
from neurodx.search.objective import TrialScorer

Space = dict[str, BaseDistribution]
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)
RANDOM_TRIALS = 8  # before TPE has enough to go on


@dataclass(frozen=True)
class Searcher:
    space: Space
    estimator_with: Callable[[dict[str, Any]], SubjectEstimator]
    workers: Workers
    trials: int
    trials_at_once: int
    most_failures: int
    prune: bool

    def __post_init__(self) -> None:
        require_count("trials", self.trials)
        require_count("trials_at_once", self.trials_at_once)
        require_count("most_failures", self.most_failures, least=0)

    def run(self, study: optuna.Study, objective: TrialScorer) -> Iterator[FrozenTrial]:
        """Each trial as it ends."""
        study.pruner = (
            optuna.pruners.MedianPruner(n_startup_trials=4, n_warmup_steps=1)
            if self.prune
            else optuna.pruners.NopPruner()
        )
        for killed in study.get_trials(states=[TrialState.RUNNING]):
            yield study.tell(killed.number, state=TrialState.FAIL)
        while (missing := self.trials - len(study.get_trials(False, FINISHED))) > 0:
            failed = study.get_trials(False, [TrialState.FAIL])
            if len(failed) > self.most_failures:
                raise UserError(
                    f"{len(failed)} trials failed or were killed, more than most_failures="
                    f"{self.most_failures}. The last: {why(failed[-1])}. "
                    "Mend the search space, or raise that limit."
                )
            trials = [self._ask(study, objective) for _ in range(min(missing, self.trials_at_once))]
            yield from self._race(study, objective, trials)

    def _ask(self, study: optuna.Study, objective: TrialScorer) -> optuna.Trial:
        # Seeded by the trial's number: one seed would draw the first trials again on resuming.
        entropy = np.random.SeedSequence([objective.seed, len(study.get_trials(False))])
        study.sampler = optuna.samplers.TPESampler(
            seed=int(entropy.generate_state(1)[0]), n_startup_trials=RANDOM_TRIALS
        )
        return study.ask(self.space)

    def _race(
        self, study: optuna.Study, objective: TrialScorer, trials: list[optuna.Trial]
    ) -> Iterator[FrozenTrial]:
        estimators: dict[optuna.Trial, SubjectEstimator] = {}
        on_gpu = False
        for trial in trials:
            try:
                estimator = self.estimator_with(trial.params)
                model = estimator.method().model  # which checks the settings
                on_gpu = feeds_gpu(model, self.workers)
                estimators[trial] = estimator
            except UserError as error:
                yield _failed(study, trial, str(error))
        answers: dict[optuna.Trial, list[HeldOut]] = {trial: [] for trial in estimators}
        for fold in objective.folds:
            running = list(answers)
            jobs = [objective.job(estimators[trial], fold) for trial in running]
            results = dict(self.workers.run(jobs, objective.cohort, here=on_gpu))
            for number, trial in enumerate(running):
                so_far, result = answers.pop(trial), results[number]
                if isinstance(result, str):
                    yield _failed(study, trial, result)
                    continue
                trial.report(value := objective.score(so_far + result), fold.number)
                if fold is objective.folds[-1]:
                    yield study.tell(trial, value)
                elif trial.should_prune():
                    yield study.tell(trial, state=TrialState.PRUNED)
                else:
                    answers[trial] = so_far + result


def winner(study: optuna.Study) -> FrozenTrial:
    """The best trial, and of equals the first, whichever database holds them."""
    return max(study.get_trials(False, [TrialState.COMPLETE]), key=lambda trial: trial.values)


def why(trial: FrozenTrial) -> str:
    return trial.user_attrs.get("error", "killed") if trial.state == TrialState.FAIL else ""


def _failed(study: optuna.Study, trial: optuna.Trial, error: str) -> FrozenTrial:
    trial.set_user_attr("error", error)
    return study.tell(trial, state=TrialState.FAIL)


def space_of(tree: dict[str, Any]) -> Space:
    """From nested settings whose leaves are lists of choices, or `{low, high, log, step}`."""
    return dict(_leaves(tree, ""))


def _leaves(tree: dict[str, Any], prefix: str) -> Iterator[tuple[str, BaseDistribution]]:
    for name, node in tree.items():
        if isinstance(node, dict) and not {"low", "high"} & set(node):
            yield from _leaves(node, f"{prefix}{name}.")
        elif node is not None:
            yield f"{prefix}{name}", _distribution(f"{prefix}{name}", node)


def _distribution(key: str, node: Any) -> BaseDistribution:
    try:
        if isinstance(node, list):
            return CategoricalDistribution(node)
        whole = all(
            isinstance(each, int) for each in (node["low"], node["high"], node.get("step", 1))
        )
        return (IntDistribution if whole else FloatDistribution)(**node)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"search.{key}={node} cannot be searched ({error}). "
            "Give a list of choices, or low and high, with log or step if you like."
        ) from error
