"""What a model says of its training and its test, in `model.json`. It names no subject or path."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, is_dataclass
from importlib.metadata import version
from inspect import isroutine
from math import isfinite
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator

from neurodx.arguments import plain
from neurodx.estimators.training import Training
from neurodx.models.network.modules import is_module
from neurodx.models.network.settings import OF_CNN_LSTM
from neurodx.text.wording import joined

VERSIONS = {name: version(name) for name in ("neurodx", "scikit-learn")}


@dataclass(frozen=True)
class Performance:
    """Of the model's method, on people kept out of training."""

    split: dict[str, Any]
    repeats: int
    scores: dict[str, float]
    confusion: list[dict[str, Any]]  # `label, prediction, count`, summed over the repeats
    # Models of 0.1.0 and 0.2.0 have none of these.
    verdict: str | None = None
    signal: bool | None = None
    confounders: Sequence[str] = ()

    @property
    def doubt(self) -> str:
        """Why none of the model's answers can be sure, as a clause; or nothing."""
        if self.signal is False:
            return "the model showed no clear signal in people kept out of training"
        if self.confounders:
            return f"{joined(self.confounders, 'or')} may explain how well the model did"
        return ""


@dataclass(frozen=True)
class Record:
    method: str
    cohort: str
    simulated: bool
    subjects: dict[str, int]  # in each stratum, by their first case
    segments: int
    versions: dict[str, str]  # of the libraries that trained it
    experiment: str | None = None
    held_out: Performance | None = None

    @classmethod
    def of(cls, method: str, training: Training) -> Self:
        cohort = training.cohort
        strata = training.strata[~pd.Index(cohort.subjects).duplicated()]
        return cls(
            method,
            cohort.name,
            cohort.simulated,
            subjects={name: int((strata == name).sum()) for name in strata.categories},
            segments=int(cohort.whole_counts.sum()),
            versions=dict(VERSIONS),
        )

    @classmethod
    def from_card(cls, card: dict[str, Any]) -> Self:
        cohort = card["cohort"]
        return cls(
            card.get("method", "model"),
            cohort["name"],
            card["simulated"],
            cohort["subjects"],
            cohort["segments"],
            {name: card[name] for name in VERSIONS},
            card.get("experiment"),
            Performance(**card["held_out"]) if "held_out" in card else None,
        )

    def card(self, segment: str) -> dict[str, Any]:
        cohort = {"name": self.cohort, "segment": segment}
        cohort_size = {"subjects": self.subjects, "segments": self.segments}
        card = {"simulated": self.simulated, "cohort": cohort | cohort_size, **self.versions}
        card["method"] = self.method
        if self.held_out:
            card |= {"experiment": self.experiment, "held_out": asdict(self.held_out)}
        return card


def described(part: Any) -> dict[str, Any]:
    """A view's, model's or rule's name and settings as plain data, for a report to put in words."""
    if isinstance(part, BaseEstimator):
        settings = part.get_params(deep=False)
    else:
        settings = vars(part) if is_dataclass(part) else {}
    unused = ["random_state", "module"]
    if is_module(own := settings.get("module")):
        part, unused = own, [*unused, *OF_CNN_LSTM]
    shown = {name: _plain(each) for name, each in settings.items() if name not in unused}
    return {"name": type(part).__name__, "settings": shown}


def _plain(value: Any) -> Any:
    value = plain(value)
    if isroutine(value):  # Its repr has an address, which differs from run to run.
        return value.__name__
    if isinstance(value, BaseEstimator) or is_dataclass(value):
        return described(value)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and isfinite(value))
    return value if is_plain else str(value)
