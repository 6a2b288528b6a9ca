"""Whole Gram matrices: testing that they are positive semidefinite, and factoring them."""

from contextlib import suppress

import numpy as np
from scipy import linalg

from svmqp import limits
from svmqp.arrays import EPS, Array
from svmqp.errors import IndefiniteKernelError, InputError

# Rounding moves an eigenvalue by about ε‖K‖. These allow for the arithmetic that made K.
DOUBLE_NOISE = 256 * EPS
SINGLE_NOISE = 16 * float(np.finfo(np.float32).eps)
ZERO_PIVOT = 8 * EPS  # of the largest diagonal entry: what rounding leaves of a dependent row


def require_room(rows: int, purpose: str, way_out: str) -> None:
    what = purpose + " needs the whole Gram matrix of {} rows"
    limits.require(rows, limits.GRAM_ROWS, what, way_out)


def anchored(K: Array) -> Array:
    """The Gram matrix of φ(xᵢ) − φ(x₀). It gives the same βᵀKβ wherever Σβ = 0."""
    return (K - K[0]) - (K[:, :1] - K[0, 0])


def semidefinite(K: Array, clip: bool, anchor: bool = False) -> tuple[Array, Array | None]:
    """K or `anchored` K without negative eigenvalues, and any eigenvectors that were clipped."""
    with np.errstate(over="ignore"):
        single = np.array_equal(K, K.astype(np.float32))
    size = float(linalg.norm(K))
    noise = (SINGLE_NOISE if single else DOUBLE_NOISE) * size
    i, j = np.unravel_index(np.abs(K - K.T).argmax(), K.shape)
    if abs(K[i, j] - K[j, i]) > noise:
        raise InputError(
            f"The Gram matrix is not symmetric: entry ({i}, {j}) is {K[i, j]:.9g}, "
            f"but entry ({j}, {i}) is {K[j, i]:.9g}."
        )
    K = anchored(K) if anchor else K
    K = (K + K.T) / 2
    noise *= 1 + anchor * len(K) ** 0.5  # the first row's errors are then in every row
    with suppress(linalg.LinAlgError):  # far quicker than the eigenvalues
        linalg.cholesky(K + DOUBLE_NOISE * size * np.eye(len(K)), overwrite_a=True)
        return K, None
    values, vectors = linalg.eigh(K, driver="evd")
    indefinite = values[0] < -noise
    if indefinite and not clip:
        raise IndefiniteKernelError(float(values[0]))
    kept = vectors[:, values > 0] * np.sqrt(values[values > 0])
    return kept @ kept.T, vectors[:, values < 0] if indefinite else None


def pivoted_factor(K: Array, noise: float) -> tuple[Array, Array]:
    """An order of the rows and an upper trapezoidal R with RᵀR = K[order][:, order].

    R has one row for each independent direction whose squared length exceeds `noise`.
    """
    if not K.size or K.diagonal().max() <= noise:
        return np.arange(len(K)), np.zeros((0, len(K)))
    R, order, rank, _ = linalg.lapack.dpstrf(K, tol=noise)
    return order - 1, np.triu(R[:rank])


def factor(K: Array) -> tuple[Array, Array]:
    """Features Φ with ΦΦᵀ = K, and the rows of Φ that form a lower triangle."""
    order, R = pivoted_factor(K, ZERO_PIVOT * K.diagonal().max())
    R[np.abs(R) < EPS * np.abs(R).max(initial=0)] = 0  # which is less than the rounding of K
    return R.T[np.argsort(order)] if len(R) else np.zeros((len(K), 1)), order[: len(R)]
