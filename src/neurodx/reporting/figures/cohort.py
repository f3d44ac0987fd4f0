"""What the data looks like, and how it was split."""

import numpy as np
import pandas as pd

from neurodx.reporting.figures.chart import Chart, Picture
from neurodx.reporting.reading import Reading
from neurodx.splitter import TEST, TRAIN, VALIDATION
from neurodx.text.wording import shortened

MOST_FOLDS = 10  # that can be named along an axis


def examples(run: Reading) -> Picture:
    data, rows = run.summary["data"], run.tables["examples"]
    segment, size = data["segment"], len(run.classes)
    if data["waveform"]:
        x, y, shown = "sample", "value", f"One {segment} from each"
    else:
        unit = f" ({data['units'][0]})" if data["units"][0] else ""
        x, y = segment, data["features"][0] + unit
        shown = f"The start of '{data['features'][0]}' for each"
    columns = 3 if size == 3 or size > 4 else 2
    lines = -(-size // columns)
    chart = Chart(run, f"Example {segment}s", height=max(2.9, 1.1 * lines))
    grid = chart.axes(x, y, lines, columns)
    values = rows["value"].fillna(rows["value"].median()).fillna(0)
    low, high, steps = values.min(), values.max(), rows["step"].max()
    margin = 0.05 * (high - low) or 1
    for number, (axes, name) in enumerate(zip(grid, run.classes, strict=False)):
        subjects = rows[rows["label"] == name].groupby("subject", sort=False)["value"]
        for place, (_, trace) in enumerate(subjects):
            look = {"linewidth": 1, "alpha": 1 - 0.2 * place, "marker": "." if steps < 16 else ""}
            axes.plot(trace.to_numpy(), color=run.colour(name), **look)
        axes.set(title=shortened(name, 16), ylim=(low - margin, high + margin))
        axes.set_xlim(-0.5, steps + 0.5)
        axes.locator_params("x", nbins=3, integer=True, min_n_ticks=1)
        if number % columns:
            axes.set_yticks([])
        if number < size - columns:
            axes.set_xticks([])
    for axes in grid[size:]:
        axes.remove()
    return chart.picture(
        "examples", f"{shown} of the first few subjects of each class, on one scale."
    )


def split(run: Reading) -> Picture:
    rows, segment = run.rows("split", repeat=0), run.summary["data"]["segment"]
    folds = rows["fold"].nunique()
    if folds == 1:
        groups = {part: rows[rows["part"] == part] for part in (TRAIN, VALIDATION, TEST)}
        groups = {f"{part}\n{len(each):,}": each for part, each in groups.items() if len(each)}
        x, grouped = "", "by the part that it is in"
    elif folds <= MOST_FOLDS:
        groups = {str(n + 1): each for n, each in rows[rows["part"] == TEST].groupby("fold")}
        x, grouped = "fold", "by the fold that tests it in the first repeat"
    else:
        groups = {f"tested in {folds:,} folds": rows[rows["part"] == TEST]}
        x, grouped = "", "by class"
    legend = {name: run.colour(name) for name in run.classes}
    chart = Chart(run, run.in_first_repeat("The split, by subject"), legend)
    (axes,) = chart.axes(x, f"{segment}s")
    gap, start, middles = max(1, len(rows) // folds // 25), 0, []
    for each in groups.values():
        ranks = pd.Index(run.classes).get_indexer(each["label"])
        sizes = each["segments"].to_numpy()
        places = start + np.lexsort([-sizes, ranks]).argsort()
        for rank in np.unique(ranks):
            # One outline for a class: a patch for each of thousands of subjects is slow.
            x_of_bars = np.sort(places[ranks == rank])[:, None] + [0.1, 0.1, 0.9, 0.9]
            heights = np.sort(sizes[ranks == rank])[::-1, None] * [0, 1, 1, 0]
            colour = run.colour(run.classes[rank])
            axes.fill(x_of_bars.ravel(), heights.ravel(), color=colour, linewidth=0, snap=False)
        middles.append(start + len(each) / 2)
        start += len(each) + gap
    axes.set_xticks(middles, list(groups))
    axes.tick_params("x", length=0)
    axes.set(xlim=(-1, start - gap + 1), ylim=(0, None))
    return chart.picture(
        "split", f"A bar is one subject, as tall as it has {segment}s, grouped {grouped}."
    )
