"""Files as eye trackers write them. Each holds the four saccades of `trace`."""

import json

import numpy as np
import pandas as pd
import pytest

from neurodx.data.eyes.screen import Screen, direction_of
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
        on_screen[["x", "y"]].to_numpy().T, "pixels", [0, 1]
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
        SCREEN | {"screen_px": 1920},
        SCREEN | {"pixels_per_degree": 40},
        {"min_confidence": 60},
        {"finder": 4},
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


@pytest.mark.parametrize("case", [str, str.upper])
def test_one_tobii_participant_in_two_files_is_not_two_people(tmp_path, case):
    for name in ("C1", "C2"):
        pro_lab("anna", name).rename(columns=case).to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(UserError, match=f"{case('Participant name')} is 'anna'"):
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


def test_an_edf_recording_gives_its_rate_and_must_be_in_degrees(tmp_path):
    edfio = pytest.importorskip("edfio")
    for name, unit in {"C1.edf": "deg", "C2.edf": "uV"}.items():
        angle = gaze(250).x[:1750].to_numpy()
        signal = edfio.EdfSignal(angle, 250, label="EOG", physical_dimension=unit)
        edfio.Edf([signal]).write(tmp_path / name)
    assert_steps(TraceReader().read(tmp_path / "C1.edf"))
    with pytest.raises(UserError, match="'EOG' is in uV"):
        TraceReader().read(tmp_path)


def as_fractions(table):
    across, up = 60 * np.tan(np.radians([table.x, table.y - 9]))
    return table.assign(x=0.5 + across / 53, y=0.5 + up / 30)


def assert_amplitudes(cohort, count=4):
    assert_steps(cohort, count)
    assert np.hstack(cohort.saccades)[0] == pytest.approx(30, rel=0.02)


@pytest.mark.parametrize("names", ["{}", "gaze_{}_norm", "left_gaze_point_on_display_area_{}"])
def test_fractions_of_the_screen(tmp_path, names):
    table = as_fractions(gaze()).rename(columns={axis: names.format(axis) for axis in "xy"})
    assert_amplitudes(read(tmp_path, table, **SCREEN))
    assert_amplitudes(read(tmp_path, table, screen_cm=[53, 30], distance_cm=60))
    assert_steps(read(tmp_path, table, screen_px=[1920, 1080], pixels_per_degree=38))


def gazepoint():
    """Two pictures, with each of which the clock starts again."""
    table = as_fractions(gaze(150))
    media, lost = (table.time >= 3.75).astype(int), blink(table)
    moves = table.x.diff().abs() > 0.005
    return pd.DataFrame(
        {
            "MEDIA_ID": media,
            "CNT": table.index,
            "TIME(2021/03/04 09:15:02.114)": table.time - 3.75 * media,
            "TIMETICK(f=10000000)": (4e11 + 1e7 * table.time).round(),
            "FPOGX": table.x.rolling(9, min_periods=1).mean(),
            "FPOGY": table.y,
            "FPOGV": (~moves).astype(int),
            "BPOGX": table.x.mask(lost, table.x + 0.1),
            "BPOGY": table.y,
            "BPOGV": (~lost).astype(int),
            "USER": "",
            "": "",
        }
    )


def test_a_gazepoint_export(tmp_path):
    for kind in ("all_gaze", "fixations"):
        gazepoint().to_csv(tmp_path / f"User 0_{kind}.csv", index=False)
    (tmp_path / "Data_Summary_export_03-04-21-09.20.11.csv").write_text("Gazepoint Analysis,v6\n")
    cohort = TraceReader(**SCREEN).read(tmp_path)
    assert_amplitudes(cohort)
    assert len(cohort) == 1 and "at 150 Hz" in notes(cohort) and "gaps: 30 of" in notes(cohort)


