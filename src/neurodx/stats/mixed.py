"""A mixed model with a random level and slope for each person, fitted to many measures at once.

A person's visits come down to their own least-squares line and what it leaves, so the model is
algebra on 2 × 2 matrices. Those lie along the first axes of each array, and measure × person along
the last. The four variance components are the level's variance, its covariance with the slope, the
slope's variance, and the error's. They are estimated by REML, with Fisher scoring.
"""

from typing import NamedTuple

import numpy as np

from neurodx.stats.differences import FEWEST_PEOPLE, Effect, Spread
from neurodx.stats.summaries import quantiles

CELLS_AT_ONCE = 1 << 13  # measures × people, so that a step's arrays stay in the cache
STEPS, HALVINGS, TOLERANCE = 200, 20, 1e-8
FLOOR = 1e-6  # under the error's variance, as a share of the variance within people
# Component k is roots @ SQUARES[k] @ roots. The roots are a Cholesky factor's three and the
# error's SD, so that no step can leave the possible covariances.
SQUARES = np.zeros((4, 4, 4))
SQUARES[0, 0, 0] = SQUARES[2, 1, 1] = SQUARES[2, 2, 2] = SQUARES[3, 3, 3] = 1
SQUARES[1, 0, 1] = SQUARES[1, 1, 0] = 0.5
OF_COVARIANCE = np.array([[[1, 0], [0, 0]], [[0, 1], [1, 0]], [[0, 0], [0, 1]]])


class Growth(NamedTuple):
    """For each measure. NaN where too few people came twice, or nobody's value moved."""

    slope: Effect
    change: Spread  # of one person's change over the interval that was asked for
    stretch: np.ndarray  # above 1 where that is only a bound: how far it lies from the data's
    people: np.ndarray  # who came at least twice
    slope_errors: np.ndarray  # measure × person: the estimate's error is close to their sum
    change_errors: np.ndarray  # the same for that variance


class _Lines(NamedTuple):
    """Each person's values and design, turned onto their own level and slope."""

    values: np.ndarray  # 2
    design: np.ndarray  # 2 × 2
    known: np.ndarray  # 2: whether they have a level, and a slope
    squares: np.ndarray  # left by their own line
    freedom: np.ndarray  # of those

    def take(self, measures: np.ndarray) -> "_Lines":
        return _Lines(*(each.take(measures, axis=-2) for each in self))


class _State(NamedTuple):
    """The model at some components. Here the measures come first."""

    likelihood: np.ndarray
    slope: np.ndarray
    slope_variance: np.ndarray
    slope_gradient: np.ndarray  # × component: of that variance
    slope_sway: np.ndarray  # × component × component: what errors in those add to it
    slope_errors: np.ndarray  # × person
    scores: np.ndarray  # × component × person
    information: np.ndarray  # × component × component


