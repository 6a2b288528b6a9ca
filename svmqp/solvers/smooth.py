"""Newton's method on the primal, for the squared hinge and the logistic loss."""

from collections.abc import Callable
from functools import partial

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box.answers import answer_at, finished
from svmqp.box.losses import Smooth
from svmqp.box.problem import Answer, Box
from svmqp.solvers.budget import Budget
from svmqp.solvers.newton_system import newton_system

MOST_STEPS = 500
FLAT = 1e-100  # a row with less curvature than this has no part in the step


def newton(
    box: Box, start: Array | None = None, budget: Budget | None = None
) -> tuple[Answer, int]:
    """The optimum and the number of steps, from the given w or from 0."""
    space, sign, loss = box.space, box.sign, box.loss
    assert isinstance(loss, Smooth)
    alpha = np.zeros(len(box))
    first = answer_at(box, box.combine(alpha) if start is None else start, alpha)
    w, b, scores = first.w, first.offsets, first.scores
    for steps in range(1, MOST_STEPS + 1):
        v = box.violations(scores, b)
        xi = loss.slack(v)
        alpha, curvature = loss.slope(xi), loss.curvature(xi)
        curved = np.flatnonzero(curvature > FLAT * loss.price)
        pull = box.combine(alpha) - w
        if len(curved):
            solve = newton_system(box, curvature[curved], curved)
            dw, db, dbeta = solve(np.zeros(len(curved)), pull, box.imbalance(alpha))
            alpha[curved] += sign[curved] * dbeta  # slope(ξ) alone magnifies rounding by C
        else:
            dw, db = pull, 0 * b
        dscores = space.scores(dw)
        dv = -sign * (dscores + db[0])
        along, bend = space.inner(w, dw, dscores), space.norm_squared(dw, dscores)
        length = line_search(partial(_slope, loss, v, dv, along, bend), 0.01)
        value = box.primal_value(space.norm_squared(w, scores), b, xi)
        gain = bend + curvature @ dv**2
        if budget:
            budget.report(f"objective {value:.8g}")
        w, b = w + length * dw, b + length * db
        scores = space.scores(w)
        if gain <= 1e-20 * value or (length < 0.5 and gain * length <= EPS * value):
            break
    return finished(box, box.repaired(alpha), w), steps


def line_search(slope: Callable[[float], float], share: float) -> float:
    """A step up to 1 that leaves at most `share` of a convex function's first slope.

    Slopes stay accurate where values no longer differ.
    """
    first, last = slope(0), slope(1)
    low, high, at_low, at_high = 0.0, 1.0, first, last
    if first >= 0 or last <= share * -first:
        return 1.0
    for _ in range(100):
        secant = at_low / (at_low - at_high)
        length = low + (high - low) * min(max(secant, 0.1), 0.9)
        if abs(middle := slope(length)) <= share * -first:
            break
        if middle < 0:
            low, at_low, at_high = length, middle, at_high / 2
        else:
            high, at_high = length, middle
    return length


def _slope(loss: Smooth, v: Array, dv: Array, along: float, bend: float, length: float) -> float:
    return along + length * bend + float(loss.slope(loss.slack(v + length * dv)) @ dv)
