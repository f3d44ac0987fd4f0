"""For authors: a methods paragraph, and each item of TRIPOD+AI (Collins et al., BMJ 2024)."""

from collections.abc import Iterator

from neurodx.reporting.blocks import Block, Details, Note
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable

METHODS, YOU, BOTH = "the methods paragraph", "you", "the methods paragraph, and you"
EXTERNAL = "the methods paragraph of an external validation"
# The items, their topic, and who supplies it: the author, the paragraph, or tables of the run.
ITEMS = [
    ("1, 2", "Title and abstract", YOU),
    ("3a–c, 4", "Context, intended use, known inequalities, and aims", YOU),
    ("5a, 5b", "Where the data came from, and when", YOU),
    ("6a–c", "Setting, eligibility and treatment", YOU),
    ("7", "Preparing and checking the data", BOTH),
    ("8a–c", "How the truth was established, by whom, and whether blind", YOU),
    ("9a–c", "Why these measures; the devices, protocol and assessors", YOU),
    ("10", "Why this number of people", YOU),
    ("11", "Missing values, and why they arose", BOTH),
    ("12a–c", "Splits, the model, its tuning, and all else that was tried", BOTH),
    ("12d, 23b", "Differences between sites", "groups"),
    ("12e", "Measures of performance", METHODS),
    ("12f, 24", "Any updating of the model", EXTERNAL),
    ("12g", "How the answers were computed", EXTERNAL),
    ("13", "Why classes were weighted, if they were", YOU),
    ("14", "What was done for fairness", YOU),
    ("15", "The model's output and its threshold", METHODS),
    ("16", "How setting and eligibility differ between training and test", YOU),
    ("17", "Ethics and consent", YOU),
    ("18a–f", "Funding, interests, protocol, registration, data and code", YOU),
    ("19", "Involvement of patients and the public", YOU),
    ("20a", "The flow of participants", "flow"),
    ("20b", "Their characteristics", "participants"),
    ("20c", "Their measures beside the training cohort's", "shift"),
    ("21", "The numbers in each analysis", "split"),
    ("22", "The saved model, and its terms of use", YOU),
    ("23a", "Performance, with intervals", "scores"),
    ("23a", "The same in subgroups", "subgroups"),
    ("25, 26", "Interpretation and limits", YOU),
    ("27a–c", "Poor input in practice, the skill that it takes, and next steps", YOU),
]
LACKING = {
    "groups": "you (give data.group, if there are several)",
    "subgroups": "you (give data.covariates)",
    "shift": "neurodx evaluate, on another cohort",
}


def for_authors(run: Reading, paragraph: str) -> Iterator[Block]:
    yield paragraph
    yield Note("This methods paragraph is written from the run's own settings.")
    rows = [[items, topic, _source(run, source)] for items, topic, source in ITEMS]
    note = "A journal will ask for the full checklist, and for a diagnostic test for STARD's too."
    table = TextTable(["Item", "Topic", "Supplied by"], rows, words=3, note=note)
    yield Details([table], "TRIPOD+AI, item by item")


def _source(run: Reading, source: str) -> str:
    if source == EXTERNAL:
        return METHODS if run.external else LACKING["shift"]
    if source in (METHODS, YOU, BOTH):
        return source
    return f"this report, and {source}.csv" if len(run.rows(source)) else LACKING.get(source, YOU)
