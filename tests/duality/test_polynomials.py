import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmqp.duality.polynomials import Expander
from svmqp.duality.quadratics import factors
from svmqp.duality.trees import value_at
from tests.compositions import MATRICES, VECTORS, unit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PRODUCTS = [
    lambda u, U, mixed: mixed(u @ u),
    lambda u, U, mixed: mixed(cp.multiply(u, 1 - u)) - u[0] * U[0, 0] / 3,
    lambda u, U, mixed: mixed(U.T @ U) + mixed(U @ (U.T + 1)[:, :1]),
    lambda u, U, mixed: mixed(U[0] @ U.T) - mixed(U @ U[1]),
    lambda u, U, mixed: mixed(cp.outer(u, U[:, 0])) + mixed(cp.hstack([cp.square(u), u, 2])),
    lambda u, U, mixed: cp.norm(u) ** 2 - cp.quad_over_lin(U, 3) + mixed(u * u[1]),
    lambda u, U, mixed: mixed(cp.exp(u / 9)) - cp.quad_form(u, np.eye(u.size) - 1),
]


@settings(max_examples=80)
@given(*map(st.sampled_from, (PRODUCTS, VECTORS, MATRICES)), st.integers(0, 999))
def test_a_quadratics_coefficients_give_its_value(product, vector, matrix, seed):
    random = np.random.default_rng(seed)
    w, W, A = cp.Variable(3), cp.Variable((3, 2)), random.normal(size=(5, 3))

    def mixed(entries):
        return cp.sum(cp.multiply(random.normal(size=entries.shape), entries))

    expression = product(vector(w, W, A), matrix(w, W, A), mixed)
    z = np.append(random.normal(size=9), 1)
    values = {w.id: z[:3], W.id: z[3:9].reshape(3, 2, order="F")}
    found = Expander([w, W]).quadratic(expression)
    assert len(found.others) == (product is PRODUCTS[-1])
    total = z @ found.Q @ z + sum(value_at(other, values) for other in found.others)
    assert total == pytest.approx(value_at(expression, values))


def test_a_quad_form_with_a_tiny_matrix_is_still_quadratic():
    w = cp.Variable(2)
    found = Expander([w]).quadratic(cp.sum(w) - cp.quad_form(w, 1e-20 * np.eye(2)) / 2)
    assert list(found.Q.diagonal()) == [-5e-21, -5e-21, 0]


@given(st.integers(0, 3), st.integers(0, 3), st.integers(0, 999))
def test_a_matrix_splits_by_its_inertia_in_any_units(positive, negative, seed):
    random = np.random.default_rng(seed)
    units, (A, B) = unit(random, 8), (random.normal(size=(k, 8)) for k in (positive, negative))
    A[:, 0] = B[:, 0] = 0
    R, S = (part / units for part in factors((A.T @ A - B.T @ B) * np.outer(units, units)))
    assert (len(R), len(S)) == (positive, negative) and not R[:, 0].any()
    assert pytest.approx(A.T @ A - B.T @ B) == R.T @ R - S.T @ S
