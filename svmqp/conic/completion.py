"""Complete someone's answer to a variant or a plain problem, so that it can be judged."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.certify.certificate import Certificate, Condition, Conditions
from svmqp.certify.kkt import ALPHA
from svmqp.certify.pair import Pair
from svmqp.conic.forms import Forms, Values
from svmqp.conic.functions import row_multipliers
from svmqp.conic.pair import Judged, solve_pair
from svmqp.conic.standard import StandardForm, best_round
from svmqp.conic.standard.face import natural_units
from svmqp.data import validate
from svmqp.duality.expressions import Measure
from svmqp.duality.trees import replaced
from svmqp.errors import InputError, listing
from svmqp.models import Model
from svmqp.results import Result, certified, result_of

ROUNDED = "Entries of {} that were off by mere noise were rounded first."
VANISHING = 0.01  # of the tolerance: by default 1e-8, which a conic solver still reaches
PIN_WIDTH = 0.1  # of the tolerance, around given multipliers, whose equations hold only so well


def completed(
    model: Model, given: Mapping[str, Any], tol: float, recovering: bool = False
) -> Result:
    """What is not given is the best that goes with what is. In `recovering`, w follows from α."""
    given, forms = dict(given), Forms(model.dualised)
    is_by_row = model.has_rows and not model.has_preset and "alpha" not in model.labels.given
    by_row = given.pop("alpha", None) if is_by_row else None
    theirs = by_symbol(model, given)
    result, optimum = solve_pair(model, tol, both=False)
    certified(result.solution)
    as_given, theirs = theirs, _without_noise(forms, theirs, optimum, tol)
    moved = [forms.d.label(s) for s in theirs if np.any(theirs[s] != as_given[s])]
    notes = [ROUNDED.format(listing(moved))] if moved else []
    if by_row is not None:
        best = result.solution.alpha
        by_row = validate.shaped("alpha", by_row, best.shape)
        if np.abs(by_row - best).max() > PIN_WIDTH * tol * np.abs(best).max():
            pins = [(row_multipliers(model, forms.dual_variables), by_row)]
            if not (found := _other_multipliers(forms, pins, tol)):
                return _without_multipliers(result)
            theirs = found | theirs
    values = optimum | theirs
    if (judged := Judged.of(forms, values, tol)).certificate.ok:
        return result_of(judged.solution(model, "given"), notes=notes)
    pins = [(forms.dual_variables[s], v) for s, v in theirs.items() if s.kind == "dual"]
    values |= _other_multipliers(forms, pins, tol) if pins else {}
    point = {s: v for s, v in theirs.items() if s.kind == "primal"}
    if recovering and not Judged.of(forms, values, tol).certificate.ok:
        point = {u.symbol: values[r] for r, u in forms.d.full.stand_ins.items() if u.symbol}
    if point:
        values |= point | _other_variables(forms, point, tol)
    return result_of(Judged.of(forms, values, tol).solution(model, "given"), notes=notes)


def by_symbol(model: Model, given: Mapping[str, Any]) -> Values:
    d, given = model.dualised, dict(given)
    symbols = {d.label(symbol): symbol for symbol in d.multipliers + d.variables}
    if model.has_preset and "b" in given and "b" not in symbols:  # the one-class SVM has b = −ρ
        given["rho"] = -validate.floats("b", given.pop("b"))
    values: Values = {}
    for name, value in given.items():
        if name not in symbols:
            raise InputError(f"The problem has no variable or constraint called {name}.")
        own = [symbols[key] for key in (name, f"{name}_star") if key in symbols]
        own = own[: 1 if f"{name}_star" in given else 2]
        values |= zip(own, validate.shaped(name, value, (len(own), *own[0].shape)))
    return values


def _without_noise(forms: Forms, theirs: Values, optimum: Values, tol: float) -> Values:
    """A solver leaves noise around 0, and no ratio to 0 is small.

    So an entry that lacks the optimum's sign is 0, if it is within the tolerance of that in its
    natural unit. If all of the objective's terms vanish, no ratio to that is small either, so an
    entry that is far nearer than that to the optimum's is the optimum's.
    """
    vanishes, cleaned = Pair(forms.d, Measure.at(optimum), tol).objective_vanishes, dict(theirs)
    tol *= VANISHING if vanishes else 1
    for side, variables in (("primal", forms.variables), ("dual", forms.dual_variables)):
        if own := theirs.keys() & variables.keys():
            form = getattr(forms, side)
            units = natural_units(form.program, best_round(form.program).point)
        for s in own:
            given, noise = theirs[s], tol * form.value(variables[s], units)
            given = np.where((np.abs(given) <= noise) & (given * optimum[s] <= 0), 0, given)
            is_optimums = vanishes & (np.abs(given - optimum[s]) <= noise)
            cleaned[s] = np.where(is_optimums, optimum[s], given)
    return cleaned


def _without_multipliers(optimum: Result) -> Result:
    """The verdict on an α that no feasible point of the dual has. The optimum stands in for it."""
    row = Condition(ALPHA, "some feasible multipliers give α", np.inf, False)
    failed = Certificate(optimum.p, -np.inf, np.inf, Conditions([row]), optimum.tol)
    solution = replace(optimum.solution, certificate=failed, method="given")
    return result_of(solution, notes=["This α is not dual feasible. The rest is the optimum's."])


def _other_multipliers(
    forms: Forms, given: list[tuple[cp.Expression, Array]], tol: float
) -> Values:
    """The best ones, or none if none fit those that are given."""
    dual, pins = forms.d.unreduced, []
    for variable, value in given:
        width = PIN_WIDTH * tol * np.abs(value)
        pins += [variable >= value - width, variable <= value + width]
    form = StandardForm.of(cp.Problem(dual.objective, dual.constraints + pins))
    found = best_round(form.program)
    return forms.dual_values(found.point.x, form) if found.error <= tol else {}


def _other_variables(forms: Forms, point: Values, tol: float) -> Values:
    """The best ones, or none if none fit those that are given."""
    fixed = {forms.variables[symbol].id: cp.Constant(value) for symbol, value in point.items()}
    constraints = [replaced(constraint, fixed) for constraint in forms.constraints.values()]
    rest = cp.Problem(replaced(forms.objective, fixed), [c for c in constraints if c.variables()])
    if not rest.variables():
        return {}
    form = StandardForm.of(rest)
    found = best_round(form.program)
    return forms.primal_values(found.point.x, form) | point if found.error <= tol else {}
