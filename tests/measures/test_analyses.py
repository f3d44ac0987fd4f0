import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neurodx
from benchmarks.measures import ours, plain, study
from neurodx.errors import UserError
from neurodx.stats.agreement import agreement

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def visits(days, classes=("control", "pd"), people=24, seed=0):
    """A row for each of these days. The last class is 2 higher in `sway`, and gains 3 a year."""
    rng = np.random.default_rng(seed)
    owners, visit = np.divmod(np.arange(people * len(days)), len(days))
    labels, days = np.array(classes)[owners % len(classes)], np.array(days)[visit]
    sway, speed = rng.normal(20, 1, (2, people))[:, owners] + rng.normal(0, 0.3, (2, len(owners)))
    sway += (labels == classes[-1]) * (2 + 3 * days / 365.25)
    about = {"subject": [f"p{n:03}" for n in owners], "label": labels, "visit": visit + 1}
    return pd.DataFrame(about | {"days": days, "sway": sway, "speed": speed})


def measured(rows, dated=True, read=None, **settings):
    rows, when = (rows, "days") if dated else (rows.drop(columns="days"), None)
    return neurodx.measure(
        neurodx.read(rows, recording="visit", when=when, **read or {}), **settings
    )


def icc_of(rows, by):
    return agreement(rows.pivot_table("sway", "subject", by).to_numpy()).icc.value


def notes(measures, analysis):
    return " ".join(measures.summary["notes"][analysis])


@pytest.mark.slow
def test_it_agrees_with_pingouin_and_statsmodels():
    pytest.importorskip("pingouin")
    rows = study(people=200, measures=2)
    measures = ours(rows)
    for name in rows.columns[-2:]:
        found = {
            **measures.differences.set_index("measure").loc[name, ["g", "p_value"]],
            "icc": measures.reliability.set_index("measure").loc[name, "icc"],
            **measures.change.set_index(["measure", "label"]).loc[name, "slope"],
        }
        theirs = plain(rows, name)
        assert found == pytest.approx({key: theirs[key] for key in found}, rel=1e-3, abs=1e-3)


def test_what_the_data_do_not_allow_has_no_rows():
    measures = neurodx.measure(neurodx.read(visits([0])[["subject", "sway"]]))
    assert [name for name, table in measures.tables.items() if len(table)] == ["table", "units"]
    assert {"measure", "g", "low", "high", "p_value", "p_corrected"} <= set(measures.differences)
    assert "data.when" in repr(measures)


@pytest.mark.parametrize("dated", [False, True])
def test_a_person_counts_once_and_at_baseline(dated):
    rows = visits([0, 7, 400]).drop(index=[1, 2, 5])
    measures = measured(rows, dated)
    used = rows[rows["days"] < 400] if dated else rows
    means = used.groupby(["label", "subject"])["sway"].mean()
    row = measures.differences.iloc[0]
    assert (row["label"], row["reference"], row["people"]) == ("pd", "control", 12)
    welch = stats.ttest_ind(means["pd"], means["control"], equal_var=False)
    assert (row["p_value"], row["p_corrected"] / 2) == pytest.approx([welch.pvalue] * 2)
    assert 0 < row["low"] < row["g"] < row["high"]


def test_classes_that_were_recorded_unequally_often_are_named():
    rows = visits([0, 0, 0])
    assert "Practice" not in notes(measured(rows, False), "differences")
    fewer = rows.query("label == 'pd' or visit == 1")
    assert "3.0 recordings in pd and 1.0 in control" in notes(measured(fewer, False), "differences")


@pytest.mark.parametrize(
    ("classes", "control", "pairs"),
    [
        (("als", "HC", "pd"), None, ["als-HC", "pd-HC"]),
        (("als", "HC", "pd"), "ALS", ["HC-als", "pd-als"]),
        (("msa", "pd", "psp"), None, ["pd-msa", "psp-msa", "psp-pd"]),
    ],
)
def test_each_class_is_set_against_the_controls_or_against_every_other(classes, control, pairs):
    table = measured(visits([0], classes), False, control=control).differences
    assert list((table["label"] + "-" + table["reference"]).unique()) == pairs


