"""Simulated saccade tasks, as edf2asc writes them with each of its options."""

import gzip

import numpy as np
import pytest

import neurodx
from neurodx.data.eyes.exports.eyelink import asc_table
from neurodx.data.eyes.windows import OFFSETS
from neurodx.data.traces import TraceReader
from neurodx.errors import UserError
from tests.data.test_traces import step

JUMPS = [8, -8, 12, -5]  # degrees
ONSET, LATENCY, DURATION, GAIN = 400, 180, 50, 0.9  # milliseconds
ACROSS, UP = 40, 32  # pixels a degree


def asc(
    path,
    rate=250,
    eyes=("LEFT",),
    kind="GAZE",
    options="",
    after="\t...",
    miss=".",
    messages=lambda x, y: [],
    tail=60,
    pause=2000,
    float_time=False,
):
    """A trial for each jump, which ends `tail` ms after the saccade. The second has a blink."""
    noise, lines = np.random.default_rng(0), ["** CONVERTED FROM müller.edf", "**", ""]
    lines += [">>>>>>> CALIBRATION (HV9,P-CR) FOR LEFT: <<<<<<<<<", "5344.9  187.7 -21.2  0.9"]
    length = ONSET + LATENCY + DURATION + tail
    for trial, jump in enumerate(JUMPS):
        start, own = 10_000 + trial * (length + pause), eyes[trial % len(eyes)]
        time = np.arange(0, length, 1000 / rate)
        way = GAIN * jump * (0.5 + step(time - ONSET - LATENCY - DURATION / 2, DURATION))
        gaze = np.outer(way, [0.8, 0.6]) + noise.normal(0, 0.01, (len(time), 2))
        points = gaze * [ACROSS, UP] + 500 if kind == "GAZE" else 15000 * np.tan(np.radians(gaze))
        block = [(-50, f"MSG\t{start - 50} TRIALID {trial}"), (-2, f"MSG\t{start - 2} RECCFG CR")]
        block.append((-1, f"START\t{start} \t{own}\tSAMPLES\tEVENTS"))
        block.append((-1, f"SAMPLES\t{kind}\t{own}{options}\tRATE\t{rate:7.2f}\tTRACKING\tCR"))
        for at, (x, y) in zip(time, points, strict=True):
            eye = f"\t{x:7.1f}\t{y:7.1f}\t  900.0"
            if trial == 1 and 100 <= at < 200:
                eye = f"\t{miss:>7}\t{miss:>7}\t    0.0"
            stamp = f"{start + at:<8.1f}" if float_time else int(start + at)
            block.append((at, f"{stamp}{eye * len(own.split())}{after}"))
        block.append((300, f"EFIX L   {start}\t{start + 300}\t300\t  500.0\t  500.0\t    900"))
        block.append(
            (length, f"END\t{start + length} \tSAMPLES\tEVENTS\tRES\t {ACROSS}.00\t {UP}.00")
        )
        target = 500 + 0.8 * ACROSS * jump, 500 + 0.6 * UP * jump
        block += [(at, f"MSG\t{start + at} {text}") for at, text in messages(*target)]
        lines += [line for _, line in sorted(block, key=lambda each: each[0])]
    path.write_text("\r\n".join(lines), "latin-1")
    return path


def assert_saccades(cohort):
    assert cohort.values == pytest.approx(np.tile(step(OFFSETS, 0.05), (4, 1)), abs=0.08)
    assert cohort.saccades[0][0] == pytest.approx(GAIN * np.abs(JUMPS), rel=0.02)


BOTH, HEAD = ["LEFT\tRIGHT"], " \t 4859.0\t 3014.0\t  614.3 ............."


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"rate": 2000, "eyes": BOTH, "after": "\t....."},
        {"rate": 2000, "float_time": True},
        {"options": "\tHTARGET", "after": "\t..." + HEAD},
        {"options": "\tHTARGET", "after": "\t.....", "eyes": BOTH},  # announced, and not there
        {"options": "\tVEL\tRES", "after": "\t    1.5\t      .\t  40.00\t  32.00\t  127.0\t..."},
        {"eyes": BOTH, "after": "\t.....\t  510.0\t  490.0"},  # -avg
        {"after": ""},  # -nflags
        {"miss": "0.0"},
        {"miss": "lost"},
        {"kind": "HREF"},
        {"kind": "HREF", "eyes": BOTH},
        {"eyes": ["LEFT", "RIGHT"]},
        {"eyes": ["LEFT", *BOTH, "RIGHT"]},
        {"tail": 20, "pause": 40},
    ],
    ids=str,
)
def test_every_form_gives_the_saccades_of_short_trials(tmp_path, form):
    asc(tmp_path / "C1.asc", **form)
    (tmp_path / "C1.EDF").write_bytes(b"SR_RESEARCH_1000FILE")
    cohort, rate = TraceReader().read(tmp_path), form.get("rate", 250)
    assert_saccades(cohort)
    assert f"at {rate} Hz" in cohort.notes[0] and f"gaps: {rate // 10} of" in str(cohort.notes)


def test_gzip_and_a_last_line_that_was_cut_off(tmp_path):
    text = asc(tmp_path / "C1.asc").read_bytes()
    (zipped := tmp_path / "C2.asc.gz").write_bytes(gzip.compress(text[: text.rindex(b"900.0")]))
    assert_saccades(TraceReader().read(zipped))


