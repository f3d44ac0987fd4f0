"""The estimator's contract. Tests that take `accelerator` are also those of `make test-gpu`."""

import logging
import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from neurodx.errors import UserError
from neurodx.models.network import MCDropoutClassifier
from neurodx.models.network.devices import SAMPLES_AT_ONCE, single_threaded
from neurodx.models.network.passes import LOGITS_AT_ONCE
from neurodx.models.network.scaling import QUANTILES, channel_quantiles, ranked
from neurodx.models.network.training_data import hold_out, loss_weights
from neurodx.models.network.training_state import TrainingState
from neurodx.persistence.codec import decode, encode


def small(accelerator="cpu", **settings):
    defaults = {"max_epochs": 3, "passes": 20, "filters": 8, "units": 8, "learning_rate": 0.02}
    return MCDropoutClassifier(accelerator=accelerator, **defaults | settings)


def waves(count=90, length=24, classes=3, seed=0):
    """Noisy sines whose frequency is the class, and subjects of one class each."""
    random, number = np.random.default_rng(seed), np.arange(count)
    X = np.sin(np.outer(1 + number % classes, np.arange(length) / 4))
    labels = np.array(["control", "presymptomatic", "sick"])[number % classes]
    return X + random.normal(0, 0.3, X.shape), labels, number % (5 * classes)


def same_weights(a, b):
    return all(np.array_equal(a.weights_[name], b.weights_[name]) for name in a.weights_)


def test_learns_at_any_scale(accelerator):
    (X, y, _), (unseen, truth, _) = waves(), waves(seed=1)
    model = small(accelerator, max_epochs=20).fit(X * 1e-4 + 1e5, y)
    assert model.score(unseen * 1e-4 + 1e5, truth) > 0.9
    assert list(model.history_) == ["train/loss", "train/accuracy"]
    assert len(model.history_["train/loss"]) == 20
    assert model.history_["train/loss"][-1] < model.history_["train/loss"][0] / 2


def test_ranks_are_those_of_the_training_data():
    random = np.random.default_rng(0)
    X = np.stack(
        [random.lognormal(0, 3, (50, 20)), random.poisson(1, (50, 20)), np.ones((50, 20))], 1
    )
    quantiles = channel_quantiles(X)
    expected = rankdata(X.swapaxes(0, 1).reshape(3, -1), axis=1) / 1000
    found = ranked(X, quantiles).swapaxes(0, 1).reshape(3, -1) / QUANTILES
    np.testing.assert_allclose(found, expected, atol=0.025)
    np.testing.assert_array_equal(ranked(X + 1e99, quantiles)[0, :, 0] / QUANTILES, found.max(1))


def test_under_ranks_an_outlier_flattens_nothing(accelerator):
    (X, y, _), (unseen, truth, _) = waves(), waves(seed=1)
    X[0, 0] = 1e9
    assert small(accelerator, max_epochs=20, scaling="rank").fit(X, y).score(unseen, truth) > 0.9


def test_a_segments_passes_do_not_depend_on_its_batch(accelerator):
    X, y, _ = waves(400, length=64)
    model = small(accelerator, filters=128, units=100).fit(X[:64], y[:64])
    passes = model.predict_passes(X)
    assert (passes.shape, passes.dtype) == ((20, 400, 3), np.float32)
    assert passes.std(axis=0).min() > 0
    np.testing.assert_array_equal(model.predict_passes(X), passes)
    np.testing.assert_allclose(model.predict_passes(X[::-1])[:, ::-1], passes, atol=1e-5)
    np.testing.assert_allclose(model.predict_passes(X[333:334]), passes[:, 333:334], atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(X), passes.mean(axis=0), atol=1e-6)
    on_cpu = pickle.loads(pickle.dumps(model)).set_params(accelerator="cpu")
    np.testing.assert_allclose(on_cpu.predict_passes(X), passes, atol=1e-5)


def test_chunks_change_nothing(accelerator, monkeypatch):
    X, y, _ = waves()
    model = small(accelerator).fit(X, y)
    expected = model.predict_passes(X)
    for device in "cpu", "cuda":
        monkeypatch.setitem(LOGITS_AT_ONCE, device, 1000)
        monkeypatch.setitem(SAMPLES_AT_ONCE, device, 1000)
    np.testing.assert_allclose(model.predict_passes(X), expected, atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(X), expected.mean(axis=0), atol=1e-5)


