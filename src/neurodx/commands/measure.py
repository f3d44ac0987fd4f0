"""`neurodx measure`: each recording's measures, and their differences, reliability and change."""

from pathlib import Path

from neurodx.commands.build import cohort_of
from neurodx.commands.config import Config
from neurodx.commands.recording import Product, record_product, settings_of
from neurodx.data.checks import check_people


def main(config: Config) -> None:
    cohort = cohort_of(config, check_people)

    from neurodx.measures.results import measure

    settings = settings_of(config)
    del settings["data"], settings["choices"]
    # Measured first, for a refusal should leave neither a folder nor a run.
    measures = measure(cohort, **settings)

    def closing(folder: Path) -> str:
        return f"{measures!r}\nTable:  {folder / 'table.csv'}\nReport: {folder / 'report.html'}"

    product = Product(measures.write_into, closing)
    record_product("measure", config, cohort, {"command": "measure"}, lambda *_: product)
