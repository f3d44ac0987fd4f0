"""The words of a column's name."""

import re


def words_in(name: str) -> str:
    """So that amyloid holds no id, and caudate no date."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=\w)(?=#)", " ", name).casefold()
