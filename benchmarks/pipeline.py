"""Whole commands: all of sca2_mcde against the same study written plainly, and start-up times."""

import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.process import neurodx, real_gait
from benchmarks.timing import Comparison, seconds, table
from neurodx.data.sca2 import Sca2Reader
from neurodx.evaluation.results import Results
from neurodx.evaluation.splits import HoldOut
from neurodx.reporting.report import write_report

REPEATS, PASSES, TIMED_PASSES = 10, 500, 25


def plain_repeat():
    """Seconds for one repeat with no tracking or report. Its passes are timed on a few."""
    from benchmarks.plain import PlainClassifier

    cohort = Sca2Reader().simulate()
    (fold,) = HoldOut(validation=0.4).folds(cohort.labels, 0, 1)
    train, unseen = cohort.take(fold.parts == "train"), cohort.take(fold.parts != "train")
    X, y = train.values, train.labels[train.owners].astype(str)
    start = time.perf_counter()
    network = PlainClassifier().fit(X, y)
    make_pipeline(StandardScaler(), SVC()).fit(X, y).predict(unseen.values)
    mean = network.predict_passes(unseen.values, 1, dropout=False)[0]
    features = np.array([_features(rows) for rows in np.split(mean, unseen.starts[1:])])
    tutors = fold.parts[fold.parts != "train"] == "validation"
    for seed in range(100):
        tree = DecisionTreeClassifier(random_state=seed)
        tree.fit(features[tutors], unseen.labels[tutors]).predict(features[~tutors])
    rest = time.perf_counter() - start
    passes = min(
        seconds(lambda size=size: network.predict_passes(unseen.values, TIMED_PASSES, size))
        for size in (32, 64, 256)
    )
    return rest + passes * PASSES / TIMED_PASSES


def _features(rows):
    groups = [rows[rows.argmax(axis=1) == number] for number in range(3)]
    return np.concatenate([[len(g), *g.mean(0), *g.std(0)] if len(g) else [0] * 7 for g in groups])


def whole_study(folder):
    """The recording is timed apart, as a new process that makes a new store: an upper bound."""
    settings = ["+experiment=sca2_mcde", "trainer.accelerator=cpu", "output_dir=study"]
    whole = neurodx(folder, "train", *settings).seconds
    (folder / "again").mkdir()
    results = Results.read(folder / "study")
    drawing = seconds(lambda: write_report(results, folder / "again"))
    logging = neurodx(folder / "again", "log", f"output_dir={folder / 'study'}").seconds
    share = (drawing + logging) / whole
    return [
        Comparison(
            "All of sca2_mcde, 10 repeats, CPU, whole process",
            [whole],
            [REPEATS * plain_repeat()],
            "ten times one plain repeat",
            "6×",
            f"the baseline's passes are {TIMED_PASSES}, scaled",
        ),
        Comparison(
            "Its tracking, figures and report",
            [drawing + logging],
            target="under 10%",
            note=f"{share:.1%} of the run",
        ),
    ]


def commands(folder):
    def times(*arguments, rounds=3, new=False, **options):
        places = [tempfile.mkdtemp(dir=folder) if new else folder for _ in range(rounds)]
        return [neurodx(place, *arguments, **options).seconds for place in places]

    sound, paper = (("train", f"+experiment=gait_psmerge{e}", real_gait()) for e in ("", "_paper"))
    return [
        Comparison("neurodx --help", times("--help", rounds=5), target="0.5 s"),
        Comparison("A config error", times("train", "sed=1", rounds=5, status=1), target="1.5 s"),
        Comparison("gait_psmerge, real data, new store", times(*sound, new=True), target="15 s"),
        Comparison("gait_psmerge, real data, used store", times(*sound), target="15 s"),
        Comparison("gait_psmerge_paper, real data", times(*paper), target="60 s"),
    ]


def measure() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        return [*whole_study(Path(folder)), *commands(Path(folder))]


if __name__ == "__main__":
    print(table(measure()))
