"""The main answer for a score in plain words, and the methods paragraph."""

from collections.abc import Iterator

from neurodx.reporting.estimates import Score
from neurodx.reporting.methods import applied, inputs, search, validation
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading, subjects_of
from neurodx.text.classes import control_among
from neurodx.text.wording import counted, shortened

MAIN = "mae"
METRICS = ("mae", "mae_guess", "saving", "rmse", "r2", "spearman", "icc", "kappa", "bias")


def answer(run: Reading) -> str:
    scores = run.estimates(run.headline_task, run.primary)
    people, who = subjects_of(run.summary, run.answers["subject"].nunique()), run.whom()
    saved = scores.get("saving", Score())
    return (
        f"On {people} {who}, {run.primary} estimates {shortened(run.summary['score'], 40)} with a "
        f"mean error of {scores['mae'].text('mae')}. Guessing errs by "
        f"{Score(scores['mae_guess'].value).text('mae')}"
        + (f", so it saves {saved.share()}." if saved.share() else ".")
    )


def compared(run: Reading) -> list[str]:
    return [MAIN, "saving"]


def remarks(run: Reading) -> Iterator[str]:
    scores = run.estimates(run.headline_task, run.primary)
    classes = run.by_class("within_class")
    # Controls hardly differ in a score, so guessing is all but right for them.
    control = control_among(list(classes))
    classes = {label: own for label, own in classes.items() if label != control}
    if savings := {label: own["saving"] for label, own in classes.items() if "saving" in own}:
        worst = min(savings, key=savings.__getitem__)
        which = f"Among {shortened(worst)} alone"
        if len(savings) > 1:
            which += ", the worst class of patients,"
        yield f"{which} it saves {savings[worst].share(0)} over guessing that class's median."
    if change := run.by_metric("change"):
        follows = "follows" if run.summary["follows_change"] else "does not clearly follow"
        # Without dates, they may as well be two hands as two visits.
        dated = run.summary.get("dated", True)
        what = "change within a person" if dated else "differences between a person's recordings"
        plain = "carrying the first score forward" if dated else "giving all the first one's score"
        yield f"It {follows} {what}, and saves {change['saving'].share(0)} over {plain}."
    if "mae" in (elsewhere := run.at_a_new_site):
        yield f"Expected at a new site: a mean error of {elsewhere['mae'].text('mae')}."
    if share := scores["undecided"].value:
        yield f"It gave no estimate for {percent(share)} of the recordings. They count as guessed."
    if test := run.summary.get("permutation_test"):
        yield (
            f"With scores shuffled between subjects {test['permutations']:,} times, the first "
            f"repeat saves {percent(test['shuffled_mean'])} on average, against "
            f"{percent(test['saving'])} with the true ones (p = {test['p_value']:.2g})."
        )
    if "coverage" in scores:
        yield (
            f"Intervals meant to hold the true score {percent(run.summary['coverage'], 0)} of the "
            f"time did so for {percent(scores['coverage'].value, 0)}, and were "
            f"{scores['interval_width'].text('interval_width')} wide on average."
        )


def paragraph(run: Reading) -> str:
    summary, data = run.summary, run.summary["data"]
    people = subjects_of(summary, data["subjects"])
    sentences = [
        f"We estimated {summary['score']} for each recording of {people}, from "
        f"{counted(data['segments'], data['segment'])}, in neurodx {summary['neurodx']}.",
        *data.get("steps", ()),
    ]
    for name in run.methods:
        role = "The primary method" if name == run.primary else "A comparison method"
        sentences.append(f"{role}, {name}, {applied(summary['methods_described'][name], data)}.")
    sentences += inputs(summary)
    if sweep := summary.get("sweep"):
        sentences.append(search(sweep))
    sentences += validation(summary, strata="bands of the score")
    if coverage := summary["coverage"]:
        sentences.append(
            f"Conformal intervals aimed at a coverage of {percent(coverage, 0)}, from the errors "
            "on training subjects whom the model had not seen."
        )
    sentences += [
        "The main measure was the mean absolute error, beside that of the training subjects' "
        "median. Each person weighed the same, and a withheld estimate counted as that median.",
        summary["intervals"]["sentence"],
    ]
    if "within_class" in run.tables:
        sentences.append("Each diagnostic class was also scored apart.")
    if "change" in run.tables:
        sentences.append("Change since the first recording was scored against assuming none.")
    return " ".join(sentences)
