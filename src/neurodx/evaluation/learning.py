"""The learning curve: how the score grows with the number of training subjects."""

import numpy as np
import pandas as pd

from neurodx.classifier.scheme import MULTICLASS
from neurodx.evaluation.answers import answers_of, sample_of
from neurodx.evaluation.plan import Plan
from neurodx.evaluation.splits import FINAL


def learning_curve(plan: Plan, smaller: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    """From the answers with a `share` of the training subjects, and those with all of them."""
    trained = np.mean([fold.learners.sum() for fold in plan.folds if fold.repeat != FINAL])
    same_repeats = whole["repeat"].isin(smaller["repeat"]) & (whole["method"] == plan.primary)
    answers = pd.concat([smaller, whole[same_repeats].assign(share=1.0, trained=trained)])
    rows = []
    for share, own in answers[answers["task"] == MULTICLASS].groupby("share"):
        sample = sample_of(own := own.reset_index(drop=True))
        score = answers_of(own, sample)[MULTICLASS, plan.primary].balanced_accuracy()
        rows.append((share, round(own["trained"].mean()), *sample.of_share(score)))
    return pd.DataFrame(rows, columns=["share", "subjects", "balanced_accuracy", "low", "high"])
