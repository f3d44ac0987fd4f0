"""The decision tree, and one subject's path through it."""

import textwrap
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from neurodx.explanation import figure
from neurodx.reporting.figures.model import first_of
from neurodx.reporting.figures.picture import Picture
from neurodx.reporting.figures.sketch import LINE, TOP, Sketch, length
from neurodx.reporting.pages import INK, MUTED, RULE
from neurodx.reporting.reading import Reading, shortened, task_name

Node = dict[str, Any]  # a row of `tree.csv`
MOST_LEAVES, SLOT, DROP, BAR = 12, 112, 30, 8
COUNT = "subjects "


def tree(run: Reading, repeat: int) -> Picture:
    title, nodes = _nodes(run, repeat)
    return _draw(run, f"The tree: {title}", nodes).picture(
        "Each box asks about a subject. Its bar shows the classes of the subjects that the tree "
        f"learned from, and n their number. A tree of over {MOST_LEAVES} leaves is cut where it "
        "says 'asks more'; tree.csv has all of it."
    )


def path(run: Reading) -> Picture | None:
    """A mistake teaches most, so the first subject to get a wrong answer is shown."""
    title, nodes = _nodes(run, 0)
    whose = {name: nodes[0][name] for name in ("task", "method", "repeat")}
    features, answers = run.rows("features", **whose), run.rows("subjects", **whose)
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
    who = f"{shortened(shown['subject'])}, truly {shortened(shown['label'])}"
    return _draw(run, f"The path of {who}", nodes, walked).picture(
        f"The test subject {shown['subject']} in the first repeat's tree ({title}): "
        f"{'; '.join(steps) or 'the tree asks nothing'}. The answer, {shown['prediction']}, is "
        f"{'right' if shown['label'] == shown['prediction'] else 'wrong'}."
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
    return f"{nodes[0]['method']}, {task_name(nodes[0]['task'])}", nodes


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


def _draw(run: Reading, title: str, nodes: list[Node], walked: Sequence[int] = ()) -> Sketch:
    places = _layout(nodes, walked)
    texts = {number: _lines(nodes[number], opened) for number, (*_, opened) in places.items()}
    heights = np.zeros(1 + max(depth for _, depth, _ in places.values()))
    for number, (_, depth, _) in places.items():
        heights[depth] = max(heights[depth], len(texts[number]) * LINE + BAR + 8)
    tops = TOP + np.cumsum([0, *(heights + DROP)])
    width, names = max(x for x, *_ in places.values()) + SLOT / 2, list(nodes[0]["counts"])
    across = max(length(shortened(name, 20)) for name in names) + 34
    columns = int(max(width, 400) // across)
    sketch = Sketch(run, title, max(width, 400), tops[-1] + LINE * ((len(names) - 1) // columns))
    for number, name in enumerate(names):
        x, y = 6 + number % columns * across, tops[-1] - 12 + number // columns * LINE
        sketch.box(x, y - 5, 10, 10, run.colour(name))
        sketch.text(x + 16, y, shortened(name, 20), "lm")
    shift = (sketch.width - width) / 2
    for number, (x, depth, opened) in reversed(places.items()):
        node, x, fork = nodes[number], x + shift, tops[depth + 1] - DROP * 0.65
        edges = [(node["left"], "yes"), (node["right"], "no")] * opened
        for child, word in sorted(edges, key=lambda edge: edge[0] in walked):
            end = places[child][0] + shift
            points = [(x, tops[depth]), (x, fork), (end, fork), (end, tops[depth + 1])]
            sketch.line(points, *((INK, 5) if child in walked else ("#9aa3af", 2)))
            sketch.text(end + 6, fork + 9, word, "lm", MUTED)
        _box(run, sketch, node, texts[number], x, tops[depth], opened, number in walked)
    return sketch


def _lines(node: Node, opened: bool) -> list[str]:
    if opened:
        question = f"≤ {figure(node['threshold'])}?  (n = {node['size']:,})"
        return [*textwrap.wrap(shortened(node["feature"], 96), 28), question]
    if node["left"] >= 0:
        return ["asks more", f"n = {node['size']:,}"]
    return [shortened(node["answer"], 14), f"{max(node['counts'].values()):,} of {node['size']:,}"]


def _box(
    run: Reading,
    sketch: Sketch,
    node: Node,
    lines: list[str],
    x: float,
    top: float,
    opened: bool,
    walked: bool,
) -> None:
    width, height = (1.8 * SLOT if opened else SLOT - 6), len(lines) * LINE + 6
    left = x - width / 2
    sketch.box(
        left, top, width, height, "#fff4d6" if walked else "#f3f6f9", INK if walked else RULE
    )
    for number, line in enumerate(lines):
        sketch.text(x, top + 3 + (number + 0.5) * LINE, line)
    for name, size in node["counts"].items():
        if size:
            sketch.box(
                left, top + height, part := width * size / node["size"], BAR, run.colour(name)
            )
            left += part
