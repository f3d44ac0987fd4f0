"""What 0.2.0 stored opens whole. Its people are simulated."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import neurodx
from neurodx.commands.build import methods_of, reader_of
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.errors import UserError
from neurodx.evaluation.results import Results
from neurodx.presets import build

STORED = Path(__file__).parents[1] / "fixtures/outputs2"
QUIET = ["tracking.uri=null", "workers.processes=1"]
VISITS = ["data.recording=visit"]


@pytest.mark.parametrize("name", ["run", "external", "sweep"])
def test_results_are_read_and_written_again(name, tmp_path):
    old, again = STORED / name, tmp_path / "again"
    results = Results.read(old)
    assert {f"{table}.csv" for table in results.tables} == {file.name for file in old.glob("*.csv")}
    results.write(again)
    for table in results.tables:
        pd.testing.assert_frame_equal(Results.read(again).tables[table], results.tables[table])
    assert f"{results.summary['headline']['balanced_accuracy']:.1%}" in repr(results)
    main(["compare", str(old), str(again), f"output_dir={tmp_path / 'compared'}"])
    differences = pd.read_csv(tmp_path / "compared/compare.csv").query("run == 'again'")
    assert differences["balanced_accuracy_difference"].iloc[0] == 0


def test_a_runs_model_keeps_its_answers_its_cut_and_its_pages(tmp_path):
    found = neurodx.predict(STORED / "run", STORED / "simulated_elsewhere.csv", output_dir=tmp_path)
    expected = pd.read_csv(STORED / "answers.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-5)
    assert len(list(tmp_path.glob("subjects/*.html"))) == len(expected)


def test_a_runs_model_is_validated_as_before_and_knows_its_own_people():
    found = neurodx.evaluate(STORED / "run", STORED / "simulated_elsewhere.csv").subjects
    expected = Results.read(STORED / "external").subjects
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-5)
    with pytest.raises(UserError, match="trained on"):
        neurodx.evaluate(STORED / "run", STORED / "simulated.csv")


def test_a_sweep_resumes_with_its_trials(tmp_path):
    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    before = pd.read_csv(folder / "sweep/trials.csv")
    source = [f"data.source={STORED / 'simulated.csv'}", *VISITS]
    settings = ["+experiment=table_psmerge", *source, "inner_folds=2", *QUIET]
    main(["sweep", *settings, "trials=4", f"output_dir={folder}"])
    after = pd.read_csv(folder / "sweep/trials.csv")
    assert len(after) == 4
    pd.testing.assert_series_equal(after["inner_score"].head(3), before["inner_score"])


def test_a_best_config_trains_and_still_knows_whom_it_was_chosen_on(tmp_path, capsys):
    best = ["train", "--config-dir", str(STORED / "sweep/sweep"), "+experiment=best", *QUIET]
    best.append(f"data.source={STORED / 'simulated.csv'}")
    main([*best, f"output_dir={tmp_path}"])
    answers = [Results.read(each).subjects["prediction"] for each in (tmp_path, STORED / "sweep")]
    pd.testing.assert_series_equal(*answers)
    with pytest.raises(SystemExit):
        main([*best, "seed=1", f"output_dir={tmp_path / 'other'}"])
    assert "chosen on" in capsys.readouterr().err


def test_prepared_cohorts_hold_what_their_sources_do():
    settings = {"recording": "visit", "group": "site"}
    table, source = (
        neurodx.read(STORED / name, **settings) for name in ("table.cohort", "simulated.csv")
    )
    assert table.fingerprint == source.fingerprint
    assert table.covariates["age"].tolist() == source.covariates["age"].tolist()
    walks, simulated = (
        neurodx.read(each, "gait", subjects=8) for each in (STORED / "gait.cohort", "simulated")
    )
    assert (walks.fingerprint, walks.simulated) == (simulated.fingerprint, True)
    assert walks.repairs == {who: own._replace(share=1) for who, own in simulated.repairs.items()}


@pytest.mark.parametrize(
    "experiment", sorted(file.stem for file in STORED.glob("project_conf/experiment/*"))
)
def test_the_configs_of_a_project_still_build(experiment):
    config = load("train", [f"+experiment={experiment}"], str(STORED / "project_conf"))
    assert methods_of(config) and reader_of(config) and build(config["split"], "split")


@pytest.mark.parametrize("kind", sorted(file.stem for file in STORED.glob("project_conf/data/*")))
def test_the_readers_of_a_project_still_build(kind):
    assert reader_of(load("prepare", [f"data={kind}"], str(STORED / "project_conf")))


@pytest.mark.filterwarnings("ignore:As a whole")
def test_a_model_keeps_its_own_input_check():
    folder = STORED.parent / "format2"
    people = pd.read_csv(folder / "strides.csv")
    people.iloc[:, 1:] *= 0
    found = neurodx.predict(folder / "strides-trees", people)
    assert set(found["prediction"]) == {"undecided"}
    assert found["reason"].str.contains("are flat: check the sensor").all()
