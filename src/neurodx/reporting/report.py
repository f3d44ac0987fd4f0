"""A run's report and figures, drawn from its results alone."""

from pathlib import Path

from neurodx.evaluation.results import Results
from neurodx.reporting.pages import render


def write_report(results: Results, folder: Path) -> None:
    (folder / "figures").mkdir(exist_ok=True)
    page = render("base.html", simulated=results.summary["simulated"])
    (folder / "report.html").write_text(page, encoding="utf-8")
