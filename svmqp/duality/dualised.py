"""A problem and its dual before any elimination, which is what is solved and certified."""

from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp

from svmqp.duality import trees
from svmqp.duality.expressions import Form, Program, Relation, Symbol, as_problem, evaluate
from svmqp.duality.labels import Labels
from svmqp.duality.stages.cone_form import in_cone_form
from svmqp.duality.stages.convexify import convexified
from svmqp.duality.stages.lagrangian import Lagrangian, lagrangian
from svmqp.duality.stages.naming import name_symbols
from svmqp.duality.stages.parse import parse
from svmqp.duality.statement import Statement


@dataclass(frozen=True, eq=False)
class Dualised:
    convex: Statement  # as the user wrote it, if CVXPY's rules accept that
    statement: Statement  # the same, with each atom that has no record in its cone form
    full: Lagrangian

    @classmethod
    def of(cls, problem: cp.Problem, labels: Labels | None = None) -> "Dualised":
        written = Statement.of(problem, labels or Labels.for_problem(problem))
        for name, part in written.parts:
            trees.require_no_stray_broadcast(part, name)
        statement = in_cone_form(convex := convexified(written))
        full = lagrangian(parse(statement))
        name_symbols(full.primal, [*full.dual.forms()], full.stand_ins)
        return cls(convex, statement, full)

    @property
    def problem(self) -> cp.Problem:
        return self.statement.problem

    @property
    def primal(self) -> Program:
        return self.full.primal

    @cached_property
    def unreduced(self) -> cp.Problem:
        """Its equations' multipliers are the primal variables."""
        return as_problem(self.full.dual, is_plain=True)

    @cached_property
    def variables(self) -> list[Symbol]:
        return self.primal.symbols("primal")

    @cached_property
    def constraints(self) -> dict[Symbol, Relation]:
        """The primal's constraints in their order, by their multipliers."""
        return self.primal.by_symbol

    @cached_property
    def curved_constraints(self) -> dict[Symbol, Relation]:
        """Those that are not piecewise linear, and so need Slater's condition."""
        return {s: relation for s, relation in self.constraints.items() if relation.is_curved}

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
        return self.full.dual.by_symbol

    def label(self, symbol: Symbol) -> str:
        """The name by which the user knows a variable or a multiplier."""
        return symbol.wanted[0]
