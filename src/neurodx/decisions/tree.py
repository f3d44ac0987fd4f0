"""The SCA2 paper's rule: a Gini tree over subject features, which can tell its path."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from neurodx.explanation import Condition, Reason, Words

Turn = tuple[int, float, bool]  # a column, its threshold, and whether the value lies above it


class Tree(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        gini = DecisionTreeClassifier(**self.get_params()).fit(X, y)
        self.classes_, self.tree_ = gini.classes_, gini.tree_
        nodes = self.tree_
        self.counts_ = np.rint(nodes.value[:, 0] * nodes.n_node_samples[:, None]).astype(int)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """A leaf's shares, plus one subject spread over all classes: no leaf is a certainty."""
        counts = self.counts_[self._leaf_of(X)] + 1 / len(self.classes_)
        return counts / counts.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def explain(self, X: np.ndarray, words: Words) -> list[Reason]:
        paths = dict(self._leaves())
        reasons = []
        for row, leaf in zip(X, self._leaf_of(X), strict=True):
            sentences = [
                f"The {words.features[column]} is {words.amount(column, row[column])}, "
                f"which is {_side(words, column, threshold, above)}."
                for column, threshold, above in paths[leaf]
            ]
            company = zip(self.counts_[leaf], words.classes, strict=True)
            sentences.append(
                "Of the subjects that the tree learned from, these took the same path: "
                + ", ".join(f"{count} {name}" for count, name in company if count)
                + "."
            )
            conditions = [Condition(column, threshold) for column, threshold, _ in paths[leaf]]
            reasons.append(Reason(tuple(sentences), tuple(conditions)))
        return reasons

    def rules(self, words: Words) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "when": " and ".join(
                    f"{words.features[turn[0]]} is {_side(words, *turn)}" for turn in path
                )
                or "always",
                **self._outcome(leaf, words),
            }
            for leaf, path in self._leaves()
        )

    def nodes(self, words: Words) -> pd.DataFrame:
        """The tree as a table to draw from. A value at most the threshold goes left."""
        tree = self.tree_
        return pd.DataFrame(
            {
                "node": node,
                "feature": words.features[tree.feature[node]] if left >= 0 else None,
                "threshold": tree.threshold[node] if left >= 0 else np.nan,
                "left": left,
                "right": tree.children_right[node],
                **self._outcome(node, words),
            }
            for node, left in enumerate(tree.children_left)
        )

    def _leaf_of(self, X: np.ndarray) -> np.ndarray:
        return self.tree_.apply(np.ascontiguousarray(X, dtype=np.float32))

    def _outcome(self, node: int, words: Words) -> dict[str, str | int]:
        counts = zip(words.classes, self.counts_[node], strict=True)
        answer = words.classes[self.counts_[node].argmax()]
        return {"answer": answer, **{f"subjects {name}": count for name, count in counts}}

    def _leaves(self) -> Iterator[tuple[int, tuple[Turn, ...]]]:
        tree = self.tree_
        waiting: list[tuple[int, tuple[Turn, ...]]] = [(0, ())]
        while waiting:
            node, path = waiting.pop()
            if tree.children_left[node] < 0:
                yield node, path
                continue
            test = int(tree.feature[node]), float(tree.threshold[node])
            waiting.append((tree.children_right[node], (*path, (*test, True))))
            waiting.append((tree.children_left[node], (*path, (*test, False))))


def _side(words: Words, column: int, threshold: float, above: bool) -> str:
    return f"{'above' if above else 'at most'} {words.amount(column, threshold)}"