def test_companions_change_nothing(accelerator):
    datasets = [waves(40 + 9 * seed, 20 + seed, 2 + seed % 2, seed) for seed in range(4)]
    models = [
        small(accelerator, random_state=seed, max_epochs=2 + seed, patience=seed % 2 or None)
        for seed in range(4)
    ]
    MCDropoutClassifier.fit_together(models, datasets)
    for model, dataset in zip(models, datasets, strict=True):
        alone = clone(model).fit(*dataset)
        assert same_weights(model, alone)
        assert model.history_ == alone.history_
    assert not same_weights(
        models[0], clone(models[0]).set_params(random_state=9).fit(*datasets[0])
    )


@pytest.mark.parametrize("precision", ["tf32", "bf16"])
def test_the_callers_precision_changes_nothing_and_is_kept(accelerator, precision, monkeypatch):
    X, y, _ = waves(length=64)
    expected = small(accelerator, filters=64).fit(X, y).predict_passes(X)
    end_epoch = TrainingState.end_epoch

    def as_lightning_on_a_gpu(self):
        torch.get_float32_matmul_precision()  # It raises where the backends disagree.
        end_epoch(self)

    monkeypatch.setattr(TrainingState, "end_epoch", as_lightning_on_a_gpu)
    products = torch.backends.mkldnn.matmul
    try:
        torch.backends.fp32_precision = precision
        found = small(accelerator, filters=64).fit(X, y).predict_passes(X)
        assert products.fp32_precision == precision
    finally:
        torch.backends.fp32_precision = "none"
    assert products.fp32_precision == "none"
    np.testing.assert_array_equal(found, expected)


def test_the_callers_autocast_changes_nothing(accelerator):
    X, y, _ = waves()
    expected = small(accelerator, patience=5).fit(X, y).predict_passes(X)
    device = "cuda" if accelerator == "gpu" else "cpu"
    with single_threaded(), torch.autocast(device):  # Further threads would not be under it.
        found = small(accelerator, patience=5).fit(X, y).predict_passes(X)
        assert torch.is_autocast_enabled(device)
    np.testing.assert_array_equal(found, expected)


def test_the_thread_count_changes_no_bit():
    X, y, _ = waves(70, length=192)
    before, results = torch.get_num_threads(), []
    for threads in 1, 3:
        torch.set_num_threads(threads)
        results.append(MCDropoutClassifier(1, accelerator="cpu").fit(X, y).predict_passes(X))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    np.testing.assert_array_equal(*results)


def test_early_stopping_returns_the_best_epoch(accelerator):
    X, y, groups = waves()
    y = np.random.default_rng(0).permutation(y[:15])[groups]  # Nothing carries over.
    model = small(accelerator, max_epochs=200, patience=3).fit(X, y, groups)
    best = 1 + np.argmin(model.history_["validation/loss"])
    assert {len(values) for values in model.history_.values()} == {best + 3}
    assert same_weights(model, clone(model).set_params(max_epochs=best).fit(X, y, groups))


def test_held_out_segments_are_never_trained_on(monkeypatch):
    seen, gradients = set(), TrainingState.gradients

    def spy(self, rows, batch_size):
        seen.update(rows.tolist())
        return gradients(self, rows, batch_size)

    monkeypatch.setattr(TrainingState, "gradients", spy)
    X, y, groups = waves()
    small(patience=5).fit(X, y, groups)
    trained = np.isin(np.arange(len(y)), list(seen))
    assert not set(groups[trained]) & set(groups[~trained])
    assert len(set(groups[~trained])) == len(set(y[~trained])) == 3


def test_early_stopping_keeps_clusters_whole():
    X, y, groups = waves()
    clusters = groups // 3  # five sites, each with a subject of every class
    held_out = small(patience=5)._training_data(X, y, groups, clusters).held_out
    assert len(set(clusters[held_out])) == 1
    assert not set(clusters[held_out]) & set(clusters[~held_out])


def test_early_stopping_needs_a_subject_to_spare():
    with pytest.raises(UserError, match="no class has two"):
        hold_out(np.array([0, 0, 1]), ["a", "a", "b"], np.random.default_rng(0))


