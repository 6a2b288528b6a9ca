"""Maxima of affine pieces. A subgradient shares the weight c among the pieces."""

import cvxpy as cp

from svmqp.duality.cones import Cone
from svmqp.duality.expressions.atom import Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.dimensions import symbolic
from svmqp.duality.expressions.forms import Call, Form
from svmqp.duality.expressions.program import Relation, nonnegative
from svmqp.duality.expressions.symbols import Coefficient
from svmqp.duality.trees import axis_of, kinds


def interval(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """0 ≤ s ≤ c"""
    return Conjugate([s := new(sign=1)], domain=[nonnegative(s), Relation(s, c)])


def simplex(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """s ≥ 0 and Σs = c"""
    s = new(sign=1)
    return Conjugate([s], domain=[nonnegative(s), Relation(s.sum(f.axis), c, Cone.ZERO)])


def _maximum(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    if ratio := _opposite_multiple(*f.arguments):  # max(u, −τu) has one subgradient, from −τ to 1
        return Conjugate([s := new()], domain=[Relation(c * ratio, s), Relation(s, c)])
    shares = [new(sign=1) for _ in f.arguments[1:]]
    shares.append(c - sum(shares[1:], shares[0]))
    return Conjugate(shares, domain=[*map(nonnegative, shares)])


def _opposite_multiple(u: Form, v: Form, *more: Form) -> Coefficient | None:
    if more or not (u.terms and v.terms and u.terms[0].coefficient.is_nonzero):
        return None
    ratio = v.terms[0].coefficient / u.terms[0].coefficient
    return ratio if ratio.sign < 0 and not (u * ratio - v).terms else None


def _read_maximum(node: cp.Expression, reader: Reader) -> Form:
    sign, shape = 1 if "maximum" in kinds(node) else -1, symbolic(node.shape)
    pieces = [reader.form(argument, shape) * sign for argument in node.args]
    nonzero = [piece for piece in pieces if piece.terms]
    return (POS(*nonzero) if len(nonzero) == 1 else MAXIMUM(*pieces)) * sign


def _read_max(node: cp.Expression, reader: Reader) -> Form:
    sign = 1 if "max" in kinds(node) else -1
    return MAX(reader.form(node.args[0]) * sign, axis=axis_of(node)) * sign


def _sum_largest(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    s, total = new(sign=1), c.times(f.arguments[1].spread(c.shape))
    box = [nonnegative(s), Relation(s, c.spread(s.shape, f.axis))]
    return Conjugate([s], domain=[*box, Relation(s.sum(f.axis), total, Cone.ZERO)])


def _read_sum_largest(node: cp.Expression, reader: Reader) -> Form:
    count = Form.filled(min(float(node.k), node.args[0].size // node.size))
    return SUM_LARGEST(reader.form(node.args[0]), count, axis=axis_of(node))


POS = Atom(
    "pos",
    "({0})₊",
    r"\left({0}\right)_+",
    interval,
    simplify=lambda u: u if u.sign > 0 else None,
    is_piecewise_linear=True,
    is_nonnegative=True,
)
MAXIMUM = Atom(
    "maximum",
    "max({all})",
    r"\max\left({all}\right)",
    _maximum,
    ("maximum", "minimum"),
    _read_maximum,
    is_piecewise_linear=True,
)
MAX = Atom(
    "max",
    "max{axis}({0})",
    r"\max{axis}\left({0}\right)",
    simplex,
    classes=("max", "min"),
    read=_read_max,
    is_reduction=True,
    is_piecewise_linear=True,
)
SUM_LARGEST = Atom(
    "sum_largest",
    "sum_largest{axis}({all})",
    r"\mathrm{{sumlargest}}{axis}\left({all}\right)",
    _sum_largest,
    classes=("sum_largest",),
    read=_read_sum_largest,
    is_reduction=True,
    is_piecewise_linear=True,
)
