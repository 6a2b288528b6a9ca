"""What the pictures share: sizes that suit a slide, and text that stays text."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from svmqp.arrays import Array
from svmqp.display import printable
from svmqp.views.palette import COLOURS, GREY, INK, SHAPES
from svmqp.views.scene import MARKS

SIZE = (9, 4.8)
MAX_POINTS = 1500
MAX_NAMED = 10  # classes in a legend
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
LOOKS: dict[str, dict[str, Any]] = {
    "clear": {"s": 22, "alpha": 0.45, "linewidths": 0},
    "past": {"s": 44, "linewidths": 0},
    "on": {"s": 85, "linewidths": 1.8, "edgecolors": INK},
}

Legend = list[tuple[Artist, str]]


def axes(ax: Axes | None, height: float = SIZE[1]) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(SIZE[0], height), layout="compressed")[1]
    return ax


def finish(ax: Axes, title: str, x: str, y: str, legend: Legend) -> Axes:
    ax.set_title(printable(title), fontsize=14, loc="left", **PLAIN)
    ax.set_xlabel(_short(x), fontsize=12, **PLAIN)
    ax.set_ylabel(_short(y), fontsize=12, **PLAIN)
    ax.tick_params(labelsize=11)
    ax.spines[["top", "right"]].set_visible(False)
    if legend:
        # The labels are set afterwards, because a legend hides any that starts with "_".
        handles = [handle for handle, _ in legend]
        outside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        box = ax.legend(handles, ["x"] * len(legend), frameon=False, fontsize=11, **outside)
        for text, (_, label) in zip(box.get_texts(), legend):
            text.set(text=_short(label, 28), **PLAIN)
    return ax


def _short(words: str, most: int = 60) -> str:
    words = printable(words)
    return words if len(words) <= most else words[: most - 1] + "…"


def draw_points(ax: Axes, points: Array, groups: Array, names: list[str], roles: Array) -> Legend:
    """Colour and shape give the class; size, ring and cross give the role."""
    legend: Legend = []
    for group in np.unique(groups):
        look = dict[str, Any](c=COLOURS[group % len(COLOURS)], marker=SHAPES[group % len(SHAPES)])
        for mark, style in LOOKS.items():
            chosen = (groups == group) & np.isin(roles, MARKS[mark])
            ax.scatter(points[chosen, 0], points[chosen, 1], zorder=3, **look, **style)
        if names and group < MAX_NAMED:
            legend.append(
                (Line2D([], [], color=look["c"], marker=look["marker"], ls="", ms=8), names[group])
            )
    for mark, style in LOOKS.items():
        if present := [
            role for role in MARKS[mark] if role not in ("misclassified", "point") and role in roles
        ]:
            ring = {"mec": INK, "mew": 1.8} if mark == "on" else {"mew": 0}
            size, alpha = style["s"] ** 0.5, style.get("alpha")
            key = Line2D([], [], color=GREY, marker="o", ls="", ms=size, alpha=alpha, **ring)
            legend.append(
                (key, "outside tube" if "tube" in present[0] and mark == "past" else present[0])
            )
    if (wrong := roles == "misclassified").any():
        x, y = points[wrong].T
        crosses = ax.scatter(x, y, marker="x", c=INK, s=75, linewidths=1.2, zorder=4)
        legend.append((crosses, "misclassified"))
    return legend
