import os
import time

import pytest
from mlflow import MlflowClient
from sqlalchemy import event
from sqlalchemy.orm import Session

from neurodx.tracking.address import Address
from neurodx.tracking.update import Data, RunUpdate
from neurodx.tracking.writer import MlflowWriter


@pytest.mark.parametrize("shared", ["experiments", "datasets"])
def test_a_run_is_logged_when_another_creates_what_it_found_missing(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    address, rivals = Address.of(str(tmp_path)), []

    def begin(key):
        update = RunUpdate(data=Data("cohort", "abc", "simulated", {}))
        return MlflowWriter(address).begin(key, "race", key, None, time.time(), update)

    def overtake(session, *_):
        if not rivals and any(each.__tablename__ == shared for each in session.new):
            rivals.append(None)
            rivals[0] = begin("first")

    MlflowWriter(address).connect()
    event.listen(Session, "before_flush", overtake)
    try:
        experiment, run = begin("second")
    finally:
        event.remove(Session, "before_flush", overtake)
    assert rivals[0][0] == experiment
    for each in run, rivals[0][1]:
        (logged,) = MlflowClient(address.uri).get_run(each).inputs.dataset_inputs
        assert logged.dataset.digest == "abc"
