"""A quick estimate of the optimum, to screen by: Newton's method on a hinge with a rounded corner.

The corner narrows from step to step, until only a few rows are in it.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from svmqp.arrays import Array, ranked
from svmqp.box import Box, Point, SignedDual
from svmqp.engines.newton import line_search
from svmqp.engines.newton_system import newton_system

NARROWING = 0.45  # of the rounded corner, from one Newton step to the next
NARROWEST = 1e-7  # of the largest margin; a narrower corner makes the Newton system singular
MAX_STEPS = 40

# The step's length, given the derivative and the curvature along it of all but the hinges.
Length = Callable[[float, float], float]


class Pull(NamedTuple):
    """What the hinges' multipliers ask for."""

    w: Array
    imbalance: Array


class Step(Protocol):
    """A Newton step on the hinges and the rest of the objective: δw, δb and the length to take."""

    def __call__(
        self, box: Box, w: Array, pull: Pull, corner: Array, curvature: Array
    ) -> tuple[Array, Array, Callable[[Length], float]]: ...


def newton_step(
    box: Box, w: Array, pull: Pull, corner: Array, curvature: Array
) -> tuple[Array, Array, Callable[[Length], float]]:
    """The rest of the objective is the box problem's own."""
    solve = newton_system(box, curvature, corner)
    dw, db, _ = solve(np.zeros(len(corner)), pull.w - w, pull.imbalance)
    return dw, db, lambda length: length(w @ dw + db @ box.totals, float(dw @ dw))


def estimate(box: Box, start: Point | None, fewest: int, step: Step = newton_step) -> Point:
    """It stops when `fewest` rows are left in the corner.

    A variant's added rows may have caps so high that they would act as walls. Each gets a wide
    corner, which moves with its multiplier as in the augmented Lagrangian method.
    """
    space, cap, groups, added = box.space, box.cap, len(box.totals), slice(box.added)
    w = start.w if start else np.zeros(box.coordinates.X.shape[1])
    offsets, scores = start.offsets.copy() if start else np.zeros(groups), space.scores(w)
    multipliers, alone = np.zeros(box.added), box.lone_variables
    offsets[box.group[alone]] = box.target[alone] - scores[alone]
    multipliers[alone] = np.abs(box.totals)[box.group[alone]]
    v = box.violations(scores, offsets)
    width = np.inf if start else 1.01 * max(np.abs(v[box.added :]).max(), SignedDual(box).unit)
    length, settled, alpha, implied = 1.0, 0, np.zeros(len(box)), 0 * w
    for number in range(MAX_STEPS):
        distances = np.abs(v)
        distances[added] = 0
        least = max(ranked(distances[g], fewest // len(box.strata)) for g in box.strata)
        if width == np.inf:
            width = ranked(distances, box.added + max(fewest, len(box) // 10))
        elif number and length > 0.5:
            width *= NARROWING
        settled += width <= least
        width = max(width, least * 1.0001)
        if settled > 2 or width < NARROWEST * distances.max():
            break
        share, rate = v / (2 * width) + 0.5, np.full(len(box), 1 / (2 * width))
        is_curved = (distances < width) & (cap > 0)
        if box.added:  # as stiff as all the others together
            rate[added] *= (cap[box.added :] @ is_curved[box.added :]) / cap[added]
            share[added] = multipliers / cap[added] + rate[added] * v[added]
            is_curved[added] = np.abs(share[added] - 0.5) < 0.5
        corner = np.flatnonzero(is_curved)
        if not np.bincount(box.group[corner], minlength=groups)[:groups].all():
            break
        alpha, before = cap * np.clip(share, 0, 1), alpha
        changed = np.flatnonzero(alpha != before)
        if 5 * len(changed) < len(box):
            change = (alpha[changed] - before[changed]) * box.sign[changed]
            implied = implied + space.combine(change, box.rows_of(changed))
        else:
            implied = box.combine(alpha)
        pull = Pull(implied, box.imbalance(alpha))
        dw, db, chosen = step(box, w, pull, corner, cap[corner] * rate[corner])
        dv = -box.sign * (box.per_variable(space.scores(dw)) + np.append(db, 0)[box.group])
        rate *= dv
        length = chosen(partial(_length, share, rate, cap * dv))
        w, offsets, v = w + length * dw, offsets + length * db, v + length * dv
        multipliers = cap[added] * np.clip(share[added] + length * rate[added], 0, 1)
    return Point(w, offsets)


def _length(share: Array, rate: Array, weighted: Array, slope: float, curvature: float) -> float:
    def derivative(t: float) -> float:
        return slope + t * curvature + float(np.clip(share + t * rate, 0, 1) @ weighted)

    return line_search(derivative, 0.2, derivative(0))
