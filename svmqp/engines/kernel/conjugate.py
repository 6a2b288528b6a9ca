"""A step on thousands of variables at once, which beats SMO if their Gram matrix is near diagonal.

Method: conjugate gradients within each group's total, and then a projection onto the bounds.
"""

from collections.abc import Callable

import numpy as np

from svmqp.arrays import Array
from svmqp.box import SignedDual
from svmqp.engines.kernel.violations import Violations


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
    box, moves = signed.box, v.is_free | (v.each > 0)
    groups, aim, r = len(box.totals), beta.copy(), v.r.copy()
    gradient = direction = centred(r, moves, v.group, groups)
    size = gradient @ gradient
    allowed, is_quick, is_over = size * 10, True, False
    while is_quick and not is_over:
        drop = times(direction)
        if not (curvature := direction @ drop) > 0:
            return beta, v.r, False
        move = size / curvature * direction
        aim, r = aim + move, r - size / curvature * drop
        gradient, before = centred(r, moves, v.group, groups), size
        size, allowed = gradient @ gradient, allowed * 0.01 ** (1 / patience)
        direction = gradient + size / before * direction
        excess = aim - np.clip(aim, signed.low, signed.high)
        is_quick, is_over = (
            size <= allowed,
            np.ptp(gradient) <= tol or excess @ excess > move @ move,
        )
    if excess.any():
        inside = box.sign * box.repaired(box.sign * aim)
        aim, r = inside, r - times(inside - aim)
    change = aim - beta
    is_gain = change @ centred(v.r + r, change != 0, v.group, groups) > 0
    return (aim, r, is_quick) if is_gain else (beta, v.r, False)


def centred(r: Array, moves: Array, group: Array, groups: int) -> Array:
    """r where it moves, less each group's mean, which a change within the totals does not feel."""
    means = np.bincount(group, r * moves) / np.maximum(np.bincount(group, moves), 1)
    means[groups:] = 0
    return (r - means[group]) * moves
