"""Each page's `python` and `sh` examples, run in order and made small; its links; the reference.

A block whose first line is a comment with a file name is that file. Other blocks start
servers or install things; the tests of those services run the same steps.
"""

import re
import runpy
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neurodx
from neurodx.commands.cli import main
from neurodx.data.gait import GaitReader

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if re.search("```(sh|python)\n", page.read_text())]


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    cohort = GaitReader().simulate()
    table = pd.DataFrame(cohort.values, columns=cohort.features)
    table["subject"] = cohort.subjects[cohort.owners]
    table.head(200).to_csv("new_people.csv", index=False)
    table.assign(label=cohort.labels[cohort.owners]).to_csv("cohort.csv", index=False)
    Path("docs").symlink_to(ROOT / "docs")
    Path("arrays").mkdir()
    for number, (label, rows) in enumerate(zip(cohort.labels, cohort.by_subject(), strict=True)):
        np.save(f"arrays/{label}_{number}.npy", rows[:, :3])


def shrunk(arguments, small):
    """The real gait data cannot be downloaded here, so the simulated cohort stands in."""
    command, *settings = arguments
    named = [each for each in settings if each.startswith("+experiment=")]
    if command == "evaluate" or (named and "--config-dir" in settings):
        return [*arguments, "tracking.uri=null"]
    if not named:
        return arguments
    given = [each for each in settings if each not in (*named, "data.source=published")]
    quick = small(named[0].partition("=")[2], *given)
    return [command, *(each for each in quick if not each.startswith("split.k="))]


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, users_files, small, monkeypatch):
    once = partial(neurodx.cross_validate, repeats=1, processes=1)
    monkeypatch.setattr(neurodx, "cross_validate", once)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if file := re.match(r"# (\S+\.(?:py|yaml))\n", code):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(code[file.end() :])
        elif language == "python":
            exec(code, names)
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else []:
            words = [word for word in shlex.split(line, comments=True) if word != "PYTHONPATH=."]
            if words[:1] == ["make"]:
                assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
            elif words[:1] == ["python"]:
                runpy.run_path(words[1], run_name="__main__")
            elif words:
                assert words[0] == "neurodx"
                main(shrunk(words[1:], small))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [page for page in pages if f"]({page}" not in readme] == []


def test_the_reference_is_as_the_source_gives_it():
    pages = runpy.run_path(ROOT / "docs/make_reference.py")["pages"]()
    assert set(pages) == set(ROOT.glob("docs/reference/*"))
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "Run python docs/make_reference.py"


OTHER_TARGETS = [
    pytest.param(name, marks=pytest.mark.slow) for name in ("table_severity", "table_norms")
]


@pytest.mark.parametrize("experiment", ["gait_best", "sca2_mcde", *OTHER_TARGETS])
def test_the_reference_names_every_file_of_a_run(experiment, finished):
    reference = (ROOT / "docs/reference/files.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"[\w.]+", " ".join(re.findall(r"^\| `(.*?)`", reference, re.M))))
    folder = finished(experiment)
    assert {file.name for file in [*folder.iterdir(), *(folder / "model").iterdir()]} <= listed
