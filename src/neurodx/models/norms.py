"""Regression-based norms, and how unusual a row of z-scores is among those of controls."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import orth

from neurodx.stats.summaries import mean

LARGEST = 100  # z-score, as of a measure in which all controls agree
CAP = 10  # on a z-score's part in the deviation: one wild control must not set the scale
LEAST_FREEDOM = 2


@dataclass(frozen=True)
class Norms:
    """Each measure's expected value and spread, by least squares on a design.

    A z-score allows for the error of that expectation, as Crawford and Garthwaite's (2006) does, so
    that it is not too large for a person who is unlike most controls.
    """

    slopes: np.ndarray  # measure × term
    inverses: np.ndarray  # measure × term × term, of the normal equations
    spreads: np.ndarray
    # Spread often grows with age: the slope of each log variance, and its standard error.
    widening: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, design: np.ndarray, age: np.ndarray) -> tuple[Self, np.ndarray]:
        """And each control's z-scores by the others' norms. `age` is standardised, or all 0."""
        plain = cls._fitted(values, design, age, np.zeros((2, 1)))
        if not age.any():
            return plain
        return cls._fitted(values, design, age, _widening(plain[1], age))

    @classmethod
    @np.errstate(all="ignore")
    def _fitted(
        cls, values: np.ndarray, design: np.ndarray, age: np.ndarray, widening: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        known, terms = ~np.isnan(values), design.shape[1]
        weights = known / _variances(age, widening)
        normal = (weights.T @ _products(design)).reshape(-1, terms, terms)
        inverses = np.linalg.pinv(normal, hermitian=True)
        slopes = np.einsum("mij,mj->mi", inverses, (weights * np.nan_to_num(values)).T @ design)
        residuals = (values - design @ slopes.T) * np.sqrt(weights)
        squares, freedom = np.nansum(residuals**2, axis=0), known.sum(axis=0) - terms
        least = 1e-9 * np.fmax.reduce(np.abs(values)) + 1e-300  # rounding errors are no spread
        freedom = np.where(freedom >= LEAST_FREEDOM, freedom, np.nan)
        norms = cls(slopes, inverses, np.maximum(np.sqrt(squares / freedom), least), widening)
        # Leaving one out has a closed form: the externally studentised residual.
        room = 1 - weights * norms._leverages(design)
        residuals /= np.sqrt(np.where(room > 1e-9, room, np.nan))
        others = np.sqrt((squares - residuals**2).clip(0) / (freedom - 1))
        return norms, (residuals / np.maximum(others, least)).clip(-LARGEST, LARGEST)

    def expected(self, design: np.ndarray, age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Person × measure: the mean of such controls, and the SD of a new one about it."""
        variances = _variances(age, self.widening) + self._leverages(design)
        return design @ self.slopes.T, self.spreads * np.sqrt(variances)

    def _leverages(self, design: np.ndarray) -> np.ndarray:
        return _products(design) @ self.inverses.reshape(len(self.inverses), -1).T


def _products(design: np.ndarray) -> np.ndarray:
    return (design[:, :, None] * design[:, None]).reshape(len(design), -1)


def _variances(age: np.ndarray, widening: np.ndarray) -> np.ndarray:
    """Person × measure. Far from the mean age, doubt about the slope counts as more spread.

    More than it adds to the mean variance, for small p-values lie in the tail.
    """
    slopes, errors = widening[:, None] * age[:, None]
    return np.exp((slopes + 1.5 * errors**2).clip(-CAP, CAP))


def _widening(z: np.ndarray, age: np.ndarray) -> np.ndarray:
    """From the z-scores' sizes, which heavy tails disturb less than their squares.

    Each measure's own slope is drawn to that of all, as far as their scatter is only chance.
    """
    sizes = np.abs(z).clip(max=CAP) + 1e-9
    with np.errstate(invalid="ignore"):
        sizes = np.nan_to_num(sizes / mean(sizes.T), nan=1)
    sizes = np.column_stack([sizes.mean(axis=1), sizes])
    slopes = np.zeros(sizes.shape[1])
    for _ in range(4):  # Fisher's scoring, for a gamma regression
        shares = sizes * np.exp(-np.outer(age, slopes))
        shares = shares / shares.mean(axis=0) - 1
        slopes += age @ shares / (age @ age)
    errors = shares.var(axis=0, ddof=2) / (age @ age)
    apart, chance = slopes[1:] - slopes[0], max(errors[1:].mean() - errors[0], 1e-12)
    trust = 1 - chance / max(np.mean(apart**2), chance)
    error = np.sqrt(errors[0] + trust * chance)
    return 2 * np.array([slopes[0] + trust * apart, np.full_like(apart, error)])


class Deviation(NamedTuple):
    """For each person."""

    value: np.ndarray  # in SDs of the controls' own, from their median
    p_value: np.ndarray
    by_pattern: np.ndarray  # the combination of the z-scores is more unusual than their sizes


