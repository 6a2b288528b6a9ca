"""Logistic regression, whose dual is an entropy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.special import xlogy

from svmqp.arrays import Array
from svmqp.box import Box, Space, losses
from svmqp.certify import kkt
from svmqp.data import validate
from svmqp.kernels.functions import KernelLike
from svmqp.models.c_svm import SOFT_MARGIN
from svmqp.models.classifier import Classifier, classifier_roles
from svmqp.models.following import takes_parameters
from svmqp.models.model import Model
from svmqp.models.multiclass import for_every_class
from svmqp.models.preset import labelled


@takes_parameters
def logistic(
    X: Any,
    y: Any,
    C: float = 1.0,
    *,
    kernel: KernelLike = None,
    weights: Any = None,
    multiclass: str = "ovr",
    indefinite: str = "refuse",
) -> Model:
    """Build regularised logistic regression, whose solution has `predict_proba`.

    Parameters
    ----------
    X : array_like, data frame or sparse matrix
        One row for each example. A flat list is one feature.
    y : array_like
        Each row's label, of any type. Of two labels, the later in sorted order is +1.
    C : float
        The cost of a unit of loss.
    multiclass : {"ovo", "ovr"}
        With more than two classes, one model for each pair or for each class against the rest.
    kernel, weights, indefinite
        As for `c_svm`.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.solve(svmqp.logistic([-1, 1], ["no", "yes"])).predict_proba([[0], [3]]).round(2)
    array([[0.5 , 0.5 ],
           [0.12, 0.88]])
    """
    template = Logistic.on(X, y, weights, kernel, indefinite, validate.positive("C", C))
    return for_every_class(template, multiclass)


@dataclass(frozen=True, eq=False, repr=False)
class Logistic(Classifier):
    C: float

    title = "logistic regression"
    has_probabilities = True
    formulas = {
        name: SOFT_MARGIN[name] for name in (kkt.ALPHA, kkt.STATIONARY_W, kkt.STATIONARY_B)
    } | {
        kkt.MARGIN: "yᵢf(xᵢ) ≥ −ξᵢ",
        kkt.MU: "αᵢ ≤ C",
        kkt.STATIONARY_XI: "αᵢ = C/(1 + exp(−ξᵢ))",
        kkt.ALPHA_SLACKNESS: "αᵢ(yᵢf(xᵢ) + ξᵢ) = 0",
    }

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖² + C Σ log(1 + exp ξᵢ)  subject to  yᵢ(w·xᵢ + b) ≥ −ξᵢ."""
        f, xi, C = self.f, self.xi, self._C(self.C)
        return cp.Problem(
            cp.Minimize(f.norm**2 / 2 + cp.sum(cp.multiply(C, cp.logistic(xi)))),
            labelled(alpha=self.margins >= -xi),
        )

    @cached_property
    def dual(self) -> cp.Problem:
        """max C Σ H(αᵢ/C) − ½‖Σαᵢyᵢxᵢ‖²  subject to  Σαᵢyᵢ = 0,  0 ≤ αᵢ ≤ C.

        H(p) = −p log p − (1 − p) log(1 − p) is the entropy of a coin.
        """
        alpha, y, C = self.alpha, self._y, self._C(self.C)
        terms = cp.entr(alpha) + cp.entr(C - alpha) + xlogy(C.value, C.value)
        counted = self.data.weights > 0
        entropy = cp.sum(terms if counted.all() else terms[counted])
        return cp.Problem(
            cp.Maximize(entropy - cp.sum_squares(self._w_of_alpha) / 2),
            [y @ alpha == 0, alpha >= 0, alpha <= C],
        )

    def as_box(self, space: Space) -> Box:
        return Box(space, self.y, np.zeros(len(self.y)), losses.Logistic(self._penalties(self.C)))

    def roles(self, side: Array, decision: Array) -> Array:
        return classifier_roles(None, decision, self.y)
