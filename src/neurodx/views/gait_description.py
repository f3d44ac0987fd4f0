"""One row of gait measures for each subject: pace, variability, asymmetry, memory and fatigue."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from neurodx.data.cohort import Cohort, Feature
from neurodx.errors import UserError
from neurodx.stats.summaries import mean, median, quantiles
from neurodx.text.wording import listed
from neurodx.views.measures import Measures, one_row_each

PHASES = {  # name and unit: the columns that are averaged
    ("stride time", "s"): ("left stride", "right stride"),
    ("swing time", "s"): ("left swing", "right swing"),
    ("stance time", "s"): ("left stance", "right stance"),
    ("swing share", "%"): ("left swing share", "right swing share"),
    ("double support share", "%"): ("double support share", "double support share"),
}
COLUMNS = tuple(column for feet in PHASES.values() for column in feet)
FEET = {column for feet in PHASES.values() if len(set(feet)) > 1 for column in feet}
STRIDE, SWING = 0, 1
BOXES = (4, 6, 9, 14, 20)  # strides; the same for every walk, so that its length has no say
DRIFT_LAG = 40


@dataclass(frozen=True)
class GaitDescription:
    """No measure grows or shrinks with the length of the walk, which betrays the diagnosis.

    two_feet: leave the asymmetry missing where cleaning copied one foot over the other.
    """

    two_feet: bool = True

    def __call__(self, cohort: Cohort) -> Cohort:
        rows = one_row_each(phases(cohort), partial(_measure, two_feet=self.two_feet))
        # The mean of a foot and its copy is that foot's, and was measured.
        repairs = {
            subject: each._replace(copied={k: n for k, n in each.copied.items() if k not in FEET})
            for subject, each in cohort.repairs.items()
        }
        return replace(rows, repairs=repairs)


def phases(cohort: Cohort) -> Cohort:
    """The cohort with the columns of PHASES, foot by foot."""
    if missing := [name for name in dict.fromkeys(COLUMNS) if name not in cohort.features]:
        raise UserError(
            f"This view of gait needs {listed(missing)}, which the data lacks. "
            "Take them out of data.ignore, or use a table_ experiment."
        )
    return cohort.with_features(COLUMNS)


def _measure(recording: np.ndarray, two_feet: bool) -> Measures:
    x = np.ascontiguousarray(recording.T).reshape(len(PHASES), 2, -1)  # phase × foot × stride
    low, middle, high = quantiles(x, [0.2, 0.5, 0.8])
    changes = mean(100 * mean(np.abs(np.diff(x))) / middle)
    spreads = np.where(np.isnan(changes), np.nan, mean(100 * (high - low) / middle))
    measures = {}
    for ((name, unit), feet), level, change, spread in zip(
        PHASES.items(), mean(middle), changes, spreads, strict=True
    ):
        channels = tuple(dict.fromkeys(feet))
        measures[Feature(name, unit, channels)] = level
        measures[Feature(f"stride-to-stride change in {name}", "%", channels)] = change
        measures[Feature(f"spread of {name}", "%", channels)] = spread
    strides, swings = x[STRIDE], middle[SWING]
    if two_feet and np.mean((x[:, 0] == x[:, 1]).all(axis=0)) > 0.5:
        swings = np.full(2, np.nan)
    slowing = median(np.log(strides[:, DRIFT_LAG:] / strides[:, :-DRIFT_LAG]))
    stride, swing, *_ = PHASES.values()
    ratio, memory = changes[SWING] / changes[STRIDE], mean(np.array(list(map(_dfa, strides))))
    return measures | {
        Feature("swing asymmetry", "%", swing): 100 * np.abs(np.log(swings[0] / swings[1])),
        Feature("ratio of swing to stride variability", "", (*stride, *swing)): ratio,
        Feature("DFA exponent of stride time", "", stride): memory,
        Feature(f"slowing over {DRIFT_LAG} strides", "%", stride): 100 * mean(slowing),
    }


def _dfa(series: np.ndarray) -> float:
    """Detrended fluctuation analysis, with turns clipped: 0.5 for noise, 1 for long memory."""
    series = series[~np.isnan(series)]
    if len(series) < 2 * BOXES[-1]:
        return np.nan
    centred = series - np.median(series)
    limit = 3 * 1.4826 * np.median(np.abs(centred))
    profile = centred.clip(-limit, limit).cumsum()
    residuals = [
        profile[np.arange(len(profile) - box + 1)[:, None] + np.arange(box)] @ _detrender(box)
        for box in BOXES
    ]
    sizes = np.log(BOXES) - np.log(BOXES).mean()
    return sizes @ np.log([np.mean(each * each) for each in residuals]) / (2 * sizes @ sizes)


@cache
def _detrender(box: int) -> np.ndarray:
    line = np.vander(np.arange(box), 2)
    return np.eye(box) - line @ np.linalg.pinv(line)
