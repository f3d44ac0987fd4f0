"""How often the answers are right, and whether something simpler does as well."""

from collections.abc import Iterator
from dataclasses import replace

from neurodx.classifier.scheme import MULTICLASS
from neurodx.reporting import checks, cuts, measures, scores
from neurodx.reporting.blocks import Block, Details, Group, Note
from neurodx.reporting.figures import trust
from neurodx.reporting.figures.confusion import confusion, matrices
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, task_name


def how_often(run: Reading) -> Iterator[Block]:
    mean = f", as the mean of {run.repeats} repeats" if run.repeats > 1 else ""
    yield f"{run.named('Test subjects', run.headline_task)}{mean}. Brackets hold 95% intervals."
    yield measures.by_method(run, measures.of_answers(run))
    yield Note(" ".join(_terms(run)))
    yield from cuts.tradeoff(run)
    every = matrices(run)
    own = [each for each in every if (each.method, each.counted) == (run.primary, "subjects")]
    pictures = [confusion(run, own[:1] if own[0].task == MULTICLASS else own)]
    if len(curves := run.rows("roc", task=run.tasks[0])):
        pictures.append(trust.roc(run, curves))
    yield Group(pictures)
    key = Note("A row is the true class, and a column is the answer.")
    yield Details([key, *every], "All confusion matrices")
    title = "Scores at each level, beside the paper's" if run.published else "Scores at each level"
    yield Details(list(_levels(run)), title, open=bool(run.published))


def simpler(run: Reading) -> Iterator[Block]:
    if not len(run.rows("shortcuts")):
        return
    yield (
        "A check is a simple model that sees one covariate or one column, and is scored on the "
        "same people. One column that does as well is no fault: a simpler test may be enough."
    )
    yield from cuts.set_aside(run)
    first, *others = run.tasks
    if checks.of_task(run, first):
        yield replace(checks.in_full(run, first), title=task_name(first) if others else "")
    if not others:
        return
    yield checks.by_task(run, ("sensitivity", "specificity"))
    each: list[Block] = []
    for task in others:
        if sentence := run.verdict(task).get("sentence"):
            name = task_name(task)
            if positive := run.positive(task):
                name += f" (positive: {positive})"
            each.append(f"{name}. {sentence}")
    yield Details([*each, Note("shortcuts.csv has each one's checks.")], "The verdict on each task")


def _terms(run: Reading) -> Iterator[str]:
    if positive := run.positive(run.headline_task):
        yield f"The positive class is {positive}."
        prevalence = run.summary.get("prevalence")
        yield (
            f"Predictive values are for a prevalence of {percent(prevalence)}."
            if prevalence
            else "For predictive values, set prevalence."
        )
    yield "“Majority class” is the accuracy of always naming the commonest class."


def _levels(run: Reading) -> Iterator[Block]:
    paper = f" “Paper” is from {run.summary['published']['source']}." if run.published else ""
    yield f"{run.named('In per cent', run.headline_task)}.{paper}"
    yield scores.by_level(run)
    if run.repeats > 1:
        yield Note("SD, minimum and maximum are over repeats, which test the same people.")
    if len(passes := run.rows("passes")):
        yield Note(
            f"A pass is {run.a_pass(passes['method'].iloc[0])}. “Each pass” is the mean accuracy "
            "of single passes; together, they answer by their mean probability."
        )
    if "tree" in run.tables:
        yield Note(
            "“Own tree” is the one tree that answers in subjects.csv; “mean of trees” grows it "
            "again with other seeds."
        )
    yield scores.weighted(run)
    if len(run.tasks) > 1:
        yield scores.by_task(run)
