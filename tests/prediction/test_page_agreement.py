"""Whatever the method, a page agrees with itself and with `subjects.csv`."""

import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.dummy import DummyClassifier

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


@pytest.mark.parametrize(("column", "value"), [("right swing", -1), ("left stride", 9)])
def test_a_small_repair_is_told_without_alarm_and_costs_no_reason(
    finished, as_rows, tmp_path, column, value
):
    rows = as_rows(simulate_walks(8, 9))
    rows.loc[20:25, column] = value
    (_, page), *_ = written(finished("gait_psmerge"), rows, tmp_path)
    assert "strides" in text_of(page, "#repairs.muted") and not page.select("#answer .warning")
    assert "not measured" not in text_of(page, "#why")
    assert re.search("right|double", text_of(page, ".findings .name strong"))
    assert "repaired" not in (tmp_path / "out/index.html").read_text()


def side_in_the_plot(figure, one, other):
    """By the drawing alone: the class whose box is nearer to the person's line, if either is."""
    x, apart = float(figure.select_one(".person")["x1"]), {}
    for name, box in zip(figure.select(".rows .name"), figure.select("svg"), strict=True):
        if rectangle := box.select_one("rect"):
            left, width = float(rectangle["x"]), float(rectangle["width"])
            apart[name.get_text()] = max(left - x, x - left - width, 0)
    return None if abs(apart[one] - apart[other]) < 1 else min(one, other, key=apart.get)


@pytest.mark.parametrize("kind", ["gait_best", "gait_psmerge", "gait_mcde"])
def test_each_cited_value_is_said_to_favour_what_its_plot_shows(finished, as_rows, tmp_path, kind):
    checked = 0
    for _, page in written(finished(kind), as_rows(simulate_walks(24, 9)), tmp_path):
        why = text_of(page, "#why li")
        for figure in page.select(".findings figure"):
            name = re.escape(figure.select_one("strong").get_text())
            typical = r" \(typically .+?\)"
            own = rf"The {name} is [^,]+, which favours (.+?){typical} over (.+?){typical}"
            if said := re.search(own, why):
                pair, side = said.groups(), said[1]
            else:
                *pair, sides = re.search(r"Between (.+?) and (.+?), and each.*?:(.*)", why).groups()
                side = re.search(rf" {name}(?:,| and| fav).*?ours? (.+?)[;.]", sides)[1]
            if side != "neither":
                checked += 1
                assert side_in_the_plot(figure, *pair) in (side, None)
    assert checked > 20


@pytest.mark.parametrize(
    ("shares", "ending"),
    [
        ([0.7, 0.2, 0.05, 0.05], "; next comes b, with 20%."),
        ([0.7, 0.1, 0.1, 0.1], "; b, c and d have 10% each."),
        ([0.997, 0.002, 0.001, 0], "; b, c and d have under 1% each."),
        ([0.4, 0.1, 0.4, 0.1], ", in a tie with c."),
    ],
)
def test_a_tie_has_no_runner_up(shares, ending):
    table = pd.DataFrame({"subject": list("abcdefghijkl"), "label": list("abcd") * 3})
    table["speed"] = np.random.default_rng(0).normal(size=12)
    model = neurodx.SubjectClassifier(Fixed(shares), calibrate=False, coverage=None)
    reason = model.fit(neurodx.read(table)).predict(table[:1])["reason"][0]
    assert re.match(rf"The probability of a is [\w ]+%{re.escape(ending)}", reason)


class Fixed(DummyClassifier):
    def __init__(self, shares):
        super().__init__()
        self.shares = shares

    def predict_proba(self, X):
        return np.tile(self.shares, (len(X), 1))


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
