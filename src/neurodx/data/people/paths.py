"""File metadata: what names, paths and `data.pattern` say of each person's rows in each file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from neurodx.data.files import bids
from neurodx.data.files.cells import IN_MEMORY
from neurodx.data.files.formats import stem_of, unzipped
from neurodx.data.files.names import name_in
from neurodx.data.people.naming import Naming
from neurodx.data.people.settings import People, Purpose
from neurodx.errors import UserError
from neurodx.text.wording import listed

# By the place of the person's name in a path, from its end.
_BY_PLACE = {
    -1: "(?P<recording>[^/]+)/(?P<subject>[^/]+)$",
    -2: "(?P<subject>[^/]+)/(?P<recording>[^/]+)$",
    -3: "(?P<subject>[^/]+)/(?P<recording>[^/]+/[^/]+)$",
}
_VISIT = re.compile(
    r"(?i)(v|t|visit|ses|session|day|week|month|year|walk|trial|run|take)[-_ ]?\d+"
    r"|pre|post|baseline|follow[-_ ]?up"
)


class Entry(NamedTuple):
    """The rows of one file that have one name in its subject column."""

    path: Path
    name: str  # "" where the file has no such column
    labels: Sequence[str] = ()  # in the file's own label column


class Metadata(NamedTuple):
    """Of an entry. What is not told is ""."""

    subject: str
    label: str = ""  # these six are what the pattern finds
    recording: str = ""
    group: str = ""
    target: str = ""
    when: str = ""
    modality: str = ""
    class_by_folder: str = ""
    class_by_name: str = ""


def metadata_of(
    entries: Sequence[Entry], root: Path, people: People, purpose: Purpose, has_table: bool
) -> list[Metadata]:
    """`has_table` says whether a table of labels goes with the files."""
    naming, new = Naming(people.naming), purpose is Purpose.PREDICTION
    paths = list({each.path for each in entries})
    pattern = people.pattern or bids.pattern_for(paths)
    in_subfolders = any(path.parent.parent == root for path in paths if path != root)
    if people.person:
        return [_of_person(each, root, pattern, people.person, len(paths) > 1) for each in entries]
    if not (pattern or naming.classes or in_subfolders) and all(each.name for each in entries):
        return [Metadata(each.name) for each in entries]  # Paths have nothing to add.
    found = [_by_pattern(each, root, pattern, naming, purpose) for each in entries]
    if people.label:
        found = _with_classes_by_name(entries, found, naming, people.doubts_codes)
        found = _with_classes_by_folder(entries, found, root, naming)
    # A study of scores may have no classes, and then its folders are more likely visits.
    trusts_folders = not (has_table or people.target)
    homes = [
        _home(entry, each, naming, new, trusts_folders)
        for entry, each in zip(entries, found, strict=True)
    ]
    found = _told_apart(found, homes)
    if new and not naming.has_codes:  # A new patient's number, such as HD12, is no diagnosis.
        found = [
            each._replace(
                class_by_folder="", class_by_name="" if entry.name else each.class_by_name
            )
            for entry, each in zip(entries, found, strict=True)
        ]
    files = {e.path: each for e, each in zip(entries, found, strict=True) if not e.name}
    unlabelled = not (new or has_table or people.target or any(e.labels for e in entries))
    _refuse_namesakes(files, root, unlabelled and bool(people.label))
    if naming.has_codes and "?P<subject>" not in (pattern or ""):
        naming.refuse_strangers({path: each.subject for path, each in files.items()})
    return found


def setting_of(pattern: str) -> str:
    """The setting as it is typed, quoted for the shell and for the command."""
    return f"\"data.pattern='{pattern}'\""


def _by_pattern(
    entry: Entry, root: Path, pattern: str | None, naming: Naming, purpose: Purpose
) -> Metadata:
    """A name in a column says who it is. The file's name may then tell only the rest."""
    path, name = entry.path, entry.name
    subject = name or _subject_of(path, naming, purpose)
    if not pattern:
        return Metadata(subject)
    parts = _parts_in(pattern, [name] if name else _names_of(path, root))
    if parts is None and name:
        in_path = _parts_in(pattern, _names_of(path, root)) or {}
        parts = {part: text for part, text in in_path.items() if part != "subject"} or None
    if parts is None and purpose is Purpose.TRAINING:
        raise UserError(_misfit(entry))
    if parts and "subject" in parts:  # each name that it joins into one subject is a recording
        parts.setdefault("recording", name or stem_of(path))
        parts["subject"] = name_in(parts["subject"]) or subject
    return Metadata(subject)._replace(**parts or {})


