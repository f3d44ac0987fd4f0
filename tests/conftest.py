import os
import signal
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from neurodx.commands.config import load
from neurodx.commands.train import train
from neurodx.data.gait import GaitReader

pytest_plugins = ["tests.services", "tests.devices"]

SMALL_NETWORK = ["trainer.max_epochs=2", "model.filters=8", "model.units=8", "model.passes=20"]
SMALL_ENSEMBLE = ["model.passes=2", "model.trees_per_pass=5"]


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time of packing, and all workers must collect the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell's background job ignores it, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    """The folder that holds gaitndd/, lund2013/ and figshare-api/."""
    folder = os.environ.get("NEURODX_TEST_DATA")
    if not folder:
        pytest.skip("NEURODX_TEST_DATA does not name a folder with the public data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def small():
    """The overrides that make an experiment quick, untracked and of one process."""

    def overrides(experiment, *more):
        chosen = [f"+experiment={experiment}", *(m for m in more if m.startswith("model="))]
        config = load("train", chosen)
        quick = ["data.source=simulated", "tracking.uri=null", "workers.processes=1", "repeats=1"]
        quick += ["data.subjects=25"] * experiment.startswith("sca2")
        quick += SMALL_NETWORK * ("filters" in config["model"])
        quick += SMALL_ENSEMBLE * ("trees_per_pass" in config["model"])
        quick += ["split.k=2", "inner_folds=2"] * ("k" in config["split"])
        given = {each.partition("=")[0] for each in more}
        return [chosen[0], *(q for q in quick if q.partition("=")[0] not in given), *more]

    return overrides


@pytest.fixture(scope="session")
def finished(small, tmp_path_factory):
    """The output folder of a small run. Tests share it, so they only read it."""

    @cache
    def run(experiment, *more):
        folder = tmp_path_factory.mktemp(experiment)
        return train(load("train", [*small(experiment, *more), f"output_dir={folder}"]))

    return run


@pytest.fixture(scope="session")
def as_rows():
    """A cohort as a user's table."""

    def table(cohort):
        rows = pd.DataFrame(cohort.values, columns=cohort.features)
        return pd.DataFrame({"subject": cohort.subjects[cohort.owners]}).join(rows)

    return table


@pytest.fixture
def strides(as_rows):
    """Eight simulated people that no model has seen."""
    return as_rows(GaitReader(seed=9, subjects=8).simulate())
