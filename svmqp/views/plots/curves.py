"""Pictures of quantities against one another: slackness, the gap, the path and the losses."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from svmqp.api.path import Path
from svmqp.arrays import spaced
from svmqp.box import Smooth, answer_at, cost
from svmqp.certify.kkt import lower_bound
from svmqp.data import validate
from svmqp.errors import InputError
from svmqp.results import Solution
from svmqp.views.palette import BLUE, COLOURS, GREEN, GREY, INK, ORANGE
from svmqp.views.plots.style import MAX_POINTS, Legend, axes, draw_points, finish
from svmqp.views.scene import Drawable, class_names, solution_of

MAX_TRACES = 60  # of α along the path
WIDEST_SPAN = 1e9  # of C along the path
PANELS = {"alpha": "α / C", "width": "margin width", "errors": "errors"}


def slackness(solution: Drawable, ax: Axes | None = None) -> Axes:
    """Draw each α against its margin. At the optimum every point lies on one curve.

    Parameters
    ----------
    solution : Solution or Result
        Of a model with one or two classes, or of a regression.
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
    >>> svmqp.plot.slackness(s).get_xlabel()
    'margin y·f(x)'
    """
    s, ax = solution_of(solution), axes(ax)
    if not s.model.has_preset:
        return _outlined_slackness(s, ax)
    model, box = s.box_fit.preset, s.box_fit.preset.box
    rows = np.flatnonzero(model.data.weights)
    rows = rows[spaced(len(rows), MAX_POINTS)]
    weights, task = model.data.weights[rows], model.data.task
    C = box.loss.penalty[rows[0]] / weights[0]
    if task == "regression":
        x, y, names = (model.y - s.fitted)[rows], s.beta[rows] / weights, ("t − f(x)", "α − α*")
        edge = s.epsilon or 0
        reach = 1.1 * max(np.abs(x).max(), edge)
        curve = [-reach, -edge, -edge, edge, edge, reach], [-C, -C, 0, 0, C, C]
    else:
        x, y = (model.y * s.fitted)[rows], s.alpha[rows] / weights
        names = ("margin y·f(x)" if task == "classification" else "f(x)", "α")
        edge = x[0] + box.violations(s.box_fit.answer.scores, s.box_fit.answer.offsets)[rows[0]]
        pad = 0.1 * np.ptp([*x, edge]) or 1
        low, high = min(x.min(), edge) - pad, max(x.max(), edge) + pad
        curve = [low, edge, edge, high], [C, C, 0, 0]
        if isinstance(box.loss, Smooth):
            xs, loss = np.linspace(low, high, 200), replace(box.loss, penalty=np.full(200, C))
            curve = list(xs), list(loss.derivative(loss.slack(edge - xs)))
        elif box.hard:
            curve = [edge, edge, high], [1.1 * y.max(), 0, 0]
    (line,) = ax.plot(*curve, color=GREY, linewidth=1.5, zorder=1)
    groups, classes = model.data.positions[rows], class_names(model)
    legend = draw_points(ax, np.column_stack([x, y]), groups, classes, s.roles[rows])
    legend.append((line, "what KKT allows"))
    per_weight = " per unit of weight" * bool((weights != 1).any())
    return finish(ax, "Complementary slackness", names[0], names[1] + per_weight, legend)


def _outlined_slackness(s: Solution, ax: Axes) -> Axes:
    """The loss is the user's own, so the points alone trace the curve."""
    if not s.has_row_losses:
        raise InputError("This picture needs a formulation with a loss or a margin for each row.")
    data, rows = s.model.training, spaced(len(s.model.y), MAX_POINTS)
    if data.task == "regression":
        x, names = data.y - s.fitted - s.fit.shift, ("t − f(x)", "α − α*")
    else:
        x, names = (
            data.y * (s.fitted + s.fit.shift),
            ("margin y·f(x)" if data.task == "classification" else "f(x)", "α"),
        )
    points = np.column_stack([x, s.fit.alpha])[rows]
    legend = draw_points(ax, points, data.positions[rows], class_names(s.model), s.roles[rows])
    return finish(ax, "Complementary slackness", *names, legend)


