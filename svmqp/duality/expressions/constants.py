"""Give symbols to a problem's constants. Equal arrays share one, however they were passed."""

from functools import partial

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, dense, equal, stored
from svmqp.duality.expressions.dimensions import Shape
from svmqp.duality.expressions.forms import Form
from svmqp.duality.expressions.operators import Transpose
from svmqp.duality.expressions.symbols import Coefficient, Symbol, length_of
from svmqp.duality.quadratics import curvature, spectrum
from svmqp.duality.trees import brief, given_name, require_finite

STRUCTURAL = (0, 0.25, 0.5, 1, 2, 4)  # numbers that belong to a formula, and not to its data


class Constants:
    def __init__(self, names_numbers: bool = False) -> None:
        self.arrays: dict[tuple, list[Symbol]] = {}  # by shape and range, to find equal ones fast
        self.expressions: dict[int, Symbol] = {}
        self.names_numbers = names_numbers

    def form(self, node: cp.Expression) -> Form:
        if node.parameters():
            return Form.of(self._following(node))
        name = getattr(node, "_name", None) if isinstance(node, cp.Constant) else None
        if name == "n" and not node.shape and (axes := self.row_axes(node.value)):
            return Form.filled(Coefficient(1, ((length_of(axes[0]), 1),)))
        form = self.array(node.value, name)
        if getattr(node, "is_points", False) and form.symbol:
            form.symbol.is_points = True
        return form

    def row_axes(self, count: float) -> list[int]:
        """Of the matrices so far that have this many rows."""
        symbols = (symbol for known in self.arrays.values() for symbol in known)
        return [s.shape[0] for s in symbols if len(s.shape) == 2 and s.shape[0] == count]

    def array(self, value: Matrix, name: str | None = None, meaning: str = "") -> Form:
        value = sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value, float)
        entries = stored(value)
        require_finite(entries)
        low, high = float(value.min()), float(value.max())
        if low == high and name is None:
            return self._number(low).spread(value.shape)
        if name is None and value.ndim == 2 and (scalar := _multiple_of_identity(value)):
            return self._number(scalar).spread(value.shape[:1]).as_diagonal()
        return self._symbolic(value, low, high, name, meaning)

    def _number(self, number: float) -> Form:
        if not self.names_numbers or abs(number) in STRUCTURAL:
            return Form.filled(number)
        size = abs(number)
        return self._symbolic(np.array(size), size, size, None, "") * np.sign(number)

    def _symbolic(
        self, value: Matrix, low: float, high: float, name: str | None, meaning: str
    ) -> Form:
        known = self.arrays.setdefault((tuple(sorted(value.shape)), low, high), [])
        for symbol in known:
            is_same = name == symbol.wanted[0] or (
                name is None and (value.ndim or symbol.is_number)
            )
            if is_same and equal(symbol.value, value):
                return Form.of(symbol)
            if name is None and value.ndim == 2 and equal(symbol.value, value.T):
                return Form.of(symbol).apply(Transpose(symbol.shape, symbol.shape[::-1]))
        is_labels = value.ndim > 0 and not sparse.issparse(value) and bool(np.all(abs(value) == 1))
        wanted = name or "y" * (is_labels and value.ndim == 1)
        symbol = Symbol("constant", value.shape, (wanted,), value if value.ndim else low)
        symbol.meaning, symbol.is_given = meaning, name is not None
        symbol.is_labels, symbol.is_number = is_labels, name is None and not value.ndim
        symbol.is_nonzero = low > 0 or high < 0 or is_labels
        symbol.sign = 1 if low >= 0 else -1 if high <= 0 else 0
        symbol.is_symmetric = value.ndim == 2 and equal(value, value.T)
        known.append(symbol)
        return Form.of(symbol)

    def root(self, P: cp.Expression, side: Shape) -> Symbol:
        """A square root R of a semidefinite matrix, with RᵀR = ±P, which follows P's Parameters."""
        square = partial(Symbol, "constant", side * 2)
        if P.parameters():
            following = cp.CallbackParam(partial(_current_root, P), P.shape)
            return square(("R",), following, meaning=f"a square root of {brief(P)}")
        return square(("R",), _root(P.value), meaning="a square root of a quadratic form's matrix")

    def _following(self, node: cp.Expression) -> Symbol:
        """A symbol that keeps the expression itself, so that the dual follows its Parameters."""
        if id(node) not in self.expressions:
            is_leaf = isinstance(node, cp.Parameter)
            symbol = Symbol("constant", node.shape, (given_name(node) if is_leaf else "",), node)
            symbol.meaning = "" if is_leaf else brief(node)
            symbol.is_given = bool(symbol.wanted[0])
            symbol.is_symmetric = node.ndim == 2 and node.is_symmetric()
            symbol.sign = 1 if node.is_nonneg() else -1 if node.is_nonpos() else 0
            unset = any(parameter.value is None for parameter in node.parameters())
            symbol.is_nonzero = bool(symbol.sign) and (unset or bool(np.all(dense(node.value))))
            self.expressions[id(node)] = symbol
        return self.expressions[id(node)]


def _current_root(P: cp.Expression) -> Array:
    return _root(P.value)


def _root(P: Matrix) -> Array:
    """R with RᵀR = ±P."""
    d, values, vectors = spectrum(P)
    return (vectors * np.sqrt(curvature(values) * values)) @ vectors.T * d


def _multiple_of_identity(A: Matrix) -> float:
    """The multiple, or 0 if it is none."""
    if A.shape[0] != A.shape[1] or np.ptp(A.diagonal()) or (A != 0).sum() != A.shape[0]:
        return 0
    return float(A.diagonal()[0])
