"""`neurodx train`: one experiment, from its data to its report."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurodx.commands.build import cohort_of, plan_of, reader_of
from neurodx.commands.config import Config
from neurodx.commands.dvc import with_positive
from neurodx.commands.recording import record, settings_of
from neurodx.execution.output import Output
from neurodx.presets import build
from neurodx.tracking import Run
from neurodx.tracking.live import LiveMetrics, live_metrics

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.estimators.target import HeldOut
    from neurodx.evaluation.folds.plan import Plan
    from neurodx.evaluation.folds.schedule import Tuned
    from neurodx.evaluation.results import Results


def train(config: Config) -> Path:
    """Run the experiment, and return its output folder."""
    cohort = cohort_of(config)
    config = with_positive(config, cohort)
    return conduct(plan_of(config, cohort), config)


def conduct(
    plan: "Plan",
    config: Config,
    parent: Run | None = None,
    tuned: "Tuned | None" = None,
    about: Mapping[str, Any] | None = None,
) -> Path:
    """Run a plan that was built from this config, as a child of `parent` if there is one."""
    from neurodx.evaluation.cross_validation import cross_validate
    from neurodx.evaluation.folds.run import Context
    from neurodx.persistence.checkpoints import Checkpoints

    name = config["choices"].get("experiment") or plan.primary
    workers = build(config["workers"], "workers")
    published = {"published": config["published"]} if config.get("published") else {}
    summary = {"experiment": name, **published, **(about or {})}
    identity = settings_of(config) | {
        "data": reader_of(config).settings,
        "the data itself": plan.cohort.fingerprint,
        "version": version("neurodx"),
    }

    def work(out: Output, tracked: Run) -> "Results":
        with live_metrics(tracked) if tracked.tracker.address else nullcontext() as live:
            on_fold = partial(_show_score, live, plan) if live else None
            context = Context(
                workers, Checkpoints.of(out), on_fold, tuned or {}, plan.searched_on, summary
            )
            return cross_validate(
                dict(plan.methods),
                plan.cohort,
                repeats=plan.repeats,
                seed=plan.seed,
                split=plan.split,
                permutations=plan.permutations,
                learning_curve=plan.learning_curve,
                context=context,
            )

    return record(name, config, plan.cohort, identity, work, parent)


def _show_score(live: LiveMetrics, plan: "Plan", answers: Sequence["HeldOut"]) -> None:
    metric = plan.target.metrics[0]
    if own := [each for each in answers if each.method == plan.primary and len(each.subjects)]:
        live.add(f"fold_{metric}", plan.target.score(own, metric))


def main(config: Config) -> None:
    train(config)