def test_small_classes_unlabelled_people_and_constant_measures():
    rows = visits([0, 365]).assign(grip=lambda rows: rows["speed"].where(rows["label"] == "pd"))
    rows.loc[:3, "label"], rows.loc[4:5, "label"] = "msa", ""
    rows["grip"] = rows["grip"].mask(rows.index % 8 < 3)
    cohort = neurodx.read(rows, recording="visit", when="days", keep=["grip"])
    cohort.values[:, cohort.features.index("speed")] = 0.1
    measures = neurodx.measure(cohort)
    table = measures.differences.set_index("measure")
    assert table["g"].notna().to_dict() == {"sway": True, "speed": False, "grip": False}
    assert table.loc["sway", "p_corrected"] == table.loc["sway", "p_value"]
    assert table.loc["sway", ["people", "people_reference"]].sum() == 21
    assert "fewer than 3 people: msa" in notes(measures, "differences")
    assert "msa and no label" in notes(measures, "change")
    assert measures.endpoints["candidates"].tolist() == [1, 2]


def test_adjusting_removes_what_age_explains_and_passes_over_what_cannot_be_adjusted_for():
    rows, rng = visits([0], people=120), np.random.default_rng(1)
    patient = rows["label"] == "pd"
    rows["age"] = rng.normal(55 + 10 * patient, 8).round()
    rows["speed"] -= 0.3 * rows["age"]
    rows["ward"] = np.where(patient, "north", "south")
    rows["onset"] = rows["age"].where(patient) - 5
    read = {"covariates": ["age", "ward", "onset"]}
    measures = measured(rows, False, read)
    sway, speed = measures.differences.to_dict("records")
    assert speed["p_corrected"] < 0.001 and speed["low_adjusted"] < 0 < speed["high_adjusted"]
    assert sway["p_corrected_adjusted"] < 0.001 and sway["adjusted_for"] == "age"
    assert "not adjusted for ward and onset" in notes(measures, "differences")
    assert measured(rows, False, read, adjust_for=[]).differences["g_adjusted"].isna().all()


