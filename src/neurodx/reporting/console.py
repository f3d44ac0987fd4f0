"""The tables and sentences that close a run."""

import textwrap

from neurodx.evaluation.results import Results
from neurodx.reporting import headline, scores
from neurodx.reporting.reading import Reading, task_name
from neurodx.reporting.table import WIDTH

SIMULATED = "Simulated data: these scores say nothing about real people."


def summary(results: Results) -> str:
    """The main answer comes last, where the eye is when a run ends."""
    run = Reading(results.summary, results.tables)
    repeats = run.summary["repeats"]
    over = f", mean of {repeats} repeats" * (repeats > 1)
    levels = scores.by_level(run).text()
    if max(map(len, levels.splitlines())) > WIDTH:
        levels = scores.by_level(run, recalls=False).text()
    blocks = [f"Scores in %{over}: {task_name(run.summary['headline_task'])}\n{levels}"]
    if len(run.tasks) > 1:
        blocks.append(f"Scores in %{over}: each task\n{scores.by_task(run).text()}")
    return "\n\n".join([*blocks, brief(results)])


def brief(results: Results) -> str:
    """The main answer, in a few sentences."""
    run = Reading(results.summary, results.tables)
    sentences = [headline.answer(run), *headline.remarks(run), headline.warning(run)]
    sentences.append(SIMULATED * run.summary["simulated"])
    return "\n".join(textwrap.fill(each, WIDTH) for each in sentences if each)
