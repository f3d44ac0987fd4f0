"""`neurodx sweep`: search settings within the training subjects, then test the winner once."""

import sys
import uuid
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import optuna
from optuna.trial import FrozenTrial
from tqdm import tqdm

from neurodx.commands import sweep_output
from neurodx.commands.build import cohort_of, methods_of, plan_of
from neurodx.commands.config import Config
from neurodx.commands.provenance import Provenance, titled
from neurodx.commands.recording import log_folder, tracked
from neurodx.commands.sweep_output import LIMITS, as_experiment, check_searchable, with_settings
from neurodx.commands.train import conduct
from neurodx.data.cohort import Cohort
from neurodx.data.fingerprints import fingerprints_of
from neurodx.estimators.base import SubjectEstimator
from neurodx.evaluation.folds.plan import Methods, Plan, families
from neurodx.execution.output import SWEEP
from neurodx.presets import build
from neurodx.search.searcher import FINISHED, Searcher, space_of, why, winner
from neurodx.search.storage import opened, study_in
from neurodx.search.tuning import NestedSearch, searches
from neurodx.splitter import TEST
from neurodx.text.wording import marked
from neurodx.tracking import Run, RunUpdate, Tracker, TrackingError

# With the data and the space, these decide what a trial scores.
SCORING = ("model", "decision", "mc_dropout", "split", "scheme", "seed", "inner_folds")
# So do these, which count only where they differ, as studies were stored before they existed.
USUAL: Config = {"metric": "balanced_accuracy", "calibrate": True, "check_input": True}
USUAL |= dict.fromkeys(("positive", "sensitivity", "threshold", "prevalence", "scale"))
USUAL["modalities"] = {}


def main(config: Config) -> None:
    space = space_of(config["search"] or {})
    check_searchable(config, list(space))
    limits = {key: config[key] for key in LIMITS}
    workers = build(config["workers"], "workers")
    searcher = Searcher(space, partial(_primary, config), workers, **limits)
    Tracker(**config["tracking"])  # MLflow starts up while the data is read.
    plan = plan_of(config, cohort_of(config))

    config = config | {"metric": config["metric"] or plan.target.metrics[0]}
    name = str(config["study"] or config["choices"].get("experiment") or plan.primary)
    folder = Path(config["output_dir"] or f"outputs/sweep_{name}").expanduser()
    identity = {
        "data": [plan.cohort.fingerprint, plan.cohort.waveform],
        "search space": config["search"],
    }
    identity |= {f"{key} settings": config[key] for key in SCORING}
    identity |= {key: config[key] for key, usual in USUAL.items() if config[key] != usual}
    with (
        sweep_output.claimed(folder) as own,
        opened(config["storage"] or str(own / "optuna.db")) as storage,
    ):
        nested = list(searches(plan))
        studies = [study_in(storage, name + search.suffix, identity) for search in nested]
        log, finished = SweepLog(name, config, plan.cohort, studies[0]), False
        if log.shows_a_winner and any(_finished(each) < searcher.trials for each in studies):
            log.start_anew()
        size = f"{searcher.trials} trials"
        if len(nested) > 1:
            size += f" in each of {len(nested)} nested searches"
        print(f"Sweep of {size}, on training subjects only.", file=sys.stderr)
        sweep = Sweep(config | {"output_dir": str(folder)}, plan, nested, studies, log)
        try:
            while not finished:
                with log.parent() as parent:
                    sweep.search(searcher, parent)
                    finished = sweep.test(parent)
        except TrackingError as error:
            if not finished:
                raise
            print(f"neurodx: {error} Repeat the command to log the trials.", file=sys.stderr)


def _finished(study: optuna.Study) -> int:
    return len(study.get_trials(False, FINISHED))


def _family(config: Config, settings: dict[str, Any]) -> Methods:
    """The primary method with these settings, and the baselines that share its model."""
    return families(methods_of(with_settings(config, settings)))[0]


def _primary(config: Config, settings: dict[str, Any]) -> SubjectEstimator:
    return next(iter(_family(config, settings).values()))


