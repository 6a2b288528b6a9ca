"""The ν-SVM: at most a share ν of the rows violate the margin, and at least ν support it."""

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
from svmqp.errors import InputError
from svmqp.kernels.functions import KernelLike
from svmqp.models.c_svm import SOFT_MARGIN
from svmqp.models.classifier import Classifier
from svmqp.models.following import takes_parameters
from svmqp.models.model import Model
from svmqp.models.multiclass import for_every_class
from svmqp.models.preset import labelled, named

ROUNDED_SHARE = 1e-15  # so that ν = 0.2 is feasible with a tenth of the rows in one class


@takes_parameters
def nu_svm(
    X: Any,
    y: Any,
    nu: float = 0.5,
    *,
    kernel: KernelLike = None,
    weights: Any = None,
    multiclass: str = "ovo",
    indefinite: str = "refuse",
) -> Model:
    """Build the ν-SVM: minimise ½‖w‖² − νρ + Σξᵢ/n subject to yᵢf(xᵢ) ≥ ρ − ξᵢ, ξᵢ ≥ 0.

    Parameters
    ----------
    X : array_like, data frame or sparse matrix
        One row for each example. A flat list is one feature.
    y : array_like
        Each row's label, of any type. Of two labels, the later in sorted order is +1.
    nu : float
        Above 0 and at most 1. At most this share of the rows violate the margin, and at least this
        share are support vectors.
    multiclass : {"ovo", "ovr"}
        With more than two classes, one model for each pair or for each class against the rest.
    kernel, weights, indefinite
        As for `c_svm`. With weights, n is their sum.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.solve(svmqp.nu_svm([0, 1, 3, 4], [-1, -1, 1, 1], nu=0.5)).support
    array([1, 2])
    """
    nu = validate.fraction("nu", nu)
    model = for_every_class(NuSVM.on(X, y, weights, kernel, indefinite, nu), multiclass)
    _require_feasible(nu, model.preset.data, multiclass.lower() == "ovr")
    return model


@dataclass(frozen=True, eq=False, repr=False)
class NuSVM(Classifier):
    nu: float

    title = "ν-SVM"
    solves_for_margin = True
    formulas = SOFT_MARGIN | {
        kkt.MARGIN: "yᵢf(xᵢ) ≥ ρ − ξᵢ",
        kkt.MU: "μᵢ ≥ 0, so αᵢ ≤ 1/n",
        kkt.STATIONARY_B: "Σαᵢyᵢ = 0, Σαᵢ = ν",
        kkt.STATIONARY_XI: "1/n − αᵢ − μᵢ = 0",
        kkt.ALPHA_SLACKNESS: "αᵢ(yᵢf(xᵢ) − ρ + ξᵢ) = 0",
    }

    @cached_property
    def rho(self) -> cp.Variable:
        return cp.Variable(name="rho")

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖² − νρ + C Σξᵢ  subject to  yᵢ(w·xᵢ + b) ≥ ρ − ξᵢ,  ξᵢ ≥ 0,  with C = 1/n."""
        f, xi, rho = self.f, self.xi, self.rho
        nu, C = named("nu", self.nu), self._over_n(cp.Constant(1), 1 / self.data.weights.sum())
        return cp.Problem(
            cp.Minimize(f.norm**2 / 2 - nu * rho + cp.sum(cp.multiply(C, xi))),
            labelled(alpha=self.margins >= rho - xi, mu=xi >= 0),
        )

    @cached_property
    def dual(self) -> cp.Problem:
        """max −½‖Σαᵢyᵢxᵢ‖²  subject to  Σαᵢyᵢ = 0,  Σαᵢ = ν,  0 ≤ αᵢ ≤ 1/n."""
        alpha, y, C = self.alpha, self._y, self._C(1 / self.data.weights.sum())
        return cp.Problem(
            cp.Maximize(-cp.sum_squares(self._w_of_alpha) / 2),
            [y @ alpha == 0, cp.sum(alpha) == self.nu, alpha >= 0, alpha <= C],
        )

    def as_box(self, space: Space) -> Box:
        _require_feasible(self.nu, self.data)
        loss = Hinge(1 / self.data.total_weight * self.data.weights)
        return Box(space, self.y, np.zeros(len(self.y)), loss, (self.nu / 2, -self.nu / 2))

    def relative_offsets(self, **width: float) -> Array:
        return validate.shaped("rho", width.get("rho"), ()) * np.array([-1, 1])

    def widths(self, offsets: Array) -> dict[str, float]:
        return {"rho": (offsets[1] - offsets[0]) / 2}


def _require_feasible(nu: float, data: TrainingData, against_rest: bool = False) -> None:
    """The most unequal part sets the lightest class against the heaviest, or against the rest."""
    totals = np.bincount(data.positions, data.weights)
    largest = 2 * totals.min() / (totals.sum() if against_rest else totals.min() + totals.max())
    if nu > largest * (1 + ROUNDED_SHARE):
        shown = np.floor(largest * (1 + ROUNDED_SHARE) * 10**6) / 10**6 or largest
        raise InputError(
            f"nu = {nu:g} is infeasible, because each class must hold a share nu/2 of the rows. "
            f"The largest feasible nu is {shown:g}."
        )
