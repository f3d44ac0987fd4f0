import inspect
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

import neurodx
from benchmarks.measures import study
from neurodx.commands.cli import main
from neurodx.presets import CONF

NAME = "=<b>sway</b> $x$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("measures")
    rows = study(people=20, measures=2).rename(columns={"sway 0 mm": NAME})
    rows.assign(sara=rows[NAME].round()).to_csv(root / "visits.csv", index=False)
    data = [f"data.source={root / 'visits.csv'}", "data.recording=visit", "data.when=years"]
    settings = ["data.target=sara", f"plot=['{NAME}']", "tracking.uri=null"]
    main(["measure", *data, *settings, f"output_dir={root / 'out'}"])
    return root / "out"


def test_the_files_are_those_of_python_and_of_the_reference(folder):
    cohort = neurodx.read(
        folder.parent / "visits.csv", recording="visit", when="years", target="sara"
    )
    for name, table in neurodx.measure(cohort).tables.items():
        written, numbers = pd.read_csv(folder / f"{name}.csv"), table.select_dtypes("number")
        assert len(table) and written.shape == table.shape
        same = written.set_axis(table.columns, axis=1)[numbers.columns]
        assert np.allclose(same, numbers, equal_nan=True)
    assert all(file.name in neurodx.measures.__doc__ for file in folder.iterdir())


def test_the_report_has_its_plots_and_keeps_names_as_text(folder):
    page = BeautifulSoup((folder / "report.html").read_text(), "html.parser")
    drawn = [image["alt"].removeprefix("Figure: ") for image in page("img")]
    assert drawn == ["forest1", "bland_altman1", "course1", "course2"]
    assert all((folder / "figures" / f"{name}.svg").exists() for name in drawn)
    assert not page("b") and NAME in page.text and "nan" not in page.text.split()
    assert "too far apart to be a retest" in page.select_one(".card").text
    assert "sara, the score to beat" in page.text
    assert f"'{NAME}" in (folder / "table.csv").read_text()


def test_simulated_data_is_named(tmp_path):
    measures = neurodx.measure(neurodx.read("simulated", "gait", subjects=8))
    measures.write(tmp_path)
    assert "Simulated data" in repr(measures)
    assert "Simulated data" in (tmp_path / "report.html").read_text()


def test_measures_are_no_run_to_compare(folder, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["compare", str(folder), f"output_dir={tmp_path}"])
    assert "holds measures" in capsys.readouterr().err


def test_python_and_the_command_have_the_same_defaults():
    config = yaml.safe_load((CONF / "measure.yaml").read_text())
    del config["defaults"], config["output_dir"]
    assert config == json.loads(json.dumps(inspect.unwrap(neurodx.measure).__kwdefaults__))


@pytest.mark.slow
def test_it_is_tracked_at_once_or_afterwards(folder, tmp_path, monkeypatch):
    from mlflow import MlflowClient

    monkeypatch.chdir(tmp_path)
    main(["measure", "data=gait", "data.subjects=8", "slowing=0.3"])
    for _ in range(2):
        main(["log", f"output_dir={folder}"])
    client = MlflowClient(f"sqlite:///{tmp_path / 'mlflow.db'}")
    at_once, afterwards = client.search_runs(["1"])
    assert (at_once.info.status, at_once.data.params["slowing"]) == ("FINISHED", "0.3")
    assert at_once.data.tags["simulated"] == "true"
    best = pd.read_csv(folder / "endpoints.csv").set_index("label")
    assert afterwards.data.metrics["people_per_arm patient"] == best["people_per_arm"]["patient"]
    files = {each.path for each in client.list_artifacts(afterwards.info.run_id)}
    assert {"report.html", "table.csv", "change.csv", "figures"} <= files


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_fits_a_phone(folder):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.goto((folder / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_on_public_data(public_data):
    gait = neurodx.measure(neurodx.read(public_data / "gaitndd", "gait"))
    rows = gait.differences.set_index(["measure", "label"])
    # As Hausdorff and others found: ALS lengthens the stride, and Huntington's erases its memory.
    assert rows.loc[("stride time", "als"), "low"] > 0
    assert rows.loc[("DFA exponent of stride time", "hd"), "high"] < 0
    assert (rows.loc["CV of stride time", "low"] > 0).all()
