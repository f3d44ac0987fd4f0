"""The saved model in MLflow: logging it, fetching it, and answering as a pyfunc model."""

from pathlib import Path

NAME = "model"


def log_model(folder: Path, run_id: str, tracking_uri: str) -> None:
    """Log a run's `model/` folder, which is an MLflow model as it stands."""
    from mlflow import MlflowClient

    MlflowClient(tracking_uri).log_artifacts(run_id, str(folder), NAME)
