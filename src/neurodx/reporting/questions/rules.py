"""Each method's rules, as tables that fit the page."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from neurodx.evaluation.tables.rows import last_fit
from neurodx.reporting.blocks import Block, Details, Note
from neurodx.reporting.reading import Reading, for_modality
from neurodx.reporting.table import TextTable
from neurodx.splitter import FINAL
from neurodx.text.wording import counted

KEYS = ["method", "task", "of", "repeat", "fold"]
OUTCOME = ["answer", "decided by"]
MOST_ROWS, MOST_OPEN_ROWS, MOST_COLUMNS = 64, 36, 8
WEIGHTS = " Where classes are weighted or similar rules count too, the commonest class may lose."
OTHER_TASKS = Note("rules.csv has those of the other tasks.")
SIGNS, GLUE = {"at most ": "≤", "above ": ">"}, "\N{NO-BREAK SPACE}"


def rules(run: Reading) -> Iterator[Block]:
    """The primary method's, with its first task's open unless they are many or drawn as a tree.

    Of a baseline there are only the first task's.
    """
    for method in run.methods:
        if not len(rows := run.rows("rules", method=method)):
            continue
        rows = rows[rows["repeat"] == last_fit(rows)]
        origin = f"The rules of {method}, {_origin(run, method, rows['repeat'].iloc[0])}.{WEIGHTS}"
        if method != run.primary:
            first = rows[rows["task"] == rows["task"].iloc[0]]
            rest = [OTHER_TASKS] if len(first) < len(rows) else []
            tables = [replace(table, title=title) for title, table in _tables(run, first).items()]
            yield Details([origin, *tables, *rest], f"The rules of the baseline {method}")
            continue
        (title, table), *more = _tables(run, rows).items()
        drawn = len(run.rows("tree", method=method)) > 0
        yield origin
        yield Details([table], title, open=len(table.rows) <= MOST_OPEN_ROWS and not drawn)
        others = [Details([table], title) for title, table in more]
        yield from [Details(others, f"{len(others)} more tables")] if len(others) > 2 else others


def _tables(run: Reading, rows: pd.DataFrame) -> dict[str, TextTable]:
    groups = rows.groupby(["task", "of"], sort=False)
    return {_title(run, task, of, own): _table(run, own) for (task, of), own in groups}


def _origin(run: Reading, method: str, repeat: int) -> str:
    if repeat == FINAL or run.external:
        return "as saved in the model" if method == run.primary else "as fitted on all subjects"
    if run.tables["split"]["fold"].any():
        return "as fitted in the first fold; other folds have their own"
    saved = ", and saved in the model" if method == run.primary else ""
    return f"as fitted in the first repeat{saved}"


def _title(run: Reading, task: str, of: str, rows: pd.DataFrame) -> str:
    step = " that decide for a subject" if of.endswith("decision") else ""
    return run.named(counted(len(rows), "rule") + for_modality(of) + step, task)


def _table(run: Reading, rows: pd.DataFrame) -> TextTable:
    """The answer, the conditions, and who stood behind it in training."""
    rows, note = rows.drop(columns=KEYS, errors="ignore").dropna(axis=1, how="all"), ""
    if len(rows) > MOST_ROWS:
        # The last rule may be the one for all other cases.
        rows = rows.iloc[[*range(MOST_ROWS - 1), -1]]
        note = f"Cut to the first {MOST_ROWS - 1} rules and the last. rules.csv has them all."
    counts = rows.select_dtypes("number")
    places = {name: place for place, name in enumerate(run.summary["data"]["features"])}
    conditions = [name for name in rows if name not in (*counts, *OUTCOME)]
    conditions.sort(key=lambda name: places.get(name, len(places)))
    columns = {name: [_compact(str(cell)) for cell in rows[name]] for name in conditions}
    if len(columns) > MOST_COLUMNS:
        columns = {"when": [_when(conditions, row) for row in zip(*columns.values(), strict=True)]}
    columns = {"answer": rows["answer"].astype(str).tolist()} | columns
    columns |= _behind(counts)
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    return TextTable(list(columns), cells, words=len(columns), note=note)


def _compact(level: str) -> str:
    """A threshold in signs and on one line. Other words stay as they are."""
    for words, sign in SIGNS.items():
        if level.startswith(words):
            return f"{sign} {level.removeprefix(words)}".replace(" ", GLUE)
    return level


def _when(names: list[str], levels: tuple[str, ...]) -> str:
    if set(levels) == {"otherwise"}:
        return "otherwise"
    return "; ".join(f"{name} {level}" for name, level in zip(names, levels, strict=True))


def _behind(counts: pd.DataFrame) -> dict[str, list[str]]:
    """The training cases of each class in one column, and whose they were in a second."""
    people = counts.filter(regex="^subjects | subjects$")
    cases = counts.drop(columns=people.columns)
    if cases.columns.empty:
        classes = [name.removeprefix("subjects ").removesuffix(" subjects") for name in people]
        return {"subjects in training": _listed(classes, people)}
    noun = cases.columns[0].rpartition(" ")[2]
    columns = {f"{noun} in training": _listed([n.removesuffix(f" {noun}") for n in cases], cases)}
    if not people.columns.empty:
        columns["of subjects"] = [f"{total:,.0f}" for total in people.sum(axis=1)]
    return columns


def _listed(classes: list[str], counts: pd.DataFrame) -> list[str]:
    return [
        ", ".join(f"{name}:{GLUE}{n:,.0f}" for name, n in zip(classes, row, strict=True) if n)
        or "none"
        for row in counts.to_numpy().tolist()
    ]
