"""`NormativeModel` and five detectors on eight cohorts, on the same 5 folds × 3: the AUC.

All learn from a fold's controls alone, and none is given age or sex.
"""

import numpy as np
import pandas as pd
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import neurodx
from benchmarks import cohorts

COHORTS = (
    *("gaitndd", "gaitpdb_strides", "neuroqwerty", "spirals", "heartbeats"),
    *("voice_naranjo", "darwin", "tapping_park"),
)
UNSEEN = ("voice_little", "voice_sakar", "speech_hlavnicka", "gaitpdb_forces")  # by the design
PEERS = {
    "one-class SVM": lambda own, new: -OneClassSVM().fit(own).score_samples(new),
    "3 neighbours": lambda own, new: NearestNeighbors().fit(own).kneighbors(new, 3)[0].mean(1),
    "mean absolute z": lambda own, new: np.abs(new).mean(axis=1),
    "Mahalanobis": lambda own, new: LedoitWolf().fit(own).mahalanobis(new),
    "isolation forest": lambda own, new: (
        -IsolationForest(random_state=0).fit(own).score_samples(new)
    ),
}


def _summaries(cohort):
    rows = pd.DataFrame(cohort.values).groupby(cohort.owners)
    parts = rows.mean(), rows.median(), rows.std(), rows.quantile(0.8) - rows.quantile(0.2)
    return pd.DataFrame(np.hstack(parts), cohort.subjects)


def _peer_areas(summaries, answers):
    """Within each fold, since their scores have no common scale."""
    for _, repeat in answers.groupby("repeat"):
        for fold, tested in repeat.groupby("fold"):
            known = summaries.loc[repeat[repeat["control"] & (repeat["fold"] != fold)]["subject"]]
            scaler = StandardScaler().fit(known)
            own, new = (
                np.nan_to_num(scaler.transform(each))
                for each in (known, summaries.loc[tested["subject"]])
            )
            if tested["control"].nunique() == 2:
                scores = {name: peer(own, new) for name, peer in PEERS.items()}
                yield {name: roc_auc_score(~tested["control"], s) for name, s in scores.items()}


def measure(folder=None):
    figures = {}
    for name in (*COHORTS, *UNSEEN):
        cohort = cohorts.load(name)
        results = neurodx.cross_validate(neurodx.NormativeModel(), cohort, repeats=3)
        own = results.summary["headline"]
        peers = pd.DataFrame(_peer_areas(_summaries(cohort), results.subjects)).mean()
        figures[name] = {"auc": {"norms": own["auc"], **peers}}
        figures[name] |= {key: own[key] for key in ("flagged", "false_alarms", "undecided")}
    return figures


def table(figures):
    methods = ["norms", *PEERS]
    rows = [["Cohort", *methods], ["---"] * (1 + len(methods))]
    for names in COHORTS, UNSEEN:
        areas = pd.DataFrame({f"`{name}`": figures[name]["auc"] for name in names})
        for name, each in areas.assign(Mean=areas.mean(axis=1)).items():
            rows.append([name, *(f"{each[method]:.3f}" for method in methods)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
