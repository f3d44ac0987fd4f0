"""The recommended model: a scaler ─▶ kernel ridges and extra trees ─▶ their mean."""

from neurodx.models.ensemble.classifier import EnsembleClassifier

__all__ = ["EnsembleClassifier"]
