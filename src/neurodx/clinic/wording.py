"""The readers' messages, for someone who can change a file and not a setting.

A message is a sentence with the place and the cause, and then remedies joined by "or".
"""

import re

from neurodx.data.files.formats import NOT_READ, SUFFIXES

ASK = "Ask whoever set up this page."
_SENTENCE = re.compile(r"(?<=[.?]) +(?=[A-Z])")
_OR = re.compile(r"[,;] or,? ")
_SUFFIX = "|".join(map(re.escape, [*SUFFIXES, *NOT_READ]))  # data.csv is a file
_SETTING = rf"(?:\bdata(?!(?:{_SUFFIX})\b)[.=][a-z]|\+experiment=|pip install)"


def without_settings(message: str, otherwise: str = "") -> str:
    """`otherwise` takes the place of remedies that were all settings."""
    line = re.sub(rf" \([^()]*{_SETTING}[^()]*\)", "", " ".join(message.split()))
    cause, *remedies = _SENTENCE.split(line)
    kept = [re.sub(rf", and {_SETTING}.*", ".", cause)]
    for remedy in remedies:
        ways = [way.rstrip(".") for way in _OR.split(remedy) if not re.search(_SETTING, way)]
        if not re.search(_SETTING, remedy):
            kept.append(remedy)
        elif either := ", or ".join(ways):
            kept.append(f"{either[0].upper()}{either[1:]}.")
    if remedies and len(kept) == 1:
        kept.append(otherwise)
    return " ".join(kept).strip()
