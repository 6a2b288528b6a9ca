"""Squares and other powers, whose conjugates are powers too."""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmqp.arrays import ratio
from svmqp.duality.atoms.norms import ABS, NORM
from svmqp.duality.expressions.atom import Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.forms import Call, Form
from svmqp.duality.expressions.operators import Product, Scale
from svmqp.duality.expressions.program import Relation, nonnegative
from svmqp.duality.expressions.symbols import Coefficient
from svmqp.duality.trees import axis_of, diagonal_of, exponent_of, kinds


def _square(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """Σ s²/(4c)"""
    s = new()
    if c.is_positive:
        return Conjugate([s], SQUARE(s).times(c, -1).sum() * 0.25)
    if c.unspread:
        return Conjugate([s], QUAD_OVER_LIN(s, c.unspread * 4), [nonnegative(c.unspread)])
    bound = new(wanted=("tau",))
    return Conjugate([s], bound.sum(), [nonnegative(ROTATED_CONE(s, c, bound))])


def _read_square(node: cp.Expression, reader: Reader) -> Form | None:
    u = reader.form(node.args[0])
    if "QuadForm" in kinds(node):
        u, P = u.reshaped((node.args[0].size,)), node.args[1]
        if (diagonal := diagonal_of(P)) is not None:
            return SQUARE(u).times(reader.constants.array(diagonal)).sum()
        squares = SQUARE(
            u.apply(Product(u.shape, u.shape, reader.constants.root(P, u.shape)))
        ).sum()
        return squares if node.is_atom_convex() else -squares
    if "quad_over_lin" in kinds(node) and not node.args[1].variables():
        squares = SQUARE(u).sum(axis_of(node))
        return squares.times(reader.form(node.args[1], squares.shape), -1)
    return SQUARE(u) if exponent_of(node) == 2 else None


def _simpler_square(u: Form) -> Form | None:
    """Take outside the square whatever factors all the terms share."""
    if not u.terms:
        return u
    first, scalars = u.terms[0], [term.coefficient for term in u.terms]
    number = first.coefficient.number if len({abs(k.number) for k in scalars}) == 1 else 1
    powers = tuple(p for p in first.coefficient.powers if all(p in k.powers for k in scalars))
    if (shared := Coefficient(number, powers)) != Coefficient():
        terms = (replace(term, coefficient=term.coefficient / shared) for term in u.terms)
        return SQUARE(Form(tuple(terms), u.shape)) * (shared * shared)
    outer = first.chain[0] if first.chain else None
    if isinstance(outer, Scale) and all(term.chain[:1] == (outer,) for term in u.terms):
        return SQUARE(u.inside(outer)).apply(outer, outer)
    if (inner := u.call) and inner.atom in (NORM, ABS):
        squares = SQUARE(inner.arguments[0])
        return squares.sum(inner.axis) if inner.atom is NORM else squares
    return None


def _huber(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    (s,) = (square := _square(f, c, new)).subgradients
    reach = c.times(f.arguments[1].spread(c.shape)) * 2
    return replace(square, domain=[*square.domain, Relation(ABS(s), reach)])


def _inv_pos(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    s = new(sign=1)
    if c.is_constant:
        return Conjugate([-s], SQRT(s.times(c)).sum() * -2, [nonnegative(s)])
    root = new(wanted=("tau",))
    return Conjugate([-s], -root.sum(), [nonnegative(s), nonnegative(ROTATED_CONE(root, c, s))])


def _rotated_cone(s: cp.Expression, a: cp.Expression, b: cp.Expression) -> cp.Constraint:
    """s² ≤ 4ab with a, b ≥ 0, entry by entry."""
    s, a, b = (cp.vec(part, "F") for part in (s, a, b))
    return cp.SOC(a + b, cp.vstack([a - b, s]), axis=0)


SQUARE = Atom(
    "square",
    "{0:p}²",
    "{0:p}^2",
    _square,
    classes=("Power", "quad_over_lin", "QuadForm"),
    read=_read_square,
    simplify=_simpler_square,
    total=Atom("sum_squares", "‖{0}‖²", r"\left\|{0}\right\|^2"),
    is_even=True,
    is_nonnegative=True,
    needs_parentheses=True,
)
HUBER: Atom = Atom(
    "huber",
    "huber({all})",
    r"\mathrm{{huber}}\left({all}\right)",
    _huber,
    classes=("huber", "HuberAtom"),
    read=lambda node, reader: (
        None if node.M.variables() else HUBER(reader.form(node.args[0]), reader.form(node.M))
    ),
)
INV_POS: Atom = Atom(
    "inv_pos",
    "(1/{0:p})",
    r"\frac{{1}}{{{0}}}",
    _inv_pos,
    classes=("Power",),
    read=lambda node, reader: (
        INV_POS(reader.form(node.args[0])) if exponent_of(node) == -1 else None
    ),
    domain=lambda u: u > 0,
)
SQRT = Atom("sqrt", "√{0:p}", r"\sqrt{{{0}}}", value=lambda u: np.sqrt(np.maximum(u, 0)))
QUAD_OVER_LIN = Atom(
    "quad_over_lin",
    "‖{0}‖²/{1:p}",
    r"\frac{{\left\|{0}\right\|^2}}{{{1}}}",
    simplify=lambda u, divisor: SQUARE(u).sum().times(divisor, -1) if divisor.is_positive else None,
    value=lambda u, divisor: ratio(np.sum(u**2), np.abs(divisor)),
    is_reduction=True,
    is_even=True,
    needs_parentheses=True,
)
ROTATED_CONE = Atom(
    "rotated_cone",
    "(4{1:p}∘{2:p} − {0:p}²)",
    r"\left(4{1:p}\circ {2:p} - {0:p}^2\right)",
    value=lambda s, a, b: 4 * a * b - s**2 - np.minimum(b, 0) ** 2,  # below 0 if b is
    constraint=_rotated_cone,
    expansion=(
        '({1:p} + {2:p} - cp.reshape(cp.norm2(cp.vstack([cp.vec({0}, "F"), '
        'cp.vec({1:p} - {2:p}, "F")]), axis=0), {shape}, "F"))',
        None,
    ),
)
