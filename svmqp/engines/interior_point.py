"""The interior-point engine, for a hinge problem with finite caps, and perhaps with a ridge.

With z the amount by which a margin is exceeded, and μ = cap − α, the optimum has αz = μξ = 0
and v − ridge·α + z − ξ = 0. Newton steps follow the path on which those products are equal and
shrinking.

Method: Mehrotra's predictor-corrector method, in the features if they are few (Ferris and Munson).
"""

from dataclasses import replace

import numpy as np

from svmqp.arrays import Array, ratio
from svmqp.box import (
    Box,
    HuberisedHinge,
    MarginEquations,
    Point,
    SignedDual,
    best_offsets,
    midpoints,
    postprocess,
)
from svmqp.engines.active_set import solve_active_set
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.newton_system import can_factor, newton_system
from svmqp.engines.options import SolverOptions
from svmqp.engines.polish import guess_roles

MAX_STEPS = 200
TO_BOUNDARY = 0.995  # the share of the longest step taken, which keeps every factor positive
WARM_START_FLOOR = 1e-3  # of a margin: a warm start nearer to the boundary than this would stall
SHORTEST_STEP = 1e-12  # a shorter one means that rounding has taken over
ZERO_GAP = 1e-30  # of the cost of w = 0, which ends a problem whose optimum is 0
ROLES_CLEAR = 1e-9  # a gap at which few roles are left for pivoting to correct
LAST_RESORT = 1e-13  # a gap for problems on which those roles were not certified
TIGHTEST_GAP = 1e-14  # that rounding allows


def with_crossover(
    box: Box, start: Point | None = None, gap: float = ROLES_CLEAR
) -> tuple[Point, Array]:
    """The optimum, pivoted to exact roles unless that takes too many pivots."""
    live, part = np.flatnonzero(box.cap > 0), box
    if len(live) < len(box):
        sign, target, loss = box.sign[live], box.target[live], box.loss.at(live)
        part = replace(box, sign=sign, target=target, loss=loss, row=box.rows_of(live))
    rough, alpha = interior_point(part, gap, start)
    alpha, max_pivots = np.bincount(live, alpha, len(box)), 100 + 100_000 // len(box)
    exact = solve_active_set(MarginEquations(box), guess_roles(box, alpha), max_pivots)
    if exact.w is not None:
        return Point(exact.w, midpoints(best_offsets(box, box.space.scores(exact.w)))), exact.alpha
    if gap > TIGHTEST_GAP:
        return with_crossover(box, None, TIGHTEST_GAP)
    return rough, box.repaired(alpha)


def interior_point(box: Box, gap: float, start: Point | None = None) -> tuple[Point, Array]:
    """A point and α with a relative gap below `gap`, or as near to that as rounding allows."""
    cap, sign, count = box.cap, box.sign, len(box)
    ridge = box.loss.ridge if isinstance(box.loss, HuberisedHinge) else 0
    w, offsets = box.combine(np.zeros(count)), np.zeros(len(box.totals))
    load = _load(box, ridge)
    unit = np.abs(box.target).mean() or np.sqrt(box.space.diagonal.mean()) * load.sum() or 1.0
    # Rows 0 and 1 pair with rows 2 and 3: α with z, and μ with ξ.
    point = np.array(
        [load / 2, cap - load / 2, np.full(count, unit), unit * load / (2 * cap - load)]
    )
    weight = load / load.sum()  # a heavy row is as far from its bounds as its copies would be
    infeasibility, ceiling = 1.0, np.inf
    if start is not None:
        w, offsets = start.w, start.offsets
        v = box.violations(box.space.scores(w), offsets)
        product = np.median(cap) * max(np.median(np.abs(v)), WARM_START_FLOOR * unit)
        point, weight = _central(v, cap, product), np.full(count, 1 / count)
        ceiling = 1000 * product * count  # or the merged rows would make any gap look small
    for _ in range(MAX_STEPS):
        alpha, mu, z, xi = point
        scores = box.space.scores(w)
        products = point[:2] * point[2:]
        total = products.sum()
        squares = box.space.norm_squared(w, scores) + (ridge * alpha) @ alpha
        size = abs(squares / 2 + np.dot(box.totals, offsets) + cap @ xi)
        is_converged = total <= gap * min(size, ceiling) and infeasibility <= gap
        if is_converged or total <= ZERO_GAP * unit * load.sum():
            break
        solve = newton_system(box, 1 / (z / alpha + xi / mu + ridge))
        v = box.violations(scores, offsets) - ridge * alpha
        w_residual, imbalance = box.combine(alpha) - w, box.imbalance(alpha)
        wanted = np.zeros((2, count))
        for is_predictor in (True, False):
            aim = wanted / point[:2]
            dw, db, dbeta = solve(sign * (v + aim[0] - aim[1]), w_residual, imbalance)
            change = np.empty_like(point)
            change[0] = sign * dbeta
            change[1] = -change[0]
            change[2:] = aim - point[2:] * (1 + change[:2] / point[:2])
            length = 1 / max(1, -(change / point).min() / TO_BOUNDARY)
            if is_predictor:
                reached = point + length * change
                centring = (np.vdot(reached[:2], reached[2:]) / total) ** 3
                wanted = centring * total / 2 * weight - length * change[:2] * change[2:]
        if not np.isfinite(change).all() or length < SHORTEST_STEP:
            break
        point = point + length * change
        w, offsets = w + length * dw, offsets + length * db
        infeasibility *= 1 - length
    return Point(w, offsets), point[0]


def _load(box: Box, ridge: Array | float) -> Array:
    """Twice a likely α. A cap that only stands for a hard constraint lies far above that."""
    load, margin = box.cap.copy(), np.abs(box.target).mean()
    if margin and np.any(ridge):
        load = np.where(ridge * load > 2 * margin, ratio(2 * margin, ridge), load)
    added, usual = load[: box.added], load[box.added :]
    np.minimum(added, usual.sum() / np.sqrt(len(box)), out=added)
    load[box.lone_variables] = box.cap[box.lone_variables]
    return load


def _central(v: Array, cap: Array, product: float) -> Array:
    """The α, μ, z and ξ with ξ − z = v, α + μ = cap and αz = μξ = product."""
    s = product / cap
    smaller = s + 2 * s**2 / (np.hypot(v, 2 * s) + np.abs(v))
    z, xi = smaller + np.maximum(-v, 0), smaller + np.maximum(v, 0)
    return np.array([product / z, product / xi, z, xi])


def _run(box: Box, options: SolverOptions) -> Answers:
    if isinstance(box.loss, HuberisedHinge):  # nearly every variable may be free, so no pivoting
        point, alpha = interior_point(box, TIGHTEST_GAP)
        v = box.violations(box.space.scores(point.w), point.offsets) - box.loss.ridge * alpha
        v *= alpha.max() / SignedDual(box).unit
        alpha = box.repaired(np.where(-v > alpha, 0, np.where(v > box.cap - alpha, box.cap, alpha)))
    else:
        point, alpha = with_crossover(box, None, LAST_RESORT)
    yield postprocess(box, alpha, point.w), 1


def _accepts(box: Box, options: SolverOptions) -> bool:
    return (box.has_finite_hinge or isinstance(box.loss, HuberisedHinge)) and can_factor(box)


ENGINE = box_engine("interior point", _accepts, _run)
