import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder that holds gaitndd/, lund2013/ and figshare-api/."""
    folder = os.environ.get("NEURODX_TEST_DATA")
    if not folder:
        pytest.skip("NEURODX_TEST_DATA does not name a folder with the public data")
    return Path(folder).resolve()
