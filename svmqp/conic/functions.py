"""A model's functions, from a conic solver's values of its variables and multipliers."""

from collections.abc import Mapping

import numpy as np

from svmqp.arrays import Array, equal
from svmqp.conic.forms import Values
from svmqp.duality.expressions import Form, evaluate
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
    """Stationarity in w has a term Xᵀβ for each use of f(X). These are the β that go row by row."""
    shares = np.zeros(basis.points.X.shape[0])
    equations = (r for s, r in model.dualised.stationarity.items() if s.value is basis.w)
    for term in (term for equation in equations for term in equation.left.terms):
        if not term.chain or not isinstance(lead := term.chain[0], Product):
            continue
        rest = Form((term,), ()).inside(lead)
        mixing = [s for s in term.chain[1:] if isinstance(s, Product | Spread)]
        if any(isinstance(s, Spread) or s.matrix.wanted != ("S",) for s in mixing):
            continue
        for block, rows in basis.rows.items():
            if equal(lead.matrix.value, basis.features(block)):
                shares[rows] -= np.ravel(evaluate(rest, values))
    return shares
