"""What the estimators share: scikit-learn's parameters in, and its attributes out."""

import sys
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from svmqp import passes
from svmqp.arrays import EPS, Array, Matrix, dense, pieces, stored
from svmqp.certify.certificate import TOLERANCE, Certificate
from svmqp.data import validate
from svmqp.engines.options import SolverOptions
from svmqp.engines.table import best_solution
from svmqp.errors import InputError
from svmqp.functions.embedding import MAX_EXPLICIT_TERMS
from svmqp.kernels.decision import Expansion
from svmqp.kernels.functions import NAMED, RBF, KernelLike, Polynomial, Sigmoid
from svmqp.models import Model
from svmqp.results import Certificates, Predictor, Solution, shortfall


def _is_matrix(X: Any) -> bool:
    try:
        return sparse.issparse(X) or np.asarray(X, float).ndim == 2
    except (TypeError, ValueError):
        return False


class Estimator(BaseEstimator):
    """It predicts through a `Predictor`, and keeps a certificate for each problem."""

    _checks_entries = False  # whether the model does, so that scikit-learn's pass can be saved

    @property
    def certificates_(self) -> tuple[Certificate, ...]:
        """One for each problem that was solved."""
        check_is_fitted(self, "_certificates")
        return self._certificates.each

    @property
    def predictor_(self) -> Predictor:
        """All that it takes to predict, which is what `save` writes."""
        check_is_fitted(self, "_certificates")
        return self._predictor

    def predict(self, X: Any) -> Array:
        """Predict new rows.

        Parameters
        ----------
        X : array_like or sparse matrix
            The rows.

        Returns
        -------
        ndarray
            A label or a target for each row, or +1 for an inlier and −1 for an outlier.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.SVC().fit([[0], [2]], [0, 1]).predict([[3]])
        array([1])
        """
        rows = self._rows(X)
        return self.predictor_.predict(rows)

    def _validated(self, X: Any, y: Any, reset: bool = True) -> tuple[Matrix, Array]:
        try:
            checked = validate_data(
                self,
                X,
                y,
                reset=reset,
                accept_sparse="csr",
                dtype=np.float64,
                ensure_all_finite=not self._checks_entries,
            )
        except ValueError as error:
            raise InputError(str(error)) from None
        return (checked, np.zeros(0)) if isinstance(y, str) else checked

    def _rows(self, X: Any) -> Matrix:
        check_is_fitted(self, "_certificates")
        return self._validated(X, "no_validation", False)[0]

    def _keep(self, solutions: list[Solution], predictor: Predictor) -> None:
        """There is a solution for each problem, or one that has parts."""
        self._certificates = Certificates(dict(enumerate(s.certificate for s in solutions)))
        if solutions[0].parts:
            parts = solutions[0].parts
            self._certificates, solutions = parts.certificates, [*parts.alone.values()]
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        self._predictor = replace(predictor, names=names, certificate=self._certificates.summed)
        if failed := [part for part in solutions if not part.certificate.ok]:
            warnings.warn(shortfall(failed[0]), ConvergenceWarning, stacklevel=3)


