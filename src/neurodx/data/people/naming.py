"""How a published set names its people: a word for the class, and a number, as in hunt20.

`data.naming` is a pattern with a group for each class. A word of one letter makes a code, such as
C020, which names the person wherever it stands in the name of a file: C020_left is C020.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from string import ascii_lowercase

from neurodx.data.files.formats import stem_of
from neurodx.errors import UserError

_START, _END = r"(?<![^\W_])", r"(?![^\W_])"  # of a word; an underscore parts words too
_CODE = re.compile(rf"{_START}([a-z])[-_ ]?[0-9]+{_END}", re.IGNORECASE)
_PART = re.compile(  # words for a part of one person's recordings
    rf"{_START}(left|right|l|r|eyes?|horizontal|vertical|register|saccades|[0-9]+deg"
    rf"|(trial|part|run|block|saccade)[-_ ]?[0-9]+){_END}",
    re.IGNORECASE,
)
_ANYONE = "psPS"  # these letters may also stand for participant and subject
_BORNE_OUT_BY = {"P": {"S"}, "S": {"C", "P"}}  # Beside C01 alone, P01 may be any patient.


class Naming:
    def __init__(self, pattern: str | None) -> None:
        words = f"(?:{pattern or '(?!)'})"
        try:
            self._word = re.compile(f"{_START}{words}{_END}", re.IGNORECASE)
        except re.error as error:
            raise UserError(f"data.naming is no regular expression ({error.msg}).") from error
        self._numbered = re.compile(
            rf"(?:register|subject)?[\W\d_]*{words}(?:[\W_]*\d.*)?", re.IGNORECASE
        )
        self.classes = tuple(self._word.groupindex)
        if pattern and not self.classes:
            raise UserError("data.naming has a group for each class, as in (?P<pd>park|pd).")

    @property
    def has_codes(self) -> bool:
        return any(map(self.class_named, ascii_lowercase))

    def class_named(self, word: str) -> str:
        """The class that a label or a folder spells out or abbreviates; "" for anything else."""
        return _class_of(self._word.fullmatch(word.strip()))

    def spelled_class(self, name: str) -> str:
        """The class that a name such as hunt20 or control_p0 spells out."""
        if numbering := self._numbering_class(name):
            return numbering
        found = self._numbered.fullmatch(name)
        label = _class_of(found)
        return label if found and len(found[label]) > 1 else ""

    def class_in(self, name: str) -> str:
        """The class that a name spells out or codes; "" if it points to none, or to several."""
        if numbering := self._numbering_class(name):
            return numbering
        coded = {self.class_named(code[1]) for code in self._codes(name)}
        found = (coded | {self.spelled_class(name)}) - {""}
        return found.pop() if len(found) == 1 else ""

    def code_in(self, name: str) -> str:
        """C020 for `c020_left` and `register C020`; control_P0 for `control_p0`."""
        if not (codes := self._codes(name)):
            return ""
        return "_".join(filter(None, [self._numbering_class(name), codes[0][0].upper()]))

    def doubtful(self, names: Collection[str], folders: Collection[str] = ()) -> set[str]:
        """Those whose class rests on a P or an S that the others do not show to be a class."""
        letters = {name: code[1].upper() for name in names for code in self._codes(name)[:1]}
        classes = {*map(self.class_in, names), *map(self.class_named, folders)}
        used = {letter for letter in "CPS" if self.class_named(letter) in classes}
        return {
            name
            for name, letter in letters.items()
            if letter in _BORNE_OUT_BY
            and used.isdisjoint(_BORNE_OUT_BY[letter])
            and not self.spelled_class(name)
        }

    def subject_of(self, path: Path, new: bool) -> str:
        """The code in a file's name or else in its folder's; or else the file's name.

        New people's files have any names: anna_s1 and bob_s1 are not two parts of S1.
        """
        stem, folder = stem_of(path), path.parent.name
        is_plain = not new or not self._rest(stem)
        if self.in_own_folder(path):
            return self.code_in(folder) if is_plain else f"{folder}-{stem}"
        return (self.code_in(stem) or stem) if is_plain else stem

    def in_own_folder(self, path: Path) -> bool:
        """As S008/1.csv is."""
        code = _CODE.fullmatch(path.parent.name)
        return bool(code and self.class_named(code[1]) and not self._codes(stem_of(path)))

    def refuse_strangers(self, subjects: Mapping[Path, str]) -> None:
        """The files of one code may differ only in words for its parts, or in a number."""
        seen: dict[str, tuple[Path, tuple[str, str]]] = {}
        for path, name in subjects.items():
            own = self._rest(stem_of(path))
            rest = (self._rest(path.parent.name), "" if own.isdigit() else own)
            first, expected = seen.setdefault(name, (path, rest))
            if rest != expected:
                raise UserError(
                    f"{path}: names register '{name}', as does {first}. For one person, name them "
                    f"like {name}_part1 and {name}_part2, in one folder; for two, rename one."
                )

    def _codes(self, name: str) -> list[re.Match[str]]:
        return [code for code in _CODE.finditer(name) if self.class_named(code[1])]

    def _numbering_class(self, name: str) -> str:
        """Beside another class spelled out, p0 or s0 is a participant's or a subject's number."""
        codes = self._codes(name)
        if not codes or codes[0][1] not in _ANYONE:
            return ""
        spelled = {_class_of(word) for word in self._word.finditer(name) if len(word[0]) > 1}
        if len(spelled) == 1 and self.class_named(codes[0][1]) not in spelled:
            return spelled.pop()
        return ""

    def _rest(self, name: str) -> str:
        """What a name says beside its code and its part."""
        if codes := self._codes(name):
            name = name[: codes[0].start()] + name[codes[0].end() :]
        return re.sub(r"[\W_]", "", _PART.sub("", name)).casefold()


def _class_of(found: re.Match[str] | None) -> str:
    words = found.groupdict() if found else {}
    return next((label for label, word in words.items() if word), "")
