"""`neurodx prepare`: read, clean and check a cohort. `data.source` takes the file it writes."""

from pathlib import Path

from neurodx.commands.build import cohort_of, reader_of
from neurodx.commands.config import Config
from neurodx.commands.dvc import refuse_unversioned
from neurodx.commands.fetch import fetched_source
from neurodx.data import prepared
from neurodx.data.checks import check_prepared
from neurodx.data.reader import existing
from neurodx.errors import UserError


def main(config: Config) -> None:
    if config["input"]:
        refuse_unversioned(config["data"].get("labels"), config["input"])
        config["data"]["source"] = fetched_source(existing(config["input"]))
    cohort = cohort_of(config, check_prepared)
    print(*cohort.summary(), sep="\n")
    if config["output_dir"]:
        path = Path(config["output_dir"], config["choices"]["data"] + prepared.SUFFIX).expanduser()
        if path.exists():
            raise UserError(f"{path} exists, and is not overwritten. Give another output_dir.")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}")
        prepared.write(cohort, reader_of(config).settings, draft)
        print(f"The cohort is in {draft.replace(path)}")
