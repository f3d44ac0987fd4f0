"""From the parsed command line to the config of each run that it asks for."""

from argparse import Namespace
from glob import glob
from pathlib import Path

from neurodx.commands import dvc
from neurodx.commands.config import Config, load
from neurodx.commands.overrides import grid


def configs_of(options: Namespace) -> list[Config]:
    command, overrides = options.command, dvc.given(options.settings)
    runs = []
    if command == "compare":  # It takes bare names: the runs to compare.
        runs = [each for each in overrides if "=" not in each or Path(each).exists()]
        overrides = [each for each in overrides if each not in runs]
    if options.source is not None:
        key = "input" if command == "evaluate" else "data.source"
        overrides = [*overrides, f"{key}={dvc.source_of(options.source)}"]
    combinations = grid(overrides, options.config_dir) if options.multirun else [overrides]
    configs = [load(command, each, options.config_dir) for each in combinations]
    folders = [config.get("output_dir") for config in configs]
    # With output_dir=out/${seed}, each run has a folder of its own already.
    shares_folder = len(folders) == 1 or len(set(folders)) < len(folders)
    for number, config in enumerate(configs):
        if runs:
            config["runs"] = [config["runs"], _folders(runs, options.experiments)]
        if options.source is not None and command == "prepare":
            dvc.refuse_unversioned(config["data"].get("labels"), options.source)
        if options.multirun and config.get("output_dir") and shares_folder:
            config["output_dir"] = str(Path(config["output_dir"], str(number)))
    return configs


def _folders(runs: list[str], inside: list[str] | None) -> list[str]:
    """Windows' shells leave `outputs/*` for the program to expand."""
    if inside:
        return [str(Path(folder, name)) for folder in runs for name in inside]
    expanded = ([run] if Path(run).exists() else sorted(glob(run)) or [run] for run in runs)  # noqa: PTH207
    return [folder for folders in expanded for folder in folders]
