"""`neurodx train`: one experiment, from its data to its report."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from neurodx.commands.build import cohort_of, plan_of, reader_of
from neurodx.commands.config import Config
from neurodx.commands.recording import record, settings_of
from neurodx.execution.output import Output
from neurodx.presets import build
from neurodx.tracking import Run, Tracker
from neurodx.tracking.live import LiveMetrics, live_metrics

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.evaluation.plan import Plan
    from neurodx.evaluation.results import Results
    from neurodx.evaluation.rows import Rows
    from neurodx.evaluation.schedule import Tuned
    from neurodx.evaluation.splits import Fold


def train(config: Config) -> Path:
    """Run the experiment, and return its output folder."""
    Tracker(**config["tracking"])  # MLflow starts up while the data is read.
    return conduct(plan_of(config, cohort_of(config)), config)


def conduct(
    plan: "Plan",
    config: Config,
    parent: Run | None = None,
    tuned: "Tuned | None" = None,
    facts: Mapping[str, Any] | None = None,
) -> Path:
    """Run a plan that was built from this config, as a child of `parent` if there is one."""
    from neurodx.evaluation.run import run
    from neurodx.persistence.checkpoints import Checkpoints

    name = config["choices"].get("experiment") or plan.primary
    workers = build(config["workers"], "workers")
    published = {"published": config["published"]} if config.get("published") else {}
    summary = {"experiment": name, **published, **(facts or {})}
    identity = settings_of(config) | {
        "data": reader_of(config).settings,
        "the data itself": plan.cohort.fingerprint,
        "version": version("neurodx"),
    }

    def work(out: Output, tracked: Run) -> "Results":
        if not tracked.tracker.address:
            return run(plan, workers, Checkpoints.of(out), tuned, summary)
        with live_metrics(tracked) as live:
            on_fold = partial(_show_score, live, plan.primary)
            return run(plan, workers, Checkpoints.of(out), tuned, summary, on_fold)

    return record(name, config, plan.cohort, identity, work, parent)


def _show_score(
    live: LiveMetrics, method: str, fold: "Fold", tables: list[tuple[str, "Rows"]]
) -> None:
    """Among all classes or, where that is no task, as a mean over the tasks."""
    import pandas as pd

    from neurodx.classifier.scheme import MULTICLASS
    from neurodx.evaluation.metrics import balanced_accuracy

    scores = {
        rows["task"]: balanced_accuracy(pd.DataFrame(rows))
        for table, rows in tables
        if table == "subjects" and rows["method"] == method and len(rows["label"])
    }
    if scores:
        live.add("fold_balanced_accuracy", scores.get(MULTICLASS, fmean(scores.values())))


def main(config: Config) -> None:
    train(config)
