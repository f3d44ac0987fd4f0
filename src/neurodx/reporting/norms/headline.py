"""The main answer for norms in plain words, and the methods paragraph."""

from collections.abc import Iterator

from neurodx.normative.answers import UNUSUAL
from neurodx.reporting import measures
from neurodx.reporting.methods import validation
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable
from neurodx.text.classes import CONTROLS
from neurodx.text.wording import counted, joined, shortened

MAIN = "auc"
METRICS = ("auc", "flagged", "false_alarms")


def table(run: Reading) -> TextTable:
    return measures.by_method(run, METRICS)


def answer(run: Reading) -> str:
    scores, people = run.estimates(run.headline_task, run.primary), run.answers.query("repeat == 0")
    kind = "simulated control" if run.summary["simulated"] else "control"
    who = "of another cohort" if run.external else "kept out of training"
    if _too_few(run) and "auc" in scores:  # A share of 0% would read as a failure.
        return (
            f"The norms rank a patient as more unusual than a {kind} {who} in "
            f"{scores['auc'].share(0)} of such pairs."
        )
    parts = []
    if "flagged" in scores:
        patients = (~people["control"] & people["label"].fillna("").ne("")).sum()
        parts.append(f"{scores['flagged'].share(0)} of {counted(patients, 'patient')}")
    if "false_alarms" in scores:
        controls = counted(people["control"].sum(), kind)
        parts.append(f"{scores['false_alarms'].share(0)} of {controls} {who}")
    return f"At p ≤ {UNUSUAL}, the norms call unusual {', and '.join(parts) or 'nobody known'}."


def _too_few(run: Reading) -> bool:
    return (run.summary["fewest_controls"] + 1) * UNUSUAL < 1


def compared(run: Reading) -> list[str]:
    return list(METRICS)


def remarks(run: Reading) -> Iterator[str]:
    summary, classes = run.summary, run.by_class("classes")
    if len(areas := {label: own["auc"] for label, own in classes.items() if "auc" in own}) > 1:
        worst = min(areas, key=areas.__getitem__)
        yield (
            f"The class that stands out least from the controls is {shortened(worst)}, with an "
            f"AUC of {areas[worst].text('auc')}."
        )
    if (control := summary["control"]) and not CONTROLS.fullmatch(control):
        yield f"The class {shortened(control)} is taken for the controls."
    adjusted = joined(summary["adjusted_for"]) if summary["adjusted_for"] else "neither age nor sex"
    yield (
        f"The norms allow for {adjusted}. Their {summary['controls']:,} controls allow no p-value "
        f"below {summary['smallest_p']:.2g}."
    )
    if _too_few(run):
        yield (
            f"With {summary['fewest_controls']} controls in training, nobody can reach "
            f"p ≤ {UNUSUAL}: that takes {1 / UNUSUAL - 1:.0f}. The deviations still rank people."
        )
    if share := run.estimates(run.headline_task, run.primary)["undecided"].value:
        yield f"It gave no deviation for {percent(share)} of the subjects. They count as typical."
    if test := summary.get("permutation_test"):
        yield (
            f"With labels shuffled {test['permutations']:,} times, the first repeat's AUC is "
            f"{test['shuffled_mean']:.2f} on average, against {test['auc']:.2f} with the true ones "
            f"(p = {test['p_value']:.2g})."
        )


def paragraph(run: Reading) -> str:
    summary = run.summary
    adjusted = f", by regression on {joined(names)}" if (names := summary["adjusted_for"]) else ""
    kind = "simulated control" if summary["simulated"] else "control"
    sentences = [
        f"We made norms from {counted(summary['controls'], kind)} in neurodx {summary['neurodx']}, "
        f"and turned each measure into a z-score{adjusted}.",
        *summary["data"].get("steps", ()),
        "A person's deviation was the larger of two distances, each in SDs of the controls' own: "
        "the root mean square of the z-scores, and their Mahalanobis distance with correlations "
        "shrunk by half.",
        "Its p-value was its rank among the controls, each left out in turn.",
        *validation(summary),
        summary["intervals"]["sentence"],
    ]
    return " ".join(sentences)
