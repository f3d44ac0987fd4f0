"""The saved model's rules, as one table for each task and method."""

from collections.abc import Iterator

import pandas as pd

from neurodx.reporting.reading import Reading, task_name
from neurodx.reporting.table import TextTable

KEYS = ["method", "task", "of"]
MOST_ROWS = 64


def rule_tables(run: Reading) -> Iterator[TextTable]:
    if "rules" not in run.tables:
        return
    rules = run.rows("rules", repeat=run.saved_repeat()).drop(columns=["repeat", "fold"])
    groups = sorted(
        rules.groupby(KEYS, sort=False),
        key=lambda group: run.summary["methods"].index(group[0][0]),
    )
    for (method, task, of), rows in groups:
        noun = run.segment if of == "model" else "subject"
        title = f"{method}, {task_name(task)}: {len(rows):,} rules for a {noun}"
        yield _table(run, rows.drop(columns=KEYS).dropna(axis=1, how="all"), title)


def _table(run: Reading, rows: pd.DataFrame, title: str) -> TextTable:
    """The answer, the conditions in the cohort's order, what decided it, and the counts."""
    counts = list(rows.select_dtypes("number"))
    counts.sort(key=lambda name: "subjects" in name)
    features = {name: place for place, name in enumerate(run.summary["data"]["features"])}
    places = features | {"answer": -1, "decided by": len(features) + 1}
    words = [name for name in rows if name not in counts]
    words.sort(key=lambda name: places.get(name, len(features)))
    shown, note = rows, ""
    if len(rows) > MOST_ROWS:
        # The last rule may be the one for all other cases.
        shown = rows.iloc[[*range(MOST_ROWS - 1), -1]]
        note = f"Cut to the first {MOST_ROWS - 1} rules and the last. rules.csv has them all."
    cells = [
        [*map(str, row[: len(words)]), *(f"{count:,.0f}" for count in row[len(words) :])]
        for row in shown[words + counts].to_numpy().tolist()
    ]
    return TextTable(words + counts, cells, len(words), title, note)