class SweepLog:
    """The study of the saved model remembers the parent, so a sweep that resumes finds it again."""

    def __init__(self, name: str, config: Config, cohort: Cohort, study: optuna.Study) -> None:
        self.name, self.config, self.cohort, self.study = name, config, cohort, study
        self.tracker = Tracker(**config["tracking"])
        if "parent" not in study.user_attrs:
            self.start_anew()

    @property
    def shows_a_winner(self) -> bool:
        return self.study.user_attrs["shown"]

    def start_anew(self) -> None:
        """MLflow cannot change a parameter, so a sweep that goes on needs another parent.

        The earlier one keeps its trials, and is marked once the new one has a winner.
        """
        self.study.set_user_attr("earlier", self.study.user_attrs.get("parent"))
        self.study.set_user_attr("shown", False)
        for name in "run", "parent":
            self.study.set_user_attr(name, uuid.uuid4().hex)

    def parent(self) -> AbstractContextManager[Run]:
        """It gets the other settings with the winner."""
        key = self.study.user_attrs["parent"]
        provenance = Provenance.new(f"sweep {self.name}", self.config, self.cohort, key)
        params = {name: self.config[name] for name in ("metric", "seed")}
        return tracked(self.tracker, provenance, params)

    def trial(self, parent: Run, trial: FrozenTrial, suffix: str, won: bool = False) -> None:
        number, error = f"trial {trial.number}{suffix}", why(trial)
        title = f"winner: {number}" if won else number
        name = titled(title, as_overrides(trial.params), parent.key)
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
            self.study.user_attrs["run"] + number,
            name,
            update,
            status,
            started.timestamp() if started else None,
        )

    def show_winner(self, parent: Run) -> None:
        won = winner(self.study)
        tags = {"winner_trial": won.number, "winner_settings": " ".join(as_overrides(won.params))}
        if not self.config["tracking"]["run_name"]:
            name = titled(f"sweep {self.name}", [f"winner: trial {won.number}"], parent.key)
            tags["mlflow.runName"] = marked(name, self.cohort.simulated)
        parent.log(RunUpdate(tags=tags, supersedes=self.study.user_attrs.get("earlier")))
        self.study.set_user_attr("shown", True)


@dataclass(frozen=True)
class Sweep:
    config: Config
    plan: Plan
    nested: list[NestedSearch]  # the saved model's first
    studies: list[optuna.Study]  # one for each
    log: SweepLog

    def search(self, searcher: Searcher, parent: Run) -> None:
        total = searcher.trials * len(self.nested)
        with tqdm(total=total, unit="trial", disable=None, leave=False) as bar:
            for search, study in zip(self.nested, self.studies, strict=True):
                earlier = [trial for trial in study.trials if trial.state.is_finished()]
                objective = search.objective(self.plan, self.config["metric"])
                for trial in chain(earlier, searcher.run(study, objective)):
                    self.log.trial(parent, trial, search.suffix)
                    bar.update(trial.state in FINISHED)
                self.log.trial(parent, winner(study), search.suffix, won=True)

    def test(self, parent: Run) -> bool:
        """An ordinary run, in which each fold has the winner of its own search.

        False if this parent shows an earlier winner, and so cannot take it.
        """
        folder = Path(self.config["output_dir"])
        winners = [winner(each).params for each in self.studies]
        best = with_settings(self.config, winners[0])
        searched_on = fingerprints_of(self.plan.cohort, self.nested[0].folds[0].parts != TEST)
        experiment = as_experiment(best | {"searched_on": searched_on}, self.plan.primary)
        if not sweep_output.makes_room(folder, winners, experiment):
            print(f"This winner has been tested already: see {folder / 'report.html'}")
        elif self.log.shows_a_winner:
            self.log.start_anew()
            return False
        else:
            self._conduct(best, winners, parent)
        log_folder(parent, folder, repeats=False)
        parent.log(RunUpdate(files=sweep_output.write(folder, self.studies, experiment)))
        self.log.show_winner(parent)
        print("Winner:", *as_overrides(winners[0], digits=6))
        use = "Train it" if len(self.nested) == 1 else "Use it on another cohort"
        print(f'{use} with: neurodx train --config-dir "{folder / SWEEP}" +experiment=best')
        return True

    def _conduct(self, best: Config, winners: list[dict[str, Any]], parent: Run) -> None:
        tuned = {
            (fold.repeat, fold.number): _family(self.config, settings)
            for search, settings in zip(self.nested, winners, strict=True)
            for fold in search.folds
        }
        space, is_nested = self.config["search"], len(self.nested) > 1
        about = {
            "space": {
                f"{group}.{key}": spec
                for group, specs in space.items()
                for key, spec in (specs or {}).items()
                if spec is not None
            },
            "nested": is_nested,
            "trials": self.config["trials"],
            "metric": self.config["metric"],
            "score": winner(self.studies[0]).value,
            "winner": winners[0],
            "winners": winners[1:],
        }
        config = best | {
            "swept": {"space": space, "nested": is_nested},
            "overrides": as_overrides(winners[0]),
            "tracking": best["tracking"] | {"run_name": None},
        }
        conduct(self.plan, config, parent, tuned, {"sweep": about})


def as_overrides(settings: Mapping[str, Any], digits: int = 3) -> list[str]:
    def text(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.{digits}g}"
        return "null" if value is None else str(value)

    return [f"{key}={text(value)}" for key, value in settings.items()]
