"""One network in training: its batches, gradients, history and stopping."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchmetrics import MeanMetric
from torchmetrics.functional.classification import multiclass_accuracy

from neurodx.errors import UserError
from neurodx.models.network.architecture import CnnLstm, Weights, initial_weights
from neurodx.models.network.devices import chunk_size, device_for
from neurodx.models.network.own import OwnNetwork
from neurodx.models.network.training_data import TrainingData, dropout_masks

History = dict[str, list[float]]


class TrainingState(ABC):
    """Its tensors never move, so that a CUDA graph can replay a step on new rows and masks."""

    def __init__(self, data: TrainingData) -> None:
        self.data, self.settings = data, data.settings
        self.device = device = device_for(data.on_gpu)
        count, channels, _ = data.segments.shape
        self.segments = torch.as_tensor(data.segments, device=device)
        self.network = self._network()
        self.best: Weights = {}
        self.parameters = [each for each in self.network.parameters() if each.requires_grad]
        rate = float(self.settings["learning_rate"])
        self.optimizer = torch.optim.Adam(self.parameters, rate, fused=True, capturable=data.on_gpu)
        self.targets = torch.as_tensor(data.head.targets, device=device)
        self.weights = torch.as_tensor(data.head.weights, device=device)
        self.offsets = self.segments.new_zeros(count, channels, 1)
        self.logits = self.segments.new_zeros(count, data.head.outputs)
        self.history: History = {}
        self.finished = False

    @abstractmethod
    def _network(self) -> CnnLstm | OwnNetwork: ...

    @abstractmethod
    def _batches(self, order: Tensor) -> Sequence[Tensor]: ...

    @abstractmethod
    def _sampled(self, segments: Tensor, rows: Tensor) -> Tensor:
        """The outputs with dropout on."""

    def start_epoch(self) -> Sequence[Tensor]:
        """Draw what is random of each segment, and return the rows of each batch."""
        random = self.data.random
        order = random.permutation(np.flatnonzero(~self.data.held_out))
        batches = self._batches(torch.as_tensor(order, device=self.device))
        if noise := self.settings["noise"]:
            offsets = noise * random.standard_normal(self.offsets.shape, np.float32)
            self.offsets.copy_(torch.from_numpy(offsets))
        return batches

    @torch.enable_grad()
    def gradients(self, rows: Tensor, batch_size: int) -> Sequence[Tensor]:
        """The share of these rows in the gradient of their batch's mean loss."""
        segments = self.segments.index_select(0, rows)
        if self.settings["noise"]:
            segments += self.offsets[rows]
        logits = self._sampled(segments, rows)
        self.logits.index_copy_(0, rows, logits.detach())
        loss = _losses(logits, self.targets, self.weights / batch_size, rows).sum()
        return torch.autograd.grad(loss, self.parameters, materialize_grads=True)

    def update(self, gradients: Sequence[Tensor]) -> None:
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()  # Fused Adam reads memory in order.
        self.optimizer.step()

    @torch.no_grad()
    def end_epoch(self) -> None:
        held_out, patience = self.data.held_out, self.settings["patience"]
        losses = self._record("train", ~held_out)
        if patience:
            self.network.eval()
            unseen = torch.as_tensor(np.flatnonzero(held_out), device=self.device)
            for rows in unseen.split(chunk_size(self.device, self.segments.shape[2])):
                self.logits[rows] = self.network(self.segments[rows])
            losses = self._record("validation", held_out)
            since_best = len(losses) - 1 - np.argmin(losses)
            if since_best == 0:
                self.best = self.network.weights()
            self.finished = since_best >= patience
        self.finished |= len(losses) == self.settings["max_epochs"]

    def outcome(self) -> tuple[Weights, History]:
        weights = self.best if self.settings["patience"] else self.network.weights()
        if not all(np.isfinite(values).all() for values in weights.values()):
            raise self._diverged()
        return weights, self.history

    def _record(self, part: str, chosen: np.ndarray) -> list[float]:
        """Add this epoch's loss and accuracy to the history, and return all losses so far."""
        logits = torch.from_numpy(self.logits.numpy(force=True)[chosen])
        targets, weights = map(torch.from_numpy, self.data.head[1:])
        rows = torch.from_numpy(np.flatnonzero(chosen))
        loss = MeanMetric(nan_strategy="disable")
        loss.update(_losses(logits, targets, weights, rows))
        scores, classes = {"loss": loss.compute()}, self.data.head.outputs
        if classes > 1:
            scores["accuracy"] = multiclass_accuracy(
                logits, targets[rows], classes, "micro", validate_args=False
            )
        for name, value in scores.items():
            self.history.setdefault(f"{part}/{name}", []).append(value.item())
        losses = self.history[f"{part}/loss"]
        if not math.isfinite(losses[-1]):
            raise self._diverged()
        return losses

    def _diverged(self) -> UserError:
        return UserError(
            f"Training failed in epoch {len(self.history['train/loss'])}: the loss became NaN or "
            f"infinite. Lower the network's learning_rate (now {self.settings['learning_rate']})."
        )


class CnnLstmState(TrainingState):
    def _network(self) -> CnnLstm:
        count, channels, _ = self.segments.shape
        filters, units = self.settings["filters"], self.settings["units"]
        self.masks = self.segments.new_empty(count, units)
        random, outputs = self.data.random, self.data.head.outputs
        return CnnLstm(initial_weights(random, channels, filters, units, outputs), self.device)

    def _batches(self, order: Tensor) -> Sequence[Tensor]:
        count, units = self.masks.shape
        masks = dropout_masks(self.data.random, count, units, self.settings["dropout"])
        self.masks.copy_(torch.from_numpy(masks))
        return order.split(int(self.settings["batch_size"]))

    def _sampled(self, segments: Tensor, rows: Tensor) -> Tensor:
        return self.network(segments, self.masks[rows])


class OwnState(TrainingState):
    """Of a user's module. PyTorch's generator is seeded around it."""

    def _network(self) -> OwnNetwork:
        network = OwnNetwork(self.settings["module"], self.data.head.outputs, self.data.flat)
        network.start_anew()
        network.to(self.device).check(self.segments)
        return network

    def _batches(self, order: Tensor) -> Sequence[Tensor]:
        """Of even sizes, for batch normalisation cannot take a last batch of one."""
        self.network.train()
        return order.tensor_split(math.ceil(len(order) / self.settings["batch_size"]))

    def _sampled(self, segments: Tensor, rows: Tensor) -> Tensor:
        return self.network(segments)


def _losses(outputs: Tensor, targets: Tensor, weights: Tensor, rows: Tensor) -> Tensor:
    """Of these rows' outputs. The targets and weights are those of the whole `Head`."""
    if outputs.shape[1] > 1:
        return functional.cross_entropy(outputs, targets[rows], weights, reduction="none")
    return weights[rows] * functional.huber_loss(outputs[:, 0], targets[rows], reduction="none")
