"""What is read first, in the console and on the page: the answer, and what it must be read with."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from neurodx.reporting import headline
from neurodx.reporting.estimates import in_a_sentence
from neurodx.reporting.norms import headline as norms
from neurodx.reporting.questions import external
from neurodx.reporting.reading import Reading
from neurodx.reporting.severity import headline as severity
from neurodx.text.wording import joined, shortened

HEADLINES = {"class": headline, "score": severity, "deviation": norms}


@dataclass(frozen=True)
class FirstScreen:
    answer: str
    held_up: str  # in an external validation
    verdict: str
    warning: str
    remarks: list[str]  # the worst class comes first

    @classmethod
    def of(cls, run: Reading) -> Self:
        said = HEADLINES[run.summary["target"]]
        return cls(
            said.answer(run),
            external.outcome(run, said.compared(run)),
            headline.verdict(run),
            headline.warning(run),
            list(said.remarks(run)),
        )


def baselines(run: Reading) -> Iterator[str]:
    metric = HEADLINES[run.summary["target"]].MAIN
    scores = {name: run.estimates(run.headline_task, name) for name in run.methods[1:]}
    scores = {name: own for name, own in scores.items() if metric in own}  # Controls have no AUC.
    if each := [f"{shortened(name)} {own[metric].text(metric)}" for name, own in scores.items()]:
        heading = "Baselines" if len(each) > 1 else "Baseline"
        yield f"{heading}, by {in_a_sentence(metric)}: {joined(each)}."
