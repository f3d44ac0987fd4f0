"""What a sweep searched, and which settings won."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from neurodx.reporting.blocks import Block, Note
from neurodx.reporting.estimates import Score
from neurodx.reporting.methods import search
from neurodx.reporting.reading import Reading, setting
from neurodx.reporting.table import TextTable
from neurodx.text.wording import listed


def searched(run: Reading) -> Iterator[Block]:
    if not (sweep := run.summary.get("sweep")):
        return
    yield search(sweep)
    winners = sweep.get("winners") or []
    table = TextTable(["Setting", "Searched", "Winner", "Winners of the folds"], words=4)
    for key, span in sweep["space"].items():
        chosen = Counter(setting(each[key]) for each in winners if key in each)
        others = listed(f"{value} ({times}×)" for value, times in chosen.most_common())
        table.rows.append([key, _span(span), setting(sweep["winner"].get(key)), others])
    yield table.without_empty_columns()
    yield Note(
        f"The winner scored {Score(sweep['score']).text(sweep['metric'])} in the search. That "
        "flatters it, since it was chosen for that score: quote the test scores on this page. "
        "sweep/ has every trial and the search's plots."
    )


def _span(span: Any) -> str:
    if isinstance(span, dict):
        scale = ", on a log scale" if span.get("log") else ""
        return f"{setting(span['low'])} to {setting(span['high'])}{scale}"
    return ", ".join(map(setting, span)) if isinstance(span, list) else setting(span)
