"""The compiled loop over a batch of small problems."""

import numpy as np

from svmqp.arrays import Array
from svmqp.box.signed import SMALLEST_VIOLATION
from svmqp.engines.kernel.alternation import alternate
from svmqp.engines.kernel.variables import Variables
from svmqp.jit import compiled
from svmqp.kernels.lazy import Source, gram_among, room_for, times

ROUGH = 1e-2  # of a margin: a violation at which the objective's size is known
MAX_FREE = 700  # variables in a Newton step, whose factor takes 4 MB
MAX_STEPS = 40  # for each variable; a problem that needs more is left to the other engines


@compiled
def solve_each(
    source: Source,
    points: Array,
    starts: Array,
    variables: Variables,
    ridge: Array,
    unit: float,
    gap: float,
) -> Array:
    """Update β, and return each problem's steps. `variables.r` must hold the targets."""
    steps, room = np.full(len(starts) - 1, 0), room_for(starts)
    targets, betas, lows, highs, group, groups = variables
    for k in range(len(steps)):
        own, count = slice(starts[k], starts[k + 1]), starts[k + 1] - starts[k]
        target, beta, low, high = targets[own], betas[own], lows[own], highs[own]
        gram = gram_among(source, points[own], ridge[own], room)
        r = times(gram, beta)
        for t in range(count):
            r[t] = target[t] - r[t]
        part, most = Variables(r, beta, low, high, group[own], groups), MAX_STEPS * (count + 50)
        steps[k], _, since = alternate(gram, part, ROUGH * unit, most, MAX_FREE, -count // 4)
        value = reach = 0.0  # a violation times the reach bounds the gap
        for t in range(count):
            value += beta[t] * (target[t] + r[t]) / 2
            reach += high[t] - low[t] if low[t] < beta[t] < high[t] < low[t] + np.inf else 0.0
        tol = max(
            gap / 2 * min(unit, abs(value) / (reach + 1e-300)), SMALLEST_VIOLATION * unit / 10
        )
        steps[k] += alternate(gram, part, tol, most - steps[k], MAX_FREE, since)[0]
    return steps
