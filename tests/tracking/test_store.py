"""What a run leaves in a local store, read back with MLflow's own client."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from safetensors.numpy import load_file

from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.errors import UserError
from neurodx.evaluation.results import Results
from neurodx.tracking import Address, Entry, Tracker, results_folder


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("tracked") / "my runs" / "store (1).db"


@pytest.fixture(scope="module")
def runs(store):
    """The runs of an experiment by name, and a client."""

    def of(experiment):
        from mlflow import MlflowClient

        client = MlflowClient(Address.of(str(store)).uri)
        found = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
        assert len({run.info.run_name for run in found}) == len(found)
        return {run.info.run_name: run for run in found}, client

    return of


@pytest.fixture(scope="module")
def psmerge(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("psmerge")
    overrides = ["+experiment=gait_psmerge", f"output_dir={folder}", "+tracking.tags.site=havana"]
    return train(load("train", [*overrides, f"tracking.uri={store}", "tracking.experiment=gait"]))


def artifacts(run, store):
    return store.parent / "mlruns" / run.info.run_id / "artifacts"


def test_the_parent_holds_the_config_the_origin_and_the_summary(psmerge, runs):
    found, _ = runs("gait")
    parent, summary = found["gait_psmerge (simulated)"], Results.read(psmerge).summary
    assert {run.info.status for run in found.values()} == {"FINISHED"}
    assert found["repeat 0"].data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert parent.data.params["seed"] == "0"
    assert not any(key.startswith("tracking") for key in parent.data.params)
    assert parent.data.tags["data_fingerprint"] == summary["data"]["fingerprint"]
    assert (parent.data.tags["simulated"], parent.data.tags["site"]) == ("true", "havana")
    for name in ("accuracy", "balanced_accuracy", "balanced_accuracy_low", "f1", "auc"):
        assert parent.data.metrics[name] == pytest.approx(summary["headline"][name])


def test_every_task_has_its_matrices_and_rules(psmerge, runs, store):
    folder = artifacts(runs("gait")[0]["gait_psmerge (simulated)"], store)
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
    folder = results_folder(f"runs:/{found['gait_psmerge (simulated)'].info.run_id}", str(store))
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
    assert set(found) == {"sca2_mcde (simulated)", "repeat 0", "repeat 1"}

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
    shared = set(runs("gait")[0]["gait_psmerge (simulated)"].data.metrics)
    of_repeats = {"accuracy_sd", "balanced_accuracy_sd"}
    assert shared | of_repeats == set(found["sca2_mcde (simulated)"].data.metrics)


def test_a_stopped_run_is_marked_and_can_be_opened_again(runs, store):
    tracker = Tracker(str(store), "sweeps")
    for error, status in [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")]:
        with pytest.raises(error), tracker.run("sweep", {"a": {"b": status}}, key="k") as run:
            run.child("trial 0", Entry({"C (x)": 1}, metrics={"PD (early)": 0.5}), "FAILED")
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


def test_the_git_commit_is_recorded(psmerge):
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        pytest.skip("not a git checkout")
    commit = json.loads((psmerge / "run.json").read_bytes())["tags"]["git_commit"]
    assert subprocess.check_output(["git", "cat-file", "-t", commit], cwd=root) == b"commit\n"


@pytest.mark.slow
def test_without_a_store_mlflow_is_never_imported(tmp_path):
    script = (
        "import sys, psutil; from neurodx.commands.cli import main;"
        "main(['train', '+experiment=gait_psmerge', 'tracking.uri=null']);"
        "assert not {'mlflow', 'torch'} & set(sys.modules);"
        "assert not any('clerk' in str(p.cmdline()) for p in psutil.Process().children())"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert [each.name for each in tmp_path.iterdir()] == ["outputs"]