# scikit-learn reads an estimator's parameters from its signature, which the fields make.
@dataclass(kw_only=True, eq=False, repr=False)
class CertifiedEstimator(Estimator):
    """A subclass builds a model from the data, and lays out its solution as LIBSVM does."""

    kernel: KernelLike = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    tol: float = TOLERANCE
    cache_size: float = 200
    verbose: bool = False
    max_iter: int = -1
    indefinite: str = "refuse"

    _checks_entries = True

    def _model(self, X: Matrix, y: Array, weights: Any, kernel: KernelLike) -> Model:
        raise NotImplementedError

    def _lay_out(self, solution: Solution) -> tuple[Array, Array, Array]:
        """The support, dual_coef_, and what each part's f(x) is multiplied by."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model, and certify it. A fit that misses `tol` gives a ConvergenceWarning.

        Parameters
        ----------
        X : array_like or sparse matrix
            One row for each example.
        y : array_like
            Each row's label or target.
        sample_weight : array_like, optional
            What each row's C is multiplied by.

        Returns
        -------
        estimator
            This one, with scikit-learn's fitted attributes and `certificates_`.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.SVC(kernel="linear").fit([[0], [2]], [0, 1]).coef_
        array([[1.]])
        """
        has_labels = self.__sklearn_tags__().target_tags.required
        self._items: Any = X if callable(self.kernel) and not _is_matrix(X) else None
        X = X if self._items is None else self._against_items(X)
        X, y = self._validated(X, y if has_labels else "no_validation")
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and not weights.ndim:
            weights = np.full(X.shape[0], weights)
        solution = self._solved(X, y, weights)
        numbers = solution.parts if solution.parts else solution
        support, dual_coef, self._scales = self._lay_out(solution)
        as_input = np.asarray
        if sparse.issparse(X):
            wants_arrays = get_config().get("sparse_interface") == "sparray"
            as_input = sparse.csr_array if wants_arrays else sparse.csr_matrix

        self.fit_status_ = int(not solution.certificate.ok)
        self.shape_fit_ = X.shape
        self.support_ = support.astype(np.int32)
        has_vectors = isinstance(self.kernel, str) and self.kernel != "precomputed"
        self.support_vectors_ = (
            as_input(passes.taken(X, support)) if has_vectors else np.empty((0, 0))
        )
        self.dual_coef_ = as_input(dual_coef)
        self.intercept_ = self._scales * numbers.b
        self._steps = np.maximum(np.atleast_1d(numbers.steps), 1).astype(np.int32)
        if self.kernel == "linear":
            is_explicit = solution.model.preset.embedding.explicit
            self._coef = as_input(self._scales[:, None] * numbers.w) if is_explicit else None
        self._keep([solution], replace(solution.require_predictor(), scales=self._scales))
        if self.verbose:
            print(solution)
        return self

    def _solved(self, X: Matrix, y: Array, weights: Any) -> Solution:
        """If a w for each pair would outweigh X itself, the Gram matrix is tried first."""
        model, options = self._model(X, y, weights, self._kernel(X)), self._options()
        rows, features = X.shape
        is_wide = features > max(rows, MAX_EXPLICIT_TERMS)
        if self.kernel == "linear" and is_wide and len(model.parts) > max(rows / 8, 3):
            solution = best_solution(self._model(X, y, weights, Polynomial(1, coef0=0)), options)
            rounding = EPS * passes.row_norms(X).max() * abs(solution.parts.beta).sum(axis=1).max()
            if solution.certificate.ok and rounding < options.tol / 100:
                return solution
        return best_solution(model, options)

    @property
    def coef_(self) -> Matrix:
        """w, with the linear kernel."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available with the linear kernel.")
        check_is_fitted(self)
        if self._coef is None:  # the fit was on the Gram matrix
            f = self._predictor.function
            assert isinstance(f, Expansion)
            coef = sparse.csr_array(f.beta.T * self._scales[:, None]) @ f.points
            is_sparse = sparse.issparse(self.dual_coef_)
            self._coef = type(self.dual_coef_)(coef) if is_sparse else dense(coef)
        stored(self._coef).flags.writeable = False  # predictions would not follow a change
        return self._coef

    def _rows(self, X: Any) -> Matrix:
        check_is_fitted(self, "_certificates")
        return super()._rows(X if self._items is None else self._against_items(X))

    def _against_items(self, X: Any) -> Array:
        """The kernel function's values against training examples that are no rows of numbers."""
        assert callable(self.kernel)
        shape = tuple(np.shape(A)[0] if hasattr(A, "shape") else len(A) for A in (X, self._items))
        return validate.shaped("The kernel function's result", self.kernel(X, self._items), shape)

    def _options(self) -> SolverOptions:
        steps = 0 if self.max_iter == -1 else validate.whole("max_iter", self.max_iter)
        memory = int(validate.positive("cache_size", self.cache_size) * 2**20)
        tol = validate.positive("tol", self.tol)
        return SolverOptions(tol, memory=memory, max_steps=steps or sys.maxsize)

    def _kernel(self, X: Matrix) -> KernelLike:
        if callable(self.kernel):
            return self.kernel if self._items is None else "precomputed"
        name = validate.choice("kernel", self.kernel, NAMED)
        if name == "rbf":
            return RBF(gamma=self._gamma_for(X))
        if name == "poly":
            return Polynomial(self.degree, self.coef0, self._gamma_for(X))
        return Sigmoid(self._gamma_for(X), self.coef0) if name == "sigmoid" else name

    def _gamma_for(self, X: Matrix) -> float:
        if not isinstance(self.gamma, str):
            return self.gamma
        if validate.choice("gamma", self.gamma, ("scale", "auto")) == "auto":
            return 1 / X.shape[1]
        entries, count = stored(X), X.shape[0] * X.shape[1]
        with np.errstate(all="ignore"):  # the model refuses entries that are not finite
            mean = entries.sum() / count
            blocks = (
                entries[rows] - mean
                for rows in pieces(len(entries), 100_000 // max(entries[:1].size, 1))
            )
            squares = sum(np.square(block, out=block).sum() for block in blocks)
            variance = (squares + (count - entries.size) * mean**2) / count
        return 1 / (X.shape[1] * variance) if 0 < variance < np.inf else 1.0
