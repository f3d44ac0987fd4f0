"""PS-Merge as scikit-learn classifiers: one for bits, one for continuous features."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from neurodx.errors import UserError
from neurodx.models.psmerge import checks
from neurodx.models.psmerge.base import MergingClassifier
from neurodx.models.psmerge.cuts import Cuts
from neurodx.models.psmerge.thresholds import chi_square, find_thresholds
from neurodx.models.weights import ClassWeight, class_weights


class PSMergeClassifier(MergingClassifier):
    """Merge the training records as belief bases, "these bits → this class". X holds 0 and 1.

    Parameters
    ----------
    ties : str
        What settles a tie or a pattern never seen. "nearest" asks the nearest seen patterns;
        "last" is the paper's rule, the last tied class; "abstain" answers -1 or "undecided".
    class_weight : None, "balanced" or dict
        The weight of each class's bases.

    Examples
    --------
    >>> model = PSMergeClassifier().fit([[0, 0], [0, 1], [1, 1]], ["control", "pd", "pd"])
    >>> model.predict([[0, 1]]).tolist()
    ['pd']
    """

    def __init__(self, ties: str = "nearest", class_weight: ClassWeight = None) -> None:
        self.ties = ties
        self.class_weight = class_weight

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """`groups` names each record's subject. They are counted, and never kept."""
        bits = self._values(X, reset=True)
        rows, width = bits.shape
        self.classes_, codes = checks.labels(y, rows)
        repeats = checks.repeats(sample_weight, rows)
        weights = class_weights(self.class_weight, self.classes_, codes, repeats)
        self.cuts_ = Cuts.at(np.arange(width), np.full(width, 0.5))
        self.binary_, self.spread_ = np.ones(width, dtype=bool), np.ones(width)
        self._merge(bits, codes, weights, repeats, groups)
        return self

    def _values(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        return checks.binary(self, X, reset)

    def _bits(self, values: np.ndarray) -> np.ndarray:
        return values


class RuleClassifier(MergingClassifier):
    """PS-Merge on continuous features: binarise, select, merge; explained in the features' units.

    thresholds, bins, encoding: as for `Binariser`.
    select: keep this many (column, threshold) conditions, by chi-square; None keeps all.
    ties, class_weight: as for `PSMergeClassifier`. The weights hold for every stage.
    """

    def __init__(
        self,
        thresholds: str = "mean",
        bins: int = 2,
        encoding: str = "thermometer",
        select: int | None = None,
        ties: str = "nearest",
        class_weight: ClassWeight = None,
    ) -> None:
        self.thresholds = thresholds
        self.bins = bins
        self.encoding = encoding
        self.select = select
        self.ties = ties
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each record's subject. They are counted, and never kept."""
        checks.binarising(self.thresholds, self.bins, self.encoding)
        if self.select is not None and not (isinstance(self.select, Integral) and self.select > 0):
            raise UserError(f"select={self.select!r} cannot be used. Give 1 or more, or null.")
        values = self._values(X, reset=True)
        self.classes_, codes = checks.labels(y, len(values))
        weights = class_weights(self.class_weight, self.classes_, codes)
        conditions = self._conditions(values, checks.votes(codes, weights), groups)
        self.cuts_ = Cuts.at(*conditions, onehot=self.encoding == "onehot")
        used = values[:, self.cuts_.features]
        self.binary_ = ((used == 0) | (used == 1)).all(axis=0)
        spread = np.abs(used - used.mean(axis=0)).mean(axis=0)
        self.spread_ = np.where(spread > 0, spread, 1)
        self._merge(values, codes, weights, np.ones(len(values)), groups)
        return self

    def _conditions(
        self, X: np.ndarray, votes: np.ndarray, groups: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (columns, thresholds) that the rules are made of; a subclass may pick others.

        `votes` is record × class: each record's weight under its own class, and 0 elsewhere.
        """
        columns, thresholds = find_thresholds(X, self.thresholds, self.bins, votes)
        bits = X[:, columns] > thresholds
        kept = np.flatnonzero(bits.any(axis=0)) if bits.any() else np.array([0])
        if self.select is not None:
            # Rounded, so that equal scores stay equal in any order of the classes.
            scores = chi_square(bits[:, kept], votes / votes.sum()).round(11)
            kept = kept[np.argsort(-scores, kind="stable")[: self.select]]
        return columns[kept], thresholds[kept]

    def _values(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        return checks.continuous(self, X, reset)
