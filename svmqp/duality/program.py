"""An optimisation problem over forms."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from svmqp.duality.forms import Form
from svmqp.duality.symbols import Symbol


@dataclass(frozen=True, eq=False)
class Relation:
    """left ≤ right, or left = right."""

    left: Form
    right: Form
    is_equality: bool = False
    about: Symbol | None = None  # its multiplier, or the variable whose stationarity it states
    source: Any = None  # the CVXPY constraint that it came from

    @property
    def excess(self) -> Form:
        return self.left - self.right


@dataclass
class Program:
    """Minimise or maximise `objective`. If `negated`, the user's own objective is its negative."""

    objective: Form
    maximise: bool
    negated: bool
    relations: list[Relation] = field(default_factory=list)

    def forms(self) -> Iterator[Form]:
        yield self.objective
        for relation in self.relations:
            yield from (relation.left, relation.right)

    def symbols(self, kind: str) -> list[Symbol]:
        found = (symbol for form in self.forms() for symbol in form.symbols())
        return [symbol for symbol in dict.fromkeys(found) if symbol.kind == kind]
