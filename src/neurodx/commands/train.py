"""`neurodx train`: one experiment, from its data to its report."""

import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from neurodx.commands.build import cohort_of, plan_of, reader_of
from neurodx.commands.config import CIRCUMSTANCES, Config, shown
from neurodx.commands.record import Record
from neurodx.data.checks import summary
from neurodx.execution import output
from neurodx.presets import build
from neurodx.tracking import Run, Tracker, TrackingError

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.evaluation.plan import Plan
    from neurodx.evaluation.results import Results
    from neurodx.evaluation.run import Tuned
    from neurodx.execution.workers import Workers


def train(config: Config) -> Path:
    """Run the experiment, and return its output folder."""
    Tracker(**config["tracking"])  # MLflow starts up while the data is read.
    return conduct(plan_of(config, cohort_of(config)), config)


def conduct(
    plan: "Plan", config: Config, parent: Run | None = None, tuned: "Tuned | None" = None
) -> Path:
    """Run a plan that was built from this config, as a child of `parent` if there is one."""
    from neurodx.reporting import console
    from neurodx.tracking.folder import log_folder

    tracker, workers = Tracker(**config["tracking"]), build(config["workers"], "workers")
    name = config["choices"].get("experiment") or plan.primary
    settings = {key: value for key, value in config.items() if key not in CIRCUMSTANCES}
    identity = settings | {
        "data": reader_of(config).settings,
        "the data itself": plan.cohort.fingerprint,
        "version": version("neurodx"),
    }
    results = None
    with output.claimed(output.chosen(config["output_dir"], name), identity) as out:
        record = Record(**out.kept("run", asdict(Record.new(name, config, plan.cohort))))
        try:
            with record.tracked(tracker, settings, parent) as run:
                print(*summary(plan.cohort), sep="\n", file=sys.stderr)
                results = _publish(plan, settings, name, record, workers, tuned, out)
                print(console.summary(results), flush=True)
                print(f"Report: {out.folder / 'report.html'}\nModel:  {out.folder / 'model'}")
                if tracker.address:
                    log_folder(run, out.folder, record.tags, record.started)
            if tracker.address:
                print(f"MLflow: {run.place}")
        except TrackingError as error:
            if results is None:
                raise
            remedy = f'neurodx log output_dir="{out.folder}" and the same tracking.uri'
            print(
                f"neurodx: {error} The results are whole. Log them with {remedy}.", file=sys.stderr
            )
    return out.folder


def _publish(
    plan: "Plan",
    settings: Config,
    name: str,
    record: Record,
    workers: "Workers",
    tuned: "Tuned | None",
    out: output.Output,
) -> "Results":
    from neurodx.evaluation.results import SUMMARY
    from neurodx.evaluation.run import run

    published = {"published": settings["published"]} if settings.get("published") else {}
    results = run(plan, workers, out.checkpoints(), tuned, {"experiment": name} | published)
    assert results.classifier is not None
    with out.publishing(last=SUMMARY) as draft:
        results.classifier.save(draft / "model")
        (draft / "config.yaml").write_text(shown(settings), encoding="utf-8")
        record.write(draft)
        results.write_into(draft)
    return results


def main(config: Config) -> None:
    train(config)
