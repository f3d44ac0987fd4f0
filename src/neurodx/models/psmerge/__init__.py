"""Classification by PS-Merge: values ─▶ cuts ─▶ bit patterns ─▶ table ─▶ verdicts ─▶ words."""

from neurodx.models.psmerge.binariser import Binariser
from neurodx.models.psmerge.classifiers import PSMergeClassifier, RuleClassifier

__all__ = ["Binariser", "PSMergeClassifier", "RuleClassifier"]
