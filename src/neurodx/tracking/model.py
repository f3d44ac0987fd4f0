"""The saved model in MLflow: logging it, fetching it, and answering as a pyfunc model."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurodx.errors import UserError
from neurodx.text.redaction import redacted
from neurodx.tracking.address import Address
from neurodx.tracking.update import Model

if TYPE_CHECKING:
    import pandas as pd
    from mlflow import MlflowClient
    from mlflow.entities import Run

    from neurodx.estimators.base import SubjectEstimator

NAME = "model"
KEY = "neurodx.key"  # the tag by which a run or a model is found again
SCHEMES = ("runs:/", "models:/")
QUIET = {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false", "MLFLOW_LOGGING_LEVEL": "ERROR"}


def log_model(client: "MlflowClient", run: "Run", model: Model) -> str:
    """Put a `model/` folder, an MLflow model as it stands, into the list of models."""
    from mlflow.entities import LoggedModelOutput

    run_id, experiment = run.info.run_id, run.info.experiment_id
    found = client.search_logged_models([experiment], f"tags.`{KEY}` = '{model.key}'")
    if found:
        logged = found[0]
    else:
        name = re.sub(r"[/:.%\"']", "_", model.name)
        tags = {KEY: model.key, "mlflow.user": run.info.user_id}
        logged = client.create_logged_model(experiment, name, run_id, tags, run.data.params)
    if logged.status != "READY":
        client.log_model_artifacts(logged.model_id, str(model.folder))
        client.finalize_logged_model(logged.model_id, "READY")
    outputs = client.get_run(run_id).outputs
    if not (outputs and outputs.model_outputs):  # A run may be logged again.
        client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    return logged.model_id


def download_model(uri: str, tracking_uri: str | None, folder: Path) -> Path:
    """The files of a run's or a registered model. Nothing in them is run."""
    from unittest.mock import patch

    address = Address.holding(uri, tracking_uri)
    if re.fullmatch(r"runs:/[^/]+/?", uri):
        uri = f"{uri.rstrip('/')}/{NAME}"
    with patch.dict(os.environ, QUIET):  # `connect` sets more, and the caller's must come back.
        from mlflow.artifacts import download_artifacts

        from neurodx.tracking.connection import cause, connect

        try:
            connect(address)
            return Path(download_artifacts(uri, dst_path=str(folder), tracking_uri=address.uri))
        except Exception as error:
            raise UserError(
                f"{uri} cannot be fetched from {address}: {redacted(cause(error))}. Check "
                "tracking.uri, and give runs:/ID, models:/NAME/VERSION or models:/NAME@ALIAS."
            ) from error


@dataclass(frozen=True)
class _Served:
    model: "SubjectEstimator"

    def predict(self, rows: "pd.DataFrame", params: Any = None) -> "pd.DataFrame":
        import pandas as pd
        from mlflow.exceptions import MlflowException

        try:
            self._refuse_fractions_as_names(rows := pd.DataFrame(rows))
            table = self.model.predict(rows)
        except UserError as error:  # The server then answers 400, and shows no traceback.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        # A gap must be sent as null, for JSON has no NaN.
        return table.astype(dict.fromkeys(table.select_dtypes(float), "Float64"))

    def _refuse_fractions_as_names(self, rows: "pd.DataFrame") -> None:
        """With no signature, MLflow reads 1.1 and 1.10 in a CSV as one number."""
        from neurodx.data.files.names import find

        names = [str(each["name"]) for each in self.model.inputs_.request if each["type"] != "any"]
        for name, cells in rows.items():
            if find(str(name), names) and cells.dtype.kind == "f" and (cells % 1 > 0).any():
                raise UserError(f"'{name}' came as fractions. Send the names as text, in JSON.")


def _load_pyfunc(folder: str) -> _Served:
    """MLflow calls this by name."""
    from neurodx.estimators.saved import load

    return _Served(load(Path(folder)))
