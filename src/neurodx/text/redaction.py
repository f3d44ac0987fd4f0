"""Taking passwords out of any text that is printed, saved or logged."""

import re
from typing import Any

HIDDEN = "***"
# As people type it, a password may hold any character, so it reaches to the last `@`. Digits may
# be a port instead, and then a space ends the address.
IN_ADDRESS = re.compile(r"(:/+[^\s:/]*:)(?:(?!\d+\b).*|\S*)@")
WITHOUT_SCHEME = re.compile(r"((?<![^\s='])[\w.-]+:)(?!/)\S+@(?=[\w.-]+:\d)")
IN_QUERY = re.compile(r"([?&;]\w*(?:password|passwd|pwd|token|secret|signature)=)[^\s&;]*", re.I)


def redacted(value: Any) -> Any:
    """A text, or a config with all its texts, without the passwords of addresses."""
    if isinstance(value, dict):
        return {key: redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [redacted(each) for each in value]
    if not isinstance(value, str):
        return value
    for login in (IN_ADDRESS, WITHOUT_SCHEME):
        value = login.sub(rf"\1{HIDDEN}@", value)
    return IN_QUERY.sub(rf"\1{HIDDEN}", value)
