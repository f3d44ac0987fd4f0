"""`neurodx ui`: MLflow's UI, for this machine alone."""

import os
import socket
import sys

from neurodx.commands.config import Config
from neurodx.errors import UserError
from neurodx.tracking import Tracker

HOST, VIEW = "127.0.0.1", "?workflowType=machine_learning"
SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # a list of language models, which it would fetch
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "PYTHONWARNINGS": "ignore",
}


def main(config: Config) -> None:
    tracker, port = Tracker(**config["tracking"]), config["port"]
    if not (address := tracker.address):
        raise UserError("tracking.uri=null names no store to show. Leave it out, or give a path.")
    if address.served:
        print(f"That server has its own UI: open {address.uri}")
        return
    _check(port)
    experiment = tracker.ask("experiment", tracker.experiment).result()
    tracker.clerk.dismiss()
    print(
        f"In a few seconds: http://{HOST}:{port}/#/experiments/{experiment}/runs{VIEW}", flush=True
    )
    # The store goes by the environment, as other users can read a command line.
    environment = {key: text for key, text in os.environ.items() if not key.startswith("MLFLOW_")}
    environment |= SETTINGS | address.environment | {"MLFLOW_BACKEND_STORE_URI": address.uri}
    options = [
        f"--host={HOST}",
        f"--port={port}",
        "--workers=1",
        "--uvicorn-opts=--log-level critical",
    ]
    options += ["--no-serve-artifacts", f"--default-artifact-root={address.artifacts}"]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.execve(
        sys.executable, [sys.executable, "-P", "-m", "mlflow", "server", *options], environment
    )


def _check(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError, TypeError) as error:
        raise UserError(f"port={port} is taken or no port. Give another, as port=5001.") from error
