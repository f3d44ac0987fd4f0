"""The command line. It imports a command only to run it, so that --help is instant."""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from neurodx.commands.places import choices
from neurodx.errors import UserError
from neurodx.execution.process import tune_process
from neurodx.text.redaction import redacted
from neurodx.text.wording import suggest

COMMANDS = {
    "measure": "find which measures differ, are reliable, and change, without training",
    "train": "train an experiment, test it on unseen subjects, and save its model and report",
    "predict": "answer for new people with a saved model, with a page for each",
    "serve": "open a page on this machine, where a colleague drops in files and gets answers",
    "evaluate": "score a saved model on a labelled cohort from elsewhere",
    "compare": "set runs side by side, with paired differences",
    "sweep": "search an experiment's settings with Optuna, then test the winner once",
    "init": "make FOLDER a project, with its own configs and a DVC pipeline",
    "fetch": "download and verify the published data",
    "prepare": "read, clean and check a cohort, and keep it as one file",
    "log": "record a finished output_dir in MLflow, if that failed or was switched off",
    "ui": "serve MLflow's UI on this machine",
}
HELP = """\
commands:
{commands}

experiments (+experiment=NAME):
{experiments}

common keys:
  data.source=simulated|published|PATH   output_dir=PATH   seed=0   repeats=10
  split=holdout|kfold|leave_one_out      tracking.uri=URI  model.passes=500
  trainer.max_epochs=30                  trainer.accelerator=auto|cpu|gpu
  predict, evaluate: model=PATH|URI input=PATH      sweep: trials=30 storage=URL

examples:
  neurodx measure data.source=cohort.csv data.when=date
  neurodx train +experiment=sca2_mcde repeats=1
  neurodx train +experiment=table_best data.source=cohort.csv output_dir=outputs/mine
  neurodx predict model=outputs/mine/model input=new_people.csv
  neurodx serve model=outputs/mine/model
  neurodx evaluate model=outputs/mine/model input=other_site.csv
  neurodx compare outputs/mine outputs/other
  neurodx sweep +experiment=gait_psmerge data.source=published trials=30
"""


def main(arguments: Sequence[str] | None = None) -> None:
    tune_process()
    if isinstance(sys.stdout, TextIOWrapper):  # A pipe on Windows has no β, for one.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    try:
        if options.command is None:
            parser.print_help()
        else:
            _run(options)
        print(end="", flush=True)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would flush again as it exits
        sys.exit(141)  # as a shell reports SIGPIPE
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}. Put that right, and run the command again.")
    except KeyboardInterrupt:
        _fail("Interrupted.", status=130)
    except Exception:  # A bug, for which the traceback is wanted. A library's may quote an address.
        sys.exit(redacted(traceback.format_exc()))


def _run(options: argparse.Namespace) -> None:
    command = options.command
    if command not in COMMANDS:
        raise UserError(f"There is no command '{command}'. {suggest(command, COMMANDS)}")
    if command == "init":  # It alone has no config.
        import_module("neurodx.commands.init").main(options.settings)
        return

    from neurodx.commands.arguments import configs_of
    from neurodx.commands.config import shown
    from neurodx.tracking import Tracker

    configs = configs_of(options)
    for number, config in enumerate(configs):
        if options.multirun:
            varied = [each for each in config["overrides"] if each not in options.settings]
            print(f"Run {number + 1} of {len(configs)}:", *redacted(varied), file=sys.stderr)
        if options.cfg:
            print(shown(config), end="")
            continue
        if command in ("train", "measure"):  # MLflow starts up beside the imports and the reading.
            Tracker(**config["tracking"])
        import_module(f"neurodx.commands.{command}").main(config)


def _parser() -> argparse.ArgumentParser:
    def listing(named: dict[str, str]) -> str:
        return "\n".join(f"  {name:<20}{text}" for name, text in named.items())

    parser = argparse.ArgumentParser(
        prog="neurodx",
        usage="neurodx COMMAND [KEY=VALUE ...]",
        description="Explainable diagnosis of subjects with many segments each.",
        epilog=HELP.format(commands=listing(COMMANDS), experiments=listing(choices("experiment"))),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", nargs="?", help=argparse.SUPPRESS)
    parser.add_argument("settings", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="a folder of your own configs")
    parser.add_argument("--multirun", "-m", action="store_true", help="run a grid, as seed=0,1,2")
    parser.add_argument(
        "--cfg", "-c", nargs="?", const="job", choices=["job"], help="print every setting"
    )
    # DVC writes a section of params.yaml out in this form, quoted for the shell in use.
    parser.add_argument("--source", help=argparse.SUPPRESS)
    parser.add_argument("--experiments", nargs="+", help=argparse.SUPPRESS)
    return parser


def _fail(message: str, status: int = 1) -> None:
    print("neurodx:", " ".join(redacted(message).split()), file=sys.stderr)
    sys.exit(status)
