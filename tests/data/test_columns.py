"""Each column's role and why, and how the recordings were made."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

import neurodx
from neurodx.errors import UserError

PEOPLE = 40


def study(rows=1, seed=0):
    """The table, its random numbers, and each row's person. Odd people are ill."""
    random, person = np.random.default_rng(seed), np.repeat(np.arange(PEOPLE), rows)
    table = pd.DataFrame({"subject": person + 100, "label": np.where(person % 2, "pd", "hc")})
    return table.assign(speed=random.normal(1.2, 0.15, len(person))), random, person


def roles(table, **settings):
    return neurodx.read(table, **settings).columns.set_index("column")["role"].to_dict()


def offered(error, setting):
    """A setting as the message spells it for the shell."""
    [typed] = shlex.split(re.search(rf"""(['"])data\.{setting}=.*?\1(?=[ ,;])""", str(error))[0])
    return {setting: yaml.safe_load(typed.partition("=")[2])}


def test_a_whole_name_counts_and_no_part_of_one():
    table, random, _ = study()
    names = {
        "feature": "Taps #|Smell ID score|brain age gap|age-adjusted score|exhaled NO|elapsed time",
        "covariate": "Age, years|age_at_MRI|Sex (1=M, 2=F)|scanner_id|LEDD (mg)|Scan date",
        "left out": "Patient No.|MRN|visit",
    }
    expected = {name: role for role, own in names.items() for name in own.split("|")}
    columns = {name: random.normal(50, 9, PEOPLE).round() for name in expected}
    assert roles(table.assign(**columns)).items() >= expected.items()


@pytest.mark.parametrize("rows", [1, 6, 30])
def test_no_role_depends_on_the_order_of_the_rows(rows):
    table, random, person = study(rows)
    running = pd.Series(random.normal(80, 8, len(table))).groupby(person).cumsum()
    table = table.assign(
        walked=running.round(1),
        reach=np.sort(random.integers(100, 900, len(table))),
        nummer=np.arange(len(table)),
        seen=1.7e12 + 1e9 * person + 1e3 * running.round(),
    )
    found = roles(table)
    assert found == roles(table.sample(frac=1, random_state=0))
    assert found["reach"] == "feature" and "feature" not in (found["nummer"], found["seen"])
    assert found["walked"] == ("clock" if rows == 30 else "feature")


@pytest.mark.parametrize("in_controls", [0, np.nan])
def test_what_one_whole_class_lacks_stops_the_run(in_controls):
    table, random, person = study()
    table["it's taken"] = np.where(person % 2, random.integers(0, 9, PEOPLE) * 50, in_controls)
    with pytest.raises(UserError, match="constant or empty in the whole class hc") as stop:
        neurodx.read(table)
    typed = re.search(r"'data\.ignore=.*\]'", str(stop.value))[0]
    ignored = yaml.safe_load(shlex.split(typed)[0].partition("=")[2])
    assert neurodx.read(table, ignore=ignored).features == ("speed",)
    assert "it's taken" in neurodx.read(table, keep=ignored).features


def test_rare_events_and_small_counts_stop_nothing():
    table, random, _ = study()
    rates = np.geomspace(0.03, 8, 200)
    counts = pd.DataFrame(
        random.poisson(rates, (PEOPLE, 200)), columns=map("{:.4f} x".format, rates)
    )
    varying = counts.loc[:, counts.nunique() > 1]
    assert len(neurodx.read(table.join(varying)).features) == 1 + varying.shape[1]


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Paar", lambda person: person // 2),
        ("set", lambda person: [f"M{n // 2}" for n in person]),
        ("family_id", lambda person: np.sqrt(9 * person).astype(int)),
    ],
)
def test_pairs_and_families_stop_the_run_and_the_remedy_keeps_them_together(name, values, rows):
    table, _, person = study(rows)
    table[name] = values(person)
    with pytest.raises(UserError, match="pairs or families") as stop:
        neurodx.read(table)
    cohort = neurodx.read(table, **offered(stop.value, "group"))
    assert cohort.features == ("speed",) and len(set(cohort.groups)) == table[name].nunique()


