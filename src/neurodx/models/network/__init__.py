"""The CNN-LSTM with Monte Carlo dropout. PyTorch is imported at the first fit or prediction."""

from neurodx.models.network.classifier import MCDropoutClassifier

__all__ = ["MCDropoutClassifier"]
