"""The certificate of any problem, from its derived dual.

At any primal point x and multipliers, p − d is the sum of a complementary-slackness term for each
constraint, a Fenchel–Young term for each nonlinear function, and the stationarity residuals times
x. Each is judged as a share of the objective. Feasibility is also judged entry by entry, against
the size of that entry's own terms. Both are ratios, so that no verdict depends on units.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from svmqp.arrays import EXACT, Array, ratio
from svmqp.certify.certificate import (
    DUAL_SLATER,
    SLATER,
    Certificate,
    Condition,
    Conditions,
    in_order,
    judged,
)
from svmqp.certify.pair import Pair, worst
from svmqp.duality.cones import Cone
from svmqp.duality.dualised import Dualised
from svmqp.duality.expressions import Form, Measure, Relation, Values
from svmqp.duality.printers.formulas import SENSES, TEXT, Formula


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
        rows = [*_of_constraints(pair), *_of_functions(pair), *_of_variables(pair)]
        p, lower, gap = pair.objectives()
        is_ok = abs(gap) <= tol and all(row.ok for row in rows)

        def d_is_in_doubt() -> bool:
            return pair.grazes(d.full.dual) and not interiors.has_dual_slater_point

        needs_slater = pair.grazes(d.primal) if is_ok else d.curved_constraints
        if needs_slater and not interiors.has_slater_point:
            rows.append(Condition(SLATER, "some point is strictly feasible", np.inf, False))
        elif is_ok and pair.objective_cancels and d_is_in_doubt():  # x may be running away
            rows.append(Condition(DUAL_SLATER, "the optimum is sure to be attained", np.inf, False))
        if not (is_ok and all(row.ok for row in rows)):
            is_in_doubt = pair.grazes(d.primal) and not interiors.has_slater_point
            p = p if pair.error(d.primal) <= EXACT and not is_in_doubt else np.inf
            is_bound = pair.error(d.full.dual) <= EXACT and not d_is_in_doubt()
            lower = pair.safe(lower) if is_bound else -np.inf
    sign, gap = -1 if d.primal.negated else 1, gap if np.isfinite(p - lower) else np.inf
    return Certificate(sign * p + 0.0, sign * lower + 0.0, gap, Conditions(in_order(rows)), tol)


def _row(name: str, formula: str, residual: float, tol: float, terms: Array) -> Condition:
    by_row = terms.reshape(len(terms), -1).sum(axis=1) if terms.size > 1 else None
    formula = formula if len(formula) <= 36 else formula[:35] + "…"
    return judged(name, formula, residual, tol, by_row)


def _of_constraints(pair: Pair) -> Iterator[Condition]:
    at, tol = pair.at, pair.tol
    for about, relation in pair.d.constraints.items():
        multiplier, slack, missed = at.values[about], pair.slack(relation), pair.missed(relation)
        name, symbol, price = pair.d.label(about), TEXT.name(about.name), np.abs(multiplier)
        share = pair.share(price * pair.distance(relation), price * at.size(relation.excess))
        residual = max(worst(missed), share)
        yield _row(f"primal feasibility: {name}", _written(relation), residual, tol, missed)
        if relation.cone.dual is not Cone.FREE:
            below = relation.cone.dual.distance(multiplier)
            residual = worst(ratio(below, price))
            is_matrix, written = relation.cone is Cone.SEMIDEFINITE, TEXT.form(-relation.excess)
            formula = f"{symbol} {'⪰' if is_matrix else '≥'} 0"
            yield _row(f"dual feasibility: {name}", formula, residual, tol, below)
            products = relation.cone.products(multiplier, slack)
            hidden = price * at.size(relation.excess) * is_matrix  # since its terms cancel
            formula = f"⟨{symbol}, {written}⟩ = 0" if is_matrix else f"{symbol}∘{written:p} = 0"
            name = f"complementary slackness: {name}"
            yield _row(name, formula, pair.share(products, hidden), tol, products)


def _of_functions(pair: Pair) -> Iterator[Condition]:
    at, value = pair.at, pair.at.value
    for part in pair.d.full.linearised:
        symbol, term = part.multipliers[0], Form.of(part.term)
        if domain := part.conjugate.domain:
            missed = max(map(pair.missed, domain), key=worst)
            name, formula = f"dual feasibility: {symbol.name}", ", ".join(map(_written, domain))
            yield _row(name, formula, worst(missed), pair.tol, missed)
        shortfall = np.sum(value(part.weight) * value(term)) + value(part.conjugate.value)
        dropped = terms = 0.0  # what was taken for rounding in the arguments, and their size
        for s, u in part.pairs:
            shortfall -= np.sum(value(s) * at.argument(u))
            dropped += np.sum(np.abs(value(s) * (value(u) - at.argument(u))))
            terms += np.sum(np.abs(value(s)) * at.size(u))
        formula = f"{TEXT.name(symbol.name)} is a subgradient of {TEXT.form(term)}"
        if symbol in pair.d.full.stand_ins:
            formula = f"the dual's {TEXT.name(symbol.name)} is the primal's"
        share = pair.share(abs(shortfall) + dropped, terms)
        yield _row(f"subgradient: {symbol.name}", formula, share, pair.tol, np.zeros(()))


def _of_variables(pair: Pair) -> Iterator[Condition]:
    at = pair.at
    for variable, equation in pair.d.stationarity.items():
        x, missed = np.abs(at.values[variable]), pair.missed(equation)
        share = pair.share(x * np.abs(at.value(equation.left)), x * at.size(equation.left))
        name = f"stationarity: {pair.d.label(variable)}"
        yield _row(name, _written(equation), max(worst(missed), share), pair.tol, missed)


def _written(relation: Relation) -> str:
    if relation.cone is Cone.SEMIDEFINITE:
        return Formula(SENSES[">>"], (relation.right, relation.left)).text
    return Formula(SENSES[relation.cone.value], (relation.left, relation.right)).text
