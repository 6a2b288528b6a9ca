"""Exponentials, whose conjugates are entropies."""

from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from svmqp.duality.atoms.piecewise import interval, simplex
from svmqp.duality.expressions import Atom, Call, Conjugate, Form, NewMultiplier, nonnegative

UNDERFLOW = 1e-250  # these functions are never 0, or else a point far out would seem to be optimal


def _exp(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    return Conjugate([s := new(sign=1)], (REL_ENTR(s, c) - s).sum(), [nonnegative(s)])


def _logistic(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    (s,) = (hinge := interval(f, c, new)).subgradients
    return replace(hinge, value=(REL_ENTR(s, c) + REL_ENTR(c - s, c)).sum())


def _log_sum_exp(f: Call, c: Form, new: NewMultiplier) -> Conjugate:
    (s,) = (maximum := simplex(f, c, new)).subgradients
    return replace(maximum, value=REL_ENTR(s, c.spread(s.shape, f.axis)).sum())


EXP = Atom(
    "exp",
    "exp({0})",
    r"\exp\left({0}\right)",
    _exp,
    ("exp",),
    value=lambda u: np.maximum(np.exp(u), UNDERFLOW),
)
LOGISTIC = Atom(
    "logistic",
    "log(1 + exp({0}))",
    r"\log\left(1 + \exp\left({0}\right)\right)",
    _logistic,
    ("logistic",),
    value=lambda u: np.maximum(np.logaddexp(0, u), UNDERFLOW),
)
LOG_SUM_EXP = Atom(
    "log_sum_exp",
    "log Σ{axis} exp({0})",
    r"\log\sum{axis}\exp\left({0}\right)",
    _log_sum_exp,
    classes=("log_sum_exp",),
    is_reduction=True,
    needs_parentheses=True,
)
REL_ENTR = Atom(
    "rel_entr",
    "({0:p} log({0:p}/{1:p}))",
    r"\left({0:p}\log\frac{{{0}}}{{{1}}}\right)",
    value=lambda u, v: rel_entr(np.maximum(u, 0), np.maximum(v, 0)),
)
