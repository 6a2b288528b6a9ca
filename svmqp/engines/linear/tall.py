"""The engine for tall data with a hinge loss: estimate w, then screen, then solve exactly.

Method: Portnoy and Koenker's preprocessing, around the interior-point method.
"""

from functools import partial

import numpy as np

from svmqp.arrays import Array, ranked
from svmqp.box import Box, Coordinates, Point, SignedDual, postprocess
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.interior_point import with_crossover
from svmqp.engines.linear import screening
from svmqp.engines.newton import line_search
from svmqp.engines.newton_system import can_factor, newton_system
from svmqp.engines.options import SolverOptions

SAMPLED_FROM = 60_000  # variables; below this, an estimate from all of them is cheap enough
NARROWING = 0.45  # of the rounded corner, from one Newton step to the next
NARROWEST = 1e-7  # of the largest margin; a narrower corner makes the Newton system singular
MAX_STEPS = 40
STIFFNESS = 1.0  # an added row's curvature, as a share of that of all the others together


def optimum(box: Box, options: SolverOptions, start: Point | None = None) -> tuple[Point, Array]:
    """The optimal point and α."""
    count, features = len(box), box.coordinates.X.shape[1]
    keep = 100 + 5 * features
    if count - box.added < 3 * keep:
        return with_crossover(box, start)
    if start is None and count > max(SAMPLED_FROM, 1000 * features):
        keep = screening.usual_keep(count, features)
        sample = screening.subsample(box, keep)
        point = estimate(sample, start, 2 * keep // 25)
        plan = screening.plan_around(point, sample, 2 * keep, count)
    else:
        if start is None and count > 15 * keep:
            start = estimate(screening.subsample(box, max(3 * keep, count // 8)), None, keep // 2)
        plan = screening.plan_around(estimate(box, start, keep // 2), box, keep, count)

    def solve(merged: Box, near: Point) -> tuple[Point, tuple[Point, Array]]:
        options.report(f"{len(merged):,} rows near the margin")
        is_large = max(2000, 25 * features) < len(merged) < count / 2
        found = optimum(merged, options, near) if is_large else with_crossover(merged, near)
        return found[0], found

    (point, alpha), _, group = screening.in_memory(box, plan, solve)
    return point, screening.shared_out(box, group, alpha)


def estimate(box: Box, start: Point | None, fewest: int) -> Point:
    """Newton's method on a hinge whose corner is rounded, until only `fewest` rows are in it.

    A variant's added rows may have caps so high that they would act as walls. Each gets a wide
    corner, which moves with its multiplier as in the augmented Lagrangian method.
    """
    space, cap, groups, added = box.space, box.cap, len(box.totals), slice(box.added)
    w = start.w if start else box.combine(np.zeros(len(box)))
    offsets, scores = start.offsets.copy() if start else np.zeros(groups), space.scores(w)
    multipliers = np.zeros(box.added)
    for g in np.flatnonzero(np.bincount(box.group, minlength=groups)[:groups] == 1):
        if (alone := box.group == g)[added].any():  # its α is the total, and it is on its margin
            offsets[g], multipliers[alone[added]] = (
                box.residuals(scores)[alone][0],
                abs(box.totals[g]),
            )
    v = box.violations(scores, offsets)
    width = np.inf if start else 1.01 * max(np.abs(v[box.added :]).max(), SignedDual(box).unit)
    length, settled = 1.0, 0
    for step in range(MAX_STEPS):
        distances = np.abs(v)
        distances[added] = 0
        least = max(ranked(distances[g], fewest // len(box.strata)) for g in box.strata)
        if width == np.inf:
            width = ranked(distances, box.added + max(fewest, len(box) // 10))
        elif step and length > 0.5:
            width *= NARROWING
        settled += width <= least
        width = max(width, least * 1.0001)
        if settled > 2 or width < NARROWEST * distances.max():
            break
        share, rate = v / (2 * width) + 0.5, np.full(len(box), 1 / (2 * width))
        is_curved = (distances < width) & (cap > 0)
        if box.added:
            rate[added] *= STIFFNESS * (cap @ is_curved - cap[added].sum()) / cap[added]
            share[added] = multipliers / cap[added] + rate[added] * v[added]
            is_curved[added] = np.abs(share[added] - 0.5) < 0.5
        corner = np.flatnonzero(is_curved)
        if not np.bincount(box.group[corner], minlength=groups)[:groups].all():
            break
        alpha = cap * np.clip(share, 0, 1)
        solve = newton_system(box, cap[corner] * rate[corner], corner)
        dw, db, _ = solve(np.zeros(len(corner)), box.combine(alpha) - w, box.imbalance(alpha))
        dv = -box.sign * (box.per_variable(space.scores(dw)) + np.append(db, 0)[box.group])
        of_w, rate = (w @ dw + db @ box.totals, float(dw @ dw)), rate * dv
        length = line_search(partial(_derivative, *of_w, share, rate, cap * dv), 0.2)
        w, offsets, v = w + length * dw, offsets + length * db, v + length * dv
        multipliers = cap[added] * np.clip(share[added] + length * rate[added], 0, 1)
    return Point(w, offsets)


def _derivative(
    w_derivative: float, w_curvature: float, share: Array, rate: Array, weighted: Array, t: float
) -> float:
    return w_derivative + t * w_curvature + float(np.clip(share + t * rate, 0, 1) @ weighted)


def _run(box: Box, options: SolverOptions) -> Answers:
    point, alpha = optimum(box, options)
    yield postprocess(box, alpha, point.w), 1


ENGINE = box_engine(
    "screening",
    lambda box, _: isinstance(box.space, Coordinates) and box.has_finite_hinge and can_factor(box),
    _run,
)
