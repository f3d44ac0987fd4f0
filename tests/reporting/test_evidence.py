"""What a clinical reader is shown agrees with the run's tables."""

import re
import shutil
from collections import Counter

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.evaluation.results import Results
from neurodx.reporting import checks
from neurodx.reporting.console import summary
from neurodx.reporting.estimates import Score
from neurodx.reporting.figures.confusion import matrices
from neurodx.reporting.methods import paragraph
from neurodx.reporting.reading import Reading
from neurodx.reporting.report import write_report
from tests.reporting.pages import Page, first_screen, printed


def one_line(text):
    return " ".join(text.split())


def test_the_console_and_the_first_screen_say_the_same(clinical):
    results = Results.read(clinical)
    first, console = first_screen(clinical), summary(results)
    for sentence in first:
        assert sentence in one_line(console)
    assert first[1] == results.summary["verdict"]
    assert "Expected at a new site" in console
    scores, page = results.summary["headline"], Page(clinical)
    assert page.row("Sets of pd that hold it")[0].startswith(f"{scores['coverage_pd']:.1%}")
    assert "Probabilities assume that the classes are equally common" in page.text


@pytest.mark.parametrize("experiment", ["gait_best", "gait_psmerge"])
def test_the_first_screen_has_the_lowest_recall_and_no_coverage(finished, experiment):
    run = Reading.read(finished(experiment))
    recalls = (run.answers["label"] == run.answers["prediction"]).groupby(run.answers["label"])
    recalls, first = recalls.mean(), first_screen(finished(experiment))
    assert first[2].startswith(f"The lowest recall is {recalls.min():.1%}")
    assert [name for name in recalls.index if re.search(rf"\b{name}\b", first[2])] == [
        name for name in recalls.index if recalls[name] == recalls.min()
    ]
    assert "sets" not in " ".join(first)


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["gait_best", "table_severity", "table_norms"])
def test_a_run_prints_few_lines_and_its_report_folds(experiment, small, tmp_path, capsys):
    train(load("train", [*small(experiment), f"output_dir={tmp_path}"]))
    printed = capsys.readouterr()
    answer, *rest = printed.out.strip().splitlines()
    assert len((printed.err + printed.out).splitlines()) <= 20
    assert first_screen(tmp_path)[0].startswith(answer)
    assert [line.split()[0] for line in rest[-2:]] == ["Report:", "Model:"]
    page = BeautifulSoup((tmp_path / "report.html").read_text(), "html.parser")
    for block in page.select("section > details:not([open]) > :not(summary)"):
        block.decompose()
    assert not page.select("table, img") and len(page.body.get_text().split()) < 350


def test_a_table_is_named_after_its_file(clinical):
    assert "of the cohort “cohort”" in Page(clinical).text


def test_the_confusion_figure_agrees_with_the_recalls(clinical):
    answers, page = pd.read_csv(clinical / "subjects.csv"), Page(clinical)
    cells = pd.crosstab(answers["label"], answers["prediction"]) / 3
    drawn = re.findall(r">([\d.]+%?)</text>", (clinical / "figures/confusion.svg").read_text())
    counts = [float(text) for text in drawn if "%" not in text]
    assert counts == cells.round(1).to_numpy().ravel().tolist()
    recalls = [page.row(name)[0].split()[0] for name in ("Specificity", "Sensitivity")]
    assert [text for text in drawn if "%" in text] == recalls


def test_figures_have_300_dots_an_inch(clinical):
    with Image.open(clinical / "figures/roc.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1) and image.width > 1400


def test_a_forest_plot_has_each_site(clinical):
    drawing = (clinical / "figures/sites.svg").read_text()
    for words in "north (30)", "&lt;b&gt;west (30)", "all sites", "Sensitivity", "Specificity":
        assert f">{words}<" in drawing


def test_every_item_of_tripod_is_listed_with_who_supplies_it(clinical):
    page = Page(clinical)
    rows = page.rows[[row[0] for row in page.rows].index("Item") + 1 :]
    numbers = {int(each) for row in rows for each in re.findall(r"\d+", row[0])}
    assert numbers == set(range(1, 28))
    assert "groups.csv" in page.row("12d, 23b")[1] and "evaluate" in page.row("20c")[1]


def test_sensitivity_and_specificity_are_those_of_the_answers(clinical):
    answers, page = pd.read_csv(clinical / "subjects.csv"), Page(clinical)
    right = (answers["label"] == answers["prediction"]).groupby(answers["label"]).mean()
    assert page.row("Sensitivity")[0].startswith(f"{right['pd']:.1%} (")
    assert page.row("Specificity")[0].startswith(f"{right['control']:.1%} (")
    assert "positive class is pd" in page.text


def test_a_matrix_counts_each_person_once(clinical):
    matrix = matrices(Reading.read(clinical))[0]
    sizes = [round(sum(cell.count for cell in row)) for row in matrix.cells]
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
    confounded = sum(bool(run.verdict(task)["confounders"]) for task in run.tasks[1:-1])
    assert (f"In {confounded} of its 10 two-class tasks" in summary(run)) == bool(confounded)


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
            assert verdict["y"] + verdict["height"] < 720
            assert not page.locator("img").first.is_visible()
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate(f"{cut}.map(e => e.innerText)") == []
            assert page.evaluate("[...document.images].every(each => each.naturalWidth > 0)")
            page.set_viewport_size({"width": 320, "height": 640})
            assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.slow
@pytest.mark.parametrize(("paper", "millimetres"), [("A4", 210), ("Letter", 216)])
def test_printed_tables_are_whole(awkward, clinical, finished, paper, millimetres, tmp_path):
    from playwright.sync_api import sync_playwright

    width = int((millimetres - 24) / 25.4 * 96)
    beyond = f"""[...document.querySelectorAll('table, th, td')].filter(
        e => e.getBoundingClientRect().right > {width + 1} || e.scrollWidth > e.clientWidth + 1
    ).map(e => e.innerText.slice(0, 80))"""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.emulate_media(media="print")
        for folder in awkward, clinical, finished("table_severity"), finished("gait_best"):
            page.goto((folder / "report.html").as_uri())
            assert page.locator("table").last.is_visible()
            assert page.evaluate(beyond) == []
        sheets = printed(page, paper, tmp_path)
    assert all("gait_best on gait (simulated data)" in sheet for sheet in sheets)
    figures = Counter(re.findall(r"\d+", " ".join(sheets)))
    cells = " ".join(cell for row in Page(folder).rows for cell in row)
    assert not Counter(re.findall(r"\d+", cells)) - figures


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