def test_all_open_questions_come_at_once():
    table, random, person = study()
    table = table.assign(pair=person // 2, pills=person % 2 * random.uniform(1, 9, PEOPLE))
    table["tau"] = ["high", *map(str, random.normal(200, 30, PEOPLE - 1))]
    with pytest.raises(UserError, match=r"3 things.*'tau'.*'pills'.*'pair'"):
        neurodx.read(table)


def test_text_and_dates_about_a_person_are_covariates_and_python_users_are_told(caplog):
    table, random, person = study()
    table = table.assign(
        machine=np.where(person % 2, "GE", "Siemens"),
        seen=[f"{13 + n % 15}/0{1 + n % 9}/2021" for n in person],
        either_way=[f"{1 + n % 12}/0{1 + n % 9}/2021" for n in person],
        diagnosis=np.where(person % 2, random.choice(["PD", "PDD"], PEOPLE), "well"),
        first_side=np.where(person % 2, random.choice(["left", "right"], PEOPLE), ""),
        remark=[f"see page {n}" for n in person],
    )
    cohort = neurodx.read(table)
    assert list(cohort.covariates) == ["machine", "seen", "either_way"]
    assert cohort.covariates["seen"].iloc[1] == "2021-02-14"
    assert all(name in caplog.text for name in table.columns[3:])


@pytest.mark.parametrize(
    ("cell", "age"), [("89+", 89), ("90 or older", 90), ("064Y", 64), ("refused", np.nan)]
)
def test_a_few_texts_leave_a_covariate_numeric(cell, age):
    table, _, person = study()
    ages = neurodx.read(table.assign(age=[cell, *map(str, 40 + person[1:])])).covariates["age"]
    np.testing.assert_array_equal(ages, [age, *(40 + person[1:])])


def as_dates(seconds):
    return pd.Timestamp("2021-03-04 23:59:58") + pd.to_timedelta(seconds, "s")


@pytest.mark.parametrize(
    ("name", "stamps"),
    [
        ("time", lambda seconds: seconds),
        ("when taken", as_dates),
        ("time", lambda seconds: as_dates(seconds).strftime("%d.%m.%Y %H:%M:%S,%f")),
        ("Uhr", lambda seconds: (1.6e18 + 1e9 * seconds).astype("int64")),
        ("timestamp", lambda seconds: 44_000 + seconds / 86_400),
    ],
)
def test_any_clock_gives_one_rate_for_all_and_the_rate_is_a_covariate(name, stamps):
    random, rates = np.random.default_rng(0), [50, 100] * 2
    table = pd.concat(
        pd.DataFrame({name: stamps(np.arange(4 * rate) / rate), "x": random.normal(size=4 * rate)})
        .assign(subject=subject)
        for subject, rate in enumerate(rates)
    )  # fmt: skip
    cohort = neurodx.read(table)
    assert (cohort.features, cohort.rate) == (("x",), 50) and np.ptp(cohort.counts) <= 1
    assert list(cohort.covariates["sampling rate"]) == rates


@pytest.mark.parametrize("rows", [30, 150])
@pytest.mark.parametrize("rates", [(30, 60), (100, 120), (100, 1000)])
def test_the_resolution_is_a_covariate_where_it_differs_and_not_where_the_spread_does(rates, rows):
    table, random, person = study(rows)
    own, noise = random.normal(1.1, 0.08, PEOPLE)[person], random.normal(0, 0.015, len(table))

    def covariates(strides, rate):
        return neurodx.read(
            table.assign(speed=(np.rint(strides * rate) / rate).round(4))
        ).covariates

    steps = covariates(own + noise, np.take(rates, person % 2))["resolution"]
    np.testing.assert_allclose(
        [steps[::2].median(), steps[1::2].median()], 1 / np.array(rates), 0.05
    )
    assert covariates(own + noise * (1 + 3 * (person % 2)), rates[0]).empty
    slips = 1e-4 * random.integers(-1, 2, len(table)) * (person < 4)  # as in sums of rounded times
    summed = (np.rint((own + noise) * rates[0]) / rates[0]).round(4) + slips
    assert neurodx.read(table.assign(speed=summed)).covariates.empty


def test_real_typing_gives_its_hold_times_alone(public_data):
    folder = public_data / "cohorts/neuroqwerty/MIT-CS1PD/data_MIT-CS1PD"
    for clocks in (["release", "press"], ["up", "down"]):
        cohort = neurodx.read(folder, columns=["key", "hold", *clocks], distinct=True)
        assert cohort.features == ("hold",) and {cohort.uses[n].role for n in clocks} == {"clock"}
