"""The recommended model: even scales ─▶ kernel ridges and extra trees ─▶ their mean."""

from neurodx.models.ensemble.classifier import EnsembleClassifier

__all__ = ["EnsembleClassifier"]
