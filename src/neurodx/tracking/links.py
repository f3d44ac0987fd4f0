"""How runs point to one another: a validation to the run of its model, a sweep to its successor."""

import hashlib
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from neurodx.tracking.address import Address
from neurodx.tracking.model import KEY, QUIET

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

DIGEST = "neurodx.model"  # A run's tag, by which a copy of its model folder finds it.
TESTED = "neurodx.tested"  # A validation's: the key or the digest of its model's run.
SUPERSEDED = "superseded_by"
NOTE = "mlflow.note.content"  # the description, in Markdown


def digest_of(model: Path) -> str:
    return hashlib.sha256((model / "model.json").read_bytes()).hexdigest()


def key_behind(uri: str, tracking_uri: str | None) -> str | None:
    """Of the run that made a model which has just been fetched. An alias may move later."""
    from unittest.mock import patch

    from mlflow.exceptions import MlflowException

    from neurodx.tracking.connection import connect

    scheme, name, *rest = re.split("/+", uri)
    with patch.dict(os.environ, QUIET):
        client = connect(Address.holding(uri, tracking_uri))
        try:
            run_id = name if scheme == "runs:" else _source_run(client, name, "".join(rest))
            return client.get_run(run_id).data.tags.get(KEY) if run_id else None
        except MlflowException:  # The model was registered without a run.
            return None


def _source_run(client: "MlflowClient", name: str, version: str) -> str | None:
    if "@" in name:
        found = client.get_model_version_by_alias(*name.split("@", 1))
    elif version.isdigit():
        found = client.get_model_version(name, version)
    elif version:
        stages = None if version.lower() == "latest" else [version]
        found = max(client.get_latest_versions(name, stages), key=lambda each: int(each.version))
    else:
        return client.get_logged_model(name).source_run_id
    return found.run_id or _source_run(client, str(found.source).rpartition("/")[2], "")


def link_to_tested(client: "MlflowClient", run: "Run", tested: str) -> None:
    if origin := _tagged(client, KEY, tested) or _tagged(client, DIGEST, tested):
        client.set_tag(run.info.run_id, "tested_run", origin.info.run_id)
        _note(client, run, f"An external validation of the model of {_link(origin)}.")


def supersede(client: "MlflowClient", run: "Run", earlier_key: str) -> None:
    earlier = _tagged(client, KEY, earlier_key)
    if earlier and SUPERSEDED not in earlier.data.tags:
        _note(client, run, f"It goes on from {_link(earlier)}.")
        _note(client, earlier, f"Superseded by {_link(run)}. Do not choose by their test scores.")
        client.update_run(earlier.info.run_id, name=f"superseded: {earlier.info.run_name}")
        client.set_tag(earlier.info.run_id, SUPERSEDED, run.info.run_id)


def _tagged(client: "MlflowClient", tag: str, value: str) -> "Run | None":
    """The newest, in any experiment."""
    experiments = [each.experiment_id for each in client.search_experiments()]
    return next(iter(client.search_runs(experiments, f"tags.`{tag}` = '{value}'")), None)


def _link(run: "Run") -> str:
    """A name holds the user's text, and an id does not."""
    info = run.info
    place = f"#/experiments/{info.experiment_id}/runs/{info.run_id}?workflowType=machine_learning"
    return f"[run {info.run_id[:8]}]({place})"


def _note(client: "MlflowClient", run: "Run", sentence: str) -> None:
    """What the user wrote there stays."""
    said = client.get_run(run.info.run_id).data.tags.get(NOTE, "")
    if sentence not in said:
        client.set_tag(run.info.run_id, NOTE, f"{said}\n\n{sentence}".strip())
