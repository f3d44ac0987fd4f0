"""Each person is counted once, with their recordings and their group."""

import re

import numpy as np
import pandas as pd
import pytest

from neurodx.commands.build import reader_of
from neurodx.commands.config import load
from neurodx.data.checks import check
from neurodx.data.gait import GaitReader
from neurodx.data.sca2 import Sca2Reader
from neurodx.data.table import TableReader
from neurodx.errors import UserError


def table_of(labels, rows=1):
    """Noise for these names and labels."""
    frame = pd.DataFrame({"subject": list(labels), "label": list(labels.values())})
    frame = frame.loc[frame.index.repeat(rows)].reset_index(drop=True)
    noise = np.random.default_rng(0).normal(10, 1, (len(frame), 2)).round(3)
    return frame.assign(pitch=noise[:, 0], jitter=noise[:, 1])


def takes(form, endings, people=20):
    return {
        form.format(n=n, word=chr(97 + n) * 3, end=end): "ab"[n % 2]
        for n in range(people)
        for end in (endings(n) if callable(endings) else endings)
    }


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize(
    ("form", "endings"),
    [
        ("vowel_P{n:02}_{end}", range(6)),
        ("P{n:02}_visit{end}", (1, 2)),
        ("sub-{n:02}_run-{end}", (1, 2, 3)),
        ("sub-{n:02}_task-walk_run-{end}_motion", (1, 2)),
        ("GaPt{n:02}_{end:02}", lambda n: range(1 + n % 3)),
        ("P{n}{end}", "LR"),
        ("{n}-{end}", ("left-1", "left-2", "right-1")),
        ("P{n}.{end}", range(26)),
        ("P{n}{end}", lambda n: ["", "_retest"][: 1 + (n < 4)]),
        ("P{n}_{end}", lambda n: [20240101 + n, 20250101 + n]),
        ("{word} {end}", (1, 2, 3)),
        ("{word}{end}", (1, 2, 3)),
        ("visit{end}_P{n}", (1, 2)),
    ],
)
def test_takes_stop_the_run_and_the_offered_pattern_joins_them(form, endings, rows):
    labels = takes(form, endings)
    table = table_of(labels, rows)
    with pytest.raises(UserError, match=r"takes of 20 people.*data\.distinct=true") as error:
        TableReader().read(table)
    offered = re.search(r"\"data.pattern='(.*)'\"", str(error.value))[1]
    joined = TableReader(pattern=offered).read(table)
    assert (len(joined), len(joined.values)) == (20, len(table))
    assert len(joined.apart()) == (20 if rows == 1 else len(labels))
    assert len(TableReader(distinct=True).read(table)) == len(labels)


def test_the_offer_can_be_typed_as_it_stands():
    table = table_of(takes("P{n}{end}", "LR"), 2)
    with pytest.raises(UserError) as error:
        TableReader().read(table)
    config = load("train", ["+experiment=table_best", str(error.value).split('"')[1]])
    assert len(reader_of(config).read(table)) == 20


@pytest.mark.parametrize(
    "labels",
    [
        {f"site{s}_{n:03}": "ab"[n > 8] for s in range(1, 5) for n in range(17)},
        {f"site{s}_{n:03}": "ab"[s % 2] for s in range(14) for n in range(5)},
        {f"site{s}_P{n:02}": "ab"[n > 6] for s in range(3) for n in range(14)},
        {f"{c}_{n:02}": c for c in ("control", "pd", "als", "hd") for n in range(4)},
        {f"S{s}_{c}_{n}": c for s in range(8) for c in ("control", "pd") for n in range(6)},
        {f"{s}{c}{n:02}": c for s in ("Ga", "Ju", "Si") for c in ("Co", "Pt") for n in range(25)},
        {f"F{f}_{n}": "ab"[n % 2] for f in range(20) for n in range(3)},
        {f"{f}.{n}": "ab"[f % 2] for f in range(20) for n in (1, 10)},
        {f"20{y}-{y * 7 + n}": "ab"[y % 2] for y in range(10, 24) for n in range(5)},
    ],
)
def test_people_with_ordinary_names_pass(labels):
    assert len(TableReader().read(table_of(labels))) == len(labels)


def test_a_family_that_is_a_group_needs_no_joining():
    table = table_of(takes("F{n}_{end}", (1, 2)))
    assert len(set(TableReader(pattern="(?P<group>F[0-9]+)").read(table).groups)) == 20


