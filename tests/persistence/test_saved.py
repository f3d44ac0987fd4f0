import json
import shutil
from collections import namedtuple
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from sklearn import ensemble, feature_selection, impute, linear_model, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import Birch
from sklearn.compose import ColumnTransformer
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import IterativeImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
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
from neurodx.persistence.savable import refuse_unsavable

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
    "kind",
    [
        "sklearn.base.clone",
        "sklearn.base.defaultdict",
        "subprocess.Popen",
        "torch.nn.modules.module.OrderedDict",
    ],
)
def test_a_trusted_package_lends_no_trust_to_what_it_imports(kind):
    with pytest.raises(UserError, match="not a trusted type"):
        decode({"type": kind, "fields": {}}, {})


def test_own_types_need_trust():
    with pytest.raises(UserError, match=r"trust=\[.*Mine\]"):
        decode(*stored(Mine()))
    assert isinstance(decode(*stored(Mine()), trust=[f"{__name__}.Mine"]), Mine)


@pytest.mark.parametrize("value", [lambda: 0, X.sum, iter([]), namedtuple("Pair", "a b")(1, 2)])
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


def halved(values):
    return values / 2


def linear():
    return linear_model.LogisticRegression()


STEPS = [
    feature_selection.SelectKBest(k=2),
    feature_selection.RFE(linear()),
    impute.SimpleImputer(),
    IterativeImputer(),
    preprocessing.FunctionTransformer(np.arcsinh),
    preprocessing.KBinsDiscretizer(2, encode="onehot-dense", strategy="uniform"),
    ColumnTransformer([("some", preprocessing.RobustScaler(), slice(2))], remainder="passthrough"),
]
LAST_STEPS = [
    CalibratedClassifierCV(linear(), method="isotonic", cv=2),
    ensemble.GradientBoostingClassifier(n_estimators=3),
    ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3),
    GaussianProcessClassifier(),
    GridSearchCV(linear(), {"C": range(1, 3)}, scoring="roc_auc", cv=StratifiedKFold(2)),
    KNeighborsClassifier(),
    linear_model.SGDClassifier(loss="log_loss"),
    MLPClassifier(4, tol=1),
]


@pytest.mark.parametrize("step", STEPS + LAST_STEPS, ids=lambda step: type(step).__name__)
def test_a_usual_pipeline_comes_back_without_trust(step):
    pipeline = make_pipeline(step, *([linear()] if step in STEPS else []))
    refuse_unsavable(pipeline)
    loaded = decode(*stored(pipeline.fit(X, y)))
    np.testing.assert_array_equal(loaded.predict_proba(X + 0.1), pipeline.predict_proba(X + 0.1))


def test_a_pipeline_with_a_function_of_ones_own_loads_with_trust(tmp_path):
    cohort = neurodx.read("simulated", kind="gait", subjects=16)
    steps = preprocessing.FunctionTransformer(halved), feature_selection.SelectKBest(k=3), linear()
    model = neurodx.SubjectClassifier(make_pipeline(*steps), inner_folds=2).fit(cohort)
    model.save(tmp_path)
    with pytest.raises(UserError, match=r"trust=\[.*halved\]"):
        neurodx.load(tmp_path)
    loaded = neurodx.load(tmp_path, trust=halved)
    pd.testing.assert_frame_equal(loaded.predict(cohort), model.predict(cohort))


@pytest.mark.parametrize("step", [preprocessing.FunctionTransformer(lambda x: x), Birch()])
def test_a_step_that_cannot_be_saved_is_named_before_training(step, monkeypatch):
    cohort = neurodx.read("simulated", kind="gait", subjects=16)
    model = neurodx.SubjectClassifier(Pipeline([("mine", step), ("last", linear())]))
    monkeypatch.delattr(Pipeline, "_fit")
    for train_it in model.fit, partial(neurodx.cross_validate, model, k=2):
        with pytest.raises(UserError, match="step 'mine' cannot be saved"):
            train_it(cohort)


@pytest.mark.parametrize("name", ["os.system", "numpy.load", "torch.load", "subprocess.Popen"])
def test_no_other_function_is_named_even_by_a_checkpoint(name):
    with pytest.raises(UserError, match="not a trusted type"):
        decode({"function": name}, {}, imported=True)


def test_a_boosted_tree_that_points_outside_itself_is_refused():
    boosted = ensemble.HistGradientBoostingClassifier(max_iter=1, min_samples_leaf=3).fit(X, y)
    boosted._predictors[0][0].nodes["left"][0] = 99
    with pytest.raises(ValueError, match="outside itself"):
        decode(*stored(boosted))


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
