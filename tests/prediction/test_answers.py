import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import neurodx
from neurodx.classifier.answers.findings import unreadable
from neurodx.commands.cli import main
from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.data.gait import GaitReader
from neurodx.data.gait.simulated import simulate_walks
from neurodx.data.sca2 import Sca2Reader
from neurodx.errors import UserError
from neurodx.estimators import base
from neurodx.estimators.checks.profile import Profile
from neurodx.models.influence import influential
from neurodx.text.spreadsheet import read_csv

KINDS = [("gait_psmerge",), ("gait_mcde",), ("table_psmerge", "model=ensemble", "decision=mean")]


@pytest.mark.parametrize("kind", [*KINDS, ("sca2_svm",)], ids=lambda kind: kind[0])
def test_held_out_subjects_get_what_the_run_gave_them(finished, kind, as_rows):
    run = finished(*kind)
    tested = read_csv(run / "subjects.csv").query("task == 'multiclass'")
    tested = tested[tested["method"] == neurodx.load(run / "model").record_.method]
    raw = Sca2Reader(subjects=25).simulate() if "sca2" in kind[0] else simulate_walks(40, 0)
    if kind[0] == "table_psmerge":  # Its reader does not clean, so it was given clean strides.
        raw = GaitReader().simulate()
    found = neurodx.predict(run, as_rows(raw.take(np.isin(raw.subjects, tested["subject"]))))
    columns = ["subject", "prediction", *found.filter(regex="^p_|uncertainty"), "set"]
    expected = tested[columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(found[columns], expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[0])
def test_an_answer_does_not_depend_on_its_company(finished, kind, strides, monkeypatch):
    run = finished(*kind)
    together = neurodx.predict(run, strides)
    assert "undecided" not in set(together["prediction"])
    last = strides["subject"] == together["subject"].iloc[-1]
    alone = neurodx.predict(run, strides[last])
    monkeypatch.setattr(base, "SEGMENTS_AT_ONCE", 500)
    shuffled = neurodx.predict(run, pd.concat([strides[last], strides[~last]]).iloc[:, ::-1])
    exact = {"check_exact": True} if kind[0] == "gait_psmerge" else {"atol": 1e-5}
    for found, expected in (shuffled, together), (alone, together.tail(1).reset_index(drop=True)):
        columns = [name for name in found if name != "reason" or "check_exact" in exact]
        pd.testing.assert_frame_equal(found[columns], expected[columns], **exact)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[0])
def test_a_guarded_subject_has_a_reason_and_no_figures(finished, kind, strides):
    odd = strides["subject"] == strides["subject"][0]
    before = neurodx.predict(finished(*kind), strides).set_index("subject")
    strides.loc[odd, strides.columns[1:]] /= 100
    after = neurodx.predict(finished(*kind), strides).set_index("subject")
    row = after.loc[strides["subject"][0]]
    assert row["prediction"] == "undecided" and row["set"] == ""
    assert "(check the units): left stride, right stride" in row["reason"]
    assert row.filter(regex="^p_|uncertainty").isna().all()
    assert after["prediction"].drop(row.name).equals(before["prediction"].drop(row.name))


def test_the_psmerge_reason_counts_true_strides(finished, strides):
    model = neurodx.load(finished("table_psmerge") / "model")
    cohort = model.read(strides)
    for answer in model.explain(cohort, Profile.of(cohort)):
        assert answer.explanation.findings
        for finding in answer.explanation.findings:
            values = answer.recording[:, model.inputs_.features.index(finding.name)]
            above = np.median(values) > finding.thresholds[0]
            share = np.mean((values > finding.thresholds[0]) == above)
            (sentence,) = (s for s in answer.explanation.sentences if f"The {finding.name} is" in s)
            assert finding.value == pytest.approx(np.median(values))
            assert ("above" in sentence, f"in {share:.0%} of" in sentence) == (above, True)


def test_a_joined_answer_is_explained_against_the_runner_up(finished, strides):
    found = neurodx.predict(finished("gait_psmerge"), strides)
    names = neurodx.load(finished("gait_psmerge")).full_names()
    for _, row in found.iterrows():
        first, second = row.filter(regex="^p_").astype(float).nlargest(2).index.str[2:]
        assert first == row["prediction"]
        first, second = names[first], names[second]
        direct = f"between {first} and {second} alone" in row["reason"]
        assert direct != (f"does not win against {second}" in row["reason"])


