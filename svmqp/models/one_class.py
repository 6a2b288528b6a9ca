"""The one-class SVM, which separates all but a share ν of the rows from the origin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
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


@takes_parameters
def one_class(
    X: Any,
    nu: float = 0.5,
    *,
    kernel: KernelLike = None,
    weights: Any = None,
    indefinite: str = "refuse",
) -> Model:
    """Build the one-class SVM, which detects novelty with f(x) = w·φ(x) − ρ, so that b = −ρ.

    Parameters
    ----------
    X : array_like, data frame or sparse matrix
        One row for each example. A flat list is one feature.
    nu : float
        Above 0 and at most 1. At most this share of the rows are outliers, and at least this
        share are support vectors.
    kernel, weights, indefinite
        As for `c_svm`.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import svmqp
    >>> s = svmqp.solve(svmqp.one_class([0, 0.1, 0.2, 0.3], nu=0.25, kernel="rbf"))
    >>> s.predict([0.15, 5])
    array([ 1, -1])
    """
    nu = validate.fraction("nu", nu)
    data = TrainingData.unlabelled(X, weights)
    return OneClass(data, Embedding.of(data.X, kernel, indefinite, shiftable=False), nu)


@dataclass(frozen=True, eq=False, repr=False)
class OneClass(Preset):
    nu: float

    title = "one-class SVM"
    formulas = SOFT_MARGIN | {
        kkt.MARGIN: "w·xᵢ ≥ ρ − ξᵢ",
        kkt.MU: "μᵢ ≥ 0, so αᵢ ≤ 1/(νn)",
        kkt.STATIONARY_W: "w = Σαᵢxᵢ",
        kkt.STATIONARY_B: "Σαᵢ = 1",
        kkt.STATIONARY_XI: "1/(νn) − αᵢ − μᵢ = 0",
        kkt.ALPHA_SLACKNESS: "αᵢ(w·xᵢ − ρ + ξᵢ) = 0",
    }

    @property
    def C(self) -> float:
        return 1 / (self.nu * self.data.weights.sum())

    @cached_property
    def rho(self) -> cp.Variable:
        return cp.Variable(name="rho")

    @cached_property
    def b(self) -> cp.Expression:
        return -self.rho

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖² − ρ + C Σξᵢ  subject to  w·xᵢ ≥ ρ − ξᵢ,  ξᵢ ≥ 0,  with C = 1/(νn)."""
        f, xi, rho = self.f, self.xi, self.rho
        C = self._over_n(1 / named("nu", self.nu), self.C)
        return cp.Problem(
            cp.Minimize(f.norm**2 / 2 - rho + cp.sum(cp.multiply(C, xi))),
            labelled(alpha=self._scores(None) >= rho - xi, mu=xi >= 0),
        )

    @cached_property
    def dual(self) -> cp.Problem:
        """max −½‖Σαᵢxᵢ‖²  subject to  Σαᵢ = 1,  0 ≤ αᵢ ≤ 1/(νn)."""
        alpha, X, C = self.alpha, self._X, self._C(self.C)
        return cp.Problem(
            cp.Maximize(-cp.sum_squares(X.T @ alpha) / 2),
            [cp.sum(alpha) == 1, alpha >= 0, alpha <= C],
        )

    def as_box(self, space: Space) -> Box:
        return Box(space, self.y, np.zeros(len(self.y)), Hinge(self._penalties(self.C)), (1,))

    def widths(self, offsets: Array) -> dict[str, float]:
        return {"rho": -float(offsets[0])}

    def roles(self, side: Array, decision: Array) -> Array:
        return novelty_roles(side)


def novelty_roles(side: Array) -> Array:
    return np.array(["inlier", "on boundary", "outlier"])[side + 1]
