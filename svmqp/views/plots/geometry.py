"""The primal's geometry, a boundary with its margins, and the dual's, two convex hulls."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from svmqp.arrays import Array, dense, spaced
from svmqp.box import Hinge
from svmqp.errors import InputError
from svmqp.results import Solution
from svmqp.views.palette import COLOURS, GREEN, GREY, INK, RED
from svmqp.views.plots.style import MAX_POINTS, axes, draw_points, finish
from svmqp.views.scene import (
    Drawable,
    class_names,
    is_labelled,
    limits_of,
    principal,
    scene_of,
    solution_of,
    to_scale,
)

DIRECTIONS = 720  # in which a hull's farthest point is found


def boundary(solution: Drawable, ax: Axes | None = None) -> Axes:
    """Draw the boundary and the margins, or the tube, with each point's role and slack.

    Beyond two features the view is along w. A failed audit has its worst rows circled.

    Parameters
    ----------
    solution : Solution or Result
        Of any model whose rows are in memory.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that was drawn on.

    Examples
    --------
    >>> import svmqp
    >>> s = svmqp.solve(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> svmqp.plot.boundary(s).get_title(loc="left")
    'soft-margin SVM, C = 1'
    """
    s = solution_of(solution, several=True)
    scene, ax, data = scene_of(s, MAX_POINTS), axes(ax), s.model.training
    legend = draw_points(ax, scene.points, scene.groups, scene.group_names, scene.roles)
    names = ("f(x)", "tube") if data.task == "regression" else ("boundary", "margins")
    names = names if is_labelled(s.model) or data.task != "regression" else ("f(x) = 0", "")
    layers = [
        (LineCollection(scene.boundary, colors=INK, linewidths=2), names[0]),
        (LineCollection(scene.margins, colors=INK, linewidths=1.1, linestyles="dashed"), names[1]),
        (LineCollection(scene.slacks, colors=GREY, linewidths=0.9, zorder=1), "slack ξ"),
        (PolyCollection(scene.band, facecolors=GREEN, alpha=0.22, zorder=0), "every optimal b"),
    ]
    for layer, name in layers:
        if layer.get_paths():
            legend.append((ax.add_collection(layer), name))
    faulty = np.isin(scene.rows, [row for c in s.certificate.kkt for row in c.rows])
    if faulty.any():
        x, y = scene.points[faulty].T
        rings = ax.scatter(x, y, s=330, facecolors="none", edgecolors=RED, linewidths=2)
        legend.append((rings, "breaks a condition"))
    ax.set(
        xlim=scene.limits[0], ylim=scene.limits[1], aspect="equal" if scene.is_to_scale else "auto"
    )
    is_variant = s.model.has_preset and s.model.subproblems[0].box is None
    title = s.model.caption.partition("(")[0] + " (variant)" * is_variant
    if len(scene.rows) < len(data):
        title += f": {len(scene.rows):,} of {len(data):,} rows"
    return finish(ax, title, *scene.axes, legend)


def has_hulls(s: Solution) -> bool:
    box = s.model.box
    if box is None or s.model.preset.data.task != "classification":
        return False
    return isinstance(box.loss, Hinge) and s.w is not None and s.alpha.sum() > 0


def hulls(solution: Drawable, ax: Axes | None = None) -> Axes:
    """Draw the dual as the nearest points of the two classes' reduced convex hulls.

    Scaled to add to 1 in each class, α picks a point in each hull, and its cap shrinks the hulls.

    Parameters
    ----------
    solution : Solution or Result
        Of a preset with two classes, the hinge loss and explicit features.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that was drawn on.

    Examples
    --------
    >>> import svmqp
    >>> s = svmqp.solve(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> svmqp.plot.hulls(s).get_xlabel()
    'x1'
    """
    s = solution_of(solution)
    if not has_hulls(s):
        raise InputError(
            "The hulls need a preset with two classes, the hinge loss and explicit features."
        )
    X, total, ax = s.model.features, s.alpha.sum() / 2, axes(ax)
    shown = np.arange(len(s.alpha))[spaced(len(s.alpha), MAX_POINTS)]
    if X.shape[1] == 2:
        points, labels = dense(X), s.model.feature_names or []
    else:
        direction = X[shown].T @ principal(X[shown], 1, s.w)[:, 0]
        w = s.w / (np.linalg.norm(s.w) or 1)
        direction -= w * (direction @ w)
        across = X @ direction / (np.linalg.norm(direction) or 1) * (X.shape[1] > 2)
        points, labels = np.column_stack([X @ w, across]), ["along w", "the widest other direction"]
    groups, classes = (s.model.y > 0).astype(int), class_names(s.model)
    roles = np.where(s.alpha > 0, "support vector", "not support")
    legend = draw_points(ax, points[shown], groups[shown], classes, roles[shown])
    nearest = []
    for group in (0, 1):
        own = groups == group
        corners = _reduced_hull(points[own], np.minimum(s.model.preset.box.cap[own] / total, 1))
        colour = COLOURS[group]
        (patch,) = ax.fill(*corners.T, facecolor=f"{colour}55", edgecolor=colour, lw=2, zorder=4)
        legend.append((patch, f"reduced hull of {classes[group]}"))
        nearest.append(s.alpha[own] @ points[own] / total)
    (link,) = ax.plot(*np.transpose(nearest), "D-", color=INK, linewidth=2.5, ms=7, zorder=5)
    limits = limits_of(points[shown])
    is_to_scale = 0.25 < np.ptp(limits[0]) / np.ptp(limits[1]) < 4
    limits = to_scale(limits) if is_to_scale else limits
    ax.set(xlim=limits[0], ylim=limits[1], aspect="equal" if is_to_scale else "auto")
    legend.append((link, "nearest points"))
    return finish(ax, "The dual finds the hulls' nearest points", labels[0], labels[1], legend)


def _reduced_hull(points: Array, caps: Array) -> Array:
    """In each direction, the farthest mixture gives each of the farthest points its full cap."""
    count = DIRECTIONS if len(points) < 5000 else DIRECTIONS // 12
    corners = []
    for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
        order = np.argsort(-points @ [np.cos(angle), np.sin(angle)])
        shares = np.diff(np.minimum(np.cumsum(caps[order]), 1), prepend=0)
        corners.append(shares @ points[order])
    return np.array(corners)
