"""A model for each modality, and answers that hold for the parts that a person brings."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import neurodx
from neurodx.errors import UserError
from neurodx.estimators.cache import profile_of
from neurodx.reporting.subject import course

EFFECTS = {"gait": 1.4, "voice": 0.5}


def tables(size, seed=0, effects=EFFECTS, has=None):
    """Simulated people. `has` is the share of controls and of patients who did the last test."""
    random = np.random.default_rng(seed)
    ill, score = np.arange(size) % 2, random.normal(size=size)
    who = pd.DataFrame({"subject": [f"S{seed}x{n}" for n in range(size)]})
    who = who.assign(label=np.where(ill, "pd", "control"), sara=(10 + 2 * ill + score).round(2))
    found = {}
    for name, effect in effects.items():
        values = random.normal(size=(size, 3)) + effect * (ill + score / 2)[:, None]
        found[name] = who.join(pd.DataFrame(values).add_prefix(f"{name}_"))
    if has:
        found[name] = found[name][random.random(size) < np.take(has, ill)]
    return found


def cohort_of(parts):
    return neurodx.combine({name: neurodx.read(t, target="sara") for name, t in parts.items()})


def classifier(**settings):
    return neurodx.SubjectClassifier(LogisticRegression(), **settings)


def scored(estimator, cohort):
    return neurodx.cross_validate(estimator, cohort, k=3, repeats=1, processes=1)


@pytest.mark.parametrize("model", [LogisticRegression(), "ensemble"])
def test_who_lacks_a_modality_gives_no_score(model):
    noise = {"effects": {"gait": 0, "voice": 0}, "has": (0.15, 0.9)}
    fitted = neurodx.SubjectClassifier(model).fit(cohort_of(tables(200, **noise)))
    new = cohort_of(tables(1000, 1, **noise))
    choices = fitted.predict(new, as_frame=False).answers.tasks["multiclass"].choices
    assert np.mean(np.take(fitted.classes_, choices) == new.labels) < 0.58  # presence gives 0.87


def test_nor_does_the_mix_of_one_sources_recordings():
    parts = tables(200, effects={"usual": 0, "dual": 0}, has=(0.15, 1))
    rows = [t.set_axis([*t.columns[:3], *"abc"], axis=1).assign(task=n) for n, t in parts.items()]
    table = pd.concat(rows).drop(columns="sara")
    table["a"] += 5 * (table["task"] == "dual")
    results = scored(classifier(), neurodx.read(table, modality="task"))
    assert results.summary["headline"]["balanced_accuracy"] < 0.6
    assert not results.summary["signal"]
    assert "having dual" in set(results.tables["shortcuts"]["shortcut"])
    balanced = neurodx.SubjectClassifier(LogisticRegression(class_weight="balanced"))
    ignored = scored(balanced, neurodx.read(table.drop(columns="task")))
    assert ignored.summary["headline"]["balanced_accuracy"] > 0.75


@pytest.mark.parametrize("brought", [["gait"], ["voice"], ["gait", "voice"]])
def test_sets_intervals_and_p_values_hold_for_the_parts_brought(brought):
    training, new = cohort_of(tables(600, has=(0.7, 0.7))), tables(2000, 1)
    truth, parts = new["gait"], {name: neurodx.read(new[name]) for name in brought}

    def answers(estimator):
        return estimator.fit(training).predict(parts, as_frame=False).answers

    sets = answers(classifier()).tasks["multiclass"].sets
    assert 0.86 < sets[np.arange(2000), np.arange(2000) % 2].mean() < 0.95
    estimates = answers(neurodx.SubjectRegressor(Ridge()))
    assert 0.86 < truth["sara"].between(estimates.low, estimates.high).mean() < 0.94
    assert 0.02 < np.mean(answers(neurodx.NormativeModel()).p_values[::2] <= 0.05) < 0.08


@pytest.mark.parametrize(
    "estimator", [classifier(), neurodx.SubjectRegressor(Ridge()), neurodx.NormativeModel()]
)
def test_a_study_from_training_to_a_persons_page(estimator, tmp_path):
    results = scored(estimator, cohort_of(tables(300, has=(0.7, 0.7))))
    worth = results.tables["modalities"].set_index("modality")
    assert worth.loc["gait", "without_loss_low"] > 0 > worth.loc["voice", "without_loss_low"]
    assert set(results.subjects["method"]) == {estimator.method_name()}
    results.write(tmp_path / "run")
    assert "clearly worse without gait." in (tmp_path / "run/report.html").read_text()

    results.classifier.save(tmp_path / "model")
    model, new = neurodx.load(tmp_path / "model"), tables(12, 1)
    new["voice"] = new["voice"][1:]
    (folder := tmp_path / "new").mkdir()
    for name, table in new.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    expected = results.classifier.predict(new)
    assert "does without voice" in expected["reason"][0]
    wide = new["gait"].merge(new["voice"], how="left")
    pd.testing.assert_frame_equal(model.predict(wide), expected)
    pd.testing.assert_frame_equal(
        neurodx.predict(model, folder, output_dir=tmp_path / "p"), expected
    )
    assert all('id="parts"' in page.read_text() for page in (tmp_path / "p/subjects").iterdir())
    assert len(neurodx.evaluate(model, folder).subjects) == 12
    with pytest.raises(UserError, match="was trained on recordings of"):
        neurodx.evaluate(model, {"gait": tables(300)["gait"]})


def test_parts_that_disagree_are_named():
    fitted = classifier().fit(cohort_of(tables(80, effects={"gait": 1.5, "voice": 1.5})))
    person = {n: t[:1].assign(**dict.fromkeys(t.columns[3:], 0.0)) for n, t in tables(2, 1).items()}
    person["gait"].iloc[:, 3:] = 2.5
    (answer,) = fitted.predict(person).itertuples()
    assert answer.prediction == "pd" and "voice alone would give another answer" in answer.reason


def test_a_modality_of_one_class_is_not_learned_from_and_may_have_its_own_model():
    cohort = cohort_of(tables(40, has=(0, 1)))
    fitted = classifier(modalities={"gait": {"model": "psmerge"}}).fit(cohort)
    assert fitted.card()["modalities"] == ["gait"]
    assert fitted.members_.by_name["gait"].estimator.model == "psmerge"
    (answer,) = fitted.predict({"voice": tables(2, 1)["voice"][:1]}).itertuples()
    assert (answer.prediction, answer.reason) == ("undecided", "This person has none of gait.")
    with pytest.raises(UserError, match=r"no 'gate'\. Did you mean 'gait'"):
        classifier(modalities={"gate": {}}).fit(cohort)


@pytest.mark.parametrize(
    ("estimator", "title"),
    [
        (neurodx.SubjectClassifier("psmerge", inner_folds=2), "rules for voice"),
        (neurodx.SubjectRegressor("few_measures", inner_folds=2), "few_measures for voice"),
    ],
)
def test_the_report_has_each_parts_rules(estimator, title, tmp_path):
    scored(estimator, cohort_of(tables(40, effects={"gait": 2, "voice": 2}))).write(tmp_path / "r")
    assert set(pd.read_csv(tmp_path / "r/rules.csv")["of"]) == {"gait: model", "voice: model"}
    assert title in (tmp_path / "r/report.html").read_text()


def test_parts_give_their_reasons_in_full_names():
    fitted = classifier().fit(cohort_of(tables(60)))
    reasons = fitted.under(class_names={"pd": "Parkinson's"}).predict(tables(6, 1))["reason"]
    assert not reasons.str.contains(r" pd\b").any() and reasons.str.contains("gait: ").any()


def test_one_table_of_visits_repeats_what_was_measured_once():
    fitted, new = classifier().fit(cohort_of(tables(60))), tables(4, 1)
    wide = new["gait"].merge(new["voice"])
    twice = pd.concat([wide, wide.assign(gait_0=np.nan, gait_1=np.nan, gait_2=np.nan)])
    pd.testing.assert_frame_equal(fitted.predict(twice), fitted.predict(wide))
    with pytest.raises(UserError, match=r"only some of a part's columns\. As voice: .*voice_1"):
        fitted.predict(wide.drop(columns="voice_1"))


def test_a_modality_that_the_model_does_not_know_is_named():
    def long(parts):
        rows = [
            t.set_axis([*t.columns[:3], *"abc"], axis=1).assign(task=n) for n, t in parts.items()
        ]
        return pd.concat(rows).drop(columns="sara")

    fitted = classifier().fit(neurodx.read(long(tables(40)), modality="task"))
    new = long(tables(2, 1)).replace({"gait": "GAIT", "voice": "vowel"})
    assert (
        "has not learned it: vowel. The answer does without voice" in fitted.predict(new).reason[0]
    )


def test_joined_norms_claim_no_age_that_was_not_given_and_open_once():
    parts, new = tables(80), tables(2, 1)
    parts["gait"]["age"] = np.arange(80) % 31 + 45
    norms = neurodx.NormativeModel().fit(cohort_of(parts))
    for table in new.values():
        table.iloc[:, 3:] += 9
    reason = norms.predict(new)["reason"][0]
    assert "allowing for age" not in reason and reason.count("beyond all of them") == 1


def test_a_change_is_held_against_the_noise_of_the_parts_that_were_done():
    def visits(size, seed):
        return {
            name: table.assign(subject=[f"S{seed}x{n // 2}" for n in range(size)]).rename(
                columns={"label": "visit"}
            )
            for name, table in tables(size, seed).items()
        }

    parts = {
        n: neurodx.read(t, recording="visit", target="sara") for n, t in visits(120, 0).items()
    }
    fitted, new = neurodx.SubjectRegressor(Ridge()).fit(neurodx.combine(parts)), visits(2, 1)
    said = []
    for brought in new, new | {"gait": new["gait"][:1]}:
        cases = fitted.target.cases(fitted.read(brought))
        said.append(course.change(fitted.explain(cases, profile_of(cases)), fitted.chain_))
    assert "95% of such" in said[0] and "not all tests were done" in said[1]


def test_people_who_do_not_change_seldom_pass_the_noise_with_fewer_parts():
    def stable(size, seed):
        random, names = np.random.default_rng(seed), [f"S{seed}x{n}" for n in range(size)]
        scores = random.normal(20, 6, size)
        walks = pd.DataFrame({"subject": names * 2, "visit": np.repeat(["a", "b"], size)})
        walks = walks.assign(sara=np.tile(scores, 2))
        walks["sway"] = walks["sara"] + random.normal(0, 3, 2 * size)
        blood = pd.DataFrame({"subject": names, "nfl": scores + random.normal(0, 8, size)})
        return neurodx.read(walks, recording="visit", target="sara"), neurodx.read(blood)

    walks, blood = stable(100, 0)
    fitted = neurodx.SubjectRegressor(Ridge()).fit(neurodx.combine({"gait": walks, "lab": blood}))
    cases = fitted.target.cases(fitted.read({"gait": stable(200, 1)[0]}))
    people = course.by_person(fitted.explain(cases, profile_of(cases)))
    said = [course.change(visits, fitted.chain_) for visits in people]
    assert np.mean(["larger than" in each for each in said]) < 0.1
    assert "order may not be that of time" in said[0]


def test_joined_norms_count_every_control():
    parts = tables(100, has=(0.7, 0.7))
    assert neurodx.NormativeModel().fit(cohort_of(parts)).about()["controls"] == 50
