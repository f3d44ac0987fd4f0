"""The two tests of each covariate, from `confounders.csv`."""

from collections.abc import Iterator
from math import isnan

from neurodx.reporting.blocks import Block
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable

NO_OVERLAP = "too little overlap"


def tested(run: Reading, truth: str) -> Iterator[Block]:
    if rows := run.records("confounders"):
        yield (
            f"Only what itself goes with {truth} can explain the signal, and only if the signal "
            "does not remain among people who are alike in it."
        )
        cells = [
            [
                row["covariate"],
                _outcome(row["p_truth"], row["goes_with_truth"]),
                _outcome(row["p_remains"], row["remains"]),
            ]
            for row in rows
        ]
        yield TextTable(["", f"Goes with {truth}", "The signal remains beside it"], cells, words=3)


def _outcome(p: float, holds: bool) -> str:
    if isnan(p):
        return NO_OVERLAP
    return with_p("yes" if holds else "not clearly", p)


def with_p(answer: str, p: float) -> str:
    return f"{answer} (p < 0.001)" if p < 0.001 else f"{answer} (p = {p:.2g})"
