"""Public cohorts, from their files under NEURODX_TEST_DATA. docs/results.md credits them."""

from os import environ
from pathlib import Path

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.gait import GaitReader

LOADED = 50  # N under a foot that is on the ground
OTHER_KEYS = "mouse|Shift|Alt|Control|BackSpace"


def load(name):
    """One of TABLES, UNSEEN or SERIES, as a Cohort."""
    if "NEURODX_TEST_DATA" not in environ:
        raise SystemExit("Set NEURODX_TEST_DATA to the folder that docs/results.md describes.")
    found = (TABLES | UNSEEN | SERIES)[name](Path(environ["NEURODX_TEST_DATA"]))
    subjects, labels = found.pop("subject").astype(str), found.pop("label").astype(str)
    recordings = found.pop("recording").astype(str) if "recording" in found else None
    classes = dict(zip(subjects, labels, strict=True))
    values = found.to_numpy(float)
    return Cohort.from_rows(values, subjects, classes, found.columns, recordings, name=name)


def _patients(sick):
    return np.where(sick, "pd", "control")


def voice_little(data):
    table = pd.read_csv(data / "cohorts/voice_little/parkinsons.data")
    subjects, sick = table.pop("name").str.split("_").str[2], table.pop("status")
    return table.assign(subject=subjects, label=_patients(sick))


def voice_sakar(data):
    names = ["subject", *(f"measure {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]
    table = pd.read_csv(data / "cohorts/voice_sakar/train_data.txt", names=[*names, "UPDRS", "pd"])
    return table[names].assign(label=_patients(table["pd"]))


def voice_naranjo(data):
    table = pd.read_csv(next(data.glob("cohorts/voice_naranjo/*.csv")))
    return table.loc[:, "Jitter_rel":].assign(subject=table["ID"], label=_patients(table["Status"]))


def speech_hlavnicka(data):
    """The last 24 columns are twelve measures of two tasks; a task becomes a row."""
    table = pd.read_csv(data / "cohorts/speech_hlavnicka/BiomarkersPD.csv")
    rows = pd.DataFrame(
        table.iloc[:, -24:].to_numpy().reshape(-1, 12), None, table.columns[-24:-12]
    )
    subjects = pd.Series(table["Participant_code"].to_numpy().repeat(2))
    return rows.assign(subject=subjects, label=subjects.str.rstrip("0123456789"))


def darwin(data):
    """Eighteen measures of 25 tasks; a task becomes a row."""
    table = pd.read_csv(data / "cohorts/darwin/DARWIN.csv")
    subjects, labels = (table.pop(name).to_numpy().repeat(25) for name in ("ID", "class"))
    rows = pd.DataFrame(table.to_numpy().reshape(-1, 18), None, table.columns[:18].str[:-1])
    # Some tasks were filled in with values that others of the same class have: that would leak it.
    rows = rows.astype(float).mask(rows.duplicated(keep=False))
    return rows.assign(subject=subjects, label=labels)


def tapping_park(data):
    table = pd.read_csv(data / "cohorts/tapping_park/tapping.csv")
    return table.drop(columns=["site", "age", "sex", "rating", "hand"])


def smile_speech(data):
    table = pd.read_csv(data / "cohorts/smile_speech/smile_speech.csv")
    return table.drop(columns=["age", "sex", "site"])


def gstride(data):
    table = pd.read_csv(data / "cohorts/gstride/gstride.csv")
    return table.drop(columns=["sppb", "age", "sex", "site"])


def gaitndd(data):
    """As the gait reader cleans them."""
    cohort = GaitReader().read(data / "gaitndd")
    table = pd.DataFrame(cohort.values, columns=cohort.features)
    return table.assign(subject=cohort.subjects[cohort.owners], label=cohort.labels[cohort.owners])


def _first_walks(data, measure):
    walks = []
    for path in sorted(data.glob("gaitpdb/walks/*_01.txt*")):
        subject = path.name[:6]
        if subject != "JuPt01":  # the same recording as JuCo26's
            walk = pd.read_csv(path, sep="\t", header=None).iloc[:, [0, -2, -1]]
            walk.columns = ["time", "left force", "right force"]
            walks.append(measure(walk).assign(subject=subject, label=_patients("Pt" in subject)))
    return pd.concat(walks, ignore_index=True)


def gaitpdb_forces(data):
    return _first_walks(data, lambda walk: walk.iloc[:4000, 1:])  # 40 s


def gaitpdb_strides(data):
    return _first_walks(data, _strides)


def _strides(walk):
    """From one left heel strike to the next, by a plain threshold: turns and stumbles stay in."""
    time, left, right = walk.to_numpy().T
    on_left, on_right = left > LOADED, right > LOADED
    strikes = np.flatnonzero(on_left[1:] & ~on_left[:-1]) + 1

    def share(mask):
        return 100 * np.add.reduceat(mask, strikes, dtype=int)[:-1] / np.diff(strikes)

    strides = {
        "stride time": np.diff(time[strikes]),
        "left stance share": share(on_left),
        "right stance share": share(on_right),
        "double support share": share(on_left & on_right),
        "left peak force": np.maximum.reduceat(left, strikes)[:-1],
        "right peak force": np.maximum.reduceat(right, strikes)[:-1],
    }
    return pd.DataFrame(strides)


def neuroqwerty(data):
    sessions = []
    for study in sorted(data.glob("cohorts/neuroqwerty/MIT-*")):
        people = pd.read_csv(next(study.glob("GT_*.csv")))
        visits = people.melt(["pID", "gt"], people.filter(like="file_"), value_name="file")
        for subject, sick, visit, file in visits.itertuples(index=False):
            path = study / f"data_{study.name}" / file
            keys = pd.read_csv(path, names=["key", "hold", "release", "press"], na_filter=False)
            typed = ~keys["key"].str.contains(OTHER_KEYS)
            keys = keys[typed & (keys["press"] > 0) & keys["hold"].between(0, 5)]
            times = {"hold time": keys["hold"], "time between presses": keys["press"].diff()}
            owner = {"subject": subject, "label": _patients(sick), "recording": visit}
            sessions.append(pd.DataFrame(times).iloc[1:].assign(**owner))
    return pd.concat(sessions, ignore_index=True)


def spirals(data):
    """The static and the dynamic spiral, tests 0 and 1."""
    names, drawings = ["x", "y", "z", "pressure", "grip angle", "time", "recording"], []
    for path in sorted(data.glob("cohorts/spirals/*/*.txt")):
        pen = pd.read_csv(path, sep=";", names=names).drop(columns="time")
        tests = [0] if path.stem == "H_P000-0025" else [0, 1]  # its second is H_P000-0024's
        pen = pen[pen["recording"].isin(tests)]
        drawings.append(pen.assign(subject=path.stem, label=path.parent.name))
    return pd.concat(drawings, ignore_index=True)


def heartbeats(data):
    return pd.read_csv(data / "cohorts/heartbeats/rr.csv.gz")


def _by_name(*readers):
    return {reader.__name__: reader for reader in readers}


TABLES = _by_name(voice_little, voice_sakar, voice_naranjo, speech_hlavnicka, darwin, tapping_park)
UNSEEN = _by_name(smile_speech, gstride)  # tables that no design of a classifier was chosen on
SERIES = _by_name(gaitndd, gaitpdb_forces, gaitpdb_strides, neuroqwerty, spirals, heartbeats)
