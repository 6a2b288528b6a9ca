"""The compiled inner loop of SMO."""

import numpy as np

from svmqp.arrays import Array
from svmqp.engines.kernel.variables import Variables
from svmqp.jit import bits_of, compiled, float_of
from svmqp.kernels.lazy import LazyGram, make_row

# An arg max vectorises as the maximum of integers: a value's bits, with its index in the last 16.
INDEX = 2**16 - 1
NEVER = 1e300
FLAT = 1e-15  # of a row's squared length: a smaller curvature is rounding error
ZERO_CURVATURE = 1e-100  # stands in for 0, without overflow in a gain


@compiled
def pair_steps(
    gram: LazyGram, variables: Variables, turns: Array, tol: float, most: int
) -> tuple[int, bool]:
    """SMO: raise the β with the steepest gradient, and lower the one that then gains the most.

    The groups take their `turns` in a cycle. A variable in no group moves alone, against a gradient
    of 0. It updates β and r, and returns its steps and whether no two gradients differ by over
    `tol`.
    """
    r, beta, low, high, group, groups = variables
    K, slot, diagonal, count = gram.values, gram.slot, gram.diagonal, len(r)
    no_rise, no_fall = np.full((groups + 1, count), NEVER), np.full((groups + 1, count), NEVER)
    can_rise = np.zeros(groups + 1, np.int64)  # one such variable in each group, to measure from
    for t in range(count):
        if beta[t] < high[t]:
            no_rise[group[t], t], can_rise[group[t]] = 0.0, t
        if beta[t] > low[t]:
            no_fall[group[t], t] = 0.0
    nothing = np.zeros(count)
    raised, lowered, move, settled = nothing, nothing, 0.0, 0
    for steps in range(most):
        g, best = turns[steps % len(turns)], 0
        if g == groups:
            no_up, no_down = no_rise[g], no_fall[g]
            for t in range(count):
                gradient = r[t] - move * (raised[t] - lowered[t])
                r[t] = gradient
                rise, fall = gradient - no_up[t], -gradient - no_down[t]
                best = max(best, bits_of(rise if rise > fall else fall) & ~INDEX | t)
            i, move = best & INDEX, 0.0
            settled = settled + 1 if max(r[i] - no_up[i], -r[i] - no_down[i]) <= tol / 2 else 0
            if settled == len(turns):
                return steps, True
            if not settled:
                if slot[i] < 0:
                    make_row(gram, i)
                aim = min(max(beta[i] + r[i] / (diagonal[i] + ZERO_CURVATURE), low[i]), high[i])
                raised, lowered, move, beta[i] = K[slot[i]], nothing, aim - beta[i], aim
                no_up[i] = 0.0 if aim < high[i] else NEVER
                no_down[i] = 0.0 if aim > low[i] else NEVER
            continue
        blocked = no_rise[g]
        base = r[can_rise[g]] - move * (raised[can_rise[g]] - lowered[can_rise[g]])
        best = can_rise[g]
        for t in range(count):
            gradient = r[t] - move * (raised[t] - lowered[t])
            r[t] = gradient
            best = max(best, bits_of(gradient - base - blocked[t]) & ~INDEX | t)
        i, move = best & INDEX, 0.0
        if slot[i] < 0:
            make_row(gram, i)
        raised, blocked, top, own = K[slot[i]], no_fall[g], r[i] - no_rise[g, i], diagonal[i]
        floor, best, widest = FLAT * own + ZERO_CURVATURE, 0, 0
        for t in range(count):
            rise = top - r[t] - blocked[t]
            rise = rise if rise > 0.0 else 0.0
            curvature = own + diagonal[t] - 2 * raised[t]
            gain = rise * rise / (curvature if curvature > floor else floor)
            best, widest = max(best, bits_of(gain) & ~INDEX | t), max(widest, bits_of(rise))
        settled = settled + 1 if float_of(widest) <= tol else 0
        if settled == len(turns):
            return steps, True
        if settled:
            continue
        j = best & INDEX
        up, down = high[i] - beta[i], beta[j] - low[j]
        move = min((top - r[j]) / max(own + diagonal[j] - 2 * raised[j], floor), up, down)
        beta[i] = high[i] if move == up else beta[i] + move
        beta[j] = low[j] if move == down else beta[j] - move
        if slot[j] < 0:
            make_row(gram, j)
        can_rise[g], lowered = j, K[slot[j]]
        for t in (i, j):
            no_rise[g, t] = 0.0 if beta[t] < high[t] else NEVER
            no_fall[g, t] = 0.0 if beta[t] > low[t] else NEVER
    for t in range(count):
        r[t] -= move * (raised[t] - lowered[t])
    return most, False
