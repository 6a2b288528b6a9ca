"""SVC and NuSVC, which solve one problem for each pair of classes."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmqp.arrays import Array, Matrix, ratio
from svmqp.data import validate
from svmqp.errors import InputError
from svmqp.interop.estimator import CertifiedEstimator
from svmqp.kernels.functions import KernelLike
from svmqp.models import Model
from svmqp.models.c_svm import c_svm
from svmqp.models.nu_svm import nu_svm
from svmqp.results import Parts, Predictor, Solution


@dataclass(kw_only=True, eq=False, repr=False)
class OneVsOne(ClassifierMixin, CertifiedEstimator):
    probability: bool = False
    class_weight: dict | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: object = None

    def _read_classes(self, y: Array, weights: Any) -> tuple[Array, Array, Array]:
        """Each row's label, own weight and class weight. This also checks the parameters."""
        if self.probability and self.probability != "deprecated":  # which is scikit-learn's default
            raise InputError(
                "For probabilities, use CalibratedClassifierCV(SVC(), ensemble=False)."
            )
        validate.choice("decision_function_shape", self.decision_function_shape, ("ovo", "ovr"))
        if y.dtype.kind not in "iub":
            check_classification_targets(y)
        classes, positions = validate.labels(y, len(y))
        weights = validate.row_weights(weights, len(y))
        totals = np.bincount(positions, weights)
        is_used = totals > 0
        if self.class_weight == "balanced":  # a row counts as often as its weight says
            by_class = ratio(totals.sum() * is_used, totals * is_used.sum())
        elif self.class_weight is not None:
            by_class = compute_class_weight(self.class_weight, classes=classes, y=y)
        else:
            by_class = np.ones(len(classes))
        # A class without weight, as in a bootstrap sample, is as absent as its rows.
        is_used |= is_used.sum() < 2
        self.classes_, self.class_weight_ = classes[is_used], by_class[is_used]
        y = y if is_used.all() else np.where(is_used[positions], y, self.classes_[0])
        return y, weights, by_class[positions]

    def _scale(self, solved: Solution | Parts) -> Array:
        """What each problem's f(x) is multiplied by."""
        return np.ones(np.size(solved.b))

    def _lay_out(self, solution: Solution) -> tuple[Array, Array, Array]:
        positions, count = solution.model.preset.data.positions, len(self.classes_)
        support = solution.support
        support = support[np.argsort(positions[support].astype(np.int8), kind="stable")]
        self.n_support_ = np.bincount(positions[support], minlength=count).astype(np.int32)
        if not solution.parts:
            scale = self._scale(solution)
            return support, scale * solution.beta[None, support], scale
        # With more than two classes, the earlier one of each pair is +1.
        beta, dual_coef = solution.parts.beta, np.zeros((count - 1, len(positions)))
        scales, per_pair = -self._scale(solution.parts), np.diff(beta.indptr)
        earlier, later = (np.repeat(each, per_pair) for each in np.triu_indices(count, 1))
        places = np.where(beta.data < 0, later - 1, earlier), beta.indices
        dual_coef[places] = np.repeat(scales, per_pair) * beta.data
        return support, dual_coef[:, support], scales

    @property
    def n_iter_(self) -> Array:
        """The steps taken for each pair."""
        return self._steps

    def decision_function(self, X: Any) -> Array:
        """Evaluate the decision function, in scikit-learn's layout and signs.

        Parameters
        ----------
        X : array_like or sparse matrix
            The rows.

        Returns
        -------
        ndarray
            f(x) for two classes, and else a column for each class or for each pair.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.SVC(kernel="linear").fit([[0], [2]], [0, 1]).decision_function([[3]])
        array([2.])
        """
        rows = self._rows(X)
        return self.predictor_.decision_function(rows)

    @property
    def predictor_(self) -> Predictor:
        """All that it takes to predict, in the layout that the parameters now ask for."""
        is_by_class = self.decision_function_shape != "ovo"
        breaks_ties = bool(self.break_ties) and is_by_class
        return replace(
            super().predictor_, is_pairwise=True, is_by_class=is_by_class, breaks_ties=breaks_ties
        )

    def predict(self, X: Any) -> Array:
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'.")
        return super().predict(X)


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(OneVsOne):
    """scikit-learn's SVC, with a certified fit. It solves `c_svm` for each pair of classes.

    Parameters
    ----------
    C : float
        The cost of a unit of slack.
    tol : float
        The relative duality gap to certify.
    indefinite : {"refuse", "clip"}
        Whether a Gram matrix with negative eigenvalues is an error, or has them set to 0.
    kernel, degree, gamma, coef0, cache_size, max_iter, shrinking, verbose
        As in scikit-learn, except that `shrinking` has no effect.
    class_weight, decision_function_shape, break_ties, probability, random_state
        As in scikit-learn, except that `probability` must be False.

    Attributes
    ----------
    certificates_ : tuple of Certificate
        One for each problem that was solved. The other attributes are scikit-learn's.

    Examples
    --------
    >>> import svmqp
    >>> data = svmqp.load("iris")
    >>> [certificate.ok for certificate in svmqp.SVC(C=10).fit(data.X, data.y).certificates_]
    [True, True, True]
    """

    C: float = 1.0

    def _model(self, X: Matrix, y: Array, weights: Any, kernel: KernelLike) -> Model:
        y, own, by_class = self._read_classes(y, weights)
        weights = own * by_class
        return c_svm(X, y, self.C, kernel=kernel, weights=weights, indefinite=self.indefinite)


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(OneVsOne):
    """scikit-learn's NuSVC, with a certified fit. It solves `nu_svm` for each pair.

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
    class_weight, decision_function_shape, break_ties, probability, random_state
        As in scikit-learn, except that `probability` must be False.

    Attributes
    ----------
    certificates_ : tuple of Certificate
        One for each problem that was solved. The other attributes are scikit-learn's.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.NuSVC(nu=0.5, kernel="linear").fit([[0], [1], [3], [4]], [0, 0, 1, 1]).support_
    array([1, 2], dtype=int32)
    """

    nu: float = 0.5

    def _model(self, X: Matrix, y: Array, weights: Any, kernel: KernelLike) -> Model:
        if self.class_weight is not None:
            message = "As in scikit-learn, class_weight has no effect on NuSVC. Use sample_weight."
            warnings.warn(message, stacklevel=3)
        y = self._read_classes(y, weights)[0]
        return nu_svm(X, y, self.nu, kernel=kernel, weights=weights, indefinite=self.indefinite)

    def _scale(self, solved: Solution | Parts) -> Array:
        """LIBSVM divides by ρ, to put the margins at ±1."""
        rho = np.array(solved.rho, float, ndmin=1)
        if not (rho > 0).all():
            raise InputError(
                f"At nu = {self.nu:g} the optimum is w = 0, because the classes overlap. "
                "nu must be larger."
            )
        return 1 / rho
