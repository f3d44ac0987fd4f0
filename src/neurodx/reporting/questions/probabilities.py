"""How far probabilities and prediction sets can be trusted."""

from collections.abc import Iterator

from neurodx.reporting import headline, measures
from neurodx.reporting.blocks import Block, Group, Note
from neurodx.reporting.figures import trust
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading


def trusted(run: Reading) -> Iterator[Block]:
    yield from headline.assumption(run)
    yield measures.by_method(run, [*measures.CALIBRATION, *measures.of_sets(run)])
    yield Note(" ".join(_terms(run)))
    drawings = {"calibration": trust.calibration, "decision_curve": trust.decision_curve}
    tables = {name: run.rows(name, task=run.tasks[0]) for name in drawings}
    pictures = [drawings[name](run, rows) for name, rows in tables.items() if len(rows)]
    if not (run.summary.get("threshold") is not None or run.summary.get("prevalence")):
        # With either, the answer need not be the most probable class.
        pictures.append(trust.answered(run))
    yield Group(pictures)


def _terms(run: Reading) -> Iterator[str]:
    scores = run.estimates(run.headline_task, run.primary)
    if "calibration_slope" in scores:
        yield "A slope under 1 means that it is too sure, and over 1 too modest."
        yield "An intercept over 0 means that it understates the risk."
    yield "For the Brier score (summed over classes) and the calibration error, 0 is perfect."
    if "coverage" in scores:
        yield (
            "A prediction set names the classes that cannot be ruled out, and is meant to hold the "
            f"true one {percent(run.summary['coverage'], 0)} of the time. Sets that are calibrated "
            "out of fold keep that rate only approximately."
        )
