"""The decision tree, and one subject's path through it."""

import textwrap
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from neurodx.evaluation.tables.rows import last_fit
from neurodx.reporting.figures.chart import WIDTH, Chart, Picture
from neurodx.reporting.figures.model import first_of
from neurodx.reporting.pages import INK, MUTED, RULE
from neurodx.reporting.reading import Reading
from neurodx.text.wording import figure, shortened

Node = dict[str, Any]  # a row of `tree.csv`
MOST_LEAVES = 12
SLOT, DROP, BAR, LINE, TOP = 1.12, 0.3, 0.08, 0.15, 0.4  # inches
EDGE: dict[str, Any] = {"color": "#9aa3af", "linewidth": 1, "zorder": 0}
WALKED_EDGE: dict[str, Any] = {"color": INK, "linewidth": 2.4, "zorder": 1}
BOX: dict[str, Any] = {"facecolor": "#f3f6f9", "edgecolor": RULE, "zorder": 2}
WALKED_BOX = BOX | {"facecolor": "#fff4d6", "edgecolor": INK}
COUNT = "subjects "


def tree(run: Reading, repeat: int | None = None) -> Picture:
    """That of one repeat, or else that of the saved model."""
    name = "tree" if repeat is None else f"repeat{repeat}/tree"
    title, nodes = _nodes(run, last_fit(first_of(run, "tree")) if repeat is None else repeat)
    return _draw(run, f"The tree: {title}", nodes).picture(
        name,
        "Each box asks about a subject. Its bar shows the classes of the subjects that the tree "
        f"learned from, and n their number. A tree of over {MOST_LEAVES} leaves is cut where it "
        "says 'asks more'; tree.csv has all of it.",
    )


def path(run: Reading) -> Picture | None:
    """A mistake teaches most, so the first subject to get a wrong answer is shown."""
    title, nodes = _nodes(run, 0)
    keys = {name: nodes[0][name] for name in ("task", "method", "repeat")}
    features, answers = run.rows("features", **keys), run.rows("subjects", **keys)
    answers = answers[answers["subject"].isin(features["subject"].unique())]
    if answers.empty:  # The one subject left out is not of this task.
        return None
    shown = answers.iloc[(answers["label"] == answers["prediction"]).argmin()]
    values = features[features["subject"] == shown["subject"]].set_index("feature")["value"]
    walked = walk(nodes, values)
    steps = [
        f"{node['feature']} is {figure(values[node['feature']])}, "
        f"{'at most' if after == node['left'] else 'above'} {figure(node['threshold'])}"
        for node, after in zip((nodes[n] for n in walked), walked[1:], strict=False)
    ]
    who = f"a subject of {shortened(shown['label'])}"
    return _draw(run, f"The path of {who}", nodes, walked).picture(
        "path",
        f"A test subject in the first repeat's tree ({title}): "
        f"{'; '.join(steps) or 'the tree asks nothing'}. The answer, {shown['prediction']}, is "
        f"{'right' if shown['label'] == shown['prediction'] else 'wrong'}.",
    )


def walk(nodes: list[Node], values: pd.Series) -> list[int]:
    """The nodes from the root to a leaf. scikit-learn's trees read values as float32."""
    walked = [0]
    while (node := nodes[walked[-1]])["left"] >= 0:
        low = float(np.float32(values[node["feature"]])) <= node["threshold"]
        walked.append(node["left" if low else "right"])
    return walked


def _nodes(run: Reading, repeat: int) -> tuple[str, list[Node]]:
    rows = first_of(run, "tree")
    nodes = rows[rows["repeat"] == repeat].to_dict("records")
    for node in nodes:
        counts = {k.removeprefix(COUNT): v for k, v in node.items() if k.startswith(COUNT)}
        node["counts"] = {name: int(size) for name, size in counts.items() if pd.notna(size)}
        node["size"] = sum(node["counts"].values())
    return run.named(nodes[0]["method"], nodes[0]["task"]), nodes


