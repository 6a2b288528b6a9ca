"""A step on thousands of variables at once, which beats SMO if their Gram matrix is near diagonal.

Method: conjugate gradients within each group's total, and then a projection onto the bounds. They
take the form of conjugate residuals (Stiefel), whose steady fall soon shows if they are quick.
"""

from collections.abc import Callable

import numpy as np

from svmqp.arrays import Array, ratio
from svmqp.box import Box, SignedDual
from svmqp.engines.kernel.violations import Violations

MAX_DIGITS = 16
HEAD_START = 3  # on the squared gradient, since the first iterations go to a few large eigenvalues
DIAGONAL_FLOOR = 0.01  # of the mean, so that a row near the origin takes no huge step


def solve_by_conjugate_steps(
    box: Box, beta: Array, r: Array, tol: float, patience: float
) -> tuple[Array, int, bool]:
    """β, the products taken, and whether they stayed quick until the violation was within `tol`."""
    signed, everything, products, is_quick = SignedDual(box), np.arange(len(box)), 0, True

    def times(change: Array) -> Array:
        nonlocal products
        products += 1
        return signed.hessian_times(change, box.space)

    while is_quick and (v := Violations.of(signed, beta, everything, r)).widest > tol:
        beta, r, is_quick = conjugate_step(signed, beta, v, times, tol, patience)
        is_quick &= products < MAX_DIGITS * patience
    return beta, products, is_quick


def conjugate_step(
    signed: SignedDual,
    beta: Array,
    v: Violations,
    times: Callable[[Array], Array],
    tol: float,
    patience: float,
) -> tuple[Array, Array, bool]:
    """β and r after the step, and whether it gained a digit in every `patience` iterations.

    `times` multiplies by the Hessian. The step ends when the bounds would undo more than the last
    iteration did, since going on would refine an answer with the wrong roles.
    """
    box, groups, aim, r = signed.box, len(signed.box.totals), beta.copy(), v.r.copy()
    diagonal = box.per_variable(box.space.diagonal) + signed.ridge
    diagonal = diagonal + DIAGONAL_FLOOR * (diagonal.mean() or 1)
    weights = (v.is_free | (v.each > 0)) / diagonal
    scaled = centred(r, weights, v.group, groups)  # the gradient, over the Hessian's diagonal
    direction, drop, curvature = np.zeros(len(r)), np.zeros(len(r)), np.inf
    allowed, is_quick, is_over = HEAD_START * (scaled * diagonal) @ scaled, True, False
    while is_quick and not is_over:
        product, before = times(scaled), curvature
        if not (curvature := float(scaled @ product)) > 0:
            return beta, v.r, False
        kept = curvature / before
        direction, drop = scaled + kept * direction, product + kept * drop
        scaled_drop = centred(drop, weights, v.group, groups)
        length = curvature / ((scaled_drop * diagonal) @ scaled_drop)
        move = length * direction
        aim, r, scaled = aim + move, r - length * drop, scaled - length * scaled_drop
        gradient, allowed = scaled * diagonal, allowed * 0.01 ** (1 / patience)
        excess = aim - np.clip(aim, signed.low, signed.high)
        is_quick = bool(gradient @ scaled <= allowed)
        is_over = bool(np.ptp(gradient) <= tol or excess @ excess > move @ move)
    if excess.any():
        inside = box.sign * box.repaired(box.sign * aim)
        aim, r = inside, r - times(inside - aim)
    change = aim - beta
    is_gain = change @ centred(v.r + r, change != 0, v.group, groups) > 0
    return (aim, r, is_quick) if is_gain else (beta, v.r, False)


def centred(r: Array, weights: Array, group: Array, groups: int) -> Array:
    """r less each group's mean, which a change within the totals does not feel, and weighted."""
    means = ratio(np.bincount(group, r * weights), np.bincount(group, weights))
    means[groups:] = 0
    return (r - means[group]) * weights
