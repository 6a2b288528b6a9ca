"""Newton's method on the primal, for the squared hinge and the logistic loss."""

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box.answers import answer_at, finished
from svmqp.box.losses import Smooth
from svmqp.box.problem import Answer, Box
from svmqp.solvers.newton_system import newton_system

MOST_STEPS = 500
FLAT = 1e-100  # a row with less curvature than this has no part in the step


def newton(box: Box, start: Array | None = None) -> tuple[Answer, int]:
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
        length = _line_search(loss, v, dv, along, bend)
        value = box.primal_value(space.norm_squared(w, scores), b, xi)
        gain = bend + curvature @ dv**2
        w, b = w + length * dw, b + length * db
        scores = space.scores(w)
        if gain <= 1e-20 * value or (length < 0.5 and gain * length <= EPS * value):
            break
    return finished(box, box.repaired(alpha), w), steps


def _line_search(loss: Smooth, v: Array, dv: Array, along: float, bend: float) -> float:
    """Nearly the best step up to 1. Slopes stay accurate where values no longer differ."""

    def slope(length: float) -> float:
        return along + length * bend + loss.slope(loss.slack(v + length * dv)) @ dv

    if slope(1) <= 0.01 * abs(slope(0)):
        return 1.0
    low, high = 0.0, 1.0
    while high - low > 1e-3 * high and high > 1e-30:
        middle = (low + high) / 2
        low, high = (middle, high) if slope(middle) < 0 else (low, middle)
    return high
