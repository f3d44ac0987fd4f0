"""A run's parameters: the settings that took effect, with the primary method's standing out."""

import json
from collections.abc import Collection, Mapping
from typing import Any

OF_SIMULATION, OF_DOWNLOAD = ("seed", "subjects"), ("address", "cache")
# These shape names and pages, or reach a model only through its own settings.
NO_PARAMETERS = ("baselines", "names", "method", "published", "searched_on", "swept", "trainer")
GROUPS = ("experiment", "data", "split", "scheme", "model", "decision")


def in_effect(settings: Mapping[str, Any], simulated: bool) -> dict[str, Any]:
    """Those of the data, the evaluation and the primary method."""
    kept = {key: value for key, value in settings.items() if key not in NO_PARAMETERS}
    data, model = settings.get("data", {}), settings.get("model")
    idle = [*OF_SIMULATION * (not simulated), *OF_DOWNLOAD * (data.get("source") != "published")]
    kept["data"] = {key: value for key, value in data.items() if key not in idle}
    kept["choices"] = {k: v for k, v in settings.get("choices", {}).items() if k in GROUPS}
    if isinstance(model, Mapping):  # and not the path of a saved one
        kept["trainer"] = {k: v for k, v in settings["trainer"].items() if model.get(k) == v}
        if "dropout" not in model:
            kept.pop("mc_dropout", None)
    return kept


def of_baselines(settings: Mapping[str, Any], methods: Collection[str]) -> dict[str, str]:
    """One parameter for each that ran."""
    baselines = (settings.get("baselines") or {}).items()
    return {name: json.dumps(each) for name, each in baselines if name in methods}
