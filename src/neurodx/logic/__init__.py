"""The PS-Merge belief merging operator, for any profile of bases in CNF."""

from neurodx.logic.errors import MergeError, OutOfTime, TooManyModels, Unsatisfiable
from neurodx.logic.merge import Merged, ps_merge

__all__ = ["MergeError", "Merged", "OutOfTime", "TooManyModels", "Unsatisfiable", "ps_merge"]
