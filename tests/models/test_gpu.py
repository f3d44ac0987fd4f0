"""What a GPU must do besides the other tests that take `accelerator`."""

import numpy as np
import pytest

import neurodx
from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.evaluation.results import Results
from neurodx.models.network import MCDropoutClassifier

pytestmark = pytest.mark.gpu


def waves(count, seed):
    random, y = np.random.default_rng(seed), np.arange(count) % 3
    return np.sin(np.outer(1 + y, np.arange(192) / 20)) + random.normal(0, 1, (count, 192)), y


def test_many_full_networks_share_it_without_touching(gpu):
    datasets = [waves(100 + 7 * seed, seed) for seed in range(18)]
    models = [MCDropoutClassifier(2, random_state=seed, accelerator=gpu) for seed in range(18)]
    MCDropoutClassifier.fit_together(models, [(*each, None, None) for each in datasets])
    for model, dataset in zip(models, datasets, strict=True):
        alone = MCDropoutClassifier(**model.get_params()).fit(*dataset)
        np.testing.assert_equal(model.weights_, alone.weights_)


def test_a_full_network_learns_as_on_the_cpu(gpu):
    (X, y), unseen = waves(300, 0), waves(300, 1)
    here, there = (MCDropoutClassifier(5, accelerator=each).fit(X, y) for each in ("cpu", gpu))
    assert there.history_["train/loss"][0] == pytest.approx(here.history_["train/loss"][0], 0.02)
    assert min(here.score(*unseen), there.score(*unseen)) > 0.9


@pytest.mark.parametrize(
    ("experiment", "answers"),
    [(["sca2_mcde"], "^p_"), (["table_severity", "model=cnn_lstm"], "^(prediction|low|high)$")],
    ids=["classifier", "regressor"],
)
def test_train_saves_a_model_that_answers_alike_on_the_cpu(
    experiment, answers, gpu, small, tmp_path, monkeypatch
):
    import torch

    chosen = [f"trainer.accelerator={gpu}", f"output_dir={tmp_path}", "baselines=null"]
    config = load("train", small(*experiment, *chosen))
    results = Results.read(train(config))
    assert np.isfinite(results.tables["history"].select_dtypes("number")).any(axis=0).all()
    assert results.subjects.filter(regex=answers).notna().any(axis=None)

    model = neurodx.load(tmp_path)
    people = model.inputs_.reader.simulate()
    people = people.take(np.arange(len(people)) < 5)
    there = model.predict(people).filter(regex=answers)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert there.notna().any(axis=None)
    np.testing.assert_allclose(model.predict(people).filter(regex=answers), there, atol=1e-3)
