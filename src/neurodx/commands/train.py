"""`neurodx train`: one experiment, from its data to its report."""

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from neurodx.commands import output
from neurodx.commands.build import build, data_of, study_of
from neurodx.commands.config import Config, shown
from neurodx.data.checks import summary

# These say where a run happens and is recorded. They may change when it is carried on.
CIRCUMSTANCES = ("output_dir", "tracking", "workers")


def train(config: Config) -> Path:
    """Run the experiment, and return its output folder."""
    reader, cohort = data_of(config)
    study = study_of(config, reader, cohort)
    workers = build(config["workers"], "workers")

    from neurodx.diagnosis.saved import add_to_card
    from neurodx.evaluation.results import SUMMARY, Results
    from neurodx.evaluation.run import run
    from neurodx.evaluation.store import MODEL, Store

    name = config["choices"].get("experiment") or study.primary
    settings = {key: value for key, value in config.items() if key not in CIRCUMSTANCES}
    identity = settings | {"the data itself": cohort.fingerprint, "version": version("neurodx")}
    with output.claimed(output.chosen(config["output_dir"], name), identity) as out:
        print(*summary(cohort), sep="\n", file=sys.stderr)
        tables, files = run(study, Store(out.work / "folds"), workers)
        facts = {"experiment": name, "neurodx": version("neurodx")}
        results = Results.of(study, tables, facts)
        with out.publishing(last=SUMMARY) as draft:
            for place, file in files.items():
                (draft / place).parent.mkdir(exist_ok=True)
                shutil.copyfile(file, draft / place)
            card = facts | {"method": study.primary, "coverage": study.coverage}
            add_to_card(draft / MODEL, card | {"held_out": results.held_out()})
            (draft / "config.yaml").write_text(shown(settings), encoding="utf-8")
            results.write(draft)
    return out.folder


def main(config: Config) -> None:
    print(train(config))
