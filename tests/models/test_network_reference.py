"""The fast paths against literal layers and a literal training loop."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from neurodx.models.network import MCDropoutClassifier
from neurodx.models.network.architecture import CnnLstm, initial_weights
from neurodx.models.network.training_data import dropout_masks


def ours(name):
    return name.removesuffix("_l0").replace(".", "_")


class Literal(nn.Module):
    """The paper's layers in its order, in float64."""

    def __init__(self, weights):
        super().__init__()
        filters, channels, _ = weights["first_weight"].shape
        classes, units = weights["head_weight"].shape
        self.lstm = nn.LSTM(filters, units, batch_first=True)
        self.first = nn.Conv1d(channels, filters, 3)
        self.second = nn.Conv1d(filters, filters, 3)
        self.head = nn.Linear(units, classes)
        self.load_state_dict(
            {name: torch.tensor(weights[ours(name)]) for name in self.state_dict()}
        )
        self.double()

    def forward(self, segments, masks):
        signal = functional.pad(
            torch.tensor(segments).double(), (max(0, 10 - segments.shape[2]), 0)
        )
        for convolution in self.first, self.second:
            signal = functional.max_pool1d(convolution(signal).relu(), 2, stride=2)
        return self.head(self.lstm(signal.mT)[0][:, -1] * torch.tensor(masks))


def test_the_lstm_starts_with_a_long_memory():
    weights = initial_weights(np.random.default_rng(0), 1, filters=128, units=100, classes=3)
    recurrence = weights["lstm_weight_hh"]
    np.testing.assert_allclose(recurrence.T @ recurrence, np.eye(100), atol=1e-5)
    segments = torch.zeros(2, 1, 192)
    segments[1, 0, 96] = 1
    features = CnnLstm(weights, torch.device("cpu")).trunk(segments)
    assert (features[1] - features[0]).norm() > 1e-4


@pytest.mark.parametrize("length", [1, 9, *range(10, 23), 192])
def test_logits_and_gradients_at_any_length(length, monkeypatch):
    if length % 2:
        monkeypatch.setattr("neurodx.models.network.products.WORTH_A_CALL", 0)
        monkeypatch.setattr("neurodx.models.network.products.quickest_float", lambda: torch.float32)
    random = np.random.default_rng(length)
    channels = 1 + length % 3
    weights = initial_weights(random, channels, filters=12, units=7, classes=4)
    for values in weights.values():
        values += random.normal(0, 0.2, values.shape)
    segments = random.normal(size=(5, channels, length)).astype(np.float32)
    segments[0, :, : length // 2] = 0.5  # A flat stretch makes ties in pooling.
    masks = dropout_masks(random, 5, 7, 0.3)
    fast, literal = CnnLstm(weights, torch.device("cpu")), Literal(weights)
    logits, expected = fast(torch.tensor(segments), torch.tensor(masks)), literal(segments, masks)
    torch.testing.assert_close(logits, expected.float(), atol=5e-5, rtol=0)
    logits.square().sum().backward()
    expected.square().sum().backward()
    for a, b in zip(fast.parameters(), literal.parameters(), strict=True):
        assert (a.grad - b.grad).norm() <= 1e-4 * b.grad.norm()


def test_a_large_lstm_trains_on_nearly_exact_gradients_and_predicts_exactly():
    random = np.random.default_rng(0)
    weights = initial_weights(random, 1, filters=128, units=100, classes=3)
    segments = random.normal(size=(16, 1, 192)).astype(np.float32)
    masks, targets = dropout_masks(random, 16, 100, 0.5), torch.arange(16) % 3
    fast, literal = CnnLstm(weights, torch.device("cpu")), Literal(weights)
    inputs, expected = (torch.tensor(segments), torch.tensor(masks)), literal(segments, masks)
    for logits in fast(*inputs), expected:
        functional.cross_entropy(logits, targets).backward()
    for a, b in zip(fast.parameters(), literal.parameters(), strict=True):
        assert (a.grad - b.grad).norm() <= 0.03 * b.grad.norm()
    with torch.no_grad():
        torch.testing.assert_close(fast(*inputs), expected.float(), atol=5e-5, rtol=0)


def test_a_pass_is_the_whole_network_under_that_mask(accelerator):
    X = np.random.default_rng(0).normal(5, [[1], [30]], (40, 2, 50))
    model = MCDropoutClassifier(max_epochs=3, passes=6, accelerator=accelerator)
    passes, plain = model.fit(X, np.arange(40) % 3).predict_passes_and_plain(X)
    standard = (X - X.mean((0, 2), keepdims=True)) / X.std((0, 2), keepdims=True)
    masks, literal = model._masks(), Literal(model.weights_)
    assert set(masks.flat) == {0, 2}
    assert 0.4 < (masks == 0).mean() < 0.6
    for found, mask in zip([*passes, plain], [*masks, 1.0], strict=True):
        np.testing.assert_allclose(found, literal(standard, mask).softmax(1).detach(), atol=1e-5)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_training_takes_the_steps_of_a_literal_loop(accelerator, noise):
    """Shards and replayed graphs must see new batches and masks, and a short last batch."""
    X, y = np.random.default_rng(0).normal(size=(117, 1, 192)), np.arange(117) % 4 % 3
    settings = {"filters": 6, "units": 5, "learning_rate": 0.01, "class_weight": "balanced"}
    model = MCDropoutClassifier(max_epochs=3, accelerator=accelerator, noise=noise, **settings)
    model.fit(X, y)

    random = np.random.default_rng([model.seed_, 0])
    literal = Literal(initial_weights(random, 1, 6, 5, 3))
    optimizer = torch.optim.Adam(literal.parameters(), 0.01)
    X, weights = (X - X.mean()) / X.std(), torch.tensor(117 / 3 / np.bincount(y))
    history = np.zeros((3, 2))
    for epoch in history:
        order, masks = random.permutation(117), dropout_masks(random, 117, 5, 0.5)
        shifted = X + noise * random.standard_normal((117, 1, 1), np.float32) if noise else X
        for rows in np.split(order, [32, 64, 96]):
            logits, targets = literal(shifted[rows], masks[rows]), torch.tensor(y[rows])
            losses = functional.cross_entropy(logits, targets, weights, reduction="none")
            optimizer.zero_grad()
            losses.mean().backward()
            optimizer.step()
            epoch += losses.sum().item() / 117, (logits.argmax(1) == targets).sum().item() / 117

    tolerance = 1e-4 if accelerator == "cpu" else 2e-3  # cuDNN trains the LSTM in TF32.
    np.testing.assert_allclose(np.transpose(list(model.history_.values())), history, atol=tolerance)
    for name, expected in literal.state_dict().items():
        np.testing.assert_allclose(model.weights_[ours(name)], expected, atol=tolerance)
