"""Products and quotients of two forms. They are printed and evaluated, but never solved with."""

import numpy as np

from svmqp.arrays import ratio
from svmqp.duality.expressions import Atom, Form


def times(a: Form, u: Form) -> Form:
    """a∘u as it stands, but for the factors that all of a's terms share, and a sign."""
    if not (a.terms and u.terms):
        return Form((), u.shape)
    scalar, a = a.factored
    if all(term.coefficient.number < 0 for term in u.terms):
        scalar, u = scalar * -1, -u
    if len(u.terms) == 1:
        own, u = u.factored
        scalar *= own
    ones = Form.filled(1, u.shape)
    return (u if a == ones else a if u == ones else TIMES(a, u)) * scalar


def product(a: Form, u: Form) -> Form:
    """a∘u, which stays linear if either is a constant."""
    return u.times(a) if a.is_constant else a.times(u) if u.is_constant else times(a, u)


def quotient(u: Form, divisor: Form) -> Form:
    if divisor.is_positive and len(divisor.terms) == 1:
        return u.times(divisor, -1)
    if (-divisor).is_positive and len(divisor.terms) == 1:
        return -u.times(-divisor, -1)
    return OVER(u, divisor)


def _simpler_quotient(u: Form, divisor: Form) -> Form | None:
    if not u.terms or divisor == Form.filled(1, divisor.shape):
        return u
    (above, top), (below, bottom) = u.factored, divisor.factored
    return None if (top, bottom) == (u, divisor) else OVER(top, bottom) * (above / below)


TIMES = Atom("multiply", "", "", value=lambda a, u: np.where(a == 0, 0, a * u))  # as in 0 log 0
OVER: Atom = Atom(
    "divide",
    "",
    "",
    simplify=_simpler_quotient,
    value=lambda u, divisor: (
        np.sign(u) * np.where(divisor < 0, -1, 1) * ratio(abs(u), abs(divisor))
    ),
    expansion=("({0:p} / {1:p})", lambda u, divisor: u / divisor),
)
