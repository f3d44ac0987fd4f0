"""Every shipped experiment, small, checked against scikit-learn and its own raw arrays."""

import json

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn import metrics

from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.evaluation.results import Results
from tests.shipped import CLASSIFIERS

FIXED = ["task", "method", "repeat", "subject", "label", "prediction"]
PAIRS = ["control_vs_als", "control_vs_hd", "control_vs_pd", "als_vs_hd", "als_vs_pd", "pd_vs_hd"]
BINARY = {*PAIRS, "control_vs_rest", "als_vs_rest", "hd_vs_rest", "pd_vs_rest"}


@pytest.mark.parametrize("experiment", CLASSIFIERS)
def test_an_experiment_gives_outputs_that_agree(finished, experiment):
    folder = finished(experiment)
    summary = json.loads((folder / "metrics.json").read_text())
    subjects, confusion = (
        pd.read_csv(folder / f"{name}.csv") for name in ("subjects", "confusion")
    )
    assert list(subjects)[:6] == FIXED
    assert list(confusion) == ["task", "method", "level", "repeat", "label", "prediction", "count"]
    assert summary["simulated"]
    assert "simulated" in (folder / "report.html").read_text().lower()
    card = json.loads((folder / "model/model.json").read_text())
    assert card["simulated"]
    assert card["method"] == summary["primary_method"]
    assert not subjects.duplicated(FIXED[:4]).any()
    np.testing.assert_allclose(subjects.filter(regex="^p_").sum(axis=1), 1, atol=1e-5)
    for (task, method), rows in subjects.groupby(["task", "method"]):
        truth, said, scores = rows["label"], rows["prediction"], summary["scores"][task][method]
        assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said))
        balanced = metrics.balanced_accuracy_score(truth, said)
        assert scores["balanced_accuracy"] == pytest.approx(balanced)
        assert scores["f1"] == pytest.approx(metrics.f1_score(truth, said, average="weighted"))
        assert scores["majority"] == pytest.approx(truth.value_counts(normalize=True).max())
        cells = confusion.query("task == @task and method == @method and level == 'subject'")
        counted = cells.query("count > 0").set_index(["label", "prediction"])["count"]
        assert counted.to_dict() == rows.value_counts(["label", "prediction"]).to_dict()


@pytest.mark.parametrize(
    ("experiment", "methods", "tasks"),
    [
        ("sca2_mcde", ["mcde_dt", "cnn_lstm", "svm"], {"multiclass"}),
        ("gait_psmerge", ["psmerge"], {"multiclass", *BINARY}),
        ("gait_psmerge_paper", ["psmerge_5", "psmerge_13", "mlp_5", "mlp_13"], BINARY),
        ("gait_best", ["trees", "psmerge"], {"multiclass", *BINARY}),
    ],
)
def test_methods_and_tasks_have_their_fixed_names(finished, experiment, methods, tasks):
    results = Results.read(finished(experiment))
    assert results.summary["methods"] == methods
    assert set(results.tables["subjects"]["task"]) == tasks


@pytest.mark.parametrize(
    "swap",
    [
        ("gait_mcde", "decision=forest", "split.validation=0", "inner_folds=2"),
        ("gait_mcde", "decision=psmerge", "scheme=ova"),
        ("gait_psmerge", "model=mlp", "scheme=ovo", "decision=tree", "model.max_iter=5"),
        ("table_psmerge", "split=leave_one_out", "decision=mean", "coverage=null"),
        ("sca2_mcde", "model=svm"),
    ],
)
def test_steps_can_be_swapped_and_the_method_is_named_for_what_it_is(finished, swap):
    results, taken = (
        Results.read(finished(*swap)),
        load("train", [f"+experiment={swap[0]}", *swap[1:]])["choices"],
    )
    assert results.summary["primary_method"] == f"{taken['model']}_{taken['decision']}"
    assert ("cnn_lstm" in results.summary["methods"]) == (taken["model"] == "cnn_lstm")
    assert results.tables["subjects"].query("task == 'multiclass'")["set"].notna().all() == (
        "coverage=null" not in swap
    )


