"""A run's report and figures, drawn from its results alone."""

from collections.abc import Iterable
from pathlib import Path

from neurodx.evaluation.results import Results
from neurodx.reporting import headline, measures
from neurodx.reporting.blocks import Block, Section, flattened
from neurodx.reporting.figures import chart, tree
from neurodx.reporting.first_screen import FirstScreen, baselines
from neurodx.reporting.methods import paragraph
from neurodx.reporting.norms import sections as norms
from neurodx.reporting.pages import render
from neurodx.reporting.questions import (
    accuracy,
    confounders,
    external,
    grounds,
    modalities,
    paper,
    people,
    probabilities,
    rules,
    sweep,
)
from neurodx.reporting.reading import Reading, present_classes
from neurodx.reporting.severity import sections as severity


def write_report(results: Results, folder: Path) -> None:
    """Write `report.html`, and each of its figures to `figures/` as PNG and SVG."""
    run = Reading(results.summary, results.tables)
    target = run.summary["target"]
    questions = {"class": _answers, "score": severity.answers, "deviation": norms.answers}
    with chart.style():
        answers = questions[target](run)
        sections = [Section(list(blocks), question) for question, blocks in answers.items()]
        sections.insert(3, Section(list(modalities.worth(run)), modalities.QUESTION))
        sections = [section for section in sections if section.blocks]
        pictures = [each for each in flattened(sections) if isinstance(each, chart.Picture)]
        if "tree" in run.tables and run.repeats > 1:
            pictures += [tree.tree(run, repeat) for repeat in range(run.repeats)]
    for picture in pictures:
        picture.write(folder / "figures")
    page = render(
        "report.html",
        simulated=run.summary["simulated"],
        run=run,
        classes=present_classes(run.summary),
        first=FirstScreen.of(run),
        baselines=[] if target == "class" else list(baselines(run)),
        methods=headline.method_bars(run) if target == "class" else [],
        checks=headline.check_bars(run) if target == "class" else [],
        sections=sections,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _answers(run: Reading) -> dict[str, Iterable[Block]]:
    metrics = [*measures.of_answers(run), *measures.of_sets(run)]
    return {
        "Does it hold outside its own cohort?": external.held_up(run, metrics),
        "What was searched, and what won?": sweep.searched(run),
        "How often is it right?": accuracy.how_often(run),
        "Would something simpler do?": accuracy.simpler(run),
        confounders.question(run): confounders.covariates(run),
        "Does it hold at each site?": confounders.groups(run),
        "Can its probabilities be trusted?": probabilities.trusted(run),
        "Which measures matter?": grounds.measures(run),
        "How does it decide?": [*grounds.trees(run), *rules.rules(run)],
        f"How are single {run.segment}s judged?": grounds.segments(run),
        "Would more people help?": grounds.learning(run),
        "Who took part?": people.took_part(run),
        "What goes in the paper?": paper.for_authors(run, paragraph(run.summary)),
    }
