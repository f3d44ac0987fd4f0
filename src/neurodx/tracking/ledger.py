"""Runs in an MLflow store: opened, filled in batches, and closed."""

import os
import time
from functools import cached_property
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from neurodx.tracking.address import Address
from neurodx.tracking.connection import BRIEF, PATIENT, connect
from neurodx.tracking.entry import Entry, flat, legal

KEY, PARENT = "neurodx.key", "mlflow.parentRunId"
FOR_TRAINING = {"mlflow.experimentKind": "custom_model_development"}


class Ledger:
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
        if not (found := self.client.get_experiment_by_name(name)):
            folder = self.address.artifact_location
            try:
                return self.client.create_experiment(name, folder, FOR_TRAINING)
            except MlflowException:
                if not (found := self.client.get_experiment_by_name(name)):  # or another was first
                    raise
        if found.lifecycle_stage != "active":
            raise ValueError(
                f"the experiment '{name}' is deleted; give another tracking.experiment"
            )
        return found.experiment_id

    def find(self, experiment: str, key: str) -> Run | None:
        query = f"tags.`{KEY}` = '{key}'"
        return next(iter(self.client.search_runs([self.experiment(experiment)], query)), None)

    def begin(
        self, key: str, experiment: str, name: str, parent: str | None, started: float, entry: Entry
    ) -> tuple[str, str]:
        """Open a run, or the one that has this key already. Returns its experiment's id and own."""
        if run := self.find(experiment, key):
            self.client.update_run(run.info.run_id, "RUNNING")
        else:
            tags = {KEY: key} | ({PARENT: self.open[parent].info.run_id} if parent else {})
            number = self.experiment(experiment)
            run = self.client.create_run(number, int(started * 1000), tags, name)
        self.open[key] = run
        self.log(key, entry)
        return run.info.experiment_id, run.info.run_id

    def log(self, key: str, entry: Entry) -> None:
        run, now = self.open[key], int((entry.time or time.time()) * 1000)
        metrics = [
            Metric(legal(name), value, now, step)
            for name, values in entry.metrics.items()
            for step, value in enumerate(values if isinstance(values, list) else [values])
        ]
        # MLflow refuses to change a parameter, and the data may have moved since a first attempt.
        params = [Param(*each) for each in flat(entry.params) if each[0] not in run.data.params]
        tags = [RunTag(*each) for each in flat(entry.tags)]
        self.client.log_batch(run.info.run_id, metrics, params, tags, synchronous=True)
        for place, file in entry.files.items():
            if isinstance(file, Path):
                self.client.log_artifact(run.info.run_id, file, place.rpartition("/")[0] or None)
            else:
                self.client.log_text(run.info.run_id, file, place)
        if entry.model:
            from neurodx.tracking.model import log_model

            log_model(entry.model, run.info.run_id, self.address.uri)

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
