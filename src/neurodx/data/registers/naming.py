"""What the name of a file, a folder or a register says, and no more."""

import re
from collections.abc import Iterable
from pathlib import Path

from neurodx.data.people.naming import Whose
from neurodx.errors import UserError

CLASSES = ("control", "presymptomatic", "sick")
_WORDS = {
    "control": "control(s|es)?|healthy",
    "presymptomatic": "pre[-_ ]?(symptomatic|sintom[aá]tico)s?",
    "sick": "sick|enfermos?",
}
_REGISTER = re.compile(r"(?<![^\W_])([cps])[-_ ]?([0-9]+)(?![^\W_])", re.IGNORECASE)
_PART = re.compile(  # words for a part of one person's recordings
    r"(?<![^\W_])(left|right|l|r|eyes?|horizontal|vertical|register|saccades|[0-9]+deg"
    r"|(trial|part|run|block|saccade)[-_ ]?[0-9]+)(?![^\W_])",
    re.IGNORECASE,
)


def class_named(name: str) -> str:
    """The class that a label or a folder spells out or abbreviates; "" for anything else."""
    for label, words in _WORDS.items():
        if re.fullmatch(f"{words}|{label[0]}", name.strip(), re.IGNORECASE):
            return label
    return ""


def register_in(name: str) -> str:
    """C020 for `C020`, `c020_left` and `register C020`; control_P0 for `control_p0`."""
    if not (found := _REGISTER.search(name)):
        return ""
    return "_".join(filter(None, [_numbering_class(name), found[0].upper()]))


def _numbering_class(name: str) -> str:
    """Beside another class spelled out, p0 or s0 is a participant's or a subject's number."""
    spelled = [
        label
        for label, words in _WORDS.items()
        if re.search(rf"(?<![^\W_])({words})(?![^\W_])", name, re.IGNORECASE)
    ]
    found = _REGISTER.search(name)
    numbered = found and found[1] in "psPS" and class_named(found[1]) not in spelled
    return spelled[0] if numbered and len(spelled) == 1 else ""


def classes_in(name: str) -> set[str]:
    """The classes that a name such as `C020` or `sick_3` points to."""
    if spelled := _numbering_class(name):
        return {spelled}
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


def person_of(path: Path, training: bool) -> str:
    """New people's files have any names: anna_s1 and bob_s1 are not two parts of register S1."""
    name, folder = register_of(path)
    if training or not register_in(name) or not _rest(path.stem):
        return name
    return path.stem if folder == path.parent else f"{path.parent.name}-{path.stem}"


def class_folder(name: str, path: Path | str) -> str:
    """The class whose folder numbers its own registers, as control/1 and sick/1 do."""
    return "" if classes_in(name) else class_named(Path(path).parent.name)


def whose_register(path: Path, training: bool) -> Whose:
    """The convention of the SCA2 files: C020_left and C020_right are one person."""
    name = person_of(path, training)
    return Whose(name, label_of(path), folder=class_folder(name, path))


def refuse_strangers(files: Iterable[Path], training: bool) -> None:
    """The files of one register may differ only in words for its parts, or in a number."""
    # An archive's copies have the same names in another folder, and are compared elsewhere.
    named = {(person_of(path, training), path.stem): path for path in files}
    seen: dict[str, tuple[Path, tuple[str, str]]] = {}
    for (name, stem), path in named.items():
        rest = (_rest(path.parent.name), "" if _rest(stem).isdigit() else _rest(stem))
        first, expected = seen.setdefault(name, (path, rest))
        if rest != expected:
            raise UserError(
                f"{path}: names register '{name}', as does {first}. For one person, name them "
                f"like {name}_part1 and {name}_part2, in one folder; for two, rename one."
            )


def _rest(name: str) -> str:
    """What a name says beside its register and its part."""
    return re.sub(r"[\W_]", "", _PART.sub("", _REGISTER.sub("", name, count=1))).casefold()


def label_of(path: Path | str) -> str:
    """The class in a file's name or its folder's; "" if there is none, or if they disagree."""
    name, folder = register_of(Path(path))
    found = (classes_in(name) | classes_in(Path(path).stem) | {class_named(folder.name)}) - {""}
    return found.pop() if len(found) == 1 else ""
