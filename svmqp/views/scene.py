"""Where a solution's points and boundary lie in a picture. Plots and the report both draw this."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from contourpy import contour_generator
from scipy.ndimage import uniform_filter
from scipy.sparse.linalg import eigsh

from svmqp.arrays import Array, Matrix, dense, spaced
from svmqp.errors import InputError
from svmqp.kernels.functions import Linear, Precomputed
from svmqp.models import Model
from svmqp.results import Proof, Result, Solution

ASPECT = 1.45
FLAT = 1e-7  # an axis with this share of the other's spread has only rounding error in it
GRID = 90  # evaluations of f along each side of a picture

# Every model's roles come down to these three marks, and a cross for an error.
PAST = ("inside margin", "misclassified", "above tube", "below tube", "outlier", "support vector")
MARKS = {
    "clear": ("outside margin", "inside tube", "inlier", "correct", "not support", "point"),
    "on": ("on margin", "on tube", "on boundary"),
    "past": PAST,
}

Drawable = Solution | Result | Proof
Lines = list[Array]  # each an array of (x, y) corners


@dataclass
class Scene:
    rows: Array  # those that are shown
    points: Array
    groups: Array  # each point's position in `group_names`
    group_names: list[str]
    roles: Array
    axes: tuple[str, str]
    limits: Array  # [[left, right], [bottom, top]]
    boundary: Lines = field(default_factory=list)
    margins: Lines = field(default_factory=list)
    slacks: Lines = field(default_factory=list)
    band: Lines = field(default_factory=list)  # polygons, swept by the boundary as b varies
    is_to_scale: bool = False


def solution_of(thing: Drawable, several: bool = False) -> Solution:
    """The solution to draw, which needs rows, and at most two classes unless `several`."""
    s = getattr(thing, "solution", thing)
    if not isinstance(s, Solution):
        raise InputError(f"This picture cannot be drawn from a {type(s).__name__}. Solve it first.")
    if not (s.has_fit or (several and s.model.has_rows)):
        raise InputError(f"This picture cannot be drawn for a {s.model.title}. {s.model.advice}")
    return s


def scene_of(s: Solution, max_points: int) -> Scene:
    data = s.model.training
    rows = np.arange(len(data))[spaced(len(data), max_points)]
    names = data.names or [f"x{j + 1}" for j in range(min(2, data.X.shape[1]))]
    width = 0 if isinstance(s.model.kernel, Precomputed) else data.X.shape[1]
    if not s.has_fit:
        return _several(s, rows, names, width)
    if data.task == "regression" and is_labelled(s.model):
        return _tube(s, rows, names, width)
    level, groups, classes = s.fit.margin, data.positions[rows], class_names(s.model)
    is_ball = not s.model.has_preset and s.model.outline.rule == "ball"
    f = s.fitted[rows] + s.fit.shift
    is_linear = isinstance(s.model.kernel, Linear) and s.w is not None and not is_ball
    classes *= is_labelled(s.model)
    if width == 2:
        points, axes = dense(data.X[rows]), (names[0], names[1])
    elif width == 1:
        points, axes = np.column_stack([dense(data.X[rows]), f]), (names[0], "f(x)")
    else:
        across = principal(data.X[rows], 1, s.w if is_linear else None)
        points = np.column_stack([f, across])
        axes = ("f(x): the view along w", "the widest other direction")
    scene = Scene(rows, points, groups, classes, s.roles[rows], axes, limits_of(points))
    aim = s.model.y[rows] * level
    if width == 2:
        spans = np.ptp(scene.limits, axis=1)
        scene.is_to_scale = bool(0.25 < spans[0] / spans[1] < 4)
        scene.limits = to_scale(scene.limits) if scene.is_to_scale else scene.limits
        xs, ys, grid = _grid(scene.limits, 2 if is_linear else GRID)
        heights = s.decision_function(grid).reshape(len(ys), len(xs)) + s.fit.shift
        ends = points + np.outer(aim - f, s.w / (s.w @ s.w)) if is_linear and s.w.any() else points
    else:
        along = int(width == 1)
        scene.limits[along] = limits_of(np.append(f, [-level, level])[:, None])[0]
        xs, ys, grid = _grid(scene.limits, 2)
        heights, ends = grid[:, along].reshape(2, 2), points.copy()
        ends[:, along] = aim
    contours = contour_generator(xs, ys, heights, line_type="Separate", fill_type="OuterCode")
    scene.boundary = list(contours.lines(0))
    scene.margins = [line for side in (-level, level) if level for line in contours.lines(side)]
    low, high = s.b_interval
    if low < high and np.isfinite(high - low) and s.certificate.ok:
        scene.band = list(contours.filled(s.b - high, s.b - low)[0])
    has_slack = np.isin(scene.roles, PAST) & (points != ends).any(axis=1)
    if not (s.model.has_preset and s.model.preset.has_probabilities):
        scene.slacks = list(np.stack([points, ends], axis=1)[has_slack])
    return scene


def _tube(s: Solution, rows: Array, names: Sequence[str], width: int) -> Scene:
    t, f, epsilon = s.model.y[rows], s.fitted[rows] + s.fit.shift, float(s.fit.epsilon or 0)
    x = dense(s.model.X[rows])[:, 0] if width == 1 else f
    points = np.column_stack([x, t])
    axes = (names[0] if width == 1 else "f(x)", "target")
    scene = Scene(rows, points, 0 * rows, [], s.roles[rows], axes, limits_of(points))
    xs = _grid(scene.limits, 3 * GRID)[0]
    curve = s.predict(xs[:, None]) if width == 1 else xs
    scene.limits[1] = limits_of(np.concatenate([t, f - epsilon, f + epsilon])[:, None])[0]
    scene.boundary = [np.column_stack([xs, curve])]
    scene.margins = [np.column_stack([xs, curve + side]) for side in (-epsilon, epsilon)]
    low, high = np.array(s.b_interval) - s.b
    if low < high and s.certificate.ok:
        scene.band = [
            np.vstack([scene.boundary[0] + [0, low], scene.boundary[0][::-1] + [0, high]])
        ]
    ends = np.column_stack([x, np.clip(t, f - epsilon, f + epsilon)])
    scene.slacks = list(np.stack([points, ends], axis=1)[np.isin(scene.roles, PAST)])
    return scene


def _several(s: Solution, rows: Array, names: Sequence[str], width: int) -> Scene:
    data, classes = s.model.training, s.model.classes
    X, names_of_groups = data.X[rows], class_names(s.model)
    if s.parts:
        groups, roles = (
            data.y[rows],
            np.where(np.isin(rows, s.support), "support vector", "not support"),
        )
        roles = np.where(s.predict(X) == classes[groups], roles, "misclassified")
    else:  # the formulation does not show its labels
        groups, roles = (
            (s.predict(X)[:, None] == classes).argmax(axis=1),
            np.full(len(rows), "point"),
        )
        names_of_groups = [f"predicted {name}" for name in names_of_groups]
    points = dense(X) if width == 2 else principal(s.decision_function(X).reshape(len(rows), -1), 2)
    widest = ("the scores' widest direction", "their next widest")
    axes = (names[0], names[1]) if width == 2 else widest
    if width != 2 and not s.parts and s.model.outline.rule == "rank":  # its scores lie on a line
        points = np.column_stack([s.value_of(s.model.f, X), principal(X, 1)])
        axes = ("f(x)", "the rows' widest direction")
    scene = Scene(rows, points, groups, names_of_groups, roles, axes, limits_of(points))
    if width == 2:
        xs, ys, grid = _grid(scene.limits, 3 * GRID)
        winners = s.predict(grid).reshape(len(ys), len(xs))
        for label in classes[1:]:
            scene.boundary += contour_generator(
                xs, ys, uniform_filter((winners == label) * 1.0, 5), line_type="Separate"
            ).lines(0.5)
    return scene


def principal(X: Matrix, count: int, besides: Array | None = None) -> Array:
    """The rows' coordinates in their widest directions, at right angles to `besides`."""
    X = X - X.mean(axis=0) if isinstance(X, np.ndarray) else X
    gram = dense(X @ X.T)
    if besides is not None and besides.any():
        along = X @ besides / np.linalg.norm(besides)
        gram -= np.outer(along, along)
    gram -= gram.mean(axis=0) + gram.mean(axis=1)[:, None] - gram.mean()
    if not gram.any():
        return np.zeros((len(gram), count))
    start = np.random.default_rng(0).normal(size=len(gram))
    values, vectors = (part[..., ::-1] for part in eigsh(gram, count, which="LA", v0=start))
    # A fixed sign keeps the picture from flipping as C changes.
    signs = np.where(np.arange(len(gram)) @ vectors < 0, -1, 1)
    return vectors * signs * np.sqrt(np.abs(values))


def limits_of(points: Array) -> Array:
    low, high = points.min(axis=0), points.max(axis=0)
    spread = high - low
    padding = np.where(spread > FLAT * spread.max(), 0.1 * spread, 0.2 * spread.max() or 1)
    return np.column_stack([low - padding, high + padding])


def to_scale(limits: Array) -> Array:
    """Limits that fill the picture with one unit on both axes, so that right angles show."""
    height = (np.ptp(limits, axis=1) / [ASPECT, 1]).max()
    return limits.mean(axis=1)[:, None] + np.outer([ASPECT, 1], [-height / 2, height / 2])


def is_labelled(model: Model) -> bool:
    return model.has_preset or model.outline.is_labelled


def class_names(model: Model) -> list[str]:
    classes = model.classes if model.training.task == "classification" else np.zeros(0)
    return [f"{label:g}" if isinstance(label, float) else str(label) for label in classes.tolist()]


def _grid(limits: Array, count: int) -> tuple[Array, Array, Array]:
    xs, ys = (np.linspace(low, high, count) for low, high in limits)
    return xs, ys, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
