"""`neurodx log`: record a finished run in MLflow afterwards."""

from pathlib import Path

from neurodx.commands.config import Config
from neurodx.commands.provenance import Provenance
from neurodx.commands.recording import log_folder, tracked
from neurodx.errors import UserError
from neurodx.tracking import Tracker


def main(config: Config) -> None:
    if not config["output_dir"] or config["tracking"]["uri"] is None:
        raise UserError(
            "Give a finished run and a store: neurodx log output_dir=PATH tracking.uri=URI"
        )
    folder = Path(config["output_dir"]).expanduser()
    provenance = Provenance.read(folder)
    with tracked(Tracker(**config["tracking"]), provenance, {}) as run:
        log_folder(run, folder)
    print(f"MLflow: {run.place}")
