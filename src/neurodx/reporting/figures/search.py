"""How a sweep went. Its scores come from the subjects that it searched on, and flatter it."""

import pandas as pd

from neurodx.reporting.figures.chart import Chart
from neurodx.reporting.figures.picture import Picture
from neurodx.reporting.pages import INK, MUTED, colour
from neurodx.reporting.reading import Reading, shortened


def history(run: Reading, trials: pd.DataFrame) -> Picture:
    inks = {"complete": colour(0), "pruned": MUTED}
    chart = Chart(run, "Search scores, not expected accuracy", inks | {"best so far": INK})
    (axes,) = chart.axes("trial", "balanced accuracy, inner folds")
    for (state, ink), marker in zip(inks.items(), "ox", strict=True):
        rows = trials[trials["state"] == state]
        axes.scatter(rows["trial"], rows["inner_score"], 16, color=ink, marker=marker)
    best = trials["inner_score"].where(trials["state"] == "complete").cummax().ffill()
    axes.step(trials["trial"], best, where="post", color=INK, linewidth=1)
    axes.locator_params(axis="x", integer=True)
    return chart.picture("Each trial's score within the training subjects.")


def importance(run: Reading, shares: dict[str, float]) -> Picture:
    chart = Chart(run, "Which settings mattered")
    (axes,) = chart.axes("share of importance" if shares else "too few trials to tell", left=1.8)
    names = sorted(shares, key=shares.__getitem__)
    axes.barh(range(len(names)), [shares[name] for name in names], color=colour(0))
    axes.set_yticks(range(len(names)), [shortened(name, 26) for name in names])
    return chart.picture("Each setting's importance for reaching a top score.")
