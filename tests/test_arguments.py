"""What a notebook hands over."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import neurodx
from neurodx import SubjectClassifier, cross_validate
from neurodx.errors import UserError
from neurodx.evaluation.splits import KFold


@pytest.fixture(scope="module")
def table():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("xyz"))
    return values.assign(subject=[f"s{n}" for n in range(30)], label=["pd", "control"] * 15)


@pytest.fixture(scope="module")
def model(table):
    return SubjectClassifier(LogisticRegression(), inner_folds=2).fit(neurodx.read(table))


def test_numpys_values_give_what_pythons_give(table, tmp_path):
    def run(whole, share, flag, names):
        cohort = neurodx.read(table, features=names, distinct=flag(False))
        mine = SubjectClassifier(
            LogisticRegression(max_iter=whole(50)),
            coverage=share(0.75),
            calibrate=flag(True),
            inner_folds=whole(2),
            random_state=whole(1),
        ).set_params(sensitivity=share(0.5))
        sizes = {"repeats": whole(1), "seed": whole(3), "processes": whole(1)}
        results = cross_validate(mine, cohort, split=KFold(k=whole(2)), **sizes)
        results.classifier.save(str(folder := tmp_path / whole.__name__))
        answers = neurodx.predict(str(folder), table, threshold=share(0.25))
        return json.dumps(results.summary), (folder / "model.json").read_text(), answers.to_csv()

    assert run(np.int64, np.float32, np.bool_, table.columns[:2]) == run(
        int, float, bool, ["x", "y"]
    )
    assert len(neurodx.read("simulated", "gait", subjects=np.int64(8), seed=np.uint8(1))) == 8


CALLS = {
    "source is of type ndarray. Give a DataFrame, a path": lambda t, m: neurodx.read(t.to_numpy()),
    "labels is of type DataFrame": lambda t, m: neurodx.read(t, labels=t),
    "cohort is of type DataFrame. Give a cohort from": lambda t, m: neurodx.measure(t),
    r"as in SubjectClassifier\(model=yours": lambda t, m: cross_validate(m.model, neurodx.read(t)),
    "'a' is of type Logistic": lambda t, m: cross_validate({"a": m.model}, neurodx.read(t)),
    "k='5': give a whole": lambda t, m: cross_validate(m, neurodx.read(t), k="5"),
    "model is the class Logi": lambda t, m: SubjectClassifier(type(m.model)).fit(neurodx.read(t)),
    "scheme is of type list": lambda t, m: SubjectClassifier(scheme=[]).fit(neurodx.read(t)),
    "model is of type DataFrame": lambda t, m: neurodx.predict(t, t),
    "people is of type ndarray": lambda t, m: m.predict(t.to_numpy()),
    "folder is of type NoneType. Give a path": lambda t, m: m.save(None),
    "model is of type SubjectClassifier": lambda t, m: neurodx.load(m),
    "A run is of type DataFrame": lambda t, m: neurodx.compare(t, t),
}


@pytest.mark.parametrize("message", CALLS)
def test_a_wrong_kind_is_named_and_no_value_is_shown(message, table, model):
    with pytest.raises(UserError, match=message) as raised:
        CALLS[message](table, model)
    assert "s17" not in str(raised.value)
