"""Which class sensitivity is about."""

import re
from collections.abc import Sequence

from neurodx.classifier.scheme import REST
from neurodx.errors import UserError
from neurodx.text.wording import suggest

CONTROLS = re.compile(
    r"(healthy.?)?(controls?|controles|ctrls?|ctl|cos?|hcs?|cn|nc|h)|healthy|normal|well|unaffected"
    rf"|neg(ative)?|no|none|false|0|(no|non|not)[ _-].+|{REST}",
    re.IGNORECASE,
)


def default_positive(classes: Sequence[str]) -> str | None:
    """Of two classes, the one that is not plainly the controls. Otherwise none."""
    cases = [name for name in classes if not CONTROLS.fullmatch(name)]
    return cases[0] if len(classes) == 2 and len(cases) == 1 else None


def chosen_positive(setting: object, classes: Sequence[str]) -> str | None:
    """The class that `positive` names, in any letter case; or else the default."""
    if setting is None:
        return default_positive(classes)
    for name in classes:
        if name.casefold() == str(setting).casefold():
            return name
    raise UserError(f"positive={setting}: there is no such class. {suggest(str(setting), classes)}")
