"""Two questions, answered apart: is there a signal, and can something else explain it?"""

from collections.abc import Mapping, Sequence
from typing import Any

from neurodx.stats.confounding import Finding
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
    apart = [name for name in names if not findings[name].overlaps]
    each = "each" if len(names) > 1 else "that"
    if len(apart) == len(names):
        why = f"{each} goes with {truth} so closely that the two cannot be told apart"
    else:
        why = f"{each} goes with {truth}, and the signal does not clearly remain beside it"
    return f"{named(names, 'or')} may explain it: {why}"
