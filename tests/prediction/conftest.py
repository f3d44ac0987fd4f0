import pandas as pd
import pytest

from neurodx.data.gait import GaitReader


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