def smi_samples(path, subject="anna", distance=600):
    table = as_fractions(gaze(250))
    lines = ["## [iView]", "## Sample Rate:\t250", "## [Run]", f"## Subject:\t{subject}"]
    lines += ["## Calibration Area:\t1920\t1080", "## Stimulus Dimension [mm]:\t530\t300"]
    lines += [f"## Head Distance [mm]:\t{distance}", "## "]
    names = ["L Raw X [px]", "L Raw Y [px]", "L POR X [px]", "L POR Y [px]", "L Validity"]
    lines.append("\t".join(["Time", "Type", "Trial", *names, "Pupil Confidence", "L Event Info"]))
    for time, x, y in table.to_numpy():
        stamp = round(7e9 + 1e6 * time)
        if round(time + 0.26, 3) % 1.5 == 0:
            lines.append(f"{stamp - 1}\tMSG\t1\t# Message: target onset")
        point = "0.00\t0.00" if 2.1 <= time < 2.2 else f"{1920 * x:.2f}\t{1080 * y:.2f}"
        event = "Blink" if 2.1 <= time < 2.3 else "Fixation"
        lines.append(f"{stamp}\tSMP\t1\t97.2\t84.5\t{point}\t0\t1\t{event}")
    path.write_text("\r\n".join(lines))
    return path


def test_smi_samples_state_their_screen_and_their_subject(tmp_path):
    smi_samples(tmp_path / "one Samples.txt")
    (tmp_path / "one Events.txt").write_text("[BeGaze]\nTable Header for Fixations:\n")
    cohort = TraceReader().read(tmp_path)
    assert_amplitudes(cohort)
    assert "gaps: 50 of 1,875" in notes(cohort)
    assert cohort.saccades[0][3] == pytest.approx(200, abs=8)
    wrong = smi_samples(tmp_path / "two Samples.txt", distance=900)
    assert_amplitudes(TraceReader(distance_cm=60).read(wrong))
    with pytest.raises(UserError, match="subject='Participant name'"):
        TraceReader().read(tmp_path)
    assert list(TraceReader(subject="Participant name").read(tmp_path).subjects) == ["anna"]


@pytest.mark.parametrize("marks", [",.", ";,"])
def test_smi_samples_saved_again_as_csv_keep_their_latency(tmp_path, marks):
    lines = smi_samples(tmp_path / "C1.txt").read_text().splitlines()
    padded = "\n".join(line + "\t" * (9 - line.count("\t")) for line in lines)
    (tmp_path / "C1.csv").write_text(padded.translate(str.maketrans("\t.", marks)), "utf-8-sig")
    own, saved = (TraceReader().read(tmp_path / name) for name in ("C1.txt", "C1.csv"))
    np.testing.assert_allclose(saved.saccades[0], own.saccades[0])


def test_smi_samples_with_old_line_ends_or_without_rows(tmp_path):
    text = smi_samples(path := tmp_path / "C1 Samples.txt").read_bytes()
    path.write_bytes(text.replace(b"\r\n", b"\r"))
    assert_amplitudes(TraceReader().read(path))
    path.write_bytes(text[: text.index(b"7000000000")])
    with pytest.raises(UserError, match="holds no samples"):
        TraceReader().read(path)


def of_two_people(columns, who):
    return pd.concat(pd.DataFrame(columns).assign(**{who: name}) for name in ("C1", "S2"))


def test_raw_data_from_begaze(tmp_path):
    table = gaze(250)
    columns = {"RecordingTime [ms]": 81234.5 + 1000 * table.time, "Trial": "Trial001"}
    for eye in ("Right", "Left"):
        columns[f"Category {eye}"] = np.where(blink(table), "Blink", "Fixation")
        columns[f"Point of Regard {eye} X [px]"] = 960 + 40 * table.x + 200 * blink(table)
        columns[f"Point of Regard {eye} Y [px]"] = (40 * table.y).where(table.index > 0, "-")
        columns[f"Eye Position {eye} X [mm]"] = 31.5
    cohort = read(tmp_path, of_two_people(columns, "Participant"), "raw.tsv", pixels_per_degree=40)
    assert_amplitudes(cohort, 8)
    assert list(cohort.subjects) == ["C1", "S2"]


