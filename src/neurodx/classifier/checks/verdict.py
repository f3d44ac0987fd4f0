"""What the scores allow one to say, each time in one sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

from neurodx.classifier.checks.shortcuts import ALL_COVARIATES, COLUMN, COVARIATES, GAPS
from neurodx.stats.intervals import FEWEST_GROUPS, LEVEL, Interval, Sample
from neurodx.text.wording import joined

Row = Mapping[str, Any]
MOST_NAMED = 8


def verdict(score: Interval, chance: float, checks: Sequence[Row]) -> dict[str, Any]:
    """From a balanced accuracy and the checks' rows for it. It never takes back what it says."""
    standing = sorted((row for row in checks if not row["beaten"]), key=lambda row: -row["value"])
    # A check that cannot tell anyone apart is guessing under another name.
    names = [
        _named(row) for row in standing if abs(row["value"] - chance) > 1e-9 or score.low > chance
    ]
    guessing = f"guessing ({_percent(chance)})"
    if chance == 1:
        outcome = "untestable"
        sentence = "These people are all of one class, so they cannot show that it is told apart."
    elif score.low <= chance:
        outcome = "chance"
        sentence = f"The method is not clearly better than {_either([guessing, *names])}."
    elif not standing:
        outcome = "better"
        sentence = f"The method does better than {guessing}{' and every check' * bool(checks)}."
    else:
        telling = {row["kind"] for row in standing if row["low"] > chance}
        outcome, meaning = "unclear", f"though it beats {guessing}"
        if telling - {COLUMN}:
            outcome = "confounded"
            meaning = "so it may have learned how the cohort was gathered, and not the disease"
        elif telling and len(standing) == 1:
            outcome, meaning = "one_column", f"so one measurement may be enough to beat {guessing}"
        sentence = f"The method is not clearly better than {_either(names)}, {meaning}."
    unbeaten = [row["shortcut"] for row in standing]
    return {"sentence": sentence, "outcome": outcome, "chance": chance, "not_beaten": unbeaten}


def _named(row: Row) -> str:
    score = _percent(row["value"])
    return {
        COLUMN: f"the best single column ({row['column']}, {score})",
        GAPS: f"the pattern of gaps alone ({score})",
        COVARIATES: f"all covariates together ({score})",
    }.get(row["kind"], f"{row['shortcut']} alone ({score})")


def _either(names: Sequence[str], word: str = "or") -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    return joined(names, word)


def adjustment(rows: Sequence[Row], chance: float) -> str:
    """From a task's rows of `adjusted.csv`, of which the first has all covariates."""
    first = rows[0]
    names = [row["covariate"] for row in rows if row["covariate"] != ALL_COVARIATES]
    what = _either(names, "and")
    if not first["overlap"]:
        apart = [row["covariate"] for row in rows[1:] if not row["overlap"]]
        where = _either(apart, "and") if apart else what + " together" * (len(names) > 1)
        return (
            f"Whether the score is due to {_either(names)} cannot be answered: the classes "
            f"overlap too little in {where}."
        )
    clear = "still" if first["low"] > chance else "not clearly"
    return (
        f"With the classes weighted to agree in {what}, which leaves an effective sample size of "
        f"{first['effective_subjects']:,} of {first['subjects']:,} people, the balanced accuracy "
        f"is {_percent(first['value'])} (95% interval {_percent(first['low'])} to "
        f"{_percent(first['high'])}), and {clear} better than guessing."
    )


def about_intervals(sample: Sample) -> dict[str, Any]:
    groups = None if sample.groups is None else len(set(sample.groups))
    covered = "which people were tested"
    covered += " and trained on" if sample.trained else ", with the model held fixed"
    if groups and groups >= FEWEST_GROUPS:
        covered += f", and for differences between their {groups:,} groups"
    elif groups:
        covered += f"; they hold for {'this group' if groups == 1 else 'these groups'} only"
    sentence = f"The {LEVEL:.0%} intervals count each person once, and allow for {covered}."
    return {"level": LEVEL, "trained": sample.trained, "groups": groups, "sentence": sentence}


def _percent(share: float) -> str:
    return f"{share:.1%}"