def test_class_weights():
    classes, targets = np.array(["a", "b"]), np.array([0, 0, 0, 1])
    np.testing.assert_allclose(loss_weights("balanced", classes, targets), [4 / 6, 4 / 2])
    np.testing.assert_allclose(loss_weights({"b": 5}, classes, targets), [0.5, 2.5])
    with pytest.raises(UserError, match="names B"):
        loss_weights({"B": 5}, classes, targets)


def test_a_nan_loss_fails_and_leaves_no_model(accelerator):
    X, y, _ = waves()
    model = small(accelerator).fit(X, y)
    with pytest.raises(UserError, match="loss became NaN"):
        model.set_params(learning_rate=1e30).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_epochs", 0),
        ("batch_size", 1.5),
        ("passes", "many"),
        ("dropout", 1),
        ("learning_rate", float("nan")),
        ("accelerator", "tpu"),
        ("patience", 0),
        ("noise", -1),
        ("scaling", "robust"),
        ("class_weight", "equal"),
        ("random_state", -1),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(UserError, match=name):
        small().set_params(**{name: value}).fit(*waves())


def test_without_a_gpu_a_gpu_model_predicts_but_does_not_train(monkeypatch):
    X, y, _ = waves()
    model = small().fit(X, y)
    expected = model.predict_proba(X)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    np.testing.assert_array_equal(model.set_params(accelerator="gpu").predict_proba(X), expected)
    with pytest.raises(UserError, match="no CUDA GPU"):
        model.fit(X, y)


def test_unfit_segments_are_refused(accelerator):
    X, y, _ = waves()
    X = X.reshape(90, 2, 12)
    model = small(accelerator).fit(X, y)
    with pytest.raises(UserError, match=r"\(2, 12\), but these have \(2, 11\)"):
        model.predict(X[:, :, 1:])
    with pytest.raises(UserError, match="units"):
        model.predict(X * 1e200)
    with pytest.raises(ValueError, match="contains NaN"):
        model.predict(X * np.nan)
    with pytest.raises(UserError, match="units"):
        model.fit(X * 1e200, y)


def test_ctrl_c_stays_a_keyboard_interrupt(accelerator, monkeypatch):
    handler = signal.getsignal(signal.SIGINT)

    def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(TrainingState, "end_epoch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        small(accelerator).fit(*waves())
    assert signal.getsignal(signal.SIGINT) is handler


def test_termination_is_no_success(monkeypatch):
    end_epoch = TrainingState.end_epoch

    def terminated(self):
        end_epoch(self)
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(TrainingState, "end_epoch", terminated)
    with pytest.raises(SystemExit, match="143"):
        small().fit(*waves())


def test_leaves_the_caller_alone(accelerator, tmp_path, monkeypatch, capfd, recwarn):
    def state():
        numbers = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002
        return numbers, logging.getLogger("pytorch_lightning").level, dict(os.environ)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "1")
    monkeypatch.setenv("PL_SEED_WORKERS", "0")
    monkeypatch.setenv("SLURM_NTASKS", "4")
    X, y, _ = waves()
    small(accelerator, max_epochs=1).fit(X, y)  # Imports may do as they like.
    torch.rand(1)
    before = state()
    small(accelerator, progress=True).fit(X, y).predict(X)
    assert state() == before
    assert (capfd.readouterr(), list(tmp_path.iterdir()), recwarn.list) == (("", ""), [], [])


def test_survives_saving():
    X, y, groups = waves()
    model = small(patience=1, class_weight="balanced").fit(X, y, groups)
    arrays = {}
    loaded = decode(encode(model, arrays), arrays)
    np.testing.assert_array_equal(loaded.predict_passes(X), model.predict_passes(X))


@pytest.mark.slow
def test_loading_imports_no_torch_and_predicting_no_lightning():
    script = """
import pickle, sys
model = pickle.load(sys.stdin.buffer)
assert "torch" not in sys.modules
model.predict([[0.0] * 24])
assert "pytorch_lightning" not in sys.modules and "torchmetrics" not in sys.modules
"""
    saved = pickle.dumps(small().fit(*waves()))
    subprocess.run([sys.executable, "-c", script], input=saved, check=True)


@pytest.mark.slow
def test_scikit_learns_checks():
    check_estimator(small(max_epochs=20, filters=16, units=16, dropout=0.2), on_skip=None)