def test_a_whole_number_is_one_name_however_it_is_written(tmp_path):
    (tmp_path / "a.csv").write_text("subject,label,f\n107,1,0.5\n1.1,0,0.6\n007,0,0.1\n")
    (tmp_path / "b.csv").write_text("subject,label,f\n107.0,1.0,0.7\n1.10,0.0,0.8\n7.00,1,0.2\n")
    cohort = TableReader().read(tmp_path)
    assert set(cohort.subjects) == {"107", "1.1", "1.10", "007", "7"}
    assert cohort.classes == ("0", "1")


@pytest.fixture
def visits():
    table = table_of({f"P{n}": "ab"[n % 2] for n in range(6)}, 8)
    return table.assign(visit=np.resize(np.repeat([1, 2], 4), 48), site=np.repeat([*"xyz"], 16))


@pytest.mark.parametrize(
    ("path", "pattern"),
    [
        ("{site}_{label}_{subject}_{visit}", "{group}_{label}_{subject}_{recording}"),
        ("{site}/{label}/{subject}/{visit}", "{group}/{label}/{subject}/{recording}"),
        ("{label}/{site}-{subject}-{visit}", "{group}-{subject}-{recording}"),
    ],
)
def test_a_folder_with_a_pattern_equals_its_table(visits, path, pattern, tmp_path):
    for _, rows in visits.groupby(["subject", "visit"]):
        file = tmp_path / f"{path.format(**rows.iloc[0])}.csv"
        file.parent.mkdir(parents=True, exist_ok=True)
        rows[["pitch", "jitter"]].to_csv(file, index=False)
    whole = TableReader(recording="visit", group="site").read(visits)
    assert (list(whole.recordings.counts), list(whole.groups)) == ([4] * 12, [*"xxyyzz"])
    reader = TableReader(pattern=re.sub(r"{(\w+)}", r"(?P<\1>[A-Za-z0-9]+)", pattern))
    assert reader.read(tmp_path).fingerprint == whole.fingerprint
    assert list(reader.read_new(tmp_path, whole.features).recordings.names) == ["1", "2"] * 6
    visits[:4].iloc[:, 2:4].to_csv(tmp_path / "newcomer.csv")
    assert "newcomer" in reader.read_new(tmp_path, whole.features).subjects
    with pytest.raises(UserError, match=r"newcomer\.csv: data\.pattern does not fit"):
        reader.read(tmp_path)


def test_a_pattern_finds_the_site_in_the_name_of_a_file_of_many(visits, tmp_path):
    for site, rows in visits.groupby("site"):
        rows.drop(columns="site").to_csv(tmp_path / f"site-{site}.csv", index=False)
    assert list(TableReader(pattern="site-(?P<group>.)").read(tmp_path).groups) == [*"xxyyzz"]


def test_a_second_table_gives_groups_where_names_give_labels(visits, tmp_path):
    visits[::8][["subject", "site"]].to_csv(tmp_path / "people.csv", index=False)
    reader = TableReader(labels=tmp_path / "people.csv", group="site", pattern="(?P<label>.)$")
    cohort = reader.read(visits.drop(columns=["site", "label"]))
    assert (list(cohort.groups), cohort.classes) == ([*"xxyyzz"], tuple("012345"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"recording": "vizit"}, "Did you mean 'visit'.*data.recording"),
        ({"group": "sites"}, "Did you mean 'site'.*data.group"),
        ({"group": "visit"}, "row 5: subject 'P0' has two groups"),
        ({"group": "some"}, "row 9: subject 'P1' has no group"),
        ({"recording": "some"}, "row 9: the recording is empty"),
        ({"pattern": "(?P<person>.)"}, "has the groups: person"),
        ({"pattern": "(?P<subject>"}, "no regular expression"),
        ({"pattern": "(?P<subject>Q.)"}, "fits neither the subject 'P0'"),
        ({"pattern": "(?P<label>P)"}, "'P0' has two labels, 'a' and 'P'"),
        ({"label": "pitch"}, "experiment=table_severity"),
        ({"label_changes": "any"}, "refuse, first or last"),
    ],
)
def test_refusals(visits, settings, message):
    with pytest.raises(UserError, match=message):
        TableReader(**settings).read(visits.assign(some=["x"] * 8 + [""] * 40))


