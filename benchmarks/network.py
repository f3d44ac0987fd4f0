"""Training and passes on the simulated SCA2 cohort, against plain code and two libraries.

    python -m benchmarks.network [--device=gpu|cpu] [FIGURES.json]

By default it measures the GPU if there is one.
torch-uncertainty and baal take part if they are installed.
"""

import argparse
import importlib.util
import json
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, cpu_count, delayed
from sklearn.model_selection import train_test_split

from benchmarks.plain import PlainClassifier
from benchmarks.timing import Comparison, seconds, side_by_side, table
from neurodx.data.sca2 import Sca2Reader
from neurodx.models.network import MCDropoutClassifier

PASSES, EPOCHS, REPEATS = 500, 30, 10
CPU_EPOCHS = 4  # Ten plain trainings of 30 epochs take ten minutes on two cores.


@cache
def saccades():
    """X and y of 40% of the registers, then of the rest."""
    cohort = Sca2Reader().simulate()
    registers = np.arange(len(cohort))
    seen, _ = train_test_split(registers, train_size=0.4, stratify=cohort.labels, random_state=0)
    chosen = np.isin(cohort.owners, seen)
    X, y = cohort.values.astype(np.float32), cohort.labels[cohort.owners].astype(str)
    return X[chosen], y[chosen], X[~chosen], y[~chosen]


def ours(device, epochs, seed=0):
    accelerator = "gpu" if device == "cuda" else "cpu"
    return MCDropoutClassifier(max_epochs=epochs, random_state=seed, accelerator=accelerator)


def fit_repeats(device, epochs, X, y):
    """As the pipeline does: side by side on a GPU, a process for each core on a CPU."""
    models = [ours(device, epochs, seed) for seed in range(REPEATS)]
    if device == "cuda":
        return MCDropoutClassifier.fit_together(models, [(X, y, None, None)] * REPEATS)
    return Parallel(min(REPEATS, cpu_count()))(delayed(model.fit)(X, y) for model in models)


def training(device):
    X, y, _, _ = saccades()
    epochs, targets = (EPOCHS, ("8×", "20×")) if device == "cuda" else (CPU_EPOCHS, ("1.5×", "2×"))
    fit_repeats(device, 1, X, y)  # Imports and start-up are left out on both sides.
    ours(device, 1).fit(X, y)
    PlainClassifier(1, device=device).fit(X, y)
    works = (
        lambda: ours(device, epochs).fit(X, y),
        lambda: PlainClassifier(epochs, device=device).fit(X, y),
        lambda: fit_repeats(device, epochs, X, y),
    )
    rounds = [[seconds(work) for work in works] for _ in range(3 if device == "cuda" else 5)]
    single, plain, together = np.transpose(rounds).tolist()
    one = Comparison(
        f"One training, {label(device)}",
        single,
        plain,
        against="plain Lightning",
        target=targets[0],
        note=f"{epochs} epochs of {len(X)} saccades",
    )
    ten = Comparison(
        f"Ten repeats, {label(device)}",
        together,
        [REPEATS * each for each in plain],
        against="ten plain trainings in turn",
        target=targets[1],
        note=f"{epochs} epochs; the baseline is ten times the row above",
    )
    return [one, ten]


def rivals(plain, X):
    """Each way to run some passes at some batch size, from NumPy to NumPy."""

    def in_batches(wrap, pass_axis, passes, batch_size):
        model = wrap(passes).eval()
        with torch.inference_mode():
            batches = plain.standardised(X).to(plain.device).split(batch_size)
            each = [pass_axis(model(batch), len(batch)) for batch in batches]
            return torch.cat(each, dim=1).softmax(dim=2).numpy(force=True)

    found = {"the loop of full passes": partial(plain.predict_passes, X)}
    if importlib.util.find_spec("torch_uncertainty"):
        from torch_uncertainty.methods import mc_dropout

        found["torch-uncertainty"] = partial(
            in_batches,
            lambda passes: mc_dropout(plain.network, passes, on_batch=False),
            lambda logits, count: logits.view(-1, count, logits.shape[1]),
        )
    if importlib.util.find_spec("baal"):
        from baal.bayesian.caching_utils import MCCachingModule
        from baal.bayesian.dropout import patch_module

        network = patch_module(plain.network, inplace=False)
        network.lstm.flatten_parameters()
        cached = MCCachingModule(network).eval()
        found["baal with its cache"] = partial(
            in_batches,
            lambda passes: Repeated(cached, passes),
            lambda logits, count: logits,
        )
    return found


class Repeated(torch.nn.Module):
    """What baal's ModelWrapper does for each batch when it does not replicate it in memory."""

    def __init__(self, network, passes):
        super().__init__()
        self.network, self.passes = network, passes

    def forward(self, batch):
        return torch.stack([self.network(batch) for _ in range(self.passes)])


def passes(device):
    X, y, unseen, _ = saccades()
    model, plain = ours(device, 1).fit(X, y), PlainClassifier(1, device=device).fit(X, y)
    few, sizes = (PASSES, (1024, 4096)) if device == "cuda" else (4, (32, 64, 256))
    best = {}
    for name, run in rivals(plain, unseen).items():
        run(1, sizes[0])
        time, size = min((seconds(partial(run, few, size)), size) for size in sizes)
        best[name] = time, size, run
    name = min(best, key=lambda name: best[name][0])
    fastest, size, run = best[name]
    others = [f"{other} {best[other][0] / fastest:.2f}× as long" for other in best if other != name]
    scaled = [f"the baseline is {few} passes, scaled"] if few < PASSES else []
    model.predict_passes(unseen)
    comparison = side_by_side(
        f"{PASSES} passes, {label(device)}",
        lambda: model.predict_passes(unseen),
        partial(run, few, size),
        rounds=5,
        against=f"{name} at batch {size}",
        target="400×",
        note="; ".join([f"{len(unseen)} saccades", *scaled, *others]),
    )
    comparison.baseline = [each * PASSES / few for each in comparison.baseline]
    return comparison


def label(device):
    return "GPU" if device == "cuda" else "CPU"


def default_device():
    return "cuda" if torch.cuda.is_available() else "cpu"


def measure(device=None) -> list[Comparison]:
    device = device or default_device()
    return [passes(device), *training(device)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", choices=["gpu", "cpu"])
    parser.add_argument("figures", nargs="?", type=Path)
    options = parser.parse_args()
    device = {"gpu": "cuda", "cpu": "cpu", None: default_device()}[options.device]
    comparisons = measure(device)
    print(table(comparisons))
    if options.figures:
        machine = torch.cuda.get_device_name() if device == "cuda" else "CPU"
        figures = {"device": machine, "torch": torch.__version__}
        figures["comparisons"] = [asdict(each) for each in comparisons]
        options.figures.parent.mkdir(exist_ok=True)
        options.figures.write_text(json.dumps(figures, indent=1, ensure_ascii=False) + "\n")
