"""Belief merging, by PS-Merge or by Hamming distance, for any profile of bases in CNF."""

from neurodx.logic.errors import (
    InconsistentBase,
    MergeError,
    OutOfTime,
    TooManyModels,
    Unsatisfiable,
)
from neurodx.logic.merging import Merged, merge, ps_merge

__all__ = [
    "InconsistentBase",
    "MergeError",
    "Merged",
    "OutOfTime",
    "TooManyModels",
    "Unsatisfiable",
    "merge",
    "ps_merge",
]
