"""A sweep on the real gait data, killed and then resumed on the lab's services."""

import subprocess
import sys
from pathlib import Path

import optuna
import pandas as pd
import pytest
import requests

from tests.services import HOST, NEURODX, PASSWORD, free_port, running, until

pytestmark = pytest.mark.slow


def test_a_killed_sweep_resumes_on_two_workers(
    public_data, postgres, mlflow_server, dask_cluster, tmp_path
):
    from mlflow import MlflowClient

    storage = postgres("optuna")
    command = [*NEURODX, "sweep", "+experiment=gait_psmerge", "scheme=multiclass", "trials=16"]
    command += [f"data.source={public_data / 'gaitndd'}", f"storage={storage}", "output_dir=out"]
    command += [f"tracking.uri={mlflow_server}", "tracking.experiment=sweep"]
    study = optuna.create_study(storage=storage, study_name="gait_psmerge", direction="maximize")

    with running(command, cwd=tmp_path):
        until(lambda: len(study.trials) > 5)
    before = {t.number: (t.params, t.value) for t in study.trials if t.state.is_finished()}
    killed = len(study.trials) - len(before)
    resumed = [*command, f"workers.cluster={dask_cluster}"]
    done = subprocess.run(resumed, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    assert {t.number: (t.params, t.value) for t in study.trials if t.number in before} == before
    trials = pd.read_csv(tmp_path / "out/sweep/trials.csv")
    assert trials["state"].isin(["complete", "pruned"]).sum() == 16
    assert (trials["error"] == "killed").sum() == killed > 0

    client = MlflowClient(mlflow_server)
    runs = client.search_runs([client.get_experiment_by_name("sweep").experiment_id])
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = [
        run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    ]
    assert parent.info.status == "FINISHED"
    assert len(children) == len(trials) + 1
    assert "RUNNING" not in {run.info.status for run in runs}
    files = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert PASSWORD not in f"{done.stdout}{done.stderr}{runs}{files}"

    port, dashboard = free_port(), Path(sys.executable).with_name("optuna-dashboard")
    with running([dashboard, storage, f"--host={HOST}", f"--port={port}"], port):
        assert "gait_psmerge" in requests.get(f"http://{HOST}:{port}/api/studies", timeout=30).text
