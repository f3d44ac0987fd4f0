"""Class weights, for every model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neurodx.errors import UserError
from neurodx.text.wording import listed

ClassWeight = str | Mapping[Any, float] | None


def balanced(codes: np.ndarray, classes: int = 0, weights: np.ndarray | None = None) -> np.ndarray:
    """A weight for each class under which all count the same, and the rows as much as before."""
    totals = np.bincount(codes, weights, classes)
    share = totals.sum() / np.count_nonzero(totals)
    return np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)


def balanced_by_subject(codes: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """A weight for each row under which all classes count the same, and so do their subjects."""
    owners = np.unique(subjects, return_inverse=True)[1]
    weights = 1 / np.bincount(owners)[owners]
    return weights / np.bincount(codes, weights)[codes]


def class_weights(
    setting: ClassWeight, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """From a `class_weight` setting: None, "balanced", or a weight for some or all classes."""
    if setting is None:
        return np.ones(len(classes))
    if setting == "balanced":
        return balanced(codes, len(classes), weights)
    if not isinstance(setting, Mapping):
        raise UserError(f"class_weight={setting!r} is not known. Did you mean 'balanced'?")
    names = classes.tolist()
    unknown = [name for name in setting if name not in names]
    # Unknown names alone are fine: a two-class task has only some of the classes.
    if unknown and any(name not in setting for name in names):
        raise UserError(
            f"class_weight names {listed(unknown)}, but the classes are {listed(names)}."
        )
    found = np.array([setting.get(name, 1) for name in names], dtype=float)
    return usable(f"class_weight of {listed(names)}", found)


def usable(name: str, weights: np.ndarray) -> np.ndarray:
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise UserError(f"{name}: weights must be finite, not negative and not all zero.")
    return weights
