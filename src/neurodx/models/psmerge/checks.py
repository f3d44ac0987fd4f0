"""What the estimators ask of their settings and their input."""

from collections.abc import Collection
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d, validate_data

from neurodx.errors import UserError
from neurodx.models.psmerge.cuts import ENCODINGS
from neurodx.models.psmerge.patterns import blocks
from neurodx.models.psmerge.thresholds import METHODS
from neurodx.models.weights import usable
from neurodx.text.wording import suggest

MOST_BINS = 100


def one_of(setting: str, value: object, known: Collection[str]) -> None:
    if value not in known:
        raise UserError(f"{setting}={value!r} is not known. {suggest(str(value), known)}")


def binarising(thresholds: str, bins: int, encoding: str) -> None:
    one_of("thresholds", thresholds, METHODS)
    one_of("encoding", encoding, ENCODINGS)
    if not isinstance(bins, Integral) or not 2 <= bins <= MOST_BINS:
        raise UserError(f"bins={bins!r} cannot be used. Give a whole number, 2 to {MOST_BINS}.")


def column_names(estimator: BaseEstimator) -> tuple[str, ...]:
    numbered = (f"x{column}" for column in range(estimator.n_features_in_))
    return tuple(getattr(estimator, "feature_names_in_", numbered))


def continuous(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> np.ndarray:
    values = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
    if not (finite := np.isfinite(values)).all():
        name = column_names(estimator)[finite.all(axis=0).argmin()]
        raise UserError(f"Column '{name}' holds NaN or inf. Fill the gaps or drop those rows.")
    return values


def binary(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> np.ndarray:
    values = validate_data(estimator, X, reset=reset, ensure_all_finite=False)
    for block in blocks(*values.shape) if values.dtype != bool else ():
        if (wrong := (values[block] != 0) & (values[block] != 1)).any():
            row, column = np.argwhere(wrong)[0]
            value = values[block][row, column]
            raise UserError(
                f"Column '{column_names(estimator)[column]}' holds "
                f"{'NaN' if np.isnan(value) else value}, but PSMergeClassifier takes only binary "
                "values, 0 and 1. Put a Binariser before it, or use RuleClassifier."
            )
    return values


def labels(y: ArrayLike | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each record's position among them."""
    if y is None:
        raise UserError("Fitting requires y to be passed, but the target y is None.")
    codes, classes = numbered("y", column_or_1d(y, warn=True), rows)
    if (kind := type_of_target(classes, "y")) not in ("binary", "multiclass"):
        raise UserError(f"Unknown label type: {kind}. Give class names or whole numbers as y.")
    return classes, codes


def numbered(name: str, values: ArrayLike, rows: int) -> tuple[np.ndarray, np.ndarray]:
    values = _one_per_row(name, np.asarray(values), rows)
    codes, names = pd.factorize(values, sort=True)
    if codes.min() < 0:
        raise UserError(
            f"{name} is missing (NaN) in row {codes.argmin()}. Fill it or drop the row."
        )
    return codes, names.astype(values.dtype)


def repeats(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weights = _one_per_row("sample_weight", np.asarray(sample_weight, dtype=float), rows)
    return usable("sample_weight", weights)


def votes(codes: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """Record × class: the record's weight under its own class, and 0 elsewhere."""
    return np.diag(class_weights)[codes]


def _one_per_row(name: str, values: np.ndarray, rows: int) -> np.ndarray:
    if values.shape != (rows,):
        raise UserError(f"{name} has shape {values.shape}. Give one value for each of {rows} rows.")
    return values
