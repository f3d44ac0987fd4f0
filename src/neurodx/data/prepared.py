"""A cohort that has been read and cleaned, as one Parquet file: what DVC's stages hand on."""

import json
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo, is_zipfile

import numpy as np
import pandas as pd

from neurodx.data.cohort import AsRecorded, Cohort, Recordings, Repairs
from neurodx.data.columns import Use
from neurodx.data.joining import joined
from neurodx.errors import UserError
from neurodx.text.identity import differences
from neurodx.text.wording import listed

SUFFIX = ".cohort"
_GAITPDB_CLASSES = {"Co": "control", "Pt": "pd"}  # which 0.2.0 had in place of a naming


def write(cohort: Cohort, settings: dict[str, Any], path: Path) -> None:
    """A combined cohort is a zip file of its parts."""
    if not cohort.parts:
        return _write(cohort, settings, path)
    with ZipFile(path, "w") as archive:
        for name, part in cohort.parts.items():
            stored = BytesIO()
            _write(part, settings, stored)
            archive.writestr(ZipInfo(name), stored.getvalue())  # with no time, for DVC's hash


def read(path: Path, settings: dict[str, Any], defaults: dict[str, Any]) -> Cohort:
    """The settings must be those it was made with: the saved model cleans new people by them.

    A setting that readers gained after the file was made stood at its default.
    """
    if not is_zipfile(path):
        return _read(path, path, settings, defaults)
    with ZipFile(path) as archive:
        files = {name: BytesIO(archive.read(name)) for name in archive.namelist()}
    return joined({name: _read(each, path, settings, defaults) for name, each in files.items()})


def _write(cohort: Cohort, settings: dict[str, Any], file: Path | BytesIO) -> None:
    if cohort.long:
        raise UserError(
            "These recordings are too long to be held in one prepared file. "
            "Train on their folder, with neurodx train."
        )
    stored = {field.name: getattr(cohort, field.name) for field in fields(cohort) if field.init}
    del stored["reader"], stored["long"], stored["parts"]
    table = pd.DataFrame(stored.pop("values"), columns=cohort.features)
    if cohort.recordings is not None:
        stored["recordings"] = _stored_recordings(cohort.recordings)
    covariates = stored.pop("covariates").to_dict("split")
    stored["described"] = stored["described"].to_dict("split")
    described = {"cohort": stored, "covariates": covariates, "settings": settings}
    table.attrs["neurodx"] = json.dumps(described, default=np.ndarray.tolist)
    table.to_parquet(file)


def _read(
    file: Path | BytesIO, path: Path, settings: dict[str, Any], defaults: dict[str, Any]
) -> Cohort:
    try:
        table = pd.read_parquet(file)
        described = json.loads(table.attrs["neurodx"])
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is no prepared cohort. Run neurodx prepare again.") from error
    then = json.loads(json.dumps(defaults)) | described["settings"]
    if "naming" not in described["settings"] and then.get("classes") == _GAITPDB_CLASSES:
        then |= {"naming": settings["naming"], "classes": settings["classes"] and then["classes"]}
    if settings.get("where") == described["cohort"].get("where"):  # as a model of it keeps it
        then["where"] = settings.get("where")
    if changed := [f"data.{name}" for name in differences(then, settings)]:
        raise UserError(
            f"{path} was prepared with other settings ({listed(changed)}). "
            "Prepare it again with these, or give the original files."
        )
    return Cohort(
        **{name: _restored(name, stored) for name, stored in described["cohort"].items()},
        values=np.ascontiguousarray(table.to_numpy(copy=True)),
        covariates=pd.DataFrame(**described["covariates"]),
    )


def _stored_recordings(recordings: Recordings) -> list[Any]:
    when, covariates = recordings.when, recordings.covariates
    return [
        recordings.names,
        recordings.owners,
        recordings.counts,
        recordings.scores,
        None if when is None else [when.astype(np.int64), when.dtype.name],
        recordings.modalities,
        None if covariates is None else covariates.to_dict("list"),
    ]


def _restored_recordings(
    names: list[str],
    owners: list[int],
    counts: list[int],
    scores: list[float] | None = None,
    when: tuple[list[int], str] | None = None,
    modalities: list[str] | None = None,
    covariates: dict[str, list[Any]] | None = None,
) -> Recordings:
    return Recordings(
        np.array(names, dtype=object),
        np.array(owners),
        np.array(counts),
        None if scores is None else np.array(scores, dtype=np.float64),
        None if when is None else np.array(when[0], dtype=np.int64).view(when[1]),
        None if modalities is None else np.array(modalities, dtype=object),
        None if covariates is None else pd.DataFrame(covariates),
    )


def _restored(name: str, stored: Any) -> Any:
    """A field of the cohort, from its form in JSON."""
    match name, stored:
        case "subjects" | "labels" | "groups" | "stratified_by", list():
            return np.array(stored, dtype=object)
        case "described", _:
            return pd.DataFrame(**stored)
        case "counts", _:
            return np.array(stored)
        case "recordings", list():
            return _restored_recordings(*stored)
        case "saccades", list():
            return tuple(np.array(each, dtype=float) for each in stored)
        case "uses", _:
            return {column: Use(*use) for column, use in stored.items()}
        case "as_recorded", list():
            return tuple(AsRecorded(*each) for each in stored)
        case "repairs", _:
            return {who: Repairs(tuple(said), *rest) for who, (said, *rest) in stored.items()}
    return tuple(stored) if isinstance(stored, list) else stored
