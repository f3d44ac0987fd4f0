"""The main answer for a score in plain words, and the methods paragraph."""

from collections.abc import Iterator

from neurodx.reporting import measures
from neurodx.reporting.estimates import Score
from neurodx.reporting.methods import part_in_words, search, validation
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable
from neurodx.text.wording import counted, shortened

METRICS = ("mae", "mae_guess", "saving", "rmse", "r2", "spearman", "icc", "kappa", "bias")


def table(run: Reading) -> TextTable:
    return measures.by_method(run, METRICS)


def answer(run: Reading) -> str:
    scores = run.estimates(run.headline_task, run.primary)
    simulated = run.summary["simulated"] and not run.external.get("simulated")
    people = counted(
        run.answers["subject"].nunique(), "simulated subject" if simulated else "subject"
    )
    who = "of another cohort" if run.external else "that it was not trained on"
    if run.at_a_new_site:
        who += f", at these {run.summary['intervals']['groups']} sites"
    saved = scores.get("saving", Score())
    return (
        f"On {people} {who}, {run.primary} estimates {shortened(run.summary['score'], 40)} with a "
        f"mean error of {scores['mae'].text('mae')}. Guessing errs by "
        f"{Score(scores['mae_guess'].value).text('mae')}"
        + (f", so it saves {saved.share()}." if saved.share() else ".")
    )


def remarks(run: Reading) -> Iterator[str]:
    scores = run.estimates(run.headline_task, run.primary)
    if own := run.own_scores:
        yield f"In its own cohort, its mean error on held-out people was {own['mae'].text('mae')}."
    for label in run.classes:
        if own := run.by_metric("within_class", label=label):
            yield (
                f"Among {shortened(label)} alone it saves {own['saving'].share(0)} over guessing "
                f"that class's median, with a Spearman correlation of "
                f"{own['spearman'].text('spearman')}."
                if "saving" in own
                else f"All of {shortened(label)} have one score."
            )
    if change := run.by_metric("change"):
        follows = {True: "follows", False: "does not follow", None: "does not clearly follow"}
        yield (
            f"It {follows[run.summary['follows_change']]} change within a person, and saves "
            f"{change['saving'].share(0)} over carrying the first score forward."
        )
    if "mae" in (elsewhere := run.at_a_new_site):
        error = elsewhere["mae"].text("mae")
        yield f"The other intervals hold at these sites. Mean error expected at a new one: {error}."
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
    simulated = summary["simulated"] and not run.external.get("simulated")
    people = counted(data["subjects"], "simulated subject" if simulated else "subject")
    sentences = [
        f"We estimated {summary['score']} for each recording of {people}, from "
        f"{counted(data['segments'], data['segment'])}, in neurodx {summary['neurodx']}."
    ]
    for name in run.methods:
        role = "The primary method" if name == run.primary else "A comparison method"
        parts = summary["methods_described"][name]
        model, view = part_in_words(parts["model"]), part_in_words(parts["view"])
        sentences.append(f"{role}, {name}, applied {model} to {view}.")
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