def growth(
    values: np.ndarray, times: np.ndarray, owners: np.ndarray, interval: float = 1.0
) -> Growth:
    """`values` is measure × visit, with NaN for a gap. A person's visits lie together.

    No person has two visits at one time. One with a single visit tells only of the level.
    """
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    numbers, errors = np.full((6, len(values)), np.nan), np.zeros((2, len(values), len(starts)))
    people, span = np.zeros(len(values), dtype=int), times.std() or 1.0
    at_once = max(CELLS_AT_ONCE // len(starts), 1)
    with np.errstate(all="ignore"):
        for first in range(0, len(values), at_once):
            some = slice(first, first + at_once)
            lines, scale = _lines(values[some], times / span, starts)
            people[some] = lines.known[1].sum(axis=-1)
            usable = np.flatnonzero((people[some] >= FEWEST_PEOPLE) & (scale > 0))
            fit, at = _growth(lines.take(usable), interval / span), first + usable
            rate, square = scale[usable] / span, scale[usable] ** 2
            numbers[:3, at] = fit.slope.value * rate, fit.slope.error * rate, fit.slope.freedom
            numbers[3:, at] = fit.change.variance * square, fit.change.freedom, fit.stretch
            errors[:, at] = fit.slope_errors * rate[:, None], fit.change_errors * square[:, None]
    return Growth(Effect(*numbers[:3]), Spread(*numbers[3:5]), numbers[5], people, *errors)


def _lines(values: np.ndarray, times: np.ndarray, starts: np.ndarray) -> tuple[_Lines, np.ndarray]:
    """In units of the SD within people, which comes second."""
    known, sizes = ~np.isnan(values), np.diff(starts, append=len(times))

    def summed(x: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.where(known, x, 0), starts, axis=1)

    def centred(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Taking off a member first leaves a person's constant values exactly constant."""
        top = np.fmax.reduceat(np.where(known, x, np.nan), starts, axis=1)
        lowered = x - top.repeat(sizes, axis=1)
        means = summed(lowered) / counts
        return np.nan_to_num(top + means), lowered - means.repeat(sizes, axis=1)

    counts = summed(known)
    (middles, t), (levels, y) = centred(times), centred(values)
    reach, within = np.sqrt(summed(t * t)), summed(y * y)
    scale = np.sqrt(within.sum(axis=1) / np.maximum(counts - 1, 0).sum(axis=1))[:, None]
    rises, roots = np.nan_to_num(summed(t * y) / reach), np.sqrt(counts)
    levels -= np.average(levels, axis=1, weights=counts + 1e-300, keepdims=True)
    lines = _Lines(
        values=np.array([roots * levels, rises]) / scale,
        design=np.array([[roots, roots * middles], [np.zeros_like(reach), reach]]),
        known=np.array([counts > 0, counts > 1]),
        squares=np.where(counts > 2, np.maximum(within - rises**2, 0), 0) / scale**2,
        freedom=np.maximum(counts - 2, 0),
    )
    return lines, scale[:, 0]


def _fitted(lines: _Lines) -> tuple[np.ndarray, _State]:
    """The components that REML prefers. Each measure steps until it gains no more."""
    between = (lines.values[0] ** 2).sum(axis=-1) / (lines.design[0, 0] ** 2).sum(axis=-1)
    roots = np.tile([0, 0, 0.4, 0.9], (len(between), 1))
    roots[:, 0] = np.sqrt(between + 0.1)
    state, lengths = _state(lines, _components(roots)), np.ones(len(roots))
    for _ in range(STEPS):
        steps, gains = _newton(roots, state)
        moving = np.flatnonzero((gains > TOLERANCE) & (lengths > 0.5**HALVINGS))
        if not len(moving):
            break
        tried = roots[moving] + lengths[moving, None] * steps[moving]
        there = _state(lines.take(moving), _components(tried))
        # A step that gains far less than it should has overshot.
        wanted = 0.25 * (lengths * gains)[moving]
        better = there.likelihood - state.likelihood[moving] > wanted
        roots[moving[better]] = tried[better]
        for old, new in zip(state, there, strict=True):
            old[moving[better]] = new[better]
        lengths[moving] = np.where(better, 1, lengths[moving] / 2)
    return _components(roots), state


def _components(roots: np.ndarray) -> np.ndarray:
    return np.einsum("mi,kij,mj->mk", roots, SQUARES, roots) + np.array([0, 0, 0, FLOOR])


def _newton(roots: np.ndarray, state: _State) -> tuple[np.ndarray, np.ndarray]:
    """A step uphill for the roots, and the likelihood's rise along it."""
    scores, jacobian = state.scores.sum(axis=-1), 2 * np.einsum("kij,mj->mki", SQUARES, roots)
    gradient = np.einsum("mk,mki->mi", scores, jacobian)
    curvature = jacobian.mT @ state.information @ jacobian - 2 * np.tensordot(scores, SQUARES, 1)
    steps = np.matvec(_pseudoinverse(curvature), gradient)
    return steps, (steps * gradient).sum(axis=-1)


def _pseudoinverse(matrices: np.ndarray) -> np.ndarray:
    """With each curvature taken as positive. Two visits each leave one direction undetermined."""
    scales = np.sqrt(np.abs(matrices.diagonal(axis1=1, axis2=2)))[..., None] + 1e-100
    sizes, directions = np.linalg.eigh(np.nan_to_num(matrices / scales / scales.mT))
    sizes, directions = np.abs(sizes)[:, None], directions / scales
    return np.where(sizes > 1e-10, directions / sizes, 0) @ directions.mT


def _state(lines: _Lines, components: np.ndarray) -> _State:
    design, noise, eye = lines.design, components[:, 3:], np.eye(2)[..., None, None]
    # What a unit of each component adds to a person's covariance. What they lack has variance 1.
    parts = np.einsum("kab,iamp->kibmp", OF_COVARIANCE, design)
    parts = np.concatenate([np.einsum("kibmp,jbmp->kijmp", parts, design), [eye * lines.known]])
    covariance = np.einsum("kijmp,mk->ijmp", parts, components) + eye * ~lines.known
    precision, determinants = _inverted(covariance)

    weights = np.einsum("ijmp,jamp->iamp", precision, design)
    fixed, determinant = _inverted(np.einsum("iamp,ibmp->abm", weights, design))
    shares = np.einsum("iamp,abm->ibmp", weights, fixed)  # of each value in each coefficient
    line = np.einsum("iamp,imp->am", shares, lines.values)
    residuals = lines.values - np.einsum("iamp,am->imp", design, line)
    pulls = np.einsum("ijmp,jmp->imp", precision, residuals)

    deviances = np.log(determinants) + (pulls * residuals).sum(axis=0)
    deviances += lines.freedom * np.log(noise) + lines.squares / noise
    excess = pulls[:, None] * pulls - precision + np.einsum("iamp,jamp->ijmp", shares, weights)
    scores = np.einsum("kijmp,ijmp->mkp", parts, excess)
    scores[:, 3] += lines.squares / noise**2 - lines.freedom / noise
    relative = np.einsum("ijmp,kjlmp->kilmp", precision, parts)
    information = np.einsum("kijmp,ljimp->mkl", relative, relative)
    information[:, 3, 3] += (lines.freedom / noise**2).sum(axis=-1)

    of_slope = shares[:, 1]
    moved = np.einsum("kijmp,jmp->kimp", parts, of_slope)
    absorbed = np.einsum("iamp,kimp->kam", weights, moved)
    sway = np.einsum("kimp,limp->mkl", moved, np.einsum("ijmp,kjmp->kimp", precision, moved))
    sway -= np.einsum("kam,abm,lbm->mkl", absorbed, fixed, absorbed)
    return _State(
        likelihood=-(deviances.sum(axis=-1) + np.log(determinant)) / 2,
        slope=line[1],
        slope_variance=fixed[1, 1],
        slope_gradient=np.einsum("kimp,imp->mk", moved, of_slope),
        slope_sway=sway,
        slope_errors=(of_slope * residuals).sum(axis=0),
        scores=scores / 2,
        information=information / 2,
    )


def _inverted(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    (a, b), (c, d) = matrices
    determinants = a * d - b * c
    return np.array([[d, -b], [-c, a]]) / determinants, determinants


def _growth(lines: _Lines, interval: float) -> Growth:
    """With Kenward and Roger's standard error, and Satterthwaite's degrees of freedom."""
    components, state = _fitted(lines)
    people, inverse = lines.known[1].sum(axis=-1), _pseudoinverse(state.information)
    doubt = inverse / (1 - 1 / people)[:, None, None]  # The slope uses up one of the people.

    def freedom(variance: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        return np.maximum(2 * variance**2 / np.vecdot(gradient, np.matvec(doubt, gradient)), 1)

    variance = state.slope_variance
    error = np.sqrt(variance + 2 * np.maximum((doubt * state.slope_sway).sum(axis=(1, 2)), 0))
    known = _nearest_known(lines, interval)
    # At worst, a shorter change is all noise, and a longer one all a difference in slopes.
    of_change = np.zeros_like(components)
    of_change[:, 2], of_change[:, 3] = known**2, 2
    of_change *= np.maximum(interval / known, 1)[:, None] ** 2
    change = np.vecdot(of_change, components)
    errors = np.vecmat(np.matvec(inverse, of_change), state.scores)
    # That no component may be negative inflates their sum where slopes hardly differ. One step
    # past that bound undoes it, unless the sum is an extrapolation, which few people determine.
    change_freedom = freedom(change, of_change)
    unbounded = np.maximum(change + errors.sum(axis=-1), change / 2)
    change = np.where(change_freedom > people / 2, unbounded, change)
    return Growth(
        Effect(state.slope, error, freedom(variance, state.slope_gradient)),
        Spread(change, change_freedom),
        np.maximum(interval / known, known / interval),
        people,
        state.slope_errors,
        errors - lines.known[0] * errors.mean(axis=-1, where=lines.known[0], keepdims=True),
    )


def _nearest_known(lines: _Lines, interval: float) -> np.ndarray:
    """Without third visits, the variance of a change is known only for the usual intervals."""
    intervals = np.where(lines.known[1], np.sqrt(2) * lines.design[1, 1], np.nan)
    nearest = np.clip(interval, *quantiles(intervals, [0.25, 0.75]))
    return np.where((lines.freedom > 0).sum(axis=-1) >= FEWEST_PEOPLE, interval, nearest)
