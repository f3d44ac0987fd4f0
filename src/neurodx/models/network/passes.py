"""All passes for the price of one: dropout follows the trunk, which therefore runs once."""

import numpy as np
import torch

from neurodx.models.network.architecture import CnnLstm, Weights


@torch.inference_mode()
def run_passes(
    weights: Weights,
    segments: np.ndarray,
    standard: tuple[np.ndarray, np.ndarray],
    masks: np.ndarray,
    mean: bool,
    on_gpu: bool,
) -> np.ndarray:
    network = CnnLstm(weights, "cpu")
    heads = torch.from_numpy(masks)[:, None] * network.head.weight
    parts = []
    for start in range(0, len(segments), 64):
        chunk = (segments[start : start + 64] - standard[0]) / standard[1]
        features = network.trunk(torch.from_numpy(chunk).float())
        passes = (heads @ features.T + network.head.bias[:, None]).softmax(1).mT
        parts.append(passes.mean(0, keepdim=True) if mean else passes)
    return torch.cat(parts, 1).numpy()
