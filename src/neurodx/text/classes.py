"""What the name of a class tells."""

import re
from collections.abc import Sequence

from neurodx.errors import UserError
from neurodx.text.wording import suggest

CONTROLS = re.compile(
    r"(healthy.?)?(controls?|controles|ctrls?|ctl|cos?|hcs?|cn|nc|h)|healthy|normal|well|unaffected"
    r"|neg(ative)?|no|none|false|0|(no|non|not)[ _-].+|rest",
    re.IGNORECASE,
)


def control_among(classes: Sequence[str]) -> str | None:
    """The one class that is plainly the controls, if there is just one."""
    found = [name for name in classes if CONTROLS.fullmatch(name)]
    return found[0] if len(found) == 1 else None


def class_named(key: str, setting: object, classes: Sequence[str]) -> str:
    """The class that a setting names, in any letter case."""
    for name in classes:
        if name.casefold() == str(setting).casefold():
            return name
    raise UserError(f"{key}={setting}: there is no such class. {suggest(str(setting), classes)}")
