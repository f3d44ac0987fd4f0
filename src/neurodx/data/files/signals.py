"""EDF, BDF and WFDB recordings, as a table with a column for each channel."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurodx.data.files.clock import resampled
from neurodx.data.files.formats import EDF, WFDB, decoding, refuse_cells, suffix_of
from neurodx.data.files.names import key, tidy
from neurodx.data.files.tables import Table
from neurodx.errors import UserError
from neurodx.text.wording import listed


class Channel(NamedTuple):
    name: str
    unit: str
    rate: float
    values: np.ndarray


def is_signal(path: Path) -> bool:
    return suffix_of(path) in (*EDF, *WFDB)


def signal_table(path: Path) -> Table:
    """Slower channels are brought to the rate of the fastest."""
    channels, remarks = _edf(path) if suffix_of(path) in EDF else (_wfdb(path), [])
    if not channels or not len(channels[0].values):
        raise UserError(f"{path}: holds no signal. Move it out of the folder, or use data.skip.")
    rate, samples = max((each.rate, len(each.values)) for each in channels)
    refuse_cells(samples * len(channels), path)
    values = np.full((len(channels), samples), np.nan)
    for row, channel in zip(values, channels, strict=True):
        at_rate = resampled(channel.values, channel.rate, rate)[:samples]
        row[: len(at_rate)] = at_rate
    if slower := [each.name for each in channels if each.rate < rate]:
        remarks.append(f"Brought the slower channels {listed(slower)} to {rate:g} Hz.")
    names = _distinct([tidy(each.name) for each in channels])
    cells = pd.DataFrame(values.T, pd.RangeIndex(1, samples + 1), names, copy=False)
    units = {name: channel.unit for name, channel in zip(names, channels, strict=True)}
    return Table(cells, rate, units, notes=tuple(remarks))


def signal_files(header: Path) -> list[Path]:
    """The files that a WFDB header names, and that are read with it."""
    lines = header.read_text("latin-1").splitlines()
    specified = [line.split()[0] for line in lines if re.match(r"\s*[^#\s]", line)]
    in_segments = "/" in "".join(specified[:1])  # each has a header and files of its own
    suffix = ".hea" if in_segments else ""
    return [header.parent / f"{name}{suffix}" for name in specified[1:]]


def _edf(path: Path) -> tuple[list[Channel], list[str]]:
    with decoding(path, "EDF") as warned:
        with path.open("rb") as file:
            start = file.read(11)
        if start == b"SR_RESEARCH":
            raise UserError(
                f"{path}: an EyeLink file, and not the European Data Format. "
                "Convert it with edf2asc, and use data=eye_traces."
            )
        import edfio

        biosemi = start.startswith(b"\xff")
        refuse_cells(path.stat().st_size // (3 if biosemi else 2), path)
        read = edfio.read_bdf if biosemi else edfio.read_edf
        recording = read(path, header_encoding="latin-1")
        channels = [
            Channel(each.label, each.physical_dimension, each.sampling_frequency, each.data)
            for each in recording.signals
            if not (biosemi and each.label == "Status")  # trigger codes
        ]
        paused = not recording.is_continuous
    remarks = [f"{path.name}: {' '.join(str(each.message).split())}" for each in warned]
    if paused:
        remarks.append(f"{path.name} has pauses: its parts are joined.")
    return channels, remarks


def _wfdb(path: Path) -> list[Channel]:
    with decoding(path, "WFDB"):
        import wfdb

        record = wfdb.read_record(path.resolve(), layout="uniform")
    described = zip(record.metadata.signals, record.signals.values.T, strict=True)
    rate = float(record.metadata.fs)
    return [Channel(each.name or "", each.units or "", rate, values) for each, values in described]


def _distinct(names: list[str]) -> list[str]:
    """A channel with no name, or with an earlier one's, is told by its place."""
    keys = list(map(key, names))
    return [
        name if name and keys.index(keys[at]) == at else f"{name or 'channel'} {at + 1}"
        for at, name in enumerate(names)
    ]
