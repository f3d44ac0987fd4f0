"""Files as eye trackers write them. Each holds the four saccades of `trace`."""

import sys

import numpy as np
import pandas as pd
import pytest

from neurodx.data.eyes.gaze import Screen, direction_of
from neurodx.data.eyes.windows import FEATURES
from neurodx.data.traces import TraceReader
from neurodx.errors import UserError
from tests.data.test_traces import assert_steps, trace

SCREEN = {"screen_px": [1920, 1080], "screen_cm": [53, 30], "distance_cm": 60}


def gaze(rate=200):
    """Time in seconds; x and y in degrees."""
    table = trace(rate)
    y = 9 + np.random.default_rng(1).normal(0, 0.03, len(table))
    return pd.DataFrame({"time": table.time, "x": table.angle + 15, "y": y})


def blink(table, start=2.1):
    """Between two saccades' windows."""
    return table.time.between(start, start + 0.1999)


def read(folder, table, name="C1.csv", **settings):
    pd.DataFrame(table).to_csv(folder / name, index=False, sep="\t" if "tsv" in name else ",")
    return TraceReader(**settings).read(folder / name)


def notes(cohort):
    return " ".join(cohort.notes)


def sight(table):
    """A unit vector for each sample."""
    azimuth, elevation = np.radians(table.x), np.radians(table.y)
    level = np.cos(elevation)
    return {"X": level * np.sin(azimuth), "Y": np.sin(elevation), "Z": level * np.cos(azimuth)}


@pytest.mark.parametrize("decimals", [0, 3])
@pytest.mark.parametrize("mark", [0, -9999])
def test_lost_gaze_written_as_one_position_is_counted_and_no_saccade(tmp_path, mark, decimals):
    table = gaze().round({"x": decimals + 1, "y": decimals})
    table.loc[blink(table) | blink(table, 3.6) | blink(table, 5.1), ["x", "y"]] = mark
    cohort = read(tmp_path, table)
    assert_steps(cohort)
    assert "gaps: 120 of 1,500" in notes(cohort)
    assert "120 of 1,500" in cohort.repairs["C1"].sentences[0]


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("confidence", 0.9, 0.2),
        ("Gaze confidence", 90, 20),
        ("Validity", "Valid", "Invalid"),
        ("validity", 0, 4),
        ("validity", 1, 0),
        ("is_valid", True, False),
        ("worn", 1.0, 0.0),
        ("blink id", None, 0),
    ],
)
def test_samples_that_the_tracker_disowns_are_gaps(tmp_path, column, good, bad):
    table = gaze()
    doubted = blink(table)
    table.loc[doubted, "x"] += 3
    assert len(read(tmp_path, table).values) == 6
    cohort = read(tmp_path, table.assign(**{column: np.where(doubted, bad, good)}))
    assert_steps(cohort)
    assert "gaps: 40 of" in notes(cohort)


def test_the_least_confidence_is_a_setting(tmp_path):
    table = gaze().assign(confidence=0.5)
    with pytest.raises(UserError, match=r"no saccade .* gaps: 1,500 of 1,500"):
        read(tmp_path, table)
    assert_steps(read(tmp_path, table, min_confidence=0.4))


