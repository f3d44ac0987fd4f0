"""Reading a user's cohort of a million rows, against plain pandas."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import Comparison, side_by_side, table
from neurodx.data.cohort import Cohort
from neurodx.data.table import TableReader

ROWS, COLUMNS, SUBJECTS = 1_000_000, 20, 1000


def write(path: Path, rows: int = ROWS) -> None:
    owners = np.arange(rows) * SUBJECTS // rows
    numbers = np.random.default_rng(0).normal(size=(COLUMNS, rows)).round(4)
    columns = {
        "subject": np.char.add("s", owners.astype(str)),
        "label": np.where(owners % 2, "sick", "control"),
        **{f"feature_{chr(97 + at)}": values for at, values in enumerate(numbers)},
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def with_pandas(path: Path, **options: str) -> Cohort:
    """The same cohort from a file whose form is known, with nothing found out or checked."""
    frame = pd.read_csv(path, dtype={"subject": str, "label": str}, **options)
    labels = frame.groupby("subject")["label"].first().to_dict()
    features = frame.columns[2:]
    return Cohort.from_rows(frame[features].to_numpy(), frame["subject"], labels, features)


def compare(work: str, path: Path, against: str, **options: str) -> Comparison:
    np.testing.assert_allclose(TableReader().read(path).values, with_pandas(path, **options).values)
    return side_by_side(
        f"Read 1,000,000 rows × 20 features, {work}",
        lambda: TableReader().read(path),
        lambda: with_pandas(path, **options),
        against=f"pandas.read_csv{against}, told the format",
        target="seconds",
    )


def measure() -> list[Comparison]:
    with TemporaryDirectory() as folder:
        plain, european = Path(folder, "plain.csv"), Path(folder, "european.csv")
        write(plain)
        european.write_bytes(plain.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        return [
            compare("CSV", plain, ""),
            compare("CSV", plain, " on Arrow", engine="pyarrow"),
            compare("semicolons and decimal commas", european, "", sep=";", decimal=","),
        ]


if __name__ == "__main__":
    print(table(measure()))
