"""Published models that need matrix cones or powers, each with its published dual."""

import cvxpy as cp
import numpy as np
import pytest

import svmqp
from tests.support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def soft_margin(penalty, scores, y, C, *more):
    b, xi = cp.Variable(name="b"), cp.Variable(len(y), name="xi")
    margins = [cp.multiply(y, scores + b) >= 1 - xi, xi >= 0]
    return cp.Problem(cp.Minimize(penalty + C * cp.sum(xi)), [*margins, *more])


def in_the_box(X, y, C):
    alpha = cp.Variable(len(y), name="alpha")
    return alpha, X.T @ cp.multiply(y, alpha), [y @ alpha == 0, alpha >= 0, alpha <= C]


def four_features(X):
    return np.column_stack([X[:, 0], X[:, -1], X[:, 0] * X[:, -1], np.abs(X[:, 0])])


def matrix_machine(X, y, C):
    W = cp.Variable((2, 2), name="W")
    penalty = cp.sum_squares(W) / 2 + 0.3 * cp.normNuc(W)
    return soft_margin(penalty, four_features(X) @ cp.vec(W, "F"), y, C)


def matrix_machine_dual(X, y, C, radius=0.3):
    (alpha, v, box), S = in_the_box(four_features(X), y, C), cp.Variable((2, 2))
    objective = cp.sum(alpha) - cp.sum_squares(v - cp.vec(S, "F")) / 2
    return cp.Problem(cp.Maximize(objective), [*box, cp.sigma_max(S) <= radius])


def multiple_kernels(X, y, C):
    blocks, d = (X, np.abs(X)), cp.Variable(2, name="d")
    w = [cp.Variable(X.shape[1], name=f"w_{m}") for m in (1, 2)]
    penalty = sum(cp.quad_over_lin(own, d[m]) for m, own in enumerate(w)) / 2
    return soft_margin(penalty, blocks[0] @ w[0] + blocks[1] @ w[1], y, C, cp.sum(d) == 1, d >= 0)


def multiple_kernels_dual(X, y, C):
    (alpha, _, box), top = in_the_box(X, y, C), cp.Variable()
    each = [cp.sum_squares(A.T @ cp.multiply(y, alpha)) / 2 <= top for A in (X, np.abs(X))]
    return cp.Problem(cp.Maximize(cp.sum(alpha) - top), box + each)


def p_norm(X, y, C):
    w = cp.Variable(X.shape[1], name="w")
    return soft_margin(cp.pnorm(w, 3) ** 2 / 2, X @ w, y, C)


def p_norm_dual(X, y, C, q=1.5):
    alpha, v, box = in_the_box(X, y, C)
    return cp.Problem(cp.Maximize(cp.sum(alpha) - cp.pnorm(v, q) ** 2 / 2), box)


def distance_weighted(X, y, C):
    w, b, xi = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b"), cp.Variable(len(y))
    loss = cp.sum((cp.multiply(y, X @ w + b) + xi) ** -2) + C * cp.sum(xi)
    return cp.Problem(cp.Minimize(loss), [cp.norm2(w) <= 1, xi >= 0])


def distance_weighted_dual(X, y, C):
    alpha, v, box = in_the_box(X, y, C)
    return cp.Problem(cp.Maximize(3 * cp.sum((alpha / 2) ** (2 / 3)) - cp.norm2(v)), box)


def differences(X, y):
    """From each row to the next of its own class, and to the next of the other."""
    after = [np.roll(np.arange(len(y)), -i - 1) for i in range(len(y))]
    own, other = ([k[(y[k] == y[i]) == same][0] for i, k in enumerate(after)] for same in (1, 0))
    return X - X[own], X - X[other]


def neighbours(X, y, C):
    M, xi = cp.Variable((X.shape[1],) * 2, PSD=True, name="M"), cp.Variable(len(y), nonneg=True)
    near, far = (cp.sum(cp.multiply(D @ M, D), axis=1) for D in differences(X, y))
    return cp.Problem(cp.Minimize(cp.sum(near) + C * cp.sum(xi)), [far - near >= 1 - xi])


def neighbours_dual(X, y, C):
    (near, far), alpha = differences(X, y), cp.Variable(len(y))
    pull = near.T @ cp.diag(1 + alpha) @ near - far.T @ cp.diag(alpha) @ far
    return cp.Problem(cp.Maximize(cp.sum(alpha)), [alpha >= 0, alpha <= C, pull >> 0])


PAIRS = [
    (matrix_machine, matrix_machine_dual),
    (multiple_kernels, multiple_kernels_dual),
    (p_norm, p_norm_dual),
    (distance_weighted, distance_weighted_dual),
    (neighbours, neighbours_dual),
]


@pytest.mark.parametrize(("primal", "dual"), PAIRS)
def test_it_is_certified_and_its_published_dual_holds(primal, dual):
    X, y = blobs(30, 0.8, 3)
    result = svmqp.check(problem := primal(X, y, 2))
    optimum = pytest.approx(dual(X, y, 2).solve(solver="CLARABEL"), rel=1e-5)
    assert result.ok and result.p == optimum == svmqp.derive(problem).dual.solve(solver="CLARABEL")
    assert (verdict := svmqp.verify(primal, dual)).status == "holds", verdict


@pytest.mark.parametrize(
    ("primal", "dual"),
    [
        (matrix_machine, lambda X, y, C: matrix_machine_dual(X, y, C, radius=0.6)),
        (p_norm, lambda X, y, C: p_norm_dual(X, y, C, q=3)),
    ],
)
def test_a_slip_in_such_a_dual_is_found(primal, dual):
    assert svmqp.verify(primal, dual).status == "fails"


def test_an_atom_without_a_record_is_verified_through_its_cone_form():
    def primal(X, y, C):
        w = cp.Variable(X.shape[1], name="w")
        return soft_margin(cp.dotsort(cp.abs(w), [1]), X @ w, y, C)  # which is ‖w‖∞

    def dual(X, y, C, norm=cp.norm1):
        alpha, v, box = in_the_box(X, y, C)
        return cp.Problem(cp.Maximize(cp.sum(alpha)), [*box, norm(v) <= 1])

    assert svmqp.verify(primal, dual).status == "holds"
    assert svmqp.verify(primal, lambda X, y, C: dual(X, y, C, cp.norm_inf)).status == "fails"
