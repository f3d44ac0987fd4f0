"""What each device's export holds. A further device is one more table here.

Patterns are regular expressions. Those for columns match the whole name, in lower case, with
spaces for underscores and without a unit in brackets.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

# What a column is, if no measurement.
CLOCK = "a clock or counter"
EVENTS = "event codes"
STATE = "the device's own state"
SURROUNDINGS = "the device's surroundings"
VALIDITY = "a flag of validity"


@dataclass(frozen=True)
class Vendor:
    name: str
    sign: str  # found in the rows above the data, whose cells are parted by tabs
    rate: str = ""  # finds it there, in Hz
    headers: tuple[tuple[str, ...], ...] = ()  # for an export that has none, by its width
    markers: str = ""  # or finds the names of markers, which have three columns each
    leading: tuple[str, ...] = ()  # names for the first columns, where they have none
    varying: str = ""  # the part of a name that differs between people or devices
    clock: str = ""
    ticks: float | None = None  # of the clock, a second
    units: Mapping[str, str] = field(default_factory=dict)  # by pattern
    unmeasured: Mapping[str, str] = field(default_factory=dict)  # a pattern, by what it is
    valid: str = ""  # the flag without which a whole row is lost
    lost_at_zero: bool = False  # a lost marker lies at 0, 0, 0


_XYZ = ("x", "y", "z")
_XSENS = {
    CLOCK: r"(packet )?counter|sample time \w+"
    r"|(utc )?(year|month|day|hour|minute|second|nano|valid)",
    STATE: r"status( word| byte)?|rssi|clip ?count.*",
}
VICON_SECTIONS = "Devices|Trajectories|Model Outputs|Joints|Segments|Objects"
# Two rows of numbers that are no samples: each column's start in Unix time, and then its rate.
START_AND_RATE = r"\A(?P<start>1\d{9}\.0+)(\t(?P=start))*\n(?=(\d\d?\.0+(\t|$))+$)"

VENDORS = (
    Vendor(
        "Vicon Nexus",
        sign=r"^Frame\tSub Frame\t",
        rate=rf"^(?:{VICON_SECTIONS})\n([\d.,]+)$",
        varying=r"^[^:]+:",
        unmeasured={CLOCK: "(sub )?frame"},
    ),
    Vendor(
        "Qualisys",
        sign=r"^NO_OF_FRAMES\t",
        markers=r"^MARKER_NAMES\t(.+)",
        units={".* [xyz]": "mm"},
        unmeasured={CLOCK: "frame|time", VALIDITY: ".* (type|residual)"},
        lost_at_zero=True,
    ),
    Vendor(
        "OptiTrack Motive",
        sign=r"^Format Version\t.*\tExport Frame Rate\t",
        rate=r"\tExport Frame Rate\t([\d.,]+)",
        varying=r"^[^:]+:",
    ),
    Vendor(
        "Xsens MT Manager",
        sign=r"^//.*\n(Packet)?Counter\t",
        clock="sample time fine",
        ticks=10_000,
        unmeasured=_XSENS,
    ),
    Vendor(
        "Xsens DOT",
        sign=r"^PacketCounter\tSampleTimeFine\t",
        clock="sample time fine",
        ticks=1e6,
        unmeasured=_XSENS,
    ),
    Vendor(
        "Shimmer",
        sign=r"Timestamp\w*_(UN)?CAL\b",
        varying=r"^Shimmer_[0-9A-F]{4}_",
        clock=r".*timestamp.* cal",
        unmeasured={CLOCK: ".*timestamp.*", STATE: r".*\b(battery|status|range|event marker)\b.*"},
    ),
    Vendor("Delsys Trigno Discover", sign=r"^Application:\tTrigno Discover", varying=r" \(\d+\)"),
    Vendor(
        "ActiGraph",
        sign=r"File Created By ActiGraph(?s:.*)^Epoch Period.* 00:00:00",  # and not counts
        rate=r"File Created By .* at ?(\d+) ?Hz",
        headers=(tuple(f"Accelerometer {axis}" for axis in "XYZ"),),
        units={"accelerometer [xyz]": "g"},
    ),
    Vendor(
        "GENEActiv",
        sign=r"^Device Type\tGENEActiv",
        headers=(("time", *_XYZ, "light", "button", "temperature"),),
        units={"[xyz]": "g"},
    ),
    Vendor("Empatica E4", sign=START_AND_RATE, rate=r"\n([\d.]+)"),
    Vendor(
        "Zeno (PKMAS)",
        sign=r"\tFirst Contact \(sec\.\)",
        leading=("", "Footfall"),
        unmeasured={
            CLOCK: "footfall|(first|last) contact",
            SURROUNDINGS: r"\w+ (toe|heel|center) [xy] location",
        },
    ),
    Vendor(
        "OpenFace",
        sign=r"^frame\t(face_id\t)?timestamp\tconfidence\tsuccess\t",
        unmeasured={CLOCK: "frame|face id", VALIDITY: "confidence|success"},
        clock="timestamp",
        valid="success",
    ),
    Vendor(
        "Sensor Logger",
        sign=r"^time\tseconds_elapsed\t",
        clock="seconds elapsed",
        ticks=1,
        unmeasured={CLOCK: "time|seconds elapsed"},
    ),
)


@dataclass(frozen=True)
class Folder:
    """An export with a folder for each recording, and in it a file for each sensor."""

    name: str
    signs: tuple[str, ...]  # all these files lie in it
    unread: str  # the stems of files that hold no measurement of the person
    pauses: tuple[str, str, str] = ("", "", "")  # a file, its column of times, a row's first cell


_AROUND = r"(location|gps|baromet|pressure|light|proximity|temperature|humidity|battery).*"
FOLDERS = (
    Folder(
        "phyphox",
        signs=("meta/device.csv",),
        unread=_AROUND,
        pauses=("meta/time.csv", "experiment time", "START"),
    ),
    Folder(
        "Sensor Logger",
        signs=("Metadata.csv", "Annotation.csv"),
        unread=f"{_AROUND}|metadata|annotation|tags|network|wifi|bluetooth.*|brightness|activity",
    ),
)

# Rows of a header that tell the columns apart, but not alike in every file: by their first cell.
NO_HEADING = r"id|sensor mode: .*"

VALID = "(is |sample )?valid"  # 1, or 0 for a lost sample
# Whoever made it, the rows of a signal hold these beside the measurements.
IN_ANY_SIGNAL = {
    EVENTS: r"(trigger|trig|ttl|sync|stim|sti|status|events?|markers?|annotations?|button|photic)"
    r"( ?(channel|code|marker|in|out|pulse))?( ?\d+)?",
    STATE: r"(.* )?(battery|batt?|rssi)( (level|voltage|percent(age)?))?|packet (counter|number)"
    r"|(device|sensor|chip|internal|board|imu) temp(erature)?",
    VALIDITY: VALID,
    SURROUNDINGS: r"(ambient|air|room|atmospheric|barometric) (temp(erature)?|pressure|light)"
    r"|baro(meter)?( .*)?|humidity|(relative )?altitude|latitude|longitude",
}
# An inertial sensor is known by such a channel. Its thermometer is for its own calibration.
MOTION = r"(.* )?(acc|accel|acceleration|accelerometer|gyr|gyro|gyroscope)( ?[xyz]| .*)?|[ag]?[xyz]"
BESIDE_MOTION = r"(?!.*(skin|body|core))(.* )?(temp|temperature|lux|light)( .*)?"
PRESSURE = r"(.* )?pressure( .*)?"  # of the air, or else of a pen or a sole

# Points that were found in a video, as by DeepLabCut, MediaPipe and OpenPose: the word for how
# sure each is, and the least that counts as seen.
POINT_FLAGS = {
    "likelihood": 0.6,
    "visibility": 0.5,
    "vis": 0.5,
    "presence": 0.5,
    **dict.fromkeys(("confidence", "conf", "probability", "prob", "score", "c", "p"), 0.1),
}

# A report with a row for each measure, as APDM's Mobility Lab writes: its first column's name, the
# columns that hold one stride or trial each, and the one that stands in where there are none.
MEASURES = "measures?|parameters?|variables?|metrics?"
EACH_STRIDE = r"(stride|step|cycle) ?\d+"
EACH_SEGMENT = rf"{EACH_STRIDE}|((trial|rep|repetition) ?)?\d+"
OVERALL = "mean|value|average|result"

# A long table: its column of values, and the one that names what each row measures.
VALUES = "value|result|score|[xyz]"
KINDS = f"{MEASURES}|measurement|feature|analyte|channel|sensor( name| type)?"