def weak_duality(solution: Drawable, ax: Axes | None = None) -> Axes:
    """Draw primal values falling and dual values rising, on straight ways from feasible points.

    Parameters
    ----------
    solution : Solution or Result
        Of a preset with one or two classes, or of a regression.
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
    >>> svmqp.plot.weak_duality(s).get_ylabel()
    'objective'
    """
    s = solution_of(solution)
    if (box := s.model.box) is None:
        raise InputError("This picture needs a preset, whose feasible points are known.")
    best, ax = s.box_fit.answer, axes(ax)
    start, shares = box.repaired(np.zeros(len(box))), np.linspace(0, 1, 21)
    factors = 1.6 - 0.6 * shares if box.hard else shares  # w = 0 violates a hard margin
    primal = [cost(box, answer_at(box, k * best.w, best.alpha, k * best.scores)) for k in factors]
    dual = [lower_bound(box, start + share * (best.alpha - start)) for share in shares]
    gap = ax.fill_between(shares, dual, primal, color=GREY, alpha=0.15, linewidth=0)
    legend: Legend = [
        (ax.plot(shares, primal, "o-", color=BLUE)[0], "primal, at feasible w"),
        (ax.plot(shares, dual, "s-", color=ORANGE)[0], "dual, at feasible α"),
        (gap, "duality gap"),
    ]
    if s.certificate.ok:
        optimum = ax.axhline(s.certificate.p, color=INK, linestyle="dashed", linewidth=1)
        legend.append((optimum, f"p* = d* = {s.certificate.p:.5g}"))
    title = "Weak duality: no dual value exceeds a primal one"
    return finish(ax, title, "share of the way to the answer", "objective", legend)


def path(path: Path, ax: Axes | None = None, show: str = "all") -> Axes:
    """Draw α, the margin's width and the errors along the path in C.

    Parameters
    ----------
    path : Path
        The result of `svmqp.path`.
    show : {"all", "alpha", "width", "errors"}
        All three panels, or one of them.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes of the top panel.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.plot.path(svmqp.path([0, 1, 2, 5], [-1, -1, 1, 1]), show="width").get_ylabel()
    'margin width'
    """
    if not isinstance(path, Path):
        raise InputError(
            f"This picture needs the result of svmqp.path, not a {type(path).__name__}."
        )
    show = validate.choice("show", show, ["all", *PANELS])
    chosen = list(PANELS) if show == "all" else [show]
    ax, bends = axes(ax, 3 + 1.3 * len(chosen)), path.breakpoints if path.events else np.ones(1)
    span = np.geomspace(bends[0] / 3, min(bends[-1] * 3, bends[0] * WIDEST_SPAN), 60)
    C_values = np.union1d(span, bends[spaced(len(bends), 60)])
    solutions = [path.at(C) for C in C_values]
    panels = [ax]
    if len(chosen) > 1 and (whole := ax.get_subplotspec()):
        grid = whole.subgridspec(3, 1, height_ratios=[2, 1, 1])
        ax.set_subplotspec(grid[0])
        panels += [ax.figure.add_subplot(grid[k], sharex=ax) for k in (1, 2)]
    for name, panel in zip(chosen, panels):
        legend: Legend = []
        if name == "alpha":
            shares = np.array([s.alpha / C for s, C in zip(solutions, C_values)])
            for group, label in enumerate(class_names(path.model)):
                own = shares[:, (path.model.y > 0) == group].T
                shown = own[spaced(len(own), MAX_TRACES // 2)]
                traces = [np.column_stack([C_values, trace]) for trace in shown]
                dashes = ["solid", "dashed"][group]
                lines = LineCollection(traces, colors=COLOURS[group], lw=1.2, linestyles=dashes)
                legend.append((panel.add_collection(lines), label))
            panel.set_ylim(-0.05 * shares.max(), 1.05 * shares.max())
        elif name == "width":
            widths = np.array([s.margin_width for s in solutions])
            panel.plot(C_values, widths, color=INK)
            panel.set_yscale("log" if np.isfinite(widths).any() else "linear")
        else:
            errors = [np.sum(s.roles == "misclassified") for s in solutions]
            panel.step(C_values, errors, color=INK, where="mid")
            panel.locator_params(axis="y", integer=True, nbins=4)
        if path.hard_margin_from is not None:
            start = panel.axvline(
                path.hard_margin_from, color=GREEN, linestyle="dotted", linewidth=2
            )
            legend += [(start, "hard margin begins")] * (panel is ax)
        panel.set(xscale="log", xlim=(C_values[0], C_values[-1]))
        panel.tick_params(labelbottom=panel is panels[-1])
        title, label = "The path in C" * (panel is ax), "C" * (panel is panels[-1])
        finish(panel, title, label, PANELS[name], legend)
    return ax


def losses(ax: Axes | None = None) -> Axes:
    """Draw the 0/1 loss and its two convex upper bounds. The logistic loss is in bits.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that was drawn on.

    Examples
    --------
    >>> import svmqp
    >>> len(svmqp.plot.losses().lines)
    3
    """
    margin, ax = np.linspace(-2, 3, 251), axes(ax)
    (step,) = ax.plot([-2, 0, 0, 3], [1, 1, 0, 0], ":", color=INK, linewidth=2, zorder=3)
    (hinge,) = ax.plot(margin, np.maximum(1 - margin, 0), color=BLUE, linewidth=2.5)
    (logistic,) = ax.plot(margin, np.log2(1 + np.exp(-margin)), "--", color=ORANGE, linewidth=2.5)
    legend: Legend = [(step, "0/1"), (hinge, "hinge"), (logistic, "logistic, in bits")]
    return finish(ax, "Three prices for a margin", "margin y·f(x)", "loss", legend)
