"""A text column as features: `sex=F` and `sex=M`, each 1 or 0. Their names are the whole code."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from neurodx.data.files.names import as_labels
from neurodx.errors import UserError

MOST_KINDS = 20


def kinds_in(cells: pd.Series, subjects: int, place: str) -> list[str]:
    """A value that few people share would put a name or a remark into the model."""
    kinds = sorted(set(as_labels(cells).categories) - {""}, key=str.casefold)
    if len(kinds) > min(MOST_KINDS, max(subjects / 2, 3)):
        raise UserError(
            f"{place}: the text column '{cells.name}' has {len(kinds):,} values, too many to "
            "learn from. Group them into a few, or take it out of data.keep and data.features."
        )
    return kinds


def flags(cells: pd.Series, kinds: Sequence[str]) -> dict[str, np.ndarray]:
    """A value that is none of these kinds is a gap."""
    values = as_labels(cells)
    places = pd.Index([kind.casefold() for kind in kinds]).get_indexer(
        [value.casefold() for value in values.categories]
    )[values.codes]
    return {
        f"{cells.name}={kind}": np.where(places < 0, np.nan, places == at)
        for at, kind in enumerate(kinds)
    }
