"""Runs in an MLflow store: opened, filled in batches, and closed."""

import getpass
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from neurodx.tracking import links
from neurodx.tracking.address import Address
from neurodx.tracking.connection import BRIEF, PATIENT, connect
from neurodx.tracking.model import KEY, NAME, log_model
from neurodx.tracking.names import flat
from neurodx.tracking.update import Data, RunUpdate

Result = TypeVar("Result")

PARENT = "mlflow.parentRunId"
FOR_TRAINING = {"mlflow.experimentKind": "custom_model_development"}


class MlflowWriter:
    """Runs go by a key of the caller's choosing, who so need not wait for MLflow to give an id."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.open: dict[str, Run] = {}

    @cached_property
    def client(self) -> MlflowClient:
        return connect(self.address)

    def connect(self) -> None:
        _ = self.client

    def experiment(self, name: str) -> str:
        return _again_if_overtaken(lambda: self._experiment(name))

    def _experiment(self, name: str) -> str:
        if not (found := self.client.get_experiment_by_name(name)):
            return self.client.create_experiment(name, self.address.artifact_location, FOR_TRAINING)
        if found.lifecycle_stage != "active":
            raise ValueError(
                f"the experiment '{name}' is deleted; give another tracking.experiment"
            )
        return found.experiment_id

    def begin(
        self,
        key: str,
        experiment: str,
        name: str,
        parent: str | None,
        started: float,
        update: RunUpdate,
    ) -> tuple[str, str]:
        """Open a run, or the one that has this key already. Returns its experiment's id and own."""
        number = self.experiment(experiment)
        above = {PARENT: self.open[parent].info.run_id} if parent else {}
        if found := self.client.search_runs([number], f"tags.`{KEY}` = '{key}'"):
            run = found[0]
            self.client.update_run(run.info.run_id, "RUNNING")
            update.tags = {**update.tags, **above}
        else:
            tags = {KEY: key, "mlflow.user": _user(), "mlflow.source.name": "neurodx"} | above
            run = self.client.create_run(number, int(started * 1000), tags, name)
        self.open[key] = run
        self.log(key, update)
        return number, run.info.run_id

    def log(self, key: str, update: RunUpdate) -> None:
        run, now = self.open[key], int((update.time or time.time()) * 1000)
        run_id = run.info.run_id
        of: dict[str, str] = {}  # the dataset and the model that the metrics are of
        # MLflow refuses to change a parameter, and the data may have moved since a first attempt.
        params = {name: text for name, text in flat(update.params) if name not in run.data.params}
        run.data.params.update(params)
        if update.data:
            inputs = [DatasetInput(_dataset(update.data))]
            _again_if_overtaken(lambda: self.client.log_inputs(run_id, inputs))
            of |= {"dataset_name": update.data.name, "dataset_digest": update.data.fingerprint}
        if update.model:
            self.client.log_artifacts(run_id, str(update.model.folder), NAME)
            # The list of runs shows a model beside one run only, so a sweep lists its winner's.
            if PARENT not in run.data.tags:
                of["model_id"] = log_model(self.client, run, update.model)
        metrics = [
            Metric(name, value, now, update.first_step + step, **of)
            for name, values in update.metrics.items()
            for step, value in enumerate(values if isinstance(values, list) else [values])
        ]
        tags = [RunTag(*each) for each in flat(update.tags)]
        new = [Param(*each) for each in params.items()]
        self.client.log_batch(run_id, metrics, new, tags, synchronous=True)
        if tested := update.tags.get(links.TESTED):
            links.link_to_tested(self.client, run, tested)
        if update.supersedes:
            links.supersede(self.client, run, update.supersedes)
        for place, file in update.files.items():
            if isinstance(file, Path):
                self.client.log_artifact(run_id, file, place.rpartition("/")[0] or None)
            else:
                self.client.log_text(run_id, file, place)

    def end(self, key: str, status: str, ended: float | None = None) -> None:
        if run := self.open.pop(key, None):
            os.environ.update(PATIENT if status == "FINISHED" else BRIEF)
            try:
                self.client.set_terminated(
                    run.info.run_id, status, int((ended or time.time()) * 1000)
                )
            finally:
                os.environ.update(PATIENT)

    def abandon(self) -> None:
        for key in list(self.open):
            self.end(key, "KILLED")

    def download(self, run_id: str, folder: Path) -> None:
        """The run's summary and tables."""
        for each in self.client.list_artifacts(run_id):
            if each.path.endswith((".json", ".csv", ".yaml")):
                self.client.download_artifacts(run_id, each.path, str(folder))


def _again_if_overtaken(find_or_create: Callable[[], Result]) -> Result:
    """Of two runs that both found nothing, one fails to create it, and then finds the other's."""
    try:
        return find_or_create()
    except MlflowException:
        return find_or_create()


def _dataset(data: Data) -> Dataset:
    source, profile = json.dumps({"uri": data.source}), json.dumps(data.profile)
    return Dataset(data.name, data.fingerprint, "local", source, profile=profile)


def _user() -> str:
    with suppress(KeyError, OSError, ImportError):  # A container's user may have no name.
        return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    return "unknown"
