"""Write docs/reference/ from the comments in conf/ and from the docstrings.

Run `python docs/make_reference.py` after changing either. A test fails until then.
"""

import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import neurodx
from neurodx.commands.cli import COMMANDS
from neurodx.commands.places import choices
from neurodx.presets import CONF

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Made by docs/make_reference.py. Change the source, and run it again. -->"
GROUPS = ("data", "split", "scheme", "model", "decision", "trainer", "tracking")
SETTING = re.compile(r"(?P<indent> *)(?P<key>\w+):(?P<default>.*?)(?: # (?P<meaning>.*))?")
# The docstring of each of these modules lists the files.
WRITERS = {
    "Measures of recordings": "neurodx.measures",
    "A run or an external validation": "neurodx.evaluation",
    "A prediction": "neurodx.commands.predict",
    "A saved model": "neurodx.persistence.folder",
    "A sweep": "neurodx.commands.sweep_output",
    "A comparison": "neurodx.commands.compare",
}
FURTHER_TYPES = (
    "neurodx.data.cohort.Cohort",
    "neurodx.evaluation.results.Results",
    "neurodx.measures.results.Measures",
)
METHODS = {
    "SubjectClassifier": ("fit", "predict", "save"),
    "MCDropoutClassifier": ("fit", "predict_passes", "predict_passes_and_plain", "fit_together"),
    "PSMergeClassifier": ("fit", "decisions", "predict_uncertainty", "explain", "rules"),
    "Cohort": ("from_rows", "take", "with_features", "by_subject"),
    "Results": ("write",),
    "Measures": ("write",),
}


def pages() -> dict[Path, str]:
    parts = {"settings": settings_page(), "files": files_page(), "python": python_page()}
    return {FOLDER / f"{name}.md": "\n\n".join([NOTICE, *p]) + "\n" for name, p in parts.items()}


def settings_page() -> Iterator[str]:
    yield "# Commands and settings"
    yield (
        "A setting follows its command as `KEY=VALUE`. `null` means none, and a list is `[a,b]`. "
        "Put quotes around a setting that has brackets or spaces. "
        "An experiment changes some of the defaults below: `--cfg` prints those that hold."
    )
    yield table(["Command", "What it does"], COMMANDS.items())
    yield table(["`+experiment=`", "What it is"], choices("experiment").items())
    for command in COMMANDS:
        if (file := CONF / f"{command}.yaml").exists() and (rows := settings_in(file)):
            yield f"## neurodx {command}"
            yield table(["Setting", "Default", "Meaning"], rows)
    for group in GROUPS:
        yield f"## {group.capitalize()}"
        yield from _group(group)


def _group(group: str) -> Iterator[str]:
    """A setting without a comment means what it does in the first option that explains it."""
    options = choices(group)
    names = sorted(options, key=lambda name: name not in ("table", "multiclass"))
    explained: set[str] = set()
    for name in names:
        rows = settings_in(CONF / group / f"{name}.yaml", f"{group}.")
        if len(names) > 1:
            yield f"### {group}={name}"
            yield options[name]
        if own := [row for row in rows if row[2]]:
            yield table(["Setting", "Default", "Meaning"], own)
        explained |= {key for key, _, _ in own}
        if unexplained := {key for key, _, _ in rows} - explained:
            raise ValueError(f"conf/{group}/{name}.yaml needs a comment on {sorted(unexplained)}.")
        if shared := [f"`{key}={default[1:]}" for key, default, meaning in rows if not meaning]:
            yield f"As above: {', '.join(shared)}."


def settings_in(file: Path, prefix: str = "") -> list[tuple[str, str, str]]:
    """Each setting's key, default and comment. YAML parsers drop comments, so it reads lines."""
    rows, parents = [], []
    for line in file.read_text(encoding="utf-8").splitlines():
        if found := SETTING.fullmatch(line):
            parents[len(found["indent"]) // 2 :] = [found["key"]]
            if (default := found["default"].strip()) and found["key"] != "_target_":
                rows.append((prefix + ".".join(parents), f"`{default}`", found["meaning"] or ""))
    return rows


def files_page() -> Iterator[str]:
    yield "# Files"
    for title, module in WRITERS.items():
        yield f"## {title}"
        _, _, about_files = inspect.getdoc(resolve_name(module)).partition("\n\n")
        yield from markdown(about_files)


def python_page() -> Iterator[str]:
    yield "# Python"
    for path in [*(f"neurodx.{name}" for name in neurodx._HOMES), *FURTHER_TYPES]:
        thing, name = resolve_name(path), path.rpartition(".")[2]
        yield f"## {name}"
        yield f"`{path}`" if path in FURTHER_TYPES else f"`{path}{signature(thing)}`"
        yield from markdown(inspect.getdoc(thing))
        for method in METHODS.get(name, ()):
            function = getattr(thing, method)
            text = " ".join(inspect.getdoc(function).split())
            yield f"**`{method}{signature(function)}`** {text}"


def signature(function: Any) -> str:
    whole = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in whole.parameters.values() if p.name != "self"]
    return str(whole.replace(parameters=plain, return_annotation=whole.empty))


def markdown(docstring: str) -> Iterator[str]:
    """From NumPy's style: text, then sections of indented entries or of examples."""
    text, *sections = re.split(r"^(\w.*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    if text.strip():
        yield text.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip().replace('  # doctest: +SKIP', '')}\n```"
            continue
        entries = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n +.*)*)", body, flags=re.MULTILINE)
        rows = [
            (name, f"*{kind}.* " * bool(kind) + " ".join(words.split()))
            for name, kind, words in entries
        ]
        yield table([title, ""], rows)


def table(header: list[str], rows: Iterable[tuple[str, ...]]) -> str:
    """The first cell of a row is a name, and is set as code."""
    lines = [header, ["---"] * len(header), *([f"`{name}`", *rest] for name, *rest in rows)]
    cells = ([cell.strip().replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
