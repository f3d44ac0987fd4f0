import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import neurodx
from neurodx.commands.cli import main
from neurodx.commands.compare import compare
from neurodx.commands.config import load
from neurodx.errors import UserError
from neurodx.evaluation import comparison
from neurodx.evaluation.results import Results

FOLDS = "gait_psmerge", "scheme=multiclass", "split=kfold", "split.k=2", "coverage=null"


@pytest.fixture
def compared(tmp_path):
    def rows(*runs, **more):
        given = {"runs": list(map(str, runs)), "output_dir": tmp_path / "comparison", **more}
        return compare(load("compare", []) | given)[0]

    return rows


def score(folder):
    answers = pd.read_csv(folder / "subjects.csv").query("task == 'multiclass' and repeat == 0")
    return balanced_accuracy_score(answers["label"], answers["prediction"])


def test_runs_are_paired_on_the_repeats_that_they_share(finished, tmp_path, capsys):
    first, second = finished(*FOLDS), finished(*FOLDS, "repeats=2", "model.select=1")
    main(["compare", str(first), str(second), f"output_dir={tmp_path}"])
    reference, row = pd.read_csv(tmp_path / "compare.csv").itertuples()
    expected = score(second) - score(first)
    assert expected != 0
    assert (row.repeats, row.reference_run) == (1, reference.run)
    assert row.balanced_accuracy_difference == pytest.approx(expected)
    assert row.balanced_accuracy_difference_low < expected < row.balanced_accuracy_difference_high
    for text in capsys.readouterr().out, (tmp_path / "report.html").read_text(encoding="utf-8"):
        assert f"{100 * expected:+.1f}" in text
        assert "simulated" in text
    numbers = json.loads((tmp_path / "metrics.json").read_text())[row.run][row.method]
    assert numbers["multiclass"]["balanced_accuracy"] == pytest.approx(score(second))


def test_python_compares_results_and_folders_as_the_command_does(finished, compared, tmp_path):
    folders = finished(*FOLDS), finished(*FOLDS, "repeats=2", "model.select=1")
    first, second = (Results.read(str(folder)) for folder in folders)
    expected = compared(*folders).filter(like="accuracy")
    for runs, names in [
        ((first, second), ["gait_psmerge (1)", "gait_psmerge (2)"]),
        (([first, str(folders[1])],), ["gait_psmerge", folders[1].name]),
        (({"all": folders[0], "one": second},), ["all", "one"]),
    ]:
        rows = neurodx.compare(*runs)
        assert list(rows["run"]) == names
        pd.testing.assert_frame_equal(rows[expected.columns], expected)
    neurodx.compare(first, second, output_dir=str(tmp_path / "mine"))
    assert (tmp_path / "mine/report.html").is_file()


@pytest.mark.parametrize(("mistakes", "clear"), [(0, False), (1, False), (12, True)])
def test_a_difference_is_clear_only_when_many_subjects_bear_it_out(finished, mistakes, clear):
    perfect, worse = Results.read(finished(*FOLDS)), Results.read(finished(*FOLDS))
    for run in perfect, worse:
        run.tables["subjects"]["prediction"] = run.tables["subjects"]["label"]
    worse.tables["subjects"].loc[lambda rows: rows.index < mistakes, "prediction"] = "undecided"
    row = comparison.compare({"perfect": perfect, "worse": worse}).iloc[1]
    assert row["accuracy_difference"] == pytest.approx(-mistakes / row["subjects"])
    assert (row["accuracy_difference_high"] < 0) == clear


def test_other_data_or_splits_are_listed_but_never_paired(finished, compared):
    runs = finished("gait_psmerge"), finished(*FOLDS), finished("sca2_mcde")
    with pytest.raises(UserError, match=r"different splits.*paired=false"):
        compared(*runs[:2])
    with pytest.raises(UserError, match=r"different data.*paired=false"):
        compared(*runs[::2])
    rows = compared(*runs, paired=False)
    assert rows.filter(like="difference").empty
    for row in rows.itertuples():
        (run,) = (run for run in runs if run.name == row.run)
        own = json.loads((run / "metrics.json").read_text())["scores"][row.task][row.method]
        assert row.balanced_accuracy_low == pytest.approx(own["balanced_accuracy_low"])


def test_means_over_different_tasks_are_not_paired(finished, compared):
    rows = compared(finished("gait_psmerge"), finished("gait_psmerge", "scheme=ova"))
    differences = rows[rows["run"] == rows["run"].iloc[-1]].set_index("task")["accuracy_difference"]
    assert pd.isna(differences["binary_mean"])
    assert differences["als_vs_rest"] == 0


def test_a_list_of_runs_with_the_same_folder_name(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a/run", "b/run":
        shutil.copytree(finished(*FOLDS), name)
    main(["compare", "runs=[a/run,b/run]", "output_dir=both"])
    assert list(pd.read_csv("both/compare.csv")["run"]) == ["a/run", "b/run"]
    with pytest.raises(UserError, match="itself a comparison"):
        compare(load("compare", ["runs=[both]"]))


def test_mistakes_are_named_and_nothing_is_written(finished, compared, tmp_path):
    run = finished(*FOLDS)
    for runs, message in [([], "Name the runs"), ([run, run], "twice"), (["typo"], "typo: no")]:
        with pytest.raises(UserError, match=message):
            compared(*runs)
    with pytest.raises(UserError, match="nothing is overwritten"):
        compared(run, output_dir=run)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_an_mlflow_run_equals_its_folder(small, compared, tmp_path):
    from mlflow import MlflowClient

    uri, folder = f"sqlite:///{tmp_path}/mlflow.db", tmp_path / "run"
    main(["train", *small(*FOLDS, f"tracking.uri={uri}"), f"output_dir={folder}"])
    client = MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name("neurodx").experiment_id])
    (parent,) = (run.info.run_id for run in runs if "mlflow.parentRunId" not in run.data.tags)
    rows = compared(folder, f"runs:/{parent}", parent, tracking={"uri": uri})
    assert list(rows["balanced_accuracy_difference"][1:]) == [0, 0]


@pytest.mark.slow
def test_a_pair_of_classes_is_one_task_in_either_order(finished, compared):
    first = finished("gait_psmerge", "scheme=ovo")
    rows = compared(first, finished("gait_psmerge", "scheme=ovo", "scheme.order=[als,control]"))
    assert "als_vs_control" in set(rows["task"])
    assert rows["reference_run"].notna().sum() == len(rows) / 2


def test_a_folder_of_0_1_0_pairs_with_a_new_run_on_its_people(finished, compared):
    old = Path(__file__).parents[1] / "fixtures/outputs1/run"
    new = finished(
        "gait_psmerge", "scheme=multiclass", "split=holdout", "data.subjects=20", "data.clean=false"
    )
    rows = compared(old, new).set_index("method")
    gain = score(new) - Results.read(old).summary["headline"]["balanced_accuracy"]
    assert rows["balanced_accuracy_difference"].iloc[-1] == pytest.approx(gain)