def _layout(nodes: list[Node], walked: Sequence[int]) -> dict[int, tuple[float, int, bool]]:
    """Each drawn node's middle, depth, and whether its children are drawn too."""
    # A parent is larger than its children, so the largest questions form a tree of their own.
    questions = [node for node in nodes if node["left"] >= 0]
    questions.sort(key=lambda node: (node["node"] not in walked, -node["size"]))
    opened, slots, places = {node["node"] for node in questions[: MOST_LEAVES - 1]}, count(), {}

    def place(number: int, depth: int) -> float:
        if number in opened:
            x = sum(place(nodes[number][side], depth + 1) for side in ("left", "right")) / 2
        else:
            x = (next(slots) + 0.5) * SLOT
        places[number] = x, depth, number in opened
        return x

    place(0, 0)
    return places


def _draw(run: Reading, title: str, nodes: list[Node], walked: Sequence[int] = ()) -> Chart:
    """Lengths are in inches, and count from the top left."""
    places = _layout(nodes, walked)
    texts = {number: _lines(nodes[number], opened) for number, (*_, opened) in places.items()}
    heights = np.zeros(1 + max(depth for _, depth, _ in places.values()))
    for number, (_, depth, _) in places.items():
        heights[depth] = max(heights[depth], len(texts[number]) * LINE + 2 * BAR)
    tops = np.cumsum([0, *(heights + DROP)])
    width = max(x for x, *_ in places.values()) + SLOT / 2
    legend = {name: run.colour(name) for name in nodes[0]["counts"]}
    chart = Chart(run, title, legend, height=tops[-1] - DROP / 2, width=max(width, WIDTH))
    axes, margin = chart.figure.add_axes((0, 0, 1, 1)), (chart.width - width) / 2
    axes.set(xlim=(-margin, width + margin), ylim=(chart.height - TOP, -TOP))
    axes.set_axis_off()
    for number, (x, depth, opened) in places.items():
        node, fork = nodes[number], tops[depth + 1] - DROP * 0.65
        branches = {node["left"]: "yes", node["right"]: "no"} if opened else {}
        for child, word in branches.items():
            end = places[child][0]
            xs, ys = [x, x, end, end], [tops[depth], fork, fork, tops[depth + 1]]
            axes.plot(xs, ys, **(WALKED_EDGE if child in walked else EDGE))
            axes.text(end + 0.06, fork + 0.1, word, color=MUTED, va="center")
        size = 1.8 * SLOT if opened else SLOT - 0.06, len(texts[number]) * LINE + BAR
        box = Rectangle((x - size[0] / 2, tops[depth]), *size)
        box.set(**(WALKED_BOX if number in walked else BOX))
        _fill(run, axes, box, node, texts[number])
    return chart


def _lines(node: Node, opened: bool) -> list[str]:
    if opened:
        question = f"≤ {figure(node['threshold'])}?  (n = {node['size']:,})"
        return [*textwrap.wrap(shortened(node["feature"], 96), 28), question]
    if node["left"] >= 0:
        return ["asks more", f"n = {node['size']:,}"]
    return [shortened(node["answer"], 14), f"{max(node['counts'].values()):,} of {node['size']:,}"]


def _fill(run: Reading, axes: Axes, box: Rectangle, node: Node, lines: list[str]) -> None:
    """A box with its words, and below it a bar of its subjects' classes."""
    axes.add_artist(box)
    x, y = box.get_center()
    axes.text(x, y, "\n".join(lines), ha="center", va="center", size=8.5)
    left, bottom = box.get_x(), box.get_y() + box.get_height()
    for name, size in node["counts"].items():
        if width := box.get_width() * size / node["size"]:
            axes.add_artist(Rectangle((left, bottom), width, BAR, fc=run.colour(name), zorder=2))
            left += width
