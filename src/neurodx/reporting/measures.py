"""Tables with a row for each metric, and a column for each method."""

from collections.abc import Mapping, Sequence

from neurodx.reporting.estimates import Score, metric_name
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable

CLINICAL = ["sensitivity", "specificity", "lr_positive", "lr_negative", "ppv", "npv"]
CALIBRATION = ["calibration_slope", "calibration_intercept", "brier", "ece"]


def of_answers(run: Reading) -> list[str]:
    """With two classes the recalls are the sensitivity and specificity."""
    named = len(run.classes) == 2 and run.positive(run.headline_task)
    recalls = [] if named else [f"recall_{name}" for name in run.classes]
    own = [run.estimates(run.headline_task, method) for method in run.methods]
    any_undecided = any(each.get("undecided", Score(0)).value for each in own)
    undecided = ["undecided"] if any_undecided else []
    first = ["balanced_accuracy", "accuracy", "majority"]
    return [*first, *CLINICAL, "auc", "auc_positive", *recalls, *undecided]


def of_sets(run: Reading) -> list[str]:
    return ["coverage", *(f"coverage_{name}" for name in run.classes), "set_size"]


def by_method(run: Reading, metrics: Sequence[str]) -> TextTable:
    task = run.headline_task
    return side_by_side(metrics, {m: run.estimates(task, m) for m in run.methods})


def side_by_side(metrics: Sequence[str], columns: Mapping[str, Mapping[str, Score]]) -> TextTable:
    """A metric that no column has gets no row."""
    table = TextTable(["", *columns])
    for metric in metrics:
        cells = [each.get(metric, Score()).text(metric) for each in columns.values()]
        if any(cells):
            table.rows.append([metric_name(metric), *cells])
    return table
