"""The merged base, held as a table of patterns and not as a list of 2^n models.

A training record is the clause "pattern → class". A model (pattern, class) breaks only the
clauses with its own pattern and another class, so a pattern's counts settle its best class.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from neurodx.models.psmerge.patterns import distances, distinct

TOLERANCE = 1e-11  # weights that differ only by rounding are a tie


@dataclass(frozen=True, eq=False)
class Table:
    patterns: np.ndarray  # pattern × word, sorted
    support: np.ndarray  # pattern × class: the weight of the bases
    records: np.ndarray  # pattern × class
    subjects: np.ndarray  # pattern × class
    variance: np.ndarray  # per pattern: the squared weights of its independent sources, summed
    grouped: bool  # some subject gave several records
    least_dissent: float  # the weight of the clauses that the merged base's models break
    nearness: float = 0.0  # what a record's weight keeps for a pattern, with each bit that differs

    @classmethod
    def count(
        cls,
        packed: np.ndarray,
        width: int,
        codes: np.ndarray,
        class_weights: np.ndarray,
        repeats: np.ndarray,
        owners: np.ndarray | None,
        nearness: float = 0.0,
    ) -> Self:
        """Count records of `width` bits. `codes` and `owners` number classes and subjects."""
        patterns, places = distinct(packed)
        size, classes = len(patterns), len(class_weights)
        cells = places * classes + codes

        def tally(cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(cells, weights, size * classes).reshape(size, classes)

        records, repeated = tally(cells), tally(cells, repeats)
        support = repeated * class_weights
        subjects, variance, grouped = records, repeated @ class_weights**2, False
        if owners is not None and np.bincount(owners).max() > 1:
            people, grouped = owners.max() + 1, True
            subjects = tally(np.unique(cells * people + owners) // people)
            sources, source = np.unique(places * people + owners, return_inverse=True)
            weights = np.bincount(source, repeats * class_weights[codes])
            variance = np.bincount(sources // people, weights**2)
        if nearness:
            shares = nearness ** distances(patterns, patterns)
            support = shares @ support
            sources = np.arange(len(codes)) if owners is None else owners
            by_source = csr_array((repeats * class_weights[codes], (places, sources)))
            variance = ((shares @ (by_source @ by_source.T)) * shares).sum(axis=1)
        # A pattern that no record has is a model that breaks nothing.
        least = float(dissent(support).min()) if size == 2**width else 0.0
        return cls(patterns, support, records, subjects, variance, grouped, least, nearness)


def dissent(support: np.ndarray) -> np.ndarray:
    """The weight against each row's best class."""
    return np.sort(support, axis=1)[:, :-1].sum(axis=1)


def leaders(support: np.ndarray) -> np.ndarray:
    """Marks the classes that share each row's greatest support."""
    return support >= support.max(axis=1, keepdims=True) * (1 - TOLERANCE)
