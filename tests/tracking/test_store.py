"""What a run leaves in a local store, read back with MLflow's own client."""

import getpass
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

import neurodx
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.commands.evaluate import _origin
from neurodx.commands.provenance import Provenance
from neurodx.commands.recording import settings_of
from neurodx.commands.train import train
from neurodx.data.gait import GaitReader
from neurodx.errors import UserError
from neurodx.estimators.record import described
from neurodx.evaluation.results import Results
from neurodx.explanation import Words
from neurodx.text.spreadsheet import read_csv
from neurodx.tracking import Address, RunUpdate, Tracker, links, names, results_folder
from neurodx.tracking.settings import in_effect, settings_in
from neurodx.tracking.ui import RANKED


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("tracked") / "my runs" / "store (1).db"


@pytest.fixture(scope="module")
def runs(store):
    """The runs of an experiment by the first words of their names, and a client."""

    def of(experiment):
        from mlflow import MlflowClient

        client = MlflowClient(Address.of(str(store)).uri)
        found = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
        assert len({run.info.run_name for run in found}) == len(found)
        first_words = re.compile(r"(winner: )?(\w+ \d+\b|\w+)")
        return {first_words.match(run.info.run_name)[0]: run for run in found}, client

    return of


@pytest.fixture(scope="module")
def psmerge(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("psmerge")
    overrides = ["+experiment=gait_psmerge", f"output_dir={folder}", "+tracking.tags.site=havana"]
    overrides += ["model.select=5"]
    return train(load("train", [*overrides, f"tracking.uri={store}", "tracking.experiment=gait"]))


def artifacts(run, store):
    return store.parent / "mlruns" / run.info.run_id / "artifacts"


def test_the_parent_holds_the_config_the_origin_and_the_summary(psmerge, runs):
    found, _ = runs("gait")
    parent, summary = found["gait_psmerge"], Results.read(psmerge).summary
    assert {run.info.status for run in found.values()} == {"FINISHED"}
    assert found["repeat 0"].data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert parent.data.params["seed"] == "0"
    assert not any(key.startswith("tracking") for key in parent.data.params)
    assert parent.data.tags["data_fingerprint"] == summary["data"]["fingerprint"]
    assert (parent.data.tags["simulated"], parent.data.tags["site"]) == ("true", "havana")
    assert "recall_als" in summary["headline"]
    for name, value in summary["headline"].items():
        assert parent.data.metrics[name] == pytest.approx(value, abs=1e-5)
    assert re.fullmatch(r"gait_psmerge #\w{4} select=5 \(simulated\)", parent.info.run_name)
    assert parent.info.user_id == getpass.getuser()


def test_the_dataset_and_the_model_come_with_the_score(psmerge, runs):
    found, client = runs("gait")
    parent, tested = found["gait_psmerge"], pd.read_csv(psmerge / "subjects.csv")
    dataset = parent.inputs.dataset_inputs[0].dataset
    assert json.loads(dataset.profile)["subjects"] == parent.data.metrics["subjects"] == 40
    assert parent.data.metrics["test_subjects"] == tested["subject"].nunique() < 40
    (model,) = client.search_logged_models([parent.info.experiment_id])
    assert (model.name, model.params["model.select"]) == (parent.info.run_name, "5")
    scores = {each.key: each.value for each in model.metrics}
    assert scores["balanced_accuracy"] == parent.data.metrics["balanced_accuracy"]
    # The one fold of this run is all of it.
    live = found["training"].data.metrics["training/fold_balanced_accuracy"]
    assert live == pytest.approx(scores["balanced_accuracy"], abs=1e-5)
    assert next(iter(parent.data.metrics)) == parent.data.tags["scored_by"] == "balanced_accuracy"


def test_every_task_has_its_matrices_and_rules(psmerge, runs, store):
    folder = artifacts(runs("gait")[0]["gait_psmerge"], store)
    confusion = pd.read_csv(psmerge / "confusion.csv")
    assert confusion["task"].nunique() == 11
    for cell in confusion.itertuples():
        table = pd.read_csv(folder / f"confusion/{cell.task}.csv", index_col=["level", "label"])
        assert table.loc[(cell.level, cell.label), f"judged {cell.prediction}"] == cell.count
    rules = pd.read_csv(psmerge / "rules.csv")["task"].value_counts().to_dict()
    assert {f.stem: len(pd.read_csv(f)) for f in (folder / "rules").iterdir()} == rules
    assert len(rules) == 10
    assert (folder / "figures/confusion.png").exists()


def test_results_come_back_by_the_runs_id(psmerge, runs, store):
    found, _ = runs("gait")
    folder = results_folder(f"runs:/{found['gait_psmerge'].info.run_id}", str(store))
    assert Results.read(folder).summary == Results.read(psmerge).summary
    with pytest.raises(UserError, match="holds no results"):
        results_folder(found["repeat 0"].info.run_id, str(store))
    with pytest.raises(UserError, match="not found"):
        results_folder("a" * 32, str(store))


def test_a_network_is_logged_afterwards_and_only_once(finished, psmerge, runs, store):
    folder = finished("sca2_mcde", "repeats=2")
    for _ in range(2):
        main(["log", f"output_dir={folder}", f"tracking.uri={store}", "tracking.experiment=eyes"])
    found, client = runs("eyes")
    assert set(found) == {"sca2_mcde", "repeat 0", "repeat 1"}

    def curve(name):
        history = client.get_metric_history(
            found["repeat 1"].info.run_id, f"multiclass/mcde_dt/{name}"
        )
        return [each.value for each in sorted(history, key=lambda each: each.step)]

    passes = pd.read_csv(folder / "passes.csv").query("repeat == 1 and part == 'test'")
    assert curve("test/accuracy_by_pass") == pytest.approx(list(passes["accuracy"]))
    assert len(curve("train/loss")) == 2
    array = load_file(artifacts(found["repeat 1"], store) / "passes/repeat1-fold0.safetensors")
    assert array["multiclass/test"].shape == (20, passes["segments"].iloc[0], 3)
    shared = {"balanced_accuracy", "balanced_accuracy_low", "accuracy_sd", "auc", "coverage"}
    assert shared <= set(found["sca2_mcde"].data.metrics)
    assert len(client.search_logged_models([found["sca2_mcde"].info.experiment_id])) == 1


def test_a_folder_of_the_first_release_is_logged(runs, store):
    folder = Path(__file__).parents[1] / "fixtures/outputs1/run"
    main(["log", f"output_dir={folder}", f"tracking.uri={store}", "tracking.experiment=first"])
    logged = runs("first")[0]["gait_mcde"].data.metrics
    assert logged["accuracy"] == pytest.approx(Results.read(folder).summary["headline"]["accuracy"])


def test_what_python_wrote_is_logged_once_with_its_model(runs, store, tmp_path):
    cohort = neurodx.read("simulated", kind="gait", subjects=16)
    rules = neurodx.SubjectClassifier(model="psmerge", decision="vote", inner_folds=2, name="mine")
    results = neurodx.cross_validate(rules, cohort, k=2, repeats=1, processes=1)
    results.write(str(tmp_path / "run"))
    results.classifier.save(tmp_path / "run/model")
    neurodx.measure(cohort).write(tmp_path / "measures")
    for name in ("run", "run", "measures"):
        keys = [f"output_dir={tmp_path / name}", "tracking.experiment=notebook"]
        main(["log", *keys, f"tracking.uri={store}"])
    found, client = runs("notebook")
    assert set(found) == {"mine", "repeat 0", "measure"}
    logged = found["mine"].data
    assert logged.metrics["accuracy"] == pytest.approx(results.summary["headline"]["accuracy"])
    assert (logged.params["split.k"], logged.params["model.bins"]) == ("2", "2")
    assert "simulated" in found["mine"].info.run_name
    assert len(client.search_logged_models([found["mine"].info.experiment_id])) == 1


def test_a_pipelines_steps_are_flat_parameters(tmp_path):
    steps = make_pipeline(SelectKBest(k=2), "passthrough")
    summary = {"primary_method": "a", "methods_described": {"a": {"model": described(steps)}}}
    params = dict(names.flat(in_effect(settings_in(tmp_path, summary | {"simulated": False}))))
    assert params["model.steps.selectkbest.k"] == "2" and "{" not in "".join(params.values())


def test_any_classes_stay_apart_and_the_rules_are_the_saved_models(runs, store, tmp_path):
    classes, draw = ["Aβ+", "Aβ−", "a/" + "very " * 60 + "long"], np.random.default_rng(0)
    table = pd.DataFrame(draw.normal(size=(90, 2)), columns=["x", "y"])
    table["subject"], table["label"] = np.arange(90) // 5, np.repeat(classes, 30)
    table.to_csv(tmp_path / "cohort.csv", index=False)
    settings = ["+experiment=table_psmerge", "scheme=ovo_ova", "split=kfold", "split.k=2"]
    settings += [f"data.source={tmp_path / 'cohort.csv'}", f"output_dir={tmp_path / 'out'}"]
    settings += [f"tracking.uri={store}", "tracking.experiment=odd", "coverage=null"]
    with redirect_stdout(TextIOWrapper(BytesIO(), encoding="cp1252")):  # as a pipe on Windows
        main(["train", *settings])
    found, _ = runs("odd")
    parent, folder = found["table_psmerge"], artifacts(found["table_psmerge"], store)
    assert parent.info.status == "FINISHED"
    assert len([key for key in parent.data.metrics if re.match(r"recall_.*-\w{6}$", key)]) == 3
    assert len(list(folder.glob("confusion/*"))) == 7
    assert len([key for key in found["repeat 0"].data.metrics if "subject_accuracy" in key]) >= 7

    saved = neurodx.load(tmp_path / "out/model")
    assert len(saved.chain_.tasks) == len(list(folder.glob("rules/*"))) == 6
    for each in saved.chain_.tasks:
        words = Words(("x", "y"), ("", ""), each.task.classes, "segment")
        own = each.model.estimator.rules(words)
        logged = read_csv(folder / f"rules/{names.part(each.task.name)}.csv")
        assert logged[own.columns].astype(str).equals(own.astype(str))


def test_an_external_validation_is_a_run_that_links_to_its_models(
    psmerge, runs, store, tmp_path, monkeypatch
):
    people = GaitReader(seed=1, subjects=12).simulate()
    who = {"subject": people.subjects[people.owners], "007": people.labels[people.owners]}
    table, out = tmp_path / "there.csv", tmp_path / "out"
    pd.DataFrame(people.values, columns=people.features).assign(**who).to_csv(table, index=False)
    model = f"runs:/{runs('gait')[0]['gait_psmerge'].info.run_id}"
    where = [f"output_dir={out}", f"tracking.uri={store}", "tracking.experiment=outside"]
    main(["evaluate", f"model={model}", f"input={table}", "data.label=007", *where])
    expected = neurodx.evaluate(psmerge / "model", table, label="007")
    assert list(pd.read_csv(out / "subjects.csv")["prediction"]) == list(
        expected.subjects["prediction"]
    )
    assert (out / "report.html").exists() and not (out / "model").exists()
    logged = runs("outside")[0]["external_gait_psmerge"]
    assert logged.data.metrics["accuracy"] == pytest.approx(
        expected.summary["headline"]["accuracy"]
    )
    assert (logged.data.metrics["test_subjects"], logged.data.params["model"]) == (12, model)
    assert logged.info.run_name.endswith("(simulated)")  # as its model is

    (found, client), tags = runs("gait"), logged.data.tags
    home = found["gait_psmerge"]
    assert tags["tested_run"] == home.info.run_id
    assert f"(#/experiments/{home.info.experiment_id}/runs/{home.info.run_id}" in tags[links.NOTE]
    listed = f"models:/{home.outputs.model_outputs[0].model_id}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)  # The registry goes by it.
    client.create_registered_model("walks")
    client.set_registered_model_alias(
        "walks", "best", client.create_model_version("walks", listed).version
    )
    copy = shutil.copytree(psmerge / "model", tmp_path / "kept")
    registered = ["models:/walks/1", "models:/walks@best", "models:/walks/latest"]
    for model in psmerge, psmerge / "model", listed, *registered:
        assert _origin(str(model), str(store)) == home.data.tags["neurodx.key"]
    assert _origin(str(copy), None) == home.data.tags[links.DIGEST]


@pytest.mark.parametrize("experiment", ["gait_best", "table_best", "table_severity", "sca2_mcde"])
def test_parameters_are_few_and_flat_and_hold_what_was_changed(experiment):
    changed = ["data.source=walks", "data.covariates=[age,site]", "coverage=null", "seed=0"]
    config = load("train", [f"+experiment={experiment}", *changed])
    params = dict(names.flat(in_effect(settings_of(config))))
    keys = ("data.source", "data.covariates", "coverage", "seed", "choices.experiment")
    assert [params[key] for key in keys] == ["walks", "age, site", "null", "0", experiment]
    assert len(params) < 35 and not re.search(
        r"[{\[]|_target_", "".join([*params, *params.values()])
    )
    idle = ("data.subjects", "data.label", "trainer", "calibrate", "baselines")
    assert not [name for name in params if name.startswith(idle)]


def test_a_sweeps_parent_shows_its_winner_and_supersedes_the_shorter_sweep(small, store, tmp_path):
    from mlflow import MlflowClient

    def swept(*more):
        where = [f"tracking.uri={store}", "tracking.experiment=swept", f"output_dir={tmp_path}"]
        main(["sweep", *small("table_psmerge", "inner_folds=2", "coverage=null", *where, *more)])
        client = MlflowClient(Address.of(str(store)).uri)
        number = client.get_experiment_by_name("swept").experiment_id
        (parent,) = client.search_runs([number], RANKED)
        summary = Results.read(tmp_path).summary
        for key, value in summary["sweep"]["winner"].items():
            assert parent.data.params[key] == ("null" if value is None else str(value))
            assert f"{key}={parent.data.params[key]}" in parent.data.tags["winner_settings"]
        score = parent.data.metrics["balanced_accuracy"]
        assert score == pytest.approx(summary["headline"]["balanced_accuracy"], abs=1e-5)
        return parent, client

    def trials_of(parent):
        below = f"tags.`mlflow.parentRunId` = '{parent.info.run_id}' AND tags.state != ''"
        trials = client.search_runs([parent.info.experiment_id], below)
        return sorted(trials, key=lambda run: int(re.search(r"trial (\d+)", run.info.run_name)[1]))

    (first, _), (second, _), (again, client) = (swept(f"trials={n}") for n in (1, 5, 5))
    assert first.data.params != second.data.params and again.info.run_id == second.info.run_id
    earlier = client.get_run(first.info.run_id)
    assert earlier.info.run_name == f"superseded: {first.info.run_name}"
    assert earlier.data.tags["superseded_by"] == second.info.run_id
    assert [run.data.tags["winner"] for run in trials_of(first)] == ["true"]
    models = client.search_logged_models([first.info.experiment_id])
    assert sorted(m.source_run_id for m in models) == sorted(
        [first.info.run_id, second.info.run_id]
    )

    table, trials = pd.read_csv(tmp_path / "sweep/trials.csv"), trials_of(second)
    assert f"winner: trial {table['winner'].argmax()} " in again.info.run_name
    assert [run.data.tags["winner"] == "true" for run in trials] == list(table["winner"])
    seconds = [(run.info.end_time - run.info.start_time) / 1000 for run in trials]
    assert seconds == pytest.approx(list(table["seconds"]), abs=0.01)
    assert not any("error" in run.data.tags for run in trials)


def test_the_ui_makes_neither_a_store_nor_an_experiment(
    psmerge, store, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    for settings in [], [f"tracking.uri={store}", "tracking.experiment=gaits", "port=0"]:
        with pytest.raises(SystemExit):
            main(["ui", *settings])
    missing, mistyped = capsys.readouterr().err.splitlines()[-2:]
    assert "There is no store" in missing and list(tmp_path.iterdir()) == []
    assert "Did you mean 'gait'?" in mistyped


def test_a_stopped_run_is_marked_and_can_be_opened_again(runs, store):
    tracker = Tracker(str(store), "sweeps")
    for error, status in [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")]:
        with pytest.raises(error), tracker.run("sweep", {"a": {"b": status}}, key="k") as run:
            run.child("k0", "trial 0", RunUpdate({"C (x)": 1}, metrics={"score": 0.5}), "FAILED")
            run.wait()
            raise error
        assert runs("sweeps")[0]["sweep"].info.status == status
    with tracker.run("sweep", {"storage": "postgresql://me:hunter2@lab/db"}, key="k") as run:
        pass
    found, _ = runs("sweeps")
    assert (found["sweep"].info.run_id, found["sweep"].info.status) == (run.id, "FINISHED")
    assert found["sweep"].data.params["storage"] == "postgresql://me:***@lab/db"
    assert found["trial 0"].info.status == "FAILED"
    assert list(found["trial 0"].data.metrics.values()) == [0.5]


def test_the_git_commit_is_the_users_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in ("init", "commit --allow-empty -m Start", "rev-parse HEAD"):
        commit = subprocess.check_output([*git, *command.split()], text=True).strip()
    tags = Provenance.new("a", load("train", []), GaitReader(subjects=8).simulate()).tags
    assert (tags["git_commit"], tags["git_dirty"]) == (commit, "false")


@pytest.mark.slow
def test_without_a_store_mlflow_is_never_imported(tmp_path):
    script = (
        "import sys, psutil; from neurodx.commands.cli import main;"
        "main(['train', '+experiment=gait_psmerge', 'tracking.uri=null']);"
        "assert not {'mlflow', 'torch'} & set(sys.modules);"
        "assert not any('serve()' in str(p.cmdline()) for p in psutil.Process().children())"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert [each.name for each in tmp_path.iterdir()] == ["outputs"]
