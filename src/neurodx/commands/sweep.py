"""`neurodx sweep`: search settings within the training subjects, then test the winner once."""

import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import optuna
from tqdm import tqdm

from neurodx.commands import sweep_output
from neurodx.commands.build import build, data_of, families_of, study_of
from neurodx.commands.config import Config
from neurodx.commands.output import SWEEP
from neurodx.commands.record import tags_of
from neurodx.commands.train import conduct
from neurodx.commands.tuned import as_experiment, check_searchable, with_settings
from neurodx.diagnosis.method import Family
from neurodx.evaluation.splits import TEST
from neurodx.evaluation.study import Study
from neurodx.search.searcher import FINISHED, Searcher, why, winner
from neurodx.search.space import space_of
from neurodx.search.storage import opened, study_in
from neurodx.search.tuning import Search, searches
from neurodx.tracking import Entry, Run, Tracker, TrackingError

# With the data and the space, these decide what a trial scores.
SCORING = ("model", "decision", "mc_dropout", "split", "scheme", "seed", "inner_folds")


def main(config: Config) -> None:
    space = space_of(config["search"] or {})
    check_searchable(config, list(space))
    limits = {key: config[key] for key in ("trials", "trials_at_once", "most_failures", "prune")}
    workers = build(config["workers"], "workers")
    searcher = Searcher(space, lambda found: _family(config, found, 1), workers, **limits)
    tracker = Tracker(**config["tracking"])
    study = study_of(config, *data_of(config))

    name = str(config["study"] or config["choices"].get("experiment") or study.primary)
    folder = Path(config["output_dir"] or f"outputs/sweep_{name}").expanduser()
    identity = {
        "data": [study.cohort.fingerprint, study.cohort.waveform],
        "search space": config["search"],
    }
    identity |= {f"{key} settings": config[key] for key in SCORING}
    with (
        sweep_output.claimed(folder) as own,
        opened(config["storage"] or str(own / "optuna.db")) as storage,
    ):
        plans = list(searches(study))
        studies = [study_in(storage, name + plan.suffix, identity) for plan in plans]
        title = f"sweep {name}" + " (simulated)" * study.cohort.simulated
        params = {key: config[key] for key in ("search", *SCORING, "prune")}
        tags, finished = tags_of(config, study.cohort), False
        try:
            with tracker.run(title, params, tags, studies[0].user_attrs["run"]) as parent:
                _search(searcher, study, plans, studies, parent)
                _test(config | {"output_dir": str(folder)}, study, plans, studies, parent)
                finished = True
        except TrackingError as error:
            if not finished:
                raise
            print(f"neurodx: {error} Repeat the command to log the trials.", file=sys.stderr)


def _family(config: Config, settings: dict[str, Any], methods: int | None = None) -> Family:
    family = families_of(with_settings(config, settings))[0]
    return replace(family, methods=family.methods[:methods])


def _search(
    searcher: Searcher, study: Study, plans: list[Search], studies: list[optuna.Study], parent: Run
) -> None:
    nested = f" in each of {len(plans)} nested searches" if len(plans) > 1 else ""
    print(f"Sweep of {searcher.trials} trials{nested}, on training subjects only.", file=sys.stderr)
    with tqdm(total=searcher.trials * len(plans), unit="trial", disable=None, leave=False) as bar:
        for plan, trials in zip(plans, studies, strict=True):
            earlier = [trial for trial in trials.trials if trial.state.is_finished()]
            for trial in chain(earlier, searcher.run(trials, plan.objective(study))):
                _log(parent, f"trial {trial.number}{plan.suffix}", trial)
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
    config: Config, study: Study, plans: list[Search], studies: list[optuna.Study], parent: Run
) -> None:
    """An ordinary run, in which each fold has the winner of its own search."""
    folder, winners = Path(config["output_dir"]), [winner(each).params for each in studies]
    best = with_settings(config, winners[0])
    searched_on = study.cohort.take(plans[0].folds[0].parts != TEST).marks()
    experiment = as_experiment(best | {"searched_on": searched_on}, study.primary)
    if sweep_output.makes_room(folder, [winners, experiment]):
        tuned = {
            (fold.repeat, fold.number): _family(config, settings)
            for plan, settings in zip(plans, winners, strict=True)
            for fold in plan.folds
        }
        searched = {"swept": {"space": config["search"], "nested": len(plans) > 1}}
        conduct(replace(study, tuned=tuned), best | searched, parent)
    else:
        print(f"This winner has been tested already: see {folder / 'report.html'}")
    parent.log(Entry(files=sweep_output.write(folder, studies, experiment)))
    print("Winner:", *(f"{key}={'null' if v is None else v}" for key, v in winners[0].items()))
    use = "Train it" if len(plans) == 1 else "Use it on another cohort"
    print(f'{use} with: neurodx train --config-dir "{folder / SWEEP}" +experiment=best')
