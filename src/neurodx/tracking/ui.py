"""MLflow's UI for this machine alone, opening on the runs in the order of their score."""

import json
import os
from typing import Any

from neurodx.errors import UserError
from neurodx.text.wording import suggest
from neurodx.tracking.address import Address
from neurodx.tracking.links import SUPERSEDED
from neurodx.tracking.names import SCORE
from neurodx.tracking.process import TrackingError

SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # a list of language models, which it would fetch
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "PYTHONWARNINGS": "ignore",
}
# A sorted list is flat, so repeats and trials are left out.
RANKED = f"tags.`mlflow.parentRunId` IS NULL AND tags.`{SUPERSEDED}` IS NULL"
VIEW = "mlflow.sharedViewState.best"
LIST = "/#/experiments/{}/runs?viewStateShareKey=best&workflowType=machine_learning"
# MLflow applies a shared view once. After a reload, the columns are those that the browser has
# stored, and no link or tag can set them. So this page adds the view's to them, and moves on.
OPENING = """<!doctype html><title>MLflow</title><script type="module">
const number = location.pathname.split("/").pop();
try {
  const reply = await fetch(`/ajax-api/2.0/mlflow/experiments/get?experiment_id=${number}`);
  const saved = (await reply.json()).experiment.tags.find((tag) => tag.key === "VIEW");
  const view = JSON.parse(JSON.parse(saved.value).state);
  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${number}"]-ReactComponentState`;
  const own = JSON.parse(localStorage.getItem(key) ?? "{}");
  for (const list of ["selectedColumns", "columnOrder"]) {
    own[list] = [...new Set([...view[list], ...(own[list] ?? [])])];
  }
  own.columnWidths = { ...view.columnWidths, ...own.columnWidths };
  localStorage.setItem(key, JSON.stringify(own));
} finally {
  location.replace("LIST".replace("{}", number));
}
</script>""".replace("VIEW", VIEW).replace("LIST", LIST)


def best_first(scores: list[str]) -> dict[str, Any]:
    """What the UI itself stores of a view. It is sorted by the first of these metrics."""
    columns = [f"metrics.`{name}`" for name in scores]
    widths = {  # The first few fit a laptop's screen even beside MLflow's Assistant panel.
        "attributes.`Run Name`": 300,
        **dict.fromkeys(columns, 140),
        "metrics.`test_subjects`": 110,
        "attributes.`Dataset`": 190,
        "attributes.`Models`": 220,
        **{f"metrics.`{scores[0]}_{end}`": 180 for end in ("low", "high")},
    }
    return {
        "searchFilter": RANKED,
        "orderByKey": columns[0],
        "orderByAsc": False,
        "selectedColumns": list(widths),
        "columnOrder": list(widths),
        "columnWidths": widths,
    }


def stored_view(address: Address, experiment: str) -> str:
    """Store the best-first list with the experiment, and give that one's id."""
    from neurodx.tracking.connection import cause, connect

    try:
        client = connect(address)
        known = {each.name: each.experiment_id for each in client.search_experiments()}
        if number := known.get(experiment):
            runs = [run.data for run in client.search_runs([number], RANKED)]  # the newest first
            named = [(run.tags.get(SCORE, "balanced_accuracy"), run.metrics) for run in runs]
            scores = list(dict.fromkeys(name for name, metrics in named if name in metrics))
            state = json.dumps(best_first(scores or ["balanced_accuracy"]))
            view = {"name": "Best first", "createdAt": 0, "state": state}
            client.set_experiment_tag(number, VIEW, json.dumps(view))
    except Exception as error:
        raise TrackingError(f"MLflow at {address}: {cause(error)}.") from error
    if not number:
        raise UserError(
            f"{address} has no experiment '{experiment}'. Set tracking.experiment. "
            + suggest(experiment, known)
        )
    return number


def keep_private() -> None:
    """Before MLflow is imported. Of the shell's settings for it, only a login is kept."""
    for name in list(os.environ):
        if name.startswith("MLFLOW_") and not name.startswith("MLFLOW_TRACKING_"):
            del os.environ[name]
    os.environ.update(SETTINGS)


def serve(address: Address, host: str, port: int) -> None:
    """Until Ctrl-C. The store goes by the environment, as other users can read a command line."""
    from mlflow.cli import server

    os.environ["MLFLOW_BACKEND_STORE_URI"] = address.uri
    options = [f"--host={host}", f"--port={port}", "--workers=1", "--no-serve-artifacts"]
    options += [f"--default-artifact-root={address.artifact_location}", "--app-name=neurodx"]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # It would print an address without the list.
    server.main([*options, "--uvicorn-opts=--log-level critical"])


def application() -> Any:
    """MLflow's own, with the opening page. pyproject.toml names it as an `mlflow.app`."""
    from mlflow.server.fastapi_app import app
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    app.router.routes.insert(0, Route("/best/{number:int}", HTMLResponse(OPENING)))
    return app