@dataclass(frozen=True)
class Controls:
    """What it takes to leave out each family of them. All matrices are control × measure."""

    z: np.ndarray  # by the others' norms
    residuals: np.ndarray  # of the design: their products are the correlations
    shares: np.ndarray  # a family's products of these are what it adds to those
    families: np.ndarray

    @classmethod
    def of(cls, z: np.ndarray, design: np.ndarray, families: np.ndarray) -> Self:
        """In an order that does not tell who is who."""
        order = np.argsort(np.nansum(z, axis=1))
        z, basis = z[order], orth(design[order])
        families = pd.factorize(families[order])[0]
        freedom = len(z) - basis.shape[1]
        # By the spread of all controls, with themselves among them.
        inner = np.nan_to_num(z * np.sqrt(freedom / (freedom - 1 + z**2))).clip(-CAP, CAP)
        residuals = inner - basis @ (basis.T @ inner)
        room = 1 - (basis**2).sum(axis=1, keepdims=True)
        shares = residuals / np.sqrt(room.clip(1e-9))
        for who in _relatives(families):
            sizes, axes = np.linalg.eigh(np.eye(len(who)) - basis[who] @ basis[who].T)
            shares[who] = axes / np.sqrt(sizes.clip(1e-9)) @ axes.T @ residuals[who]
        return cls(z, residuals, shares, families)

    def __len__(self) -> int:
        return len(self.z)

    def deviation(self, z: np.ndarray) -> Deviation:
        """The more unusual of two distances: the z-scores' root mean square, and Mahalanobis's.

        A person with gaps is ranked on the measures that they have.
        """
        found = np.full((3, len(z)), np.nan)
        has = ~np.isnan(z) & ~np.isnan(self.z).all(axis=0)
        _, firsts, kinds = np.unique(
            np.packbits(has, axis=1), axis=0, return_index=True, return_inverse=True
        )
        for kind, columns in enumerate(has[firsts]):
            # Those who lack most of these measures would be no match.
            peers = np.isnan(self.z[:, columns]).sum(axis=1) < columns.sum() / 2
            if peers.sum() > LEAST_FREEDOM:
                new, own = self._distances(z[kinds == kind][:, columns], columns)
                found[:, kinds == kind] = _ranked(new, own[:, peers])
        return Deviation(found[0], found[1], found[2] == 1)

    def held_out(self, z: np.ndarray) -> np.ndarray:
        """Each control's deviation from the others, in the order of these, their z-scores."""
        columns = ~np.isnan(self.z).all(axis=0)
        new, own = self._distances(z[:0, columns], columns)
        own = _standardised(new, np.nan_to_num(own))[1].max(axis=0)
        return own[np.argsort(np.argsort(np.nansum(z, axis=1)))]

    @np.errstate(all="ignore")
    def _distances(self, z: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        """Both, squared, of new people and of controls. The correlations are shrunk by half."""
        size, shares = len(self), self.shares[:, columns]
        both = np.vstack([shares, z.clip(-CAP, CAP)])
        solved = _solved(self.residuals[:, columns] / np.sqrt(size), both)
        joint = (solved * both).sum(axis=1)
        joint[:size] /= 1 - joint[:size] / size  # Sherman and Morrison take one control out
        for who in _relatives(self.families):
            block = solved[who] @ shares[who].T
            joint[who] = np.diag(np.linalg.solve(np.eye(len(who)) - block / size, block))
        squares = mean(np.vstack([self.z[:, columns], z]).clip(-CAP, CAP) ** 2)
        joint = squares * np.nan_to_num(joint / (both**2).sum(axis=1))
        return np.split(np.array([squares, joint]), [size], axis=1)[::-1]


def _relatives(families: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(families == each) for each in np.flatnonzero(np.bincount(families) > 1)]


def _solved(factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """rows · (I + factorᵀ factor)⁻¹, by the smaller side of the factor."""
    size, width = factor.shape
    if width <= size:
        return np.linalg.solve(np.eye(width) + factor.T @ factor, rows.T).T
    return rows - np.linalg.solve(np.eye(size) + factor @ factor.T, factor @ rows.T).T @ factor


def p_values(new: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The share of controls who deviate as much. The new person counts as one of them."""
    return (1 + len(own) - np.sort(own).searchsorted(new - 1e-9)) / (1 + len(own))


def _ranked(new: np.ndarray, own: np.ndarray) -> list[np.ndarray]:
    new, own = _standardised(new, own)
    return [new.max(axis=0), p_values(new.max(axis=0), own.max(axis=0)), new.argmax(axis=0)]


def _standardised(new: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    new, own = np.log(new + 1e-9), np.log(own + 1e-9)
    size, middle = own.shape[1], np.median(own, axis=1)[:, None]
    squares = (own - own.mean(axis=1, keepdims=True)) ** 2
    total = squares.sum(axis=1, keepdims=True)
    # A new person has no part in the spread that they are measured by, and so a control has none.
    others = (total - squares * size / (size - 1)).clip(0) / (size - 2)
    new = (new - middle) / np.sqrt(total / (size - 1) + 1e-18)
    return new, (own - middle) / np.sqrt(others + 1e-18)
