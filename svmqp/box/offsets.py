"""The best offsets b for a given w."""

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box.losses import Hinge, HuberisedHinge, Loss
from svmqp.box.problem import Box

TIE = 64 * EPS  # sums of caps that agree this closely are equal, as 0.1 + 0.2 and 0.3 are


def best_offsets(box: Box, scores: Array) -> Array:
    """For each group, the lowest and the highest offset that minimise the primal objective."""
    residuals, groups = box.residuals(scores), zip(box.totals, box.members)
    if not isinstance(box.loss, Hinge):
        best = [
            [_smooth_minimum(box.loss.at(g), residuals[g], box.sign[g], t)] * 2 for t, g in groups
        ]
    else:
        best = [[*hinge_interval(residuals[g], box.sign[g], box.cap[g], t)] for t, g in groups]
    return np.array(best).reshape(-1, 2)


def midpoints(intervals: Array) -> Array:
    """The middle of each interval, or its finite end if it has only one."""
    low, high = intervals.T
    return (np.where(low == -np.inf, high, low) + np.where(high == np.inf, low, high)) / 2


def offsets_with_mean(b: float, intervals: Array) -> Array:
    """Offsets whose mean is b, and which lie in their intervals if that is possible."""
    if len(intervals) == 1:
        return np.array([b])
    first = np.clip(2 * b - midpoints(intervals)[1], *intervals[0])
    return np.array([first, 2 * b - first])


def hinge_interval(residuals: Array, sign: Array, cap: Array, total: float) -> tuple[float, float]:
    """Where total·b + Σ capᵢ (signᵢ (rᵢ − b))₊ is least.

    Its derivative starts at total − Σ₊ capᵢ and grows by capᵢ as b passes rᵢ, so the answer is a
    weighted quantile of r: one order statistic, or the stretch between two neighbours.
    """
    if not cap.all():
        residuals, sign, cap = (values[cap > 0] for values in (residuals, sign, cap))
    if cap[0] == np.inf:
        return residuals[sign > 0].max(), residuals[sign < 0].min()
    equal_caps = cap.min() == cap.max()
    order = slice(None) if equal_caps else np.argsort(residuals)
    passed = np.arange(1.0, len(cap) + 1) * cap[0] if equal_caps else running_sum(cap[order])
    positive = (cap * (sign > 0)).sum()
    needed, slack = positive - total, TIE * positive + TIE * abs(total)
    low = int(np.searchsorted(passed, needed - slack)) if needed > slack else -1
    high = int(np.searchsorted(passed, needed + slack, side="right"))
    inside = [k for k in {low, high} if 0 <= k < len(cap)] or [len(cap) - 1]
    ordered = np.partition(residuals, max(inside)) if equal_caps else residuals[order]
    if equal_caps and len(inside) == 2:  # NumPy is ten times slower with two ranks at once
        ordered[: max(inside)].partition(min(inside))
    lowest = ordered[min(low, len(cap) - 1)] if low >= 0 else -np.inf
    return lowest, ordered[high] if high < len(cap) else np.inf


def running_sum(values: Array) -> Array:
    """In extended precision, so that a long sum does not hide a tie."""
    return np.cumsum(values, dtype=np.longdouble).astype(float)


def _smooth_minimum(loss: Loss, residuals: Array, sign: Array, total: float) -> float:
    from scipy.optimize import brentq

    def derivative(b: float) -> float:
        return total - float(sign @ loss.derivative(loss.slack(sign * (residuals - b))))

    reach = np.abs(residuals).max() + 1000  # past this the logistic function is 0 or 1
    if isinstance(loss, HuberisedHinge):
        reach += 2 * (loss.ridge * loss.cap).max()
    return brentq(derivative, -reach, reach, xtol=EPS, maxiter=500, disp=False)
