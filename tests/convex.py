"""Small convex problems, one for each kind of atom, cone and spelling."""

import cvxpy as cp
import numpy as np

random = np.random.default_rng(3)


def named(name, value):
    return cp.Constant(np.asarray(value, float), name=name)


def definite(size):
    root = random.normal(size=(size, size))
    return root @ root.T + np.eye(size)


A, c = named("A", random.normal(size=(5, 3))), named("c", [1, -2, 0.5])
b, a = named("b", random.uniform(1, 2, 5)), named("a", [0.3, 0.8, 1.4])
P, Q, M = named("P", definite(3)), named("Q", definite(3)), named("M", random.normal(size=(3, 2)))
x, t = cp.Variable(3, name="x"), cp.Variable(name="t")
S, W = cp.Variable((3, 3), symmetric=True, name="S"), cp.Variable((3, 2), name="W")
near, polytope, simplex = cp.sum_squares(x - a), A @ x <= b, cp.sum(x) == 1
rows, signs = random.normal(size=(8, 3)), np.array([1.0, -1] * 4)
xi = cp.Variable(8, name="xi")


def least(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), [*constraints])


def most(objective, *constraints):
    return cp.Problem(cp.Maximize(objective), [*constraints])


WITH_RECORDS = {
    "LP": least(c @ x, x >= 0, simplex),
    "QP": least(cp.quad_form(x, P) / 2 + 9 * c @ x, polytope),
    "singular QP": least(cp.quad_form(x, np.ones((3, 3))) + c @ x, cp.abs(x) <= 1),
    "QCQP": least(cp.quad_form(x, P) + 9 * c @ x, cp.quad_form(x, Q) <= 1, cp.sum_squares(x) <= 1),
    "two balls": least(cp.sum_squares(x), near <= 1, cp.sum_squares(x - c) <= 9),
    "lasso": least(cp.sum_squares(A @ x - b) / 2 + 0.3 * cp.norm1(x)),
    "game": least(cp.max(A @ x), x >= 0, simplex),
    "by entries": least(x[0] ** 2 + 2 * x[1] ** 2 + x[2], x[0] + x[1] >= 1, x[2] >= x[0] / 3),
    "product": least(t**2 + 1, (t - 2) * (t - 4) <= 0),
    "own square": least(x @ x + x[0] * x[1] + c @ x),
    "entropy": most(cp.sum(cp.entr(x)), c @ x <= -0.5, simplex),
    "entropy bound": least(c @ x, cp.sum(cp.entr(x)) >= 0.8, simplex),
    "water": most(cp.sum(cp.log(a + x)), x >= 0, simplex),
    "centre": least(near - cp.sum(cp.log(b - A @ x))),
    "log bound": least(near, cp.log(x) >= 0.1),
    "log1p": most(cp.sum(cp.log1p(x)) - near),
    "divergence": least(cp.sum(cp.kl_div(x, a)), simplex),
    "two-sided divergence": least(cp.sum(cp.rel_entr(x, t + a)) + t**2, simplex),
    "log-sum-exp": least(cp.log_sum_exp(A @ x + b) + near, cp.log_sum_exp(x) <= 1),
    "sqrt": most(a @ cp.sqrt(x), simplex),
    "sqrt bound": least(a @ x, cp.sum(cp.sqrt(x)) >= 1),
    "root": most(cp.sum(x**0.25), a @ x <= 1),
    "cube": least(cp.sum(x**3) + c @ x),
    "fourth power": least(cp.sum(x**4) + c @ x, simplex),
    "absolute power": least(cp.sum(cp.abs(x) ** 1.5) + c @ x),
    "power bound": least(c @ x, cp.sum(x**4) <= 2),
    "negative power": least(cp.sum(x**-2) + a @ x),
    "negative power bound": least(a @ x, cp.sum(x**-2) <= 1),
    "p-norm": least(cp.pnorm(x, 3) ** 2 / 2 + c @ x, cp.pnorm(x - a, 1.5) <= 3),
    "perspective": least(cp.quad_over_lin(x - a, t) + t, simplex),
    "geo_mean": most(cp.geo_mean(x), a @ x <= 1),
    "weighted geo_mean": most(cp.geo_mean(x, [1, 2, 5]), a @ x <= 1),
    "nuclear": least(cp.sum_squares(W - M) + cp.normNuc(W)),
    "spectral": least(cp.sum_squares(W - M), cp.sigma_max(W) <= 0.5),
    "lambda_max": least(cp.lambda_max(P + cp.diag(x)), cp.sum(x) == 0),
    "ellipsoid": most(cp.log_det(S), *(row @ S @ row <= 1 for row in rows)),
    "covariance": least(cp.trace(P @ S) - cp.log_det(S)),
    "SDP": least(cp.trace((P - Q) @ S), cp.diag(S) == 1, S >> 0),
    "LMI": least(t, t * np.eye(3) >> P),
    "loop": least(
        x[0] ** 2 + x[1] ** 2 + x[2] ** 2 + cp.sum(xi) / 8,
        *(signs[i] * (rows[i] @ x + t) >= 1 - xi[i] for i in range(8)),
        xi >= 0,
    ),
    "costs by class": least(
        cp.sum_squares(x) / 2 + 3 * cp.sum(xi[signs > 0]) + cp.sum(xi[signs < 0]),
        cp.multiply(signs, rows @ x + t) >= 1 - xi,
        xi >= 0,
    ),
    "representer": least(
        cp.quad_form(xi, K := named("K", rows @ rows.T)) / 2
        + cp.sum(cp.pos(1 - cp.multiply(signs, K @ xi + t)))
    ),
    "one number": least(2 * t, t >= 3),
}
IN_CONES = {
    "xexp": least(cp.sum(cp.xexp(cp.abs(x))) - 9 * a @ x + near),
    "dotsort": least(cp.dotsort(x, [2, 1]) + near),
    "harmonic mean": most(cp.harmonic_mean(x), a @ x <= 1),
    "matrix_frac": least(cp.matrix_frac(a, S) + cp.trace(P @ S)),
    "log_det bound": least(cp.trace(P @ S), cp.log_det(S) >= 1),
    "eigenvalues": least(cp.lambda_sum_largest(P + cp.diag(x), 2) + near),
    "exponential cone": least(t + near, cp.ExpCone(x[0], x[1], t)),
    "power cone": least(near - t, cp.PowCone3D(x[0], x[1], t, 0.3)),
    "exact power": least(cp.sum(cp.power(x, np.pi, approx=False)) - a @ x),
    "PSD variable": least(cp.sum_squares(cp.Variable((3, 3), PSD=True) - (P - Q))),
}
GAPS = {
    "quotient": (least(cp.exp(t), cp.quad_over_lin(t, x[0]) <= 0), "p* = 1 and d* = 0"),
    "cone": (least(x[1], cp.norm2(x[:2]) <= x[0], x[1] >= -2), "p* = 0 and d* = -2"),
    "point": (least(3 * t + 1, t**2 <= 0), "p* = 1, and"),
    "touching balls": (
        least(near, cp.sum_squares(x - [1, 0, 0]) <= 1, cp.sum_squares(x + [1, 0, 0]) <= 1),
        "no multiplier was found",
    ),
}
