"""What a column's name says of it. The whole name counts, less its unit, and never a part."""

import re
from enum import Enum
from functools import cache, lru_cache

from neurodx.data.files.names import key


class Meaning(Enum):
    """Each value says what such a column holds."""

    AGE = "the age"
    SEX = "the sex"
    PERSON = "a fact about the person"
    BODY = "the body's size"
    SETTING = "where or with what it was recorded"
    DATE = "a date"
    ILLNESS = "the course or treatment of the illness"
    DIAGNOSIS = "the diagnosis"
    PAIR = "a pair or family"
    IDENTIFIER = "an identifier"
    COUNTER = "a counter"
    CLOCK = "a clock"
    TIME = "a time"  # a clock's, or that which a task took


_WHOSE = "(patient|subject|participant|pt)?"
_NUMBER = r"(no\.?|nr\.?|num|number|id|index|code|#)"
_THEN = (
    "(at)?(visit|baseline|bl|entry|inclusion|screening|enroll?(ment)?|exam|assessment|interview|"
    "test|testing|recording|scan|mri|pet|collection)"
)
_SPAN = "(day|week|month|year)s?"

# Regular expressions, parted by commas. Case, spaces and underscores do not count.
NAMES = {
    Meaning.AGE: f"{_WHOSE} age, age {_THEN}, {_THEN} age, edad, alter, âge, età",
    Meaning.SEX: f"{_WHOSE} (sex|gender) (code|m/?f|f/?m)?, (is|sex|gender)? (male|female), "
    "sex at birth, sexo, sexe, geschlecht",
    Meaning.PERSON: "age (group|band|range), (years of)? (education|schooling) (level)?, educ?, "
    "pteducat, race, ethnicity, handedness, dominant hand, native language, smoker, smoking",
    Meaning.BODY: "(body)? (height|weight), body mass (index)?, bmi, leg length, shoe size",
    Meaning.SETTING: "(study|recording|mri)? (site|center|centre|hospital|clinic|country|scanner|"
    "device|microphone|tracker|firmware|software|batch|protocol|study|operator|examiner|rater|"
    f"technician) ({_NUMBER}|name|model|type|version)?, manufacturer, vendor, field strength, "
    "(sampling|sample|frame) (rate|frequency), fps",
    Meaning.DATE: f"date [0-9]*, {_THEN} (date|year), (birth|session|study) (date|year), dob, "
    f"(date|year) of ({_THEN}|birth), (visit|study|follow up)? {_SPAN}, "
    f"{_SPAN} (since|from|after) (baseline|bl|enroll?ment|first visit)",
    Meaning.ILLNESS: "(total)? ledd? (total)?, (levodopa|ldopa) (equivalent)?, "
    "(total|daily)? (levodopa|ldopa|medication|drug)? (equivalent)? (daily)? (dose|dosage), "
    "(on)? medication (state|status)?, "
    "age (at|of) (disease|symptom)? (onset|diagnosis), onset age, (disease|symptom) duration, "
    f"duration of (disease|illness|symptoms), {_SPAN} since (onset|diagnosis)",
    Meaning.DIAGNOSIS: "(clinical|final)? (diagnosis|dx|disease|disorder|group|class|label|status) "
    "(group|name|label|status|type)?, subtype",
    Meaning.PAIR: "(matched|twin|sib|sibling|case control)? (pair|family|household|sibship|kinship|"
    f"pedigree|kindred|dyad) {_NUMBER}?, (fam|match|couple|twin|stratum) {_NUMBER}, "
    "match(ed|ing) (set|group|with|to), fid",
    Meaning.IDENTIFIER: r"id, no\., nr\.?, #, mrn, code, (p|pt|r|u|uu|gu)id, (tele)? phone, "
    f"(zip|post) code, (subj|subject|patient|participant|person) {_NUMBER}?, "
    "(first|last|sur|file)? name, "
    f"(pat|lab|register|record|case|chart|exam|scan|serial) {_NUMBER}, unnamed index [0-9]+",
    Meaning.COUNTER: "idx, index, level 0, sub frame, viscode, redcap (event name|repeat "
    "(instrument|instance)), (row|line|frame|sample|trial|visit|session|time point|test|task|"
    f"block|take|run|recording|repeat|repetition|instance|event|epoch|window) {_NUMBER}?, "
    r"(step|stride|segment|saccade|beat|tap|cycle) (no\.?|nr\.?|num|number|id|#)",
    Meaning.CLOCK: "clock, ts, millis, micros, nanos, "
    "(unix|epoch|sensor|device|system|local|utc)? (time stamp|date time), "
    "(unix|epoch|sensor|device|system|local|utc|start|end) time",
    Meaning.TIME: "t, time, zeit, temps, tiempo, seconds, elapsed (time)?, (time|seconds) elapsed, "
    "(key)? (press|release) (time)?",
}

_UNIT = re.compile(
    r"\s*[(\[](?P<stated>[^()\[\]]*)[)\]]\s*$"
    r"|(?:[ _]in|,)?[ _](?P<bare>[mμµun]?s|sec|min|days|months|years|yrs?|y|hz|[cm]?m|[mk]g)$"
    r"|(?<=[a-z])(?-i:Years|Yrs|Months|Ms)$",
    re.IGNORECASE,
)
_OF_TIME = re.compile(r"[mμµun]?s|m?secs?|seconds|min|h|days|months|years", re.IGNORECASE)


@lru_cache(maxsize=2**15)
def meaning_of(name: str) -> Meaning | None:
    found = _table().fullmatch(key(name)) or _table().fullmatch(key(_UNIT.sub("", name)))
    return Meaning[str(found.lastgroup)] if found else None


@cache
def _table() -> re.Pattern[str]:
    groups = (f"(?P<{meaning.name}>{names})" for meaning, names in NAMES.items())
    return re.compile("|".join(groups).replace(",", "|").replace(" ", ""))


def may_be_time(name: str, unit: str = "") -> bool:
    """Unless its file or its name gives it another unit."""
    if not unit and (found := _UNIT.search(name)):
        unit = found["stated"] or found["bare"] or ""
    return not unit or bool(_OF_TIME.fullmatch(unit))
