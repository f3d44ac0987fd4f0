"""`neurodx log`: record a finished run in MLflow afterwards."""

from pathlib import Path

import yaml

from neurodx.commands.config import Config
from neurodx.commands.record import Record
from neurodx.errors import UserError
from neurodx.tracking import Tracker


def main(config: Config) -> None:
    if not config["output_dir"] or config["tracking"]["uri"] is None:
        raise UserError(
            "Give a finished run and a store: neurodx log output_dir=PATH tracking.uri=URI"
        )
    folder = Path(config["output_dir"]).expanduser()
    record, tracker = Record.read(folder), Tracker(**config["tracking"])

    from neurodx.tracking.folder import log_folder

    settings = yaml.safe_load((folder / "config.yaml").read_bytes())
    with record.tracked(tracker, settings, None) as run:
        log_folder(run, folder, record.tags, record.started)
    print(f"MLflow: {run.place}")
