"""What a column's name alone says. Where the values can tell, they are asked first."""

import re

from neurodx.data.files.names import key

_UNIT = r"(m?s|sec|[(\[].*[)\]])?"
_NUMBER = r"(no\.?|nr|num|number|id|index|#)"
_STEP = re.compile(
    r"(t|x|i|n|idx|index|level0|clock|time(stamp|point)?|elapsed(time)?|seconds|day|week|month"
    r"|(row|line|frame|sample|trial|visit|session|step|stride|segment|saccade|beat|tap|take|run"
    rf"|recording|repeat|repetition|cycle|epoch|window){_NUMBER}?){_UNIT}"
)
_BOOKKEEPING = re.compile(
    rf"redcap\w+|(visit|session|instance|event){_NUMBER}?|visit(day|week|month|year)s?"
    r"|(day|week|month|year)s?(since|from|after).*|unnamedindex\d+"
)
_IDENTIFIER_WORD = re.compile(r"\b(id|mrn|dob|date|datetime|phone)(\b|\d)|\w (#|no\.?|nr\.?)$")
_IDENTIFIER = re.compile(
    r"(subj(ect)?|pat(ient)?|participant|person|register|record(ing)?|case|study|site|chart"
    rf"|exam|scan|test|birth)({_NUMBER}|code|date(time)?)"
    r"|subj(ect)?|patient|participant|person|code|(p|pt|r)id|dateof\w+"
)
_DEMOGRAPHIC = r"age|sex|gender|male|female|site|cent(er|re)|hospital|clinic"
_YEARS = r"(at)?(visit|baseline|exam|scan|test)?(in)?(years|yrs?|y|months)?"


def counts_steps(name: str) -> bool:
    """A name for the time, or for the number of a step within one person's data."""
    return bool(_STEP.fullmatch(key(name)))


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(key(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_WORD.search(words_in(name)) or _IDENTIFIER.fullmatch(key(name)))


def is_demographic(name: str) -> bool:
    """Plain age, sex or site, as in `Age (years)`, `patient_sex` and `site_id`."""
    whose = "(patient|subject|participant|study|is)?"
    plain = f"{whose}({_DEMOGRAPHIC}){_YEARS}({_NUMBER}|code|name)?{_UNIT}"
    return bool(re.fullmatch(plain, key(name)))


def mentions_demographics(name: str) -> bool:
    """As `age of onset` does. A centre may be that of pressure."""
    return is_demographic(name) or bool(re.search(r"\b(age|sex|gender|birth)\b", words_in(name)))


def words_in(name: str) -> str:
    """So that amyloid holds no id, and caudate no date."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=\w)(?=#)", " ", name).casefold()
