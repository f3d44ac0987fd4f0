"""The cut on the positive class's probability: where it lies, what it costs, and its use."""

from collections.abc import Iterator, Mapping

from neurodx.classifier.answers.chain import ClassChain
from neurodx.classifier.estimator import SubjectClassifier
from neurodx.explanation import UNDECIDED
from neurodx.reporting.blocks import Block, Note
from neurodx.reporting.estimates import Score
from neurodx.reporting.pages import percent
from neurodx.reporting.reading import Reading
from neurodx.reporting.table import TextTable
from neurodx.stats.intervals import Interval, clopper_pearson, ratio


def in_use(run: Reading) -> Iterator[str]:
    if (cut := run.summary.get("threshold")) is not None:
        answers = (
            f"The model answers {run.summary['positive']} from a probability of {percent(cut)}"
        )
        if wanted := run.summary.get("sensitivity"):
            answers += f", a cut chosen for a sensitivity of {percent(wanted, 0)}"
        yield f"{answers}."


def _origin(run: Reading) -> Iterator[str]:
    if run.summary.get("sensitivity"):
        where = "within each fold's training subjects"
        if run.external:
            where = "in the model's own cohort"
        yield f"It was chosen {where}."


def useless(run: Reading) -> Iterator[str]:
    """Where there is a signal, and the answers throw it away."""
    scores = run.estimates(run.headline_task, run.primary)
    if run.summary.get("signal") and {"sensitivity", "specificity"} <= set(scores):
        rates = (Interval(*scores[name]) for name in ("sensitivity", "specificity"))
        yield from _useless(*rates)


def table(run: Reading) -> TextTable:
    header = ["Sensitivity", "Specificity", "Threshold"]
    found = TextTable(header, title=f"What other cuts would give for {run.positive(run.tasks[0])}")
    for row in run.records("tradeoff", task=run.tasks[0]):
        specificity = Score(row["specificity"], row["low"], row["high"]).share(0)
        found.rows.append([percent(row["sensitivity"], 0), specificity, percent(row["threshold"])])
    return found


def tradeoff(run: Reading) -> Iterator[Block]:
    if sentences := " ".join([*in_use(run), *_origin(run)]):
        yield sentences
    if (found := table(run)).rows:
        yield found
        yield Note(
            "These are read off the test subjects, so a cut that you choose here needs new people "
            "to test it. evaluate and predict take sensitivity= or threshold=."
        )


def set_aside(run: Reading) -> Iterator[Block]:
    if run.summary.get("threshold") is not None and "signal" in run.summary:
        yield Note("Here the method is scored without its cut, as the checks have none.")


def worded(chain: ClassChain, names: Mapping[str, str]) -> dict[str, str]:
    """Each class as an answer. At a cut, an answer need not be the likeliest class."""
    if chain.cut_on is None:
        return dict(names)
    below = f"Below the cut for {names[chain.cut_on]}"
    others = {key: f"{name}. {below}" if len(names) > 2 else below for key, name in names.items()}
    return others | {chain.cut_on: f"Above the cut for {names[chain.cut_on]}"}


def of_model(model: SubjectClassifier) -> Iterator[str]:
    """What its cut did for people who were kept out of training."""
    positive, held_out = model.chain_.cut_on, model.record_.held_out
    if positive is None or held_out is None or not held_out.confusion:
        return
    rates = []
    for ill in True, False:
        cells = [cell for cell in held_out.confusion if (cell["label"] == positive) == ill]
        answered = [cell for cell in cells if cell["prediction"] != UNDECIDED]
        right = sum(cell["count"] for cell in answered if (cell["prediction"] == positive) == ill)
        total = sum(cell["count"] for cell in cells)
        ends = clopper_pearson(right / total, total / held_out.repeats)
        rates.append(Interval(right / total, *map(float, ends)))
    sensitivity, specificity = (percent(each.value, 0) for each in rates)
    yield (
        f"Among people kept out of training, this cut had a sensitivity of {sensitivity} and a "
        f"specificity of {specificity}."
    )
    yield from _useless(*rates)


def _useless(sensitivity: Interval, specificity: Interval) -> Iterator[str]:
    """A cut is of use if either of its answers clearly changes the odds."""
    raising = ratio(sensitivity, specificity.complement())
    lowering = ratio(sensitivity.complement(), specificity)
    if not (raising.low > 1 or lowering.high < 1):
        how = "may be" if raising.value > 1 else "is"
        yield (
            f"The cut {how} useless: its answers are not clearly better than guessing. "
            "Choose another sensitivity or threshold."
        )
