"""A forest plot of the sites, beside the whole cohort and the model's own."""

from collections.abc import Iterator, Sequence

from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from neurodx.reporting.blocks import Block, Group
from neurodx.reporting.estimates import IN_UNITS, NOT_SHARES, Score, metric_name
from neurodx.reporting.figures.chart import Chart
from neurodx.reporting.pages import INK, MUTED, RULE, colour
from neurodx.reporting.reading import Reading
from neurodx.text.wording import shortened

MOST_SITES, MOST_PANELS = 40, 2
SMALL = 10  # subjects: the interval of fewer can be so wide as to squeeze all the others


def plotted(run: Reading, wanted: Sequence[str]) -> Iterator[Block]:
    """With a panel for each of the first metrics that any site has."""
    rows = run.sites
    if not len(rows) or rows["group"].nunique() < 2:
        return
    if not (metrics := [name for name in wanted if name in set(rows["metric"])][:MOST_PANELS]):
        return
    sizes = rows.groupby("group")["subjects"].max().nlargest(MOST_SITES)
    lines = []
    for site, size in sizes.items():
        own = {
            row["metric"]: Score.of(row) for row in rows[rows["group"] == site].to_dict("records")
        }
        lines.append((f"{shortened(str(site), 20)} ({size:,})", own, colour(0), "s", size < SMALL))
    whole = run.estimates(run.tasks[0], run.primary)
    lines.append(("all sites", whole, INK, "D", False))
    if run.own_scores:
        lines.append(("the model's own cohort", run.own_scores, MUTED, "D", False))
    chart = Chart(run, "Scores at each site", height=0.75 + 0.24 * len(lines), width=7)
    panels = chart.axes("", columns=len(metrics), left=2.1, gaps=(0.15, 0))
    for axes, metric in zip(panels, metrics, strict=True):
        axes.axvline(whole.get(metric, Score()).value, color=RULE, zorder=0)
        for place, (_, scores, ink, marker, is_small) in enumerate(lines):
            value, low, high = scores.get(metric, Score())
            draw = axes.add_artist if is_small else axes.add_line  # Only the second sets limits.
            draw(Line2D([low, high], [place, place], color=ink, linewidth=1.2))
            axes.plot(value, place, marker, color=ink, markersize=5, clip_on=False)
        axes.set(title=metric_name(metric), ylim=(len(lines) - 0.5, -0.5), yticks=[])
        if not metric.startswith((*IN_UNITS, *NOT_SHARES)):
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].set_yticks(range(len(lines)), [name for name, *_ in lines])
    caption = (
        f"The method {run.primary}, with 95% intervals; a small site's may run off the plot. "
        f"Brackets hold the number of subjects."
    )
    if rows["group"].nunique() > MOST_SITES:
        caption += f" These are the {MOST_SITES} largest."
    yield Group([chart.picture("sites", caption)])
