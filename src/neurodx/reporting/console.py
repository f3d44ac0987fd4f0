"""The few sentences that close a run. The report has the rest."""

import textwrap

from neurodx.evaluation.results import Results
from neurodx.reporting.first_screen import FirstScreen, baselines
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import WIDTH

SIMULATED = "Simulated data: these scores say nothing about real people."


def summary(results: Results) -> str:
    run = Reading(results.summary, results.tables)
    first = FirstScreen.of(run)
    sentences = [first.answer, first.held_up, first.verdict, first.warning, *first.remarks]
    sentences += baselines(run)
    if run.summary["simulated"]:
        sentences.append(SIMULATED)
    return "\n".join(textwrap.fill(each, WIDTH) for each in sentences if each)
