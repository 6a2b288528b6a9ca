"""An optimisation problem over forms."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cvxpy as cp

from svmqp.duality.cones import Cone
from svmqp.duality.expressions.forms import Call, Form
from svmqp.duality.expressions.symbols import Symbol


@dataclass(frozen=True, eq=False)
class Relation:
    """right − left lies in `cone`, so by default left ≤ right."""

    left: Form
    right: Form
    cone: Cone = Cone.NONNEGATIVE
    about: Symbol | None = None  # its multiplier, or the variable whose stationarity it states
    source: cp.Constraint = None  # the constraint that it came from

    @property
    def excess(self) -> Form:
        return self.left - self.right

    @property
    def curved_calls(self) -> list[Call]:
        return [call for call in self.excess.calls() if not call.atom.is_piecewise_linear]

    @property
    def is_curved(self) -> bool:
        return self.cone is Cone.SEMIDEFINITE or bool(self.curved_calls)

    @property
    def orientation(self) -> int:
        """−1 if an equation is written negated, so that it does not start with a minus."""
        first = next((term for term in self.excess.terms if not term.is_constant), None)
        return -1 if first and first.coefficient.number < 0 else 1

    @property
    def balanced(self) -> tuple[Form, str, Form]:
        """The relation with its variables on the left, unless they would need a minus there."""
        moving, fixed = self.excess.split(lambda term: not term.is_constant)
        if self.cone is Cone.SEMIDEFINITE:
            return -self.excess, ">>", Form((), moving.shape)
        if self.cone is Cone.ZERO:
            left, right = moving * self.orientation, fixed * -self.orientation
            alone, rest = left.split(lambda t: t.coefficient.number < 0 and not t.chain)
            return (left, "==", right) if right.terms or left.shape else (rest, "==", -alone)
        rising, falling = moving.split(lambda term: term.coefficient.number > 0)
        return (rising, "<=", -fixed - falling) if rising.terms else (-falling, ">=", fixed)


def nonnegative(s: Form) -> Relation:
    return Relation(Form((), s.shape), s)


def semidefinite(S: Form) -> Relation:
    return Relation(Form((), S.shape), S, Cone.SEMIDEFINITE)


@dataclass
class Program:
    """Minimise or maximise `objective`. If `negated`, the user's own objective is its negative."""

    objective: Form
    maximise: bool
    negated: bool
    relations: list[Relation] = field(default_factory=list)

    @property
    def sense(self) -> str:
        """The name of the CVXPY objective that goes with `stated_objective`."""
        return "Maximize" if self.maximise != self.negated else "Minimize"

    @property
    def stated_objective(self) -> Form:
        return -self.objective if self.negated else self.objective

    @property
    def by_symbol(self) -> dict[Symbol, Relation]:
        """The relations that are about a symbol, such as each constraint by its multiplier."""
        return {relation.about: relation for relation in self.relations if relation.about}

    def forms(self) -> Iterator[Form]:
        yield self.objective
        for relation in self.relations:
            yield from (relation.left, relation.right)

    def symbols(self, kind: str) -> list[Symbol]:
        found = (symbol for form in self.forms() for symbol in form.symbols())
        return [symbol for symbol in dict.fromkeys(found) if symbol.kind == kind]
