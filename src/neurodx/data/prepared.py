"""A cohort that has been read and cleaned, as one Parquet file: what DVC's stages hand on."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.errors import UserError, listed

SUFFIX = ".cohort"


def write(cohort: Cohort, settings: dict[str, Any], path: Path) -> None:
    facts = {field.name: getattr(cohort, field.name) for field in fields(cohort)}
    del facts["reader"]
    table = pd.DataFrame(facts.pop("values"), columns=cohort.features)
    covariates = facts.pop("covariates").to_dict("split")
    described = {"cohort": facts, "covariates": covariates, "settings": settings}
    table.attrs["neurodx"] = json.dumps(described, default=np.ndarray.tolist)
    table.to_parquet(path)


def read(path: Path, settings: dict[str, Any]) -> Cohort:
    """The settings must be those it was made with: the saved model cleans new people by them."""
    try:
        table = pd.read_parquet(path)
        described = json.loads(table.attrs["neurodx"])
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is no prepared cohort. Run neurodx prepare again.") from error
    then, now = described["settings"], json.loads(json.dumps(settings))
    if changed := [f"data.{key}" for key in then | now if then.get(key) != now.get(key)]:
        raise UserError(
            f"{path} was prepared with other settings ({listed(changed)}). "
            "Prepare it again with these, or give the original files."
        )
    facts: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in described["cohort"].items()
    }
    facts |= {name: np.array(facts[name], dtype=object) for name in ("subjects", "labels")}
    facts["counts"] = np.array(facts["counts"])
    return Cohort(
        **facts,
        values=np.ascontiguousarray(table.to_numpy(copy=True)),
        covariates=pd.DataFrame(**described["covariates"]),
    )
