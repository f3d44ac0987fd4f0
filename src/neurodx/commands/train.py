"""`neurodx train`: one experiment, from its data to its report."""

import shutil
import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from neurodx.commands import output
from neurodx.commands.build import build, data_of, study_of
from neurodx.commands.config import CIRCUMSTANCES, Config, shown
from neurodx.commands.record import Record
from neurodx.data.checks import summary
from neurodx.tracking import Run, Tracker, TrackingError

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.evaluation.results import Results
    from neurodx.evaluation.study import Study
    from neurodx.evaluation.workers import Workers


def train(config: Config) -> Path:
    """Run the experiment, and return its output folder."""
    Tracker(**config["tracking"])  # MLflow starts up while the data is read.
    return conduct(study_of(config, *data_of(config)), config)


def conduct(study: "Study", config: Config, parent: Run | None = None) -> Path:
    """Run a study that was built from this config, as a child of `parent` if there is one."""
    from neurodx.reporting import console
    from neurodx.tracking.folder import log_folder

    tracker, workers = Tracker(**config["tracking"]), build(config["workers"], "workers")
    name = config["choices"].get("experiment") or study.primary
    settings = {key: value for key, value in config.items() if key not in CIRCUMSTANCES}
    identity = settings | {
        "data": study.reader.settings,
        "the data itself": study.cohort.fingerprint,
        "version": version("neurodx"),
    }
    results = None
    with output.claimed(output.chosen(config["output_dir"], name), identity) as out:
        record = Record(**out.kept("run", asdict(Record.new(name, config, study.cohort))))
        try:
            with record.tracked(tracker, settings, parent) as run:
                print(*summary(study.cohort), sep="\n", file=sys.stderr)
                results = _publish(study, settings, name, record, workers, out)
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
    study: "Study",
    settings: Config,
    name: str,
    record: Record,
    workers: "Workers",
    out: output.Output,
) -> "Results":
    from neurodx.diagnosis.saved import add_to_card
    from neurodx.evaluation.results import SUMMARY, Results
    from neurodx.evaluation.run import run
    from neurodx.evaluation.store import MODEL, Store
    from neurodx.reporting.report import write_report

    tables, files = run(study, Store(out.work / "folds"), workers)
    facts = {"experiment": name, "neurodx": version("neurodx")}
    published = {"published": settings["published"]} if settings.get("published") else {}
    results = Results.of(study, tables, facts | published)
    with out.publishing(last=SUMMARY) as draft:
        for place, file in files.items():
            (draft / place).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, draft / place)
        card = facts | {"method": study.primary, "coverage": study.coverage}
        add_to_card(draft / MODEL, card | {"held_out": results.held_out()})
        (draft / "config.yaml").write_text(shown(settings), encoding="utf-8")
        record.write(draft)
        results.write(draft)
        write_report(results, draft)
    return results


def main(config: Config) -> None:
    train(config)
