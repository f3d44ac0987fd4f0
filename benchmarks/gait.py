"""The gait table of docs/results.md: each method on the real gait data, 5 folds × 10 repeats.

python -m benchmarks.gait [FOLDER]    keeps the runs there, and reuses those that it finds
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.process import neurodx, real_gait

RUNS = {
    "gait_best": [],
    "gait_psmerge": [],
    "gait_mcde": [],
}


def measure(folder):
    rows = []
    for experiment, settings in RUNS.items():
        summary, taken = Path(folder, experiment, "metrics.json"), None
        if not summary.exists():
            protocol = [real_gait(), "split=kfold", "repeats=10", f"output_dir={experiment}"]
            taken = neurodx(folder, "train", f"+experiment={experiment}", *settings, *protocol)
        scores = json.loads(summary.read_text())["scores"]
        for method, four in scores["multiclass"].items():
            binary = scores.get("binary_mean", {}).get(method)
            run = {"experiment": experiment, "method": method, "seconds": taken and taken.seconds}
            rows.append(run | {"multiclass": four, "binary_mean": binary})
    return rows


def table(rows):
    def balanced(scores):
        ends = [100 * scores[f"balanced_accuracy{end}"] for end in ("", "_low", "_high")]
        return "{:.1f} ({:.0f}–{:.0f})".format(*ends)

    lines = ["Experiment | Method | Four classes | Ten binary tasks | Coverage | Set size | Run"]
    lines.append(" | ".join(["---"] * 7))
    for row in rows:
        four, binary = row["multiclass"], row["binary_mean"]
        cells = [f"`{row['experiment']}`", f"`{row['method']}`", balanced(four)]
        cells += [balanced(binary) if binary else "", f"{100 * four['coverage']:.1f}"]
        cells += [f"{four['set_size']:.1f}", f"{row['seconds']:.0f} s" if row["seconds"] else ""]
        lines.append(" | ".join(cells))
    return "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(table(measure(sys.argv[1] if len(sys.argv) > 1 else scratch)))
