"""The tables of docs/results.md: our methods and the peers on the same folds of public cohorts.

python -m benchmarks.accuracy [FOLDER [METHOD …]]   keeps the answers there, and reuses any it finds

A peer runs only where results/accuracy.json has no score of it for the same cohort and folds.
"""

import json
import subprocess
import sys
import tempfile
import time
from os import environ
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import recall_score, roc_auc_score

import neurodx
from benchmarks import peer_runs
from benchmarks.cohorts import SERIES, TABLES, UNSEEN, load

REPEATS, SEED = 3, 0
STORED = Path(__file__).with_name("results") / "accuracy.json"
ALL, TWELVE = [*TABLES, *UNSEEN, *SERIES], [*TABLES, *SERIES]
BEST, RULES, NETWORK = "table_best", "table_best's rules", "table_network"
OURS = {
    BEST: lambda: neurodx.experiment(BEST),
    RULES: lambda: neurodx.SubjectClassifier(model="few_rules", inner_folds=3),
    # Sets and calibration change no answer, and would take five more trainings a fold.
    NETWORK: lambda: neurodx.experiment(NETWORK).set_params(coverage=None, calibrate=False),
}
COHORTS = {BEST: ALL, RULES: ALL}
COHORTS |= dict.fromkeys([NETWORK, "MiniRocket", "MultiRocket", "Hydra", "catch22"], SERIES)
COHORTS |= {
    f"{model} on {seen}": ALL
    for seen in ("summaries", "rows")
    for model in ("forest", "logistic", "SVM")
}
COHORTS["AutoGluon"] = ALL


def measure(folder, methods=tuple(COHORTS), cohorts=ALL, folds=(REPEATS, SEED), stored=STORED):
    figures, known = [], _peers_scores(stored)
    for name in cohorts:
        cohort, files = load(name), None
        inputs = peer_runs.fingerprint(cohort, *folds)
        for method in (each for each in methods if name in COHORTS[each]):
            if (method, inputs) in known:
                figures.append(known[method, inputs])
                continue
            answers = Path(folder, f"{name}, {method}.csv")
            if not answers.exists() and method in OURS:
                _our_answers(method, cohort, *folds).to_csv(answers, index=False)
            elif not answers.exists():
                files = files or peer_runs.write_files(cohort, folder, *folds)
                one_core = environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
                subprocess.run(peer_runs.command(method, files, answers), check=True, env=one_core)
            scores = _scores(pd.read_csv(answers), cohort.classes)
            figures.append({"cohort": name, "method": method, "inputs": inputs} | scores)
    return figures


def _peers_scores(stored):
    figures = json.loads(stored.read_text(encoding="utf-8"))["figures"] if stored.exists() else []
    peers = (each for each in figures if each["method"] not in OURS)
    return {(each["method"], each["inputs"]): each for each in peers}


def _our_answers(method, cohort, repeats, seed):
    start = time.process_time()
    results = neurodx.cross_validate(OURS[method](), cohort, 5, repeats, seed, processes=1)
    return results.subjects.query("task == 'multiclass'").assign(
        seconds=time.process_time() - start
    )


def _scores(answers, classes):
    """Means over the repeats. Every class counts alike, and no answer counts as a wrong one."""
    repeats = []
    for _, rows in answers.groupby("repeat"):
        p = rows[[f"p_{name}" for name in classes]].fillna(1 / len(classes)).to_numpy()
        truth = rows["label"].to_numpy()[:, None] == np.array(classes)
        said = rows.get("prediction", np.array(classes)[p.argmax(axis=1)])
        weights = truth @ (1 / truth.sum(axis=0))
        scores = {
            "balanced_accuracy": recall_score(rows["label"], said, labels=classes, average="macro"),
            "auc": roc_auc_score(truth, p),
            "brier": np.average(((p - truth) ** 2).sum(axis=1), weights=weights),
            "cpu_seconds": rows["seconds"].iloc[0],
        }
        if "set" in rows and rows["set"].notna().any():
            sets = rows["set"].fillna("|".join(classes)).str.split("|")
            held = [label in each for label, each in zip(rows["label"], sets, strict=True)]
            scores |= {"coverage": np.mean(held), "undecided": np.mean(said == "undecided")}
        repeats.append(scores)
    return pd.DataFrame(repeats).mean().round(4).to_dict()


def table(figures):
    scores = pd.DataFrame(figures).drop(columns="inputs").set_index(["method", "cohort"])
    accuracy = 100 * scores["balanced_accuracy"].unstack("method")
    parts, leads = [], [["Method", "Cohorts", "Against", "Difference"]]
    for kind, names in ("Tables of features", TABLES | UNSEEN), ("Series", SERIES):
        cohorts = [name for name in names if name in accuracy.index]
        means = accuracy.loc[cohorts].dropna(axis=1).mean().sort_values(ascending=False)
        rows = [[kind, *(f"`{name}`" for name in cohorts), "Mean", "AUC", "Brier", "CPU s"]]
        for method in means.index:
            own, each = scores.loc[method].loc[cohorts].mean(), accuracy.loc[cohorts, method]
            rest = f"{own['auc']:.3f}", f"{own['brier']:.3f}", f"{own['cpu_seconds']:.1f}"
            rows.append([_named(method), *map("{:.1f}".format, each), _interval(each), *rest])
        parts.append(rows)
        for peer in means.index.difference(list(OURS), sort=False)[:1]:
            for method in means.index.intersection([BEST, NETWORK]):
                lead = (accuracy[method] - accuracy[peer])[cohorts]
                leads.append([_named(method), kind.lower(), peer, _interval(lead, "+")])
    if {BEST, RULES} <= set(accuracy):
        lead = _interval((accuracy[RULES] - accuracy[BEST])[TWELVE], "+")
        leads.append([_named(RULES), "the twelve", _named(BEST), lead])
    return "\n\n".join(map(_markdown, [leads, *parts]))


def _interval(values, sign=""):
    """The mean over cohorts, and its 95% t interval."""
    low, high = stats.t.interval(0.95, len(values) - 1, values.mean(), values.sem())
    return f"{values.mean():{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def _named(method):
    return f"**{method}**" if method in OURS else method


def _markdown(rows):
    header, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[1] if len(sys.argv) > 1 else scratch
        print(table(measure(folder, sys.argv[2:] or tuple(COHORTS))))
