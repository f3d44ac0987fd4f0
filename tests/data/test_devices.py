"""Made-up values in the layouts of devices' exports: the measurements come out, and no more."""

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.errors import UserError

ROWS = 120
ACTIGRAPH = (
    "--- Data File Created By ActiGraph GT3X+ date format M/d/yyyy at 30 Hz  Filter Normal ---\n"
    "Start Time 00:00:00\nEpoch Period (hh:mm:ss) 00:{}:00\nCurrent Memory Address: 0\n-----\n"
)
GENEACTIV = "Device Type,GENEActiv  \n\nMeasurement Frequency,100.0 Hz\nSubject Code,\0\0\0\n\n"
DELSYS = (
    "Application:, Trigno Discover (1.7.0)\nCollection Length (seconds):, 1\n"
    "Calf (7{who}), , Shin (8{who})\nsensor mode: 50, , sensor mode: 40\n"
)
MARKERS = [f"{marker} {axis}" for marker in ("heel", "toe") for axis in "XYZ"]
MOTION = ["Acc_X", "Acc_Y"]

# What stands above the data; a row, with {} for each measurement; their names; the rate.
LAYOUTS = {
    "Vicon markers": (
        "Trajectories\n100\n,,S{who}:heel,,,S{who}:toe,,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n"
        ",,mm,mm,mm,mm,mm,mm\n",
        "{n},0,{},{},{},{},{},{}",
        MARKERS,
        100,
    ),
    "Vicon devices": (
        "Devices,,,,\n2000,,,,\n,,Analog - Voltage,,Sensor 1\nFrame,Sub Frame,1,2,EMG1\n,,V,V,V\n",
        "{tens},{ones},{},{},{}",
        ["1", "2", "EMG1"],
        2000,
    ),
    "Qualisys": (
        "NO_OF_FRAMES\t120\nFREQUENCY\t120\nANALOG_FREQUENCY\t0\nTIME_STAMP\t2020-01-01\t12.5\n"
        "DATA_INCLUDED\t3D\nMARKER_NAMES\theel\ttoe\nTRAJECTORY_TYPES\tMeasured\tMeasured\n",
        "{}\t{}\t{}\t{}\t{}\t{}",
        MARKERS,
        120,
    ),
    "Motive": (
        "Format Version,1.23,Export Frame Rate,100.000000,Length Units,Meters\n\n"
        ",Type" + ",Marker" * 6 + "\n,Name" + ",S{who}:heel" * 3 + ",S{who}:toe" * 3 + "\n"
        ",ID" + ",A{who}" * 3 + ",B{who}" * 3 + "\n," + ",Position" * 6 + "\n"
        "Frame,Time (Seconds),X,Y,Z,X,Y,Z\n",
        "{n},{s},{},{},{},{},{},{}",
        MARKERS,
        100,
    ),
    "Xsens": (
        "// Start Time: 0\n// Sample rate: 50.0Hz\nCounter\tAcc_X\tAcc_Y\n",
        " {n}\t{}\t{}\t",
        MOTION,
        50,
    ),
    "Xsens DOT": (
        "sep=,\nDeviceTag:,foot\n\nPacketCounter,SampleTimeFine,Acc_X,Acc_Y,Status\n",
        "{n}, {n}0000, {}, {}, {ones}, ",
        MOTION,
        100,
    ),
    "Shimmer": (
        '"sep=,"\nShimmer_A00{who}_Timestamp_Unix_CAL,Shimmer_A00{who}_Gyro_X_CAL,'
        "Shimmer_A00{who}_Battery_CAL,\nms,deg/s,mV,\n",
        "1600000000{n:03}0,{},37{ones}{who},",
        ["Gyro_X_CAL"],
        100,
    ),
    "Delsys": (
        DELSYS + "EMG 1 Time Series (s), EMG 1 (mV), EMG 1 Time Series (s), EMG 1 (mV)\n"
        ", 100 Hz, , 100 Hz\n, 0.01 s, , 0.01 s\n",
        "{s}, {}, {s}, {}",
        ["Calf EMG 1 (mV)", "Shin EMG 1 (mV)"],
        100,
    ),
    "ActiGraph": (ACTIGRAPH.format("00"), "{},{},{}", [f"Accelerometer {a}" for a in "XYZ"], 30),
    "ActiGraph's counts": (
        ACTIGRAPH.format("01") + "Axis1,Steps\n",
        "{},{}",
        ["Axis1", "Steps"],
        None,
    ),
    "GENEActiv": (
        GENEACTIV,
        "2020-01-01 10:00:0{hundreds}:{cents:02}0,{},{},{},{n},0,2{who}.{ones}",
        list("xyz"),
        100,
    ),
    "OpenFace": (
        "frame, face_id, timestamp, confidence, success, pose_Tx, AU12_r\n",
        "{n}, 0, {s}, 0.9{ones}, 1, {}, {}",
        ["pose_Tx", "AU12_r"],
        100,
    ),
    "Zeno": (
        "Patient,P{who},,,\n,,,,\n,,First Contact (sec.),Step Length (cm.),Step Time (sec.)\n"
        "#Samples,,120,119,119\nMean,Left,5,60.5,0.5\nRatio L/R,,,1.01,0.99\n%CV,,4.1,2.5,3.2\n",
        "{n},Left {n},{n}.{ones},{},{}",
        ["Step Length (cm.)", "Step Time (sec.)"],
        None,
    ),
    "settings as a table": (
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n100\t100\t120\t1\tmm\n"
        "Frame#\tTime\theel\t\t\n\t\tX1\tY1\tZ1\n\n",
        "{n}\t{s}\t{}\t{}\t{}",
        ["X1", "Y1", "Z1"],
        100,
    ),
    "a row of counts": (
        "10 msec/sample\nsec\tECG\tEMG\t\n\t120\t120\t\n",
        "{s}\t{}\t{}\t",
        ["ECG", "EMG"],
        100,
    ),
    "a title as wide as the data": (
        "Sample rate,1 kHz\nemg,force\n",
        "{},{}",
        ["emg", "force"],
        1000,
    ),
    "an interval": ("Sampling interval: 2 ms\nemg,force\n", "{},{}", ["emg", "force"], 500),
    "a header as a comment": ("# by me\n# time emg force\n", "{s} {} {}", ["emg", "force"], 100),
    "triggers": ("time,emg,Trigger,Battery\n", "{s},{},{hundreds},9{who}.{ones}", ["emg"], 100),
    "air beside motion": (
        "time,Accel X,Pressure,Temperature\n",
        "{s},{},98{who}.{ones},2{who}.{ones}",
        ["Accel X"],
        100,
    ),
}