def test_a_sample_report_from_data_viewer(tmp_path):
    """Its trial variables stand in every row, so only the message tells the onset."""
    table = gaze(1000)[750:6750]
    trial = (table.index - 750) // 1500
    columns = {
        "TRIAL_INDEX": trial + 1,
        "TIMESTAMP": 52000 + table.index + 3000 * trial,
        "LEFT_GAZE_X": ".",
        "LEFT_GAZE_Y": ".",
        "RIGHT_GAZE_X": (960 + 40 * table.x).round(1),
        "RIGHT_GAZE_Y": (40 * table.y).round(1),
        "RIGHT_IN_BLINK": 0,
        "SAMPLE_MESSAGE": np.where(table.index % 1500 == 1240, "TARGET_ONSET", "."),
        "target_x": np.where(trial % 2, 1560, 360),
        "target_y": 360,
    }
    report = of_two_people(columns, "RECORDING_SESSION_LABEL")
    cohort = read(tmp_path, report, "report.tsv", pixels_per_degree=40)
    assert_amplitudes(cohort, 8)
    latency, gain = np.hstack(cohort.saccades)[3:]
    assert latency == pytest.approx(200, abs=5) and gain == pytest.approx(1, abs=0.02)
    untimed = read(tmp_path, report.drop(columns="SAMPLE_MESSAGE"), pixels_per_degree=40)
    assert np.isnan(np.hstack(untimed.saccades)[3]).all()


def bids_set(folder, distance=0.6, origin=("top", "left")):
    def write(name, content):
        (folder / name).write_text(json.dumps(content))

    table, own = as_fractions(gaze(1000)), folder / "sub-01" / "beh"
    own.mkdir(parents=True)
    (folder / "participants.tsv").write_text("participant_id\tlabel\nsub-01\tpd\n")
    gaze_columns = ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]
    stated = {"SamplingFrequency": 1000, "StartTime": -1, "x_coordinate": {"Units": "pixel"}}
    write("task-a_physio.json", stated | {"Columns": gaze_columns})
    screen = {"ScreenResolution": [1920, 1080], "ScreenSize": [0.53, 0.3], "ScreenOrigin": origin}
    write("task-a_events.json", {"StimulusPresentation": screen | {"ScreenDistance": distance}})
    pixels = (table[["x", "y"]] - 0.5 * ("center" in origin)) * [1920, 1080]
    samples = pixels.assign(pupil=900).set_axis(5000 + table.index)
    form = {"sep": "\t", "header": False, "na_rep": "n/a"}
    for eye, side, closed in (1, "right", 1.4), (2, "left", 2.9):
        name = f"sub-01/beh/sub-01_task-a_recording-eye{eye}_physio"
        write(f"{name}.json", {"RecordedEye": side})
        samples.mask(blink(table, closed).set_axis(samples.index), axis=0).to_csv(
            folder / f"{name}.tsv.gz", **form
        )
    write("sub-01/beh/sub-01_task-a_recording-pulse_physio.json", {"Columns": ["cardiac"]})
    table.x.to_csv(own / "sub-01_task-a_recording-pulse_physio.tsv.gz", index=False, **form)
    return own / "sub-01_task-a", pixels


@pytest.mark.parametrize("origin", [("top", "left"), ("center", "center")])
def test_bids_has_a_file_for_each_eye_and_states_its_screen(tmp_path, origin):
    bids_set(tmp_path, origin=origin)
    cohort = TraceReader().read(tmp_path)
    assert_amplitudes(cohort)
    assert list(cohort.subjects) == ["sub-01"] and list(cohort.labels) == ["pd"]
    assert "pulse_physio.tsv" in notes(cohort) and "eye2" not in notes(cohort)


def test_a_bids_distance_in_centimetres_is_asked_for(tmp_path):
    bids_set(tmp_path, distance=60)
    with pytest.raises(UserError, match=r"Set data\.distance_cm\.$"):
        TraceReader().read(tmp_path)
    assert_amplitudes(TraceReader(distance_cm=60).read(tmp_path))


