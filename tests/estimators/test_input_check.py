"""What is implausible counts as missing, and what is sound raises no alarm. All is simulated."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

import neurodx
from benchmarks import broken, faults
from neurodx.data.cohort import Cohort
from neurodx.data.table import excerpts
from neurodx.estimators.cache import cached
from neurodx.estimators.checks.profile import Profile
from neurodx.estimators.record import Performance
from neurodx.models.ensemble import EnsembleClassifier
from neurodx.presets import build, preset
from neurodx.views.description import Description

ANSWER = ["prediction", "p_pd", "set", "confidence"]


def fitted(cohort):
    """With a held-out record that allows high confidence."""
    view = build(preset("model", "ensemble")["view"], "view")
    model = neurodx.SubjectClassifier(EnsembleClassifier(2, 10), view).fit(cohort)
    right = [{"label": name, "prediction": name, "count": 100} for name in cohort.classes]
    model.record_ = replace(model.record_, held_out=Performance({}, 1, {}, right))
    return broken.alone(model)


def people(person, count=12, seed=1):
    return faults.simulated(person, count, seed, waveform=person is faults.saccades)


@cache
def trained(person):
    return fitted(people(person, 60, seed=0))


def changed(cohort, rows, columns, change):
    cohort = replace(cohort, values=cohort.values.copy())
    for own in cohort.by_subject():
        own[rows, columns] = change(own[rows, columns]) if callable(change) else change
    return cohort


@pytest.mark.parametrize("person", [faults.lab_values, faults.repeated_lab_values, faults.strides])
@pytest.mark.parametrize("value", [0, -1, -999, 999])
def test_an_impossible_value_is_an_empty_cell(person, value):
    found, empty = (
        trained(person).predict(changed(people(person, 6), slice(40), 0, each))
        for each in (value, np.nan)
    )
    pd.testing.assert_frame_equal(found[ANSWER], empty[ANSWER])
    assert found["reason"].str.contains(r"Set aside as implausible .*x0\.").all()
    assert empty["reason"].str.contains(r"Missing: .*x0\.").all()


def test_an_answer_is_withheld_only_if_it_rests_on_what_is_missing():
    model, new = trained(faults.strides), people(faults.strides)
    telling, other = (model.predict(changed(new, slice(None), at, 1.0)) for at in (0, 1))
    assert telling["reason"].str.startswith("No answer can be given without x0.").all()
    assert (other["prediction"] == other["label"]).mean() > 0.8
    assert (other["confidence"] == "high").mean() > 0.6
    assert other["reason"].str.contains(r"Set aside as stuck at one value: x1\.").all()


@pytest.mark.parametrize("noise", [0, 1e-6])
def test_a_stuck_stretch_gives_the_answer_of_the_sound_part(noise):
    model, new = trained(faults.strides), people(faults.strides)
    stuck = changed(new, slice(90, None), 0, lambda x: 1.0005 + noise * np.sin(range(30)))
    rest = np.vstack([rows[:90] for rows in new.by_subject()])
    found = model.predict(stuck)
    expected = model.predict(replace(new, values=rest, counts=np.full(len(new), 90)))
    pd.testing.assert_frame_equal(found[ANSWER], expected[ANSWER])
    assert (found["prediction"] == found["label"]).mean() > 0.8
    assert found["reason"].str.contains("Set aside as stuck at one value: 25% of x0.").all()


def test_a_short_recording_is_doubted_and_a_very_short_one_refused():
    model, one = trained(faults.strides), people(faults.strides, 2).take([1])
    short, shorter = (
        model.predict(replace(one, values=one.values[:n], counts=np.array([n]))).iloc[0]
        for n in (60, 10)
    )
    assert short["reason"].endswith("Confidence is low, because it rests on only 60 segments.")
    assert shorter["reason"] == "Too few segments: 10, where the model needs 24."


@pytest.mark.parametrize(
    "person",
    [
        faults.lab_values,
        faults.saccades,
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (faults.repeated_lab_values, faults.strides, faults.tremor)
        ),
    ],
)
def test_faults_give_hardly_any_sure_wrong_answer(person):
    random = np.random.default_rng(0)
    counts = pd.DataFrame(broken.under_faults(trained(person), people(person), 0, random))
    # Another unit that makes a control look like a patient cannot be seen in one person.
    visible = counts[~counts["fault"].str.contains("10 times|2.54 times")]
    assert visible["wrong"].max() <= 1
    assert visible["wrong"].sum() <= 0.01 * visible["people"].sum()


def test_another_unit_in_all_channels_shows_where_each_alone_would_pass():
    table = faults.wide("lognormal", 70)
    model, new = fitted(table.take(np.arange(60))), table.take(np.arange(60, 70))
    assert set(model.predict(replace(new, values=10 * new.values))["prediction"]) == {"undecided"}


@pytest.mark.parametrize("person", [faults.awkward_channels, faults.awkward_measures])
def test_switches_ratings_and_counts_raise_no_alarm(person):
    found = trained(person).predict(people(person, 100))
    assert (found["prediction"] == "undecided").mean() <= 0.01
    assert found["reason"].str.contains("Set aside|Confidence is low").mean() <= 0.05


def test_a_count_may_be_zero_even_if_nobody_had_it_but_never_negative():
    model = fitted(faults.simulated(lambda sick, random: 1 + random.poisson(1 + 4 * sick), 40))
    zero, negative = (
        model.predict(faults.simulated(lambda *_, value=value: value, 1)) for value in (0, -1)
    )
    assert zero["prediction"].item() == "control"
    assert negative["prediction"].item() == "undecided"


@pytest.mark.parametrize("skew", faults.SKEWS)
def test_a_wide_skewed_table_gets_its_answers(skew):
    table = faults.wide(skew, 160)
    found = fitted(table.take(np.arange(60))).predict(
        table.take(np.arange(60, 160)), as_frame=False
    )
    assert found.refused.mean() <= 0.01


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_public_tables_get_their_answers(load):
    values, labels = load(return_X_y=True)
    names = [f"s{n}" for n in range(len(labels))]
    features = [f"x{n}" for n in range(values.shape[1])]
    table = Cohort.from_rows(
        values, names, dict(zip(names, map(str, labels), strict=True)), features
    )
    learned = np.arange(len(table)) % 3 == 0
    model = fitted(table.take(learned))
    assert model.predict(table.take(~learned), as_frame=False).refused.mean() <= 0.01


def test_the_sickest_get_an_answer():
    """A small class at twenty times the level, and a new patient at three times its highest."""
    table = people(faults.lab_values, 60)
    table = table.take((table.labels == "control") | (np.arange(60) < 12))
    table.values[table.labels == "pd", 0] *= 20
    sickest = changed(table.take([1]), 0, 0, 3 * table.values[:, 0].max())
    assert fitted(table).predict(sickest)["prediction"].item() == "pd"


def test_one_broken_training_subject_does_not_switch_it_off():
    training = people(faults.strides, 40, seed=0)
    training.values[:120, 0] *= 1000
    training.values[120:240, 0] = 1
    model = fitted(training)
    for change in lambda x: 1000 * x, 1.0:
        found = model.predict(changed(people(faults.strides, 4), slice(None), 0, change))
        assert found["reason"].str.contains(r"Set aside as .*: x0\.").all()


def test_a_broken_person_gets_the_same_answer_alone_in_a_batch_and_once_saved(tmp_path):
    model, random = trained(faults.strides), np.random.default_rng(0)
    kinds = ["stuck", "held", "clipped", "scattered 0", "-999", "unit, 10 times"]
    sound = people(faults.strides, 8)
    parts = [faults.broken(sound.take([at]), kind, [0], random) for at, kind in enumerate(kinds)]
    parts += [sound.take([6]), faults.broken(sound.take([7]), "too short", None, random)]
    counts = np.concatenate([each.counts for each in parts])
    batch = replace(sound, values=np.vstack([each.values for each in parts]), counts=counts)
    model.save(tmp_path / "model")
    together = neurodx.load(tmp_path / "model").predict(batch)
    each = pd.concat(map(model.predict, parts), ignore_index=True)
    pd.testing.assert_frame_equal(together, each, atol=1e-5)


def test_only_those_who_are_changed_are_viewed_again(monkeypatch):
    viewed, describe = [], Description.__call__

    def view(self, cohort):
        viewed.append(list(cohort.subjects))
        return describe(self, cohort)

    monkeypatch.setattr(Description, "__call__", view)
    model = neurodx.SubjectClassifier("few_rules", Description()).fit(
        people(faults.strides, 30, seed=0)
    )
    new = people(faults.strides, 4)
    new.values[130:170, 0] = 0
    new = cached(new)
    model.predict(new, as_frame=False)
    viewed.clear()
    model.predict(new, as_frame=False)
    assert viewed == [["s1"]]


def test_a_held_out_visit_with_a_stuck_stretch_is_scored_by_its_other_rows(as_rows):
    cohort = people(faults.strides, 20)
    table = as_rows(cohort).assign(label=cohort.labels[cohort.owners])
    table["visit"] = np.where(table.index % 120 < 60, "first", "second")
    table.loc[10:39, "x0"] = 1.0005
    method = neurodx.SubjectClassifier("psmerge", decision="vote")
    visits = neurodx.read(table, recording="visit")
    results = neurodx.cross_validate(method, visits, repeats=1, processes=1)
    judged = results.tables["segments"]["subject"].value_counts()
    assert judged.pop("s0") == 90
    assert set(judged) == {120}


def test_a_long_recording_is_sifted_whole(as_rows, tmp_path, monkeypatch):
    stuck = changed(people(faults.tremor, 2), slice(200, 500), 0, 0.5)
    for name, rows in as_rows(stuck).groupby("subject"):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    model = trained(faults.tremor)
    expected = model.predict(tmp_path)
    monkeypatch.setattr(excerpts, "LONG_FILE", 2000)
    monkeypatch.setattr(excerpts, "EXCERPT", 1400)
    assert all(model.read(tmp_path).long)
    found = model.predict(tmp_path)
    assert found["reason"].str.contains("stuck at one value").all()
    assert found["p_pd"].tolist() == pytest.approx(expected["p_pd"].tolist())


def test_the_profile_agrees_with_a_plain_count():
    random = np.random.default_rng(0)
    cohort = faults.simulated(lambda *_: random.integers(4, size=(random.integers(1, 70), 2)), 30)
    cohort.values[random.random(cohort.values.shape) < 0.1] = np.nan
    profile = Profile.of(cohort)
    for at, rows in enumerate(cohort.by_subject()):
        x = pd.Series(rows[:, 1])
        counts, same = x.value_counts().sort_index(), x == x.shift()
        if len(counts):
            ties = [same.sum(), counts.iloc[0], counts.iloc[-1], counts.max()]
            assert profile.ties[at, :, 1].tolist() == ties
            assert profile.longest[at, 1] == (~same).cumsum().value_counts().max()
            assert profile.level[at, 1] == x.median()
        assert profile.gaps[at, 1] == pytest.approx(x.isna().mean())


@pytest.mark.slow
@pytest.mark.parametrize("name", broken.REAL)
def test_99_in_100_real_people_get_an_answer(public_data, name):
    method = neurodx.SubjectClassifier().answers_only()
    answers = neurodx.cross_validate(method, broken.REAL[name](), repeats=1, processes=1).subjects
    assert (answers["prediction"] == "undecided").mean() <= 0.01
