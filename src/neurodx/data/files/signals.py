"""EDF, BDF and WFDB recordings, as a table with a column for each channel."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from neurodx.data.files.channels import Channel, Part, at_one_rate
from neurodx.data.files.clock import LONGEST_PAUSE
from neurodx.data.files.formats import EDF, WFDB, decoding, refuse_cells, suffix_of
from neurodx.data.files.names import key, tidy
from neurodx.data.files.tables import Table
from neurodx.data.files.vendors import EVENTS
from neurodx.errors import UserError
from neurodx.text.wording import counted

if TYPE_CHECKING:
    import edfio

MOST_CODES = 256  # a trigger port has eight lines


def is_signal(path: Path) -> bool:
    return suffix_of(path) in (*EDF, *WFDB)


def signal_table(path: Path) -> Table:
    channels, parts, remarks = _edf(path) if suffix_of(path) in EDF else (_wfdb(path), [], [])
    if not channels or not len(channels[0].values):
        raise UserError(f"{path}: holds no signal. Move it out of the folder, or use data.skip.")
    names = _distinct([tidy(each.name) for each in channels])
    channels = [each._replace(name=name) for each, name in zip(channels, names, strict=True)]
    if len(parts) > 1:
        remarks.append(f"{path.name} has {counted(len(parts) - 1, 'pause')}, taken as gaps.")
    have_units = any(each.unit for each in channels)
    codes = {each.name: EVENTS for each in channels if have_units and _holds_codes(each)}
    return replace(at_one_rate(channels, path, parts), unmeasured=codes).with_notes(remarks)


def _holds_codes(channel: Channel) -> bool:
    """It has no unit, where others have one, and it rests at a few levels between its jumps."""
    if channel.unit.casefold() not in ("", "boolean", "nu"):  # WFDB's "no unit"
        return False
    rests = np.mean(np.diff(channel.values, prepend=channel.values[:1]) == 0) > 0.9
    return bool(rests) and len(pd.unique(channel.values)) <= MOST_CODES


def signal_files(header: Path) -> list[Path]:
    """The files that a WFDB header names, and that are read with it."""
    lines = header.read_text("latin-1").splitlines()
    specified = [line.split()[0] for line in lines if re.match(r"\s*[^#\s]", line)]
    in_segments = "/" in "".join(specified[:1])  # each has a header and files of its own
    suffix = ".hea" if in_segments else ""
    return [header.parent / f"{name}{suffix}" for name in specified[1:]]


def _edf(path: Path) -> tuple[list[Channel], list[Part], list[str]]:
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
        ]
        parts = [] if recording.is_continuous else _parts(recording, path, 3 if biosemi else 2)
    remarks = [f"{path.name}: {' '.join(str(each.message).split())}" for each in warned]
    return channels, parts, remarks


def _parts(recording: "edfio.Edf | edfio.Bdf", path: Path, sample_bytes: int) -> list[Part]:
    """edfio does not tell when each record began. EDF+ has it open the first annotations."""
    raw = np.memmap(path, np.uint8, mode="r")
    header = raw[256 : recording.bytes_in_header_record].tobytes()
    count = len(header) // 256
    labels = [label.strip() for label in np.frombuffer(header, "S16", count)]
    sizes = np.frombuffer(header, "S8", count, offset=216 * count).astype(int) * sample_bytes
    at = [label.endswith(b"DF Annotations") for label in labels].index(True)
    records, duration = recording.num_data_records, recording.data_record_duration
    body = raw[recording.bytes_in_header_record :][: records * sizes.sum()].reshape(records, -1)
    texts = body[:, sizes[:at].sum() : sizes[: at + 1].sum()]
    onsets = [float(text.tobytes().partition(b"\x14")[0]) for text in texts]
    pauses = (np.diff(onsets, prepend=onsets[0]) - duration).round(4).clip(0, LONGEST_PAUSE)
    edges, paused = [0, *np.flatnonzero(pauses), records], pauses.cumsum()
    return [Part(at * duration, end * duration, paused[at]) for at, end in pairwise(edges)]


def _wfdb(path: Path) -> list[Channel]:
    """The uniform layout would average a fast channel's samples within each frame."""
    with decoding(path, "WFDB"):
        import wfdb

        record = wfdb.read_record(path.resolve(), layout="expanded")
    signals, frames = record.signals, float(record.metadata.fs)
    described = zip(record.metadata.signals, signals.samples_per_frame, signals.values, strict=True)
    return [
        Channel(each.name or "", each.units or "", frames * samples, np.asarray(values))
        for each, samples, values in described
    ]


def _distinct(names: list[str]) -> list[str]:
    """A channel with no name, or with an earlier one's, is told by its place."""
    keys = list(map(key, names))
    return [
        name if name and keys.index(keys[at]) == at else f"{name or 'channel'} {at + 1}"
        for at, name in enumerate(names)
    ]
