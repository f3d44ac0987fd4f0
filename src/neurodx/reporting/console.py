"""The tables and sentences that close a run."""

import textwrap
from collections.abc import Iterator

from neurodx.evaluation.results import Results
from neurodx.reporting import checks, cuts, headline, measures, scores
from neurodx.reporting.norms import headline as norms
from neurodx.reporting.reading import Reading
from neurodx.reporting.severity import headline as severity
from neurodx.reporting.table import WIDTH

HEADLINES = {"class": headline, "score": severity, "deviation": norms}
SIMULATED = "Simulated data: these scores say nothing about real people."
METHODS_ACROSS = 2  # with their intervals, in one table


def summary(results: Results) -> str:
    """The verdict comes last, where the eye is when a run ends."""
    run = Reading(results.summary, results.tables)
    if run.summary["target"] != "class":
        scored = HEADLINES[run.summary["target"]].table(run).text()
        return f"Test subjects{_over(run)}, with 95% intervals\n{scored}\n\n{brief(results)}"
    tables = list(_as_in_the_paper(run) if run.summary.get("published") else _by_method(run))
    if len(run.tasks) > 1:
        tables.append(f"{run.primary} on each task\n{checks.by_task(run, most=20).text()}")
    elif checks.of_task(run, run.tasks[0]):
        tables.append(checks.in_full(run, run.tasks[0]).text())
    if run.summary.get("threshold") is not None and (table := cuts.table(run)).rows:
        tables.append(f"{table.title}\n{table.text()}")
    return "\n\n".join([*tables, brief(results)])


def brief(results: Results) -> str:
    """The main answer, in a few sentences."""
    run = Reading(results.summary, results.tables)
    said = HEADLINES[run.summary["target"]]
    remarks = [*said.remarks(run), *cuts.chosen(run), *headline.assumption(run)]
    ending = [said.answer(run), headline.verdict(run), headline.warning(run)]
    ending.append(SIMULATED * run.summary["simulated"])
    return "\n\n".join(filter(None, [_lines(remarks), _lines(ending)]))


def _by_method(run: Reading) -> Iterator[str]:
    for start in range(0, len(run.methods), METHODS_ACROSS):
        methods = run.methods[start : start + METHODS_ACROSS]
        table = measures.by_method(run, measures.of_answers(run), methods)
        yield f"Test subjects{_over(run)}, with 95% intervals\n{table.text()}"


def _as_in_the_paper(run: Reading) -> Iterator[str]:
    levels = scores.by_level(run).text()
    if max(map(len, levels.splitlines())) > WIDTH:
        levels = scores.by_level(run, recalls=False).text()
    yield f"Scores in %{_over(run)}\n{levels}"
    weighted = scores.weighted(run)
    yield f"{weighted.title}\n{weighted.text()}"
    if len(run.tasks) > 1:
        yield f"Scores in %, each task\n{scores.by_task(run).text()}"


def _over(run: Reading) -> str:
    return run.named("", run.headline_task) + f", mean of {run.repeats} repeats" * (run.repeats > 1)


def _lines(sentences: list[str]) -> str:
    return "\n".join(textwrap.fill(each, WIDTH) for each in sentences if each)