def _of_person(
    entry: Entry, root: Path, pattern: str | None, person: str, several: bool
) -> Metadata:
    """Each of `several` files is a recording. A name within a file is never overruled."""
    told = _by_pattern(entry, root, pattern, Naming(None), Purpose.PREDICTION)
    person = name_in(person)
    if entry.name and person.casefold() not in (entry.name.casefold(), told.subject.casefold()):
        raise UserError(
            f"{entry.path}: has rows of '{entry.name}', and the name given is '{person}'. "
            "Check that it is the right file, and give that name or none."
        )
    recording = told.recording if entry.name else ""
    if several:
        file = unzipped(_within(entry.path, root)).with_suffix("")
        recording = f"{file.as_posix()} {recording}".strip()
    return told._replace(subject=person, recording=recording, label="")


def _subject_of(path: Path, naming: Naming, purpose: Purpose) -> str:
    if path == Path(IN_MEMORY):
        return "subject"
    return name_in(naming.subject_of(path, new=purpose is Purpose.PREDICTION))


def _misfit(entry: Entry) -> str:
    if entry.name:
        return (
            f"{entry.path}: data.pattern fits neither the subject '{entry.name}' nor the file's "
            "name. Correct the pattern or the name."
        )
    return (
        f"{entry.path}: data.pattern does not fit this name. Correct the pattern or the name, "
        "or move the file out of the folder."
    )


def _parts_in(pattern: str, names: Iterable[str]) -> dict[str, str] | None:
    """What the pattern finds in the first name that it fits; None if it fits none."""
    for name in names:
        if found := re.search(pattern, name):
            return {part: text for part, text in found.groupdict().items() if text}
    return None


def _names_of(path: Path, root: Path) -> list[str]:
    """Where a pattern is searched: the file's name, and then its path within the source."""
    within = _within(path, root)
    bare = unzipped(within).with_suffix("")
    return [bare.name, unzipped(path).name, path.name, bare.as_posix(), within.as_posix()]


def _within(path: Path, root: Path) -> Path:
    inside = path != root and path.is_relative_to(root)
    return path.relative_to(root) if inside else Path(path.parent.name, path.name)


def _with_classes_by_name(
    entries: Sequence[Entry], found: list[Metadata], naming: Naming, doubts_codes: bool
) -> list[Metadata]:
    """By the subject's name; or by the file's, where it is one person's."""
    if not naming.classes:
        return found
    people_in = defaultdict(set)
    for entry, each in zip(entries, found, strict=True):
        people_in[entry.path].add(each.subject)
    names = []
    for entry, each in zip(entries, found, strict=True):
        name, stem = each.subject, stem_of(entry.path)
        by_file = not naming.class_in(name) or naming.code_in(stem) == name
        names.append(stem if by_file and len(people_in[entry.path]) == 1 else name)
    folders = {path.parent.name for path in people_in}
    doubtful = naming.doubtful(names, folders) if doubts_codes else ()
    return [
        each._replace(class_by_name="" if name in doubtful else naming.class_in(name))
        for each, name in zip(found, names, strict=True)
    ]


def _with_classes_by_folder(
    entries: Sequence[Entry], found: list[Metadata], root: Path, naming: Naming
) -> list[Metadata]:
    """Unless the people's names show the folders to be sites, batches or people."""
    labels = [
        _folder_of(entry.path, each, root, naming)
        for entry, each in zip(entries, found, strict=True)
    ]
    classes_in, people_in = defaultdict(set), defaultdict(set)
    for label, each in zip(labels, found, strict=True):
        if label and each.class_by_name:
            classes_in[label].add(each.class_by_name)
            people_in[label].add(each.subject)
    are_mixed = any(len(classes) > 1 for classes in classes_in.values())
    if are_mixed and len(classes_in) == 1:
        return found
    are_people = len(people_in) > len(naming.classes) and max(map(len, people_in.values())) == 1
    if are_mixed or are_people or all(naming.spelled_class(each.subject) for each in found):
        labels = [label if label in naming.classes else "" for label in labels]
    return [each._replace(class_by_folder=label) for each, label in zip(found, labels, strict=True)]


