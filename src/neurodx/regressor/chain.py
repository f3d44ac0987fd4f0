"""A fitted regressor, from its view's columns on: the model, the scale and the intervals."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from neurodx.data.cohort import Cohort
from neurodx.estimators.cache import remembered
from neurodx.models.protocols import Network, Pooling
from neurodx.models.regression.pooling import pooled
from neurodx.models.segments import SegmentModel
from neurodx.regressor.scale import Scale

RATES = np.linspace(0, 1, 201)
FEWEST_RETESTS = 5
TUNED = 3  # numbers that out-of-fold estimates have had a part in choosing: a level, a slope, a mix


class Outputs(NamedTuple):
    """What a model makes of each recording."""

    means: np.ndarray
    passes: np.ndarray | None = None  # pass × recording
    plain: np.ndarray | None = None  # with dropout off

    def under(self, dropout: bool) -> "Outputs":
        return self if dropout or self.plain is None else Outputs(self.plain)


class SegmentRegressor(SegmentModel):
    """It learns each recording's score from its segments."""

    def predict(self, cases: Cohort) -> Outputs:
        model, X, owners = self.estimator, self.inputs(cases), cases.owners
        if isinstance(model, Pooling):
            return Outputs(model.predict_recordings(X, owners))
        if isinstance(model, Network):
            passes, plain = model.predict_passes_and_plain(X)
            passes = pooled(passes.T, owners).T
            return Outputs(passes.mean(axis=0), passes.astype(np.float32), pooled(plain, owners))
        return Outputs(pooled(np.ravel(model.predict(X)).astype(float), owners))


class Estimates(NamedTuple):
    """For each recording. All are NaN where the answer is withheld."""

    values: np.ndarray
    low: np.ndarray
    high: np.ndarray
    uncertainty: np.ndarray  # the SD of a network's passes
    passes: np.ndarray | None


@dataclass(frozen=True)
class ScoreChain:
    model: SegmentRegressor
    scale: Scale
    mc_dropout: bool
    guess: float  # the training subjects' median
    coverage: float | None = None
    margins: np.ndarray | None = None  # how far intervals reach to each side, at each of RATES
    guess_margins: np.ndarray | None = None  # and how far, were the estimate the guess
    noise: float | None = None  # 95% of estimates' changes without a true one are smaller

    @property
    def margin(self) -> float | None:
        return self._at_coverage(self.margins)

    @property
    def guess_margin(self) -> float | None:
        return self._at_coverage(self.guess_margins)

    @property
    def width(self) -> float:
        """Of an interval, as a share of that of guessing."""
        if self.margin is None or not self.guess_margin:
            return np.nan
        return self.margin / self.guess_margin

    def _at_coverage(self, margins: np.ndarray | None) -> float | None:
        if margins is None or self.coverage is None:
            return None
        return float(np.interp(self.coverage, RATES, margins))

    def predict(self, cohort: Cohort, refused: np.ndarray | None = None) -> Estimates:
        outputs = remembered(cohort, self.model, partial(self.model.predict, cohort))
        outputs = outputs.under(self.mc_dropout)
        values = self.within_scale(outputs.means)
        if refused is not None:
            values = np.where(refused, np.nan, values)
        _, low, high = self.around(values)
        spread = np.nan if outputs.passes is None else outputs.passes.std(axis=0, dtype=float)
        spread = np.where(np.isnan(values), np.nan, spread)
        return Estimates(values, low, high, spread, outputs.passes)

    def around(self, values: np.ndarray) -> np.ndarray:
        """The values, and the ends of their intervals."""
        margin, scale = np.nan if self.margin is None else self.margin, self.scale
        return np.clip([values, values - margin, values + margin], scale.floor, scale.ceiling)

    def within_scale(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.clip(self.scale.lowest, self.scale.highest)

    def distance(self, first: Estimates, second: Estimates) -> np.ndarray:
        """In halves of an interval's margin, which is about the model's usual error."""
        margin = self.margin or (self.scale.highest - self.scale.lowest) / 4
        return np.nan_to_num(np.abs(first.values - second.values)) / (margin / 2)

    def answering(self) -> Self:
        return self

    def calibrated(
        self, estimates: np.ndarray, scores: np.ndarray, owners: np.ndarray, out_of_fold: bool
    ) -> Self:
        """From the estimates of a model that never saw the scores' owners."""
        estimates, people = self.within_scale(estimates), np.unique(owners, return_inverse=True)[1]
        # Akaike's final prediction error: they are a little too good, the more so on few people.
        size = max(people.max() + 1, 2 * TUNED)
        optimism = np.sqrt((size + TUNED) / (size - TUNED)) if out_of_fold else 1
        margins, guess_margins = (
            conformal_margins(optimism * np.abs(scores - each), people)
            for each in (estimates, self.guess)
        )
        noise = _noise(estimates, scores, people)
        return replace(self, margins=margins, guess_margins=guess_margins, noise=noise)


def conformal_margins(errors: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The error that a new person's recording stays within at each rate, or else the largest.

    Of n exchangeable errors, the k-th smallest is not passed with a chance of k / (n + 1). Each
    person counts once, and between ranks the margin is interpolated. Recordings of one person add
    to n as far as their errors differ: by Kish's design effect.
    """
    visits, order = np.bincount(people), np.argsort(errors)
    weights = 1 / visits[people] / len(visits)
    centred = errors.argsort().argsort() / len(errors)
    centred -= weights @ centred
    of_people = np.bincount(people, weights * centred)
    size = max(weights @ centred**2 / max(of_people @ of_people, 1e-12), len(visits))
    size = min(size, 1 / (weights @ weights))
    return np.interp(RATES * (size + 1) / size, weights[order].cumsum(), errors[order])


def _noise(estimates: np.ndarray, scores: np.ndarray, people: np.ndarray) -> float | None:
    """The minimal detectable change, from the spread of a person's estimates about their scores."""
    freedom = len(people) - people.max() - 2
    if freedom < FEWEST_RETESTS:
        return None
    x, y = (each - pooled(each, people)[people] for each in (scores, estimates))
    left = y - x * (x @ y) / (x @ x) if x @ x > 1e-12 else y
    return float(stdtrit(freedom, 0.975) * np.sqrt(2 * (left @ left) / freedom))
