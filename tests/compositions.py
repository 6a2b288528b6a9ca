"""Random convex problems, and the same problems in other units."""

import cvxpy as cp
import numpy as np

from svmqp.duality.constraints import of_attributes, sides
from svmqp.duality.trees import replaced, value_at

VECTORS = [
    lambda w, W, A: w,
    lambda w, W, A: A @ w - 1,
    lambda w, W, A: w @ A.T + W[0, 1],
    lambda w, W, A: cp.multiply(A[:, 0], A @ w) / 3,
    lambda w, W, A: w[1:] - w[:-1],
    lambda w, W, A: w[[2, 0]] + 0.5,
    lambda w, W, A: w[[0, 0, 1]],
    lambda w, W, A: cp.hstack([w, cp.convolve([1, -2], w), 1]),
    lambda w, W, A: W @ A[0, :2] - w,
    lambda w, W, A: A[1] @ W,
    lambda w, W, A: cp.sum(W, axis=1) + W[:, 0] - cp.mean(w),
    lambda w, W, A: cp.vec(W.T @ A.T, "C"),
    lambda w, W, A: cp.diag(W[:2]),
]
MATRICES = [
    lambda w, W, A: W - A[:3, :2],
    lambda w, W, A: A @ W + 1,
    lambda w, W, A: W.T @ A.T - w[0],
    lambda w, W, A: A - cp.reshape(w, (1, 3), "C"),
    lambda w, W, A: cp.multiply(A[:3, :1], W) + w[:, None],
    lambda w, W, A: cp.vstack([w, W[:, 1]]),
    lambda w, W, A: cp.outer(A[:, 0], w),
]
OF_VECTORS = [
    lambda u: cp.sum_squares(u),
    lambda u: cp.quad_form(u, np.eye(u.size) + 1),
    lambda u: cp.quad_form(u, np.ones((u.size, u.size))),
    lambda u: np.arange(u.size) @ cp.square(u),
    lambda u: cp.norm1(u),
    lambda u: cp.norm2(u),
    lambda u: cp.norm_inf(u),
    lambda u: cp.sum(cp.neg(u)),
    lambda u: cp.sum(cp.maximum(u, -2 * u)),
    lambda u: cp.sum(cp.maximum(u, cp.square(u), 0.2)),
    lambda u: cp.max(cp.abs(u)) - cp.min(u),
    lambda u: cp.sum_largest(cp.pos(u), 2),
    lambda u: cp.sum(cp.huber(u, 0.3)),
    lambda u: cp.sum(cp.logistic(u)),
    lambda u: cp.sum(cp.exp(cp.abs(u) / 4)),
    lambda u: cp.log_sum_exp(u),
    lambda u: cp.sum(cp.inv_pos(u + 4)),
    lambda u: cp.sum_squares(cp.pos(u)),
    lambda u: cp.norm2(cp.pos(u)) + cp.square(cp.norm1(u)),
    lambda u: cp.max(cp.square(u)) + cp.max(cp.huber(u)),
    lambda u: cp.pos(cp.norm2(u) - 0.5) - cp.sum(cp.minimum(u, 1)),
    lambda u: -cp.sum(cp.log(u + 4)),
    lambda u: cp.sum(cp.kl_div(u + 4, 2)),
    lambda u: -cp.sum(cp.sqrt(u + 4)),
    lambda u: cp.sum(u**4),
    lambda u: cp.pnorm(u, 3),
    lambda u: cp.quad_over_lin(u, u[0] + 4),
    lambda u: -cp.geo_mean(u + 4),
]
OF_MATRICES = [
    lambda U: cp.sum(cp.norm(U, 2, axis=0)),
    lambda U: cp.max(cp.norm(U, 1, axis=1)),
    lambda U: cp.sum(cp.norm(U, "inf", axis=1)),
    lambda U: cp.norm(U, "fro") + cp.norm(U, 1),
    lambda U: cp.sum(cp.max(U, axis=1, keepdims=True) - U),
    lambda U: cp.sum(cp.log_sum_exp(U, axis=1)),
    lambda U: cp.max(cp.sum(cp.square(U), axis=1)),
    lambda U: cp.sum_largest(U, 3),
]


def composition(costs, limits, seed):
    """A problem with an optimum. Each cost and limit is a function and its argument."""
    random = np.random.default_rng(seed)
    w, W = cp.Variable(3, nonneg=seed % 3 == 0), cp.Variable((3, 2))
    A, origin = random.normal(size=(5, 3)), {w.id: np.zeros(3), W.id: np.zeros((3, 2))}
    objective = cp.sum_squares(w) / 2 - 3 * A[0] @ w + cp.sum_squares(W - A[2:, 1:])
    objective += sum(random.uniform(0.2, 1) * f(u(w, W, A)) for f, u in costs)
    terms = [f(u(w, W, A)) for f, u in limits]
    constraints = [term <= value_at(term, origin) + 0.3 for term in terms]
    constraints += [[], [cp.SOC(1 + W[0, 0], w)], [w[0] == W[1, 1]], [cp.SOC(w + 1, W, 1)]][
        seed % 4
    ]
    return cp.Problem(
        cp.Maximize(-objective) if seed % 5 == 0 else cp.Minimize(objective), constraints
    )


def random_composition(random):
    def terms(most):
        kinds = [(OF_VECTORS, VECTORS), (OF_VECTORS, VECTORS), (OF_MATRICES, MATRICES)]
        chosen = (kinds[random.integers(3)] for _ in range(random.integers(most + 1)))
        return [[options[random.integers(len(options))] for options in kind] for kind in chosen]

    return composition(terms(3), terms(2), int(random.integers(1000)))


def unit(random, shape=()):
    return 2.0 ** random.uniform(-40, 40, shape)


def in_units(problem, random, factor=1.0, constant=0.0):
    """With a random unit for each entry of each variable and constraint, and another objective."""
    variables = problem.variables()
    scaled = {
        v.id: cp.multiply(unit(random, v.shape), cp.Variable(v.shape, name=v.name()))
        for v in variables
    }
    constraints = []
    for old in problem.constraints + [c for v in variables for c in of_attributes(v)]:
        *both, cone = sides(old)
        units = unit(random, np.broadcast_shapes(*(side.shape for side in both)))
        new = cone.constraint(*(cp.multiply(units, replaced(side, scaled)) for side in both))
        constraints.append(new.set_label(old.label))
    objective = factor * replaced(problem.objective.expr, scaled) + constant
    return cp.Problem(type(problem.objective)(objective), constraints)
