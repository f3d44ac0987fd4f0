"""What each tracker's columns hold. A further tracker is one more table here.

Names are matched whole, without regard to case, spaces and brackets. `{eye}` is left, right or
nothing, `{axis}` is x, y or z, and `*` is anything. A column that a table does not name is read
by its plain meaning, such as `time`, `x (deg)` or `confidence`, or else not at all.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from neurodx.data.eyes.screen import Unit
from neurodx.data.files.names import key

Flag = Literal["confidence", "validity", "valid", "blink", "blink id", "event", "ignored"]


@dataclass(frozen=True)
class Tracker:
    name: str
    signs: tuple[str, ...] = ()  # any of these columns tells its exports
    clock: str = ""
    ticks: float | None = None  # of the clock, a second
    gaze: Mapping[str, Unit] = field(default_factory=dict)  # the best first
    flags: Mapping[str, Flag] = field(default_factory=dict)
    lost: float | None = None  # what it writes on both axes when it sees no eye
    samples: tuple[str, str] = ("", "")  # a column and its value; other rows are no measurement
    messages: tuple[str, ...] = ("message", "event", "marker")
    trial: str = "trial"  # where this changes, the clock may start again
    participant: str = ""
    recording: str = ""
    without_gaze: str = ""  # the remedy for an export that lacks it


PLAIN = Tracker("a plain table")

EYELINK = Tracker(
    "EyeLink",
    signs=("EyeLink block",),  # exports/eyelink.py gives the columns these names
    clock="time [ms]",
    ticks=1000,
    gaze={"{eye} {axis} [px]": "pixels", "gaze {axis} [px]": "pixels", "{eye} {axis} HREF": "href"},
    trial="EyeLink block",
)
DATA_VIEWER = Tracker(
    "EyeLink Data Viewer",
    signs=("RECORDING_SESSION_LABEL", "SAMPLE_MESSAGE", "{eye}_IN_BLINK"),
    clock="TIMESTAMP",
    ticks=1000,
    gaze={"{eye}_GAZE_{axis}": "pixels"},
    flags={"{eye}_IN_BLINK": "blink"},
    messages=("SAMPLE_MESSAGE",),
    trial="TRIAL_INDEX",
    participant="RECORDING_SESSION_LABEL",
)
GAZEPOINT = Tracker(
    "Gazepoint",
    signs=("{eye}POG{axis}", "FPOG{axis}"),
    clock="TIME(20*)",  # with the date of the recording
    ticks=1,
    gaze={"{eye}POG{axis}": "fraction"},
    flags={"{eye}POGV": "valid", "BKID": "blink"},  # FPOGV is 0 during every saccade
    messages=("USER",),
    trial="MEDIA_ID",
    without_gaze="FPOGX and FPOGY have been through the fixation filter, which slows saccades. "
    "Export BPOGX, BPOGY and BPOGV; or, to use them as they are, set data.angle=[FPOGX,FPOGY].",
)
SMI_SAMPLES = Tracker(
    "SMI iView",
    signs=("{eye} POR {axis} [px]", "{eye} Raw {axis} [px]"),
    clock="Time",
    ticks=1e6,
    gaze={"{eye} POR {axis} [px]": "pixels"},
    flags={"{eye} Event Info": "event", "{eye} Validity": "ignored"},
    lost=0,
    samples=("Type", "SMP"),
    participant="Participant name",
    without_gaze="Raw is the pupil in the camera's picture. Export the gaze position (POR) too.",
)
SMI_RAW_DATA = Tracker(
    "SMI BeGaze",
    signs=("Point of Regard {eye} {axis} [px]",),
    clock="RecordingTime [ms]",
    ticks=1000,
    gaze={"Point of Regard {eye} {axis} [px]": "pixels"},
    flags={"Category {eye}": "event"},
    lost=0,
    messages=("Annotation Name",),
    participant="Participant",
)
TOBII = Tracker(
    "Tobii Pro Lab or Studio",
    signs=(
        "Recording timestamp*",
        "Participant name",
        "Recording name",
        "Gaze*DACS*",
        "Gaze*ADCS*",
    ),
    clock="Recording timestamp*",
    gaze={
        "Gaze direction {eye} {axis}": "vector",
        "Gaze direction {eye} {axis} [HUCS norm]": "vector",
        "Gaze point {eye} {axis} [DACS px]": "pixels",
        "Gaze point {eye} {axis} (ADCSpx)": "pixels",
        "Gaze point {eye} {axis}": "pixels",
        "Gaze point {eye} {axis} [MCS px]": "pixels",  # within the picture that was shown
    },
    flags={"Validity {eye}": "validity"},
    samples=("Sensor", "Eye Tracker"),
    messages=("Event", "Event value", "StudioEventData", "ExternalEventValue"),
    participant="Participant name",
    recording="Recording name",
)
TOBII_SDK = Tracker(
    "Tobii Pro SDK",
    signs=("{eye}_gaze_point_on_display_area_{axis}",),
    clock="device_time_stamp",
    ticks=1e6,
    gaze={"{eye}_gaze_point_on_display_area_{axis}": "fraction"},
    flags={"{eye}_gaze_point_valid*": "valid"},
)
PUPIL_NEON = Tracker(
    "Pupil Labs Neon",
    signs=("recording id",),
    clock="timestamp [ns]",
    ticks=1e9,
    flags={"worn": "valid", "blink id": "blink id"},  # azimuth and elevation say what they are
    recording="recording id",
)
PUPIL_CORE = Tracker(
    "Pupil Labs Core",
    signs=("gaze_timestamp",),
    clock="gaze_timestamp",
    ticks=1,
    gaze={"gaze_point_3d_{axis}": "vector"},
    flags={"confidence": "confidence"},
    without_gaze="norm_pos is a place in the scene camera's picture. Map the gaze in 3D.",
)
BIDS = Tracker(
    "BIDS",
    signs=("{eye} {axis}_coordinate",),
    clock="timestamp",
    gaze={"{eye} {axis}_coordinate": "unstated"},  # the sidecar has the unit
)
TRACKERS = (
    EYELINK,
    DATA_VIEWER,
    GAZEPOINT,
    SMI_SAMPLES,
    SMI_RAW_DATA,
    TOBII_SDK,
    PUPIL_CORE,
    BIDS,
    TOBII,
    PUPIL_NEON,
)


def tracker_of(columns: Iterable[str]) -> Tracker:
    names = list(columns)
    known = (each for each in TRACKERS if any(column_for(sign, names) for sign in each.signs))
    return next(known, PLAIN)


def column_for(pattern: str, columns: Iterable[str]) -> str | None:
    return next((name for name in columns if matched(pattern, name)), None)


def matched(pattern: str, name: str) -> re.Match[str] | None:
    """With the groups `eye` and `axis`, where the pattern has them and the name tells."""
    return _expression(pattern).fullmatch(_bare(name)) if pattern else None


@cache
def _expression(pattern: str) -> re.Pattern[str]:
    parts = {
        "{eye}": "(?:(?P<eye>left|right|l|r)|b|binocular|average)?",
        "{axis}": "(?P<axis>[xyz])",
        "*": ".*",
    }
    text = re.escape(_bare(pattern))
    for mark, expression in parts.items():
        text = text.replace(re.escape(mark), expression)
    return re.compile(text)


def _bare(name: str) -> str:
    return re.sub(r"[()\[\]]", "", key(name))
