from html import unescape

import pandas as pd
import pytest

from neurodx.reporting import comparison

DIFFERENCE = "balanced_accuracy_difference"


def rows_of(runs, differences):
    rows = pd.DataFrame({"run": runs, "method": "psmerge", "task": "multiclass", "data": "gait"})
    rows = rows.assign(simulated=False, split="KFold", subjects=64, repeats=1, chance=0.25)
    rows = rows.assign(majority=0.3, accuracy=0.7, balanced_accuracy=0.7)
    rows = rows.assign(balanced_accuracy_low=0.6, balanced_accuracy_high=0.8)
    rows.loc[1:, ["reference_run", "reference_method"]] = runs[0], "psmerge"
    for end, margin in ("", 0), ("_low", -0.05), ("_high", 0.05):
        rows.loc[1:, DIFFERENCE + end] = [each + margin for each in differences]
    return rows


@pytest.mark.parametrize("show", [comparison.text, comparison.page])
def test_every_difference_is_put_in_words(show):
    text = " ".join(
        unescape(show(rows_of(list("abcd"), [0.1, 0.02, -0.1]))).replace("'", "").split()
    )
    assert "b: psmerge is better than a: psmerge: +10.0 (+5.0 to +15.0)" in text
    assert "c: psmerge is not clearly different from a: psmerge" in text
    assert "d: psmerge is worse than a: psmerge" in text


def test_long_names_that_differ_in_the_middle_stay_apart():
    runs = [f"outputs/a long folder name/{letter}/another long name/run" for letter in "xy"]
    lines = comparison.text(rows_of(runs, [0.0])).splitlines()
    names = [line.partition("psmerge")[0] for line in lines if " 70.0% " in line]
    assert len(set(names)) == 2
