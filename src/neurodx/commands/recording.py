"""What the commands that give results share: those go to a folder, and from there to MLflow."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from neurodx.commands.config import Config, shown
from neurodx.commands.overrides import CIRCUMSTANCES
from neurodx.commands.provenance import Provenance
from neurodx.data.cohort import Cohort
from neurodx.execution import output
from neurodx.tracking import Run, Tracker, TrackingError
from neurodx.tracking.settings import in_effect

if TYPE_CHECKING:  # scikit-learn takes a second, and a mistyped path should not wait for it.
    from neurodx.evaluation.results import Results


class Product(NamedTuple):
    write: Callable[[Path], None]  # into a draft of the folder
    closing: Callable[[Path], str]  # for the console, from the finished folder


def settings_of(config: Config) -> Config:
    return {key: value for key, value in config.items() if key not in CIRCUMSTANCES}


def record(
    name: str,
    config: Config,
    cohort: Cohort,
    identity: Config,
    work: Callable[[output.Output, Run], "Results"],
    parent: Run | None = None,
) -> Path:
    """`record_product`, for work that scores a model."""
    import_module("neurodx.reporting.report")  # now, for MLflow is still starting up
    return record_product(
        name, config, cohort, identity, lambda out, run: _product(work(out, run)), parent
    )


def record_product(
    name: str,
    config: Config,
    cohort: Cohort,
    identity: Config,
    work: Callable[[output.Output, Run], Product],
    parent: Run | None = None,
) -> Path:
    """Do the work as a tracked run, in a folder that only work of this identity may carry on."""
    tracker, settings, product = Tracker(**config["tracking"]), settings_of(config), None
    with output.claimed(output.chosen(config["output_dir"], name), identity) as out:
        provenance = Provenance(**out.kept("run", asdict(Provenance.new(name, config, cohort))))
        try:
            with tracked(tracker, provenance, in_effect(settings), parent) as run:
                print(*cohort.summary(brief=True), sep="\n", file=sys.stderr)
                product = _published(work(out, run), settings, provenance, out)
                with suppress(BrokenPipeError):  # as after `| head`: the run is still logged
                    print(product.closing(out.folder), flush=True)
                log_folder(run, out.folder)
            if tracker.address:
                print(f"MLflow: {run.place}")
        except TrackingError as error:
            if product is None:
                raise
            remedy = f'neurodx log output_dir="{out.folder}" and the same tracking.uri'
            print(
                f"neurodx: {error} The results are whole. Log them with {remedy}.", file=sys.stderr
            )
    return out.folder


def tracked(
    tracker: Tracker, provenance: Provenance, params: Config, parent: Run | None = None
) -> AbstractContextManager[Run]:
    name, key, started = provenance.name, provenance.key, provenance.started
    return tracker.run(name, params, provenance.tags, key, parent, started)


def log_folder(run: Run, folder: Path, repeats: bool = True) -> None:
    if not run.tracker.address:
        return
    from neurodx.tracking.measures import summary_of_measures

    provenance = Provenance.read(folder)
    if update := summary_of_measures(folder, provenance.started):
        run.log(update)
        return

    from neurodx.evaluation.results import Results
    from neurodx.tracking.folder import log_repeats, summary_of

    results = Results.read(folder)
    run.log(summary_of(results, folder, provenance.name, run.key, provenance.started))
    if repeats:
        log_repeats(run, results, folder, provenance.tags, provenance.started)


def _product(results: "Results") -> Product:
    from neurodx.reporting import console

    def write(draft: Path) -> None:
        if results.classifier is not None:
            results.classifier.save(draft / "model")
        results.write_into(draft)

    def closing(folder: Path) -> str:
        lines = ["", console.summary(results), f"Report: {folder / 'report.html'}"]
        if results.classifier is not None:
            lines.append(f"Model:  {folder / 'model'}")
        return "\n".join(lines)

    return Product(write, closing)


def _published(
    product: Product, settings: Config, provenance: Provenance, out: output.Output
) -> Product:
    with out.publishing(last=output.SUMMARY) as draft:
        (draft / "config.yaml").write_text(shown(settings), encoding="utf-8")
        provenance.write(draft)
        product.write(draft)
    return product
