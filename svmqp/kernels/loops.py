"""The inner loops of a large Gaussian or polynomial kernel matrix, compiled."""

from math import factorial, log

import numpy as np

from svmqp.arrays import Array
from svmqp.jit import bits_of, compiled, dot, float_of

LOG2_E = 1 / log(2)
LN2_HIGH = int(log(2) * 2**32) / 2**32  # short enough that its multiples are exact
LN2_LOW = 1.9082149292705877e-10  # ln 2 − LN2_HIGH
ROUNDER = 1.5 * 2**52  # adding this rounds to a whole number, which lands in the lowest bits
TAYLOR = tuple(1 / factorial(k) for k in range(13))  # exact to rounding for |r| ≤ ½ ln 2
TILE_ENTRIES = 24_576  # half of a small second-level cache
TALL_TILE = 256  # rows
GAUSSIAN = -1  # in place of a degree
NEGLIGIBLE = -300.0  # below this the result is 0, since subnormal products are slow


@compiled
def exp(x: float) -> float:
    """For x ≤ 0, as 2ᵏ·exp(r). Unlike the C library's, this vectorises."""
    shifted = x * LOG2_E + ROUNDER
    k = shifted - ROUNDER
    r = x - k * LN2_HIGH - k * LN2_LOW
    square, c = r * r, TAYLOR
    fourth = square * square
    low = c[1] + c[2] * r + (c[3] + c[4] * r) * square
    middle = c[5] + c[6] * r + (c[7] + c[8] * r) * square
    high = c[9] + c[10] * r + (c[11] + c[12] * r) * square
    series = 1 + r * (low + fourth * (middle + fourth * high))
    value = float_of(bits_of(series) + (bits_of(shifted) << 52))
    return value if x > NEGLIGIBLE else 0.0


@compiled
def exponentiate(block: Array, scale: float, left: Array, right: Array) -> None:
    """blockᵢⱼ ← exp(scale·blockᵢⱼ − leftᵢ − rightⱼ)"""
    for i in range(block.shape[0]):
        row, own = block[i], left[i]
        for j in range(len(row)):
            row[j] = exp(scale * row[j] - own - right[j])


@compiled
def raise_to(block: Array, scale: float, left: Array, degree: int) -> None:
    """blockᵢⱼ ← (scale·blockᵢⱼ + leftᵢ)^degree, by squaring."""
    base = np.empty(block.shape[1])
    for i in range(block.shape[0]):
        row, own, rest = block[i], left[i], degree
        for j in range(len(row)):
            base[j] = scale * row[j] + own
            row[j] = base[j] if rest & 1 else 1.0
        while rest > 1:
            rest >>= 1
            for j in range(len(row)):
                base[j] *= base[j]
                row[j] *= base[j] if rest & 1 else 1.0


@compiled
def sparse_times_dense(
    A: tuple[Array, Array, Array, Array], top: int, B: Array, out: Array
) -> None:
    """out ← the CSR rows from `top` on, times the matrix whose row c is B[place[c]]. B[0] is 0."""
    starts, columns, values, place = A
    picked, scales = np.zeros(B.shape[0] + 4, np.int64), np.zeros(B.shape[0] + 4)
    for i in range(out.shape[0]):
        row, count = out[i], 0
        for entry in range(starts[top + i], starts[top + i + 1]):
            picked[count], scales[count] = place[columns[entry]], values[entry]
            count += picked[count] > 0
        for k in range(count, count + 4):
            picked[k] = 0
        for j in range(len(row)):
            row[j] = 0.0
        for k in range(0, count, 4):  # four rows at a time, to load and store `row` less often
            a, b, c, d = B[picked[k]], B[picked[k + 1]], B[picked[k + 2]], B[picked[k + 3]]
            p, q, r, s = scales[k], scales[k + 1], scales[k + 2], scales[k + 3]
            for j in range(len(row)):
                row[j] = row[j] + p * a[j] + q * b[j] + r * c[j] + s * d[j]


@compiled
def sparse_times_sparse(
    A: tuple[Array, Array, Array], top: int, B: tuple[Array, Array, Array], out: Array
) -> None:
    """out ← the CSR rows of A from `top` on, times the CSR matrix B."""
    for i in range(out.shape[0]):
        row = out[i]
        for j in range(len(row)):
            row[j] = 0.0
        for entry in range(A[0][top + i], A[0][top + i + 1]):
            column, value = A[1][entry], A[2][entry]
            for match in range(B[0][column], B[0][column + 1]):
                row[np.uint64(B[1][match])] += value * B[2][match]


@compiled
def kernel_strip(
    A: Array | None,
    sparse_A: tuple[Array, Array, Array, Array] | None,
    sparse_pair: tuple[tuple, tuple] | None,
    B: Array,
    degree: int,
    scale: float,
    left: Array,
    right: Array,
    coefficients: Array,
    out: Array,
) -> None:
    """With K the kernel of A and B: out += K @ coefficientsᵀ or, without any, out ← K."""
    # BLAS repacks B for each tile. With long rows, that costs more than a tile outside the cache.
    least = 8 if A is None else max(8, min(B.shape[1], TALL_TILE))
    height = max(least, TILE_ENTRIES // len(right)) // 8 * 8
    buffer = np.empty((height, len(right)), B.dtype)
    for top in range(0, len(left), height):
        bottom = min(top + height, len(left))
        tile = buffer[: bottom - top]
        if A is not None:
            np.dot(A[top:bottom], B.T, tile)
        if sparse_A is not None:
            sparse_times_dense(sparse_A, top, B, tile)
        if sparse_pair is not None:
            sparse_times_sparse(sparse_pair[0], top, sparse_pair[1], tile)
        if degree == GAUSSIAN:
            exponentiate(tile, scale, left[top:bottom], right)
        else:
            raise_to(tile, scale, left[top:bottom], degree)
        for i in range(0 if len(coefficients) else bottom - top):
            row, values = out[top + i], tile[i]
            for j in range(len(row)):
                row[j] = values[j]
        for k in range(len(coefficients)):
            for i in range(bottom - top):
                out[top + i, k] += dot(tile[i], coefficients[k], len(right))
