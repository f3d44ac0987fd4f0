"""Whose a file is, from its path; and what `data.pattern` finds in a name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurodx.data.files.formats import stem_of, unzipped
from neurodx.errors import UserError
from neurodx.text.wording import listed

PARTS = ("subject", "label", "recording", "group")
_BY_FOLDER = "(?P<recording>[^/]+)/(?P<subject>[^/]+)$"


class Whose(NamedTuple):
    """What a name says. A part that it does not tell is ""."""

    subject: str
    label: str = ""
    recording: str = ""
    group: str = ""
    folder: str = ""  # a folder that numbers its own people, as control/01 and pd/01 do


Convention = Callable[[Path], Whose]  # how one kind of data names its files


def require_pattern(pattern: str | None) -> None:
    if pattern is None:
        return
    try:
        groups = set(re.compile(pattern).groupindex)
    except (re.error, TypeError) as error:
        raise UserError(f"data.pattern is no regular expression ({error}). Correct it.") from error
    if not groups or not groups <= set(PARTS):
        raise UserError(
            f"data.pattern has the groups: {listed(sorted(groups)) or 'none'}. "
            f"Use any of {listed(PARTS)}, as in (?P<subject>.+)_(?P<recording>[0-9]+)."
        )


def setting_of(pattern: str) -> str:
    """The setting as it is typed, quoted for the shell and for the command."""
    return f"\"data.pattern='{pattern}'\""


def parts_in(pattern: str, names: Iterable[str]) -> dict[str, str] | None:
    """What the pattern finds in the first name that it fits; None if it fits none."""
    for name in names:
        if found := re.search(pattern, name):
            return {part: text for part, text in found.groupdict().items() if text}
    return None


def names_of(path: Path, source: Path) -> list[str]:
    """Where a pattern is searched: the file's name, and then its path within the source."""
    inside = path != source and path.is_relative_to(source)
    within = path.relative_to(source) if inside else Path(path.parent.name, path.name)
    bare = unzipped(within).with_suffix("")
    return [bare.name, unzipped(path).name, path.name, bare.as_posix(), within.as_posix()]


def whose_files(
    paths: Iterable[Path],
    source: Path,
    convention: Convention,
    pattern: str | None = None,
    training: bool = True,
) -> dict[Path, Whose]:
    """By the pattern, and else by the convention. New people's files need not fit the pattern."""
    found = {}
    for path in paths:
        found[path] = convention(path)
        if not pattern:
            continue
        parts = parts_in(pattern, names_of(path, source))
        if parts is None and training:
            raise UserError(
                f"{path}: data.pattern does not fit this name. Correct the pattern or the name, "
                "or move the file out of the folder."
            )
        found[path] = _overruled(found[path], parts, stem_of(path))
    return dict(zip(found, told_apart(list(found.values())), strict=True))


def whose_name(name: str, path: Path, source: Path, pattern: str, training: bool) -> Whose:
    """For a name in a subject column. The file's name may tell the rest, but not who it is."""
    parts = parts_in(pattern, [name])
    if parts is None and (parts := parts_in(pattern, names_of(path, source))) is not None:
        parts.pop("subject", None)
        parts = parts or None
    if parts is None and training:
        raise UserError(
            f"{path}: data.pattern fits neither the subject '{name}' nor the file's name. "
            "Correct the pattern or the name."
        )
    return _overruled(Whose(name), parts, name)


def _overruled(whose: Whose, parts: dict[str, str] | None, name: str) -> Whose:
    """Each name that the pattern joins into one subject is a recording."""
    if parts and "subject" in parts:
        whose = whose._replace(recording=name)
    return whose._replace(**parts or {})


def told_apart(people: list[Whose]) -> list[Whose]:
    """Namesakes in folders that number their own people get the folder's name before theirs."""
    folders = defaultdict(set)
    for each in people:
        folders[each.subject].add(each.folder)
    return [
        each._replace(subject=f"{each.folder}-{each.subject}")
        if each.folder and len(folders[each.subject]) > 1
        else each
        for each in people
    ]


def refuse_namesakes(files: Mapping[Path, Whose]) -> None:
    """visit1/01 and visit2/01 may be one person or two."""
    seen: dict[tuple[str, str], Path] = {}
    for path, whose in files.items():
        first = seen.setdefault((whose.subject, whose.recording or stem_of(path).casefold()), path)
        if first != path:
            raise UserError(
                f"{path}: names the same subject as {first}. Rename one; or, if the folders are "
                f"one person's visits, add {setting_of(_BY_FOLDER)}."
            )


def recordings_and_groups(people: Mapping[Any, Whose], counts: Sequence[int]) -> dict[str, Any]:
    """These two arguments of `Cohort.from_rows`, for sets of so many rows, each from one place."""
    recordings = [each.recording for each in people.values()]
    groups = one_each(((at, each.subject, each.group) for at, each in people.items()), "group")
    all_grouped = all(each.subject in groups for each in people.values())
    return {
        "recordings": np.repeat(recordings, counts) if any(recordings) else None,
        "groups": groups if all_grouped else None,
    }


def one_each(stated: Iterable[tuple[object, str, str]], what: str) -> dict[str, str]:
    """Each subject's one label or group, from (place, subject, value). "" says nothing."""
    found: dict[str, str] = {}
    for place, subject, value in stated:
        if value and found.setdefault(subject, value) != value:
            raise UserError(
                f"{place}: subject '{subject}' has two {what}s, '{found[subject]}' and "
                f"'{value}'. Give each subject one {what}, and each person their own name."
            )
    return found
