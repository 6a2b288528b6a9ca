"""The value of the dual function at given multipliers."""

from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import ratio
from svmqp.conic.standard import StandardForm, best_round, proofs
from svmqp.data import validate
from svmqp.duality.expressions import Form, Measure, Program, Relation, Values, as_problem
from svmqp.duality.stages.naming import SPELLED, parts_of
from svmqp.duality.textbook import Textbook
from svmqp.errors import InputError, listing

INSIDE = (
    1e-8  # of its terms, by which an equation for the multipliers may miss, as in a certificate
)
SOLVED = 1e-6  # the largest error of a solve that is believed


def dual_function(book: Textbook, named: Mapping[str, Any]) -> float:
    """At its best over the multipliers that are not named."""
    given = _by_symbol(book, named)
    is_reduced = given.keys() <= {*book.dual.symbols("dual")}
    program = book.dual if is_reduced else book.function.program
    return (-1 if program.negated else 1) * _largest(program, given) + 0.0


def _by_symbol(book: Textbook, named: Mapping[str, Any]) -> Values:
    symbols = {parts_of(s.name): s for s in book.multipliers}
    symbols |= {parts_of(s.wanted[0]): s for s in book.multipliers if s.is_given}
    found = {}
    for name, value in named.items():
        keys = (parts_of(own) for own in (name, name.translate(SPELLED).rstrip("_")))
        if (symbol := next((symbols[key] for key in keys if key in symbols), None)) is None:
            known = listing(s.name for s in book.multipliers) or "none"
            raise InputError(f"There is no multiplier called {name}. This problem has {known}.")
        value = validate.floats(name, value)
        value = np.full(symbol.shape, value) if not value.ndim else value
        found[symbol] = validate.shaped(name, value, tuple(map(int, symbol.shape)))
    return found


def _largest(program: Program, given: Values) -> float:
    def is_known(form: Form) -> bool:
        return all(s in given for s in form.symbols() if s.kind == "dual")

    at = Measure.at(given)
    with np.errstate(all="ignore"):
        if not all(_holds(r, at) for r in program.relations if is_known(r.excess)):
            return -np.inf
        fixed, moving = program.objective.split(lambda term: is_known(Form((term,), ())))
        value = float(np.nan_to_num(at.value(fixed), nan=-np.inf, neginf=-np.inf))
    relations = [r for r in program.relations if not is_known(r.excess)]
    if value == -np.inf or not (moving.terms or relations):
        return value
    return value + _solved(as_problem(Program(moving, True, False, relations), True, given))


def _holds(relation: Relation, at: Measure) -> bool:
    size = at.size(relation.excess)
    return bool(
        np.all(ratio(relation.cone.distance(-at.value(relation.excess), size), size) <= INSIDE)
    )


def _solved(problem: cp.Problem) -> float:
    form = StandardForm.of(problem)
    if (found := best_round(form.program)).is_beyond_doubt:
        return form.objective(found.point)
    x, farkas = proofs.feasibility(form.program)
    if farkas is not None or (x is not None and proofs.ray(form.program) is not None):
        return -np.inf if farkas is not None else np.inf
    if found.error > SOLVED:
        raise InputError(
            "No best value was found for the multipliers that were left out. Give them all."
        )
    return form.objective(found.point)
