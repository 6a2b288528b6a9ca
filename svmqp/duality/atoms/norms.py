"""Norms. The conjugate of each is 0 on a ball of its dual norm."""

from fractions import Fraction

import cvxpy as cp
import numpy as np

from svmqp.duality.expressions import Atom, Call, Conjugate, Form, NewMultiplier, Relation
from svmqp.duality.trees import axis_of


def conjugate_exponent(p: float) -> float:
    """The q with 1/p + 1/q = 1, as near to a simple fraction as p is."""
    exact = Fraction(p).limit_denominator(10**9)
    return float(exact / (exact - 1))


def _p_norm(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    s, q = new(is_direction=True), conjugate_exponent(f.arguments[1].number)
    return Conjugate([s], domain=[Relation(P_NORM(s, Form.filled(q)), c)])


ABS: Atom = Atom(
    "abs",
    "|{0}|",
    r"\left|{0}\right|",
    lambda f, c, new: Conjugate([s := new()], domain=[Relation(ABS(s), c)]),
    classes=("abs",),
    simplify=lambda u: u if u.sign > 0 else None,
    total=Atom(
        "norm1",
        "‖{0}‖₁",
        r"\left\|{0}\right\|_1",
        classes=("norm1",),
        read=lambda node, reader: ABS(reader.form(node.args[0])).sum(axis_of(node)),
        is_reduction=True,
    ),
    is_piecewise_linear=True,
    is_even=True,
    is_nonnegative=True,
)
NORM: Atom = Atom(
    "norm2",
    "‖{0}‖{F}{axis}",
    r"\left\|{0}\right\|{F}{axis}",
    lambda f, c, new: Conjugate(
        [s := new(is_direction=True)], domain=[Relation(NORM(s, axis=f.axis), c)]
    ),
    classes=("Pnorm",),
    when=lambda node: node.p == 2,
    simplify=lambda u: ABS(u.reshaped(())) if len(u.shape) < 2 and np.prod(u.shape) == 1 else None,
    is_reduction=True,
    is_even=True,
    is_nonnegative=True,
)
P_NORM: Atom = Atom(
    "pnorm",
    "‖{0}‖_{1:p}",
    r"\left\|{0}\right\|_{{{1}}}",
    _p_norm,
    classes=("Pnorm",),
    when=lambda node: node.p > 1 and axis_of(node) is None,
    read=lambda node, reader: P_NORM(reader.form(node.args[0]), Form.filled(float(node.p))),
    value=lambda u, p: np.asarray(np.linalg.norm(np.ravel(u), float(p))),
    expansion=("cp.pnorm({0}, {1})", lambda u, p: cp.pnorm(u, float(p))),
    is_reduction=True,
    is_even=True,
    is_nonnegative=True,
)
NORM_INF = Atom(
    "norm_inf",
    "‖{0}‖∞{axis}",
    r"{{\left\|{0}\right\|_\infty}}{axis}",
    lambda f, c, new: Conjugate(
        [s := new(is_direction=True)], domain=[Relation(ABS(s).sum(f.axis), c)]
    ),
    classes=("norm_inf",),
    is_reduction=True,
    is_piecewise_linear=True,
    is_even=True,
)
