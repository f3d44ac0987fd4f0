"""Explainable diagnosis of neurodegenerative disease from subjects with many segments each."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neurodx.api import compare, load, predict, read
    from neurodx.classifier.estimator import SubjectClassifier
    from neurodx.commands.build import experiment
    from neurodx.data.eyes.finder import find_saccades
    from neurodx.data.gait.strides import find_strides
    from neurodx.data.joining import combine
    from neurodx.evaluation.cross_validation import cross_validate
    from neurodx.evaluation.external import evaluate
    from neurodx.logic import merge, ps_merge
    from neurodx.measures.results import measure
    from neurodx.models.network import MCDropoutClassifier
    from neurodx.models.psmerge import PSMergeClassifier
    from neurodx.normative.estimator import NormativeModel
    from neurodx.regressor.estimator import SubjectRegressor

# This is patient data. Set here, so that it holds for every library and child process.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

_HOMES = {
    "read": "neurodx.api",
    "combine": "neurodx.data.joining",
    "measure": "neurodx.measures.results",
    "SubjectClassifier": "neurodx.classifier.estimator",
    "NormativeModel": "neurodx.normative.estimator",
    "SubjectRegressor": "neurodx.regressor.estimator",
    "experiment": "neurodx.commands.build",
    "cross_validate": "neurodx.evaluation.cross_validation",
    "evaluate": "neurodx.evaluation.external",
    "compare": "neurodx.api",
    "load": "neurodx.api",
    "predict": "neurodx.api",
    "find_saccades": "neurodx.data.eyes.finder",
    "find_strides": "neurodx.data.gait.strides",
    "MCDropoutClassifier": "neurodx.models.network",
    "PSMergeClassifier": "neurodx.models.psmerge",
    "merge": "neurodx.logic",
    "ps_merge": "neurodx.logic",
}
__all__ = [
    "MCDropoutClassifier",
    "NormativeModel",
    "PSMergeClassifier",
    "SubjectClassifier",
    "SubjectRegressor",
    "combine",
    "compare",
    "cross_validate",
    "evaluate",
    "experiment",
    "find_saccades",
    "find_strides",
    "load",
    "measure",
    "merge",
    "predict",
    "ps_merge",
    "read",
]


def __getattr__(name: str) -> Any:
    """Import on first use: PyTorch alone takes seconds, and most commands never need it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'neurodx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
