"""`neurodx evaluate`: a saved model's score on a labelled cohort from elsewhere."""

from dataclasses import replace

from neurodx.commands.build import model_of
from neurodx.commands.config import Config
from neurodx.commands.recording import record
from neurodx.data.reader import existing
from neurodx.errors import UserError
from neurodx.tracking import Tracker


def main(config: Config) -> None:
    if not (config["model"] and config["input"]):
        raise UserError("Name a model and a cohort: neurodx evaluate model=PATH input=PATH.")
    if (source := config["input"]) not in ("simulated", "published"):
        existing(source)
    classifier = model_of(config)
    Tracker(**config["tracking"])  # MLflow starts up while the data is read.

    from neurodx.evaluation.external import evaluate, read_external

    cohort = read_external(classifier, source, **config["data"])
    # Scored first, for a refusal should leave neither a folder nor a run.
    results = evaluate(classifier, cohort)
    cohort = replace(cohort, simulated=results.summary["simulated"])
    name = f"external_{classifier.record_.experiment or results.summary['primary_method']}"
    record(name, config, cohort, {"command": "evaluate"}, lambda *_: results)
