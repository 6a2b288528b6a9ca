"""Exponentials, logarithms and entropies, which are one another's conjugates."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
from scipy.special import rel_entr

from svmqp.duality.atoms.arithmetic import OVER, quotient, times
from svmqp.duality.atoms.piecewise import interval, simplex
from svmqp.duality.expressions import (
    Atom,
    Call,
    Conjugate,
    Form,
    NewMultiplier,
    Reader,
    Relation,
    nonnegative,
    symbolic,
)
from svmqp.duality.trees import kinds

UNDERFLOW = 1e-250  # these functions are never 0, or else a point far out would seem to be optimal


def _exp(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    return Conjugate([s := new(sign=1)], (REL_ENTR(s, c) - s).sum(), [nonnegative(s)])


def _logistic(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    (s,) = (hinge := interval(f, c, new)).subgradients
    return replace(hinge, value=(REL_ENTR(s, c) + REL_ENTR(c - s, c)).sum())


def _log_sum_exp(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    (s,) = (maximum := simplex(f, c, new)).subgradients
    return replace(maximum, value=REL_ENTR(s, c.spread(s.shape, f.axis)).sum())


def _log(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    return Conjugate([-(s := new(sign=1))], (REL_ENTR(c, s) - c).sum(), [nonnegative(s)])


def _rel_entr(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    """Its slope in v is −t, where t = c·exp(s/c − 1)."""
    s, v = new(), f.arguments[1] if f.atom is REL_ENTR else _ones(c)
    if c.is_positive and v.is_constant:
        return Conjugate([s], EXP(s.times(c, -1) - _ones(c)).times(c).times(v).sum())
    t = new(sign=1, wanted=("tau",))
    domain = [nonnegative(t), Relation(REL_ENTR(c, t) + s, c)]
    return (
        Conjugate([s], t.times(v).sum(), domain)
        if v.is_constant
        else Conjugate([s, -t], domain=domain)
    )


def _read_rel_entr(node: cp.Expression, reader: Reader) -> Form:
    shape = symbolic(node.shape)
    u, v = (reader.form(argument, shape) for argument in node.args)
    return REL_ENTR(u, v) - u + v if "kl_div" in kinds(node) else REL_ENTR(u, v)


def _simpler_rel_entr(u: Form, v: Form) -> Form | None:
    return X_LOG_X(u) if v == _ones(v) else -LOG(v) if u == _ones(u) else None


def _read_log(node: cp.Expression, reader: Reader) -> Form:
    u = reader.form(node.args[0])
    return LOG(_ones(u) + u if "log1p" in kinds(node) else u)


def _ones(like: Form) -> Form:
    return Form.filled(1, like.shape)


def _softmax(u: Form, axis: int | None = None) -> Form:
    return OVER(EXP(u), EXP(u).sum(axis).spread(u.shape, axis))


EXP: Atom = Atom(
    "exp",
    "exp({0})",
    r"\exp\left({0}\right)",
    _exp,
    ("exp",),
    gradient=lambda u: EXP(u),
    inverse_gradient=lambda t: LOG(t),
    value=lambda u: np.maximum(np.exp(u), UNDERFLOW),
    is_increasing=True,
)
LOGISTIC = Atom(
    "logistic",
    "log(1 + exp({0}))",
    r"\log\left(1 + \exp\left({0}\right)\right)",
    _logistic,
    ("logistic",),
    gradient=lambda u: OVER(_ones(u), _ones(u) + EXP(-u)),
    inverse_gradient=lambda t: LOG(OVER(t, _ones(t) - t)),
    value=lambda u: np.maximum(np.logaddexp(0, u), UNDERFLOW),
)
LOG_SUM_EXP = Atom(
    "log_sum_exp",
    "",
    "",
    _log_sum_exp,
    classes=("log_sum_exp",),
    gradient=_softmax,
    inverse_gradient=lambda t, axis=None: LOG(t),
    shown_as=lambda u, axis=None: LOG(EXP(u).sum(axis)),
    is_reduction=True,
    is_strictly_curved=False,
)
LOG: Atom = Atom(
    "log",
    "log({0})",
    r"\log\left({0}\right)",
    _log,
    classes=("log",),
    read=_read_log,
    domain=lambda u: u > 0,
    gradient=lambda u: OVER(_ones(u), u),
    inverse_gradient=lambda t: OVER(_ones(t), t),
    value=lambda u: np.log(np.maximum(u, 0)),
    is_concave=True,
)
X_LOG_X: Atom = Atom(
    "x_log_x",
    "",
    "",
    _rel_entr,
    classes=("entr",),
    read=lambda node, reader: -X_LOG_X(reader.form(node.args[0])),
    domain=lambda u: u >= 0,
    gradient=lambda u: LOG(u) + _ones(u),
    inverse_gradient=lambda t: EXP(t - _ones(t)),
    value=lambda u: rel_entr(np.maximum(u, 0), 1),
    expansion=("(-cp.entr({0}))", lambda u: -cp.entr(u)),
    shown_as=lambda u: times(u, LOG(u)),
)
REL_ENTR: Atom = Atom(
    "rel_entr",
    "",
    "",
    _rel_entr,
    classes=("rel_entr", "kl_div"),
    read=_read_rel_entr,
    simplify=_simpler_rel_entr,
    domain=lambda u, v: (u >= 0) & (v >= 0),
    gradient=lambda u, v: LOG(quotient(u, v)) + _ones(u),
    inverse_gradient=lambda t, v: EXP(t - _ones(t)).times(v),
    value=lambda u, v: rel_entr(np.maximum(u, 0), np.maximum(v, 0)),
    shown_as=lambda u, v: times(u, LOG(quotient(u, v))),
)
