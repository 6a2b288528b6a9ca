"""The Jacobian of each of CVXPY's affine atoms. Entries are in column-major order, as in CVXPY."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import ROUNDING, Array, Matrix, dense
from svmqp.duality import trees

ONE: Any = np.float64(1)
# Atoms that only move their arguments' entries about.
REARRANGING = {"index", "special_index", "reshape", "transpose", "broadcast_to", "Wrap", "conj"}
PRODUCTS = {"kron", "conv", "convolve", "MulExpression"}  # which are linear in one argument
STACKING = {"Hstack", "Vstack", "Concatenate"}


@dataclass(frozen=True, eq=False)
class LinearMap:
    """A sparse matrix as triples, which spells out nothing that is regular.

    Nearly every map in an SVM scales or picks entries, and at a million rows that must cost no more
    than the scaling itself. So `rows` is None if each row has one entry, `columns` is None if they
    count up from 0 or there is only one, and `factors` may be a single number.
    """

    shape: tuple[int, int]
    factors: Array = ONE
    rows: Array | None = None
    columns: Array | None = None

    @classmethod
    def scaling(cls, size: int, factors: Array | float = ONE) -> "LinearMap":
        return cls((size, size), np.asarray(factors))

    @classmethod
    def picking(cls, positions: Array, width: int) -> "LinearMap":
        return cls((len(positions), width), columns=positions if width > 1 else None)

    @classmethod
    def of(cls, matrix: Matrix) -> "LinearMap":
        height, width = matrix.shape
        if height == 1 < width and not sparse.issparse(matrix):
            return cls((1, width), matrix[0], np.zeros(width, int))
        entries = sparse.coo_array(matrix)
        rows, columns = (np.asarray(each, int) for each in entries.coords)
        is_regular = np.array_equal(rows, np.arange(height))
        factors = np.asarray(entries.data, float)
        return cls(
            matrix.shape, factors, None if is_regular else rows, columns if width > 1 else None
        )

    @property
    def is_diagonal(self) -> bool:
        return self.rows is None and self.columns is None and self.shape[0] == self.shape[1]

    @property
    def is_identity(self) -> bool:
        return self.is_diagonal and not self.factors.ndim and self.factors == 1

    @property
    def triples(self) -> tuple[Array, Array, Array]:
        """The rows, the columns and the factors, spelled out. Repeated entries add up."""
        rows = np.arange(self.shape[0]) if self.rows is None else self.rows
        regular = np.arange(len(rows)) if self.shape[1] > 1 else np.zeros(len(rows), int)
        columns = regular if self.columns is None else self.columns
        return rows, columns, np.broadcast_to(self.factors, rows.shape)

    @cached_property
    def matrix(self) -> Matrix:
        rows, columns, factors = self.triples
        return sparse.csr_array((factors, (rows, columns)), self.shape)

    def __abs__(self) -> "LinearMap":
        return LinearMap(self.shape, np.asarray(np.abs(self.factors)), self.rows, self.columns)

    def __mul__(self, factors: Array | float) -> "LinearMap":
        """Triple by triple."""
        return LinearMap(self.shape, np.asarray(self.factors * factors), self.rows, self.columns)

    def __call__(self, x: Array) -> Array:
        terms = _times(self.factors, x if self.columns is None else x[self.columns])
        if self.rows is None:
            return np.broadcast_to(terms, self.shape[:1])
        return _added(self.rows, terms, self.shape[0])

    def adjoint(self, y: Array) -> Array:
        terms = _times(self.factors, y if self.rows is None or len(y) == 1 else y[self.rows])
        if self.columns is None and self.shape[1] > 1:
            return np.broadcast_to(terms, self.shape[1:])
        count = self.shape[0] if self.rows is None else len(self.rows)
        columns = np.zeros(count, int) if self.columns is None else self.columns
        return _added(columns, terms, self.shape[1])

    def __matmul__(self, inner: "LinearMap") -> "LinearMap":
        shape = (self.shape[0], inner.shape[1])
        if self.is_diagonal:
            outer = _at(self.factors, inner.rows)
            return LinearMap(shape, _times(outer, inner.factors), inner.rows, inner.columns)
        if inner.rows is not None:
            return LinearMap.of(self.matrix @ inner.matrix)
        factors = _times(self.factors, _at(inner.factors, self.columns))
        if shape[1] == 1:
            return LinearMap(shape, factors, self.rows)._without_noise()
        columns = self.columns if inner.columns is None else inner.columns[self.triples[1]]
        return LinearMap(shape, factors, self.rows, columns)

    def __add__(self, other: "LinearMap") -> "LinearMap":
        if self.rows is other.rows and self.columns is other.columns:
            factors = np.asarray(self.factors + other.factors)
            return LinearMap(self.shape, factors, self.rows, self.columns)
        return joined(self.shape, [(self, 0), (other, 0)])._without_noise()

    def _without_noise(self) -> "LinearMap":
        """One column's repeated entries added up. Σ(zᵢ − z̄)·b is 0, though rounding denies it."""
        if self.shape[1] > 1 or self.rows is None:
            return self
        totals, sizes = self(np.ones(1)), abs(self)(np.ones(1))
        return LinearMap(self.shape, np.where(np.abs(totals) > ROUNDING * sizes, totals, 0))


def joined(shape: tuple[int, int], maps: list[tuple[LinearMap, int]]) -> LinearMap:
    """The sum of some maps, each moved down to start at its own row."""
    triples = [each.triples for each, _ in maps]
    rows = np.concatenate([own[0] + start for own, (_, start) in zip(triples, maps)])
    columns, factors = (np.concatenate([own[k] for own in triples]) for k in (1, 2))
    is_regular = np.array_equal(rows, np.arange(shape[0]))
    return LinearMap(
        shape, factors, None if is_regular else rows, columns if shape[1] > 1 else None
    )


