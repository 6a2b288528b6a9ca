"""A problem with a name for each variable and constraint, on its way to being parsed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cvxpy as cp

from svmqp.duality import constraints, trees
from svmqp.duality.labels import Labels


@dataclass(frozen=True, eq=False)
class Statement:
    objective: cp.Minimize
    constraints: dict[str, cp.Constraint]  # by their multipliers, with variables' attributes too
    variables: dict[int, str]  # by id
    given: frozenset[str]  # the names that the user chose
    auxiliary: frozenset[str] = frozenset()  # the names that a cone form added
    in_cone_form: tuple[str, ...] = ()  # the atoms that it replaced

    @classmethod
    def of(cls, problem: cp.Problem, labels: Labels) -> "Statement":
        named = dict(zip(labels.multipliers, constraints.all_constraints(problem)))
        return cls(problem.objective, named, labels.variables, labels.given)

    @cached_property
    def problem(self) -> cp.Problem:
        return cp.Problem(self.objective, [*self.constraints.values()])

    @property
    def parts(self) -> list[tuple[str, trees.Node]]:
        """The objective and each constraint, with words for it."""
        own = (self.objective, *self.constraints.values())
        return [(trees.words_for(part), part) for part in own]

    def changed(self, change: Callable[[trees.Node], trees.Node]) -> "Statement":
        new = {name: change(constraint) for name, constraint in self.constraints.items()}
        return replace(self, objective=change(self.objective), constraints=new)
