import numpy as np
import pytest
from mapie.classification import SplitConformalClassifier
from sklearn.linear_model import LogisticRegression

from neurodx.classifier.calibration import conformal_cutoff


@pytest.mark.parametrize("subjects", [11, 34, 200])
def test_the_cutoff_gives_mapies_sets(subjects):
    random = np.random.default_rng(subjects)
    y = np.arange(subjects + 400) % 3
    X = random.normal(size=(len(y), 2)) + y[:, None]
    model, own, new = LogisticRegression().fit(X[-99:], y[-99:]), slice(subjects), X[subjects:]
    theirs = SplitConformalClassifier(model, confidence_level=0.9).conformalize(X[own], y[own])
    cutoff = conformal_cutoff(model.predict_proba(X[own])[np.arange(subjects), y[own]], 0.9)
    assert np.array_equal(model.predict_proba(new) >= cutoff, theirs.predict_set(new)[1][..., 0])


def test_too_few_subjects_rule_out_no_class():
    assert conformal_cutoff(np.ones(8), 0.9) == 0
