"""SVR, NuSVR and OneClassSVM: the estimators that solve a single problem."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin, RegressorMixin

from svmqp.arrays import Array, Matrix
from svmqp.errors import InfeasibleError
from svmqp.interop.estimator import CertifiedEstimator
from svmqp.interop.fitted import scale_from_libsvm
from svmqp.kernels.functions import KernelLike
from svmqp.models import Model
from svmqp.models.one_class import one_class
from svmqp.models.svr import nu_svr, svr
from svmqp.results import Solution


class SingleProblem(CertifiedEstimator):
    def _lay_out(self, solution: Solution) -> tuple[Array, Array, Array]:
        support, scale = solution.support, 1 / scale_from_libsvm(solution.model, solution.beta)
        self.n_support_ = np.array([len(support)], dtype=np.int32)
        return support, scale * solution.beta[None, support], np.array([scale])

    @property
    def n_iter_(self) -> int:
        """The steps taken."""
        return int(self._steps[0])


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(RegressorMixin, SingleProblem):
    """scikit-learn's SVR, with a certified fit. It solves `svr`.

    Parameters
    ----------
    C : float
        The cost of a unit of slack. With `inf`, every row must lie in the tube.
    epsilon : float
        Half the height of the tube.
    tol : float
        The relative duality gap to certify.
    indefinite : {"refuse", "clip"}
        Whether a Gram matrix with negative eigenvalues is an error, or has them set to 0.
    kernel, degree, gamma, coef0, cache_size, max_iter, shrinking, verbose
        As in scikit-learn, except that `shrinking` has no effect.

    Attributes
    ----------
    certificates_ : tuple of Certificate
        One for each problem that was solved. The other attributes are scikit-learn's.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.SVR(kernel="linear", C=10).fit([[0], [1], [2]], [0, 1, 2]).coef_.round(6)
    array([[0.9]])
    """

    C: float = 1.0
    epsilon: float = 0.1

    def _model(self, X: Matrix, y: Array, weights: Any, kernel: KernelLike) -> Model:
        is_hard = np.inf == self.C
        C = 1.0 if is_hard else self.C
        model = svr(
            X, y, C, self.epsilon, kernel=kernel, weights=weights, indefinite=self.indefinite
        )
        if not is_hard:
            return model
        # Without slack, C multiplies nothing.
        counted, (above, below) = model.preset.data.weights > 0, model.xi.variables()
        return model.subject_to(tube_top=above[counted] <= 0, tube_bottom=below[counted] <= 0)

    def _solved(self, X: Matrix, y: Array, weights: Any) -> Solution:
        try:
            return super()._solved(X, y, weights)
        except InfeasibleError as error:
            cause = "No function keeps every row in the tube. Use a finite C or a larger epsilon."
            raise InfeasibleError(cause, error.multipliers) from None


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(RegressorMixin, SingleProblem):
    """scikit-learn's NuSVR, with a certified fit. It solves `nu_svr`.

    Parameters
    ----------
    C : float
        The cost of a unit of slack.
    nu : float
        A bound on the share of rows with slack, from above, and of support vectors, from below.
    tol : float
        The relative duality gap to certify.
    indefinite : {"refuse", "clip"}
        Whether a Gram matrix with negative eigenvalues is an error, or has them set to 0.
    kernel, degree, gamma, coef0, cache_size, max_iter, shrinking, verbose
        As in scikit-learn, except that `shrinking` has no effect.

    Attributes
    ----------
    certificates_ : tuple of Certificate
        One for each problem that was solved. The other attributes are scikit-learn's.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [0, 1, 2]).predict([[3]]).round(6)
    array([3.])
    """

    nu: float = 0.5
    C: float = 1.0

    def _model(self, X: Matrix, y: Array, weights: Any, kernel: KernelLike) -> Model:
        return nu_svr(
            X, y, self.C, self.nu, kernel=kernel, weights=weights, indefinite=self.indefinite
        )


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, SingleProblem):
    """scikit-learn's OneClassSVM, with a certified fit. It solves `one_class`.

    Parameters
    ----------
    nu : float
        A bound on the share of rows with slack, from above, and of support vectors, from below.
    tol : float
        The relative duality gap to certify.
    indefinite : {"refuse", "clip"}
        Whether a Gram matrix with negative eigenvalues is an error, or has them set to 0.
    kernel, degree, gamma, coef0, cache_size, max_iter, shrinking, verbose
        As in scikit-learn, except that `shrinking` has no effect.

    Attributes
    ----------
    certificates_ : tuple of Certificate
        One for each problem that was solved. The other attributes are scikit-learn's.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.OneClassSVM(nu=0.25).fit([[0], [1], [2], [3]]).predict([[0], [50]])
    array([ 1, -1])
    """

    nu: float = 0.5

    def _model(self, X: Matrix, y: Array, weights: Any, kernel: KernelLike) -> Model:
        return one_class(X, self.nu, kernel=kernel, weights=weights, indefinite=self.indefinite)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Any) -> Array:
        """Measure how far inside the boundary each row is.

        Parameters
        ----------
        X : array_like or sparse matrix
            The rows.

        Returns
        -------
        ndarray
            `score_samples(X)` less `offset_`, which is negative for an outlier.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.OneClassSVM().fit([[0], [1], [2]]).decision_function([[50]]) < 0
        array([ True])
        """
        return self.score_samples(X) - self.offset_

    def score_samples(self, X: Any) -> Array:
        """Score each row, in LIBSVM's scale.

        Parameters
        ----------
        X : array_like or sparse matrix
            The rows.

        Returns
        -------
        ndarray
            Σ αᵢ k(xᵢ, x), which is higher for more typical rows.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.OneClassSVM().fit([[0], [1], [2]]).score_samples([[50]]).round(6) + 0.0
        array([0.])
        """
        rows = self._rows(X)
        return self.predictor_.decision_function(rows) + self.offset_
