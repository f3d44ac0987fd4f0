import numpy as np
import pandas as pd
import pytest

CLASSES = [r"$\frac{$", "<script>alert(1)</script>", "_under", "健康", "=SUM(1)", "{0}", "1"]
CLASSES += [f"{'a very long name ' * 6}{end}" for end in "vwxyz"]


@pytest.fixture(scope="session")
def awkward(finished, tmp_path_factory):
    """A cross-validated run on twelve classes, whose names all look like something else."""
    random, owners = np.random.default_rng(0), np.repeat(np.arange(72), 4)
    features = ["$x^{$ <b>", "long " * 30 + "feature", "task", "answer"]
    values = random.normal(size=(12, 4))[owners % 12] + random.normal(size=(len(owners), 4))
    table = pd.DataFrame(values, columns=features).assign(
        subject=[f"<i>${number}$" for number in owners], label=np.array(CLASSES)[owners % 12]
    )
    file = tmp_path_factory.mktemp("awkward") / "cohort.csv"
    table.to_csv(file, index=False)
    more = "decision=tree", "decision.trees=2", "split=kfold", "split.k=2", "inner_folds=2"
    return finished("table_psmerge", f"data.source={file}", *more, "repeats=2", "permutations=2")


@pytest.fixture(scope="session")
def clinical(finished, tmp_path_factory):
    """Three repeats on patients and controls of three sites, with age and sex."""
    random, size = np.random.default_rng(0), 90
    ill = np.arange(size) % 3 == 0
    people = pd.DataFrame(
        {
            "subject": [f"person{number}" for number in range(size)],
            "label": np.where(ill, "pd", "control"),
            "site": np.repeat(["north", "south", "<b>west"], size // 3),
            "age": random.normal(60 + 4 * ill, 9).round(),
            "sex": random.choice(["F", "M"], size),
        }
    )
    table = people.loc[people.index.repeat(3)]
    for name in "speed", "tremor", "pause":
        table[name] = random.normal(1.2 * ill[table.index])
    file = tmp_path_factory.mktemp("clinical") / "cohort.csv"
    table.to_csv(file, index=False)
    data = f"data.source={file}", "data.covariates=[age,sex]", "data.group=site"
    return finished("table_psmerge", *data, "split=leave_one_out", "inner_folds=2", "repeats=3")
