"""Whatever the method, a page agrees with itself and with `subjects.csv`."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import neurodx
from neurodx.commands.cli import main
from neurodx.data.gait.simulated import simulate_walks
from neurodx.data.sca2 import Sca2Reader
from neurodx.reporting.subject.pages import file_name
from neurodx.text.spreadsheet import read_csv
from tests.shipped import CLASSIFIERS

CUT = ("table_psmerge", "positive=hd", "sensitivity=0.9", "prevalence=0.05", "decision=tree")
KINDS = [*((name,) for name in CLASSIFIERS), CUT, (*CUT[:2], CUT[3])]


def text_of(page, selector):
    return " ".join(" ".join(each.get_text().split()) for each in page.select(selector))


def written(run, rows, folder):
    rows.to_csv(folder / "people.csv", index=False)
    main(["predict", f"model={run}", f"input={folder}/people.csv", f"output_dir={folder}/out"])
    for row in read_csv(folder / "out/subjects.csv").fillna({"set": ""}).to_dict("records"):
        file = folder / "out/subjects" / file_name(row["subject"])
        yield row, BeautifulSoup(file.read_text(), "html.parser")


def shown(share):
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


@pytest.mark.parametrize("kind", KINDS, ids=" ".join)
def test_every_statement_agrees(finished, as_rows, tmp_path, kind):
    people = (
        Sca2Reader(seed=9, subjects=12).simulate() if "sca2" in kind[0] else simulate_walks(12, 9)
    )
    model = neurodx.load(finished(*kind))
    names, decided = model.full_names(), 0
    for row, page in written(finished(*kind), as_rows(people), tmp_path):
        card, why = text_of(page, "#answer"), text_of(page, "#why li")
        if row["prediction"] == "undecided":
            assert "No diagnosis" in card and row["reason"] in card
            continue
        decided += 1
        answer = names[row["prediction"]]
        if model.sensitivity:
            answer = "Above the cut for hd" if answer == "hd" else f"{answer}. Below the cut for hd"
        assert text_of(page, ".answer") == answer
        assert f"{row['confidence']}" in card.lower() and ", because " in card
        assert why in row["reason"]
        bars = [each.get_text() for each in page.select("#probabilities .number")]
        assert bars == [shown(row[f"p_{name}"]) for name in names]
        for name, full in names.items():  # One figure for a class, wherever it is given.
            named = rf"(?:probability of|that of|next comes) {re.escape(full)}(?: \(\w+\))?"
            said = named + r"(?: is|, with) ((?:\w+ )?\d+%)"
            assert set(re.findall(said, f"{card} {why}")) <= {shown(row[f"p_{name}"])}
        rivals = set(row["set"].split("|")) - {row["prediction"], ""}
        assert row["prediction"] in row["set"].split("|") or not model.coverage or not row["set"]
        assert not (rivals and row["confidence"] in ("moderate", "high"))
        if model.sensitivity:
            assert ("is above the cut" in card) == (row["prediction"] == "hd")
        for other in set(names.values()) - {names[row["prediction"]]}:
            assert f"the answer is {other}." not in why
        for name in re.findall(r"No \w+ was judged (.+?)\.", why):
            assert f"among {model.segment_}s judged {name}" not in why
        drawn = [each.get_text() for each in page.select(".findings .name strong")]
        assert all(name in why for name in drawn)
        assert not re.search(r"\bbits?\b|\bnan\b|\bNone\b", card + why)
    assert decided >= 8


def test_a_repair_stands_by_the_answer_and_no_copy_is_shown_as_measured(
    finished, as_rows, tmp_path
):
    rows = as_rows(simulate_walks(8, 9))
    broken = rows["subject"] == rows["subject"][0]
    rows.loc[broken, "right swing"] = -1
    (row, page), (_, other), *_ = written(finished("gait_psmerge"), rows, tmp_path)
    assert "right" in text_of(page, "#answer #repairs") and row["confidence"] == "low"
    assert "copied by the repair" in text_of(page, "#why")
    assert not re.search("right|double", text_of(page, ".findings .name strong, .plot strong"))
    assert "foot" not in text_of(other, "#repairs")


def test_the_channels_behind_a_reason_are_drawn(finished, as_rows, tmp_path):
    for _, page in written(finished("gait_best"), as_rows(simulate_walks(8, 9)), tmp_path):
        cited = text_of(page, ".findings .name strong")
        for phase in re.findall(r"(\w+) time", cited):
            assert f"left {phase} (s)" in text_of(page, ".plot strong")


def test_each_recording_gets_an_answer_and_classes_their_names(tmp_path):
    def table(seed):
        people, visits = np.divmod(np.repeat(np.arange(40), 10), 2)
        speed = np.random.default_rng(seed).normal(10, 1, len(people)) - 2 * (people % 2)
        who = {"subject": [f"s{n}" for n in people], "label": np.array(["a", "b"])[people % 2]}
        return pd.DataFrame(who | {"visit": visits + 1, "speed": speed, "age": 50 + people})

    method = neurodx.SubjectClassifier("psmerge", class_names={"b": "<b>Slow</b>"})
    method.fit(neurodx.read(table(0), recording="visit", covariates=["age"])).save(tmp_path / "m")
    (_, first), (_, second), *_ = written(tmp_path / "m", table(1), tmp_path)
    each = read_csv(tmp_path / "out/recordings.csv")
    alone = method.predict(table(1).query("visit == 2"))
    np.testing.assert_allclose(each["p_b"][1::2], alone["p_b"], atol=1e-8)
    assert text_of(second, ".answer") == "<b>Slow</b>"
    assert "age 50" in text_of(first, "p") and "Each recording" in text_of(first, "h3")
    assert first.select_one("a")["href"] == "../index.html"


def test_a_notebook_writes_what_the_command_does(finished, as_rows, tmp_path):
    run, rows = finished("gait_psmerge"), as_rows(simulate_walks(8, 9))
    list(written(run, rows, tmp_path))
    table = neurodx.predict(neurodx.load(run), rows, output_dir=tmp_path / "own")
    pd.testing.assert_frame_equal(table, neurodx.predict(run, rows))
    files = [each.relative_to(tmp_path / "out") for each in (tmp_path / "out").rglob("*.*")]
    assert len(files) == 10
    for file in files:
        assert (tmp_path / "own" / file).read_text() == (tmp_path / "out" / file).read_text()
