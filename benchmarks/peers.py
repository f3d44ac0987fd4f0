"""What a researcher would write without neurodx. It runs in the peers' own environment.

python benchmarks/peers.py METHOD COHORT.csv FOLDS.csv ANSWERS.csv [--plain | --parallel-folds]

--plain uses all cores and leaves scores uncalibrated, as the speed benchmark's baseline.
--parallel-folds gives each core a fold, as `cross_val_predict(n_jobs=-1)` does.
"""

import sys
import tempfile
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import log_softmax, softmax
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

WINDOWS = {"gaitndd": 60, "gaitpdb_strides": 30, "neuroqwerty": 128}  # rows; for the others, 512
MOST_WINDOWS, MOST_ROWS = 12, 30  # of a person


def summaries(people, _):
    def summary(rows):
        low, middle, high = np.nanquantile(rows, [0.2, 0.5, 0.8], axis=0)
        return np.r_[np.nanmean(rows, axis=0), middle, np.nanstd(rows, axis=0), high - low]

    return [summary(np.vstack(recordings))[None] for recordings in people]


def rows(people, _):
    return [evenly(np.vstack(recordings), MOST_ROWS) for recordings in people]


def windows(people, cohort):
    """Window × channel × time, half overlapping. A short recording starts over."""
    length = WINDOWS.get(cohort, 512)

    def cut(recording):
        starts = np.arange(0, max(len(recording) - length, 0) + 1, length // 2)
        return recording[(starts[:, None] + np.arange(length)) % len(recording)].swapaxes(1, 2)

    return [evenly(np.vstack([cut(each) for each in own]), MOST_WINDOWS) for own in people]


def catch22(people, cohort):
    from pycatch22 import catch22_all

    def features(window):
        return np.ravel([catch22_all(each.tolist(), catch24=True)["values"] for each in window])

    return [np.array([features(each) for each in own]) for own in windows(people, cohort)]


def evenly(values, most):
    return values[np.linspace(0, len(values) - 1, min(len(values), most)).astype(int)]


def means(values, owners):
    return pd.DataFrame(values).groupby(owners).mean().to_numpy()


def by_probabilities(model):
    def answer(X, y, owners, test, seed, plain):
        fitted = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), clone(model))
        if isinstance(model, RandomForestClassifier):
            fitted[-1].set_params(random_state=seed, n_jobs=-1 if plain else 1)
        return means(fitted.fit(X[~test], y[~test]).predict_proba(X[test]), owners[test])

    return answer


def by_scores(model):
    """Its scores become probabilities by one factor, chosen in three inner folds."""

    def each_class(scores, owners):
        return means(np.c_[-scores, scores] if scores.ndim == 1 else scores, owners)

    def answer(X, y, owners, test, seed, plain):
        chain = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), clone(model))
        scores = chain.fit(X[~test], y[~test]).decision_function(X[test])
        factor = 1
        if not plain:
            inner = {"groups": owners[~test], "cv": StratifiedGroupKFold(3)}
            unseen = cross_val_predict(
                chain, X[~test], y[~test], method="decision_function", **inner
            )
            unseen = each_class(unseen, owners[~test])
            truth = means(np.eye(y.max() + 1)[y[~test]], owners[~test])
            factor = max(
                np.geomspace(0.1, 10, 21),
                key=lambda each: (log_softmax(each * unseen, 1) * truth / truth.sum(axis=0)).sum(),
            )
        return softmax(factor * each_class(scores, owners[test]), axis=1)

    return answer


def by_convolutions(features):
    """Channels on one scale, and a person's mean features under a ridge."""
    ridge = by_scores(RidgeClassifierCV(np.logspace(-3, 5, 17), class_weight="balanced"))

    def answer(X, y, owners, test, seed, plain):
        X = (X - X[~test].mean((0, 2))[:, None]) / (X[~test].std((0, 2))[:, None] + 1e-9)
        found = features(X[~test], X, n_jobs=-1 if plain else 1, random_state=seed)
        people, firsts = np.unique(owners, return_index=True)
        return ridge(means(found, owners), y[firsts], people, test[firsts], seed, plain)

    return answer


def minirocket(train, X, **settings):
    from aeon.transformations.collection.convolution_based import MiniRocket

    return MiniRocket(2520, **settings).fit(train).transform(X)


def multirocket(train, X, **settings):
    """As many filters as MiniRocket has: half on the series, and half on its changes."""
    from aeon.transformations.collection.convolution_based import MultiRocket

    return MultiRocket(1260, **settings).fit(train).transform(X)


def hydra(train, X, **settings):
    """The roots of its counts, as in its own classifier."""
    from aeon.transformations.collection.convolution_based import HydraTransformer

    counts = HydraTransformer(output_type="numpy", **settings).fit(train).transform(X)
    return np.sqrt(counts.clip(0))


def autogluon(X, y, owners, test, seed, plain):
    from autogluon.tabular import TabularPredictor

    table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    with tempfile.TemporaryDirectory() as folder:
        settings = {"path": folder, "sample_weight": "balance_weight", "verbosity": 0}
        predictor = TabularPredictor("label", eval_metric="balanced_accuracy", **settings)
        predictor.fit(table[~test], num_cpus=1, calibrate_decision_threshold=False)
        return predictor.predict_proba(table[test]).to_numpy()


def forest(trees):
    return by_probabilities(RandomForestClassifier(trees, class_weight="balanced"))


LOGISTIC = by_probabilities(LogisticRegression(class_weight="balanced", max_iter=1000))
SVM = by_scores(SVC(class_weight="balanced"))
METHODS = {
    "forest on summaries": (summaries, forest(500)),
    "logistic on summaries": (summaries, LOGISTIC),
    "SVM on summaries": (summaries, SVM),
    "forest on rows": (rows, forest(100)),
    "logistic on rows": (rows, LOGISTIC),
    "SVM on rows": (rows, SVM),
    "MiniRocket": (windows, by_convolutions(minirocket)),
    "MultiRocket": (windows, by_convolutions(multirocket)),
    "Hydra": (windows, by_convolutions(hydra)),
    "catch22": (catch22, forest(100)),
    "AutoGluon": (summaries, autogluon),
}


def main(method, cohort, folds, answers, plain=False, jobs=1):
    describe, answer = METHODS[method]
    table, folds = (pd.read_csv(path, dtype={"subject": str}) for path in (cohort, folds))
    start = time.process_time()
    labels = table.groupby("subject")["label"].first()
    classes, y = np.unique(labels, return_inverse=True)
    measures = table.columns.drop(["subject", "label", "recording"], errors="ignore")
    people = [
        [each[measures].to_numpy() for _, each in own.groupby("recording")]
        for _, own in table.assign(recording=table.get("recording", 0)).groupby("subject")
    ]
    seen = describe(people, cohort.rpartition("/")[2].removesuffix(".csv"))
    X, owners = np.vstack(seen), np.repeat(np.arange(len(seen)), [len(each) for each in seen])

    def tested(repeat, fold):
        test = labels.index.isin(fold["subject"])
        probabilities = answer(X, y[owners], owners, test[owners], int(repeat), plain)
        rows = pd.DataFrame(probabilities, labels.index[test], [f"p_{name}" for name in classes])
        return rows.assign(repeat=repeat, label=labels[test])

    each = folds.groupby(["repeat", "fold"])
    found = Parallel(jobs)(delayed(tested)(repeat, fold) for (repeat, _), fold in each)
    pd.concat(found).assign(seconds=time.process_time() - start).to_csv(answers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:5], "--plain" in sys.argv, -1 if "--parallel-folds" in sys.argv else 1)