@pytest.mark.parametrize("part", ["validation", "test"])
def test_algorithms_1_and_2_follow_from_the_stored_passes(finished, part):
    folder = finished("sca2_mcde")
    results = Results.read(folder)
    who = results.tables["split"].query("part == @part")
    numbers = who["label"].map(results.summary["data"]["classes"].index)
    truth = np.repeat(numbers.to_numpy(), who["segments"])
    passes = load_file(folder / "passes/repeat0-fold0.safetensors")[f"multiclass/{part}"]
    each = (passes.argmax(axis=2) == truth).mean(axis=1)
    np.testing.assert_allclose(results.tables["passes"].query("part == @part")["accuracy"], each)
    scores = results.tables["scores"].query("part == @part and method == 'mcde_dt'")
    accuracy = scores.query("metric == 'accuracy'").set_index("level")["mean"]
    assert accuracy["pass"] == pytest.approx(each.mean())
    assert accuracy["segment"] == pytest.approx((passes.mean(0).argmax(axis=1) == truth).mean())


def test_the_tree_score_is_the_mean_of_100_and_the_first_is_the_one_shown(finished):
    tables = Results.read(finished("sca2_mcde")).tables
    trees = tables["counts"].query("level == 'tree'")
    each = trees.query("label == prediction").groupby("draw")["count"].sum() / 5
    scores = tables["scores"].query("method == 'mcde_dt' and metric == 'accuracy'")
    accuracy = scores.query("part == 'test'").set_index("level")["mean"]
    assert len(each) == 100
    assert accuracy["tree"] == pytest.approx(each.mean())
    assert accuracy["subject"] == pytest.approx(each[0])


def test_the_first_baseline_is_the_same_network(finished):
    alone = pd.read_csv(finished("sca2_cnn_lstm") / "subjects.csv")
    beside = pd.read_csv(finished("sca2_mcde") / "subjects.csv").query("method == 'cnn_lstm'")
    pd.testing.assert_frame_equal(alone, beside.reset_index(drop=True))


def test_a_seed_gives_the_same_file_again_and_another_seed_another(finished, small, tmp_path):
    again = train(load("train", [*small("gait_mcde"), "seed=0", f"output_dir={tmp_path}"]))
    first, second, other = (
        (folder / "subjects.csv").read_text()
        for folder in (finished("gait_mcde"), again, finished("gait_mcde", "seed=1"))
    )
    assert first == second != other


def test_the_gait_papers_matrices_come_out_cell_for_cell(finished, public_data):
    only = ["baselines.mlp_5=null", "baselines.mlp_13=null"]
    folder = finished("gait_psmerge_paper", f"data.source={public_data / 'gaitndd'}", *only)
    cells = pd.read_csv(folder / "confusion.csv").query("level == 'segment'")
    found = cells.query("method == 'psmerge_5'").groupby("task")["count"].agg(list)
    assert found["control_vs_als"] == [965, 227, 445, 335]
    assert found["als_vs_pd"] == [328, 452, 29, 1214]
    assert found["control_vs_rest"] == [0, 1192, 0, 3666]
    assert found["als_vs_rest"] == [0, 780, 0, 4078]


def test_repeats_that_share_one_fit_list_their_segments_once(finished):
    tables = Results.read(finished("table_psmerge", "repeats=3")).tables
    assert tables["subjects"]["repeat"].nunique() == 3
    assert len(tables["segments"]) == tables["subjects"].query("repeat == 0")["segments"].sum()


def test_class_weights_go_by_name(finished):
    folders = finished("table_psmerge"), finished("table_psmerge", "model.class_weight={hd:1000}")
    answers = (pd.read_csv(folder / "subjects.csv")["prediction"] for folder in folders)
    usual, weighted = ((each == "hd").mean() for each in answers)
    assert weighted > usual + 0.3
