"""The record that holds all that is known about one nonlinear function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import cvxpy as cp

from svmqp.arrays import Array
from svmqp.duality.expressions.constants import Constants
from svmqp.duality.expressions.dimensions import Shape, reduced
from svmqp.duality.expressions.forms import Call, Form
from svmqp.duality.expressions.program import Relation

ATOMS: dict[str, "Atom"] = {}  # every record enters itself, under its name

NewMultiplier = Callable[..., Form]  # makes one in the shape of the function's first argument


@dataclass(frozen=True)
class Conjugate:
    """c·f(u) is the maximum of ⟨s, u⟩ − `value` over the s in `domain`, for any weight c ≥ 0."""

    subgradients: list[Form]  # s, for each argument that is not a constant setting
    value: Form = field(default_factory=lambda: Form((), ()))
    domain: list[Relation] = field(default_factory=list)


class Reader(Protocol):
    """What the parser offers to a record that reads its own CVXPY nodes."""

    constants: Constants

    def form(self, node: cp.Expression, shape: Shape | None = None) -> Form: ...


@dataclass(frozen=True, eq=False)
class Atom:
    """A nonlinear function. Calling the record applies the function to forms.

    In a template, {0} is an argument, {1:p} is one in parentheses if it needs them, {all} is all
    of them, and {axis} and {shape} are the call's.
    """

    name: str  # of the CVXPY function that builds it, evaluates it and stands for it in Python
    text: str
    latex: str
    conjugate: Callable[[Call, Form, NewMultiplier], Conjugate] | None = None  # None if dual only
    classes: tuple[str, ...] = ()  # of the CVXPY nodes that may mean it
    read: Callable[[cp.Expression, Reader], Form | None] | None = None  # unless a node is f(u)
    simplify: Callable[..., Form | None] | None = None
    domain: Callable[[Array], Array] | None = None  # whether each entry of u is allowed
    value: Callable[..., Array] | None = None  # if it should differ from CVXPY's near its domain
    expansion: tuple[str, Any] | None = None  # if CVXPY has no such name
    constraint: Callable[..., cp.Constraint] | None = None  # f ≥ 0, if a cone says that better
    total: "Atom | None" = None  # the sum of its entries, if that has a notation of its own
    is_reduction: bool = False  # it gives one number for all entries, or for each along an axis
    is_piecewise_linear: bool = False  # so that a constraint with it needs no Slater point
    is_even: bool = False
    is_nonnegative: bool = False
    needs_parentheses: bool = False

    def __post_init__(self) -> None:
        ATOMS[self.name] = self

    def __reduce__(self) -> tuple[Callable[[str], "Atom"], tuple[str]]:
        return _named, (self.name,)

    def __call__(self, u: Form, *more: Form, axis: int | None = None) -> Form:
        if self.is_even and u.terms and u.terms[0].coefficient.number < 0:
            u = -u
        shape = reduced(u.shape, axis) if self.is_reduction else u.shape
        simpler = self.simplify(u, *more) if self.simplify else None
        return simpler or Form.of(Call(self, (u, *more), shape, axis))

    @property
    def python(self) -> str:
        return self.expansion[0] if self.expansion else f"cp.{self.name}({{all}}{{axis}})"

    @property
    def build(self) -> Callable[..., cp.Expression]:
        return self.expansion[1] if self.expansion else getattr(cp, self.name)


def _named(name: str) -> Atom:
    return ATOMS[name]