def test_a_score_is_no_label_and_a_few_stages_are():
    with pytest.raises(UserError, match="experiment=table_severity"):
        check(TableReader().read(table_of({f"P{n}": str(n % 13) for n in range(40)})))
    check(TableReader().read(table_of({f"P{n}": str(n % 5) for n in range(40)})))


def test_a_diagnosis_that_changed():
    table = table_of({"P1": "normal", "P2": "normal"}, 3)
    table["label"] = ["normal", "impaired", "normal", "", "normal", "impaired"]
    with pytest.raises(UserError, match=r"'P1' has two labels.*data\.label_changes"):
        TableReader().read(table)
    assert list(TableReader(label_changes="first").read(table).labels) == ["normal", "normal"]
    assert list(TableReader(label_changes="last").read(table).labels) == ["normal", "impaired"]


def test_another_study_is_read_with_the_models_features(visits, tmp_path):
    for (subject, label), rows in visits.groupby(["subject", "label"]):
        (tmp_path / label).mkdir(exist_ok=True)
        rows[["pitch"]].assign(jitter=1.5, age=60).to_csv(tmp_path / label / f"{subject}.csv")
    reader = TableReader(recording="visit", group="site", pattern="(?P<subject>Q.)_")
    cohort = reader.read_labelled(tmp_path, ("jitter", "pitch"))
    assert (cohort.features, list(cohort.labels)) == (("jitter", "pitch"), [*"ababab"])
    assert list(cohort.covariates) == ["age"]


def test_walks_of_one_person_are_cleaned_each_by_itself(tmp_path):
    walks = GaitReader(clean=False, elapsed_time=True, subjects=8).simulate().by_subject()
    for at, name in enumerate(["als1_slow", "als1_fast", "control1_slow"]):
        rows = np.tile(walks[at], (3 if at == 0 else 1, 1))
        np.savetxt(tmp_path / f"{name}.ts", rows * (2 if "slow" in name else 1))
    cohort = GaitReader(pattern="(?P<subject>.+)_(?P<recording>.+)").read(tmp_path)
    assert list(cohort.labels) == ["als", "control"]
    assert list(cohort.recordings.names) == ["fast", "slow", "slow"]
    assert cohort.recordings.counts[0] > 0.9 * len(walks[1])  # no turns, beside the slow walk


def test_registers_take_a_pattern_and_name_what_they_leave_out():
    labels = takes("R{n}_{end}", (1, 2))
    table = table_of(labels, 2).iloc[:, :2].replace({"a": "control", "b": "sick"}).assign(eye="l")
    table = table.join(pd.DataFrame(np.random.default_rng(0).random((80, 192))).add_prefix("t"))
    with pytest.raises(UserError, match="takes of 20 people"):
        Sca2Reader().read(table)
    cohort = Sca2Reader(pattern="(?P<subject>.+)_").read(table)
    assert (len(cohort), len(cohort.apart())) == (20, 40)
    assert cohort.uses["eye"].role == "left out"


SPEECH = "Entropy* Rate* Acceleration* Duration_of_*_intervals Duration_of_unvoi* Gaping* Decay*"
SPEECH += " Relative* Pause* Latency*"


@pytest.mark.parametrize(
    ("name", "settings", "people", "features", "covariates"),
    [
        ("voice_little", ("name", "status", {"pattern": "(?P<subject>S[0-9]+)"}), 32, 22, []),
        (
            "speech_hlavnicka",
            (
                "Participant_code",
                "label",
                {"pattern": "(?P<label>[A-Z]+)", "features": SPEECH.split()},
            ),
            130,
            24,
            ["Age", "Gender", "Antidepressant_therapy", "Benzodiazepine_medication"],
        ),
        (
            "tapping_park",
            ("subject", "label", {"ignore": "rating"}),
            241,
            116,
            ["site", "age", "sex"],
        ),
        ("voice_naranjo", ("ID", "Status", {}), 80, 44, ["Gender"]),
        ("darwin", ("ID", "class", {}), 174, 450, []),
    ],
)
def test_real_cohorts_as_they_are(public_data, name, settings, people, features, covariates):
    [path] = (public_data / "cohorts" / name).iterdir()
    subject, label, others = settings
    reader = TableReader(subject, label, **others)
    check(cohort := reader.read(path))
    assert (len(cohort), len(cohort.features)) == (people, features)
    assert set(cohort.covariates) == set(covariates) and not cohort.waveform
    np.testing.assert_array_equal(reader.read_new(path, cohort.features).values, cohort.values)
