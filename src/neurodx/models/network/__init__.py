"""The CNN-LSTM with Monte Carlo dropout. PyTorch is imported at the first fit or prediction.

On a CPU each batch is cut into fixed shards, each run on one thread, and their gradients are added
in order, so the number of threads changes no bit. On a GPU a step is a CUDA graph, and several
networks replay theirs at once, each on its own stream. Training may use TF32; prediction does not.
"""

from neurodx.models.network.heads import MCDropoutClassifier, MCDropoutRegressor

__all__ = ["MCDropoutClassifier", "MCDropoutRegressor"]
