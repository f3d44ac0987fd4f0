"""MLflow's UI for this machine alone, opening on the runs in the order of their score."""

import json
import os

from neurodx.tracking.address import Address
from neurodx.tracking.process import TrackingError

HOST = "127.0.0.1"
SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # a list of language models, which it would fetch
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "PYTHONWARNINGS": "ignore",
}
SCORE = "metrics.`balanced_accuracy`"
WIDTHS = {  # The first few fit a laptop's screen even beside MLflow's Assistant panel.
    "attributes.`Run Name`": 220,
    SCORE: 140,
    "metrics.`test_subjects`": 110,
    "attributes.`Dataset`": 190,
    "metrics.`balanced_accuracy_low`": 180,
    "metrics.`balanced_accuracy_high`": 180,
    "attributes.`Models`": 220,
}
# What the UI's own Share button stores. A sorted list is flat, so repeats and trials are left out.
BEST_FIRST = {
    "searchFilter": "tags.`mlflow.parentRunId` IS NULL",
    "orderByKey": SCORE,
    "orderByAsc": False,
    "selectedColumns": list(WIDTHS),
    "columnOrder": list(WIDTHS),
    "columnWidths": WIDTHS,
}


def list_address(address: Address, experiment: str, server: str) -> str:
    """The address of the best-first list, which is stored with the experiment for that."""
    from neurodx.tracking.connection import cause
    from neurodx.tracking.writer import MlflowWriter

    writer = MlflowWriter(address)
    try:
        number = writer.experiment(experiment)
        view = json.dumps(BEST_FIRST)
        writer.client.set_experiment_tag(number, "mlflow.sharedViewState.best", view)
    except Exception as error:
        raise TrackingError(f"MLflow at {address}: {cause(error)}.") from error
    query = "viewStateShareKey=best&workflowType=machine_learning"
    return f"{server}/#/experiments/{number}/runs?{query}"


def keep_private() -> None:
    """Before MLflow is imported. Of the shell's settings for it, only a login is kept."""
    for name in list(os.environ):
        if name.startswith("MLFLOW_") and not name.startswith("MLFLOW_TRACKING_"):
            del os.environ[name]
    os.environ.update(SETTINGS)


def serve(address: Address, port: int) -> None:
    """Until Ctrl-C. The store goes by the environment, as other users can read a command line."""
    from mlflow.cli import server

    os.environ["MLFLOW_BACKEND_STORE_URI"] = address.uri
    options = [f"--host={HOST}", f"--port={port}", "--workers=1", "--no-serve-artifacts"]
    options += [f"--default-artifact-root={address.artifact_location}"]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # It would print an address without the list.
    server.main([*options, "--uvicorn-opts=--log-level critical"])
