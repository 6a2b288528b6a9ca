"""Time variants beside the plain fit, beside ReHLine, and beside CVXPY with Clarabel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import cvxpy as cp
import numpy as np

import svmqp
from benchmarks.timing import print_table, ratio, seconds, timed
from svmqp.kernels import RBF

FEATURES = 20
BOUND, TAU, RADIUS = 0.05, 0.5, 0.8
L1_PER_ROW = 0.02  # so that the penalty keeps its share of the objective at any size
PIECEWISE_LINEAR = ("w ≥ 0", "L1 penalty", "fairness", "no intercept", "pinball")
IN_W = PIECEWISE_LINEAR[:2]  # which mean nothing under the RBF kernel
CONES = ("ball and w ≥ 0", "robust")


@dataclass
class Task:
    name: str
    kernel: str
    rows: int

    def __post_init__(self) -> None:
        random = np.random.default_rng(0)
        self.y = np.sign(random.normal(size=self.rows))
        self.X = random.normal(size=(self.rows, FEATURES)) + self.y[:, None] / 4
        self.X *= np.resize([1, 1, -1], FEATURES)
        group = self.X[:, 0] + random.normal(size=self.rows) > 0
        self.z = (group - group.mean()) / self.rows
        self.function = RBF(gamma=1 / FEATURES) if self.kernel == "RBF" else None

    def written(self, scores: Any, norm: Any, w: Callable[[], Any]) -> tuple[Any, list]:
        """The objective and the constraints, for our terms and for CVXPY's alike."""
        u = 1 - cp.multiply(self.y, scores)
        u = u + 0.1 * norm if self.name == "robust" else u
        loss = cp.sum(cp.maximum(u, -TAU * u) if self.name == "pinball" else cp.pos(u))
        loss += L1_PER_ROW * self.rows * cp.norm1(w()) if self.name == "L1 penalty" else 0
        constraints = [w() >= 0] if "w ≥ 0" in self.name else []
        constraints += [cp.abs(self.z @ scores) <= BOUND] if self.name == "fairness" else []
        return loss, constraints + [norm <= RADIUS] * ("ball" in self.name.split())

    def plain(self) -> svmqp.Solution:
        return svmqp.solve(svmqp.c_svm(self.X, self.y, kernel=self.function))

    def ours(self) -> svmqp.Solution:
        f = svmqp.Function(self.function, intercept=self.name != "no intercept")
        loss, constraints = self.written(f(self.X), f.norm, lambda: f.w)
        return svmqp.solve(svmqp.minimize(f.norm**2 / 2 + loss, *constraints))

    def by_clarabel(self) -> float:
        features = self.X
        if self.function is not None:
            features = np.linalg.cholesky(self.function(self.X) + 1e-10 * np.eye(self.rows))
        w = cp.Variable(features.shape[1])
        b = 0 if self.name == "no intercept" else cp.Variable()
        loss, constraints = self.written(features @ w + b, cp.norm2(w), lambda: w)
        problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss), constraints)
        return problem.solve(solver="CLARABEL")

    def by_rehline(self) -> np.ndarray:
        """It has no free intercept, so b is the weight of a column of ones, and is penalised."""
        from rehline import ReHLine

        has_b = self.name != "no intercept"
        X = np.column_stack([self.X, np.ones(self.rows)]) if has_b else self.X
        U, V, units = -self.y[None], np.ones((1, self.rows)), np.eye(FEATURES, X.shape[1])
        more: dict[str, np.ndarray] = {}
        if self.name == "pinball":
            U, V = np.vstack([U, -TAU * U]), np.vstack([V, -TAU * V])
        elif self.name == "L1 penalty":  # λ|wⱼ| is two hinges, on a row of the identity
            slopes = L1_PER_ROW * self.rows * np.outer([1, -1], np.ones(FEATURES))
            X, U = np.vstack([X, units]), np.hstack([np.vstack([U, 0 * U]), slopes])
            V = np.hstack([np.vstack([V, 0 * V]), 0 * slopes])
        elif self.name == "w ≥ 0":
            more = {"A": units, "b": np.zeros(FEATURES)}
        elif self.name == "fairness":
            more = {"A": np.outer([1, -1], self.z @ X), "b": np.full(2, BOUND)}
        weights = ReHLine(U=U, V=V, **more).fit(X).coef_
        return weights if has_b else np.append(weights, 0)

    def cost(self, answer: Any) -> float:
        """A peer's objective, whether or not its answer meets the constraints."""
        if np.isscalar(answer):
            return answer
        w, b = answer[:-1], answer[-1]
        loss = self.written(cp.Constant(self.X @ w + b), np.linalg.norm(w), lambda: w)[0]
        return w @ w / 2 + loss.value

    def peers(self) -> dict[str, Callable | None]:
        takes = self.kernel == "linear" and self.name not in CONES
        return {
            "ReHLine": self.by_rehline if takes and find_spec("rehline") else None,
            "Clarabel": self.by_clarabel,
        }


def _rows(only: str) -> Iterator[list[str]]:
    sizes = [(name, "linear", 10_000) for name in PIECEWISE_LINEAR]
    sizes += [(name, "RBF", 1000) for name in PIECEWISE_LINEAR[len(IN_W) :]]
    for name, kernel, rows in sizes + [(name, "linear", 30_000) for name in CONES]:
        if only not in (words := f"{name}, {kernel}, {rows:,} rows"):
            continue
        task = Task(name, kernel, rows)
        task.ours()  # any compiling happens here
        ours, s = timed(task.ours)
        cells = [words, seconds(ours), seconds(timed(task.plain)[0])]
        for job in task.peers().values():
            theirs, answer = timed(job) if job else (0, None)
            excess = theirs and task.cost(answer) / s.certificate.p - 1
            cells.append(f"{ratio(theirs / ours)}, {excess:.0e}" if theirs else "")
        yield cells


def report(only: str) -> None:
    print_table(["Variant", "svmqp", "Plain fit", "ReHLine", "CVXPY + Clarabel"], _rows(only))
