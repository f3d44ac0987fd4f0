"""A run's report and figures, drawn from its results alone."""

from collections.abc import Iterator
from pathlib import Path

from neurodx.evaluation.results import Results
from neurodx.reporting import headline, scores
from neurodx.reporting.figures import chart, cohort, model, tree, trust
from neurodx.reporting.figures.chart import Picture
from neurodx.reporting.figures.confusion import confusion
from neurodx.reporting.matrices import Matrix, matrices
from neurodx.reporting.pages import render
from neurodx.reporting.reading import Reading
from neurodx.reporting.rules import rule_tables

# A figure's name, the table without which there is none, and what draws it.
FIGURES = [
    ("examples", "examples", cohort.examples),
    ("split", "split", cohort.split),
    ("loss", "history", model.history),
    ("passes", "passes", model.passes),
    ("boxes", "segments", model.boxes),
    ("tree", "tree", lambda run: tree.tree(run, run.saved_repeat())),
    ("path", "tree", tree.path),
    ("roc", "subjects", trust.roc),
    ("reliability", "subjects", trust.reliability),
    ("answered", "subjects", trust.answered),
]


def write_report(results: Results, folder: Path) -> None:
    """Write `report.html` and `figures/`, with `figures/repeatN/` if there are several repeats."""
    run = Reading(results.summary, results.tables)
    pooled = matrices(run)
    with chart.style():
        pictures = {each.name: each for each in _pictures(run, pooled) if each}
    for picture in pictures.values():
        picture.write(folder / "figures")
    page = render(
        "report.html",
        simulated=run.summary["simulated"],
        run=run,
        answer=headline.answer(run),
        remarks=list(headline.remarks(run)),
        warning=headline.warning(run),
        methods=headline.method_bars(run),
        checks=headline.check_bars(run),
        levels=scores.by_level(run),
        tasks=scores.by_task(run) if len(run.tasks) > 1 else None,
        probabilities=scores.of_probabilities(run),
        matrices=pooled,
        rules=list(rule_tables(run)),
        pictures=pictures,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _pictures(run: Reading, pooled: dict[str, list[Matrix]]) -> Iterator[Picture | None]:
    drawable = set(run.tables) - (set() if run.segmented else {"segments"})
    yield from (draw(run) for _, table, draw in FIGURES if table in drawable)
    own = [each for each in pooled[run.primary] if each.counted == "subjects"]
    yield confusion(run, own[:1] if own[0].task == "multiclass" else own)
    if "tree" in run.tables and run.repeats > 1:
        yield from (tree.tree(run, n, f"repeat{n}/tree") for n in range(run.repeats))
