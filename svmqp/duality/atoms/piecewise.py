"""Maxima of affine pieces. A subgradient shares the weight c among the pieces."""

from dataclasses import replace

import cvxpy as cp

from svmqp.duality.atoms.arithmetic import product, times
from svmqp.duality.cones import Cone
from svmqp.duality.expressions.atom import Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.dimensions import symbolic
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.program import Relation, nonnegative
from svmqp.duality.expressions.symbols import Coefficient, Symbol
from svmqp.duality.trees import axis_of, kinds


def interval(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """0 ≤ s ≤ c"""
    return Conjugate([s := new(sign=1)], domain=[nonnegative(s), Relation(s, c)])


def simplex(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """s ≥ 0 and Σs = c"""
    s = new(sign=1)
    return Conjugate([s], domain=[nonnegative(s), Relation(s.sum(f.axis), c, Cone.ZERO)])


def _maximum(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    shares = [new(sign=1) for _ in f.arguments[1:]]
    shares.append(c - sum(shares[1:], shares[0]))
    return Conjugate(shares, domain=[*map(nonnegative, shares)])


def _pinball(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    s, (high, low) = new(), (product(c, slope.spread(c.shape)) for slope in f.arguments[1:])
    return Conjugate([s], domain=[Relation(low, s), Relation(s, high)])


def _as_pinball(first: Form, second: Form) -> Form | None:
    """max(a·u, b·u) has one subgradient, which lies between b and a."""
    scalar, u = first.factored
    if not (u.terms and u.terms[0].coefficient.is_nonzero and scalar.is_nonzero):
        return None
    lead, a, b = u.terms[0], Form.filled(scalar), Form((), ())
    for term in second.terms:
        if (term.chain, term.leaf) == (lead.chain, lead.leaf):
            b += Form.filled(term.coefficient / lead.coefficient)
    is_multiple = not sum((u * term.coefficient for term in b.terms), -second).terms
    a, b = map(_written_out, (a, b))
    if not (is_multiple and (a - b).sign):
        return None
    return PINBALL(u, *((a, b) if (a - b).sign > 0 else (b, a)))


def _written_out(slope: Form) -> Form:
    """A factor such as τ − 1, in place of the name that it was given."""
    match slope.terms:
        case (Term(Coefficient(number, ((Symbol(definition=Form() as definition), 1),))),):
            return definition * number
    return slope


def _read_maximum(node: cp.Expression, reader: Reader) -> Form:
    sign, shape = 1 if "maximum" in kinds(node) else -1, symbolic(node.shape)
    pieces = [reader.form(argument, shape) * sign for argument in node.args]
    if len(nonzero := [piece for piece in pieces if piece.terms]) == 1:
        return POS(*nonzero) * sign
    return ((len(pieces) == 2 and _as_pinball(*pieces)) or MAXIMUM(*pieces)) * sign


def _min(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    maximum = simplex(f, c, new)
    return replace(maximum, subgradients=[-maximum.subgradients[0]])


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
    is_increasing=True,
    is_piecewise_linear=True,
    is_nonnegative=True,
)
MAXIMUM = Atom(
    "maximum",
    "max({all})",
    r"\max\left({all}\right)",
    _maximum,
    ("maximum", "minimum"),
    read=_read_maximum,
    is_piecewise_linear=True,
)
MAX = Atom(
    "max",
    "max{axis}({0})",
    r"\max{axis}\left({0}\right)",
    simplex,
    classes=("max",),
    by_entries=("max{i}({0})", r"\max{i}\left({0}\right)"),
    is_reduction=True,
    is_piecewise_linear=True,
)
MIN = Atom(
    "min",
    "min{axis}({0})",
    r"\min{axis}\left({0}\right)",
    _min,
    classes=("min",),
    by_entries=("min{i}({0})", r"\min{i}\left({0}\right)"),
    is_concave=True,
    is_reduction=True,
    is_piecewise_linear=True,
)
PINBALL = Atom(
    "pinball",
    "",
    "",
    _pinball,
    expansion=(
        "cp.maximum({1:p} * {0:p}, {2:p} * {0:p})",
        lambda u, a, b: cp.maximum(a * u, b * u),
    ),
    shown_as=lambda u, *slopes: MAXIMUM(*(times(a.spread(u.shape), u) for a in slopes)),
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
