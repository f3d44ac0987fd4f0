"""What a clinical reader is shown agrees with the run's tables."""

import shutil

import pandas as pd
import pytest

from neurodx.evaluation.results import Results
from neurodx.reporting import checks
from neurodx.reporting.console import summary
from neurodx.reporting.estimates import Score
from neurodx.reporting.figures.confusion import matrices
from neurodx.reporting.methods import paragraph
from neurodx.reporting.reading import Reading
from neurodx.reporting.report import write_report
from tests.reporting.pages import Page


def one_line(text):
    return " ".join(text.split())


def test_the_verdict_and_each_classs_coverage_are_in_the_page_and_the_console(clinical):
    results = Results.read(clinical)
    scores = results.summary["headline"]
    for text in map(one_line, (Page(clinical).text, summary(results))):
        assert text.count(results.summary["verdict"]) == 1
        assert "Expected at a new site" in text
        assert f"{scores['coverage_pd']:.0%} of pd" in text
        assert f"{scores['coverage_control']:.0%} of control" in text
        assert "Probabilities assume that the classes are equally common" in text
    assert max(map(len, summary(results).splitlines())) <= 100


def test_sensitivity_and_specificity_are_those_of_the_answers(clinical):
    answers, page = pd.read_csv(clinical / "subjects.csv"), Page(clinical)
    right = (answers["label"] == answers["prediction"]).groupby(answers["label"]).mean()
    assert page.row("Sensitivity")[0].startswith(f"{right['pd']:.1%} (")
    assert page.row("Specificity")[0].startswith(f"{right['control']:.1%} (")
    assert "positive class is pd" in page.text


def test_a_matrix_counts_each_person_once(clinical):
    matrix = matrices(Reading.read(clinical))[0]
    sizes = [sum(cell.count for cell in row) for row in matrix.cells]
    assert dict(zip(matrix.labels, sizes, strict=True)) == {"control": 60, "pd": 30}


def test_participants_their_flow_and_each_site_have_rows(clinical):
    page = Page(clinical)
    source = Results.read(clinical).tables["participants"].query("characteristic == 'age'")
    assert page.row("subjects") == ["60", "30", "90"]
    assert [cell.split()[0] for cell in page.row("age, mean (SD)")] == [
        f"{mean:.1f}" for mean in source["mean"]
    ]
    assert page.row("Read") == page.row("Scored as test subjects") == ["90"]
    assert [page.row(site)[0] for site in ("north", "south", "<b>west")] == ["30"] * 3
    assert "b" not in page.tags
    assert "3 tested sites range in sensitivity from" in page.text


def test_only_the_figures_of_a_two_class_table_are_drawn(clinical):
    names = {file.stem for file in clinical.glob("figures/*.svg")}
    assert names >= {"roc", "calibration", "decision_curve", "confusion"}
    assert not names & {"examples", "split", "passes"}


def test_each_task_has_its_own_verdict_and_check(finished):
    run = Reading.read(finished("gait_psmerge"))
    rows = {row[0]: row[1:] for row in checks.by_task(run).rows}
    for task in "control_vs_pd", "als_vs_rest":
        assert rows[task][1] == checks.OUTCOMES[run.summary["verdicts"][task]["outcome"]]
        assert all(name in rows[task][2] for name in run.verdict(task)["confounders"][:2])
        assert run.summary["verdicts"][task]["sentence"] in Page(finished("gait_psmerge")).text
    assert "control_vs_pd" in summary(run)


def test_precision_does_not_stand_under_accuracy(clinical):
    rows = Page(clinical).rows
    assert rows[[row[0] for row in rows].index("Precision") - 1][:2] == ["", "Mean"]


def test_the_methods_paragraph_follows_the_run(clinical, finished):
    sites = paragraph(Results.read(clinical).summary)
    eyes = paragraph(Results.read(finished("sca2_mcde")).summary)
    for words in "90 subjects", "leaving out one group at a time", "3 times", "positive class":
        assert words in sites
        assert words not in eyes
    for words in "25 simulated subjects", "20% of the subjects, held out", "to each waveform":
        assert words in eyes
        assert words not in sites


@pytest.mark.parametrize(
    ("estimate", "metric", "text"),
    [
        (Score(0.7312, 0.6, 0.8), "recall_auc", "73.1% (60.0 to 80.0)"),
        (Score(12, 3.456, float("inf")), "lr_positive", "12.00 (3.46 to ∞)"),
        (Score(-0.001), "calibration_intercept", "0.00"),
        (Score(), "auc", ""),
    ],
)
def test_how_an_estimate_is_written(estimate, metric, text):
    assert estimate.text(metric) == text


@pytest.mark.slow
def test_no_column_is_cut_off_on_a_desktop_and_the_page_fits_a_phone(clinical, finished):
    from playwright.sync_api import sync_playwright

    cut = "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth + 1)"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for folder in clinical, finished("gait_best"), finished("gait_psmerge_paper"):
            page.set_viewport_size({"width": 1280, "height": 720})
            page.goto((folder / "report.html").as_uri())
            verdict = page.locator("#verdict").bounding_box()
            assert (
                verdict["y"] + verdict["height"]
                < 720
                < page.locator("img").first.bounding_box()["y"]
            )
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate(f"{cut}.map(e => e.innerText)") == []
            page.set_viewport_size({"width": 320, "height": 640})
            assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_sweeps_report_says_what_was_searched_and_what_won(clinical, tmp_path):
    results = Results.read(clinical)
    results.summary["sweep"] = {
        "space": {"model.C": {"low": 0.01, "high": 100.0, "log": True}, "model.w": [None, "even"]},
        "winner": {"model.C": 1.23456, "model.w": None},
        "winners": [{"model.C": 2.0, "model.w": "even"}] * 3,
        "nested": True,
        "trials": 7,
        "metric": "auc",
        "score": 0.912,
    }
    write_report(results, tmp_path)
    page = Page(tmp_path)
    assert page.row("model.C") == ["0.01 to 100, on a log scale", "1.235", "2 (3×)"]
    assert page.row("model.w") == ["null, even", "null", "even (3×)"]
    assert "scored 0.91 in the search" in page.text
    assert "7 trials within the training subjects of each fold" in paragraph(results.summary)