def _at(factors: Array, positions: Array | None) -> Array:
    if factors.size == 1:
        return factors.reshape(())
    return factors if positions is None else factors[positions]


def _times(a: Array, b: Array) -> Array:
    """With no pass over the entries if either is the number 1."""
    if not b.ndim and b == 1:
        return a
    return b if not a.ndim and a == 1 else np.asarray(a * b)


def _added(positions: Array, terms: Array, length: int) -> Array:
    terms = np.broadcast_to(terms, positions.shape)
    return terms.sum(keepdims=True) if length == 1 else np.bincount(positions, terms, length)


def flat(constant: cp.Expression) -> Array:
    """A constant's entries, or one number if it was made by repeating one."""
    if (inner := trees.unbroadcast(constant)).size == 1:
        return np.asarray(dense(inner.value), float).reshape(())
    return np.ravel(np.asarray(dense(constant.value), float), "F")


def jacobians(node: cp.Expression) -> list[tuple[cp.Expression, LinearMap | Matrix]] | None:
    """The node as a sum of maps of its arguments, or None if it is not linear in them.

    A product's one argument is the factor that is not constant, and its map is a plain matrix.
    """
    kinds, arguments = trees.kinds(node), node.args
    if "AddExpression" in kinds or "Promote" in kinds:
        return [(argument, spread(argument, node)) for argument in arguments]
    if "NegExpression" in kinds:
        return [(arguments[0], LinearMap.scaling(node.size, -1.0))]
    if trees.exponent_of(node) == 1:
        return [(arguments[0], LinearMap.scaling(node.size))]
    if "BinaryOperator" in kinds:
        return _product(node)
    if "Sum" in kinds and node.size == 1:
        size = arguments[0].size
        return [(arguments[0], LinearMap((1, size), ONE, np.zeros(size, int)))]
    if kinds & (REARRANGING | STACKING):
        return _rearranged(node)
    return _by_gradient(node) if "AffAtom" in kinds and node.is_atom_affine() else None


def _positions(node: cp.Expression) -> Array:
    return np.arange(node.size).reshape(node.shape, order="F")


def spread(argument: cp.Expression, node: cp.Expression) -> LinearMap:
    """The map that repeats an argument to the node's shape."""
    if argument.size in (1, node.size):
        return LinearMap((node.size, argument.size))
    positions = np.broadcast_to(_positions(argument), node.shape)
    return LinearMap.picking(positions.ravel("F"), argument.size)


def _product(node: cp.Expression) -> list[tuple[cp.Expression, LinearMap | Matrix]] | None:
    kinds, (left, right) = trees.kinds(node), node.args
    on_left = not right.is_constant()
    constant, u = (left, right) if on_left else (right, left)
    if not constant.is_constant() or ("DivExpression" in kinds and on_left):
        return None
    if kinds & {"multiply", "DivExpression"}:
        factors = flat(constant)
        factors = spread(constant, node)(factors) if factors.ndim else factors
        with np.errstate(divide="ignore"):
            scaling = LinearMap.scaling(node.size, factors if "multiply" in kinds else 1 / factors)
        return [(u, scaling @ spread(u, node))]
    if max(left.ndim, right.ndim) > 2 or not min(left.ndim, right.ndim):
        return _by_gradient(node)
    A = constant.value if on_left else constant.value.T
    A = A.reshape(1, -1) if A.ndim == 1 else A
    if (copies := u.size // A.shape[1]) > 1:
        both = (sparse.eye_array(copies), sparse.coo_array(A))
        A = sparse.kron(*both[:: 1 if on_left else -1])
    return [(u, sparse.csr_array(A) if sparse.issparse(A) else A)]


def _rearranged(node: cp.Expression) -> list[tuple[cp.Expression, LinearMap | Matrix]]:
    """CVXPY itself rearranges the entries' numbers."""
    starts = np.cumsum([0, *(argument.size for argument in node.args)])
    numbered = [_positions(argument) + start for argument, start in zip(node.args, starts)]
    numbers = np.ravel(node.numeric(numbered), "F").astype(int)
    if len(node.args) == 1:
        is_same = np.array_equal(numbers, np.arange(starts[1]))
        J = LinearMap.scaling(node.size) if is_same else LinearMap.picking(numbers, starts[1])
        return [(node.args[0], J)]
    places = np.split(np.argsort(numbers), starts[1:-1])
    return [(u, LinearMap((node.size, u.size), ONE, rows)) for u, rows in zip(node.args, places)]


def _by_gradient(node: cp.Expression) -> list[tuple[cp.Expression, LinearMap | Matrix]] | None:
    is_product = trees.kinds(node) & PRODUCTS
    inputs = [
        u if is_product and u.is_constant() else cp.Variable(u.shape, value=np.zeros(u.shape))
        for u in node.args
    ]
    if not (probe := node.copy(inputs)).is_affine():
        return None
    gradient = probe.grad
    blocks = (
        (u, gradient[stand_in]) for u, stand_in in zip(node.args, inputs) if stand_in is not u
    )
    return [
        (u, sparse.csr_array((J if sparse.issparse(J) else np.atleast_2d(J)).T)) for u, J in blocks
    ]


def as_matrix(J: LinearMap | Matrix) -> Matrix:
    return J.matrix if isinstance(J, LinearMap) else J
