"""What a researcher would write to estimate a score. As a script, a forest of 500 trees:

python benchmarks/severity_peers.py COHORT.csv FOLDS.csv ANSWERS.csv
"""

import sys

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR


def forest(trees, jobs=1):
    return RandomForestRegressor(
        trees, max_features=1 / 3, min_samples_leaf=3, random_state=0, n_jobs=jobs
    )


PEERS = {
    "forest": forest(100),
    "ridge": RidgeCV(np.geomspace(0.1, 1e4, 11)),
    "SVR": TransformedTargetRegressor(SVR(), transformer=StandardScaler()),
}


def summaries(rows):
    """For each recording its score, and the mean, median, SD and 20–80% range of each column."""
    keys = [name for name in ("subject", "recording", "score") if name in rows]
    each = rows.groupby(keys, sort=False)
    parts = [each.mean(), each.median(), each.std(ddof=0), each.quantile(0.8) - each.quantile(0.2)]
    table = pd.concat(parts[:1] if each.ngroups == len(rows) else parts, axis=1)
    return table.index.to_frame(index=False), table.to_numpy()


def answers(model, rows, folds):
    """`folds` has each subject's `repeat` and `fold`. People weigh alike."""
    cases, X = summaries(rows)
    weights, found = 1 / cases.groupby("subject")["score"].transform("size"), []
    for (repeat, _), people in folds.groupby(["repeat", "fold"]):
        test = cases["subject"].isin(people["subject"]).to_numpy()
        scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(X[~test])
        own = weights[~test] / weights[~test].mean()
        fitted = clone(model).fit(
            scaled.transform(X[~test]), cases["score"][~test], sample_weight=own
        )
        found.append(
            cases[test].assign(repeat=repeat, prediction=fitted.predict(scaled.transform(X[test])))
        )
    return pd.concat(found)


if __name__ == "__main__":
    cohort, folds = (pd.read_csv(path, dtype={"subject": str}) for path in sys.argv[1:3])
    answers(forest(500, jobs=-1), cohort, folds).to_csv(sys.argv[3], index=False)
