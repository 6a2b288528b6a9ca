"""A dualised problem in standard form: its primal, its derived dual, and the way back."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmqp import limits
from svmqp.arrays import Array, stored
from svmqp.conic.standard import Point, StandardForm, proofs
from svmqp.duality import trees
from svmqp.duality.cones import symmetric_part
from svmqp.duality.constraints import like, sides
from svmqp.duality.dualised import Dualised
from svmqp.duality.expressions import Symbol

Values = dict[Symbol, Array]


@dataclass(frozen=True, eq=False)
class Forms:
    d: Dualised

    def __post_init__(self) -> None:
        trees.require_values(self.d.parameters)

    def require_small(self) -> None:
        entries = sum(np.size(stored(constant.value)) for constant in self.d.problem.constants())
        limits.require(
            entries, limits.CVXPY_ENTRIES, "CVXPY would get {} entries", "Use fewer rows."
        )

    @cached_property
    def variables(self) -> dict[Symbol, cp.Variable]:
        """Stand-ins without attributes, which would hide their constraints' multipliers."""
        return {symbol: cp.Variable(symbol.value.shape) for symbol in self.d.variables}

    @cached_property
    def _substitutes(self) -> dict[int, cp.Expression]:
        idle = {v.id: cp.Constant(np.zeros(v.shape)) for v in self.d.problem.variables()}
        return idle | {s.value.id: like(s.value, v) for s, v in self.variables.items()}

    @cached_property
    def objective(self) -> cp.Minimize:
        return trees.replaced(self.d.problem.objective, self._substitutes)

    @cached_property
    def constraints(self) -> dict[Symbol, cp.Constraint]:
        """By their multipliers, each as an equation or an inequality."""
        each = {s: sides(relation.source) for s, relation in self.d.constraints.items()}
        return {
            symbol: cone.constraint(*(trees.replaced(side, self._substitutes) for side in both))
            for symbol, (*both, cone) in each.items()
        }

    @cached_property
    def primal(self) -> StandardForm:
        return StandardForm.of(cp.Problem(self.objective, [*self.constraints.values()]))

    @cached_property
    def dual(self) -> StandardForm:
        return StandardForm.of(self.d.unreduced)

    def only(self, constraints: Iterable[cp.Constraint]) -> StandardForm:
        """Some constraints, with no objective."""
        return StandardForm.of(cp.Problem(cp.Minimize(0), list(constraints)))

    @cached_property
    def has_slater_point(self) -> bool | None:
        return proofs.has_interior(self.only(self.constraints.values()).program)

    @cached_property
    def has_dual_slater_point(self) -> bool | None:
        return proofs.has_interior(self.only(self.d.unreduced.constraints).program)

    def primal_values(self, x: Array, form: StandardForm | None = None) -> Values:
        return {s: _own(s, (form or self.primal).value(v, x)) for s, v in self.variables.items()}

    @cached_property
    def dual_variables(self) -> dict[Symbol, cp.Variable]:
        """One for each multiplier and each subgradient, even if the dual does not use it."""
        d, used = self.d, self.d.unreduced.var_dict
        symbols = d.multipliers + [s for part in d.full.linearised for s in part.multipliers]
        return {s: used.get(s.name, cp.Variable(tuple(map(int, s.shape)))) for s in symbols}

    def dual_values(self, x: Array, form: StandardForm | None = None) -> Values:
        return {s: _own(s, (form or self.dual).value(v, x)) for s, v in self.dual_variables.items()}

    def recovered(self, at: Point) -> Values:
        """The primal point, which is the multipliers of the dual's stationarity equations."""
        pairs = zip(self.d.full.dual.relations, self.d.unreduced.constraints)
        return {
            x: _own(x, -r.orientation * self.dual.multiplier(c, at.z).reshape(x.shape) + 0.0)
            for r, c in pairs
            if (x := r.about)
        }


def _own(symbol: Symbol, value: Array) -> Array:
    """A symmetric matrix is the symmetric part of its stand-in."""
    return symmetric_part(value) if symbol.is_symmetric else value
