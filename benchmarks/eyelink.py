"""How many of the saccades that EyeLink marks are kept: `python -m benchmarks.eyelink FOLDER`.

The folder holds ASC files. Each is read as it is, and again cut into short trials around its
saccades, as a task that ends when the eye arrives would have recorded them.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from neurodx.data.eyes.exports.eyelink import asc_table
from neurodx.data.files.clock import LONGEST_PAUSE
from neurodx.data.traces import TraceReader

SMALLEST = 0.5  # degrees
BEFORE, AFTER, BETWEEN = 700, 80, 100  # milliseconds of a short trial, and from one to the next


def marked(lines):
    """Start, end and amplitude of each saccade, in either eye. A blink is also marked as one."""

    def events(kind, *fields):
        rows = (line.split() for line in lines if line.startswith(kind))
        found = [[float(row[at]) for at in fields] for row in rows if "." not in row]
        return np.array(found).reshape(-1, len(fields))

    saccades, blinks = events("ESACC", 2, 3, 9), events("EBLINK", 2, 3)
    return saccades[~overlaps(saccades, blinks).any(axis=1)]


def overlaps(first, second):
    return (first[:, :1] <= second[:, 1]) & (first[:, 1:2] >= second[:, 0])


def stamps_in(lines):
    return np.array([float(line.split()[0]) if line[:1].isdigit() else np.nan for line in lines])


def in_short_trials(lines):
    """The samples of the trials, and the saccades that lie wholly within one."""
    saccades, trials = marked(lines), [(-np.inf, -np.inf)]
    for start, end, amplitude in saccades:
        if amplitude >= SMALLEST and start - BEFORE > trials[-1][1] + BETWEEN:
            trials.append((start - BEFORE, end + AFTER))
    stamps, kept = stamps_in(lines), []
    head, end = (next(line for line in lines if line.startswith(word)) for word in ("SAMP", "END"))
    for first, last in trials[1:]:
        kept += [head, *(lines[at] for at in np.flatnonzero((stamps >= first) & (stamps <= last)))]
        kept.append(end)
    firsts, lasts = np.transpose(trials)
    return kept, saccades[((saccades[:, :1] > firsts) & (saccades[:, 1:2] < lasts)).any(axis=1)]


def tally(lines, saccades):
    """Marks of 0.5° or more, and those with a window; windows, and those with a mark."""
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "trials.asc")).write_text("\n".join(lines), "latin-1")
        found = TraceReader().cut(asc_table(path), path.name)
    stamps = stamps_in(lines)
    stamps = stamps[~np.isnan(stamps)]
    seconds = np.append(0, (np.diff(stamps) / 1000).clip(max=LONGEST_PAUSE).cumsum())
    hits = overlaps(saccades, np.interp(found.details.events, seconds, stamps))
    large = saccades[:, 2] >= SMALLEST
    return large.sum(), hits[large].any(axis=1).sum(), len(found.values), hits.any(axis=0).sum()


def main(folder):
    totals = {"as recorded": np.zeros(4, int), "in short trials": np.zeros(4, int)}
    for path in sorted(Path(folder).glob("*.asc")):
        lines = path.read_text("latin-1").splitlines()
        forms = (lines, marked(lines)), in_short_trials(lines)
        for name, form in zip(totals, forms, strict=True):
            totals[name] += (counts := tally(*form))
            print(f"{path.name}, {name}: {summary(*counts)}")
    for name, counts in totals.items():
        print(f"All, {name}: {summary(*counts)}")


def summary(marks, kept, windows, confirmed):
    return (
        f"{kept} of {marks} marks kept ({kept / max(marks, 1):.0%}); "
        f"{confirmed} of {windows} saccades found have a mark ({confirmed / max(windows, 1):.0%})"
    )


if __name__ == "__main__":
    main(sys.argv[1])
