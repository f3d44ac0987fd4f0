"""An external validation, beside what the model scored in its own cohort."""

from collections.abc import Iterator, Sequence
from math import hypot, isnan

from neurodx.reporting import measures
from neurodx.reporting.blocks import Block, Note
from neurodx.reporting.estimates import Score, in_a_sentence
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, present_classes
from neurodx.reporting.table import TextTable

MOST_MEASURES = 12
LESS_IS_BETTER = ("mae", "false_alarms")
ELSEWHERE = ("majority", "lr_", "ppv", "npv")  # in the report
OF_ONE_CLASS = ("recall_", "coverage_", "sensitivity", "specificity", "undecided")


def outcome(run: Reading, metrics: Sequence[str]) -> str:
    """Whether the model held up, in a sentence. The first metric that both cohorts have leads."""
    if not run.external:
        return ""
    here, own = run.estimates(run.headline_task, run.primary), run.own_scores
    shared = [name for name in metrics if name in here and name in own]
    losses = {name: _loss(name, here[name], own[name]) for name in shared}
    if not (losses := {name: loss for name, loss in losses.items() if not isnan(loss.high)}):
        return "Whether it held up is unknown: the model holds no like score from its own cohort."

    def both(name: str) -> str:
        new, old = (Score(each[name].value).text(name) for each in (here, own))
        return f"{in_a_sentence(name)} {new} here, against {old} in its own cohort"

    if fallen := [name for name, loss in losses.items() if loss.low > 0]:
        return f"It did not hold up, as a score is clearly worse: {both(fallen[0])}."
    if lower := [name for name in losses if _beyond(name, here[name].value, own[name])]:
        return f"It did not clearly hold up: {both(lower[0])}."
    main, loss = next(iter(losses.items()))
    if run.summary.get("signal") is False and {"auc", "spearman"} & set(here):
        return f"It did not clearly hold up, as it shows no clear signal here: {both(main)}."
    if loss.high <= 0:
        return f"It held up: {both(main)}."
    most = Score(loss.high).text(main, 0).replace("%", " points")
    return f"It held up, though it may be worse by up to {most}: {both(main)}."


def _beyond(metric: str, value: float, own: Score) -> bool:
    return value > own.high if metric in LESS_IS_BETTER else value < own.low


def _loss(metric: str, here: Score, own: Score) -> Score:
    """With Newcombe's interval, which joins those of two independent samples."""
    one, other = (here, own) if metric in LESS_IS_BETTER else (own, here)
    loss = one.value - other.value
    return Score(
        loss,
        loss - hypot(one.value - one.low, other.high - other.value),
        loss + hypot(one.high - one.value, other.value - other.low),
    )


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
        yield Note(
            "These are different people. A model holds up if it shows a signal, and no main score "
            "is worse than the interval of its own cohort. It fails if the 95% interval of a "
            "difference leaves out 0."
        )
        if home := run.external["held_out"].get("verdict"):
            yield f"The verdict in its own cohort: {home}"
    else:
        yield "The model holds no score from its own cohort to set these beside."
    if len(rows := run.rows("shift")):
        shifted = rows[rows["shifted"]].sort_values("shift", key=abs, ascending=False)
        yield (
            f"There is a clear shift from the training cohort in {len(shifted):,} of its "
            f"{len(rows):,} measures. That can come from other people, equipment or units."
            if len(shifted)
            else f"None of its {len(rows):,} measures has clearly shifted from the training cohort."
        )
        cells = [
            [row["feature"], f"{row['shift']:+.1f}", percent(row["outside"], 0)]
            for row in shifted[:MOST_MEASURES].to_dict("records")
        ]
        header = ["Measure", "Shift, in training SDs", "People outside the training range"]
        note = "These moved most. shift.csv has them all." if len(shifted) > MOST_MEASURES else ""
        if cells:
            yield TextTable(header, cells, note=note)
