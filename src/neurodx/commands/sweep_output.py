"""What a sweep keeps in `output_dir/sweep`, beside the ordinary outputs of its winner.

In sweep/
---------
experiment/best.yaml
    The winner, as an experiment for `train`.
trials.csv
    Every trial of every search: state, inner score, settings, and why it failed.
history.png, importance.png
    Of the search that gave the saved model.
optuna.db
    For `optuna-dashboard sqlite:///PATH/optuna.db`, with the extra `dashboard`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from pathlib import Path
from typing import Any

import optuna
import yaml

from neurodx.commands.config import Config, escaped, shown
from neurodx.commands.overrides import CIRCUMSTANCES
from neurodx.commands.places import own_folders
from neurodx.errors import UserError
from neurodx.execution.output import SUMMARY, SWEEP, UNFINISHED, Output, locked
from neurodx.persistence.registry import with_type_ids
from neurodx.presets import CONF
from neurodx.search.tuning import trials_table
from neurodx.text.identity import differences
from neurodx.text.spreadsheet import write_csv
from neurodx.text.wording import suggest

TESTED = "tested.json"  # what the outputs beside it are of
LIMITS = ("trials", "trials_at_once", "most_failures", "prune")
SWEEP_KEYS = ("search", "metric", "storage", "study", *LIMITS)
GROUPS = ("data", "split", "scheme", "model", "decision")


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    own, output = folder / SWEEP, Output(folder)
    if (output.has_files or output.work.exists()) and not (own / TESTED).exists():
        raise UserError(f"{folder} holds other files than a sweep's. Give another output_dir.")
    with locked(folder, own):
        yield own


def makes_room(folder: Path, winners: list[Any], experiment: str) -> bool:
    """Whether these winners are still to be tested. An earlier winner's outputs are set aside."""
    own, output, now = folder / SWEEP, Output(folder), [winners, experiment]
    if (own / TESTED).exists() and not _same(json.loads((own / TESTED).read_bytes()), now):
        aside = own / f"earlier{len(list(own.glob('earlier*'))) + 1}"
        aside.mkdir()
        # The summary goes first, so that what is left never looks finished.
        for path in sorted(
            [*output.files, *folder.glob(UNFINISHED)], key=lambda path: path.name != SUMMARY
        ):
            path.rename(aside / path.name)
        print(
            f"The winner has changed. The earlier one's outputs are now in {aside}. "
            "Do not choose between the two by their test scores."
        )
    (own / TESTED).write_text(json.dumps(now))
    return output.work.exists() or not (folder / SUMMARY).exists()


def _same(tested: list[Any], now: list[Any]) -> bool:
    """Whether the winners are, and the settings that they were tested with.

    A later release may have more settings, and other fingerprints for the same subjects.
    """
    before, after = (with_type_ids(yaml.safe_load(text)) for _, text in (tested, now))
    for name, baseline in (after["baselines"] or {}).items():
        if baseline and (stored := (before["baselines"] or {}).get(name)):
            after["baselines"][name] = {key: baseline.get(key) for key in stored}
    changed = set(differences(before, after)) & set(before) - {"searched_on"}
    return tested[0] == now[0] and not changed


def write(folder: Path, studies: list[optuna.Study], experiment: str) -> dict[str, Path | str]:
    """The trials of all searches, and the winner and plots of the saved model's search."""
    from neurodx.reporting.figures import search

    own, simulated = folder / SWEEP, json.loads((folder / SUMMARY).read_bytes())["simulated"]
    best, trials = own / "experiment" / "best.yaml", own / "trials.csv"
    best.parent.mkdir(exist_ok=True)
    best.write_bytes(experiment.encode())
    write_csv(trials_table(studies), trials)
    plots = [file for each in search.pictures(studies[0], simulated) for file in each.write(own)]
    return {file.relative_to(own).as_posix(): file for file in [*plots, best, trials]}


def check_searchable(config: Config, keys: list[str]) -> None:
    known = [f"{group}.{name}" for group in ("model", "decision") for name in config[group]]
    known = [key for key in known if key.split(".")[1] not in ("_target_", "view")]
    if not keys:
        raise UserError(
            f"Model '{config['choices']['model']}' has nothing to search. Write its space in "
            "search/MODEL.yaml, or give one as +search.model.NAME=[1,2,3]."
        )
    for key in keys:
        if key not in known:
            raise UserError(f"search.{key}: no such setting to search. {suggest(key, known)}")
    if config["permutations"]:
        raise UserError("A permutation test would not repeat the search. Set permutations=0.")


def with_settings(config: Config, settings: dict[str, Any]) -> Config:
    """The config of an ordinary run. Baselines that share the model go on sharing it."""
    tuned = deepcopy({key: value for key, value in config.items() if key not in SWEEP_KEYS})
    for baseline in _sharing(tuned):
        baseline["model"] = tuned["model"]
    for key, value in settings.items():
        *parents, last = key.split(".")
        reduce(dict.__getitem__, parents, tuned)[last] = value
    return tuned


def as_experiment(tuned: Config, method: str) -> str:
    """YAML that `train` takes, in which `trainer.*` and `model.*` can still be overridden."""
    kept = {k: v for k, v in tuned.items() if k not in ("choices", *CIRCUMSTANCES)}
    kept = escaped(kept)
    for baseline in _sharing(kept):
        baseline["model"] = "${model}"
    for key, value in kept["trainer"].items():
        if kept["model"].get(key) == value:
            kept["model"][key] = f"${{trainer.{key}}}"
    groups = []
    for group in GROUPS:
        # A shipped option is named, with what differs from it. A user's own is written out whole.
        option = tuned["choices"][group]
        files = [folder / group / f"{option}.yaml" for folder in (CONF, *own_folders(None))]
        usual = [yaml.safe_load(file.read_bytes()) for file in files if file.exists()]
        if files[0].exists() and set(usual[0]) <= set(kept[group]):
            kept[group] = {
                key: value
                for key, value in kept[group].items()
                if not all((key, value) in each.items() for each in usual)
            }
        else:
            option, kept["method"] = None, method
        groups.append({f"override /{group}": option})
    return "# @package _global_\n# the winner of a sweep\n" + shown(
        {"defaults": [*groups, "_self_"], **with_type_ids(kept)}
    )


def _sharing(config: Config) -> list[Config]:
    baselines = (config["baselines"] or {}).values()
    return [each for each in baselines if each and each["model"] == config["model"]]
