"""Squares and quadratic forms, whose conjugates are quadratic too."""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, ratio
from svmqp.duality.atoms.arithmetic import OVER, product
from svmqp.duality.atoms.norms import ABS, NORM
from svmqp.duality.expressions.atom import Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.dimensions import pair
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.operators import Product, Scale, Spread
from svmqp.duality.expressions.program import Relation, nonnegative
from svmqp.duality.expressions.symbols import Coefficient, Symbol
from svmqp.duality.quadratics import pseudo_inverse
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


def _is_square(node: cp.Expression) -> bool:
    if "quad_over_lin" in kinds(node) or "QuadForm" in kinds(node):
        return not node.args[1].variables()
    return exponent_of(node) == 2


def _read_square(node: cp.Expression, reader: Reader) -> Form:
    u = reader.form(node.args[0])
    if "QuadForm" in kinds(node):
        return _read_quad_form(node, u.reshaped((node.args[0].size,)), reader)
    if "quad_over_lin" in kinds(node):
        squares = SQUARE(u).sum(axis_of(node))
        return squares.times(reader.divisor(node.args[1], squares), -1)
    return SQUARE(u)


def _read_quad_form(node: cp.Expression, u: Form, reader: Reader) -> Form:
    """A solver gets ‖Ru‖², which keeps twice the digits. A reader gets uᵀPu."""
    P, sign = node.args[1], 1 if node.is_atom_convex() else -1
    if (diagonal := diagonal_of(P)) is not None:
        return SQUARE(u).times(reader.constants.array(diagonal)).sum()
    if reader.is_for_reading and (entry := reader.form(P).unspread):
        return SQUARE(u.sum()).times(entry * sign) * sign
    if reader.is_for_reading and node.args[0].is_affine():
        scalar, matrix = (reader.form(P) * sign).factored
        pair(u.shape * 2, matrix.shape)
        return QUAD_FORM(u, matrix * (scalar / abs(scalar))) * abs(scalar) * sign
    return (
        SQUARE(u.apply(Product(u.shape, u.shape, reader.constants.root(P, u.shape)))).sum() * sign
    )


def _simpler_square(u: Form) -> Form | None:
    """Take outside the square whatever factors all the terms share."""
    if not u.terms or u == Form.filled(1, u.shape):
        return u
    if u.symbol and u.symbol.is_labels:
        return Form.filled(1, u.shape)
    shared, rest = u.factored
    if shared != Coefficient():
        return SQUARE(rest) * (shared * shared)
    outer = u.terms[0].chain[0] if u.terms[0].chain else None
    if isinstance(outer, Scale) and all(term.chain[:1] == (outer,) for term in u.terms):
        return SQUARE(u.inside(outer)).apply(outer, outer)
    if isinstance(outer, Spread) and all(term.chain[:1] == (outer,) for term in u.terms):
        return SQUARE(u.inside(outer)).apply(outer)
    if (inner := u.call) and inner.atom in (NORM, ABS):
        squares = SQUARE(inner.arguments[0])
        return squares.sum(inner.axis) if inner.atom is NORM else squares
    return None


def _simpler_form(atom: Atom, u: Form, P: Form) -> Form | None:
    if not u.terms:
        return Form((), ())
    shared, rest = u.factored
    return None if shared == Coefficient() else atom(rest, P) * (shared * shared)


def _applied(u: Form, P: Form) -> Form | None:
    match P.terms:
        case (Term(scalar, (), Symbol(kind="constant") as matrix),):
            return u.apply(Product(u.shape, u.shape, matrix)) * scalar
    return None


def _matrix_fraction(u: Array, P: Array) -> Array:
    """Infinite unless u lies in the range of P."""
    x = pseudo_inverse(P) @ u
    return np.where(np.allclose(P @ x, u, 0, 1e-6 * np.abs(u).max()), u @ x, np.inf)


