"""Two checks on any result: the score from the segment count alone, and from each covariate alone.

A method that does no better than these may have learned how the study was run, not the disease.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier

from neurodx.classifier.scheme import MULTICLASS
from neurodx.data.cohort import Cohort
from neurodx.evaluation.splits import TEST, Fold
from neurodx.evaluation.statistics import intervals


def shortcuts(cohort: Cohort, folds: list[Fold]) -> pd.DataFrame:
    """`shortcut, metric, value, low, high`, on the run's own test subjects."""
    clues = cohort.covariates.reindex(cohort.subjects).dropna(axis=1, how="all")
    columns = {f"{cohort.segment} count": pd.Series(np.log(cohort.counts)), **dict(clues.items())}
    tests = {tuple(fold.parts == TEST) for fold in folds if TEST in fold.parts}
    answers = pd.concat(
        pd.DataFrame(
            {
                "task": MULTICLASS,
                "method": name,
                "subject": cohort.subjects[test],
                "label": cohort.labels[test],
                "prediction": _guess(column, cohort.labels, test),
            }
        )
        for name, column in columns.items()
        for test in map(np.array, sorted(tests))
    )
    found = intervals(answers.reset_index(drop=True))
    return found.drop(columns="task").rename(columns={"method": "shortcut"})


def _guess(column: pd.Series, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    X = np.column_stack(list(_inputs(column, ~test))).astype(float)
    return RidgeClassifier(class_weight="balanced").fit(X[~test], labels[~test]).predict(X[test])


def _inputs(column: pd.Series, train: np.ndarray) -> Iterator[np.ndarray]:
    """A number with its square, so that a class may lie between others; a category as flags."""
    yield column.isna().to_numpy()
    if not pd.api.types.is_numeric_dtype(column):
        yield from (column.isin([each]).to_numpy() for each in column[train].dropna().unique())
        return
    numbers = column.astype(float)
    scaled = (numbers - numbers[train].median()) / (numbers[train].std() or 1)
    yield from (scaled.fillna(0).to_numpy() ** power for power in (1, 2))
