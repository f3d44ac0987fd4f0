"""A stop names the cause, and the setting that it offers leads to the cohort."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

import neurodx
from neurodx.data.gait.simulated import simulate_forces
from neurodx.errors import UserError


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    tau, crp = random.normal([[250], [3]], [[40], [0.5]], (2, 12)).round(2).astype(str)
    columns = {"subject": list("ABCDEFGHIJKL"), "label": ["hc", "pd"] * 6, "tau": tau, "crp": crp}
    return pd.DataFrame(columns)


def remedied(source, cause, offer=-1):
    """Read with a setting that the message spells out, as a shell would pass it on."""
    with pytest.raises(UserError, match=cause) as stop:
        neurodx.read(source)
    offers = re.findall(r"""'data\.\w+=[^']+'|"data\.\w+='.+?'"|data\.\w+=\w+""", str(stop.value))
    name, _, value = shlex.split(offers[offer])[0].removeprefix("data.").partition("=")
    return neurodx.read(source, **{name: yaml.safe_load(value)})


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


def test_values_past_a_limit_are_kept_at_it(tmp_path, people):
    people.loc[3, "tau"] = "> 400"
    people.loc[people["label"] == "hc", "crp"] = "<0.5"
    cohort = remedied(saved(people, tmp_path / "a.csv"), "row 5: '> 400' .* past a limit")
    assert (cohort.values[3, 0], set(cohort.values[::2, 1])) == (400, {0.5})
    assert "Taken at their limit: values in tau (1), crp (6)." in cohort.notes
    new = cohort.reader.read_new(people.assign(crp="≤0,2").head(1), cohort.features)
    assert new.values[0, 1] == 0.2


def test_bands_are_no_limits(people):
    assert neurodx.read(people.assign(band=["<65", "≥65", "≥65"] * 4)).features == ("tau", "crp")


@pytest.mark.parametrize("word", ["BLQ", "<LOD", "not done"])
def test_a_word_among_numbers_may_mean_missing(tmp_path, people, word):
    people.loc[3, "tau"] = word
    cohort = remedied(saved(people, tmp_path / "a.csv"), f"row 5: '{word}' in column 'tau'")
    assert np.argwhere(np.isnan(cohort.values)).tolist() == [[3, 0]]


def test_a_code_may_mean_missing(tmp_path, people):
    people.loc[3, "tau"] = "-999"
    assert np.isnan(remedied(saved(people, tmp_path / "a.csv"), "like a code").values[3, 0])


def test_a_mark_that_may_group_thousands(tmp_path, people):
    people["tau"] = [f"{at + 1},{100 + at * 37}" for at in range(12)]
    path = saved(people.drop(columns="crp"), tmp_path / "a.csv", sep=";")
    assert remedied(path, "fraction or thousands").values[0, 0] == 1.1


def test_rows_that_nothing_names_are_people(tmp_path, people):
    path = saved(people.drop(columns="subject"), tmp_path / "a.csv")
    cohort = remedied(path, "no column 'subject'")
    assert (list(cohort.subjects[:2]), list(cohort.counts)) == (["row 2", "row 3"], [1] * 12)
    assert len(cohort.reader.read_new(path, cohort.features)) == 12


@pytest.mark.parametrize("fact", [{"sex": [1, 2, 2] * 2}, {"age": [41, 80, 66, 52, 73, 58]}])
def test_a_file_for_each_class_is_not_two_people(tmp_path, people, fact):
    for label, own in people.drop(columns="subject").groupby("label"):
        legend = pd.DataFrame(dict.fromkeys(fact, "1 = man, 2 = woman"), [0])
        saved(pd.concat([legend, own.assign(**fact)]), tmp_path / f"{label}.csv")
    cohort = remedied(tmp_path, "no column 'subject', and .* differs .* row 2, as a legend")
    assert sorted(cohort.labels) == sorted(people["label"])


def test_names_that_are_takes(tmp_path, people):
    takes = [people.assign(subject=[f"P{at}_{take}" for at in range(12)]) for take in (1, 2)]
    takes[1] = takes[1].assign(tau=people["tau"] + "1", crp=people["crp"] + "1")
    path = saved(pd.concat(takes), tmp_path / "a.csv")
    assert [len(remedied(path, "several takes", offer)) for offer in (0, 1)] == [12, 24]


@pytest.mark.parametrize(
    ("place", "subjects"),
    [
        ("{label}/P{who}/Raw Data.csv", ["P0", "P1", "P2", "P3"]),
        ("{label}/P{who}/walk {visit}/data.csv", ["P0", "P1", "P2", "P3"]),
        ("{label}/{half}/data.csv", ["hc/0", "hc/1", "pd/0", "pd/1"]),
    ],
)
def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path, place, subjects):
    random = np.random.default_rng(0)
    for who, visit in np.ndindex(4, 2):
        label = ["hc", "pd"][who // 2]
        path = tmp_path / place.format(label=label, who=who, visit=visit, half=who % 2)
        path.parent.mkdir(parents=True, exist_ok=True)
        saved(pd.DataFrame(random.normal(size=(5, 2)), columns=["swing", "stance"]), path)
    cohort = remedied(tmp_path, "names the same subject")
    assert (list(cohort.subjects), list(cohort.labels)) == (subjects, ["hc", "hc", "pd", "pd"])


def test_several_measures_in_one_column_are_not_mixed(tmp_path, people):
    path = saved(people.melt(["subject", "label"]), tmp_path / "a.csv")
    assert remedied(path, "measures are in rows: 'variable'").features == ("value",)
    kept = neurodx.read(path, where={"variable": "tau"})
    np.testing.assert_array_equal(kept.values[:, 0], people["tau"].astype(float))


def test_people_in_columns_are_named_as_such(tmp_path, people):
    people.T.to_csv(path := tmp_path / "a.csv", header=False)
    with pytest.raises(UserError, match="the people are in columns"):
        neurodx.read(path)


@pytest.fixture(scope="module")
def walks():
    table, _ = simulate_forces(8, seed=0)
    return table[(table["time"] < 20) & table["subject"].isin(table["subject"].unique()[:2])]


def test_a_plate_that_writes_nothing_in_swing(walks):
    feet = walks[["left", "right"]]
    feet = feet - feet.groupby(walks["subject"]).transform("quantile", 0.15)
    idle = feet < 0.1 * feet.groupby(walks["subject"]).transform("max")
    with_zeros, with_gaps = (
        neurodx.read(walks.assign(**feet.mask(idle, mark)), "gait_forces") for mark in (0, np.nan)
    )
    np.testing.assert_array_equal(with_gaps.values, with_zeros.values)


def test_lost_samples_are_no_swing_and_are_named(walks):
    lost = walks["time"] % 0.3 < 0.1
    with pytest.raises(UserError, match=r"no stride was found\. In 3\d% of the samples"):
        neurodx.read(
            walks.assign(left=walks.left.mask(lost), right=walks.right.mask(lost)), "gait_forces"
        )
