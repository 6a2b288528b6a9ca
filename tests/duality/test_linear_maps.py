import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from svmqp.duality.labels import Labels
from svmqp.reduction import Reader, Values

A = np.arange(12.0).reshape(4, 3) - 5
TALL = np.cos(np.arange(3000.0)).reshape(1000, 3)
STEPS = [  # each takes a 3 × 3 expression and gives another
    lambda u: u.T,
    lambda u: -u / np.array([1.0, 2, 4]),
    lambda u: cp.multiply(A[:3], u) + u[0, 1],
    lambda u: A[1:] @ u,
    lambda u: u @ sparse.csr_array(A[:3]),
    lambda u: u[::-1, [2, 0, 0]],
    lambda u: cp.reshape(u, (3, 3), "C").T + u[:, :1],
    lambda u: cp.vstack([u[2], cp.sum(u, axis=0), A[3]]),
    lambda u: cp.hstack([u[:, 1:], cp.mean(u, axis=1, keepdims=True)]),
    lambda u: cp.cumsum(u, axis=1) - cp.trace(u),
    lambda u: cp.diag(u[0] @ A[:3]) + cp.sum(u),
    lambda u: cp.kron(A[:2, :2], u)[1:4, 2:5],
    lambda u: u - u + (TALL @ u[1])[::400],
    lambda u: cp.outer(A[0], A[1] @ u),
]


@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=4), st.integers(0, 99))
@pytest.mark.parametrize("last", range(len(STEPS)))
def test_any_affine_expression_is_read_as_cvxpy_evaluates_it(last, steps, seed):
    random = np.random.default_rng(seed)
    expression = x = cp.Variable((3, 3), value=random.normal(size=(3, 3)))
    for step in [*steps, STEPS[last]]:
        expression = step(expression)
    read = Reader({}, Labels({}, []))
    affine, values = read(expression), Values({read.unknown(x): x.value.ravel("F")})
    assert affine.at(values) == pytest.approx(expression.value.ravel("F"), abs=1e-9)
    weights = random.normal(size=9)
    for source, J in affine.maps.items():
        assert J.adjoint(weights) @ values[source] == pytest.approx(
            weights @ J(values[source]), abs=1e-9
        )
