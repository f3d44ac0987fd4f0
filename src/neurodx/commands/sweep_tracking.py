"""A sweep in MLflow: a parent that shows the winner, with a child for each trial."""

import uuid
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import optuna
from optuna.trial import FrozenTrial

from neurodx.commands.config import Config
from neurodx.commands.provenance import Provenance, titled
from neurodx.commands.recording import tracked
from neurodx.data.cohort import Cohort
from neurodx.search.searcher import why
from neurodx.tracking import Run, RunUpdate, Tracker


class SweepLog:
    """The study of the saved model remembers the parent, so a sweep that resumes finds it again."""

    def __init__(self, name: str, config: Config, cohort: Cohort, study: optuna.Study) -> None:
        self.name, self.config, self.cohort, self.study = name, config, cohort, study
        self.tracker, self.key = Tracker(**config["tracking"]), study.user_attrs["run"]
        if "parent" not in study.user_attrs:
            self.start_anew()

    @property
    def shows_a_winner(self) -> bool:
        return self.study.user_attrs["shown"]

    def start_anew(self) -> None:
        """MLflow cannot change a parameter, so another winner needs another parent."""
        self.study.set_user_attr("shown", False)
        self.study.set_user_attr("parent", uuid.uuid4().hex)

    def parent(self) -> AbstractContextManager[Run]:
        """It gets the other settings with the winner."""
        key = self.study.user_attrs["parent"]
        provenance = Provenance.new(f"sweep {self.name}", self.config, self.cohort, key)
        params = {name: self.config[name] for name in ("search", "metric", "prune", "seed")}
        return tracked(self.tracker, provenance, params)

    def trial(self, parent: Run, trial: FrozenTrial, suffix: str, won: bool = False) -> None:
        number, error = f"trial {trial.number}{suffix}", why(trial)
        name = titled(f"{'winner: ' * won}{number}", as_overrides(trial.params), parent.key)
        tags = {
            "mlflow.runName": name,
            "state": trial.state.name.lower(),
            "winner": str(won).lower(),
        }
        scores = [score for _, score in sorted(trial.intermediate_values.items())]
        started, ended = trial.datetime_start, trial.datetime_complete
        update = RunUpdate(
            trial.params,
            tags | ({"error": error} if error else {}),
            {f"search/inner_{self.config['metric']}": scores},
            time=ended.timestamp() if ended else None,
        )
        status = {"": "FINISHED", "killed": "KILLED"}.get(error, "FAILED")
        parent.child(
            self.key + number, name, update, status, started.timestamp() if started else None
        )

    def winner_shown(self) -> None:
        self.study.set_user_attr("shown", True)


def as_overrides(settings: Mapping[str, Any], digits: int = 3) -> list[str]:
    def text(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.{digits}g}"
        return "null" if value is None else str(value)

    return [f"{key}={text(value)}" for key, value in settings.items()]
