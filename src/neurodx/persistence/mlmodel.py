"""The files that make a model folder an MLflow model. Plain text, so MLflow is not imported."""

import json
import platform
from importlib.metadata import version
from typing import Any

import yaml

from neurodx.data.cohort import Cohort
from neurodx.data.reader import Reader

LOADER = "neurodx.tracking.model"
Column = dict[str, str | bool]


def request_columns(reader: Reader, training: Cohort) -> list[Column]:
    """Names are a `string`, or the server would read 007 in a CSV as 7.

    The rest are `any`, for it refuses a whole number as a `double`; the reader checks them.
    """
    subject = reader.settings.get("subject", "subject")
    names = subject, reader.settings.get("recording"), reader.settings.get("modality")
    return [
        _column(name, "string" if name in names else "any") | {"required": needed}
        for name, needed in ({subject: True} | reader.input_columns(training)).items()
    ]


def optional_column(name: str) -> Column:
    return _column(name, "any") | {"required": False}


def mlflow_files(card: dict[str, Any], types: dict[str, str]) -> dict[str, bytes]:
    """MLflow drops the columns that a signature lacks. So the inputs are named only where no other
    column can change an answer, as a clock, a flag, a visit or a curve's further samples can.
    """
    inputs = card["request"]
    is_whole = set(card["features"]) <= {column["name"] for column in inputs}  # none is cut out
    is_closed = is_whole and all(column["required"] for column in inputs) and not card["waveform"]
    outputs = [_column(name, kind) for name, kind in types.items()]
    python = platform.python_version()
    flavor = {
        "loader_module": LOADER,
        "python_version": python,
        "env": {"virtualenv": "python_env.yaml"},
    }
    signature = {
        "inputs": json.dumps(inputs) if is_closed else None,
        "outputs": json.dumps(outputs),
    }
    environment = {"python": python, "dependencies": ["-r requirements.txt"]}
    # Without --no-index, pip would run whichever public package goes by our name.
    pins = [f"{name}=={version(name)}" for name in ("neurodx", "scikit-learn")]
    texts = {
        "MLmodel": yaml.safe_dump({"flavors": {"python_function": flavor}, "signature": signature}),
        "python_env.yaml": yaml.safe_dump(environment),
        "requirements.txt": "\n".join(["--no-index", *pins, ""]),
    }
    return {name: text.encode() for name, text in texts.items()}


def _column(name: str, kind: str) -> Column:
    return {"type": str(kind), "name": name, "required": True}
