"""Running trials until a study has enough. Optuna's storage is the only state, so it can resume.

Trials run a few at a time and fold by fold. Workers only train and score; asking, pruning and
recording happen here. So no worker needs the storage, and their number changes no result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.errors import UserError, require_count
from neurodx.evaluation.run import feeds_gpu
from neurodx.execution.workers import Workers
from neurodx.search.objective import TrialScorer
from neurodx.search.space import Space

FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)
RANDOM_TRIALS = 8  # before TPE has enough to go on


@dataclass(frozen=True)
class Searcher:
    space: Space
    classifier_with: Callable[[dict[str, Any]], SubjectClassifier]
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
        classifiers: dict[optuna.Trial, SubjectClassifier] = {}
        on_gpu = False
        for trial in trials:
            try:
                classifier = self.classifier_with(trial.params)
                model = classifier.method().model  # which checks the settings
                on_gpu = feeds_gpu(model, self.workers)
                classifiers[trial] = classifier
            except UserError as error:
                yield _failed(study, trial, str(error))
        answers: dict[optuna.Trial, list[pd.DataFrame]] = {trial: [] for trial in classifiers}
        for fold in objective.folds:
            running = list(answers)
            jobs = [objective.job(classifiers[trial], fold) for trial in running]
            results = dict(self.workers.run(jobs, objective.seen, objective.profile, here=on_gpu))
            for number, trial in enumerate(running):
                so_far, result = answers.pop(trial), results[number]
                if isinstance(result, str):
                    yield _failed(study, trial, result)
                    continue
                trial.report(value := objective.score(pd.concat([*so_far, result])), fold.number)
                if fold is objective.folds[-1]:
                    yield study.tell(trial, value)
                elif trial.should_prune():
                    yield study.tell(trial, state=TrialState.PRUNED)
                else:
                    answers[trial] = [*so_far, result]


def winner(study: optuna.Study) -> FrozenTrial:
    """The best trial, and of equals the first, whichever database holds them."""
    return max(study.get_trials(False, [TrialState.COMPLETE]), key=lambda trial: trial.values)


def why(trial: FrozenTrial) -> str:
    return trial.user_attrs.get("error", "killed") if trial.state == TrialState.FAIL else ""


def _failed(study: optuna.Study, trial: optuna.Trial, error: str) -> FrozenTrial:
    trial.set_user_attr("error", error)
    return study.tell(trial, state=TrialState.FAIL)