def _quad_over_lin(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    s, t = new(is_direction=True), new(sign=1, wanted=("tau",), shape=())
    return Conjugate([s, -t], domain=[Relation(QUAD_OVER_LIN(s, c * 4), t)])


def _huber(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    (s,) = (square := _square(f, c, new)).subgradients
    reach = product(f.arguments[1].spread(c.shape), c) * 2
    return replace(square, domain=[*square.domain, Relation(ABS(s), reach)])


def _rotated_cone(s: cp.Expression, a: cp.Expression, b: cp.Expression) -> cp.Constraint:
    """s² ≤ 4ab with a, b ≥ 0, entry by entry."""
    s, a, b = (cp.vec(part, "F") for part in (s, a, b))
    return cp.SOC(a + b, cp.vstack([a - b, s]), axis=0)


SQUARE: Atom = Atom(
    "square",
    "{0:p}²",
    "{{{0:p}}}^2",
    _square,
    classes=("Power", "quad_over_lin", "QuadForm"),
    when=_is_square,
    read=_read_square,
    simplify=_simpler_square,
    gradient=lambda u: u * 2,
    inverse_gradient=lambda t: t * 0.5,
    total=Atom(
        "sum_squares",
        "‖{0}‖{F}²",
        r"\left\|{0}\right\|{F}^2",
        is_reduction=True,
        needs_parentheses=True,
    ),
    is_even=True,
    is_increasing=True,
    is_nonnegative=True,
    needs_parentheses=True,
)
QUAD_FORM: Atom = Atom(
    "quad_form",
    "",
    "",
    lambda f, c, new: Conjugate(
        [s := new()], MATRIX_FRAC(s, product(f.arguments[1], c.spread(f.arguments[1].shape))) * 0.25
    ),
    simplify=lambda u, P: _simpler_form(QUAD_FORM, u, P),
    gradient=lambda u, P: APPLIED(u, P) * 2,
    inverse_gradient=lambda t, P: SOLVE(t * 0.5, P),
    value=lambda u, P: u @ P @ u,
    expansion=(
        "cp.quad_form({0}, cp.psd_wrap({1}))",
        lambda u, P: cp.quad_form(u, cp.psd_wrap(P)),
    ),
    shown_as=lambda u, P: BILINEAR(u, u, P),
    is_reduction=True,
    is_even=True,
    is_nonnegative=True,
)
MATRIX_FRAC: Atom = Atom(
    "matrix_frac",
    "{0:p}ᵀ{1:p}⁻¹{0:p}",
    r"{{{0:p}}}^\top {{{1:p}}}^{{-1}} {0:p}",
    simplify=lambda u, P: _simpler_fraction(MATRIX_FRAC, u, P, 2),
    value=_matrix_fraction,
    is_reduction=True,
    is_even=True,
    is_nonnegative=True,
    is_of_matrices=True,
    needs_parentheses=True,
)
SOLVE: Atom = Atom(
    "solve",
    "{1:p}⁻¹{0:p}",
    "{{{1:p}}}^{{-1}} {0:p}",
    simplify=lambda u, P: _simpler_fraction(SOLVE, u, P, 1),
    value=lambda u, P: pseudo_inverse(P) @ u,
    is_of_matrices=True,
    needs_parentheses=True,
)
APPLIED: Atom = Atom(
    "matmul",
    "{1:p}{0:p}",
    "{1:p} {0:p}",
    simplify=_applied,
    value=lambda u, P: P @ u,
    is_of_matrices=True,
    needs_parentheses=True,
)
BILINEAR: Atom = Atom("bilinear", "", "", value=lambda u, v, P: u @ P @ v, is_reduction=True)
HUBER: Atom = Atom(
    "huber",
    "huber({all})",
    r"\mathrm{{huber}}\left({all}\right)",
    _huber,
    classes=("huber", "HuberAtom"),
    when=lambda node: not node.M.variables(),
    read=lambda node, reader: HUBER(reader.form(node.args[0]), reader.form(node.M)),
)
QUAD_OVER_LIN: Atom = Atom(
    "quad_over_lin",
    "",
    "",
    _quad_over_lin,
    classes=("quad_over_lin",),
    when=lambda node: axis_of(node) is None,
    read=lambda node, reader: QUAD_OVER_LIN(
        reader.form(node.args[0]), reader.form(node.args[1], ())
    ),
    simplify=lambda u, divisor: SQUARE(u).sum().times(divisor, -1) if divisor.is_positive else None,
    domain=lambda u, divisor: divisor >= 0,
    value=lambda u, divisor: ratio(np.sum(u**2), np.abs(divisor)),
    shown_as=lambda u, divisor: OVER(SQUARE(u).sum(), divisor),
    is_reduction=True,
    is_even=True,
)
ROTATED_CONE = Atom(
    "rotated_cone",
    "",
    "",
    value=lambda s, a, b: 4 * a * b - s**2 - np.minimum(b, 0) ** 2,  # below 0 if b is
    constraint=_rotated_cone,
    expansion=(
        '({1:p} + {2:p} - cp.reshape(cp.norm2(cp.vstack([cp.vec({0}, "F"), '
        'cp.vec({1:p} - {2:p}, "F")]), axis=0), {shape}, "F"))',
        None,
    ),
    shown_as=lambda s, a, b: product(a, b) * 4 - SQUARE(s),
)


def _simpler_fraction(atom: Atom, u: Form, P: Form, degree: int) -> Form | None:
    if not u.terms:
        return Form((), u.shape[: 2 - degree])
    (above, top), (below, bottom) = u.factored, P.factored
    if (top, bottom) == (u, P):
        return None
    return atom(top, bottom) * ((above if degree == 1 else above * above) / below)
