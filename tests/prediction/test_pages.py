import csv
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import neurodx
from neurodx.classifier.answers.confidence import HeldOutRecord, confidence_of
from neurodx.commands.cli import main
from neurodx.data.sca2 import Sca2Reader
from neurodx.reporting.subject.pages import file_name
from neurodx.text.spreadsheet import read_csv
from tests.reporting.pages import printed

NAMES = ["../x", "a/b", "Ann", "<script>alert(1)</script>", "=1+1", "con", "W" * 300, "张伟"]


@pytest.fixture
def pages(finished, strides, as_rows, tmp_path):
    """Eight people with awkward names. The last one's recording is in other units."""

    def write(*kind):
        rows = strides
        if "sca2" in kind[0]:
            rows = as_rows(Sca2Reader(seed=9, subjects=25).simulate().take(np.arange(8)))
        rows["subject"] = rows["subject"].map(
            dict(zip(rows["subject"].unique(), NAMES, strict=True))
        )
        rows.loc[rows["subject"] == NAMES[-1], rows.columns[1:]] *= 1000
        rows.to_csv(tmp_path / "people.csv", index=False)
        places = [f"input={tmp_path / 'people.csv'}", f"output_dir={tmp_path / 'out'}"]
        main(["predict", f"model={finished(*kind)}", *places])
        return tmp_path / "out"

    return write


def test_names_stay_text_and_the_least_certain_come_first(pages):
    out = pages("gait_psmerge")
    table = read_csv(out / "subjects.csv").set_index("subject")
    ranks = table["confidence"].map(["low", "untested", "moderate", "high"].index)
    order = pd.DataFrame({"rank": ranks, "p": table.filter(regex="^p_").max(axis=1).fillna(0)})
    support = order.sort_values(["rank", "p"])
    links = re.findall('href="(.*?)"', (out / "index.html").read_text())
    assert links == [f"subjects/{file_name(name)}" for name in support.index]
    assert sorted(support.index) == sorted(NAMES) and support.index[0] == NAMES[-1]
    assert len(list(out.parent.rglob("*.html"))) == len(NAMES) + 1
    for page in out.rglob("*.html"):
        assert "<script" not in page.read_text() and "Simulated data." in page.read_text()
    cells = [cell for row in csv.reader((out / "subjects.csv").open()) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_file_names_are_safe_and_distinct():
    names = [*NAMES, "ann", "ANN", "a_b", "a-b", "a b", ".", "..", "李", "nul", "a--b", "a\n"]
    files = [file_name(name) for name in names]
    assert len({file.casefold() for file in files}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,80}\.html", file) for file in files)
    assert file_name("als4") == "als4.html" and "con.html" not in files


def test_repeats_add_no_certainty():
    once, tenfold = (
        HeldOutRecord("a", {"a": 9, "b": 3}, 1),
        HeldOutRecord("a", {"a": 90, "b": 30}, 10),
    )
    assert once.interval == tenfold.interval == pytest.approx(binomtest(9, 12).proportion_ci())


def test_the_held_out_record_limits_the_confidence():
    def level(record, rivals=(), doubts=()):
        return confidence_of(0.999, rivals, doubts, record).level

    good = HeldOutRecord("a", {"a": 49, "b": 1}, 1)
    assert level(good) == "high"
    assert level(HeldOutRecord("a", {"a": 11, "b": 3}, 1)) == "moderate"
    assert level(HeldOutRecord("a", {"a": 20}, 10)) == "low"
    assert level(HeldOutRecord("a", {"a": 50, "b": 50}, 1)) == "low"
    assert level(good, rivals=["b"]) == level(good, doubts=["x is missing"]) == "low"
    assert level(None) == "untested"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (["gait_psmerge"], ["dashed line is a threshold", "least certain: stride"]),
        (["gait_mcde"], ["in 20 passes", "A window is 32 strides"]),
        (["sca2_svm"], ["cannot measure its own doubt", "The median saccade of each class"]),
        (
            ["table_psmerge", "model=ensemble", "decision=mean"],
            ["which favours", "equally common"],
        ),
    ],
)
def test_each_kind_of_model_shows_what_it_has(pages, kind, expected):
    texts = [page.read_text() for page in pages(*kind).glob("subjects/*")]
    assert all(any(phrase in text for text in texts) for phrase in expected)
    assert not any(re.search(r"\bnan\b|\bNone\b", text) for text in texts)
    (undecided,) = [text for text in texts if "No diagnosis" in text]
    assert "check the units" in undecided and "probability" not in undecided


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["gait_psmerge", "sca2_mcde"])
def test_pages_stand_alone_and_fit_a_phone(pages, experiment):
    from playwright.sync_api import sync_playwright

    files, requests, errors = list(pages(experiment).rglob("*.html")), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 320, "height": 640})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        for file in files:
            page.goto(file.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, file.name
    assert requests == [file.as_uri() for file in files]
    assert not errors


def test_a_training_person_is_told_apart_from_a_new_one(tmp_path, caplog):
    table = pd.DataFrame(np.random.default_rng(0).normal(10, 1, (41, 9)), columns=[*"abcdefghi"])
    table = table.assign(subject=[f"p{n}" for n in range(41)], label=np.resize(["hc", "pd"], 41))
    model = neurodx.SubjectClassifier(model="psmerge", decision="vote").fit(
        neurodx.read(table[:40])
    )
    neurodx.predict(model, table[39:].round(3), output_dir=tmp_path)
    old, new = ((tmp_path / f"subjects/{name}.html").read_text() for name in ("p39", "p40"))
    assert "trained on this person" in old and "played no part" not in old
    assert "trained on this person" not in new and "played no part" in new
    assert "trained on p39, so" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_every_printed_sheet_has_the_name(pages, paper, tmp_path):
    from playwright.sync_api import sync_playwright

    file = pages("gait_best") / "subjects" / file_name(NAMES[3])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(file.as_uri())
        sheets = printed(page, paper, tmp_path)
    assert len(sheets) > 1 and all(NAMES[3] in sheet for sheet in sheets)
