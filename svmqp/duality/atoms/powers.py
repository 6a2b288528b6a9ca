"""Powers other than the square, and geometric means. The conjugate of uᵖ is a multiple of s^q."""

from fractions import Fraction

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.duality.atoms.arithmetic import OVER
from svmqp.duality.atoms.norms import ABS, conjugate_exponent
from svmqp.duality.atoms.piecewise import POS
from svmqp.duality.atoms.squares import ROTATED_CONE, SQUARE
from svmqp.duality.constraints import geo_mean
from svmqp.duality.expressions.atom import Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.forms import Call, Form
from svmqp.duality.expressions.program import Relation, nonnegative
from svmqp.duality.trees import axis_of, exponent_of

TEXT, LATEX = "{0:p}^{1:p}", "{{{0:p}}}^{{{1}}}"
PYTHON = "cp.power({0}, {1})", lambda u, p: cp.power(u, float(p))


def power(u: Form, p: float) -> Form:
    """uᵖ, for u ≥ 0."""
    if atom := {2: SQUARE, -1: INV_POS, 0.5: SQRT}.get(p):
        return atom(u)
    if (call := u.call) and call.atom is ABS and p > 1:
        return ABS_POWER(call.arguments[0], Form.filled(p))
    return u if p == 1 else (POWER if p > 1 else ROOT if p > 0 else DECAY)(u, Form.filled(p))


def _read_power(node: cp.Expression, reader: Reader) -> Form:
    """For CVXPY, only a power of 2 is defined at negative numbers too."""
    u, p = reader.form(node.args[0]), float(node.p.value)
    if p == 0:
        return Form.filled(1, u.shape)
    return power(u if node._domain() else ABS(u), p)


def _power(f: Call, c: Form, new: NewMultiplier, p: float) -> Conjugate:
    """Σ k·c·(s/(c|p|))^q, where 1/p + 1/q = 1."""
    is_signed = p < 1 or (f.atom is not ABS_POWER and f.arguments[0].sign > 0)
    s, q = new(sign=int(is_signed)), conjugate_exponent(p)
    k, slope = p - 1 if q > 0 else 1 - p, s if p > 1 else -s
    domain = [nonnegative(s)] * is_signed
    size = s if is_signed else ABS(s) if f.atom is ABS_POWER else POS(s)
    if c.is_positive:
        return Conjugate(
            [slope], power(size.times(c, -1) * (1 / abs(p)), q).times(c).sum() * k, domain
        )
    bound, size = new(sign=1, wanted=("tau",)), size * (1 / abs(p))
    low, mean = (
        (size, (bound, c, 1 / q))
        if p > 1
        else (bound, (size, c, q))
        if p < 0
        else (c, (size, bound, p))
    )
    cone = Relation(low, MEAN(*mean[:2], Form.filled(mean[2]), Form.filled(_less(1, mean[2]))))
    return Conjugate([slope], bound.sum() * k, [*domain, nonnegative(bound), cone])


def _less(a: float, b: float) -> float:
    """a − b, without the rounding that would hide a simple fraction."""
    return float(Fraction(a).limit_denominator(10**9) - Fraction(b).limit_denominator(10**9))


