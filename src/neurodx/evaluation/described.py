"""A classifier's settings as plain data, from which a report says what was done."""

from dataclasses import is_dataclass
from math import isfinite
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from neurodx.classifier.estimator import SubjectClassifier
from neurodx.data.cohort import Cohort
from neurodx.views.clusters import readable_size, subject_means


def method_described(
    classifier: SubjectClassifier, assumed: dict[str, float] | None
) -> dict[str, Any]:
    method = classifier.method()
    decision = _part(method.decision.rule)
    decision["settings"] |= {"features": method.decision.features}
    return {
        "view": _part(method.view),
        "model": _part(method.model),
        "decision": decision,
        "scheme": _part(method.scheme)["settings"],
        "check_input": classifier.check_input,
        "calibrated": classifier.calibrate,
        "mc_dropout": classifier.mc_dropout,
        "assumed_shares": assumed,
    }


def answers_described(fitted: SubjectClassifier) -> dict[str, Any]:
    """How the primary method's answers are to be read."""
    return {
        "coverage": fitted.coverage,
        "inner_folds": fitted.inner_folds,
        "positive": fitted.positive_class(fitted.classes_),
        "sensitivity": fitted.sensitivity,
        "prevalence": fitted.prevalence,
        "threshold": fitted.calibration_.threshold,
        "assumed": fitted.assumed_,
    }


def features_described(seen: Cohort) -> pd.DataFrame:
    """A row for each subject, with what the view measured: the mean, where it has windows."""
    size = readable_size(seen)
    table = pd.DataFrame(subject_means(seen)[:, :size], columns=list(seen.features[:size]))
    who = pd.DataFrame({"subject": seen.subjects, "label": seen.labels})
    return pd.concat([who, table], axis=1)


def _part(part: Any) -> dict[str, Any]:
    if isinstance(part, BaseEstimator):
        settings = part.get_params(deep=False)
    else:
        settings = vars(part) if is_dataclass(part) else {}
    shown = {name: _plain(each) for name, each in settings.items() if name != "random_state"}
    return {"name": type(part).__name__, "settings": shown}


def _plain(value: Any) -> Any:
    if isinstance(value, BaseEstimator) or is_dataclass(value):
        return _part(value)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and isfinite(value))
    return value if is_plain else str(value)
