"""Files and environments for the peers, whose libraries hold NumPy and pandas back."""

import subprocess
import sys
from hashlib import sha256
from os import environ
from pathlib import Path

import pandas as pd

from neurodx.evaluation.splits import KFold
from neurodx.splitter import TEST

SCRIPT = Path(__file__).with_name("peers.py")
ENVIRONMENTS = Path(environ.get("NEURODX_PEERS", SCRIPT.parents[1] / ".venv" / "peers"))
LIBRARIES = {
    "aeon": ["aeon", "pycatch22"],
    "autogluon": ["autogluon.tabular[lightgbm]"],
    # Apart, for aeon imports PyTorch wherever it finds it, which would slow the other scripts.
    "hydra": ["aeon", "torch", "--constraint", SCRIPT.parents[1] / "constraints.txt"],
}


def write_files(cohort, folder, repeats, seed=0):
    """The cohort as a table, and who is tested in each of the folds that neurodx deals."""
    table = pd.DataFrame(cohort.values, columns=cohort.features)
    table.insert(0, "subject", cohort.subjects[cohort.owners])
    table.insert(1, "label", cohort.labels[cohort.owners])
    if cohort.recordings is not None:
        table.insert(2, "recording", cohort.recordings.names.repeat(cohort.recordings.counts))
    files = Path(folder, f"{cohort.name}.csv"), Path(folder, f"{cohort.name} folds.csv")
    table.to_csv(files[0], index=False)
    _tested(cohort, repeats, seed).to_csv(files[1], index=False)
    return files


def fingerprint(cohort, repeats, seed):
    """A peer's stored score holds only while its cohort and its folds are the same."""
    people = cohort.subjects.tolist(), cohort.labels.tolist(), cohort.apart().counts.tolist()
    text = f"{people}{_tested(cohort, repeats, seed).to_numpy().tolist()}"
    return sha256(text.encode() + cohort.values.astype("<f4").tobytes()).hexdigest()[:12]


def _tested(cohort, repeats, seed):
    tested = [
        (fold.repeat, fold.number, subject)
        for fold in KFold(k=5).folds(cohort.labels, seed, repeats)
        for subject in cohort.subjects[fold.parts == TEST]
    ]
    return pd.DataFrame(tested, columns=["repeat", "fold", "subject"])


def command(method, files, answers, *flags):
    python = _python(method.lower() if method.lower() in LIBRARIES else "aeon")
    return [python, "-P", SCRIPT, method, *files, answers, *flags]


def _python(name):
    """Of an environment that is made when first needed."""
    folder = ENVIRONMENTS / name
    python, ready = folder / "bin" / "python", folder / ".installed"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *LIBRARIES[name]], check=True)
        ready.touch()
    return python
