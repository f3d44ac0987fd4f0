"""A user's `torch.nn.Module`, with nothing around it."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch.nn import functional

import neurodx
from neurodx.errors import UserError
from neurodx.models.network import MCDropoutClassifier, MCDropoutRegressor
from neurodx.persistence.codec import decode, encode


class Net(nn.Module):
    def __init__(self, channels=2, classes=3):
        super().__init__()
        self.first = nn.Sequential(nn.Conv1d(channels, 6, 3), nn.BatchNorm1d(6), nn.ReLU())
        self.gru, self.head = nn.GRU(6, 6, batch_first=True), nn.Linear(6, classes)
        self.activation = functional.gelu

    def forward(self, x):
        state = self.activation(self.gru(self.first(x)[:, :, ::8].mT)[0].mean(1))
        return self.head(functional.dropout(state, 0.3, self.training))


def dense(features, outputs, *last):
    layers = nn.Linear(features, 16), nn.ReLU(), nn.Dropout(0.2), nn.Linear(16, outputs)
    return nn.Sequential(*layers, *last)


def series(count, seed):
    y = np.arange(count) % 3
    return np.random.default_rng(seed).normal(y[:, None, None], 0.5, (count, 2, 16)), y


def fitted(module, accelerator, **settings):
    settings = {"max_epochs": 10, "learning_rate": 0.05, "passes": 8} | settings
    network = MCDropoutClassifier(module=module, accelerator=accelerator, **settings)
    return network.fit(*series(65, 0))  # A last batch of 32 would have one segment.


def test_it_learns_and_its_passes_differ_but_not_by_company(accelerator):
    network, (X, y) = fitted(Net(), accelerator, patience=20), series(30, 1)
    assert network.score(X, y) > 0.9
    passes, plain = network.predict_passes_and_plain(X)
    assert passes.shape == (8, 30, 3) and passes.std(axis=0).min() > 0
    np.testing.assert_allclose(network.predict_passes(X[7:8]), passes[:, 7:8], atol=1e-5)
    own = Net().eval()
    own.load_state_dict({k[7:]: torch.tensor(v) for k, v in network.weights_.items()})
    expected = own(torch.tensor((X - network.mean_) / network.scale_).float()).softmax(1)
    np.testing.assert_allclose(plain, expected.detach(), atol=1e-4)


def test_the_seed_alone_gives_the_weights_and_frozen_ones_stay():
    mine, other = Net(), Net()
    for module in mine, other:
        nn.init.ones_(module.first[0].requires_grad_(False).weight)
        nn.init.zeros_(module.first[0].bias)
    before, random = mine.head.weight.clone(), torch.get_rng_state()
    first, second = (fitted(each, "cpu", max_epochs=1).weights_ for each in (mine, other))
    np.testing.assert_equal(first, second)
    assert (first["module.first.0.weight"] == 1).all()
    assert torch.equal(mine.head.weight, before) and torch.equal(torch.get_rng_state(), random)


def test_it_is_scored_saved_and_loaded_only_with_trust(tmp_path):
    cohort = neurodx.read("simulated", kind="gait", subjects=16)
    mine = neurodx.SubjectClassifier(model=Net(len(cohort.features), 4), inner_folds=2)
    method = mine.method()
    quick = method.model.set_params(max_epochs=1, passes=3)
    assert type(method.view).__name__ == "Windows" and mine.method_name() == "Net"
    mine.set_params(model=quick, coverage=None, calibrate=False, check_input=False)
    results = neurodx.cross_validate(mine, cohort, k=2, repeats=1, processes=1)
    assert (results.subjects["model_uncertainty"] > 0).all()
    assert next(iter(results.summary["methods_described"].values()))["model"]["name"] == "Net"
    results.classifier.save(tmp_path / "model")
    with pytest.raises(UserError, match=r"trust=\[.*Net\]"):
        neurodx.load(tmp_path / "model")
    few = cohort.take(np.arange(16) < 2)
    loaded = neurodx.load(tmp_path / "model", trust=[Net])
    pd.testing.assert_frame_equal(loaded.predict(few), results.classifier.predict(few))


def test_dense_layers_get_rows_on_one_scale_and_load_without_trust(accelerator):
    X = np.random.default_rng(0).normal(0, [1e-3, 1e3], (200, 2))
    settings = {"max_epochs": 8, "learning_rate": 0.03, "passes": 10, "accelerator": accelerator}
    for kind, y in (MCDropoutClassifier, X[:, 0] > 0), (MCDropoutRegressor, 50 + 1e4 * X[:, 0]):
        network, arrays = kind(module=dense(2, 1), **settings).fit(X[:150], y[:150]), {}
        assert decode(encode(network, arrays), arrays).score(X[150:], y[150:]) > 0.85


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (Net(channels=5), r"Net cannot take a batch of shape \(segments, 2 channels, 16 steps\)"),
        (Net(classes=2), r"shape \(segments, 3\): a logit for each class"),
        (nn.Sequential(nn.Flatten(), dense(32, 3, nn.Softmax(1))), "Take its softmax out"),
        (nn.Flatten(), "no weights"),
        (Net, "an instance of torch.nn.Module"),
    ],
)
def test_a_module_that_does_not_fit_is_told_why(module, message):
    with pytest.raises(UserError, match=message):
        fitted(module, "cpu")


def test_one_that_cannot_be_saved_is_refused_before_training():
    cohort, net = neurodx.read("simulated", kind="gait", subjects=16), Net()
    net.activation = lambda x: x
    for module, message in (net, "<lambda>, which cannot be saved"), (nn.LazyLinear(4), "no shape"):
        with pytest.raises(UserError, match=message):
            neurodx.SubjectClassifier(model=module).check(cohort)
