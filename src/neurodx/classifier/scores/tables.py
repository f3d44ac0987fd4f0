"""`repeats.csv`, `scores.csv` and `matrix.csv`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores import metrics
from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus
from neurodx.classifier.scores.metrics import AVERAGED, BINARY_MEAN, ROW, Key
from neurodx.explanation import UNDECIDED
from neurodx.splitter import TEST
from neurodx.stats.intervals import Interval


def score_tables(
    counts: pd.DataFrame,
    answers: Mapping[Key, Answers],
    focus: Mapping[Key, Focus],
    further: Mapping[Key, dict[str, Interval]],
) -> dict[str, pd.DataFrame]:
    """Each metric by repeat, with a repeat's folds pooled; and over repeats, with its interval."""
    sample = next(iter(answers.values())).sample
    shares = {key: metrics.shares_of(each, focus[key]) for key, each in answers.items()}
    bounds = {
        key: {name: sample.of_share(score) for name, score in scores.items()}
        for key, scores in metrics.with_binary_mean(shares).items()
    }
    rows = []
    for key, each in answers.items():
        bounds[key] |= metrics.clinical_scores(each, focus[key]) | further.get(key, {})
        values = {name: score.repeats for name, score in shares[key].items()}
        values |= dict(metrics.plain_scores(each, focus[key]))
        rows += [
            (*key, TEST, "subject", repeat, name, value)
            for name, repeats in values.items()
            for repeat, value in enumerate(repeats)
        ]
    keys = [*ROW, "repeat", "metric"]
    repeats = pd.concat([metrics.of_counts(counts), pd.DataFrame(rows, columns=[*keys, "value"])])
    repeats = _with_binary_mean(repeats.drop_duplicates(keys))
    return {"repeats": repeats, "scores": _over_repeats(repeats, bounds)}


def _with_binary_mean(repeats: pd.DataFrame) -> pd.DataFrame:
    binary = repeats[(repeats["task"] != MULTICLASS) & repeats["metric"].isin(AVERAGED)]
    if binary["task"].nunique() < 2:
        return repeats.reset_index(drop=True)
    keys = [*ROW[1:], "repeat", "metric"]
    mean = binary.groupby(keys, sort=False, as_index=False)["value"].mean()
    return pd.concat([repeats, mean.assign(task=BINARY_MEAN)], ignore_index=True)


def _over_repeats(repeats: pd.DataFrame, bounds: dict[Key, dict[str, Interval]]) -> pd.DataFrame:
    keys = [*ROW, "metric"]
    spread = repeats.groupby(keys, sort=False)["value"].agg(["mean", "std", "min", "max"])
    ends = pd.DataFrame(
        [
            (*key, TEST, "subject", name, *map(float, each))
            for key, scores in bounds.items()
            for name, each in scores.items()
        ],
        columns=[*keys, "mean", "low", "high"],
    ).set_index(keys)
    scores = pd.concat([spread.rename(columns={"std": "sd"}), ends[["low", "high"]]], axis=1)
    scores = scores.fillna({"mean": ends["mean"]}).reset_index()
    together = scores.groupby(ROW, sort=False).ngroup().argsort(kind="stable")
    return scores.iloc[together].reset_index(drop=True)


def people_matrix(answers: Mapping[Key, Answers]) -> pd.DataFrame:
    """The confusion of people: the mean over repeats, and that in whole people."""
    rows = []
    for key, each in answers.items():
        names = [*each.classes, UNDECIDED]
        shown = len(each.classes) + (each.choices[:, each.inside] < 0).any()
        for number, members in each.members.items():
            said = each.choices[:, members] % len(names)
            mean = np.bincount(said.ravel(), minlength=shown) / len(said)
            count = np.floor(mean).astype(int)
            # The largest remainders are rounded up, so that the row sums to the class's size.
            count[np.argsort(count - mean, kind="stable")[: members.sum() - count.sum()]] += 1
            rows += [(*key, names[number], *cell) for cell in zip(names, mean, count, strict=False)]
    return pd.DataFrame(rows, columns=["task", "method", "label", "prediction", "mean", "count"])
