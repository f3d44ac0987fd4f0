"""For authors: a methods paragraph, and what the reporting guidelines still ask of them."""

from collections.abc import Iterator

from neurodx.reporting.blocks import Block, Bullets, Group, Note
from neurodx.reporting.reading import Reading

# A topic of TRIPOD+AI or STARD, the table that covers it, and what to say where there is none.
TOPICS = [
    ("The method, its validation and the statistics", "scores", ""),
    ("Who took part, by class", "participants", ""),
    ("The flow of participants, and undecided answers", "flow", ""),
    ("Answers against the truth, and accuracy with intervals", "scores", ""),
    ("Calibration", "calibration", ""),
    ("Clinical usefulness, as a decision curve", "decision_curve", "set positive"),
    ("Accuracy in subgroups, such as by age and sex", "subgroups", "give data.covariates"),
    ("Differences between sites", "groups", "give data.group, if there are several"),
]
OF_CLASSES = ("calibration", "decision_curve")
FROM_THE_AUTHOR = [
    "The intended use, and its place in the path of care",
    "Setting, dates, recruitment, and who was eligible",
    "How the true diagnosis was made, when, and whether blind to the recordings",
    "Devices and protocol, treatment at the time, disease severity, and any harm",
    "Why this number of people, and how missing values arose",
    "Every other method or setting that was tried on these people",
    "Ethics, consent, registration, funding, conflicts of interest, and patients' involvement",
    "Where the data, the code and the model can be had",
    "Limits, fairness, and how far the result carries over to other people",
]


def for_authors(run: Reading, paragraph: str) -> Iterator[Block]:
    yield paragraph
    yield Note("This methods paragraph is written from the run's own settings.")
    covered, missing = [], []
    for topic, table, remedy in TOPICS:
        if table in OF_CLASSES and run.summary["target"] != "class":
            continue
        rows = run.rows(table)
        if len(rows[rows["task"] == run.tasks[0]] if "task" in rows else rows):
            covered.append(topic)
        else:
            missing.append(topic + f" ({remedy})" * bool(remedy))
    if run.external:
        covered.append("Validation in another cohort, and how its measures differ")
    else:
        missing.append("Validation in another cohort (neurodx evaluate)")
    yield Group(
        [
            Bullets("TRIPOD+AI and STARD: this report covers", covered),
            Bullets("You must supply", [*FROM_THE_AUTHOR, *missing]),
        ]
    )
    yield Note("These are the guidelines' main topics. A journal will ask for its full checklist.")
