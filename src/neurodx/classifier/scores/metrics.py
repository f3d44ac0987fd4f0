"""Scores, from the result tables alone. All are fractions, but for set size and ratios."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.classifier.scores import clinical
from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus
from neurodx.stats.intervals import Estimate, Interval

BINARY_MEAN = "binary_mean"  # stands as a task: the mean over all two-class tasks
ROW = ["task", "method", "part", "level"]
AVERAGED = ["accuracy", "balanced_accuracy", "majority", "precision", "recall", "f1"]
AVERAGED += ["undecided", "auc", "brier", "ece", "coverage", "set_size"]
Key = tuple[str, str]  # task, method


def chance(task: str, classes: int) -> float:
    """The balanced accuracy of guessing."""
    return 1 / classes if task == MULTICLASS else 0.5


def probabilities_of(answers: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """The classes of one task's rows of `subjects.csv`, and their subject × class probabilities."""
    columns = answers.filter(regex="^p_").dropna(axis=1, how="all")
    return [name.removeprefix("p_") for name in columns], columns.to_numpy()


def of_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """Each repeat's scores from its confusion counts. At the level `tree`, the mean over trees.

    Precision, recall and F1 are weighted by class size.
    """
    keys = [*ROW, "repeat"]
    matrices = counts.groupby([*keys, "draw"], sort=False).ngroup().to_numpy()
    labels, classes = pd.factorize(counts["label"])
    cells = np.zeros((matrices.max() + 1, len(classes), len(classes) + 1))  # the last: any other
    np.add.at(cells, (matrices, labels, classes.get_indexer(counts["prediction"])), counts["count"])
    right, sizes, said = np.einsum("mcc->mc", cells[..., :-1]), cells.sum(2), cells.sum(1)[:, :-1]
    used = sizes.any(axis=1)
    right, sizes, said = right[used], sizes[used], said[used]
    shares, recall = sizes / sizes.sum(axis=1, keepdims=True), right / np.maximum(sizes, 1)
    scores = {
        "accuracy": (recall * shares).sum(axis=1),
        "balanced_accuracy": recall.sum(axis=1) / (sizes > 0).sum(axis=1),
        "majority": shares.max(axis=1),
        "precision": (right / np.maximum(said, 1) * shares).sum(axis=1),
        "recall": (recall * shares).sum(axis=1),
        "f1": (2 * right / np.maximum(sizes + said, 1) * shares).sum(axis=1),
    }
    recall[sizes == 0] = np.nan
    scores |= {f"recall_{name}": each for name, each in zip(classes, recall.T, strict=True)}
    firsts = counts[keys].iloc[np.unique(matrices, return_index=True)[1][used]]
    wide = pd.DataFrame(scores, pd.MultiIndex.from_frame(firsts)).groupby(keys, sort=False).mean()
    return wide.rename_axis(columns="metric").stack().dropna().reset_index(name="value")


def shares_of(answers: Answers, focus: Focus) -> dict[str, Estimate]:
    """The scores from 0 to 1 that have an interval, as far as the people allow them."""
    found = {"accuracy": answers.accuracy(), "balanced_accuracy": answers.balanced_accuracy()}
    members = {answers.classes[number]: who for number, who in answers.members.items()}
    found |= {f"recall_{name}": answers.within(who, answers.right) for name, who in members.items()}
    if focus.positive in answers.classes:
        found |= clinical.rates(answers, answers.classes.index(focus.positive))
    if auc := answers.mean_auc():
        found["auc"] = auc
    among_several = focus.positive in members and len(answers.classes) > 2
    if among_several and (auc := answers.auc(answers.classes.index(focus.positive))):
        found["auc_positive"] = auc
    if answers.sets is not None:
        held = answers.sets[:, np.arange(len(answers.targets)), answers.targets]
        found["coverage"] = Estimate.share(held, answers.inside)
        found |= {f"coverage_{name}": Estimate.share(held, who) for name, who in members.items()}
    return found


def with_binary_mean(found: Mapping[Key, dict[str, Estimate]]) -> dict[Key, dict[str, Estimate]]:
    """The same, and each method's mean over its two-class tasks where it has several."""
    means = {}
    for method in dict.fromkeys(method for _, method in found):
        tasks = [each for key, each in found.items() if key[0] != MULTICLASS and key[1] == method]
        if len(tasks) > 1:
            shared = [name for name in AVERAGED if all(name in each for each in tasks)]
            means[BINARY_MEAN, method] = {n: Estimate.mean([t[n] for t in tasks]) for n in shared}
    return {**found, **means}


def plain_scores(answers: Answers, focus: Focus) -> Iterator[tuple[str, np.ndarray]]:
    """Each repeat's value of the scores that have no interval."""
    yield "undecided", (answers.choices[:, answers.inside] < 0).mean(axis=1)
    rated = answers.rated.sum(axis=1)
    if rated.all():
        truth = np.eye(len(answers.classes))[answers.targets]
        squares = ((answers.probabilities - truth) ** 2).sum(axis=-1)
        weights = answers.rated * clinical.population_weights(answers, focus)
        yield "brier", (np.nan_to_num(squares) * weights).sum(axis=1) / weights.sum(axis=1)
        if len(answers.members) > 1:
            yield "ece", clinical.calibration_errors(answers, clinical.risks_of(answers, focus))
        if answers.sets is not None:
            yield "set_size", answers.sets.sum(axis=-1).sum(axis=1, where=answers.rated) / rated


def clinical_scores(answers: Answers, focus: Focus) -> dict[str, Interval]:
    """The positive class's scores that are no shares. Each takes all repeats at once."""
    present = {answers.classes[number]: number for number in answers.members}
    if focus.positive not in present or len(present) < 2:
        return {}
    positive, risks = present[focus.positive], clinical.risks_of(answers, focus)
    found = dict(clinical.consequences(answers, positive, focus.prevalence))
    for name, score in clinical.calibration(answers, risks, positive).items():
        found[name] = answers.sample.of_number(score)
    return {name: each for name, each in found.items() if not np.isnan(each.value)}
