"""The deviations of held-out people, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from neurodx.estimators.target import HeldOut
from neurodx.normative.answers import UNUSUAL
from neurodx.stats.intervals import Estimate, Sample

TRAINING = 0.5  # the variance that training adds, as a share of that of testing


@dataclass(frozen=True, kw_only=True)
class HeldOutDeviations(HeldOut):
    labels: np.ndarray
    is_control: np.ndarray
    deviations: np.ndarray  # NaN where it is withheld
    p_values: np.ndarray


@dataclass(frozen=True)
class Ranked:
    """One method's, as repeat × subject."""

    sample: Sample
    labels: np.ndarray
    controls: np.ndarray
    deviations: np.ndarray
    p_values: np.ndarray

    @classmethod
    def of(cls, answers: Sequence[HeldOutDeviations], sample: Sample) -> Self:
        repeats, size = sorted({each.repeat for each in answers}), len(sample.subjects)
        labels, controls = np.full(size, "", dtype=object), np.zeros(size, dtype=bool)
        found = np.full((2, len(repeats), size), np.nan)
        for each in answers:
            who = pd.Index(sample.subjects).get_indexer(each.subjects)
            labels[who], controls[who] = each.labels, each.is_control
            found[:, repeats.index(each.repeat), who] = each.deviations, each.p_values
        return cls(sample, labels, controls, *found)

    @property
    def patients(self) -> np.ndarray:
        return ~self.controls & (self.labels != "")

    def scores(self, patients: np.ndarray) -> dict[str, Estimate]:
        """Those that these people allow. A withheld answer is no alarm, and ranks as typical."""
        found, training = {}, TRAINING * self.sample.trained
        if self.controls.any() and patients.any():
            ranked = np.nan_to_num(self.deviations)
            found["auc"] = Estimate.area(ranked, patients, self.controls, training)
        for name, who in (("flagged", patients), ("false_alarms", self.controls)):
            if who.any():
                found[name] = Estimate.share(self.p_values <= UNUSUAL, who.astype(float), training)
        return found
