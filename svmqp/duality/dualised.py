"""One problem, taken through every stage."""

from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp

from svmqp.duality.expressions import Form, Program, Relation, Symbol, as_problem, evaluate
from svmqp.duality.labels import Labels
from svmqp.duality.quadratics import with_true_curvature
from svmqp.duality.stages.eliminate import Elimination, eliminated
from svmqp.duality.stages.lagrangian import Lagrangian, lagrangian
from svmqp.duality.stages.naming import name_symbols
from svmqp.duality.stages.parse import parse


@dataclass(frozen=True, eq=False)
class Dualised:
    problem: cp.Problem
    full: Lagrangian
    dual: Program
    eliminations: list[Elimination]

    @classmethod
    def of(cls, problem: cp.Problem, labels: Labels | None = None) -> "Dualised":
        problem = with_true_curvature(problem)
        full = lagrangian(parse(problem, labels or Labels.for_problem(problem)))
        dual, eliminations = eliminated(full)
        name_symbols(full, dual)
        return cls(problem, full, dual, eliminations)

    @property
    def primal(self) -> Program:
        return self.full.primal

    @cached_property
    def unreduced(self) -> cp.Problem:
        """The dual before any elimination. Its equations' multipliers are the primal variables."""
        return as_problem(self.full.dual)

    @cached_property
    def variables(self) -> list[Symbol]:
        return self.primal.symbols("primal")

    @cached_property
    def constraints(self) -> dict[Symbol, Relation]:
        """The primal's constraints in their order, by their multipliers."""
        return {relation.about: relation for relation in self.primal.relations if relation.about}

    @cached_property
    def curved_constraints(self) -> dict[Symbol, Relation]:
        """Those that are not piecewise linear, and so need Slater's condition."""
        return {s: relation for s, relation in self.constraints.items() if relation.curved_calls}

    @cached_property
    def is_quadratic(self) -> bool:
        """Whether this is a linear or a quadratic program, however it was spelled."""
        return not self.curved_constraints and self.unreduced.is_qp()

    @cached_property
    def varying(self) -> Form:
        """The objective that is minimised, less its constant."""
        return self.primal.objective.split(lambda term: term.is_constant)[1]

    @property
    def constant(self) -> float:
        return float(evaluate(self.primal.objective - self.varying, {}))

    @cached_property
    def parameters(self) -> list[cp.Parameter]:
        """Including those in variables' bounds."""
        parts = [self.problem.objective, *(r.source for r in self.primal.relations)]
        return [parameter for part in parts for parameter in part.parameters()]

    @property
    def multipliers(self) -> list[Symbol]:
        return list(self.constraints)

    @cached_property
    def stationarity(self) -> dict[Symbol, Relation]:
        """The equation ∂L/∂x = 0 for each primal variable x."""
        return {relation.about: relation for relation in self.full.dual.relations if relation.about}

    def label(self, symbol: Symbol) -> str:
        """The name by which the user knows a variable or a multiplier."""
        return symbol.wanted[0]
