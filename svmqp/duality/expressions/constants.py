"""Give symbols to a problem's constants. Equal arrays share one, however they were passed."""

from functools import partial

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, dense, equal, stored
from svmqp.duality.expressions.dimensions import Shape
from svmqp.duality.expressions.forms import Form
from svmqp.duality.expressions.operators import Transpose
from svmqp.duality.expressions.symbols import Symbol
from svmqp.duality.quadratics import curvature, spectrum
from svmqp.duality.trees import brief, given_name, require_finite

INVERTIBLE = 1e-4  # a root with this ratio of extreme eigenvalues loses half the digits to invert


class Constants:
    def __init__(self) -> None:
        self.arrays: dict[tuple, list[Symbol]] = {}  # by shape and range, to find equal ones fast
        self.expressions: dict[int, Symbol] = {}

    def form(self, node: cp.Expression) -> Form:
        if node.parameters():
            return Form.of(self._following(node))
        name = getattr(node, "_name", None) if isinstance(node, cp.Constant) else None
        form = self.array(node.value, name)
        if getattr(node, "is_points", False) and form.symbol:
            form.symbol.is_points = True
        return form

    def array(self, value: Matrix, name: str | None = None) -> Form:
        value = sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value, float)
        entries = stored(value)
        require_finite(entries)
        low, high = float(value.min()), float(value.max())
        if low == high and name is None:
            return Form.filled(low, value.shape)
        known = self.arrays.setdefault((tuple(sorted(value.shape)), low, high), [])
        for symbol in known:
            if (name is None or name == symbol.wanted[0]) and equal(symbol.value, value):
                return Form.of(symbol)
            if name is None and value.ndim == 2 and equal(symbol.value, value.T):
                return Form.of(symbol).apply(Transpose(symbol.shape, symbol.shape[::-1]))
        is_labels = value.ndim == 1 and bool(np.all(np.abs(entries) == 1))
        wanted = (name,) if name else ("y",) if is_labels else ()
        symbol = Symbol("constant", value.shape, wanted or ("",), value if value.ndim else low)
        symbol.is_labels = is_labels
        symbol.is_nonzero = low > 0 or high < 0 or is_labels
        symbol.sign = 1 if low >= 0 else -1 if high <= 0 else 0
        known.append(symbol)
        return Form.of(symbol)

    def root(self, P: cp.Expression, side: Shape) -> Symbol:
        """A square root R of a semidefinite matrix, with RᵀR = ±P, which follows P's Parameters."""
        square = partial(Symbol, "constant", side * 2)
        if P.parameters():
            following = cp.CallbackParam(partial(_current_root, P), P.shape)
            return square(("R",), following, meaning=f"a square root of {brief(P)}")
        (value, inverse), words = _roots(P.value), "square root of the quadratic form's matrix"
        root = square(("R",), value, meaning=f"a {words}")
        if inverse is not None:
            root.inverse = square(("R_inv",), inverse, meaning=f"the inverse of a {words}")
        return root

    def _following(self, node: cp.Expression) -> Symbol:
        """A symbol that keeps the expression itself, so that the dual follows its Parameters."""
        if id(node) not in self.expressions:
            is_leaf = isinstance(node, cp.Parameter)
            symbol = Symbol("constant", node.shape, (given_name(node) if is_leaf else "",), node)
            symbol.meaning = "" if is_leaf else brief(node)
            symbol.sign = 1 if node.is_nonneg() else -1 if node.is_nonpos() else 0
            unset = any(parameter.value is None for parameter in node.parameters())
            symbol.is_nonzero = bool(symbol.sign) and (unset or bool(np.all(dense(node.value))))
            self.expressions[id(node)] = symbol
        return self.expressions[id(node)]


def _current_root(P: cp.Expression) -> Array:
    return _roots(P.value)[0]


def _roots(P: Matrix) -> tuple[Array, Array | None]:
    """R with RᵀR = ±P and, if P is far from singular in its own units, R's inverse."""
    d, values, vectors = spectrum(P)
    roots = np.sqrt(curvature(values) * values)
    is_regular = roots.min() > INVERTIBLE * roots.max()
    inverse = (vectors / roots) @ vectors.T / d[:, None] if is_regular else None
    return (vectors * roots) @ vectors.T * d, inverse
