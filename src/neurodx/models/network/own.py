"""Running a user's module. Its dropout draws from PyTorch's own generator, seeded for the while."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from threading import RLock

import numpy as np
import torch
from torch import Tensor, nn

from neurodx.errors import UserError
from neurodx.models.network.architecture import Weights
from neurodx.models.network.devices import device_for, full_precision, single_threaded

_GENERATOR = RLock()  # All threads of a process share it.


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    with _GENERATOR, torch.random.fork_rng([device] if device.type == "cuda" else []):
        _seed(seed, device)
        yield


def _seed(seed: int, device: torch.device) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


class OwnNetwork(nn.Module):
    """A copy of the module. It takes segment × channel × time, and gives `outputs` columns."""

    def __init__(self, module: nn.Module, outputs: int, flat: bool) -> None:
        super().__init__()
        self.module, self.outputs, self.flat = deepcopy(module).float().cpu(), outputs, flat

    def forward(self, segments: Tensor) -> Tensor:
        found = self._raw(segments).reshape(len(segments), -1)
        if found.shape[1] == 1 and self.outputs == 2:  # the second class's logit alone
            return torch.hstack([torch.zeros_like(found), found])
        return found[:, : self.outputs]  # A task may have only some of the classes.

    def _raw(self, segments: Tensor) -> Tensor:
        return self.module(segments[:, :, 0] if self.flat else segments)

    def start_anew(self) -> None:
        """What it learned before may be of the test subjects. Frozen layers stay as they are."""
        for layer in self.module.modules():
            own = [each.requires_grad for each in layer.parameters(recurse=False)]
            for name in "reset_parameters", "_reset_parameters":
                if own and all(own) and hasattr(layer, name):
                    getattr(layer, name)()
        if not any(each.requires_grad for each in self.parameters()):
            raise UserError(f"{type(self.module).__name__} has no weights to train.")

    @torch.no_grad()
    def check(self, segments: Tensor) -> None:
        name, batch = type(self.module).__name__, segments[[0, -1, 0]]
        given = f"(segments, {batch.shape[1]} features)"
        if not self.flat:
            given = "(segments, {} channels, {} steps)".format(*batch.shape[1:])
        self.eval()
        try:
            found = self._raw(batch)
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise UserError(f"{name} cannot take a batch of shape {given}: {cause}") from error
        is_table = isinstance(found, Tensor) and found.shape[:1] == (3,) and found.ndim <= 2
        width = found[0].numel() if is_table else 0
        if width != 1 if self.outputs == 1 else self.outputs > (2 if width == 1 else width):
            wanted = "an estimate" if self.outputs == 1 else "a logit for each class"
            raise UserError(
                f"{name} must give one tensor of shape (segments, {self.outputs}): {wanted}."
            )
        if width > 1 and found.min() >= 0 and torch.allclose(found.sum(1), found.new_ones(3)):
            raise UserError(f"{name} gives probabilities. Take its softmax out, to give logits.")

    def sample(self) -> None:
        """Dropout is on. Normalisation keeps to what it learned, so segments stay apart."""
        self.train()
        for layer in self.modules():
            if isinstance(layer, nn.modules.batchnorm._NormBase):
                layer.eval()

    def weights(self) -> Weights:
        return {key: each.numpy(force=True).copy() for key, each in self.state_dict().items()}


@torch.no_grad()
def own_passes(
    network: OwnNetwork, weights: Weights, segments: np.ndarray, passes: int, seed: int, gpu: bool
) -> np.ndarray:
    """Outputs as pass × segment × class, and last those with dropout off.

    A batch is one segment under all masks, from the same seed. So its passes are those of the
    same sampled networks, whatever else is predicted with it.
    """
    device = device_for(gpu)
    network.load_state_dict({key: torch.tensor(each) for key, each in weights.items()})
    network, rows = network.to(device), torch.tensor(segments, dtype=torch.float32, device=device)
    found = rows.new_empty(passes + 1, len(rows), network.outputs)
    with seeded(seed, device), single_threaded(), full_precision(in_cudnn=True):
        found[-1] = torch.cat([network.eval()(batch) for batch in rows.split(passes)])
        network.sample()
        for number, segment in enumerate(rows):
            _seed(seed, device)
            found[:-1, number] = network(segment.repeat(passes, 1, 1))
    return (found.softmax(2) if network.outputs > 1 else found).numpy(force=True)
