import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

import neurodx
from neurodx.errors import UserError
from neurodx.tracking.model import log_model
from neurodx.tracking.update import Model


def test_the_folder_is_a_pyfunc_model(finished, strides):
    import mlflow.pyfunc

    folder = finished("gait_psmerge") / "model"
    loaded = mlflow.pyfunc.load_model(str(folder))
    found = loaded.predict(strides)
    pd.testing.assert_frame_equal(found, neurodx.predict(folder, strides), check_dtype=False)
    assert loaded.metadata.get_input_schema().input_names() == list(strides)
    assert loaded.metadata.get_output_schema().input_names() == list(found)


def test_a_request_keeps_its_names_and_may_hold_whole_numbers(finished, strides):
    import mlflow.pyfunc
    from mlflow.pyfunc.scoring_server import invocations

    loaded = mlflow.pyfunc.load_model(str(finished("gait_psmerge") / "model"))
    one = strides[strides["subject"] == strides["subject"][0]]
    one = one.assign(**{"left swing share": one["left swing share"].round().astype(int)})
    names = ["007", "008", "1.1", "1.10", "7"]
    rows = pd.concat([one.assign(subject=name) for name in names], ignore_index=True)
    schema = loaded.metadata.get_input_schema()
    answer = invocations(rows.to_csv(index=False), "text/csv", loaded, schema)
    served = pd.DataFrame(json.loads(answer.response)["predictions"])
    assert sorted(served["subject"]) == names
    numbered = json.dumps({"dataframe_records": one.assign(subject=12).to_dict("records")})
    assert '"subject": "12"' in invocations(numbered, "application/json", loaded, schema).response
    assert list(served["prediction"]) == list(loaded.predict(rows)["prediction"])


def test_a_missing_store_is_not_created(strides, tmp_path):
    with pytest.raises(UserError, match="there is no store"):
        neurodx.predict("models:/gait/1", strides, tracking_uri=str(tmp_path / "mlflow.db"))
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_runs_and_the_registry_are_addresses(finished, strides, tmp_path, monkeypatch):
    import mlflow

    folder, uri = finished("gait_psmerge") / "model", f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.chdir(tmp_path)
    client = mlflow.MlflowClient(uri, uri)
    made = client.create_run(client.create_experiment("e", str(tmp_path / "files")))
    client.log_artifacts(made.info.run_id, str(folder), "model")
    for _ in range(2):
        log_model(client, made, Model(folder, "gait C=0.1 #1234", "1234"))
    run = made.info
    (logged,) = client.search_logged_models([run.experiment_id])
    address, expected = f"runs:/{run.run_id}", neurodx.predict(folder, strides)
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", uri)
        mlflow.register_model(f"{address}/model", "gait")
        client.set_registered_model_alias("gait", "best", "1")
        for each in (f"{address}/model", "models:/gait@best"):
            served = mlflow.pyfunc.load_model(each).predict(strides)
            assert list(served["prediction"]) == list(expected["prediction"])
    before = dict(os.environ)
    registered = ["models:/gait/1", "models:/gait@best", logged.model_uri]
    for each in (address, f"{address}/model", *registered):
        assert neurodx.predict(each, strides, tracking_uri=uri).equals(expected)
    for each in ("runs:/" + "0" * 32, f"{address}/other", "models:/gait/2", "models:/gait"):
        with pytest.raises(UserError, match="cannot be fetched"):
            neurodx.predict(each, strides, tracking_uri=uri)
    assert dict(os.environ) == before


@pytest.mark.slow
def test_a_served_model_answers_a_request(finished, strides, tmp_path):
    folder = finished("gait_psmerge") / "model"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["mlflow", "models", "serve", "-m", folder, "--env-manager=local", f"--port={port}"]
    server = subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, start_new_session=True
    )

    def post(rows):
        body = {"dataframe_split": json.loads(rows.to_json(orient="split", index=False))}
        return requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)

    strides.loc[strides["subject"] == strides["subject"][0], strides.columns[1:]] *= 1000
    try:
        for _ in range(240):
            with socket.socket() as probe:
                if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        answered, refused = post(strides), post(strides.assign(subject=""))
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()
    found = pd.DataFrame(answered.json()["predictions"])
    expected = neurodx.predict(folder, strides)
    assert "NaN" not in answered.text and "undecided" in answered.text
    assert list(found["prediction"]) == list(expected["prediction"])
    np.testing.assert_allclose(found["p_als"], expected["p_als"])
    assert refused.status_code == 400 and "subject" in refused.json()["message"]
