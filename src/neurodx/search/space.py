"""A search space: for each setting, its choices or its range."""

from collections.abc import Iterator
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from neurodx.errors import UserError

Space = dict[str, BaseDistribution]


def space_of(tree: dict[str, Any]) -> Space:
    """From nested settings whose leaves are lists of choices, or `{low, high, log, step}`."""
    return dict(_leaves(tree, ""))


def _leaves(tree: dict[str, Any], prefix: str) -> Iterator[tuple[str, BaseDistribution]]:
    for name, node in tree.items():
        if isinstance(node, dict) and not {"low", "high"} & set(node):
            yield from _leaves(node, f"{prefix}{name}.")
        elif node is not None:
            yield f"{prefix}{name}", _distribution(f"{prefix}{name}", node)


def _distribution(key: str, node: Any) -> BaseDistribution:
    try:
        if isinstance(node, list):
            return CategoricalDistribution(node)
        whole = isinstance(node["low"], int) and isinstance(node["high"], int)
        return (IntDistribution if whole else FloatDistribution)(**node)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"search.{key}={node} cannot be searched ({error}). "
            "Give a list of choices, or low and high, with log or step if you like."
        ) from error
