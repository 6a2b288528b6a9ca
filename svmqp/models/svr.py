"""Support vector regression, with a given tube (ε-SVR) or one that is solved for (ν-SVR).

Each row has two margins, the tube's top and bottom. So `alpha` and `xi` have two rows: α and ξ for
a target above the tube, then α* and ξ* for one below it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, centre_of
from svmqp.box import Box, Hinge, Space
from svmqp.certify import kkt
from svmqp.data import validate
from svmqp.data.training import TrainingData
from svmqp.functions import Embedding
from svmqp.kernels.functions import KernelLike
from svmqp.models.c_svm import SOFT_MARGIN
from svmqp.models.following import takes_parameters
from svmqp.models.model import Model
from svmqp.models.preset import Preset, labelled, named

TUBE = SOFT_MARGIN | {
    kkt.MARGIN: "−ε − ξᵢ* ≤ tᵢ − f(xᵢ) ≤ ε + ξᵢ",
    kkt.STATIONARY_W: "w = Σ(αᵢ − αᵢ*)xᵢ",
    kkt.STATIONARY_B: "Σ(αᵢ − αᵢ*) = 0",
    kkt.ALPHA_SLACKNESS: "αᵢ(ε + ξᵢ ∓ (tᵢ − f(xᵢ))) = 0",
}


@takes_parameters
def svr(
    X: Any,
    t: Any,
    C: float = 1.0,
    epsilon: float = 0.1,
    *,
    kernel: KernelLike = None,
    weights: Any = None,
    indefinite: str = "refuse",
) -> Model:
    """Build ε-insensitive regression, in which a residual within ±ε costs nothing.

    Parameters
    ----------
    X : array_like, data frame or sparse matrix
        One row for each example. A flat list is one feature.
    t : array_like
        Each row's target.
    C : float
        The cost of a unit of residual outside the tube.
    epsilon : float
        Half the height of the tube.
    kernel, weights, indefinite
        As for `c_svm`.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.solve(svmqp.svr([0, 1, 2], [0, 1, 2], C=10, epsilon=0.1)).w.round(6)
    array([0.9])
    """
    validate.positive("C", C)
    validate.nonnegative("epsilon", epsilon)
    data = TrainingData.for_regression(X, t, weights)
    return EpsilonSVR(data, Embedding.of(data.X, kernel, indefinite), C, epsilon)


@takes_parameters
def nu_svr(
    X: Any,
    t: Any,
    C: float = 1.0,
    nu: float = 0.5,
    *,
    kernel: KernelLike = None,
    weights: Any = None,
    indefinite: str = "refuse",
) -> Model:
    """Build ν-SVR, a regression that solves for the height of its tube.

    Parameters
    ----------
    X : array_like, data frame or sparse matrix
        One row for each example. A flat list is one feature.
    t : array_like
        Each row's target.
    C : float
        The cost of a unit of residual outside the tube.
    nu : float
        Above 0 and at most 1. At most this share of the rows lie outside the tube, and at least
        this share are support vectors.
    kernel, weights, indefinite
        As for `c_svm`. With weights, n is their sum.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.solve(svmqp.nu_svr([0, 0, 1, 1], [0, 1, 1, 2], C=10)).epsilon, 6)
    0.5
    """
    C, nu = validate.positive("C", C), validate.fraction("nu", nu)
    data = TrainingData.for_regression(X, t, weights)
    return NuSVR(data, Embedding.of(data.X, kernel, indefinite), C, nu)


@dataclass(frozen=True, eq=False, repr=False)
class Regressor(Preset):
    C: float

    @cached_property
    def xi(self) -> cp.Expression:
        return cp.vstack([cp.Variable(len(self.y), name=name) for name in ("xi", "xi_star")])

    @cached_property
    def alpha(self) -> cp.Expression:
        return cp.vstack([cp.Variable(len(self.y), name=name) for name in ("alpha", "alpha_star")])

    def _statement(self, epsilon: cp.Expression, tube_cost: cp.Expression = 0) -> cp.Problem:
        f, scores, (xi, xi_star) = self.f, self._scores(self.b), self.xi.variables()
        t, C = cp.Constant(self.data.y, name="t"), self._C(self.C)
        return cp.Problem(
            cp.Minimize(f.norm**2 / 2 + cp.sum(cp.multiply(C, xi + xi_star)) + tube_cost),
            labelled(
                alpha=t - scores <= epsilon + xi,
                alpha_star=scores - t <= epsilon + xi_star,
                mu=xi >= 0,
                mu_star=xi_star >= 0,
            ),
        )

    def _dual_parts(self) -> tuple[cp.Expression, cp.Expression, list[cp.Constraint]]:
        """Σtᵢβᵢ − ½‖Σβᵢxᵢ‖² for β = α − α*, then Σ(αᵢ + αᵢ*), then the shared constraints."""
        alpha, alpha_star = self.alpha.variables()
        X, t, C = self._X, cp.Constant(self.data.y, name="t"), self._C(self.C)
        beta = alpha - alpha_star
        boxes = [alpha >= 0, alpha <= C, alpha_star >= 0, alpha_star <= C]
        fit = t @ beta - cp.sum_squares(X.T @ beta) / 2
        return fit, cp.sum(alpha + alpha_star), [cp.sum(beta) == 0, *boxes]

    def _box(self, space: Space, epsilon: float, totals: tuple[float, ...]) -> Box:
        count, t = len(self.y), self.y - self.target_offset
        sign, row = np.repeat([1.0, -1.0], count), np.tile(np.arange(count), 2)
        loss = Hinge(self._penalties(self.C)[row])
        return Box(space, sign, t[row] - sign * epsilon, loss, totals, row)

    @cached_property
    def target_offset(self) -> float:
        return float(centre_of(self.y[:, None])[0])

    @property
    def alpha_shape(self) -> tuple[int, ...]:
        return (2, len(self.y))

    def read_alpha(self, alpha: Any, name: str = "alpha") -> Array:
        values = validate.floats(name, alpha)
        if name == "alpha" and values.size == len(self.y):  # the differences α − α*
            return np.maximum([values, -values], 0).ravel()
        return super().read_alpha(
            values.reshape(2, -1) if values.size == 2 * len(self.y) else values, name
        )

    def roles(self, side: Array, decision: Array) -> Array:
        return tube_roles(side)


def tube_roles(side: Array) -> Array:
    cases = [side[0] > 0, side[1] > 0, side.max(axis=0) == 0]
    return np.select(cases, ["above tube", "below tube", "on tube"], "inside tube")


@dataclass(frozen=True, eq=False, repr=False)
class EpsilonSVR(Regressor):
    epsilon: float

    title = "ε-SVR"
    formulas = TUBE
    has_rational_optimum = True

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖² + C Σ(ξᵢ + ξᵢ*)  subject to  −ε − ξᵢ* ≤ tᵢ − f(xᵢ) ≤ ε + ξᵢ,  ξ, ξ* ≥ 0."""
        return self._statement(named("epsilon", self.epsilon))

    @cached_property
    def dual(self) -> cp.Problem:
        """max Σtᵢβᵢ − ½‖Σβᵢxᵢ‖² − ε Σ(αᵢ + αᵢ*)  subject to  Σβᵢ = 0,  0 ≤ α, α* ≤ C."""
        fit, total, constraints = self._dual_parts()
        return cp.Problem(cp.Maximize(fit - float(self.epsilon) * total), constraints)

    def as_box(self, space: Space) -> Box:
        return self._box(space, float(self.epsilon), (0,))


