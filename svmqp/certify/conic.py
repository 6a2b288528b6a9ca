"""The certificate of any problem, from its derived dual.

At any primal point x and multipliers, p − d is the sum of a complementary-slackness term for each
constraint, a Fenchel–Young term for each nonlinear function, and the stationarity residuals times
x. Each is judged as a share of the objective. Feasibility is also judged entry by entry, against
the size of that entry's own terms. Both are ratios, so that no verdict depends on units.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cvxpy as cp
import numpy as np

from svmqp.arrays import EPS, EXACT, ROUNDING, Array, ratio
from svmqp.certify.certificate import (
    DUAL_SLATER,
    ROUNDED_GAP,
    SLATER,
    Certificate,
    Condition,
    Conditions,
    judged,
)
from svmqp.duality import trees
from svmqp.duality.cones import Cone
from svmqp.duality.dualised import Dualised
from svmqp.duality.expressions import Call, Form, Measure, Program, Relation, Symbol, Values
from svmqp.duality.printers.formulas import SENSES, Formula
from svmqp.duality.printers.notation import Notation
from svmqp.duality.stages.lagrangian import Linearised

HIDDEN = 1e-3  # the least share of the objective that counts as its size
SAME_VALUE = 1e-6  # of its size; CVXPY's value of a form is nearer to ours unless we misread it
ORDER = ("primal", "dual", "stationarity", "subgradient", "complementary", "Slater's")
TEXT = Notation("text")


class Interiors(Protocol):
    """Whether each side has a strictly feasible point. It is asked only if that matters."""

    @property
    def has_slater_point(self) -> bool | None: ...

    @property
    def has_dual_slater_point(self) -> bool | None: ...


def certify(d: Dualised, values: Values, tol: float, interiors: Interiors) -> Certificate:
    """`values` has every variable and multiplier.

    A curved constraint that is met only to within rounding may have no feasible point near it,
    unless some other point meets it strictly.
    """
    with np.errstate(all="ignore"):
        pair = Pair(d, Measure.at(values), tol)
        rows = [*pair.of_constraints(), *pair.of_functions(), *pair.of_variables()]
        p, lower, gap = pair.objectives()
        is_ok = abs(gap) <= tol and all(row.ok for row in rows)

        def p_is_in_doubt() -> bool:
            return pair.grazes(d.primal) and not interiors.has_slater_point

        def d_is_in_doubt() -> bool:
            return pair.grazes(d.full.dual) and not interiors.has_dual_slater_point

        if p_is_in_doubt() or (
            not is_ok and d.curved_constraints and not interiors.has_slater_point
        ):
            rows.append(Condition(SLATER, "some point is strictly feasible", np.inf, False))
        elif is_ok and pair.objective_cancels and d_is_in_doubt():  # x may be running away
            rows.append(Condition(DUAL_SLATER, "the optimum is sure to be attained", np.inf, False))
        if not (is_ok and all(row.ok for row in rows)):
            p = p if pair.error(d.primal) <= EXACT and not p_is_in_doubt() else np.inf
            is_bound = pair.error(d.full.dual) <= EXACT and not d_is_in_doubt()
            lower = pair.safe(lower) if is_bound else -np.inf
    rows.sort(key=lambda row: ORDER.index(row.name.replace(":", " ").split()[0]))
    sign, gap = -1 if d.primal.negated else 1, gap if np.isfinite(p - lower) else np.inf
    return Certificate(sign * p + 0.0, sign * lower + 0.0, gap, Conditions(rows), tol)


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
            pairs += [(self.at.value(s), u) for s, u in _arguments(part)]
        return self._sensitivity + float(sum(np.sum(np.abs(s) * self.at.size(u)) for s, u in pairs))

    @cached_property
    def scale(self) -> float:
        """The objective less its constant, or less still if its functions hide another.

        If its terms vanish or cancel, only rounding is small.
        """
        if self.objective_vanishes:
            return EXACT * self._lagrangian_size / self.tol
        size = np.clip(self._sensitivity, HIDDEN * self._varying, self._varying)
        return max(float(size), EXACT * self._terms / self.tol)

    def _share(self, amounts: Array, terms: Array | float = 0.0) -> float:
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
        return np.where(np.abs(ours - theirs) <= SAME_VALUE * self.at.size(form), ours, theirs)

    @cached_property
    def _is_in_domain(self) -> bool:
        """CVXPY evaluates a function such as 1/u even where it is not convex."""
        calls = (call for form in self.d.primal.forms() for call in form.calls())
        return all(
            c.atom.domain(self.at.argument(c.arguments[0])).all() for c in calls if c.atom.domain
        )

    # Feasibility.

    @cached_property
    def _slacks(self) -> dict[Symbol, Array]:
        sides = {symbol: trees.sides(r.source) for symbol, r in self.d.constraints.items()}
        return {
            symbol: self._checked(-self.d.constraints[symbol].excess, right - left)
            for symbol, (left, right, _) in sides.items()
        }

    def _slack(self, relation: Relation) -> Array:
        if relation.about in self._slacks:
            return self._slacks[relation.about]
        return -self.at.value(relation.excess)

    def _missed(self, relation: Relation) -> Array:
        """How far each entry is from its cone, relative to its own terms."""
        return ratio(relation.cone.distance(self._slack(relation)), self.at.size(relation.excess))

    def error(self, program: Program) -> float:
        """The componentwise backward error of the primal's constraints, or of the dual's."""
        return _worst(*map(self._missed, program.relations))

    def grazes(self, program: Program) -> bool:
        """Whether a curved constraint has no room to spare, other than at a norm's vertex."""
        return any(
            np.any(self._slack(relation) <= EXACT * self.at.size(relation.excess))
            for relation in program.relations
            if not all(map(self._is_at_vertex, relation.curved_calls))
        )

    def _is_at_vertex(self, call: Call) -> bool:
        """There f and its conjugate are both 0, so f is no different from a linear function."""
        own = [part.conjugate.value for part in self.d.full.linearised if part.term == call]
        return not any(self.at.value(form).any() for form in [Form.of(call), *own])

    # The rows of the table.

    def _row(self, name: str, formula: str, residual: float, terms: Array) -> Condition:
        by_row = terms.reshape(len(terms), -1).sum(axis=1) if terms.size > 1 else None
        formula = formula if len(formula) <= 36 else formula[:35] + "…"
        return judged(name, formula, residual, self.tol, by_row)

    def of_constraints(self) -> Iterator[Condition]:
        for about, relation in self.d.constraints.items():
            multiplier, slack = self.at.values[about], self._slacks[about]
            name, symbol, missed = (
                self.d.label(about),
                TEXT.name(about.name),
                self._missed(relation),
            )
            worth = np.abs(multiplier) * relation.cone.distance(slack)
            share = self._share(worth, np.abs(multiplier) * self.at.size(relation.excess))
            residual = max(_worst(missed), share)
            yield self._row(f"primal feasibility: {name}", _written(relation), residual, missed)
            if relation.cone.dual is not Cone.FREE:
                below = relation.cone.dual.distance(multiplier)
                residual = _worst(ratio(below, np.abs(multiplier)))
                yield self._row(f"dual feasibility: {name}", f"{symbol} ≥ 0", residual, below)
                products, name = np.abs(multiplier * slack), f"complementary slackness: {name}"
                formula = f"{symbol}∘{TEXT.form(-relation.excess):p} = 0"
                yield self._row(name, formula, self._share(products), products)

    def of_functions(self) -> Iterator[Condition]:
        value = self.at.value
        for part in self.d.full.linearised:
            symbol, term = part.multipliers[0], Form.of(part.term)
            if domain := part.conjugate.domain:
                worst = max(map(self._missed, domain), key=_worst)
                name, formula = f"dual feasibility: {symbol.name}", ", ".join(map(_written, domain))
                yield self._row(name, formula, _worst(worst), worst)
            shortfall = np.sum(value(part.weight) * value(term)) + value(part.conjugate.value)
            dropped = terms = 0.0
            for s, u in _arguments(part):
                shortfall -= np.sum(value(s) * self.at.argument(u))
                dropped += np.sum(np.abs(value(s) * (value(u) - self.at.argument(u))))
                terms += np.sum(np.abs(value(s)) * self.at.size(u))
            formula = f"{TEXT.name(symbol.name)} is a subgradient of {TEXT.form(term)}"
            if symbol in self.d.full.stand_ins:
                formula = f"the dual's {TEXT.name(symbol.name)} is the primal's"
            share = self._share(abs(shortfall) + dropped, terms)
            yield self._row(f"subgradient: {symbol.name}", formula, share, np.zeros(()))

    def of_variables(self) -> Iterator[Condition]:
        for variable, equation in self.d.stationarity.items():
            x, missed = np.abs(self.at.values[variable]), self._missed(equation)
            worth = x * np.abs(self.at.value(equation.left))
            residual = max(_worst(missed), self._share(worth, x * self.at.size(equation.left)))
            name = f"stationarity: {self.d.label(variable)}"
            yield self._row(name, _written(equation), residual, missed)


def _arguments(part: Linearised) -> Iterator[tuple[Form, Form]]:
    """Each subgradient, and the argument that it multiplies."""
    return zip(part.conjugate.subgradients, part.term.arguments)


def _worst(*errors: Array) -> float:
    return max((float(np.max(error, initial=0)) for error in errors), default=0.0)


def _written(relation: Relation) -> str:
    return Formula(SENSES[relation.cone.value], (relation.left, relation.right)).text
