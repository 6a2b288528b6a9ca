"""A model's functions, from a conic solver's values of its variables and multipliers."""

from collections.abc import Iterator, Mapping

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, equal
from svmqp.conic.forms import Values
from svmqp.duality.expressions import Form, Symbol, evaluate
from svmqp.duality.expressions.evaluate import Evaluator
from svmqp.duality.expressions.operators import Product, Spread
from svmqp.functions import Basis, Function
from svmqp.models import Model
from svmqp.results import Trained
from svmqp.results.assemble import value_of


def trained_functions(
    model: Model, values: Values, named: Mapping[str, Array]
) -> dict[Function, Trained]:
    trained = {}
    for f, basis in model.bases.items():
        found = (values[s] for s in model.dualised.variables if s.value is basis.w)
        w, b = next(found, np.zeros(basis.w.size)), value_of(model, f.b, named).item()
        shares = np.zeros(0) if model.has_preset else _shares(model, basis, values)
        points = basis.points
        trained[f] = Trained.of(basis, points.coefficients(w), b, points.features @ w, shares)
    return trained


def _shares(model: Model, basis: Basis, values: Values) -> Array:
    shares = np.zeros(basis.points.X.shape[0])
    for rows, form in _share_forms(model, basis):
        shares[rows] += np.ravel(evaluate(form, values))
    return shares


def _share_forms(model: Model, basis: Basis) -> Iterator[tuple[slice, Form]]:
    """Stationarity in w has a term −Xᵀβ for each use of f(X). These β go row by row."""
    equations = (r for s, r in model.dualised.stationarity.items() if s.value is basis.w)
    for term in (term for equation in equations for term in equation.left.terms):
        if not term.chain or not isinstance(lead := term.chain[0], Product):
            continue
        mixing = [step for step in term.chain[1:] if isinstance(step, Product | Spread)]
        if any(isinstance(step, Spread) or step.matrix.wanted != ("S",) for step in mixing):
            continue
        for block, rows in basis.rows.items():
            if equal(lead.matrix.value, basis.features(block)):
                yield rows, -Form((term,), ()).inside(lead)


def row_multipliers(model: Model, variables: Mapping[Symbol, cp.Variable]) -> cp.Expression:
    """A formulation's α at its training rows, in the variables of its dual."""
    basis, outline = model.bases[model.f], model.outline
    places, built = (
        sparse.eye_array(basis.points.X.shape[0], format="csc"),
        Evaluator(cp, variables),
    )
    parts = (
        places[:, rows] @ cp.vec(built.form(form), "F") for rows, form in _share_forms(model, basis)
    )
    beta = sum(parts, cp.Constant(np.zeros(places.shape[0])))[outline.rows]
    return cp.multiply(outline.data.y, beta) if outline.rule == "sign" else beta