@pytest.mark.parametrize("kind", ["events", "physioevents"])
def test_bids_events_give_latency_and_gain(tmp_path, kind):
    stem, pixels = bids_set(tmp_path)
    onsets = 1240 + 1500 * np.arange(4)
    x, y = pixels.to_numpy()[onsets + 500].T.round()
    if kind == "events":
        events = {"onset": onsets / 1000 - 1, "trial_type": "target", "target_x": x, "target_y": y}
        pd.DataFrame(events).to_csv(f"{stem}_events.tsv", sep="\t", index=False)
    else:
        messages = [f"TARGET_ONSET x={a} y={b}" for a, b in zip(x, y, strict=True)]
        logged = pd.Series(messages, 5000 + onsets)
        logged.to_csv(f"{stem}_recording-eye1_physioevents.tsv.gz", sep="\t", header=False)
        sidecar = {"Columns": ["onset", "message"], "OnsetSource": "timestamp"}
        (tmp_path / "task-a_physioevents.json").write_text(json.dumps(sidecar))
    latency, gain = TraceReader().read(tmp_path).saccades[0][3:]
    assert latency == pytest.approx(200, abs=5) and gain == pytest.approx(1, abs=0.02)


def in_pixels(table):
    return table.assign(x=960 + 40 * table.x, y=40 * table.y)


def renamed(table, names):
    return table.rename(columns={axis: names.format(axis) for axis in "xy"})


SIZE = {"screen_cm": [53, 30], "distance_cm": 60}
FILTERED = ["BPOGX", "BPOGY", "BPOGV"]


@pytest.mark.parametrize(
    ("form", "settings", "cause", "remedy"),
    [
        (
            as_fractions,
            {},
            "fractions of the screen, set data.screen_cm and data.distance_cm",
            SIZE,
        ),
        (lambda _: gazepoint(), {}, r"in fractions of the screen \(BPOGX", SIZE),
        (
            as_fractions,
            {"pixels_per_degree": 38},
            "Set data.screen_px",
            {"screen_px": [1920, 1080]},
        ),
        (in_pixels, SIZE, "in pixels .* Set data.screen_px", {"screen_px": [1920, 1080]}),
        (in_pixels, {}, "For pixels, set data.pixels_per_degree", {"pixels_per_degree": 40}),
        (lambda t: t, {"pixels_per_degree": 40}, "describe no screen", {"pixels_per_degree": None}),
        (
            lambda t: t.assign(confidence=0.5),
            {},
            "Lower data.min_confidence",
            {"min_confidence": 0},
        ),
        (lambda t: t[230:370], {"finder": 2}, "data.finder=3", {"finder": 3}),
        (lambda t: t.set_axis(["time", "a", "b"], axis=1), {}, "data.angle", {"angle": ["a", "b"]}),
        (
            lambda _: gazepoint().drop(columns=FILTERED),
            SIZE,
            r"fixation filter.*data.angle=\[FPOGX,FPOGY\]",
            {"angle": ["FPOGX", "FPOGY"]},
        ),
    ],
)
def test_a_refusal_names_the_cause_and_its_setting_works(tmp_path, form, settings, cause, remedy):
    table = form(gaze())
    with pytest.raises(UserError, match=cause):
        read(tmp_path, table, **settings)
    assert np.hstack(read(tmp_path, table, **settings | remedy).saccades)[0] == pytest.approx(
        30, rel=0.1
    )


def test_a_refusal_offers_a_header_that_works(tmp_path):
    radians = gaze().apply(np.radians).assign(time=gaze().time)
    with pytest.raises(UserError, match=r"moves by only 0.5.*'x \(rad\)'"):
        read(tmp_path, radians.assign(x=radians.x - 0.5, y=-radians.y))
    assert_amplitudes(read(tmp_path, renamed(radians, "{} (rad)")))
    with pytest.raises(UserError, match=r"head it 'x \[px\]'"):
        read(tmp_path, renamed(in_pixels(gaze()), "{} (deg)"), pixels_per_degree=40)
    assert_amplitudes(read(tmp_path, renamed(in_pixels(gaze()), "{} [px]"), pixels_per_degree=40))
    with pytest.raises(UserError, match="'valid' marks 100% of the samples as lost"):
        read(tmp_path, gaze().assign(valid=0))
