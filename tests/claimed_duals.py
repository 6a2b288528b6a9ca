"""The soft margin's dual as people spell it, with the mistakes that they make, in any units."""

import cvxpy as cp
import numpy as np

from tests.compositions import in_units, unit

SQUARES = {  # ‖Σαᵢyᵢxᵢ‖², from Z = YX
    "squares": lambda a, Z: cp.sum_squares(Z.T @ a),
    "norm": lambda a, Z: cp.norm(Z.T @ a) ** 2,
    "quad_form": lambda a, Z: cp.quad_form(a, Z @ Z.T),
    "psd_wrap": lambda a, Z: cp.quad_form(a, cp.psd_wrap(Z @ Z.T)),
    "product": lambda a, Z: (a @ Z) @ (Z.T @ a),
    "outer": lambda a, Z: cp.sum(cp.multiply(Z @ Z.T, cp.outer(a, a))),
    "loop": lambda a, Z: sum(
        a[i] * a[j] * (Z[i] @ Z[j]) for i in range(len(Z)) for j in range(len(Z))
    ),
}
SPELLINGS = list(SQUARES)
MUTATIONS = ["no half", "plus", "half 1% off", "no cap", "one cap", "cap 1% off", "no equation"]


def claimed(X, y, C, spelling="squares", mutation=None, units=1.0):
    alpha = cp.multiply(units, cp.Variable(len(y)))
    half = {"no half": 1, "plus": -0.5, "half 1% off": 0.505}.get(mutation, 0.5)
    caps = {"no cap": np.inf, "one cap": np.where(y > 0, C, np.inf), "cap 1% off": 0.99 * C}
    constraints = [alpha >= 0, alpha <= caps.get(mutation, C)]
    constraints += [y @ alpha == 0] * (mutation != "no equation")
    value = cp.sum(alpha) - half * SQUARES[spelling](alpha, y[:, None] * X)
    return cp.Problem(cp.Maximize(value), constraints)


def typed(X, y, C):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(len(y), name="xi", nonneg=True)
    cost = 0.5 * cp.norm(w) ** 2 + C * cp.sum(xi)
    return cp.Problem(cp.Minimize(cost), [cp.multiply(y, X @ w + b) + xi >= 1])


def overlapping(scale, random, apart=0.5):
    y = np.append([-1.0, 1.0], random.choice([-1.0, 1.0], random.integers(2, 7)))
    return scale * (random.normal(size=(len(y), 2)) + apart * y[:, None] + 1), y


def in_random_units(spelling, mutation, seed):
    """A primal and a dual, with units for the data, the variables, the constraints and the cost."""
    random = np.random.default_rng(seed)
    scale, factor = unit(random), unit(random)
    constant = factor / scale**2 * random.choice([0, 1e6])

    def primal(X, y, C):
        problem = typed(scale * X, y, C / scale**2)
        return in_units(problem, np.random.default_rng(seed), factor, constant)

    def dual(X, y, C):
        units = unit(np.random.default_rng(seed), len(y))
        problem = claimed(scale * X, y, C / scale**2, spelling, mutation, units)
        objective = cp.Maximize(factor * problem.objective.expr + constant)
        return cp.Problem(objective, problem.constraints)

    return primal, dual
