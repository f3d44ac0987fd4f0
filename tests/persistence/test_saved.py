import json
import shutil
from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import neurodx
from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.data.gait import GaitReader
from neurodx.decisions.forest import Forest
from neurodx.errors import UserError
from neurodx.persistence import folder as model_folder
from neurodx.persistence.codec import decode, encode

FIXTURES = Path(__file__).parents[1] / "fixtures"
X = np.random.default_rng(0).normal(size=(40, 3))
y = (X[:, 0] > 0).astype(int)


class Mine:
    pass


def stored(value):
    arrays = {}
    text = json.dumps(encode(value, arrays), allow_nan=False)
    return json.loads(text), safetensors.numpy.load(safetensors.numpy.save(arrays))


@pytest.fixture
def model(finished, tmp_path):
    return shutil.copytree(finished("gait_psmerge") / "model", tmp_path / "model")


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format*/*/")), ids=lambda path: path.name)
def test_released_models_give_the_same_answers(folder):
    found = neurodx.predict(folder, folder.parent / f"{folder.name.partition('-')[0]}.csv")
    expected = pd.read_csv(folder / "answers.csv").fillna({"set": ""})
    assert (expected["prediction"] != "undecided").any()
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("name", ["model.json", "chain.json", "arrays.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "changed", "lost"])
def test_damage_is_reported(model, name, damage):
    content = (model / name).read_bytes()
    (model / name).unlink()
    if damage != "lost":
        changed = content.replace(b"0", b"1") if damage == "changed" else content[:-40]
        (model / name).write_bytes(changed)
    with pytest.raises(UserError, match=r"damaged|no model\.json"):
        neurodx.load(model)


def test_a_newer_format_asks_for_an_upgrade(model):
    (model / "model.json").write_text('{"format": 4}')
    with pytest.raises(UserError, match=r"format 4.*Upgrade"):
        neurodx.load(model)


def test_a_library_that_reads_the_state_otherwise_is_noticed(monkeypatch):
    original = Forest.predict_proba
    monkeypatch.setattr(Forest, "predict_proba", lambda *a: original(*a) * 2)
    with pytest.raises(UserError, match=r"answers differently.*scikit-learn \d"):
        neurodx.load(FIXTURES / "format1/strides-forest")


def test_a_model_cannot_name_code_to_run(model):
    files = model_folder.files(Mine(), neurodx.load(model).card(), {})
    for name, content in files.items():
        (model / name).write_bytes(content)
    with pytest.raises(UserError, match="not a trusted type"):
        neurodx.load(model)


@pytest.mark.parametrize(
    "kind", ["sklearn.base.clone", "sklearn.base.defaultdict", "subprocess.Popen"]
)
def test_a_trusted_package_lends_no_trust_to_what_it_imports(kind):
    with pytest.raises(UserError, match="not a trusted type"):
        decode({"type": kind, "fields": {}}, {})


def test_own_types_need_trust():
    with pytest.raises(UserError, match=r"trust=\[.*Mine\]"):
        decode(*stored(Mine()))
    assert isinstance(decode(*stored(Mine()), trust=[f"{__name__}.Mine"]), Mine)


@pytest.mark.parametrize("value", [len, lambda: 0, float, {1}, namedtuple("Pair", "a b")(1, 2)])
def test_what_would_not_come_back_is_refused(value):
    with pytest.raises(UserError, match="cannot be saved"):
        encode(value, {})


def test_values_come_back():
    value = {1: (np.inf, None, "ñ"), "a": [np.array(["x", "yy"]), np.eye(2, dtype="f4").T]}
    np.testing.assert_equal(decode(*stored(value)), value)


def test_estimators_outlast_moved_modules_and_new_settings():
    fitted = SVC().fit(X, y)
    chain, arrays = stored(fitted)
    assert chain["type"] == "sklearn.svm.SVC"
    del chain["fields"]["break_ties"]
    assert np.array_equal(decode(chain, arrays).predict(X), fitted.predict(X))


def test_a_tree_that_points_outside_itself_is_refused():
    tree = DecisionTreeClassifier().fit(X, y)
    tree.tree_.feature[0] = 3
    with pytest.raises(ValueError, match="outside itself"):
        decode(*stored(tree))


def test_no_subject_or_path_is_in_the_model(as_rows, tmp_path):
    cohort = GaitReader(subjects=16).simulate()
    names = {old: f"Quixote{number}" for number, old in enumerate(cohort.subjects)}
    (folder := tmp_path / "Quixote family").mkdir()
    as_rows(cohort).replace({"subject": names}).to_csv(folder / "rows.csv", index=False)
    labels = pd.DataFrame({"subject": names.values(), "label": cohort.labels})
    labels.to_csv(folder / "who.csv", index=False)
    settings = [f"data.source={folder / 'rows.csv'}", f"data.labels={folder / 'who.csv'}"]
    settings += ["+experiment=table_psmerge", "tracking.uri=null", f"output_dir={tmp_path / 'run'}"]
    run = train(load("train", settings))
    assert b"Quixote" in (run / "subjects.csv").read_bytes()
    for file in (run / "model").iterdir():
        assert b"Quixote" not in file.read_bytes()
        assert file.suffix in (".json", ".safetensors", ".yaml", ".txt", "")
