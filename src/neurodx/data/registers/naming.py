"""What the name of a file, a folder or a register says, and no more."""

import re
from pathlib import Path

CLASSES = ("control", "presymptomatic", "sick")
_WORDS = {
    "control": "control(s|es)?|healthy",
    "presymptomatic": "pre[-_ ]?(symptomatic|sintom[aá]tico)s?",
    "sick": "sick|enfermos?",
}
_REGISTER = re.compile(r"(?<![^\W_])([cps])[-_ ]?([0-9]+)(?![^\W_])", re.IGNORECASE)


def class_named(name: str) -> str:
    """The class that a label or a folder spells out or abbreviates; "" for anything else."""
    for label, words in _WORDS.items():
        if re.fullmatch(f"{words}|{label[0]}", name.strip(), re.IGNORECASE):
            return label
    return ""


def register_in(name: str) -> str:
    """C020 for `C020`, `c020_left` and `register C020`."""
    return found[0].upper() if (found := _REGISTER.search(name)) else ""


def classes_in(name: str) -> set[str]:
    """The classes that a name such as `C020` or `sick_3` points to."""
    letters = {class_named(found[1]) for found in _REGISTER.finditer(name)}
    return letters | {
        label
        for label, words in _WORDS.items()
        if re.fullmatch(
            rf"((register|subject)?[\W\d_]*)({words})([\W_]*\d.*)?", name, re.IGNORECASE
        )
    }


def register_of(path: Path) -> tuple[str, Path]:
    """Whose a file is, by its name or else its folder's; and the folder that may name a class."""
    if not register_in(path.stem) and _REGISTER.fullmatch(path.parent.name):
        return register_in(path.parent.name), path.parent.parent
    return register_in(path.stem) or path.stem, path.parent


def label_of(path: Path | str) -> str:
    """The class in a file's name or its folder's; "" if there is none, or if they disagree."""
    name, folder = register_of(Path(path))
    found = (classes_in(name) | classes_in(Path(path).stem) | {class_named(folder.name)}) - {""}
    return found.pop() if len(found) == 1 else ""
