"""The tables of scores. A paper's figures, where the run has them, stand beside ours."""

from collections.abc import Iterator
from typing import Any

from neurodx.reporting.estimates import metric_name
from neurodx.reporting.reading import Key, Reading, task_name
from neurodx.reporting.table import TextTable, points, span
from neurodx.splitter import TEST, VALIDATION
from neurodx.text.wording import shortened

WEIGHTED = ("precision", "recall", "f1")


def by_level(run: Reading) -> TextTable:
    """The headline task at every level and part, laid out as the SCA2 paper's Table 2."""
    task, classes = run.headline_task, run.classes
    header = ["", "Accuracy", "SD", "Min", "Max", "Paper", "Balanced accuracy", "Majority class"]
    table = TextTable([*header, *(f"Recall {shortened(name)}" for name in classes)])
    for heading, keys in _sections(run, task):
        table.rows.append([heading])
        for key in keys:
            scores = run.score_rows[key]
            beside = ["balanced_accuracy", "majority", *(f"recall_{name}" for name in classes)]
            means = [_mean(scores, metric) for metric in beside]
            table.rows.append([_row_name(run, key), *_spread(run, key, "accuracy"), *means])
    return table.without_empty_columns()


def weighted(run: Reading) -> TextTable:
    """Precision, recall and F1 of the primary method, weighted by class size."""
    key = run.headline_task, run.primary, TEST, "tree"
    key = key if key in run.score_rows else (run.headline_task, run.primary, TEST, "subject")
    rows = [[metric_name(metric), *_spread(run, key, metric)] for metric in WEIGHTED]
    title = f"Test subjects, weighted by class size: {_row_name(run, key)}"
    table = TextTable(["", "Mean", "SD", "Min", "Max", "Paper"], rows, title=title)
    return table.without_empty_columns()


def by_task(run: Reading) -> TextTable:
    """Every task and method, on test subjects and on their segments."""
    many = f"{run.segment.capitalize()}s:"
    header = ["", "Subjects: balanced accuracy", "95% interval", "Accuracy", "Majority class"]
    table = TextTable([*header, f"{many} balanced accuracy", "Accuracy", "Paper", "Majority class"])
    digits = 2 if run.published else 1
    for method in run.methods:
        table.rows.append([method])
        for task in run.tasks:
            key = task, method, TEST, "segment"
            subjects, segments = (
                run.score_rows[task, method, TEST, "subject"],
                run.score_rows.get(key, {}),
            )
            balanced = subjects["balanced_accuracy"]
            table.rows.append(
                [
                    task_name(task),
                    points(balanced.mean),
                    span(balanced.low, balanced.high),
                    *(_mean(subjects, metric) for metric in ("accuracy", "majority")),
                    *(_mean(segments, m, digits) for m in ("balanced_accuracy", "accuracy")),
                    _paper(run, key, "accuracy"),
                    _mean(segments, "majority", digits),
                ]
            )
    if not run.segmented:
        table = TextTable(header, [row[: len(header)] for row in table.rows])
    return table.without_empty_columns()


def _sections(run: Reading, task: str) -> Iterator[tuple[str, list[Key]]]:
    sections = [(run.segment, part, ["pass", "segment"]) for part in (VALIDATION, TEST)]
    sections.append(("subject", TEST, ["subject", "tree"]))
    if not run.segmented:
        sections[1:] = [("subject", TEST, ["subject", "tree", "pass"])]
    for noun, part, levels in sections:
        keys = [(task, m, part, level) for m in run.methods for level in levels]
        if found := [key for key in keys if key in run.score_rows]:
            yield f"{part.capitalize()} {noun}s", found


def _row_name(run: Reading, key: Key) -> str:
    task, method, part, level = key
    if level == "segment" and (task, method, part, "pass") in run.score_rows:
        return f"{method}, ensemble"
    if level == "subject" and (task, method, part, "tree") in run.score_rows:
        return f"{method}, own tree"
    return method + {"pass": ", each pass", "tree": ", mean of trees"}.get(level, "")


def _spread(run: Reading, key: Key, metric: str) -> list[str]:
    """The mean over repeats; their SD, minimum and maximum; and the paper's."""
    row = run.score_rows[key][metric]
    spread = [points(each) if run.repeats > 1 else "" for each in (row.sd, row.min, row.max)]
    return [points(row.mean), *spread, _paper(run, key, metric)]


def _mean(scores: dict[str, Any], metric: str, digits: int = 1) -> str:
    return points(scores[metric].mean, digits) if metric in scores else ""


def _paper(run: Reading, key: Key, metric: str) -> str:
    mean, *spread = run.published.get((key, metric), [None])
    if mean is None:
        return ""
    return f"{mean:.2f}" + (" ± {:.2f} ({:.2f} to {:.2f})".format(*spread) if spread else "")