@pytest.mark.parametrize(("eyes", "flags"), [(["LEFT"], "\t..."), (BOTH, "\t.....")])
def test_samples_alone_need_the_screen(tmp_path, eyes, flags):
    path = asc(tmp_path / "C1.asc", eyes=eyes, after=flags)
    lines = path.read_text("latin-1").splitlines()
    path.write_text("\n".join(line for line in lines if line.endswith(flags)))
    with pytest.raises(UserError, match=r"in pixels.*data\.pixels_per_degree"):
        TraceReader().read(path)
    cohort = TraceReader(pixels_per_degree=37).read(path)
    assert len(cohort.values) == 4 and ("right x" in cohort.notes[1]) == (eyes == BOTH)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda line: "" if line.endswith("...") else line, "without -e or -ns"),
        (lambda line: line.replace("GAZE", "PUPIL"), "without -sp"),
        (lambda line: line.replace("10008\t  ", "10008\t x"), r"row 12: 'x\d"),
    ],
)
def test_what_holds_no_gaze_is_refused_with_the_cause(tmp_path, change, cause):
    path = asc(tmp_path / "C1.asc")
    path.write_text("\n".join(map(change, path.read_text("latin-1").splitlines())))
    with pytest.raises(UserError, match=cause):
        TraceReader().read(path)


def test_the_finder_of_older_models_keeps_one_scale_for_both_axes(tmp_path):
    path = asc(tmp_path / "C1.asc", tail=600)
    stated, given = (TraceReader(finder=2, pixels_per_degree=n).read(path) for n in (None, 36))
    assert np.array_equal(stated.values, given.values)
    assert np.array_equal(stated.saccades[0][0], given.saccades[0][0])


def test_nothing_that_was_used_is_said_to_be_left_out(tmp_path):
    assert "left out" not in set(TraceReader().read(asc(tmp_path / "C1.asc")).columns["role"])


def test_a_saccade_that_the_trial_cuts_off_is_left_out(tmp_path):
    with pytest.raises(UserError, match="no whole movement"):
        TraceReader().read(asc(tmp_path / "C1.asc", tail=-20))


def variables(x, y, names=("t_x", "t_y")):
    return [(800, f"!V TRIAL_VAR {names[0]} {x}"), (801, f"!V TRIAL_VAR {names[1]} {y}")]


def target(at, x, y, visible=1):
    return at, f"!V TARGET_POS TARG1 ({x:.0f}, {y:.0f}) {visible} 0"


@pytest.mark.parametrize(
    ("messages", "settings", "gain"),
    [
        (lambda x, y: [(ONSET, "TARGET_ONSET")], {}, None),
        (lambda x, y: [(50, "STIM_ONSET"), (ONSET, "trial 3 target_on")], {}, None),
        (lambda x, y: [(ONSET, f"TARGET_ONSET {x} {y}")], {}, GAIN),
        (lambda x, y: [(ONSET, "TARGET_ONSET 3 12")], {}, None),  # a trial and a condition
        (lambda x, y: [(ONSET - 14, "-14 Target_display"), *variables(x, y)], {}, GAIN),
        (lambda x, y: [(ONSET, "stim on"), (500, "!V TRIAL_VAR target_onset 7")], {}, None),
        (lambda x, y: [target(30, 500, 500), target(ONSET, x, y), target(420, x, y)], {}, GAIN),
        (lambda x, y: [target(30, x, y, visible=0), target(ONSET, x, y)], {}, GAIN),
        (lambda x, y: [(ONSET, "go"), target(ONSET + 1, x, y)], {"onset": "go"}, GAIN),
        (
            lambda x, y: [(ONSET, "go"), (450, "gone"), *variables(x, y, "ab")],
            {"onset": "go", "stimulus": ["a", "b"]},
            GAIN,
        ),
    ],
)
def test_messages_give_latency_and_gain(tmp_path, messages, settings, gain):
    path = asc(tmp_path / "C1.asc", rate=500, messages=messages)
    found = neurodx.measure(neurodx.read(path, "eye_traces", **settings)).table.iloc[0]
    assert found["saccade latency"] == pytest.approx(LATENCY, abs=5)
    assert found.get("saccade gain") == pytest.approx(gain, abs=0.02)


def test_an_unknown_message_is_offered_and_not_guessed_at(tmp_path):
    path = asc(tmp_path / "C1.asc", messages=lambda x, y: [(50, "SYNCTIME"), (ONSET, "Sprung 2")])
    cohort = TraceReader().read(path)
    assert np.isnan(cohort.saccades[0][3]).all()
    assert "set data.onset to the stimulus's message: SYNCTIME, Sprung." in cohort.notes[2]
    with pytest.raises(UserError, match=r"Set data\.onset to one of SYNCTIME, Sprung"):
        TraceReader(onset="jump").read(path)
    assert TraceReader(onset="Sprung").read(path).saccades[0][3] == pytest.approx(LATENCY, abs=6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # of what these files do not state
@pytest.mark.parametrize(("eyes", "flags"), [(["LEFT"], "\t..."), (BOTH, "\t.....")])
def test_the_samples_are_those_of_pymovements(tmp_path, eyes, flags):
    from_asc = pytest.importorskip("pymovements.gaze").from_asc
    path = asc(tmp_path / "C1.asc", eyes=eyes, after=flags + "\t", options="")
    path.write_text(path.read_text("latin-1").replace("5344.9", "   5344.9"), "latin-1")
    theirs = np.array(from_asc(path, encoding="latin-1").samples["pixel"].to_list(), dtype=float)
    cells = asc_table(path).cells
    ours = cells[cells["message"].isna()].filter(like="[px]").astype(float).to_numpy()
    np.testing.assert_array_equal(ours, theirs)
