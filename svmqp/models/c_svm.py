"""The soft-margin SVM, its hard-margin limit, and the squared hinge."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import is_dask
from svmqp.box import Box, Space, losses
from svmqp.certify import kkt
from svmqp.data import validate
from svmqp.errors import InputError
from svmqp.kernels.functions import KernelLike, Linear, as_kernel
from svmqp.models.classifier import Classifier
from svmqp.models.distributed import DistributedSVM
from svmqp.models.following import takes_parameters
from svmqp.models.model import Model
from svmqp.models.multiclass import for_every_class
from svmqp.models.preset import Preset, labelled

SOFT_MARGIN = {
    kkt.MARGIN: "yᵢf(xᵢ) ≥ 1 − ξᵢ",
    kkt.SLACK: "ξᵢ ≥ 0",
    kkt.ALPHA: "αᵢ ≥ 0",
    kkt.MU: "μᵢ ≥ 0, so αᵢ ≤ C",
    kkt.STATIONARY_W: "w = Σαᵢyᵢxᵢ",
    kkt.STATIONARY_B: "Σαᵢyᵢ = 0",
    kkt.STATIONARY_XI: "C − αᵢ − μᵢ = 0",
    kkt.ALPHA_SLACKNESS: "αᵢ(yᵢf(xᵢ) − 1 + ξᵢ) = 0",
    kkt.MU_SLACKNESS: "μᵢξᵢ = 0",
}
OF_MU = (kkt.SLACK, kkt.MU, kkt.STATIONARY_XI, kkt.MU_SLACKNESS)
WITHOUT_MU = {name: formula for name, formula in SOFT_MARGIN.items() if name not in OF_MU}


@takes_parameters
def c_svm(
    X: Any,
    y: Any,
    C: float = 1.0,
    *,
    kernel: KernelLike = None,
    weights: Any = None,
    loss: str = "hinge",
    multiclass: str = "ovo",
    indefinite: str = "refuse",
) -> Model:
    """Build the soft-margin SVM: minimise ½‖w‖² + C Σξᵢ subject to yᵢf(xᵢ) ≥ 1 − ξᵢ, ξᵢ ≥ 0.

    Parameters
    ----------
    X : array_like, data frame, sparse matrix or Dask array
        One row for each example. A flat list is one feature.
    y : array_like
        Each row's label, of any type. Of two labels, the later in sorted order is +1.
    C : float
        The cost of a unit of slack. With `inf` there is no slack, which is the hard margin. Like
        any preset's C, ν or ε, it may be a cvxpy.Parameter.
    kernel : Kernel, str or callable, optional
        One of `svmqp.kernels`, its name, or a function of two points or of two matrices of rows.
    weights : array_like, optional
        What each row's C is multiplied by, so that a weight of 2 is a repeated row.
    loss : {"hinge", "squared_hinge"}
        Whether the objective has Σξᵢ or Σξᵢ².
    multiclass : {"ovo", "ovr"}
        With more than two classes, one model for each pair or for each class against the rest.
    indefinite : {"refuse", "clip"}
        Whether a Gram matrix with negative eigenvalues is an error, or has them set to 0.

    Returns
    -------
    Model
        The problem, not yet solved.

    Examples
    --------
    >>> import svmqp
    >>> s = svmqp.solve(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C=1))
    >>> s.w.round(6), round(s.b, 6)
    (array([0.5, 0.5]), -2.0)
    """
    wanted = "a number above 0, or inf for the hard margin"
    hard = validate.number("C", C, lambda C: C > 0, wanted) == np.inf
    kind = LOSSES[validate.choice("loss", loss, LOSSES)]
    if is_dask(X):
        if hard or kind is not CSVM or not isinstance(as_kernel(kernel, np.zeros((1, 1))), Linear):
            raise InputError("On Dask arrays c_svm needs the hinge loss, a finite C and no kernel.")
        return DistributedSVM.of(X, y, weights, float(C))
    template = (HardMargin if hard else kind).on(X, y, weights, kernel, indefinite, C)
    return for_every_class(template, multiclass)


@dataclass(frozen=True, eq=False, repr=False)
class CSVM(Classifier):
    C: float

    title = "soft-margin SVM"
    formulas = SOFT_MARGIN
    has_rational_optimum = True

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖² + C Σξᵢ  subject to  yᵢ(w·xᵢ + b) ≥ 1 − ξᵢ,  ξᵢ ≥ 0."""
        f, xi, C = self.f, self.xi, self._C(self.C)
        return cp.Problem(
            cp.Minimize(f.norm**2 / 2 + cp.sum(cp.multiply(C, xi))),
            labelled(alpha=self.margins >= 1 - xi, mu=xi >= 0),
        )

    @cached_property
    def dual(self) -> cp.Problem:
        """max Σαᵢ − ½‖Σαᵢyᵢxᵢ‖²  subject to  Σαᵢyᵢ = 0,  0 ≤ αᵢ ≤ C."""
        alpha, y, C = self.alpha, self._y, self._C(self.C)
        return cp.Problem(
            cp.Maximize(cp.sum(alpha) - cp.sum_squares(self._w_of_alpha) / 2),
            [y @ alpha == 0, alpha >= 0, alpha <= C],
        )

    def as_box(self, space: Space) -> Box:
        return Box(space, self.y, self.y, losses.Hinge(self._penalties(self.C)))

    def rebuilt(self, **changes: Any) -> Preset:
        """The hard margin is this model at C = ∞, and the soft margin is that one at a finite C."""
        fields = dict[str, Any](data=self.data, embedding=self.embedding, C=self.C) | changes
        soft = CSVM if type(self) is HardMargin else type(self)
        return (HardMargin if np.isscalar(fields["C"]) and fields["C"] == np.inf else soft)(
            **fields
        )