@dataclass(frozen=True, eq=False, repr=False)
class NuSVR(Regressor):
    nu: float

    title = "ν-SVR"
    formulas = TUBE | {kkt.STATIONARY_B: "Σαᵢ = Σαᵢ* = Cνn/2"}

    @cached_property
    def epsilon(self) -> cp.Variable:
        return cp.Variable(name="epsilon")

    @property
    def tube_penalty(self) -> float:
        """Cνn, the cost of widening the tube."""
        return self.C * self.nu * self.data.weights.sum()

    @cached_property
    def statement(self) -> cp.Problem:
        """The ε-SVR's primal plus Cνn·ε, with ε as a variable."""
        C, nu, n = named("C", self.C), named("nu", self.nu), named("n", len(self.y))
        cost = C * nu * n if self._is_unweighted else named("B", self.tube_penalty)
        return self._statement(self.epsilon, cost * self.epsilon)

    @cached_property
    def dual(self) -> cp.Problem:
        """max Σtᵢβᵢ − ½‖Σβᵢxᵢ‖²  subject to  Σβᵢ = 0,  Σ(αᵢ + αᵢ*) = Cνn,  0 ≤ α, α* ≤ C."""
        fit, total, constraints = self._dual_parts()
        return cp.Problem(cp.Maximize(fit), [*constraints, total == self.tube_penalty])

    def as_box(self, space: Space) -> Box:
        return self._box(space, 0, (self.tube_penalty / 2, -self.tube_penalty / 2))

    def relative_offsets(self, **width: float) -> Array:
        return validate.shaped("epsilon", width.get("epsilon"), ()) * np.array([1, -1])

    def widths(self, offsets: Array) -> dict[str, float]:
        return {"epsilon": float(offsets[0] - offsets[1]) / 2}
