"""Find an optimal answer that rounds to someone's numbers.

The optimal pairs are any optimal point with any optimal multipliers. So each side is solved by
itself, within the bounds that the rounding sets. If they hold nothing back, such an answer exists.
"""

from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.conic.completion import by_symbol
from svmqp.conic.forms import Forms, Values
from svmqp.conic.pair import Judged, solve_pair
from svmqp.conic.standard import StandardForm, best_round
from svmqp.models import Model
from svmqp.results import Solution, certified

MAX_DECIMALS = 6  # more would ask for digits that the certificate does not cover
TIE = 1e-10  # so that 0.125 may be rounded either way


def optimum_that_rounds_to(
    model: Model, given: Mapping[str, Any], decimals: int, tol: float
) -> Solution | None:
    forms, theirs = Forms(model.dualised), by_symbol(model, given)
    result, values = solve_pair(model, tol, both=False)
    certified(result.solution)
    primal = cp.Problem(forms.objective, [*forms.constraints.values()])
    for problem, variables, read in (
        (primal, forms.variables, forms.primal_values),
        (forms.d.unreduced, forms.dual_variables, forms.dual_values),
    ):
        own: Values = {symbol: theirs[symbol] for symbol in theirs if symbol in variables}
        reach = {symbol: _half_unit(own[symbol], decimals) for symbol in own}
        if all(np.all(np.abs(values[s] - own[s]) <= reach[s]) for s in own):
            continue
        bounds = [variables[s] >= own[s] - reach[s] for s in own]
        bounds += [variables[s] <= own[s] + reach[s] for s in own]
        sizes = [np.max(np.abs(own[s]) + reach[s]) for s in own]
        form = StandardForm.of(cp.Problem(problem.objective, problem.constraints + bounds))
        if not (found := best_round(form.program)).error <= tol:
            return None
        # A bound that is δ from the optimum costs only δ², but its multiplier is of the size of δ.
        worth = sum(
            np.abs(form.multiplier(c, found.point.z)).sum() * size
            for c, size in zip(bounds, sizes * 2)
        )
        if worth > tol * abs(result.p):
            return None
        values = values | read(found.point.x, form)
    judged = Judged.of(forms, values, tol)
    return judged.solution(model, "given") if judged.ok else None


def _half_unit(values: Array, decimals: int) -> Array:
    """Half a unit of the last place. A number with more places must be right in those too."""
    places = np.full(np.shape(values), MAX_DECIMALS)
    for count in range(MAX_DECIMALS, decimals - 1, -1):
        places[np.round(values, count) == values] = count
    return 0.5 * 10.0**-places + TIE
