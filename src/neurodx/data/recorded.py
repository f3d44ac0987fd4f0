"""How each recording was made, as covariates: its rate, resolution, unit, length and gaps.

A device leaves traces that resampling and converting do not remove, and one class is often recorded
with another device. So whatever differs between the recordings is checked beside the score.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.files.clock import SAME_RATE
from neurodx.data.threads import in_threads
from neurodx.text.wording import listed

STATED, RESOLUTION = ["sampling rate", "unit", "length (s)", "share of gaps"], "resolution"
HOW_RECORDED = (*STATED, RESOLUTION)
ROWS, CHANNELS = 256, 16  # of a recording, in which its resolution is looked for
FEWEST_ROWS = 9
FEWEST_ALIKE, SHARE_ALIKE = 3, 0.05  # of the recordings must show one and the same coarser grid
BESIDE = 0.1  # of a step
MOSTLY = 0.75  # of the distances are whole steps; on a grid twice as fine, half are
ROUNDING = 1.3  # by this factor, equal steps may differ once they are written with few decimals


class Recorded(NamedTuple):
    """What a reader knows of a recording before it resamples, converts or cuts it."""

    rate: float | None = None
    unit: str | None = None  # of all its channels
    seconds: float | None = None  # where its count of segments does not tell
    lost: float | None = None  # the share of samples that are gaps, where the segments hide them
    sample: np.ndarray | None = None  # of its first channel, where the cohort has other values

    @classmethod
    def of(cls, signal: np.ndarray, rate: float, unit: str | None = None) -> Self:
        """From channel × sample, at even steps and with NaN for gaps."""
        samples, lost = signal.shape[1], np.isnan(signal).any(axis=0)
        sample = _sampled(signal[:1].T, np.array([samples]))[0]
        return cls(rate, unit, round(samples / rate), round(float(lost.mean()), 2), sample)


def with_how_recorded(cohort: Cohort, found: Sequence[Recorded] = ()) -> Cohort:
    """`found` has an entry for each recording, or none."""
    recordings = cohort.apart()
    table = pd.DataFrame(list(found), range(len(found)), Recorded._fields)
    samples = list(table.pop("sample").dropna())
    table = table.set_axis(STATED, axis=1)
    table = table.reindex(range(len(recordings))).infer_objects()
    rates = table["sampling rate"].astype(float)
    same = not rates.max() > rates.min() * (1 + SAME_RATE)
    table["sampling rate"] = np.nan if same else _rounded(rates.to_numpy(), digits=3)
    if len(samples) == len(recordings):
        table[RESOLUTION] = _resolution(np.stack(samples))
    elif recordings.counts.max() >= FEWEST_ROWS:
        table[RESOLUTION] = _resolution(_sampled(cohort.values, recordings.counts))
    differing = [name for name in table if table[name].nunique() > 1]
    if not (names := [name for name in differing if name not in cohort.covariates]):
        return cohort

    parts, by_person = cohort.recordings, table[names].groupby(recordings.subjects)
    if parts is not None and (own := [n for n in names if by_person[n].nunique().max() > 1]):
        parts = parts._replace(covariates=pd.concat([parts.covariates, table[own]], axis=1))
    return replace(
        cohort,
        covariates=cohort.covariates.reindex(cohort.subjects).join(by_person.first()),
        recordings=parts,
        notes=(*cohort.notes, f"The recordings differ in, and are checked for: {listed(names)}."),
    )


def how_recorded(cohort: Cohort) -> list[str]:
    """Those of its covariates that were added here. A user's own column may have such a name."""
    added = {name for name in HOW_RECORDED if name not in cohort.uses}
    added |= {f"{n} ({name})" for name, part in cohort.parts.items() for n in how_recorded(part)}
    return [name for name in cohort.covariates if name in added]


def _sampled(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Recording × row × channel, evenly through each recording, and NaN past its end."""
    places = np.arange(ROWS if len(counts) == 1 else min(ROWS, counts.max()))
    rows = (places * np.maximum(counts / ROWS, 1)[:, None]).astype(int)
    channels = values[:, :: -(-values.shape[1] // CHANNELS)]
    starts = (counts.cumsum() - counts)[:, None]
    sample = channels[(starts + rows).clip(max=len(values) - 1)]
    sample[rows >= counts[:, None]] = np.nan
    return sample


def _resolution(samples: np.ndarray) -> np.ndarray:
    """Each recording's step: the geometric mean over the channels in which they differ."""
    steps = in_threads(_steps, list(samples.transpose(2, 0, 1)))
    if not (differing := [each for each in steps if each is not None]):
        return np.full(len(samples), np.nan)
    return _rounded(np.exp(np.log(differing).mean(axis=0)), digits=2)


def _steps(values: np.ndarray) -> np.ndarray | None:
    """From recording × row. None unless they plainly lie on different grids.

    A grid shows only where values crowd it, and how they spread may be the disease. So a recording
    that shows none gets the coarsest that it could lie on, and not a figure of its own.
    """
    ordered = np.sort(values, axis=1)
    gaps = np.diff(ordered)
    noise = 1e-7 * np.fmin.reduce(np.fmax.reduce(np.abs(ordered), axis=1))  # of arithmetic
    tied = np.pad(gaps <= noise, [(0, 0), (1, 1)])
    gaps = np.where(gaps > noise, gaps, np.inf)
    least, distinct = gaps.min(axis=1), np.isfinite(gaps).sum(axis=1)
    single = np.isfinite(gaps) & (gaps <= ROUNDING * least[:, None])
    crowded = single & (tied[:, :-2] | tied[:, 2:])  # a value at either end recurs
    shown = (2 * crowded.sum(axis=1) > distinct) & (single & tied[:, :-2] & tied[:, 2:]).any(axis=1)
    if not shown.any():
        return None
    own = gaps[shown].mean(axis=1, where=single[shown])
    # One grid need not be even: a cadence has that of its stride. But it is the same for all.
    pooled = np.unique(ordered[~np.isnan(ordered)])
    pooled = pooled[np.diff(pooled, prepend=-np.inf) > noise]
    skips = np.diff(np.searchsorted(pooled, ordered[shown] + noise)) > 1
    is_coarse = skips.mean(axis=1, where=single[shown]) > 0.5
    coarse = np.sort(own[is_coarse])
    alike = np.searchsorted(coarse, coarse * (1 + SAME_RATE)) - np.arange(len(coarse))
    if alike.max(initial=0) < max(FEWEST_ALIKE, SHARE_ALIKE * len(values)):
        return None
    grids = np.append(np.diff(pooled).min(), np.sort(own))
    steps = grids[np.searchsorted(grids[1:], least * ROUNDING, side="right")]
    steps[shown] = own
    return np.where(_lie_on(coarse[0], ordered), np.maximum(steps, coarse[0]), steps)


def _lie_on(step: float, ordered: np.ndarray) -> np.ndarray:
    """Sums of rounded values lie just beside the grid, and a few mended ones anywhere."""
    apart = np.diff(ordered) / step
    judged = apart > BESIDE
    whole = judged & (np.abs(apart - np.rint(apart)) < BESIDE)
    return np.asarray(whole.sum(axis=1) > MOSTLY * judged.sum(axis=1))


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values])
