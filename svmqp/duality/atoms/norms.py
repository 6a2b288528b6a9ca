"""Norms. The conjugate of each is 0 on a ball of its dual norm."""

from svmqp.duality.expressions import Atom, Conjugate, Relation
from svmqp.duality.trees import axis_of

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
    ),
    is_piecewise_linear=True,
    is_even=True,
    is_nonnegative=True,
)
NORM: Atom = Atom(
    "norm2",
    "‖{0}‖{axis}",
    r"\left\|{0}\right\|{axis}",
    lambda f, c, new: Conjugate(
        [s := new(is_direction=True)], domain=[Relation(NORM(s, axis=f.axis), c)]
    ),
    classes=("Pnorm",),
    read=lambda node, reader: (
        NORM(reader.form(node.args[0]), axis=axis_of(node)) if node.p == 2 else None
    ),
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
