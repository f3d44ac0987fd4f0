"""`neurodx evaluate`: a saved model's score on a labelled cohort from elsewhere."""

from dataclasses import replace
from pathlib import Path

from neurodx.commands.build import model_of
from neurodx.commands.config import Config
from neurodx.commands.dvc import NAMED_SOURCES
from neurodx.commands.provenance import FILE, Provenance
from neurodx.commands.recording import record
from neurodx.data.reader import existing
from neurodx.errors import UserError
from neurodx.tracking import Tracker, links
from neurodx.tracking.model import SCHEMES


def main(config: Config) -> None:
    if not (config["model"] and config["input"]):
        raise UserError("Name a model and a cohort: neurodx evaluate model=PATH input=PATH.")
    if (source := config["input"]) not in NAMED_SOURCES:
        existing(source)
    model = model_of(config)
    Tracker(**config["tracking"])  # MLflow starts up while the data is read.

    from neurodx.evaluation.external import evaluate, read_external

    cohort = read_external(model, source, **config["data"])
    # Scored first, for a refusal should leave neither a folder nor a run.
    results = evaluate(model, cohort)
    cohort = replace(cohort, simulated=results.summary["simulated"])
    name = f"external_{model.record_.experiment or results.summary['primary_method']}"
    tracking = config["tracking"]
    if origin := _origin(str(config["model"]), tracking["uri"]):
        tracking = tracking | {"tags": {**(tracking["tags"] or {}), links.TESTED: origin}}
    config = config | {"tracking": tracking}
    record(name, config, cohort, {"command": "evaluate"}, lambda *_: results)


def _origin(model: str, tracking_uri: str | None) -> str | None:
    """What finds the model's run, in any store that has it."""
    if model.startswith(SCHEMES):
        return links.key_behind(model, tracking_uri)
    from neurodx.persistence.folder import within

    folder = within(Path(model).expanduser().resolve())
    if folder.name == "model" and (folder.parent / FILE).exists():
        return Provenance.read(folder.parent).key
    return links.digest_of(folder)
