"""The compiled inner loop of coordinate ascent, on β = sign·α between `low` and `high`."""

import numpy as np

from svmqp.arrays import Array
from svmqp.jit import compiled

RUNS = 2000  # of neighbouring variables, which memory delivers far quicker than scattered ones
SHRINKING = 0.25  # of the worst gradient: a variable that is held more firmly is left out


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
    order, runs = np.arange(len(beta)), np.arange(2 * RUNS)
    active, work, sweeps, seed = len(beta), 0, 0, np.uint64(len(beta))
    previous = goal = np.inf
    while work < max_work:
        worst, is_full, length = 0.0, active == len(beta), max(1, active // RUNS)
        count = -(-active // length)
        for k in range(count):  # a fresh order each sweep converges many times faster
            seed = seed * np.uint64(6364136223846793005) + np.uint64(1)
            other = ((seed >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32)
            runs[k] = runs[other]
            runs[other] = k
        for run in runs[:count]:
            for k in range(run * length, min((run + 1) * length, active)):
                i = np.uint64(order[k])
                g, own = np.uint8(group[i]), np.uint64(row[i])
                first, last = np.uint64(starts[own]), np.uint64(starts[own + np.uint64(1)])
                gradient = target[i] - offsets[g] - augmentation[g] * imbalance[g]
                gradient -= ridge[i] * beta[i]
                for entry in range(first, last):
                    gradient -= values[entry] * w[np.uint64(columns[entry])]
                work += int(last - first) + 4
                if (beta[i] == low[i] and gradient < 0) or (beta[i] == high[i] and gradient > 0):
                    if abs(gradient) > SHRINKING * previous:  # until the next full sweep
                        order[k] = -1
                    continue
                worst = max(worst, abs(gradient))
                aim = beta[i] + gradient / (curvature[i] + augmentation[g])
                moved = min(max(aim, low[i]), high[i])
                change, beta[i] = moved - beta[i], moved
                imbalance[g] += change
                for entry in range(first, last):
                    w[np.uint64(columns[entry])] += change * values[entry]
        for h in range(len(offsets)):
            offsets[h] += augmentation[h] * imbalance[h]
            worst = max(worst, augmentation[h] * abs(imbalance[h]))
        kept = 0
        for k in range(active):
            order[kept] = order[k]
            kept += order[k] >= 0
        sweeps, active, previous = sweeps + 1, kept, worst
        if is_full:
            if worst <= tol:
                return sweeps, True
            goal = max(tol, worst / 10)
        elif worst <= goal or not active:
            order, active = np.arange(len(beta)), len(beta)
    return sweeps, False
