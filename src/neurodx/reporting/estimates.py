"""A score with its interval, and how each metric is named and written."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

NAMES = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "majority": "Majority class",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "lr_positive": "Likelihood ratio, positive",
    "lr_negative": "Likelihood ratio, negative",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "auc": "ROC area (AUC)",
    "auc_positive": "ROC area, positive class",
    "undecided": "Undecided",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "brier": "Brier score",
    "ece": "Calibration error (ECE)",
    "coverage": "Sets that hold the true class",
    "set_size": "Classes in a set",
    "mae": "Mean absolute error",
    "mae_guess": "The same, by guessing",
    "saving": "Saving over guessing",
    "rmse": "Root mean squared error",
    "r2": "R²",
    "spearman": "Spearman's correlation",
    "icc": "ICC for agreement",
    "kappa": "Weighted kappa",
    "bias": "Mean error (bias)",
    "flagged": "Patients called unusual",
    "false_alarms": "Controls called unusual",
    "interval_width": "Width of an interval",
}
OF_A_CLASS = {"recall": "Recall of {}", "coverage": "Sets of {} that hold it"}
NOT_SHARES = (
    "lr_",
    "auc",
    "calibration_",
    "brier",
    "ece",
    "set_size",
    "r2",
    "spearman",
    "icc",
    "kappa",
    "slope_",
)
IN_UNITS = ("mae", "rmse", "bias", "interval_width")  # of a score


class Score(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, row: Mapping[str, Any], name: str = "value") -> Self:
        """From `value, low, high`, or from `NAME, NAME_low, NAME_high`."""
        prefix = "" if name == "value" else f"{name}_"
        return cls(*(row.get(key, math.nan) for key in (name, f"{prefix}low", f"{prefix}high")))

    def share(self, digits: int = 1) -> str:
        """As in 73.1% (61.3 to 82.3)."""
        return self._text(100, f"z.{digits}f", "%")

    def points(self) -> str:
        """A difference of shares, as in +4.2 (-1.0 to +9.3)."""
        return self._text(100, "+z.1f")

    def text(self, metric: str, digits: int = 1) -> str:
        if metric.startswith(IN_UNITS):
            largest = max(abs(each) for each in (*self, 1e-9) if math.isfinite(each))
            return self._text(1, f"z,.{min(max(2 - math.floor(math.log10(largest)), 0), 6)}f")
        return self._text(1, "z.2f") if metric.startswith(NOT_SHARES) else self.share(digits)

    def _text(self, scale: int, form: str, unit: str = "") -> str:
        value, low, high = (format(scale * each, form).replace("inf", "∞") for each in self)
        if math.isnan(self.value):
            return ""
        return value + unit + ("" if math.isnan(self.low) else f" ({low} to {high})")


def metric_name(metric: str) -> str:
    kind, _, label = metric.partition("_")
    return NAMES.get(metric) or OF_A_CLASS[kind].format(label)


def in_a_sentence(metric: str) -> str:
    name = metric_name(metric)
    return (
        name
        if name.startswith(("ROC", "ICC", "R²", "F1", "Brier", "Spearman"))
        else name[0].lower() + name[1:]
    )
