"""`neurodx sweep`: search settings within the training subjects, then test the winner once."""

import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import optuna
from tqdm import tqdm

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.commands import sweep_output
from neurodx.commands.build import cohort_of, methods_of, plan_of
from neurodx.commands.config import Config
from neurodx.commands.record import tags_of
from neurodx.commands.train import conduct
from neurodx.commands.tuned import as_experiment, check_searchable, with_settings
from neurodx.data.marks import marks
from neurodx.evaluation.fold import Methods
from neurodx.evaluation.plan import Plan, families
from neurodx.evaluation.splits import TEST
from neurodx.execution.output import SWEEP
from neurodx.presets import build
from neurodx.search.searcher import FINISHED, Searcher, why, winner
from neurodx.search.space import space_of
from neurodx.search.storage import opened, study_in
from neurodx.search.tuning import NestedSearch, searches
from neurodx.tracking import Entry, Run, Tracker, TrackingError

# With the data and the space, these decide what a trial scores.
SCORING = ("model", "decision", "mc_dropout", "split", "scheme", "seed", "inner_folds")


def main(config: Config) -> None:
    space = space_of(config["search"] or {})
    check_searchable(config, list(space))
    limits = {key: config[key] for key in ("trials", "trials_at_once", "most_failures", "prune")}
    workers = build(config["workers"], "workers")
    searcher = Searcher(space, partial(_primary, config), workers, **limits)
    tracker = Tracker(**config["tracking"])
    plan = plan_of(config, cohort_of(config))

    name = str(config["study"] or config["choices"].get("experiment") or plan.primary)
    folder = Path(config["output_dir"] or f"outputs/sweep_{name}").expanduser()
    identity = {
        "data": [plan.cohort.fingerprint, plan.cohort.waveform],
        "search space": config["search"],
    }
    identity |= {f"{key} settings": config[key] for key in SCORING}
    with (
        sweep_output.claimed(folder) as own,
        opened(config["storage"] or str(own / "optuna.db")) as storage,
    ):
        nested = list(searches(plan))
        studies = [study_in(storage, name + search.suffix, identity) for search in nested]
        title = f"sweep {name}" + " (simulated)" * plan.cohort.simulated
        params = {key: config[key] for key in ("search", *SCORING, "prune")}
        tags, finished = tags_of(config, plan.cohort), False
        try:
            with tracker.run(title, params, tags, studies[0].user_attrs["run"]) as parent:
                _search(searcher, plan, nested, studies, parent)
                _test(config | {"output_dir": str(folder)}, plan, nested, studies, parent)
                finished = True
        except TrackingError as error:
            if not finished:
                raise
            print(f"neurodx: {error} Repeat the command to log the trials.", file=sys.stderr)


def _family(config: Config, settings: dict[str, Any]) -> Methods:
    """The primary method with these settings, and the baselines that share its model."""
    return families(methods_of(with_settings(config, settings)))[0]


def _primary(config: Config, settings: dict[str, Any]) -> SubjectClassifier:
    return next(iter(_family(config, settings).values()))


def _search(
    searcher: Searcher,
    plan: Plan,
    nested: list[NestedSearch],
    studies: list[optuna.Study],
    parent: Run,
) -> None:
    each = f" in each of {len(nested)} nested searches" if len(nested) > 1 else ""
    print(f"Sweep of {searcher.trials} trials{each}, on training subjects only.", file=sys.stderr)
    with tqdm(total=searcher.trials * len(nested), unit="trial", disable=None, leave=False) as bar:
        for search, trials in zip(nested, studies, strict=True):
            earlier = [trial for trial in trials.trials if trial.state.is_finished()]
            for trial in chain(earlier, searcher.run(trials, search.objective(plan))):
                _log(parent, f"trial {trial.number}{search.suffix}", trial)
                bar.update(trial.state in FINISHED)


def _log(parent: Run, name: str, trial: optuna.trial.FrozenTrial) -> None:
    scores = [score for _, score in sorted(trial.intermediate_values.items())]
    entry = Entry(
        trial.params,
        {"state": trial.state.name.lower(), "error": why(trial)},
        {"search/inner_balanced_accuracy": scores},
        time=trial.datetime_complete.timestamp() if trial.datetime_complete else None,
    )
    parent.child(name, entry, {"": "FINISHED", "killed": "KILLED"}.get(why(trial), "FAILED"))


def _test(
    config: Config, plan: Plan, nested: list[NestedSearch], studies: list[optuna.Study], parent: Run
) -> None:
    """An ordinary run, in which each fold has the winner of its own search."""
    folder, winners = Path(config["output_dir"]), [winner(each).params for each in studies]
    best = with_settings(config, winners[0])
    searched_on = marks(plan.cohort.take(nested[0].folds[0].parts != TEST))
    experiment = as_experiment(best | {"searched_on": searched_on}, plan.primary)
    if sweep_output.makes_room(folder, winners, experiment):
        tuned = {
            (fold.repeat, fold.number): _family(config, settings)
            for search, settings in zip(nested, winners, strict=True)
            for fold in search.folds
        }
        searched = {"swept": {"space": config["search"], "nested": len(nested) > 1}}
        conduct(plan, best | searched, parent, tuned)
    else:
        print(f"This winner has been tested already: see {folder / 'report.html'}")
    parent.log(Entry(files=sweep_output.write(folder, studies, experiment)))
    print("Winner:", *(f"{key}={'null' if v is None else v}" for key, v in winners[0].items()))
    use = "Train it" if len(nested) == 1 else "Use it on another cohort"
    print(f'{use} with: neurodx train --config-dir "{folder / SWEEP}" +experiment=best')