@pytest.mark.parametrize(
    ("fast", "is_noted"), [([0, 2, 4, 6, 8, 10, 1], True), ([0, 1, 2, 3], False)]
)
def test_how_a_recording_was_made_is_noted_and_not_adjusted_for(fast, is_noted):
    """`unit` is the hospital's here, and not that of a signal."""
    rng, parts = np.random.default_rng(0), []
    for person in range(12):
        about = {"subject": f"p{person}", "label": ["control", "pd"][person % 2]}
        about |= {"age": 50 + person, "unit": "ab"[person // 6]}
        time = np.arange(100) / (100 if person in fast else 50)
        parts.append(pd.DataFrame(about | {"time (s)": time, "sway": rng.normal(size=100)}))
    cohort = neurodx.read(pd.concat(parts), covariates=["age", "unit"])
    measures = neurodx.measure(cohort)
    assert set(measures.differences["adjusted_for"]) == {"age, unit"}
    assert ("not recorded alike (sampling rate)" in notes(measures, "differences")) == is_noted
    asked = neurodx.measure(cohort, adjust_for=["sampling rate"])
    assert set(asked.differences["adjusted_for"]) == {"sampling rate"}


def test_matched_pairs_are_adjusted_as_by_a_paired_test():
    rows = visits([0]).assign(pair=lambda rows: [f"f{n // 2}" for n in rows.index])
    found = measured(rows, False, {"group": "pair"}).differences["p_value_adjusted"][0]
    assert found == pytest.approx(stats.ttest_rel(rows["sway"][::2], rows["sway"][1::2]).pvalue)


def test_shrout_and_fleiss_from_a_table():
    ratings = [9, 2, 5, 8, 6, 1, 3, 2, 8, 4, 6, 8, 7, 1, 2, 6, 10, 5, 6, 9, 6, 2, 4, 7]
    rows = visits([0] * 4, people=6).drop(columns=["label", "speed"]).assign(sway=ratings)
    found = measured(rows, False).reliability[["icc", "low", "high", "sem", "mdc"]]
    assert found.round(2).to_numpy().tolist() == [[0.29, 0.02, 0.76, 2.5, 6.94]]


def test_a_learning_effect_is_within_people_though_the_worst_came_back_most():
    rows = visits([0] * 4, classes=["pd"], people=60)
    level = rows.groupby("subject")["sway"].transform("mean")
    rows = rows[rows["visit"] <= 1 + 4 * level.rank(pct=True)]
    rows["sway"] -= rows["visit"] > 1
    sway, speed = measured(rows, False).reliability.to_dict("records")
    assert sway["learning_low"] < -1 < sway["learning_high"] < -0.7
    assert speed["learning_p_corrected"] > 0.05
    assert sway["people"] == (rows["visit"] == 2).sum()


def test_occasions_go_by_their_names():
    rows = visits([0, 0, 0]).drop(index=[0, 4])
    rows["sway"] += rows["visit"]
    assert measured(rows, False).reliability["icc"][0] == pytest.approx(icc_of(rows, "visit"))
    words = rows[rows["visit"] < 3].assign(visit=rows["visit"].map({1: "Test", 2: "Retest"}))
    assert measured(words, False).reliability["learning"][0] == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("days", "over", "last", "by"),
    [
        ([0, 7, 14], "days", 14, "days"),
        ([0, 0, 7, 7, 365], "days", 7, "days"),
        ([0, 0, 0, 180, 180, 180], "recordings", 0, "visit"),
        ([0, 180, 365], "visits", 365, "days"),
    ],
)
def test_the_retest_is_the_nearest_kind_of_repeat(days, over, last, by):
    rows = visits(days)
    measures = measured(rows)
    row = measures.reliability.iloc[0]
    assert (row["over"], row["people"]) == (over, 24)
    assert row["icc"] == pytest.approx(icc_of(rows[rows["days"] <= last], by))
    assert ("too far apart" in repr(measures)) == (max(days) > 31)
    patients = rows[(rows["days"] <= last) & (rows["label"] == "pd")]
    by_class = measures.tables["reliability_by_class"].set_index(["label", "measure"])
    assert by_class.loc[("pd", "sway"), "icc"] == pytest.approx(icc_of(patients, by))


def test_trials_of_one_day_are_one_visit_and_single_visits_do_no_harm():
    rows = visits([0, 0, 0, 365.25, 365.25, 365.25])
    means = rows.query("label == 'pd'").pivot_table("sway", "subject", "days")
    changes = means[365.25] - means[0]
    best = measured(rows).change.query("label == 'pd'").iloc[0]
    assert (best["measure"], best["rank"], best["people"]) == ("sway", 1, 12)
    expected = changes.mean(), changes.mean() / changes.std()
    assert (best["slope"], best["srm"]) == pytest.approx(expected, rel=1e-3)
    some = measured(rows.query("days == 0 or subject > 'p007'")).change.query("label == 'pd'")
    assert some["people"].tolist() == [8, 8] and some["low"].iloc[0] < 3 < some["high"].iloc[0]


def test_the_score_is_the_endpoint_to_beat_and_no_candidate():
    rows = visits([0, 180, 365], classes=["sca"], people=40)
    rows["sara"] = (rows["speed"] + rows["days"] / 1000).round(1)
    measures = measured(rows, read={"target": "sara"})
    change, (best,) = measures.change.set_index("measure"), measures.endpoints.to_dict("records")
    assert change["rank"].dropna().to_dict() == {"sway": 1, "speed": 2}
    assert best["people_by_score"] == change.loc["sara", "people_per_arm"]
    assert best["people_per_arm"] <= best["people_expected"] <= best["people_at_worst"]
    assert "sara needs" in " ".join(repr(measures).split())


def test_the_best_of_many_that_do_not_change_promises_nothing():
    rows = visits([0, 365], classes=["pd"], people=40).drop(columns=["sway", "speed"])
    noise = np.random.default_rng(0).normal(size=(80, 100))
    measures = measured(rows.join(pd.DataFrame(noise).add_prefix("m")), read={"rows": "step"})
    (best,) = measures.endpoints.to_dict("records")
    assert best["people_expected"] > 4 * best["people_per_arm"]
    assert best["people_at_worst"] == np.inf
    assert "not clear" in " ".join(repr(measures).split())


def test_a_column_that_only_keeps_time_is_named():
    rows = visits([0, 180, 365], classes=["pd"])
    rows["ill for"] = rows["days"] / 365 + rows["speed"].groupby(rows["subject"]).transform("mean")
    measures = measured(rows.drop(columns="sway"), read={"keep": ["ill for"]})
    assert "as a clock does: ill for." in notes(measures, "change")


def test_the_trial_follows_its_settings():
    rows = visits([0, 365, 730], classes=["pd"])
    rows["sway"] -= 2.9 * rows["days"] / 365.25

    def size(**settings):
        return measured(rows, **settings).change.set_index("measure")["people_per_arm"]["sway"]

    usual = size()
    assert size(slowing=0.25) == pytest.approx(4 * usual, rel=0.02)
    assert size(power=0.9) == pytest.approx(1.34 * usual, rel=0.02)
    assert size(trial_years=2) < usual / 2


def test_each_modality_is_analysed_apart():
    usual, dual = visits([0, 7, 365]), visits([0, 7, 365], seed=1).iloc[9:]
    dual = dual.assign(speed=np.nan)
    both = pd.concat([usual.assign(walk="usual"), dual.assign(walk="dual")], ignore_index=True)
    together, alone = (
        measured(both, read={"modality": "walk"}),
        measured(dual.drop(columns="speed")),
    )
    assert len(together.table) == len(both) and together.table["subject"].is_monotonic_increasing
    for name in ("differences", "reliability", "change"):
        own = together.tables[name].query("modality == 'dual'").reset_index()
        estimates = alone.tables[name].filter(regex="^(?!.*corrected|rank)")
        pd.testing.assert_frame_equal(own[estimates.columns], estimates)


def test_corrections_and_the_best_endpoint_allow_for_all_modalities():
    rows = visits([0, 180, 365], people=40).drop(columns=["sway", "speed"])
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 8))).add_prefix("m")
    noise = noise.add(rows["days"] / 700, axis=0)
    noise.iloc[:12, 1::2] = np.nan
    wide = rows.join(noise)
    long = wide.melt(rows.columns, var_name="test", value_name="sway").dropna()
    columns, modalities = measured(wide), measured(long, read={"modality": "test"})
    for name in ("differences", "reliability", "reliability_by_class", "change", "endpoints"):
        numbers = modalities.tables[name].filter(regex="corrected$|rank|cand|expected|worst")
        expected = columns.tables[name][numbers.columns]
        assert np.sort(numbers, axis=0) == pytest.approx(np.sort(expected, axis=0), rel=1e-3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"control": "contrl"}, "Did you mean 'control'"),
        ({"adjust_for": "age"}, "'age' is not among data.covariates"),
        ({"plot": ["swey"]}, "Did you mean 'sway'"),
        ({"power": 80}, "power=80"),
        ({"slowing": 50}, "slowing=50"),
        ({"trial_years": 0}, "trial_years=0"),
        ({"retest_days": "a week"}, "retest_days=a week"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(UserError, match=message):
        measured(visits([0]), False, **setting)
