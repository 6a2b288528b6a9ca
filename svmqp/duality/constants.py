"""Give symbols to a problem's constants. Equal arrays share one, however they were passed."""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, dense, stored
from svmqp.duality.forms import Form
from svmqp.duality.operators import Transpose
from svmqp.duality.symbols import Symbol
from svmqp.duality.trees import brief
from svmqp.errors import InputError


class Constants:
    def __init__(self) -> None:
        self.arrays: dict[Any, list[Symbol]] = {}  # by shape and sum, to find equal ones quickly
        self.expressions: dict[Any, Symbol] = {}

    def form(self, node: cp.Expression) -> Form:
        if node.parameters():
            return Form.of(self._following(node))
        name = getattr(node, "_name", None) if isinstance(node, cp.Constant) else None
        return self.array(node.value, name)

    def array(self, value: Matrix, name: str | None = None, meaning: str = "") -> Form:
        value = sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value, float)
        entries = stored(value)
        if not np.isfinite(entries).all():
            raise InputError("The problem has a constant that is infinite or NaN. Leave it out.")
        low, high = float(value.min()), float(value.max())
        if low == high and name is None:
            return Form.filled(low, value.shape)
        known = self.arrays.setdefault((tuple(sorted(value.shape)), low, high), [])
        for symbol in known:
            if (name is None or name == symbol.wanted[0]) and _equal(symbol.value, value):
                return Form.of(symbol)
            if name is None and value.ndim == 2 and _equal(symbol.value, value.T):
                return Form.of(symbol).apply(Transpose(symbol.shape, value.shape))
        is_labels = value.ndim == 1 and bool(np.all(np.abs(entries) == 1))
        wanted = (name,) if name else ("y",) if is_labels else ()
        symbol = Symbol("constant", value.shape, wanted or ("",), value if value.ndim else low)
        symbol.is_labels, symbol.meaning = is_labels, meaning
        symbol.is_nonzero = low > 0 or high < 0 or is_labels
        symbol.sign = 1 if low >= 0 else -1 if high <= 0 else 0
        known.append(symbol)
        return Form.of(symbol)

    def root(self, P: cp.Expression) -> Symbol:
        """The symmetric square root of a semidefinite matrix, which follows P's Parameters."""
        if P.parameters():
            value = cp.CallbackParam(lambda: _powers(P.value)[0], P.shape)
            return Symbol(
                "constant", P.shape, ("R",), value, meaning=f"the square root of {brief(P)}"
            )
        value, inverse = _powers(P.value)
        root = Symbol(
            "constant",
            P.shape,
            ("R",),
            value,
            meaning="the square root of the quadratic form's matrix",
        )
        if inverse is not None:
            root.inverse = Symbol(
                "constant",
                P.shape,
                ("R_inv",),
                inverse,
                meaning="the inverse square root of the quadratic form's matrix",
            )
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


def given_name(leaf: Any) -> str:
    """A variable's or a Parameter's name, or "" if CVXPY made one up."""
    return "" if leaf.name() in (f"var{leaf.id}", f"param{leaf.id}") else leaf.name()


def _equal(A: Any, B: Matrix) -> bool:
    return np.shape(A) == B.shape and not abs(A - B).sum()


def _powers(P: Matrix) -> tuple[Array, Array | None]:
    """|P|^½ and, if P is far from singular, its inverse."""
    values, vectors = np.linalg.eigh(np.atleast_2d(dense(P)))
    values = values if values.sum() >= 0 else -values
    roots = np.sqrt(np.where(values > 1e-14 * values.max(), values, 0))
    regular = roots.min() > 1e-4 * roots.max()
    return (vectors * roots) @ vectors.T, (vectors / roots) @ vectors.T if regular else None
