"""`make bench`: every benchmark, or those named, as one table. Raw figures go to results/.

best, predict and severity_speed also take some of their rows, as in best:gaitndd,heartbeats.
"""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

from benchmarks import (
    accuracy,
    broken,
    gait,
    intervals,
    measure_rates,
    modalities,
    norm_rates,
    norms,
    other_folds,
    severity,
    severity_intervals,
    validation,
    verdict,
)
from benchmarks.timing import measured, table

SPEEDS = (
    "network",
    "pipeline",
    "best",
    "predict",
    "psmerge",
    "tables",
    "saccades",
    "strides",
    "pruning",
    "growth",
    "measures",
    "severity_speed",
)
SCORES = {
    "accuracy": accuracy,
    "other_folds": other_folds,
    "gait": gait,
    "validation": validation,
    "severity": severity,
    "norms": norms,
    "modalities": modalities,
}
RATES = {
    "intervals": intervals,
    "measure_rates": measure_rates,
    "verdict": verdict,
    "broken": broken,
    "norm_rates": norm_rates,
    "severity_intervals": severity_intervals,
}
RESULTS = Path(__file__).with_name("results")


def hardware():
    ask = "import torch; print(torch.cuda.get_device_name() if torch.cuda.is_available() else '')"
    gpu = subprocess.check_output([sys.executable, "-c", ask], text=True).strip()
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    cpu = f"{os.cpu_count()} cores of {models[0] if models else platform.processor()}"
    software = f"Python {platform.python_version()}, PyTorch {version('torch')}"
    return f"{cpu}, {gpu or 'no GPU'}; {software}"


def main(names):
    machine, comparisons, tables = hardware(), [], []
    for asked in names:
        print(f"Measuring {asked} …", file=sys.stderr)
        name, *parts = re.split("[:,]", asked)
        file = RESULTS / f"{name}.json"
        if name in SCORES:
            with tempfile.TemporaryDirectory() as folder:
                figures = SCORES[name].measure(folder)
            tables.append(SCORES[name].table(figures))
        elif name in RATES:
            tables.append(RATES[name].table(figures := RATES[name].measure()))
        else:  # In a process of its own, so that none finds what another has loaded or left.
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                found = process.submit(measured, name, parts).result()
            comparisons += found
            others = json.loads(file.read_bytes())["figures"] if parts and file.exists() else []
            figures = list({each["work"]: each for each in [*others, *map(asdict, found)]}.values())
        text = json.dumps({"hardware": machine, "figures": figures}, indent=1, ensure_ascii=False)
        file.write_text(text + "\n", encoding="utf-8")
    print(machine, *[table(comparisons)] * bool(comparisons), *tables, sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1:] or [*SPEEDS, *SCORES, *RATES])
