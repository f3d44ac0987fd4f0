"""Which of two classes sensitivity is about, where nobody has said."""

import re
from collections.abc import Sequence

from neurodx.classifier.scheme import REST

CONTROLS = re.compile(
    r"(healthy.?)?(controls?|controles|ctrls?|ctl|cos?|hcs?|cn|nc|h)|healthy|normal|well|unaffected"
    rf"|neg(ative)?|no|none|false|0|(no|non|not)[ _-].+|{REST}",
    re.IGNORECASE,
)


def default_positive(classes: Sequence[str]) -> str | None:
    """Of two classes, the one that is not plainly the controls. Otherwise none."""
    cases = [name for name in classes if not CONTROLS.fullmatch(name)]
    return cases[0] if len(classes) == 2 and len(cases) == 1 else None
