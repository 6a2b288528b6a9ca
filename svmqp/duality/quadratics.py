"""Quadratic forms, whose curvature is decided here, since CVXPY's tests of it depend on units."""

import cvxpy as cp
import numpy as np
from cvxpy.atoms.quad_form import QuadForm
from scipy import sparse

from svmqp.arrays import EPS, ROUNDING, ZERO_EIGENVALUE, Array, Matrix, dense
from svmqp.duality import trees
from svmqp.errors import InputError

INDEFINITE = 1e-10  # of the largest eigenvalue: CVXPY forgives this much, as left by an inversion
INVERTIBLE = 1e-8  # a matrix with this ratio of extreme eigenvalues loses half the digits to invert


def spectrum(P: Matrix) -> tuple[Array, Array, Array]:
    """d, λ and V such that P's symmetric part is D·VΛVᵀ·D, where VΛVᵀ has no units.

    An eigenvalue that is only rounding is 0, and so is a slight one of the wrong sign.
    """
    P = np.atleast_2d(dense(P))
    P, d = (P + P.T) / 2, np.sqrt(np.abs(P.diagonal()))
    d = np.where(d > 0, d, np.abs(P / np.where(d > 0, d, np.inf)).max(axis=1))
    d = np.where(d > 0, d, np.sqrt(np.abs(P).max(axis=1)))
    divisors = np.where(d > 0, d, np.inf)  # d stays 0 for an empty row, so that no noise enters it
    values, vectors = np.linalg.eigh(P / divisors / divisors[:, None])
    vectors[np.abs(vectors) < EPS] = 0  # less than their own error, and ruinous to any scaling
    largest = values[np.abs(values).argmax()]
    noise = np.where(values * largest > 0, ZERO_EIGENVALUE, INDEFINITE) * abs(largest)
    return d, np.where(np.abs(values) > noise, values, 0), vectors


def factors(P: Matrix) -> tuple[Array, Array]:
    """R and S, with as few rows as can be, such that uᵀPu = ‖Ru‖² − ‖Su‖²."""
    d, values, vectors = spectrum(P)
    rows = _rows(d, values, vectors)
    return rows[values > 0], rows[values < 0]


def is_invertible(P: Matrix) -> bool:
    """Whether a semidefinite matrix is far enough from singular, in its own units."""
    values = spectrum(P)[1]
    return bool(values.min() > INVERTIBLE * values.max())


def pseudo_inverse(P: Matrix) -> Array:
    """The inverse if there is one. Otherwise it solves Px = u for any u in the range of P."""
    d, values, vectors = spectrum(P)
    vectors = vectors / np.where(d > 0, d, np.inf)[:, None]
    return vectors / np.where(values, values, np.inf) @ vectors.T


def curvature(values: Array) -> int:
    """+1 if a form with this spectrum is convex, and −1 if concave. Anything else is refused."""
    if values.min() < 0 < values.max():
        raise InputError(
            "The matrix of a quad_form has eigenvalues of both signs, so the problem is not convex."
        )
    return 1 if values.min() >= 0 else -1


def with_true_curvature(part: trees.Part) -> trees.Part:
    """The same, with each fixed quad_form marked as convex or concave if it is."""

    def change(node: trees.Node) -> cp.Expression | None:
        if not _is_quad_form(node) or node.args[1].parameters():
            return None
        u, P = with_true_curvature(node.args[0]), node.args[1]
        sign = curvature(spectrum(P.value)[1])
        if abs(P.value - P.value.T).max() > ROUNDING * abs(P.value).max():
            P = (P + P.T) / 2
        form = QuadForm(u, cp.psd_wrap(P if sign > 0 else -P))
        return form if sign > 0 else -form

    return trees.rewritten(part, change)


def with_squares(part: trees.Part) -> trees.Part:
    """The same, with each quad_form and each squared norm as a sum of squares."""

    def change(node: trees.Node) -> cp.Expression | None:
        if is_squared_norm(node):
            u, axis = with_squares(node.args[0].args[0]), trees.axis_of(node.args[0])
            squares = cp.sum_squares(u) if axis is None else cp.sum(cp.square(u), axis)
        elif _is_quad_form(node):
            sign, R = _signed_factor(node.args[1].value)
            squares = sign * cp.sum_squares(R @ cp.vec(with_squares(node.args[0]), "F"))
        else:
            return None
        return cp.reshape(squares, node.shape, "F")

    return trees.rewritten(part, change)


def _signed_factor(P: Matrix) -> tuple[int, Matrix]:
    """±1 and R, such that uᵀPu = ±‖Ru‖²."""
    if (diagonal := trees.diagonal_of(cp.Constant(P))) is not None:
        return curvature(diagonal), sparse.diags_array(abs(diagonal) ** 0.5)
    d, values, vectors = spectrum(P)
    return curvature(values), _rows(d, values, vectors)[values != 0]


def _rows(d: Array, values: Array, vectors: Array) -> Array:
    return np.sqrt(np.abs(values))[:, None] * vectors.T * d


def is_squared_norm(node: trees.Node) -> bool:
    is_square = trees.exponent_of(node) == 2
    return is_square and "Pnorm" in trees.kinds(node.args[0]) and node.args[0].p == 2


def has_quad_form(part: trees.Node) -> bool:
    return any("QuadForm" in trees.kinds(node) for node in trees.nodes(part))


def _is_quad_form(node: trees.Node) -> bool:
    is_form = "QuadForm" in trees.kinds(node)
    return is_form and not node.args[0].is_constant() and node.args[1].is_constant()
