"""Does the fast training learn as well as plain float32 training? Ten seeds of each.

    python -m benchmarks.network_match [FIGURES.json]

Plain training runs on the CPU, a process for each core; ours there and on a GPU, if there is one.
"""

import json
import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed
from scipy.stats import ttest_ind
from sklearn.metrics import accuracy_score, log_loss

from benchmarks.network import EPOCHS, REPEATS, default_device, fit_repeats, label, ours, saccades
from benchmarks.plain import PlainClassifier


def scores(model):
    """Loss and accuracy on the held-out registers' saccades, with dropout off."""
    _, _, X, y = saccades()
    if isinstance(model, PlainClassifier):
        probabilities = model.predict_passes(X, passes=1, dropout=False)[0]
    else:
        probabilities = model.predict_passes_and_plain(X)[1]
    predictions = model.classes_[probabilities.argmax(axis=1)]
    return {"loss": log_loss(y, probabilities), "accuracy": accuracy_score(y, predictions)}


def fit_and_score(model):
    return scores(model.fit(*saccades()[:2]))


def match():
    seeds = range(REPEATS)
    models = [PlainClassifier(EPOCHS, seed=seed) for seed in seeds]
    models += [ours("cpu", EPOCHS, seed) for seed in seeds]
    results = Parallel(cpu_count())(delayed(fit_and_score)(model) for model in models)
    found = {"plain, CPU": results[:REPEATS], "neurodx, CPU": results[REPEATS:]}
    if (device := default_device()) != "cpu":
        models = fit_repeats(device, EPOCHS, *saccades()[:2])
        found[f"neurodx, {label(device)}"] = [scores(model) for model in models]
    return {
        name: {metric: [seed[metric] for seed in each] for metric in each[0]}
        for name, each in found.items()
    }


if __name__ == "__main__":
    figures = match()
    for name, metrics in figures.items():
        for metric, values in metrics.items():
            welch = ttest_ind(values, figures["plain, CPU"][metric], equal_var=False).pvalue
            spread = f"{np.mean(values):.4f} ± {np.std(values, ddof=1):.4f}"
            print(f"{name}: held-out {metric} {spread}, Welch's p against plain {welch:.2f}")
    if len(sys.argv) > 1:
        Path(sys.argv[1]).write_text(json.dumps(figures, indent=1) + "\n")
