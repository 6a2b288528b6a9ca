"""The compiled inner loop of coordinate ascent, on β = sign·α between `low` and `high`."""

import numpy as np

from svmqp.arrays import Array
from svmqp.jit import compiled


@compiled
def coordinate_sweeps(
    rows: tuple[Array, Array, Array, Array, Array],
    variables: tuple[Array, Array, Array, Array, Array],
    state: tuple[Array, Array, Array, Array],
    augmentation: Array,
    tol: float,
    max_work: int,
) -> tuple[int, bool]:
    """Maximise over one β at a time, with each group's total held by an augmented Lagrangian.

    It updates `state`, and returns its sweeps and whether no gradient exceeded `tol` in a full one.
    """
    starts, columns, values, row, curvature = rows
    target, low, high, ridge, group = variables
    beta, w, offsets, imbalance = state
    order = np.arange(len(beta))
    active, work, sweeps, seed = len(beta), 0, 0, np.uint64(len(beta))
    previous = goal = np.inf
    while work < max_work:
        worst, kept, is_full = 0.0, 0, active == len(beta)
        for k in range(active):  # a fresh order each sweep converges many times faster
            seed = seed * np.uint64(6364136223846793005) + np.uint64(1)
            other = k + np.int64(((seed >> np.uint64(32)) * np.uint64(active - k)) >> np.uint64(32))
            i, order[other] = order[other], order[k]
            g, first, last = group[i], starts[row[i]], starts[row[i] + 1]
            gradient = target[i] - offsets[g] - augmentation[g] * imbalance[g] - ridge[i] * beta[i]
            for entry in range(first, last):
                gradient -= values[entry] * w[np.uint64(columns[entry])]
            work += last - first + 4
            held = (beta[i] == low[i] and gradient < 0) or (beta[i] == high[i] and gradient > 0)
            order[k] = i
            if held and abs(gradient) > previous:  # leave it out until the next full sweep
                continue
            order[k], order[kept] = order[kept], i
            kept += 1
            if not held:
                worst = max(worst, abs(gradient))
                aim = beta[i] + gradient / (curvature[i] + augmentation[g])
                moved = min(max(aim, low[i]), high[i])
                change, beta[i] = moved - beta[i], moved
                imbalance[g] += change
                for entry in range(first, last):
                    w[np.uint64(columns[entry])] += change * values[entry]
        for g in range(len(offsets)):
            offsets[g] += augmentation[g] * imbalance[g]
            worst = max(worst, augmentation[g] * abs(imbalance[g]))
        sweeps, active, previous = sweeps + 1, kept, worst
        if is_full:
            if worst <= tol:
                return sweeps, True
            goal = max(tol, worst / 10)
        elif worst <= goal or not active:
            active = len(beta)
    return sweeps, False
