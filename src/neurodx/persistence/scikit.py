"""What scikit-learn's estimators hold besides arrays and one another.

Its compiled code follows a tree's indices unchecked, so they are checked on the way in.
"""

from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

TREE = "sklearn.tree._tree.Tree"
NODE_FIELDS = (
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples"),
)
# The classes that are no estimators, and those derived from them.
HELPERS = {
    *("BaseLoss", "BaseLink", "Interval", "TreePredictor", "_CalibratedClassifier", "Kernel"),
    *("BaseCrossValidator", "BaseShuffleSplit", "_RepeatedSplits", "_ImputerTriplet"),
}
# Compiled or without use in prediction. The search tree of neighbours is built anew.
LEFT_OUT = ("_optimizer", "_loss_function_", "closs", "scorer_", "_scorer", "_tree")


def is_own(kind: Any) -> bool:
    return isinstance(kind, type) and kind.__module__.startswith("sklearn.")


def is_trusted(kind: Any) -> bool:
    return is_own(kind) and any(
        base is BaseEstimator or base.__name__ in HELPERS for base in kind.__mro__
    )


def restore(made: Any) -> None:
    """Finish an object that has its fields back."""
    if (method := vars(made).get("_fit_method")) in ("kd_tree", "ball_tree"):
        from sklearn.neighbors import BallTree, KDTree

        kind, metric = KDTree if method == "kd_tree" else BallTree, made.effective_metric_
        made._tree = kind(made._fit_X, made.leaf_size, metric, **made.effective_metric_params_)
    if "X_thresholds_" in vars(made):  # of isotonic regression
        made._build_f(made.X_thresholds_, made.y_thresholds_)
    for trees in vars(made).get("_predictors", ()):  # of gradient boosting with histograms
        for tree in trees:
            tree.__setstate__({})  # It casts the nodes to the installed layout.
            nodes, forks = tree.nodes, np.flatnonzero(tree.nodes["is_leaf"] == 0)
            _check(forks, nodes["left"], nodes["right"], nodes["feature_idx"], made.n_features_in_)
            sets = nodes["bitset_idx"][nodes["is_categorical"] != 0]
            if not len(nodes) or np.any(sets >= len(tree.raw_left_cat_bitsets)):
                raise ValueError("a tree points outside itself")


def fields_of(tree: Any) -> dict[str, Any]:
    """A tree as plain arrays, for its own layout changes between releases."""
    state = tree.__getstate__()
    nodes = {name: state["nodes"][name] for name in NODE_FIELDS}
    return nodes | {"values": state["values"], "depth": tree.max_depth, "columns": tree.n_features}


def tree_of(fields: dict[str, Any]) -> Any:
    size, outputs, classes = fields["values"].shape
    kind, (columns, _, _, *newer), state = _blank(fields["columns"])
    nodes = np.zeros(size, state["nodes"].dtype)
    for name in NODE_FIELDS:
        nodes[name] = fields[name]
    forks = np.flatnonzero(nodes["left_child"] != -1)
    _check(forks, nodes["left_child"], nodes["right_child"], nodes["feature"], columns)
    if not 0 <= fields["depth"] < size:
        raise ValueError("a tree points outside itself")
    tree = kind(columns, np.full(outputs, classes, np.intp), outputs, *newer)
    sizes = {"node_count": size, "max_depth": fields["depth"]}
    tree.__setstate__(state | sizes | {"nodes": nodes, "values": fields["values"]})
    return tree


def _check(
    forks: np.ndarray, left: np.ndarray, right: np.ndarray, feature: np.ndarray, columns: int
) -> None:
    children, read = np.array([left[forks], right[forks]]), feature[forks]
    if np.any((children <= forks) | (children >= len(left)) | (read < 0) | (read >= columns)):
        raise ValueError("a tree points outside itself")


@cache
def _blank(columns: int) -> tuple[Any, ...]:
    """How the installed scikit-learn builds a tree over so many columns of numbers."""
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor().fit(np.zeros((1, columns)), [0]).tree_.__reduce__()