def measured(who, rows=ROWS, width=1):
    return np.random.default_rng(who).normal(5, 1, (rows, width)).round(3)


def folder(tmp_path, text_of, name="P{}.csv"):
    for who in range(2):
        (path := tmp_path / name.format(who)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text_of(who))
    return tmp_path


def lines(row, who, values):
    def line(n, own):
        digits = {"ones": n % 10, "tens": n // 10, "hundreds": n // 100, "cents": n % 100}
        return row.format(*own, n=n, s=n / 100, who=who, **digits) + "\n"

    return "".join(line(n, own) for n, own in enumerate(values, 1))


@pytest.mark.parametrize("device", LAYOUTS)
def test_an_export_gives_its_measurements_and_rate(tmp_path, device):
    above, row, names, rate = LAYOUTS[device]
    values = [measured(who, width=len(names)) for who in range(2)]
    cohort = neurodx.read(
        folder(tmp_path, lambda who: above.format(who=who) + lines(row, who, values[who]))
    )
    assert (list(cohort.features), cohort.rate) == (names, rate)
    np.testing.assert_array_equal(cohort.values, np.concatenate(values))
    new = cohort.reader.read_new(tmp_path, cohort.features)
    np.testing.assert_array_equal(new.values, cohort.values)


@pytest.mark.parametrize("name", ["Cadence", "Velocity"])
def test_a_vendor_names_only_the_columns_that_have_no_name(tmp_path, name):
    above = f"time,{name},First Contact (sec.),Step Length (cm.)\n"
    row = "{n},{},{n}.{ones},{}"
    source = folder(tmp_path, lambda who: above + lines(row, who, measured(who, width=2)))
    assert neurodx.read(source).features == (name, "Step Length (cm.)")


def test_a_start_and_a_rate_are_no_samples(tmp_path):
    def text(who):
        return "1600000000.000000\n4.000000\n" + lines("{}", who, measured(who))

    cohort = neurodx.read(folder(tmp_path, text), columns=["eda"])
    assert (list(cohort.counts), cohort.rate) == ([ROWS, ROWS], 4)


def test_invalid_samples_are_gaps(tmp_path):
    def text(who):
        return "time,x,valid\n" + lines("{s},{},{hundreds}", who, measured(who))

    assert np.isnan(neurodx.read(folder(tmp_path, text)).values).sum(axis=0).tolist() == [2 * 99]


@pytest.mark.parametrize("above", ["time,emg\ns,{}\n", "s,{}\ntime,emg\n"])
def test_a_row_of_units_is_used(tmp_path, above):
    def text(who):
        return above.format(["mV", "V"][who]) + lines("{s},{}", who, measured(who))

    cohort = neurodx.read(folder(tmp_path, text))
    np.testing.assert_allclose(cohort.by_subject()[1], 1000 * measured(1))


def wave(rate, seconds=1, cycles=3):
    return np.sin(2 * np.pi * cycles * np.arange(seconds * rate) / rate)


def test_tables_and_columns_at_their_own_rates_come_to_the_fastest(tmp_path):
    fast, slow = wave(500, cycles=120), wave(50)
    frames = "Frame,Sub Frame,{}\n,,{}\n".format
    vicon = (
        "Devices\n500\n,,EMG\n" + frames("calf", "V") + lines("{tens},{ones},{}", 0, fast[:, None])
    )
    vicon += (
        "\nTrajectories\n50\n,,heel\n" + frames("Z", "mm") + lines("{n},0,{}", 0, slow[:, None])
    )
    columns = pd.DataFrame({"calf": pd.Series(fast), "Z": pd.Series(slow)})
    delsys = DELSYS.format(who=0) + "calf, Z\n500 Hz, 50 Hz\n"
    delsys += columns.to_csv(header=False, index=False)
    for name, text in (("vicon", vicon), ("delsys", delsys)):
        cohort = neurodx.read(folder(tmp_path / name, lambda _, text=text: text, "P.csv"))
        assert (cohort.features, cohort.rate) == (("calf", "Z"), 500)
        np.testing.assert_allclose(cohort.values[:, 0], fast)
        np.testing.assert_allclose(cohort.values[50:-50, 1], wave(500)[50:-50], atol=0.01)


def test_a_folder_of_sensors_is_one_person(tmp_path):
    def sensor(name, step):
        head = f'"Time (s)","{name} x"\n'
        return lambda who: (
            head
            + "".join(
                f"{n / 100},{value}\n" for n, [value] in enumerate(measured(who)) if n % step == 0
            )
        )

    folder(tmp_path, sensor("Acceleration", 1), "P{}/Accelerometer.csv")
    folder(tmp_path, sensor("Gyroscope", 2), "P{}/Gyroscope.csv")
    folder(tmp_path, sensor("Latitude", 20), "P{}/Location.csv")
    folder(tmp_path, lambda _: '"property","value"\n"version","1.1"\n', "P{}/meta/device.csv")
    cohort = neurodx.read(tmp_path)
    assert (list(cohort.subjects), cohort.rate) == (["P0", "P1"], 100)
    assert cohort.features == ("Acceleration x", "Gyroscope x")
    np.testing.assert_allclose(cohort.by_subject()[1][::2], measured(1)[::2].repeat(2, axis=1))


def test_unlikely_points_are_gaps(tmp_path):
    above = "scorer" + ",net" * 6 + "\nbodyparts" + ",wrist" * 3 + ",toe" * 3
    above += "\ncoords" + ",x,y,likelihood" * 2 + "\n"
    row = "{n},{},{},0.99,{},{},0.{ones}5"
    cohort = neurodx.read(
        folder(tmp_path, lambda who: above + lines(row, who, measured(who, width=4)))
    )
    assert cohort.features == ("wrist x", "wrist y", "toe x", "toe y")
    assert list(np.isnan(cohort.values).mean(axis=0)) == [0, 0, 0.6, 0.6]


@pytest.mark.parametrize(
    ("header", "before"),
    [("Measure,Normative Mean,Mean,StDev,1,2,3", "9,9,9,"), (",Stride 1,Stride 2,Stride 3", "")],
)
def test_measures_in_rows_become_columns(tmp_path, header, before):
    def text(who):
        strides = measured(who, 2, 3).astype(str)
        rows = [
            f"Cadence {side},{before}{','.join(own)}"
            for side, own in zip("LR", strides, strict=True)
        ]
        return "\n".join(["Condition,Walk", "", header, *rows])

    cohort = neurodx.read(folder(tmp_path, text))
    assert cohort.features == ("Cadence L", "Cadence R")
    np.testing.assert_array_equal(cohort.by_subject()[1], measured(1, 2, 3).T)
    assert list(cohort.reader.read_new(tmp_path, cohort.features).counts) == [3, 3]


def test_measures_in_rows_of_another_kind_are_named(tmp_path):
    with pytest.raises(UserError, match="the measures are in rows"):
        neurodx.read(folder(tmp_path, lambda _: "Parameter,Left,Right\nswing,1,2\nstance,3,4\n"))


@pytest.mark.parametrize(
    ("first", "totals"),
    [
        ("{n}", ["Mean", "N", "Range"]),
        ("L", ["Mean L", "SD L"]),
        ("L", ["Mean", "Mean", "SD", "SD"]),
    ],
)
def test_totals_are_no_strides(tmp_path, first, totals):
    def text(who):
        strides = lines(first + ",{},{}", who, measured(who, 12, 2))
        return "which,swing,stance\n" + strides + "".join(f"{each},1.5,2.5\n" for each in totals)

    assert list(neurodx.read(folder(tmp_path, text)).counts) == [12, 12]