def test_a_rule_that_overrules_the_segments_says_so(finished, strides):
    model = neurodx.load(finished("gait_mcde") / "model")
    cohort = model.read(strides)
    for answer in model.explain(cohort, Profile.of(cohort)):
        votes = np.bincount(answer.votes, minlength=4)
        outvoted = votes[model.classes_.index(answer.prediction)] < votes.max()
        assert ("overrules" in answer.explanation.sentences[1]) == outvoted


def test_a_filled_gap_is_not_passed_off_as_a_measurement(finished, strides):
    model = neurodx.load(finished("table_psmerge") / "model")
    name = model.inputs_.features[model.chain_.tasks[0].model.estimator.cuts_.features[0]]
    cohort = model.read(strides.assign(**{name: np.nan}))
    model.input_check_.limits.gaps[:] = 1
    for answer in model.explain(cohort, Profile.of(cohort)):
        assert any(f"reads {name}: missing" in each for each in answer.explanation.sentences)
        assert name not in [each.name for each in answer.explanation.findings]


def test_influence_names_the_feature_that_matters():
    from sklearn.linear_model import LogisticRegression

    X = np.random.default_rng(0).normal(size=(200, 3))
    model = LogisticRegression().fit(X, X[:, 1] > 0)
    row = np.array([[2.0, 1.0, -2.0]])
    assert influential(model, row, np.zeros((1, 3)), np.array([1]), 1) == [[1]]


def test_missing_columns_and_other_lengths_are_named(finished, strides, as_rows):
    with pytest.raises(UserError, match="missing column left swing"):
        neurodx.predict(finished("gait_psmerge"), strides.drop(columns="left swing"))
    saccades = as_rows(Sca2Reader(subjects=25).simulate().take([0]))
    with pytest.raises(UserError, match=r"100.*192|192.*100"):
        neurodx.predict(finished("sca2_svm"), saccades.iloc[:, :101])


def test_the_command_overwrites_nothing(finished, strides, tmp_path, capsys):
    strides.to_csv(people := tmp_path / "new (1).csv", index=False)
    command = ["predict", f"model={finished('gait_psmerge')}", f"input={people}", "pages=false"]
    main([*command, f"output_dir={tmp_path / 'out'}"])
    assert "SIMULATED" in capsys.readouterr().out
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["subjects.csv"]
    assert read_csv(tmp_path / "out/subjects.csv")["simulated"].all()
    for more, message in ([f"output_dir={tmp_path}"], "already holds"), (["model=null"], "Name a"):
        with pytest.raises(SystemExit):
            main([*command, *more])
        assert message in capsys.readouterr().err


def test_psmerge_needs_no_heavy_library(finished, tmp_path):
    np.savetxt(tmp_path / "new.ts", simulate_walks(8, 1).by_subject()[0], delimiter="\t")
    code = "import sys; from neurodx.commands.cli import main; main(); print(*sys.modules)"
    command = ["predict", f"model={finished('gait_psmerge')}", "input=new.ts", "output_dir=out"]
    shown = subprocess.check_output([sys.executable, "-c", code, *command], cwd=tmp_path, text=True)
    assert not re.search(r" (torch|mlflow|matplotlib|pytorch_lightning) ", shown)
    assert (tmp_path / "out/subjects/new.html").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.ts", "out"]


def test_a_model_of_one_row_a_subject_takes_no_table_for_one_person(small, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["a", "b"])
    table.assign(subject=range(20), label=["x", "y"] * 10).to_csv(tmp_path / "t.csv", index=False)
    settings = small("table_psmerge", f"data.source={tmp_path / 't.csv'}")
    run = train(load("train", [*settings, f"output_dir={tmp_path / 'run'}"]))
    with pytest.raises(UserError, match=r"one row a subject|several people"):
        neurodx.predict(run, table.assign(ID=range(1, 21)))


def test_among_many_features_the_one_that_matters_is_found():
    X = np.random.default_rng(0).normal(size=(40, 301))
    model = DecisionTreeClassifier().fit(X, X[:, 300] > 0.5)
    rows = X[X[:, 300] > 0.5]
    found = influential(model, rows, np.zeros_like(rows), np.ones(len(rows), int), 4)
    assert found == [[300]] * len(rows)


def test_fine_patterns_are_told_of_only_where_they_have_a_share():
    assert unreadable(0) == unreadable(0.004) == ()
    assert "answer, 37% comes from fine patterns" in unreadable(0.37)[0]
    assert "the rest" not in unreadable(0.999)[0]