def _of_its_exponent(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    return _power(f, c, new, f.arguments[1].number)


def _gradient(u: Form, p: Form) -> Form:
    return power(u, _less(p.number, 1)) * p.number


def _inverse_gradient(t: Form, p: Form) -> Form:
    return power(t * (1 / p.number), _less(conjugate_exponent(p.number), 1))


def _inv_pos(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    s = new(sign=1)
    if c.is_constant:
        return Conjugate([-s], SQRT(s.times(c)).sum() * -2, [nonnegative(s)])
    root = new(wanted=("tau",))
    return Conjugate([-s], -root.sum(), [nonnegative(s), nonnegative(ROTATED_CONE(root, c, s))])


def _reciprocal(u: Form) -> Form:
    return OVER(Form.filled(1, u.shape), u)


def _value(u: Array, p: Array) -> Array:
    return np.maximum(u, 0) ** p


def _geo_mean(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """Its conjugate is 0 wherever the same mean of s/weights is at least c."""
    s, weights = new(sign=1), f.arguments[1]
    along = weights if f.axis is None else weights.spread(s.shape, 1 - f.axis)
    mean = GEO_MEAN(s.times(along.reshaped(s.shape), -1), weights, axis=f.axis)
    return Conjugate([-s], domain=[nonnegative(s), Relation(c, mean)])


def _read_geo_mean(node: cp.Expression, reader: Reader) -> Form:
    u, axis, shares = reader.form(node.args[0]), axis_of(node), np.array(node.w, float)
    u = u.reshaped((len(shares),)) if axis is None and len(u.shape) != 1 else u
    if np.ptp(shares):
        weights = reader.constants.array(shares, meaning="the geometric mean's weights")
        return GEO_MEAN(u, weights.reshaped((u.shape[axis or 0],)), axis=axis)
    count = Form.filled(1, (u.shape[axis or 0],))
    return GEO_MEAN(u, count.times(count.sum().spread(count.shape), -1), axis=axis)


def _mean(a: cp.Expression, b: cp.Expression, share: Array, rest: Array) -> cp.Expression:
    both = cp.vstack([cp.vec(a, "F"), cp.vec(b, "F")])
    return cp.reshape(geo_mean(both, np.array([share, rest]), 0), np.shape(a), "F")


INV_POS: Atom = Atom(
    "inv_pos",
    "",
    "",
    _inv_pos,
    domain=lambda u: u > 0,
    gradient=lambda u: -_reciprocal(SQUARE(u)),
    inverse_gradient=lambda t: _reciprocal(SQRT(-t)),
    value=lambda u: 1 / np.maximum(u, 0),
    shown_as=_reciprocal,
)
SQRT: Atom = Atom(
    "sqrt",
    "√{0:p}",
    r"\sqrt{{{0}}}",
    lambda f, c, new: _power(f, c, new, 0.5),
    domain=lambda u: u >= 0,
    gradient=lambda u: _reciprocal(SQRT(u)) * 0.5,
    inverse_gradient=lambda t: _reciprocal(SQUARE(t)) * 0.25,
    value=lambda u: np.sqrt(np.maximum(u, 0)),
    is_concave=True,
    is_nonnegative=True,
    needs_parentheses=True,
)
POWER = Atom(
    "power",
    TEXT,
    LATEX,
    _of_its_exponent,
    classes=("Power",),
    when=lambda node: exponent_of(node) is not None,
    read=_read_power,
    domain=lambda u, p: u >= 0,
    value=lambda u, p: u**p if p == round(float(p)) else _value(u, p),
    expansion=PYTHON,
    is_increasing=True,
    needs_parentheses=True,
)
ROOT, DECAY = (
    Atom(
        name,
        TEXT,
        LATEX,
        _of_its_exponent,
        domain=lambda u, p: (u > 0) | (u == 0) & (p > 0),
        gradient=_gradient,
        inverse_gradient=_inverse_gradient,
        value=_value,
        expansion=PYTHON,
        is_concave=name == "root",
        is_nonnegative=True,
        needs_parentheses=True,
    )
    for name in ("root", "negative_power")
)
ABS_POWER: Atom = Atom(
    "abs_power",
    "|{0}|^{1:p}",
    r"\left|{0}\right|^{{{1}}}",
    _of_its_exponent,
    gradient=lambda u, p: SIGNED_POWER(u, Form.filled(_less(p.number, 1))) * p.number,
    inverse_gradient=lambda t, p: SIGNED_POWER(
        t * (1 / p.number), Form.filled(_less(conjugate_exponent(p.number), 1))
    ),
    value=lambda u, p: np.abs(u) ** p,
    expansion=("cp.power(cp.abs({0}), {1})", lambda u, p: cp.power(cp.abs(u), float(p))),
    shown_as=lambda u, p: None if p.number % 2 else POWER(u, p),
    is_even=True,
    is_nonnegative=True,
    needs_parentheses=True,
)
SIGNED_POWER: Atom = Atom(
    "signed_power",
    "(sign({0})∘|{0}|^{1:p})",
    r"\left(\mathrm{{sign}}\left({0}\right)\circ\left|{0}\right|^{{{1}}}\right)",
    value=lambda u, p: np.sign(u) * np.abs(u) ** p,
    shown_as=lambda u, p: POWER(u, p) if p.number % 2 == 1 else None,
)
MEAN = Atom(
    "mean_of_two",
    "({0:p}^{2:p}∘{1:p}^{3:p})",
    r"\left({{{0:p}}}^{{{2}}}\circ {{{1:p}}}^{{{3}}}\right)",
    value=lambda a, b, share, rest: _value(a, share) * _value(b, rest),
    expansion=(
        'cp.reshape(cp.geo_mean(cp.vstack([cp.vec({0}, "F"), cp.vec({1}, "F")]), [{2}, {3}], '
        'axis=0), {shape}, "F")',
        _mean,
    ),
)
GEO_MEAN: Atom = Atom(
    "geo_mean",
    "Π{axis}({0:p}^{1:p})",
    r"\prod{axis}\left({{{0:p}}}^{{{1}}}\right)",
    _geo_mean,
    classes=("GeoMean",),
    when=lambda node: node._keep.all() and len(node.w) > 1,
    read=_read_geo_mean,
    domain=lambda u, weights: u >= 0,
    value=lambda u, weights, axis=0: np.prod(_value(np.swapaxes(u, axis, -1), weights), axis=-1),
    expansion=("cp.geo_mean({0}, {1}{axis})", geo_mean),
    is_concave=True,
    is_reduction=True,
    is_nonnegative=True,
    needs_parentheses=True,
)
