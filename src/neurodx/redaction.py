"""Taking passwords out of any text that is printed, saved or logged."""

import re
from typing import Any

HIDDEN = "***"
# A password may hold any character as people type it, so it reaches to the address's last `@`.
IN_ADDRESS = re.compile(r"(://[^\s:/]*:)\S*@")
IN_QUERY = re.compile(r"([?&;]\w*(?:password|passwd|pwd|token|secret|signature)=)[^\s&;]*", re.I)


def redacted(value: Any) -> Any:
    """A text, or a config with all its texts, without the passwords of addresses."""
    if isinstance(value, dict):
        return {key: redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [redacted(each) for each in value]
    if not isinstance(value, str):
        return value
    return IN_ADDRESS.sub(rf"\1{HIDDEN}@", IN_QUERY.sub(rf"\1{HIDDEN}", value))
