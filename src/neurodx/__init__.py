"""Explainable diagnosis of neurodegenerative disease from subjects with many segments each."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neurodx.commands.predict import predict
    from neurodx.data.gait.strides import find_strides
    from neurodx.data.saccades import find_saccades
    from neurodx.logic import merge, ps_merge
    from neurodx.models.network import MCDropoutClassifier
    from neurodx.models.psmerge import PSMergeClassifier

__all__ = [
    "MCDropoutClassifier",
    "PSMergeClassifier",
    "find_saccades",
    "find_strides",
    "merge",
    "predict",
    "ps_merge",
]

# This is patient data. Set here, so that it holds for every library and child process.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

_HOMES = {
    "MCDropoutClassifier": "neurodx.models.network",
    "PSMergeClassifier": "neurodx.models.psmerge",
    "find_saccades": "neurodx.data.saccades",
    "find_strides": "neurodx.data.gait.strides",
    "merge": "neurodx.logic",
    "predict": "neurodx.commands.predict",
    "ps_merge": "neurodx.logic",
}


def __getattr__(name: str) -> Any:
    """Import on first use: PyTorch alone takes seconds, and most commands never need it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'neurodx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
