"""Formulations that can be built with svmqp's terms or, independently, in plain CVXPY."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

import svmqp
from svmqp.duality.quadratics import with_squares


@dataclass
class Data:
    X: np.ndarray
    y: np.ndarray
    z: np.ndarray  # a protected attribute
    t: np.ndarray  # targets
    Z: np.ndarray  # points that are no training rows
    new: np.ndarray  # points that are in no term

    @classmethod
    def of(cls, rows, features=3, seed=0):
        random = np.random.default_rng(seed)
        y = np.resize([1.0, -1, 1, -1, -1], rows)
        X = (random.normal(size=(rows, features)) + y[:, None] / 2) * np.resize([1, -1], features)
        z = 1.0 * (X[:, 0] + random.normal(size=rows) > 0)
        t = np.sin(2 * X[:, 0]) + X[:, 1] / 2 + random.normal(size=rows) / 4
        return cls(X, y, z, t, *random.normal(size=(2, 5, features)))


class Factored:
    """A function as a student would write it: on a factor of the Gram matrix of every point."""

    def __init__(self, kernel, data, intercept=True, name="f"):
        self.points = np.vstack([data.X, data.Z, data.new])
        self.features = self.points
        if kernel is not None:
            values, vectors = np.linalg.eigh(kernel(self.points))
            kept = values > 1e-13 * values[-1]
            self.features = vectors[:, kept] * np.sqrt(values[kept])
        self.w, self.b = cp.Variable(self.features.shape[1]), cp.Variable() if intercept else 0
        self.norm = cp.norm2(self.w)

    def __call__(self, points):
        rows = (points[:, None] == self.points).all(axis=2).argmax(axis=1)
        return self.features[rows] @ self.w + self.b


def ours(name, data, kernel=None):
    f, objective, constraints = ALL[name](lambda **how: svmqp.Function(kernel, **how), data)
    return svmqp.minimize(objective, predictor=f, **constraints)


def by_cvxpy(name, data, kernel=None):
    """The optimal value, f at the new points, and the multipliers by name."""
    f, objective, constraints = ALL[name](lambda **how: Factored(kernel, data, **how), data)
    problem = cp.Problem(cp.Minimize(with_squares(objective)), [*constraints.values()])
    value = problem.solve(solver="CLARABEL")
    return value, f(data.new).value, {key: c.dual_value for key, c in constraints.items()}


def margins(f, data):
    return cp.multiply(data.y, f(data.X))


def svm(f, data):
    return f.norm**2 / 2 + cp.sum(cp.pos(1 - margins(f, data)))


def covariance(f, data):
    return (data.z - data.z.mean()) @ f(data.X) / len(data.z)


def with_loss(loss, **how):
    def formulation(F, data):
        f = F(**how)
        return f, loss(f, data) + f.norm**2 / 2, {}

    return formulation


def with_constraint(constraint):
    def formulation(F, data):
        f = F()
        return f, svm(f, data), {"eta": constraint(f, data)}

    return formulation


def slacks(F, data):
    f, xi = F(), cp.Variable(len(data.y), name="xi")
    constraints = {"alpha": margins(f, data) >= 1 - xi, "mu": xi >= 0, "eta": xi <= 1.9}
    return f, f.norm**2 / 2 + (1 + data.z) @ xi, constraints


def two_residuals(F, data):
    f, (over, under) = F(), (cp.Variable(len(data.t), nonneg=True) for _ in range(2))
    loss = cp.sum(0.83 * over + 0.17 * under)
    return f, f.norm**2 / 2 + loss, {"alpha": data.t - f(data.X) == over - under}


def nu_with_points(F, data):
    f, rho = F(), cp.Variable(name="rho")
    loss = cp.mean(cp.pos(rho - margins(f, data)))
    return f, f.norm**2 / 2 - 0.79 * rho + loss, {"eta": f(data.Z[:1]) >= rho + 0.1}


def svm_plus(F, data):
    f, g = F(), F(name="g")
    xi, objective = g(data.X[::-1]), f.norm**2 / 2 + g.norm**2
    return f, objective + cp.sum(xi), {"alpha": margins(f, data) >= 1 - xi, "mu": xi >= 0}


def two_quantiles(F, data):
    f, g = F(), F(name="g")
    low, high = data.t - f(data.X), data.t - g(data.X)
    loss = cp.sum(cp.maximum(0.41 * low, -0.59 * low) + cp.maximum(0.57 * high, -0.43 * high))
    return f, f.norm**2 + g.norm**2 + loss, {"eta": g(data.Z) >= f(data.Z) + 0.5}


def neyman_pearson(F, data):
    f = F()
    misses, alarms = cp.pos(1 - f(data.X[data.y > 0])), cp.pos(1 + f(data.X[data.y < 0]))
    return f, f.norm**2 / 2 + cp.sum(misses), {"eta": cp.mean(alarms) <= 0.1}


def robust(F, data):
    f = F()
    return f, f.norm**2 / 2 + cp.sum(cp.pos(1 - margins(f, data) + 0.1 * f.norm)), {}


def sum_of_norms(F, data):
    f, g = F(), F(name="g", intercept=False)
    return f, f.norm + 1.5 * g.norm + cp.sum_squares(data.t - f(data.X) - g(data.X[::-1])), {}


QUADRATIC = {
    "hinge": with_loss(lambda f, d: cp.sum(cp.pos(1 - margins(f, d)))),
    "no intercept": with_loss(lambda f, d: cp.sum(cp.neg(margins(f, d) - 1)), intercept=False),
    "by class": with_loss(
        lambda f, d: (
            cp.sum(cp.pos(1 - f(d.X[d.y > 0]))) - 2.3 * cp.sum(cp.minimum(-1 - f(d.X[d.y < 0]), 0))
        )
    ),
    "pinball": with_loss(lambda f, d: cp.sum(cp.maximum(u := 1 - margins(f, d), -0.3 * u))),
    "reject option": with_loss(
        lambda f, d: cp.sum(cp.maximum(1 - 3 * (u := margins(f, d)), 0, 1 - u))
    ),
    "largest losses": with_loss(lambda f, d: cp.sum_largest(1 - margins(f, d), 0.71 * len(d.y))),
    "tube": with_loss(lambda f, d: cp.sum(cp.pos(cp.abs(d.t - f(d.X)) - 0.1))),
    "tube of no height": with_loss(
        lambda f, d: cp.sum(cp.pos(cp.abs(d.t - f(d.X)))), intercept=False
    ),
    "squared hinge": with_loss(lambda f, d: cp.sum_squares(cp.pos(1 - margins(f, d)))),
    "least squares": with_loss(lambda f, d: cp.norm2(d.t - f(d.X)) ** 2),
    "huber": with_loss(lambda f, d: cp.sum(cp.huber(d.t - f(d.X), 0.3))),
    "huberised hinge": with_loss(lambda f, d: cp.sum(cp.huber(cp.pos(1 - margins(f, d)), 0.5))),
    "margin distribution": with_loss(
        lambda f, d: svm(f, d) + cp.sum_squares((u := margins(f, d)) - cp.mean(u)) - cp.mean(u)
    ),
    "universum": with_loss(lambda f, d: svm(f, d) + 3 * cp.norm1(f(d.Z))),
    "smooth at other points": with_loss(
        lambda f, d: svm(f, d) + cp.quad_form(f(d.Z), np.eye(5) + 1)
    ),
    "b is 0": with_constraint(lambda f, d: f.b == 0),
    "b is large": with_constraint(lambda f, d: f.b >= 1),
    "fair": with_constraint(lambda f, d: cp.abs(covariance(f, d)) <= 0.05),
    "equal means": with_constraint(
        lambda f, d: cp.mean(f(d.X)[d.z > 0]) == cp.mean(f(d.X)[d.z == 0])
    ),
    "at other points": with_constraint(lambda f, d: f(d.Z) >= 1),
    "through other points": with_constraint(lambda f, d: f(d.Z[:2]) == [0.5, -2]),
    "rising": with_constraint(lambda f, d: cp.diff(f(d.Z[:3])) >= 0.5),
    "bounded scores": with_constraint(lambda f, d: cp.norm_inf(f(d.X)) <= 1.2),
    "slacks": slacks,
    "two residuals": two_residuals,
    "nu with points": nu_with_points,
    "svm plus": svm_plus,
    "two quantiles": two_quantiles,
}
OTHERS = {
    "neyman-pearson": neyman_pearson,
    "ball": with_constraint(lambda f, d: 2 * f.norm <= 1.5),
    "squared ball": with_constraint(lambda f, d: f.norm**2 <= 0.5),
    "robust": robust,
    "logistic": with_loss(lambda f, d: cp.sum(cp.logistic(-margins(f, d)))),
    "sum of norms": sum_of_norms,
}
ALL = QUADRATIC | OTHERS
