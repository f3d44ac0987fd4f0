"""A scikit-learn tree as plain arrays, for its own layout changes between releases."""

from functools import cache
from typing import Any

import numpy as np

KIND = "sklearn.tree._tree.Tree"
NODE_FIELDS = (
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples"),
)


def fields_of(tree: Any) -> dict[str, Any]:
    state = tree.__getstate__()
    nodes = {name: state["nodes"][name] for name in NODE_FIELDS}
    return nodes | {"values": state["values"], "depth": tree.max_depth, "columns": tree.n_features}


def tree_of(fields: dict[str, Any]) -> Any:
    """scikit-learn follows a tree's indices unchecked, so they are checked here."""
    size, outputs, classes = fields["values"].shape
    kind, (columns, _, _, *newer), state = _blank(fields["columns"])
    nodes = np.zeros(size, state["nodes"].dtype)
    for name in NODE_FIELDS:
        nodes[name] = fields[name]
    forks = np.flatnonzero(nodes["left_child"] != -1)
    children = np.array([nodes["left_child"][forks], nodes["right_child"][forks]])
    features = nodes["feature"][forks]
    if not (
        0 <= fields["depth"] < size
        and np.all((children > forks) & (children < size))
        and np.all((features >= 0) & (features < columns))
    ):
        raise ValueError("a tree points outside itself")
    tree = kind(columns, np.full(outputs, classes, np.intp), outputs, *newer)
    sizes = {"node_count": size, "max_depth": fields["depth"]}
    tree.__setstate__(state | sizes | {"nodes": nodes, "values": fields["values"]})
    return tree


@cache
def _blank(columns: int) -> tuple[Any, ...]:
    """How the installed scikit-learn builds a tree over so many columns of numbers."""
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor().fit(np.zeros((1, columns)), [0]).tree_.__reduce__()