@pytest.mark.parametrize("clock", ["time (ms)", "time"])
@pytest.mark.parametrize("rate", [120, 300, 2000])
def test_whole_milliseconds_give_the_true_rate(tmp_path, rate, clock):
    table = gaze(rate)
    cohort = read(tmp_path, {clock: np.arange(len(table)) * 1000 // rate, "x": table.x})
    assert_steps(cohort)
    assert f"at {rate} Hz" in notes(cohort)


def test_rows_out_of_order_are_sorted(tmp_path):
    table, order = gaze(), np.arange(1500)
    for at in (100, 298, 601):
        order[[at, at + 3]] = at + 3, at
    assert np.array_equal(read(tmp_path, table.iloc[order]).values, read(tmp_path, table).values)


@pytest.mark.parametrize("sensor", ["Sensor", "Source"])
def test_rows_of_other_sensors_are_passed_over(tmp_path, sensor):
    own = gaze(120).assign(**{sensor: "Eye Tracker"})
    others = pd.DataFrame({"time": np.arange(749) / 100 + 0.003, sensor: "Gyroscope"})
    table = pd.concat([own, others]).sort_values("time")
    table["Recording timestamp [ms]"] = (table.pop("time") * 1000).round()
    cohort = read(tmp_path, table, "C1.tsv")
    assert_steps(cohort)
    assert "at 120 Hz" in notes(cohort) and "Lost" not in notes(cohort)


@pytest.mark.parametrize("names", ["{eye}_{axis}", "GazePoint{axis}{eye}", "{axis}{eye[0]} (deg)"])
@pytest.mark.parametrize("fault", [None, "closes", "is dead"])
def test_two_eyes_are_one_gaze_and_one_may_fail(tmp_path, names, fault):
    left = gaze()
    right = left.assign(x=left.x + 3)
    if fault:
        right.loc[blink(left, 3.1) | (fault == "is dead"), ["x", "y"]] = 0
    eyes = {"left": left, "right": right}
    table = {names.format(eye=eye, axis=axis): eyes[eye][axis] for eye in eyes for axis in "xy"}
    assert_steps(read(tmp_path, {"time": left.time} | table))


def test_eyes_that_take_turns_in_the_rows(tmp_path):
    table = pd.concat([gaze().assign(eye="L"), gaze().assign(eye="R", x=gaze().x + 3)])
    cohort = read(tmp_path, table.sort_values("time"))
    assert_steps(cohort)
    assert "at 200 Hz" in notes(cohort)


def test_pixels_need_a_scale_or_a_screen(tmp_path):
    table = gaze()
    flat = table.assign(x=960 + 40 * table.x, y=540 + 40 * table.y)
    assert_steps(read(tmp_path, flat, pixels_per_degree=40))
    across, up = 60 * np.tan(np.radians([table.x, table.y]))
    on_screen = table.assign(x=960 + across * 1920 / 53, y=540 + up * 1080 / 30)
    assert Screen(None, (1920, 1080), (53, 30), 60).degrees(
        on_screen[["x", "y"]].to_numpy().T, [0, 1]
    ) == pytest.approx(table[["x", "y"]].to_numpy().T)
    assert_steps(read(tmp_path, on_screen, **SCREEN))
    for unclear in (flat, flat.assign(x=960 + table.x), table.rename(columns={"x": "x [px]"})):
        with pytest.raises(UserError, match="pixels_per_degree"):
            read(tmp_path, unclear)


@pytest.mark.parametrize(
    "settings",
    [
        {"pixels_per_degree": -1},
        {"pixels_per_degree": "a"},
        {"distance_cm": 60},
        SCREEN | {"screen_px": 1920},
        SCREEN | {"pixels_per_degree": 40},
        {"min_confidence": 60},
        {"finder": 3},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(UserError, match=r"data\."):
        TraceReader(**settings)


def test_a_line_of_sight_gives_its_angles():
    table = gaze()
    vectors = np.array(list(sight(table).values()))
    assert direction_of(-500 * vectors) == pytest.approx(table[["x", "y"]].to_numpy().T)


def pro_lab(person="Participant1", recording="Recording1"):
    table = gaze(300)
    columns = {
        "Recording timestamp": (table.time * 1e6).round(),
        "Computer timestamp": (9e11 + table.time * 1e6).round(),
        "Sensor": "Eye Tracker",
        "Participant name": person,
        "Recording name": recording,
        "Event": "",
        "Gaze point X": 960 + 40 * table.x,
        "Gaze point Y": 540 + 40 * table.y,
    }
    for eye, lost in {"left": blink(table), "right": blink(table) | blink(table, 3.1)}.items():
        columns[f"Validity {eye}"] = np.where(lost, "Invalid", "Valid")
        columns[f"Eye position {eye} X (DACSmm)"] = 230.5
        columns[f"Gaze point {eye} X (MCSnorm)"] = 0.5
        for axis, values in sight(table).items():
            columns[f"Gaze direction {eye} {axis}"] = values.mask(lost).round(5)
    event = {"Recording timestamp": 0, "Participant name": person, "Recording name": recording}
    return pd.concat([pd.DataFrame([event | {"Event": "RecordingStart"}]), pd.DataFrame(columns)])


@pytest.mark.parametrize("settings", [{}, {"angle": ["Gaze point X"], "pixels_per_degree": 40}])
def test_a_tobii_pro_lab_export(tmp_path, settings):
    cohort = read(tmp_path, pro_lab(), "C1.tsv", **settings)
    assert_steps(cohort)
    assert "at 300 Hz" in notes(cohort) and "gaps: 60 of 2,250" in notes(cohort)


def test_a_tobii_export_of_a_whole_project(tmp_path):
    parts = [pro_lab("C1", "first"), pro_lab("C1", "second"), pro_lab("S2", "third")]
    cohort = read(tmp_path, pd.concat(parts), "Data export.tsv")
    assert list(cohort.subjects) == ["C1", "S2"] and list(cohort.labels) == ["control", "sick"]
    assert list(cohort.recordings.counts) == [4, 4, 4]


def test_one_tobii_participant_in_two_files_is_not_two_people(tmp_path):
    for name in ("C1", "C2"):
        pro_lab("anna", name).to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(UserError, match="Participant name is 'anna'"):
        TraceReader().read(tmp_path)
    assert list(TraceReader(subject="Participant name").read(tmp_path).counts) == [8]
    assert list(TraceReader(distinct=True).read(tmp_path).counts) == [4, 4]


def test_a_tobii_studio_export(tmp_path):
    table = gaze(120)
    columns = {"RecordingTimestamp": (table.time * 1000).round()}
    for eye in ("Left", "Right"):
        columns[f"GazePoint{eye}X (ADCSpx)"] = (960 + 40 * table.x).mask(blink(table), 1200).round()
        columns[f"GazePoint{eye}Y (ADCSpx)"] = (540 + 40 * table.y).round()
        columns[f"Validity{eye}"] = 4 * blink(table)
    assert_steps(read(tmp_path, columns | {"GazePointX (MCSpx)": 3}, pixels_per_degree=40))


def test_folders_from_pupil_cloud(tmp_path):
    table = gaze()
    columns = {
        "section id": "7f3a",
        "recording id": "c19e",
        "timestamp [ns]": 1_700_000_000 * 10**9 + np.arange(1500) * 5_000_000,
        "gaze x [px]": 800 + 15 * table.x,
        "gaze y [px]": 600 - 15 * table.y,
        "worn": 1.0,
        "fixation id": 1,
        "blink id": np.where(blink(table), 1, np.nan),
        "azimuth [deg]": table.x + 5 * blink(table),
        "elevation [deg]": table.y,
    }
    for person in ("C1-c19e", "S2-a771"):
        (tmp_path / person).mkdir()
        pd.DataFrame(columns).to_csv(tmp_path / person / "gaze.csv", index=False)
        for name in ("events.csv", "fixations.csv", "labels.csv", "../sections.csv"):
            (tmp_path / person / name).write_text("section id,name\n7f3a,recording.begin\n")
    cohort = TraceReader().read(tmp_path)
    assert_steps(cohort, 8)
    assert list(cohort.subjects) == ["C1", "S2"] and "Not read: events.csv" in notes(cohort)


def test_a_folder_from_pupil_player(tmp_path):
    """Two cameras of 200 Hz, out of step, give 400 uneven samples a second."""
    table = gaze(2000).iloc[np.isin(np.arange(15000) % 10, [0, 2])]
    columns = {
        "gaze_timestamp": 8123.4 + table.time,
        "world_index": (table.time * 30).round(),
        "confidence": np.where(blink(table), 0.1, 0.99),
        "norm_pos_x": 0.5 + table.x / 100,
        "norm_pos_y": 0.5,
        **{f"gaze_point_3d_{axis.lower()}": 500 * each for axis, each in sight(table).items()},
        "gaze_normal0_x": 0.1,
    }
    export = tmp_path / "anna" / "exports" / "000"
    export.mkdir(parents=True)
    pd.DataFrame(columns).to_csv(export / "gaze_positions.csv", index=False)
    (export / "export_info.csv").write_text("key,value\nData Format Version,2.3\n")
    for source in (tmp_path, tmp_path / "anna", export / "gaze_positions.csv"):
        cohort = TraceReader().read_new(source, FEATURES)
        assert_steps(cohort)
        assert list(cohort.subjects) == ["anna"] and "at 400 Hz" in notes(cohort)


def asc(path, rate=250, eyes=("LEFT",), resolution="40.00"):
    table, named = gaze(rate), "\t".join(eyes)
    lines = [
        "** Made up for a test, by Müller",
        f"START\t1000 \t{named}\tSAMPLES\tEVENTS",
        f"SAMPLES\tGAZE\t{named}\tRATE\t{rate:.2f}\tTRACKING\tCR\tFILTER\t2",
    ]
    for (time, x, y), lost in zip(table.to_numpy(), blink(table), strict=True):
        eye = "   .\t   .\t    0.0" if lost else f"{960 + 40 * x:7.1f}\t{40 * y:7.1f}\t  900.0"
        lines.append("\t".join([str(1000 + int(time * 1000 + 0.01)), *[eye] * len(eyes), "..."]))
    lines.insert(50, "MSG\t1180 TRIALID 1")
    lines.append(f"END\t8500 \tSAMPLES\tEVENTS\tRES\t{resolution}\t{resolution}\n")
    path.write_text("\n".join(lines), "latin-1")
    return path


@pytest.mark.parametrize(("rate", "eyes"), [(250, ["LEFT"]), (2000, ["LEFT", "RIGHT"])])
def test_eyelink_asc_at_the_resolution_that_it_states(tmp_path, capfd, rate, eyes):
    pytest.importorskip("pymovements")
    asc(tmp_path / "C1.asc", rate, eyes)
    (tmp_path / "C1.EDF").write_bytes(b"SR_RESEARCH_1000FILE")
    cohort = TraceReader().read(tmp_path)
    assert_steps(cohort)
    assert f"at {rate} Hz" in notes(cohort) and f"gaps: {rate // 5} of" in notes(cohort)
    assert capfd.readouterr() == ("", "")


def test_eyelink_asc_without_a_resolution_or_without_samples(tmp_path):
    pytest.importorskip("pymovements")
    path = asc(tmp_path / "C1.asc", resolution="0.00")
    with pytest.raises(UserError, match="in pixels"):
        TraceReader().read(path)
    assert_steps(TraceReader(pixels_per_degree=40).read(path))
    path.write_text("MSG\t1180 TRIALID 1\n")
    with pytest.raises(UserError, match="EyeLink"):
        TraceReader().read(path)


def test_an_edf_recording_gives_its_rate_and_must_be_in_degrees(tmp_path):
    edfio = pytest.importorskip("edfio")
    for name, unit in {"C1.edf": "deg", "C2.edf": "uV"}.items():
        angle = gaze(250).x[:1750].to_numpy()
        signal = edfio.EdfSignal(angle, 250, label="EOG", physical_dimension=unit)
        edfio.Edf([signal]).write(tmp_path / name)
    assert_steps(TraceReader().read(tmp_path / "C1.edf"))
    with pytest.raises(UserError, match="'EOG' is in uV"):
        TraceReader().read(tmp_path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymovements.gaze", None)
    with pytest.raises(UserError, match=r"pip install 'neurodx\[eyelink\]'"):
        TraceReader().read(asc(tmp_path / "C1.asc"))