def _folder_of(path: Path, told: Metadata, root: Path, naming: Naming) -> str:
    """A subfolder of the source is a class, and so is any folder that the naming knows as one."""
    folder = path.parent.parent if naming.in_own_folder(path) else path.parent
    other_uses = (told.subject, told.recording, told.group, told.when, told.modality)
    if folder.name in other_uses or naming.code_in(folder.name) == told.subject:
        return ""
    is_subfolder = folder.parent == root and folder != root
    return naming.class_named(folder.name) or (folder.name if is_subfolder else "")


def _home(entry: Entry, told: Metadata, naming: Naming, new: bool, trusts_folders: bool) -> str:
    """The folder, if it numbers its own people: control/01 and pd/01 are two, unlike visits."""
    folder = entry.path.parent.name
    if folder in (told.recording, told.when, told.modality):
        return ""
    if new and not entry.name and not naming.has_codes:
        return folder
    if not re.search(r"\d", entry.name or stem_of(entry.path)):
        return ""
    if published := naming.class_named(folder):
        if entry.name and (naming.class_in(told.subject) or not naming.has_codes):
            return ""
        return published if naming.has_codes else folder
    if entry.name:
        return ""
    if stated := [*entry.labels, *filter(None, [told.label])]:
        is_class = folder.casefold() in map(str.casefold, stated)
    else:
        is_class = trusts_folders and bool(told.class_by_folder)
    return folder if is_class else ""


def _told_apart(found: list[Metadata], homes: list[str]) -> list[Metadata]:
    """Namesakes in folders that number their own people get the folder's name before theirs."""
    homes_of = defaultdict(set)
    for each, home in zip(found, homes, strict=True):
        homes_of[each.subject].add(home)
    return [
        each._replace(subject=f"{home}-{each.subject}")
        if home and len(homes_of[each.subject]) > 1
        else each
        for each, home in zip(found, homes, strict=True)
    ]


def _refuse_namesakes(files: Mapping[Path, Metadata], root: Path, seeks_classes: bool) -> None:
    """visit1/01 and visit2/01 may be one person or two."""
    seen: dict[tuple[str, ...], Path] = {}
    for path, each in files.items():
        recording = each.recording or stem_of(path).casefold()
        first = seen.setdefault((each.subject, recording, each.when, each.modality), path)
        if first != path:
            names = [unzipped(_within(file, root)).with_suffix("").parts for file in files]
            offers = "".join(
                f"; or, if the people are {listed(people, 3)}, add {setting_of(pattern)}"
                for people, pattern in _readings(names, seeks_classes)[:2]
            )
            raise UserError(f"{path}: names the same subject as {first}. Rename one{offers}.")


def _readings(paths: list[tuple[str, ...]], seeks_classes: bool) -> list[tuple[list[str], str]]:
    """Whom each part of the paths may name, with its pattern. The most people come first."""
    readings = []
    for place, pattern in _BY_PLACE.items():
        if min(map(len, paths)) < -place:
            break
        people = {parts[place] for parts in paths}
        if place < -1 and seeks_classes and {len(parts) for parts in paths} == {1 - place}:
            in_classes = {"/".join(parts[:2]) for parts in paths}
            if len(in_classes) == len(people):
                pattern = f"^(?P<label>[^/]+)/{pattern}"
            else:  # each class numbers its own
                people, pattern = in_classes, "^" + pattern.replace(">", ">(?P<label>[^/]+)/", 1)
        readings.append((sorted(people), pattern))
    readings = [each for each in readings if not all(map(_VISIT.fullmatch, each[0]))]
    numbered = [each for each in readings if any(re.search(r"\d", name) for name in each[0])]
    several = [each for each in readings if len(each[0]) > 1]
    return sorted(numbered or several, key=lambda each: -len(each[0]))
