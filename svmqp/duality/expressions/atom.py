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
from svmqp.duality.trees import kinds

ATOMS: dict[str, "Atom"] = {}  # every record enters itself, under its name

NewMultiplier = Callable[..., Form]  # makes one in the shape of the function's first argument


@dataclass(frozen=True)
class Conjugate:
    """For any weight c ≥ 0, c·f(u) is the maximum of ⟨s, u⟩ − `value` over the s in `domain`.

    If f is concave, that is said of −c·f(u).
    """

    subgradients: list[Form]  # s, for each argument that is not a constant setting
    value: Form = field(default_factory=lambda: Form((), ()))
    domain: list[Relation] = field(default_factory=list)


class Reader(Protocol):
    """What the parser offers to a record that reads its own CVXPY nodes."""

    constants: Constants
    is_for_reading: bool  # and not for a solver

    def form(self, node: cp.Expression, shape: Shape | None = None) -> Form: ...

    def divisor(self, node: cp.Expression, of: Form) -> Form: ...


@dataclass(frozen=True, eq=False)
class Atom:
    """A nonlinear function. Calling the record applies the function to forms.

    In a template, {0} is an argument, {1:p} is one in parentheses if it needs them, {all} is all
    of them, and {axis} and {shape} are the call's. {F} marks the norm of a matrix. A function
    below takes the call's arguments, and its `axis` if it has one.
    """

    name: str  # of the CVXPY function that builds it, evaluates it and stands for it in Python
    text: str
    latex: str
    conjugate: Callable[[Call, Form, NewMultiplier], Conjugate] | None = None  # None if dual only
    classes: tuple[str, ...] = ()  # of the CVXPY nodes that may mean it
    when: Callable[[cp.Expression], bool] | None = None  # unless all of those do
    read: Callable[[cp.Expression, Reader], Form] | None = None  # unless a node is f(u)
    simplify: Callable[..., Form | None] | None = None
    domain: Callable[..., Array] | None = None  # whether each entry of u is allowed
    gradient: Callable[..., Form] | None = None  # if it is smooth
    inverse_gradient: Callable[..., Form] | None = None  # the u at which it has a given gradient
    value: Callable[..., Array] | None = None  # if it should differ from CVXPY's near its domain
    expansion: tuple[str, Any] | None = None  # if CVXPY has no such name
    constraint: Callable[..., cp.Constraint] | None = None  # f ≥ 0, if a cone says that better
    shown_as: Callable[..., Form | None] | None = None  # if it is printed with other functions
    by_entries: tuple[str, str] | None = None  # a reduction's templates over an index {i}
    total: "Atom | None" = None  # the sum of its entries, if that has a notation of its own
    is_concave: bool = False
    is_strictly_curved: bool = True  # so that a gradient belongs to only one u
    is_reduction: bool = False  # it gives one number for all entries, or for each along an axis
    is_of_matrices: bool = False  # and not of their entries one by one
    is_piecewise_linear: bool = False  # so that a constraint with it needs no Slater point
    is_even: bool = False
    is_increasing: bool = False  # wherever u ≥ 0
    is_nonnegative: bool = False
    has_perspective: bool = True  # its conjugate takes a weight that is a multiplier
    needs_parentheses: bool = False

    def __post_init__(self) -> None:
        ATOMS[self.name] = self

    def __reduce__(self) -> tuple[Callable[[str], "Atom"], tuple[str]]:
        return _named, (self.name,)

    def __call__(self, u: Form, *more: Form, axis: int | None = None) -> Form:
        if self.is_even and u.terms and u.terms[0].coefficient.number < 0:
            u = -u
        scalars = [form.unspread for form in (u, *more)]
        if u.shape and u.terms and all(scalars) and not (self.is_reduction or self.is_of_matrices):
            return self(*filter(None, scalars)).spread(u.shape)
        shape = reduced(u.shape, axis) if self.is_reduction else u.shape
        simpler = self.simplify(u, *more) if self.simplify and axis is None else None
        return simpler or Form.of(Call(self, (u, *more), shape, axis))

    @property
    def python(self) -> str:
        return self.expansion[0] if self.expansion else f"cp.{self.name}({{all}}{{axis}})"

    @property
    def build(self) -> Callable[..., cp.Expression]:
        return self.expansion[1] if self.expansion else getattr(cp, self.name)


def record_of(node: cp.Expression) -> Atom | None:
    fitting = (atom for atom in ATOMS.values() if kinds(node).intersection(atom.classes))
    return next((atom for atom in fitting if atom.when is None or atom.when(node)), None)


def _named(name: str) -> Atom:
    return ATOMS[name]
