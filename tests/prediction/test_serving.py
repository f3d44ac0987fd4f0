"""A served model answers as `predict` does, whichever columns the reader needs."""

import json

import numpy as np
import pandas as pd
import pytest

import neurodx
from tests.data.test_manifest import forces, gaze, saccades, strides

PEOPLE = 16


def signal(rng, rate=50):
    time = np.arange(4 * rate) / rate
    wave = np.sin(2 * np.pi * rng.uniform(3, 6) * time)
    return pd.DataFrame({"timestamp": time, "acc": wave + rng.normal(0, 0.1, len(time))})


def points(rng):
    table = pd.DataFrame(rng.normal(100, 5, (12, 2)), columns=["nose_x", "nose_y"])
    return table.assign(nose_likelihood=rng.choice([0.01, 0.99], 12, p=[0.3, 0.7]))


def measures(rng):
    table = pd.DataFrame(rng.normal(1, 0.1, (4, 2)), columns=["pitch", "jitter"])
    return table.assign(age=rng.integers(50, 80), visit=[1, 1, 2, 2], sara=rng.uniform(0, 20))


def blinking(rng):
    """The tracker marks a stretch as lost, in which the gaze leaps."""
    table = pd.concat([gaze(rng), gaze(rng)], ignore_index=True).assign(time=np.arange(600) / 100)
    return table.assign(valid=~table["time"].between(2.5, 5))


def trees():
    return neurodx.SubjectClassifier(model="trees", decision="mean", inner_folds=2)


VISITS = {"target": "sara", "recording": "visit"}
CASES = {  # what people are trained on, what new ones bring, the settings and the model
    "a clock at another rate": (signal, lambda rng: signal(rng, 200), {}, trees),
    "the likelihood of a point": (points, points, {}, trees),
    "visits": (measures, measures, VISITS, neurodx.SubjectRegressor),
    "the age for norms": (measures, measures, {"ignore": "sara"}, neurodx.NormativeModel),
    "strides": (strides, strides, {"kind": "gait"}, trees),
    "forces": (
        forces,
        lambda r: forces(r).rename(columns=str.upper),
        {"kind": "gait_forces"},
        trees,
    ),
    "saccades": (saccades, saccades, {"kind": "sca2"}, trees),
    "a tracker's flag": (gaze, blinking, {"kind": "eye_traces"}, trees),
}


def study(recording, people, seed):
    rng = np.random.default_rng(seed)
    parts = (recording(rng).assign(subject=f"p{seed}{n:02}") for n in range(people))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.filterwarnings("ignore:.*unlike")
@pytest.mark.parametrize("case", CASES)
def test_serving_equals_predict(case, tmp_path):
    import mlflow.pyfunc
    from mlflow.pyfunc.scoring_server import invocations

    known, new, settings, estimator = CASES[case]
    table = study(known, PEOPLE, seed=1)
    table["label"] = np.where(table["subject"] < f"p1{PEOPLE - 6}", "control", "sick")
    model = estimator().fit(neurodx.read(table, **settings))
    model.save(tmp_path / "model")
    served = mlflow.pyfunc.load_model(str(tmp_path / "model"))

    people = study(new, 2, seed=2).round(6)
    request = f'{{"dataframe_split": {people.to_json(orient="split", index=False)}}}'
    answer = invocations(request, "application/json", served, served.metadata.get_input_schema())
    found, expected = (
        pd.DataFrame(json.loads(answer.response)["predictions"]),
        model.predict(people),
    )
    assert list(found["reason"]) == list(expected["reason"])
    numbers = expected.select_dtypes("number")
    np.testing.assert_allclose(found[numbers.columns].astype(float), numbers, atol=1e-6)
