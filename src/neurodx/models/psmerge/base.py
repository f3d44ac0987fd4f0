"""All that the classifiers share once their input is bits."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import digamma, entr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from neurodx.errors import UserError
from neurodx.explanation import UNDECIDED, Reason, Words
from neurodx.models.psmerge import checks
from neurodx.models.psmerge.cuts import Cuts
from neurodx.models.psmerge.flips import smallest_flips
from neurodx.models.psmerge.patterns import pack
from neurodx.models.psmerge.table import Table
from neurodx.models.psmerge.verdicts import STEPS, TIE_RULES, Verdicts, decide
from neurodx.models.psmerge.wording import Wording


class MergingClassifier(ClassifierMixin, BaseEstimator, ABC):
    ties: str
    classes_: np.ndarray
    cuts_: Cuts
    binary_: np.ndarray  # per feature of `cuts_`: it came as 0 and 1, so has no threshold to tell
    spread_: np.ndarray  # per feature of `cuts_`: the unit in which changes are compared
    nearness_ = 0.0  # as in `Table`; in the paper a record speaks for its own pattern alone

    @abstractmethod
    def _values(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        """X, checked."""

    def _bits(self, values: np.ndarray) -> np.ndarray:
        return self.cuts_.encode(self.cuts_.levels(values))

    def _merge(
        self,
        values: np.ndarray,
        codes: np.ndarray,
        class_weights: np.ndarray,
        repeats: np.ndarray,
        groups: ArrayLike | None,
    ) -> None:
        checks.one_of("ties", self.ties, TIE_RULES)
        if self.ties == "abstain" and self._no_answer() in self.classes_.tolist():
            raise UserError(f"{self._no_answer()!r} stands for abstaining. Rename that class.")
        kept = np.flatnonzero(repeats * class_weights[codes])
        if not len(kept):
            raise UserError("Every record has a weight of zero. Give some a positive weight.")
        owners = None if groups is None else checks.numbered("groups", groups, len(codes))[0][kept]
        bits = self._bits(values)
        records = pack(bits)[kept], bits.shape[1], codes[kept], class_weights, repeats[kept]
        self.table_ = Table.count(*records, owners, self.nearness_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._labels(self._verdicts(X).answer)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The support, smoothed: the mean of its Dirichlet posterior."""
        alpha = self._verdicts(X).posterior()
        return alpha / alpha.sum(axis=1, keepdims=True)

    def predict_uncertainty(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Data uncertainty (expected entropy) and model uncertainty (mutual information), bits."""
        alpha = self._verdicts(X).posterior()
        total = alpha.sum(axis=1, keepdims=True)
        data = (alpha / total * (digamma(total + 1) - digamma(alpha + 1))).sum(axis=1)
        return data / np.log(2), (entr(alpha / total).sum(axis=1) - data) / np.log(2)

    def decisions(self, X: ArrayLike) -> pd.DataFrame:
        """Per record: the prediction, the step that decided it, and each class's support.

        `distance` is the number of bits between the record and the patterns that the support
        comes from: 0 for its own pattern.
        """
        verdicts = self._verdicts(X)
        return pd.DataFrame(
            {
                "prediction": self._labels(verdicts.answer),
                "step": np.array(STEPS)[verdicts.step],
                "distance": verdicts.distance,
                **{f"support_{c}": verdicts.support[:, k] for k, c in enumerate(self.classes_)},
            }
        )

    def explain(self, X: ArrayLike, words: Words | None = None) -> list[Reason]:
        """Per record: what was high and low, who looked like that, and what would flip it."""
        wording, values = self._wording(words), self._values(X)
        verdicts = decide(self.table_, pack(self._bits(values)), self.ties)
        flips = smallest_flips(self.table_, self.cuts_, self.ties, values, self.spread_)
        rows = zip(values[:, self.cuts_.features], self.cuts_.levels(values), flips, strict=True)
        return [wording.reason(verdicts.take(row), *each) for row, each in enumerate(rows)]

    def rules(self, words: Words | None = None) -> pd.DataFrame:
        """The whole model: a row for each pattern seen in training, the commonest first."""
        return self._wording(words).rules(decide(self.table_, self.table_.patterns, self.ties))

    def print_rules(self, words: Words | None = None) -> None:
        print(self.rules(words).to_string(index=False))

    def _verdicts(self, X: ArrayLike) -> Verdicts:
        check_is_fitted(self, "table_")
        return decide(self.table_, pack(self._bits(self._values(X))), self.ties)

    def _wording(self, words: Words | None) -> Wording:
        check_is_fitted(self, "table_")
        features, classes = checks.column_names(self), tuple(map(str, self.classes_))
        words = words or Words(features, ("",) * len(features), classes)
        if (len(words.features), len(words.classes)) != (len(features), len(classes)):
            raise UserError(f"Give words for {len(features)} features and {len(classes)} classes.")
        return Wording(words, self.table_, self.cuts_, self.binary_, self.ties)

    def _no_answer(self) -> int | str:
        return -1 if self.classes_.dtype.kind in "iufb" else UNDECIDED

    def _labels(self, answers: np.ndarray) -> np.ndarray:
        if self.ties == "abstain":
            return np.array([*self.classes_.tolist(), self._no_answer()])[answers]
        return self.classes_[answers]