class HardMargin(CSVM):
    title = "hard-margin SVM"
    formulas = WITHOUT_MU | {kkt.MARGIN: "yᵢf(xᵢ) ≥ 1", kkt.ALPHA_SLACKNESS: "αᵢ(yᵢf(xᵢ) − 1) = 0"}

    @cached_property
    def xi(self) -> cp.Expression:
        return cp.Constant(np.zeros(len(self.data)), name="xi")

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖²  subject to  yᵢ(w·xᵢ + b) ≥ 1."""
        counted = self.data.weights > 0
        margins = self.margins if counted.all() else self.margins[counted]
        return cp.Problem(cp.Minimize(self.f.norm**2 / 2), labelled(alpha=margins >= 1))

    @cached_property
    def dual(self) -> cp.Problem:
        """max Σαᵢ − ½‖Σαᵢyᵢxᵢ‖²  subject to  Σαᵢyᵢ = 0,  αᵢ ≥ 0."""
        alpha, y = self.alpha, self._y
        return cp.Problem(
            cp.Maximize(cp.sum(alpha) - cp.sum_squares(self._w_of_alpha) / 2),
            [y @ alpha == 0, alpha >= 0, *_without_weightless_rows(self)],
        )


class SquaredHinge(CSVM):
    title = "squared-hinge SVM"
    formulas = WITHOUT_MU | {kkt.STATIONARY_XI: "2Cξᵢ = αᵢ"}
    has_rational_optimum = False

    @cached_property
    def statement(self) -> cp.Problem:
        """min ½‖w‖² + C Σξᵢ²  subject to  yᵢ(w·xᵢ + b) ≥ 1 − ξᵢ.  ξᵢ ≥ 0 follows unasked."""
        f, xi, C = self.f, self.xi, self._C(self.C)
        return cp.Problem(
            cp.Minimize(f.norm**2 / 2 + cp.sum(cp.multiply(C, cp.square(xi)))),
            labelled(alpha=self.margins >= 1 - xi),
        )

    @cached_property
    def dual(self) -> cp.Problem:
        """max Σαᵢ − ½‖Σαᵢyᵢxᵢ‖² − Σαᵢ²/(4C)  subject to  Σαᵢyᵢ = 0,  αᵢ ≥ 0."""
        alpha, y, C = self.alpha, self._y, self._penalties(self.C)
        ridge = cp.sum(cp.square(alpha) / (4 * np.where(C > 0, C, 1)))
        return cp.Problem(
            cp.Maximize(cp.sum(alpha) - cp.sum_squares(self._w_of_alpha) / 2 - ridge),
            [y @ alpha == 0, alpha >= 0, *_without_weightless_rows(self)],
        )

    def as_box(self, space: Space) -> Box:
        return Box(space, self.y, self.y, losses.SquaredHinge(self._penalties(self.C)))


LOSSES = {"hinge": CSVM, "squared_hinge": SquaredHinge}


def _without_weightless_rows(model: CSVM) -> list[cp.Constraint]:
    weightless = model.data.weights == 0
    return [model.alpha[weightless] == 0] if weightless.any() else []
