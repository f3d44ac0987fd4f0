"""Two questions, answered apart: is there a signal, and can something else explain it?"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from neurodx.stats.confounding import Finding
from neurodx.stats.intervals import LEVEL, Sample
from neurodx.text.wording import counted, joined

MOST_NAMED = 6


def verdict(
    signal: bool,
    evidence: str,
    confounders: Sequence[str],
    findings: Mapping[str, Finding],
    truth: str = "the class",
) -> dict[str, Any]:
    """`evidence` is the figure behind `signal`. Without a signal there is nothing to explain."""
    if not signal:
        sentence = f"There is no clear signal ({evidence}), so nothing is left to explain."
        return {"signal": False, "confounders": [], "sentence": sentence}
    if confounders:
        second = f"but {_explaining(confounders, findings, truth)}"
    elif len(findings) > 1:
        second = f"and none of the {len(findings):,} covariates that were checked explains it"
    elif findings:
        second = "and the one covariate that was checked does not explain it"
    else:
        second = "and no covariate is known that could explain it"
    sentence = f"There is a signal ({evidence}), {second}."
    return {"signal": True, "confounders": list(confounders), "sentence": sentence}


def named(names: Sequence[str], word: str = "and") -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], counted(len(names) - MOST_NAMED, "other")]
    return joined(names, word)


def _explaining(names: Sequence[str], findings: Mapping[str, Finding], truth: str) -> str:
    if not any(findings[name].confounds for name in names):
        return (
            f"{named(names)} together may explain it: they go with {truth}, and the signal does "
            "not clearly remain beside them"
        )
    each = "each" if len(names) > 1 else "that"
    why = "the signal does not clearly remain beside it"
    if not any(findings[name].overlaps for name in names):
        why = "too few people are alike in it to show that the signal remains"
    return f"{named(names, 'or')} may explain it: {each} goes with {truth}, and {why}"


def finding_rows(findings: Mapping[str, Finding]) -> Iterator[dict[str, Any]]:
    """Of `confounders.csv`."""
    for name, each in findings.items():
        found = {"goes_with_truth": each.goes_with_truth, "remains": each.remains}
        yield {"covariate": name, **each._asdict(), **found}


def about_intervals(sample: Sample) -> dict[str, Any]:
    groups = None if sample.groups is None else len(set(sample.groups))
    covered = "which people were tested"
    covered += " and trained on" if sample.trained else ", with the model held fixed"
    if sample.few_sites:
        covered += f"; they hold at {'this site' if groups == 1 else 'these sites'} only"
    elif groups:
        covered += f", and for differences between their {groups:,} groups"
    sentence = f"The {LEVEL:.0%} intervals count each person once, and allow for {covered}."
    return {"level": LEVEL, "trained": sample.trained, "groups": groups, "sentence": sentence}
