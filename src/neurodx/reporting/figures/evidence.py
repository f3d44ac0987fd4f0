"""What the score rests on: which measures, and how many people."""

import textwrap

import pandas as pd
from matplotlib.ticker import PercentFormatter

from neurodx.reporting.figures.chart import BAND, Chart, Picture
from neurodx.reporting.pages import INK, MUTED, colour
from neurodx.reporting.reading import Reading, shortened

FEWEST_BARS = 4


def importance(run: Reading, rows: pd.DataFrame) -> Picture:
    """The rows come sorted. A bar too short to see is left to the table."""
    visible = (rows["importance"] > rows["importance"].max() / 50).sum()
    rows = rows[: max(visible, FEWEST_BARS)]
    chart = Chart(run, "Importance of the measures", height=0.8 + 0.34 * len(rows), width=8)
    (axes,) = chart.axes("fall in the probability of the true class, in points", left=4.4)
    places, fall = range(len(rows)), 100 * rows["importance"]
    sd = 100 * rows["sd"]
    axes.barh(places, fall, 0.6, color=colour(4))
    axes.hlines(places, fall - sd, fall + sd, INK, linewidth=1)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set_yticks(places, [_wrapped(name) for name in rows["measures"]], size=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return chart.picture("importance", "The mean over folds, and one SD to each side.")


def _wrapped(name: str) -> str:
    return textwrap.fill(shortened(name, 110), 62, max_lines=2, placeholder=" …")


def learning(run: Reading, rows: pd.DataFrame) -> Picture:
    chart = Chart(run, "Learning curve")
    (axes,) = chart.axes("training subjects", "balanced accuracy")
    axes.fill_between(rows["subjects"], rows["low"], rows["high"], **BAND)
    axes.plot(rows["subjects"], rows["balanced_accuracy"], "o-", color=colour(0), markersize=4)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return chart.picture("learning", f"The method {run.primary} on test subjects, with a 95% band.")
