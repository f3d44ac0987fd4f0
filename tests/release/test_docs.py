"""Each page's Python examples and neurodx commands, run in order and made small.

A block whose first line is a comment with a file name is that file. Other blocks start
servers or install things; the tests of those services run the same steps.
"""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neurodx.commands.cli import main
from neurodx.data.gait import GaitReader

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    cohort = GaitReader().simulate()
    table = pd.DataFrame(cohort.values, columns=cohort.features)
    table["subject"] = cohort.subjects[cohort.owners]
    table.head(200).to_csv("new_people.csv", index=False)
    table.assign(label=cohort.labels[cohort.owners]).to_csv("cohort.csv", index=False)
    Path("tests").symlink_to(ROOT / "tests")
    Path("arrays").mkdir()
    for number, (label, rows) in enumerate(zip(cohort.labels, cohort.by_subject(), strict=True)):
        np.save(f"arrays/{label}_{number}.npy", rows[:, :3])


def shrunk(arguments, small):
    """The real gait data cannot be downloaded here, so the simulated cohort stands in."""
    named = [a for a in arguments if a.startswith("+experiment=")]
    if not named or "--config-dir" in arguments:
        return arguments
    given = [a for a in arguments[1:] if a not in (*named, "data.source=published")]
    quick = small(named[0].partition("=")[2], *given)
    return [
        arguments[0],
        *(a for a in quick if not a.startswith(("split.k=", "tracking.uri=null"))),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, users_files, small):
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
            elif words:
                assert words[0] == "neurodx"
                main(shrunk(words[1:], small))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
