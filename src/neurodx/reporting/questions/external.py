"""An external validation, beside what the model scored in its own cohort."""

from collections.abc import Iterator, Sequence

from neurodx.reporting import measures
from neurodx.reporting.blocks import Block, Note
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, present_classes
from neurodx.reporting.table import TextTable

MOST_MEASURES = 12
ELSEWHERE = ("majority", "lr_", "ppv", "npv")  # in the report
OF_ONE_CLASS = ("recall_", "coverage_", "sensitivity", "specificity", "undecided")


def held_up(run: Reading, wanted: Sequence[str]) -> Iterator[Block]:
    if not run.external:
        return
    if own := run.own_scores:
        here = run.estimates(run.headline_task, run.primary)
        metrics = [name for name in wanted if name in here and not name.startswith(ELSEWHERE)]
        if len(present_classes(run.summary)) < len(run.classes):
            metrics = [name for name in metrics if name.startswith(OF_ONE_CLASS)]
        columns = {"This cohort": here, "Its own cohort, held out": own}
        yield measures.side_by_side(metrics, columns)
        yield Note("The two are different people, so the difference has no paired interval.")
    else:
        yield "The model holds no score from its own cohort to set these beside."
    if len(rows := run.rows("shift")):
        shifted = rows[rows["shifted"]].sort_values("shift", key=abs, ascending=False)
        yield (
            f"{len(shifted):,} of its {len(rows):,} measures lie clearly elsewhere here than in "
            "the training cohort. That can come from other people, equipment or units."
            if len(shifted)
            else f"None of its {len(rows):,} measures has clearly shifted from the training cohort."
        )
        cells = [
            [row["feature"], f"{row['shift']:+.1f}", percent(row["outside"], 0)]
            for row in shifted[:MOST_MEASURES].to_dict("records")
        ]
        header = ["Measure", "Shift, in training SDs", "People outside the training range"]
        note = "These moved most. shift.csv has them all." * (len(shifted) > MOST_MEASURES)
        yield from [TextTable(header, cells, note=note)] if cells else []
