"""A primal point and multipliers of any problem: their objectives, and their errors as ratios."""

from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmqp.arrays import EPS, EXACT, ROUNDING, Array, ratio
from svmqp.certify.certificate import (
    ROUNDED_GAP,
)
from svmqp.duality import trees
from svmqp.duality.cones import Cone, least_eigenvalue
from svmqp.duality.constraints import sides
from svmqp.duality.dualised import Dualised
from svmqp.duality.expressions import Call, Form, Measure, Program, Relation, Symbol

HIDDEN = 1e-3  # the least share of the objective that counts as its size
SAME_VALUE = 1e-6  # of its size; CVXPY's value of a form is nearer to ours unless we misread it


@dataclass(frozen=True)
class Pair:
    """A primal point and multipliers."""

    d: Dualised
    at: Measure
    tol: float

    # The two objectives, and what counts as small beside them.

    @cached_property
    def _terms(self) -> float:
        return float(self.at.shallow_size(self.d.varying))

    @property
    def objective_vanishes(self) -> bool:
        return not self._terms

    @cached_property
    def _varying(self) -> float:
        return abs(float(self.at.value(self.d.varying)))

    @property
    def objective_cancels(self) -> bool:
        """Whether the tolerance asks for more digits of it than rounding leaves."""
        return self.tol * self._varying < EXACT * self._terms

    @cached_property
    def _sensitivity(self) -> float:
        """The size of the Lagrangian's terms in the variables."""
        pairs = self.d.stationarity.items()
        return float(
            sum(np.sum(np.abs(self.at.values[x]) * self.at.size(r.left)) for x, r in pairs)
        )

    @cached_property
    def _lagrangian_size(self) -> float:
        pairs = [(self.at.values[s], r.excess) for s, r in self.d.constraints.items()]
        for part in self.d.full.linearised:
            pairs += [(self.at.value(s), u) for s, u in part.pairs]
        return self._sensitivity + float(sum(np.sum(np.abs(s) * self.at.size(u)) for s, u in pairs))

    @cached_property
    def scale(self) -> float:
        """The objective less its constant, or less still if its functions hide another.

        If its terms vanish or cancel, only rounding is small.
        """
        if self.objective_vanishes:
            return EXACT * self._lagrangian_size / self.tol
        size = np.clip(self._sensitivity, HIDDEN * self._varying, self._varying)
        return max(float(size), self._terms * min(EXACT / self.tol, 1))

    def share(self, amounts: Array, terms: Array | float = 0.0) -> float:
        """Of the objective. What rounding could hide in `terms` counts against the answer."""
        return float(ratio(np.sum(amounts) + EPS * np.sum(terms), self.scale))

    def objectives(self) -> tuple[float, float, float]:
        """p and d for a minimisation, and their gap."""
        stated = self.d.problem.objective.expr
        p = float(
            self._checked(self.d.primal.objective, -stated if self.d.primal.negated else stated)
        )
        p = p if self._is_in_domain and not np.isnan(p) else np.inf
        lower = float(self.at.value(self.d.full.dual.objective))
        if not np.isfinite(p - lower):
            return p, lower, np.inf
        rounding = ROUNDED_GAP * (abs(self.d.constant) + self._terms)
        if abs(p - lower) <= rounding + self.objective_vanishes * self.tol * self.scale:
            return p, p, 0.0
        return p, lower, (p - lower) / max(self.scale, abs(p - lower))

    def safe(self, lower: float) -> float:
        """d, less what rounding could have added to it."""
        size = self.at.size(self.d.full.dual.objective) + self._lagrangian_size
        return float(np.nan_to_num(lower - ROUNDING * size, nan=-np.inf, neginf=-np.inf))

    def _checked(self, form: Form, source: cp.Expression) -> Array:
        """CVXPY itself evaluates the primal too, so that a misreading cannot be certified."""
        by_id = {v.id: np.zeros(v.shape) for v in source.variables()}
        by_id |= {symbol.value.id: self.at.values[symbol] for symbol in self.d.variables}
        ours, theirs = self.at.value(form), trees.value_at(source, by_id).reshape(form.shape)
        is_same = np.abs(ours - theirs) <= SAME_VALUE * self.at.size(form)
        # On the edge of a function's domain, CVXPY gives no number for 0/0 or for a rounding error.
        is_on_edge = ~np.isfinite(theirs) & any(call.atom.domain for call in form.calls())
        return np.where(is_same | is_on_edge, ours, theirs)

    @cached_property
    def _is_in_domain(self) -> bool:
        """CVXPY evaluates a function such as 1/u even where it is not convex."""
        calls = (call for form in self.d.primal.forms() for call in form.calls())
        limited = ((call.atom.domain, call.arguments) for call in calls if call.atom.domain)
        return all(np.all(domain(*map(self.at.argument, own))) for domain, own in limited)

    # Feasibility.

    @cached_property
    def _slacks(self) -> dict[Symbol, Array]:
        both = {symbol: sides(r.source) for symbol, r in self.d.constraints.items()}
        return {
            symbol: self._checked(-self.d.constraints[symbol].excess, right - left)
            for symbol, (left, right, _) in both.items()
        }

    def slack(self, relation: Relation) -> Array:
        if relation.about in self._slacks:
            return self._slacks[relation.about]
        return -self.at.value(relation.excess)

    def missed(self, relation: Relation) -> Array:
        """How far each entry is from its cone, relative to its own terms."""
        return ratio(self.distance(relation), self.at.size(relation.excess))

    def distance(self, relation: Relation) -> Array:
        return relation.cone.distance(self.slack(relation), self.at.size(relation.excess))

    def error(self, program: Program) -> float:
        """The componentwise backward error of the primal's constraints, or of the dual's."""
        return worst(*map(self.missed, program.relations))

    def grazes(self, program: Program) -> bool:
        """Whether a curved constraint has no room to spare, other than at a norm's vertex."""
        return any(map(self._grazes, program.relations))

    def _grazes(self, relation: Relation) -> bool:
        if relation.cone is Cone.SEMIDEFINITE:
            return least_eigenvalue(self.slack(relation), self.at.size(relation.excess)) <= EXACT
        if all(map(self._is_at_vertex, relation.curved_calls)):
            return False
        return bool(np.any(self.slack(relation) <= EXACT * self.at.size(relation.excess)))

    def _is_at_vertex(self, call: Call) -> bool:
        """There f and its conjugate are both 0, so f is no different from a linear function."""
        own = [part.conjugate.value for part in self.d.full.linearised if part.term == call]
        return not any(self.at.value(form).any() for form in [Form.of(call), *own])


def worst(*errors: Array) -> float:
    return max((float(np.max(error, initial=0)) for error in errors), default=0.0)
