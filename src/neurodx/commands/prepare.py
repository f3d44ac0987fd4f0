"""`neurodx prepare`: read, clean and check a cohort. `data.source` takes the file it writes."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import fill

from neurodx.commands.build import cohort_of, reader_of
from neurodx.commands.config import Config
from neurodx.commands.dvc import refuse_unversioned
from neurodx.commands.fetch import fetched_source
from neurodx.data import prepared
from neurodx.data.checks import check_prepared
from neurodx.data.cohort import Cohort
from neurodx.data.columns import notes_on
from neurodx.data.reader import existing
from neurodx.errors import UserError
from neurodx.text.wording import listed

WIDTH, INDENT = 100, 12  # characters
MOST_NAMES = 200  # of one role and reason


def main(config: Config) -> None:
    if config["input"]:
        refuse_unversioned(config["data"].get("labels"), config["input"])
        config["data"]["source"] = fetched_source(existing(config["input"]))
    cohort = cohort_of(config, check_prepared)
    in_the_table = notes_on(cohort.uses)
    print(*(line for line in cohort.summary() if line not in in_the_table), sep="\n")
    print("", *_table(cohort), sep="\n")
    if config["output_dir"]:
        path = Path(config["output_dir"], config["choices"]["data"] + prepared.SUFFIX).expanduser()
        if path.exists():
            raise UserError(f"{path} exists, and is not overwritten. Give another output_dir.")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}")
        prepared.write(cohort, reader_of(config).settings, draft)
        print(f"The cohort is in {draft.replace(path)}")


def _table(cohort: Cohort) -> Iterator[str]:
    """`cohort.columns`, with one entry for all of the same role and reason."""
    yield f"{'Role':{INDENT}}Columns (why)"
    for (role, why), names in cohort.columns.groupby(["role", "why"], sort=False)["column"]:
        text = f"{listed(names, MOST_NAMES)} ({why})"
        yield fill(text, WIDTH, initial_indent=f"{role:{INDENT}}", subsequent_indent=" " * INDENT)
