"""Decisions of which only the signs matter, which for long rows are found in half the time.

Single precision settles each row whose decisions are larger than a bound on their rounding errors.
The others are computed again in double precision, so no prediction changes.
"""

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, pieces, squared_norms
from svmqp.kernels.decision import DecisionFunction, Expansion
from svmqp.kernels.functions import RBF
from svmqp.kernels.products import kernel_times

LONG = 128  # features; with fewer, the exponential takes much of the time
WORTH_IT = 2_000_000  # kernel values
UNIT_ROUNDOFF = 2.0**-24
UNDERFLOW = 1e-37  # a smaller kernel value is lost in single precision
LARGEST_ERROR = 1e-3  # in an exponent; past this, too many rows would be left in doubt
BLOCK_ENTRIES = 4_000_000


def with_right_signs(function: DecisionFunction, X: Matrix) -> Array:
    """The function at these rows, with no promise but that each sign is right."""
    if not (isinstance(function, Expansion) and isinstance(function.kernel, RBF)):
        return function(X)
    points, (rows, width) = function.points, X.shape
    is_dense = not (sparse.issparse(X) or sparse.issparse(points))
    if not is_dense or width < LONG or rows * len(points) < WORTH_IT or rows < LONG:
        return function(X)
    centre, scale = points.mean(axis=0), np.sqrt(2 * function.kernel.gamma)
    support = _in_single(points, centre, scale)
    blocks = pieces(rows, BLOCK_ENTRIES // width)
    return np.concatenate(
        [_settled(function, X[b], _in_single(X[b], centre, scale), support) for b in blocks]
    )


def _in_single(X: Array, centre: Array, scale: float) -> tuple[Array, Array]:
    """The rows in units in which γ = ½, and their squared lengths."""
    single, norms = np.empty(X.shape, np.float32), np.empty(len(X))
    with np.errstate(over="ignore"):
        for rows in pieces(len(X), LONG):
            single[rows] = scaled = (X[rows] - centre) * scale
            norms[rows] = squared_norms(scaled)
    return single, norms


def _settled(function: Expansion, X: Array, rows: tuple, support: tuple) -> Array:
    (A, left), (B, right), beta = rows, support, function.beta
    # Rounding the entries, and then an inner product of d terms, in any order (Higham).
    error = (X.shape[1] + 4) * UNIT_ROUNDOFF * np.sqrt(left * right.max()) + UNIT_ROUNDOFF
    if not error.max() <= LARGEST_ERROR:
        return function(X)
    stack = sparse.hstack if sparse.issparse(beta) else np.column_stack
    both = kernel_times(RBF(0.5), A, B, stack([beta, abs(beta)]), (left, right))
    values, sizes = np.hsplit(both, 2)
    decisions = values + function.offset
    bound = 1.01 * error[:, None] * sizes + UNDERFLOW * abs(beta).sum()
    in_doubt = np.flatnonzero((np.abs(decisions) <= bound).any(axis=1))
    decisions = decisions.reshape(len(X), *beta.shape[1:])
    if len(in_doubt):
        decisions[in_doubt] = function(X[in_doubt])
    return decisions
