"""Which tests are worth doing: each modality alone, and what is lost without it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from neurodx.reporting.blocks import Block
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable, points, span
from neurodx.text.wording import listed

QUESTION = "Which tests are worth doing?"
ENDS = ("", "_low", "_high")
METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "saving": "error saved over guessing",
    "auc": "AUC",
}


def worth(run: Reading) -> Iterator[Block]:
    if "modalities" not in run.tables:
        return
    numbers = [f"{n}{end}" for n in ("alone", "alone_loss", "without_loss") for end in ENDS]
    table = run.tables["modalities"]
    table = table.reindex(columns=["modality", "subjects", "metric", *numbers])
    table = table.sort_values(["without_loss", "alone"], ascending=False)
    needed = table.loc[table["without_loss_low"] > 0, "modality"].astype(str)
    if len(needed):
        yield f"The answers are clearly worse without {listed(needed, 10)}."
    elif table["without_loss"].notna().any():
        yield "No single test is clearly missed when the others are done."
    if len(unused := table.loc[table["alone"].isna(), "modality"].astype(str)):
        yield (
            f"There is no score for {listed(unused, 10)}: too few people of each kind have it, on "
            "one side of the split or on the other."
        )
    header = ["Test", "People", "Alone", "Less than all tests by", "Lost without it"]
    rows = [
        [
            str(row["modality"]),
            f"{row['subjects']:,}",
            *(_with_interval(row, name) for name in ("alone", "alone_loss", "without_loss")),
        ]
        for row in table.to_dict("records")
    ]
    yield TextTable(
        header,
        rows,
        note=f"Points of {METRICS[table['metric'].iloc[0]]}, with 95% intervals. Each row is of "
        "the people who have that test, and its differences are paired. Tests that tell the same "
        "cover for each other, so leave out only one at a time.",
    )


def _with_interval(row: dict[Any, Any], name: str) -> str:
    value, low, high = (row[f"{name}{end}"] for end in ENDS)
    return "" if pd.isna(value) else f"{points(value)} ({span(low, high)})"
