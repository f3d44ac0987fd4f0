"""A search for each set of training subjects that a plan has: one for a hold-out, else nested."""

from collections.abc import Iterator
from dataclasses import dataclass

import optuna
import pandas as pd

from neurodx.estimators.cache import for_workers, part
from neurodx.evaluation.folds.plan import Plan
from neurodx.search.objective import TrialScorer
from neurodx.search.searcher import why, winner
from neurodx.splitter import FINAL, TEST, Fold


@dataclass(frozen=True)
class NestedSearch:
    suffix: str  # of the name of its Optuna study; the saved model's search has none
    folds: list[Fold]  # that its winner is trained and tested on

    def objective(self, plan: Plan, metric: str = "balanced_accuracy") -> TrialScorer:
        view = plan.view(plan.primary, self.folds[0])
        people = part(plan.cohort, self.folds[0].parts != TEST)
        training = for_workers(people, plan.target.cases(people), view)
        settings = plan.split.validation, plan.estimator.inner_folds, plan.seed, metric
        return TrialScorer(plan.target, training, view, *settings)


def searches(plan: Plan) -> Iterator[NestedSearch]:
    """The saved model's comes first."""
    sharing: dict[bytes, list[Fold]] = {}
    for fold in sorted(plan.folds, key=lambda fold: fold.repeat != FINAL):
        sharing.setdefault((fold.parts == TEST).tobytes(), []).append(fold)
    for folds in sharing.values():
        first = folds[0]
        yield NestedSearch(
            "" if first.saved else f"-repeat{first.repeat}-fold{first.number}", folds
        )


def trials_table(studies: list[optuna.Study]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "study": study.study_name,
            "trial": trial.number,
            "state": trial.state.name.lower(),
            "inner_score": trial.value,
            "folds": len(trial.intermediate_values),
            "seconds": trial.duration and trial.duration.total_seconds(),
            "winner": trial.number == best,
            "error": why(trial),
            **trial.params,
        }
        for study in studies
        for best in [winner(study).number]
        for trial in study.trials
    )
