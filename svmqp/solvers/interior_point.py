"""Mehrotra's interior-point method for a hinge problem with finite caps.

With z the amount by which a margin is exceeded, and μ = cap − α, the optimum has v + z − ξ = 0
and αz = μξ = 0. Newton steps follow the path on which those products are equal and shrinking.
"""

from dataclasses import dataclass

import numpy as np

from svmqp.arrays import Array
from svmqp.box.problem import Box
from svmqp.solvers.newton_system import newton_system

MOST_STEPS = 200
TO_BOUNDARY = 0.995  # the share of the longest step taken, which keeps every factor positive


@dataclass(frozen=True)
class Estimate:
    """A point near the optimum."""

    w: Array
    offsets: Array
    alpha: Array
    steps: int


def interior_point(box: Box, gap: float) -> Estimate:
    """Step until the relative gap is below `gap`, or rounding stops the progress."""
    cap, sign, count = box.cap, box.sign, len(box)
    w, offsets = box.combine(np.zeros(count)), np.zeros(len(box.totals))
    unit = np.abs(box.target).mean() or np.sqrt(box.space.diagonal.mean()) * cap.sum() or 1.0
    # Rows 0 and 1 pair with rows 2 and 3: α with z, and μ with ξ.
    point = np.array([cap / 2, cap / 2, np.full(count, unit), np.full(count, unit)])
    weight = cap / cap.sum()  # a merged row is as far from its bounds as its members would be
    infeasibility = 1.0
    for steps in range(1, MOST_STEPS + 1):
        alpha, mu, z, xi = point
        scores = box.space.scores(w)
        products = point[:2] * point[2:]
        total = products.sum()
        size = abs(box.space.norm_squared(w, scores) / 2 + np.dot(box.totals, offsets) + cap @ xi)
        if (total <= gap * size and infeasibility <= gap) or total <= 1e-30 * unit * cap.sum():
            break
        solve = newton_system(box, 1 / (z / alpha + xi / mu))
        v, pull, imbalance = (
            box.violations(scores, offsets),
            box.combine(alpha) - w,
            box.imbalance(alpha),
        )
        wanted = np.zeros((2, count))
        for is_predictor in (True, False):
            aim = wanted / point[:2]
            dw, db, dbeta = solve(sign * (v + aim[0] - aim[1]), pull, imbalance)
            change = np.empty_like(point)
            change[0] = sign * dbeta
            change[1] = -change[0]
            change[2:] = aim - point[2:] * (1 + change[:2] / point[:2])
            length = 1 / max(1, -(change / point).min() / TO_BOUNDARY)
            if is_predictor:
                reached = point + length * change
                centring = (np.vdot(reached[:2], reached[2:]) / total) ** 3
                wanted = centring * total / 2 * weight - length * change[:2] * change[2:]
        if not np.isfinite(change).all() or length < 1e-12:
            break
        point = point + length * change
        w, offsets = w + length * dw, offsets + length * db
        infeasibility *= 1 - length
    return Estimate(w, offsets, point[0], steps)
