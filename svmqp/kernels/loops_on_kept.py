"""Compiled loops on the kept part of a Gram matrix: some tiles, or the rows values[slot[i]]."""

import numpy as np

from svmqp.arrays import Array
from svmqp.jit import compiled, dot

MIRROR_TILE = 32


@compiled
def write(values: Array, slots: Array, columns: Array, block: Array) -> None:
    """Store a block, whose columns are in rising order."""
    is_run = columns[-1] - columns[0] == len(columns) - 1
    for a in range(len(slots)):
        row, source = values[slots[a]], block[a]
        if is_run:
            run = row[columns[0] :]
            for b in range(len(source)):
                run[b] = source[b]
        else:
            for b in range(len(source)):
                row[np.uint64(columns[b])] = source[b]


@compiled
def mirror(values: Array, slot: Array, rows: Array, columns: Array) -> None:
    """Fill in these entries from the rows of the `columns`, which are already made."""
    for start in range(0, len(columns), MIRROR_TILE):
        for i in rows:
            for j in columns[start : start + MIRROR_TILE]:
                values[np.uint64(slot[i]), np.uint64(j)] = values[np.uint64(slot[j]), np.uint64(i)]


@compiled
def gather(values: Array, slots: Array, some: Array, others: Array, rows: Array, K: Array) -> None:
    """Write `some` rows of K, the matrix among `rows`, and mirror them into its `others`."""
    for a in some:
        row, own = values[slots[a]], K[a]
        for b in range(len(rows)):
            own[b] = row[np.uint64(rows[b])]
        for b in others:
            K[np.uint64(b), np.uint64(a)] = own[np.uint64(b)]


@compiled
def combined(values: Array, slots: Array, coefficients: Array) -> Array:
    """Σ coefficient · row, four rows at a time, which memory delivers faster than one."""
    total, last = np.zeros(values.shape[1]), len(slots) - 1
    for k in range(0, len(slots), 4):
        a, b = values[slots[k]], values[slots[min(k + 1, last)]]
        c, d = values[slots[min(k + 2, last)]], values[slots[min(k + 3, last)]]
        p, q = coefficients[k], coefficients[k + 1] if k + 1 <= last else 0.0
        r = coefficients[k + 2] if k + 2 <= last else 0.0
        s = coefficients[k + 3] if k + 3 <= last else 0.0
        for t in range(len(total)):
            total[t] += p * a[t] + q * b[t] + r * c[t] + s * d[t]
    return total


@compiled
def add_both_ways(tile: Array, top: int, left: int, w: Array, total: Array) -> None:
    """Add to K @ w the part of the tile at (top, left), and that of its mirror image."""
    width = tile.shape[1]
    across, beside = w[left : left + width], total[left : left + width]
    for a in range(len(tile)):
        row, coefficient = tile[a], w[top + a]
        total[top + a] += dot(row, across, width)
        if top != left and coefficient:
            for b in range(width):
                beside[b] += coefficient * row[b]


@compiled
def scatter(
    tile: Array, top: int, left: int, down: Array, across: Array, rows: Array, K: Array
) -> None:
    """Copy from the tile at (top, left) and its mirror image to K, the matrix among `rows`."""
    for a in down:
        for b in across:
            K[a, b] = K[b, a] = tile[rows[a] - top, rows[b] - left]
