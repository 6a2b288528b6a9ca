"""`Classifier` and `Regressor`: a function that builds a model, as a scikit-learn estimator."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.multiclass import check_classification_targets

from svmqp.arrays import Array, Matrix
from svmqp.data import validate
from svmqp.engines.options import SolverOptions
from svmqp.engines.table import best_result
from svmqp.errors import InputError, SvmqpError, listing
from svmqp.interop.estimator import Estimator
from svmqp.kernels.decision import Mixed, SideBySide, at_positions
from svmqp.kernels.functions import Precomputed, as_kernel, is_precomputed
from svmqp.models import Model, as_model, part_name
from svmqp.models.multiclass import SCHEMES
from svmqp.prediction.predictor import Predictor
from svmqp.results import Solution

KEYWORDS = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Formulated(Estimator):
    """Each keyword is a parameter, as scikit-learn understands that, and goes to the function."""

    formulation: Callable[..., Model]
    tol: float | None
    _settings: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_settings", ()):
            return self._settings[name]
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self).get("_settings", ()):
            self._settings = self._settings | {name: value}
        else:
            super().__setattr__(name, value)

    @property
    def _keywords(self) -> dict[str, Any]:
        """The function's parameters after X and y, with their defaults."""
        if not callable(self.formulation):
            return {}
        own = [*inspect.signature(self.formulation).parameters.values()][2:]
        return {p.name: p.default for p in own if p.kind in KEYWORDS}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """List the parameters.

        Parameters
        ----------
        deep : bool
            Whether to add those of a kernel, such as `kernel__gamma`.

        Returns
        -------
        dict
            The estimator's own, and every keyword that it was given.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.Classifier(svmqp.c_svm, C=3).get_params()["C"]
        3
        """
        found = super().get_params(deep) | self._settings
        for name, value in self._settings.items() if deep else ():
            if is_dataclass(value) and not isinstance(value, type):
                found |= {f"{name}__{own.name}": getattr(value, own.name) for own in fields(value)}
        return found

    def set_params(self, **params: Any) -> Self:
        """Change parameters.

        Parameters
        ----------
        **params
            The estimator's own, any that its function takes, or a kernel's, as `kernel__gamma`.

        Returns
        -------
        estimator
            This one.

        Examples
        --------
        >>> import svmqp
        >>> estimator = svmqp.Classifier(svmqp.c_svm, kernel=svmqp.kernels.RBF())
        >>> estimator.set_params(C=10, kernel__gamma=0.5).kernel
        RBF(gamma=0.5)
        """
        own = self._get_param_names()
        super().set_params(**{name: value for name, value in params.items() if name in own})
        known = self._keywords | self.get_params()
        for name in sorted(params.keys() - own, key=lambda name: "__" in name):
            outer, _, inner = name.partition("__")
            if name not in (self.get_params() if inner else known):
                raise InputError(
                    f"Invalid parameter {name!r}. The valid ones are {listing(known)}."
                )
            value = (
                replace(self._settings[outer], **{inner: params[name]}) if inner else params[name]
            )
            self._settings = self._settings | {outer: value}
        return self

    def _get_metadata_request(self) -> MetadataRequest:
        """With routing enabled, `fit` asks for whatever the function takes and was not given."""
        request = super()._get_metadata_request()
        for name in self._keywords.keys() - self._settings.keys() - request.fit.requests.keys():
            request.fit.add_request(param=name, alias=True)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say which data `fit` wants if metadata routing is enabled. By default it wants all.

        Parameters
        ----------
        **aliases : bool, str or None
            For each keyword of the function, as in scikit-learn.

        Returns
        -------
        estimator
            This one.

        Examples
        --------
        >>> import svmqp
        >>> estimator = svmqp.Classifier(svmqp.c_svm).set_fit_request(weights="importance")
        >>> estimator.get_metadata_routing().fit.requests["weights"]
        'importance'
        """
        self._metadata_request = self._get_metadata_request()
        for name, alias in aliases.items():
            self._metadata_request.fit.add_request(param=name, alias=alias)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags, is_gram = super().__sklearn_tags__(), is_precomputed(self._settings.get("kernel"))
        tags.input_tags.pairwise, tags.input_tags.sparse = is_gram, True
        return tags

    def fit(self, X: Any, y: Any, **side: Any) -> Self:
        """Build the model, solve it and certify it. Missing `tol` gives a ConvergenceWarning.

        Parameters
        ----------
        X : array_like or sparse matrix
            One row for each example.
        y : array_like
            Each row's label or target.
        **side : array_like
            More keywords for the function. One with an entry for each row follows its rows into
            folds and pairs of classes.

        Returns
        -------
        estimator
            This one, with `certificates_`, `multipliers_` and `predictor_`.

        Examples
        --------
        >>> import svmqp
        >>> estimator = svmqp.Classifier(svmqp.c_svm).fit([[0], [2]], [0, 1], weights=[1, 0.25])
        >>> estimator.multipliers_[0]["alpha"]
        array([0.25, 0.25])
        """
        X, y = self._validated(X, y)
        side = {name: _as_array(value) for name, value in side.items() if value is not None}
        if "sample_weight" in side and "weights" in self._keywords:
            side["weights"] = side.pop("sample_weight")
        try:
            inspect.signature(self.formulation).bind(X, y, **self._settings | side)
        except TypeError as error:
            raise InputError(
                f"The formulation must be a function of X, y and these keywords, but: {error}. "
                "Give settings to the estimator, and data for each row to fit."
            ) from None
        solutions, predictor = self._solved(X, y, side)
        self.multipliers_ = tuple(dict(solution.multipliers) for solution in solutions)
        self._keep(solutions, predictor)
        return self

    def _solved(
        self, X: Matrix, y: Array, side: dict[str, Any]
    ) -> tuple[list[Solution], Predictor]:
        raise NotImplementedError

    def _solution(self, X: Matrix, y: Array, side: dict[str, Any]) -> Solution:
        model = as_model(self.formulation(X, y, **self._settings | side))
        options = SolverOptions(validate.tolerance(self.tol, model.default_tol))
        solution = best_result(model, options).solution
        if (width := solution.require_predictor().width) != X.shape[1]:
            raise InputError(
                f"X has {X.shape[1]} columns, but the function that predicts takes {width}. Make "
                "features in a pipeline, or use a kernel, so that new rows get them too."
            )
        return solution


def _as_array(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, list) or hasattr(value, "iloc") else value


class Classifier(ClassifierMixin, Formulated):
    """A formulation as a scikit-learn classifier, for any labels and any number of classes.

    Parameters
    ----------
    formulation : callable
        A function of X, y = ±1 and keywords that returns a model, such as one from `minimize`.
    multiclass : {"ovo", "ovr"}
        With more than two classes, one model for each pair or for each class against the rest.
    tol : float, optional
        The relative duality gap to certify, as for `solve`.
    **settings
        Keywords for the function, which a grid search can vary.

    Attributes
    ----------
    certificates_, multipliers_ : tuple
        A certificate, and the multipliers by name, for each problem that was solved.

    Examples
    --------
    >>> import svmqp
    >>> data = svmqp.load("iris")
    >>> estimator = svmqp.Classifier(svmqp.gallery.pinball, tau=0.1, kernel="rbf")
    >>> estimator.fit(data.X, data.y).predict(data.X[:1]).tolist()
    ['setosa']
    """

    def __init__(
        self,
        formulation: Callable[..., Model],
        *,
        multiclass: str = "ovo",
        tol: float | None = None,
        **settings: Any,
    ) -> None:
        self.formulation, self.multiclass, self.tol = formulation, multiclass, tol
        self._settings = settings

    def _solved(
        self, X: Matrix, y: Array, side: dict[str, Any]
    ) -> tuple[list[Solution], Predictor]:
        check_classification_targets(y)
        self.classes_, positions = validate.labels(y, len(y))
        is_pairwise = validate.choice("multiclass", self.multiclass, SCHEMES) == "ovo"
        is_gram, solutions, functions = self.__sklearn_tags__().input_tags.pairwise, [], []
        if is_gram:
            as_kernel(Precomputed(), X)  # which must be square
        for key, rows, is_positive in self._parts(positions, is_pairwise):
            own = {name: _among(value, rows, X.shape) for name, value in side.items()}
            try:
                points = X[rows][:, rows] if is_gram else X[rows]
                solutions.append(self._solution(points, np.where(is_positive, 1.0, -1.0), own))
            except SvmqpError as error:
                if len(self.classes_) > 2:
                    error.args = (f"For {part_name(key)}: {error.args[0]}", *error.args[1:])
                raise
            except ValueError as error:
                if isinstance(rows, slice):
                    raise
                raise InputError(
                    f"For {part_name(key)}, on {len(rows)} of the {len(y)} rows: {error}. Data for "
                    "each row follows its rows only if it is given to fit, with one entry for each."
                ) from error
            part = solutions[-1].require_predictor()
            function = Mixed(part.function, np.ones(1), part.shift) if part.shift else part.function
            functions.append(
                at_positions(function, np.arange(len(y))[rows]) if is_gram else function
            )
        if len(functions) == 1:
            return solutions, Predictor(functions[0], "classification", self.classes_, X.shape[1])
        joint = Predictor(SideBySide(tuple(functions)), "classification", self.classes_, X.shape[1])
        if is_pairwise:  # in each pair the later class is +1, and the layout is for the earlier one
            joint = replace(joint, is_pairwise=True, scales=-np.ones(len(functions)))
        return solutions, replace(joint, is_by_class=is_pairwise, breaks_ties=is_pairwise)

    def _parts(
        self, positions: Array, is_pairwise: bool
    ) -> Iterator[tuple[Any, Array | slice, Array]]:
        """Each two-class problem's labels, its rows, and which of those are +1."""
        labels = self.classes_.tolist()
        if len(labels) == 2:
            yield labels[1], slice(None), positions == 1
        elif not is_pairwise:
            yield from ((label, slice(None), positions == k) for k, label in enumerate(labels))
        else:
            for j, k in combinations(range(len(labels)), 2):
                rows = np.flatnonzero((positions == j) | (positions == k))
                yield (labels[j], labels[k]), rows, positions[rows] == k

    def decision_function(self, X: Any) -> Array:
        """Evaluate the decision function.

        Parameters
        ----------
        X : array_like or sparse matrix
            The rows.

        Returns
        -------
        ndarray
            f(x) for two classes, and else a column for each class, of which the largest wins.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.Classifier(svmqp.c_svm).fit([[0], [2]], [0, 1]).decision_function([[3]])
        array([2.])
        """
        rows = self._rows(X)
        return self.predictor_.decision_function(rows)


def _among(value: Any, rows: Array | slice, shape: tuple[int, ...]) -> Any:
    """Side data for some rows. A matrix over pairs of rows, such as a graph, loses columns too."""
    if isinstance(rows, slice) or getattr(value, "shape", ())[:1] != shape[:1]:
        return value
    value = sparse.csr_array(value) if sparse.issparse(value) else value
    return value[rows][:, rows] if value.shape == (shape[0], shape[0]) else value[rows]


class Regressor(RegressorMixin, Formulated):
    """A formulation as a scikit-learn regressor.

    Parameters
    ----------
    formulation : callable
        A function of X, the targets and keywords that returns a model, such as one from `minimize`.
    tol : float, optional
        The relative duality gap to certify, as for `solve`.
    **settings
        Keywords for the function, which a grid search can vary.

    Attributes
    ----------
    certificates_, multipliers_ : tuple
        The one certificate, and the multipliers by name.

    Examples
    --------
    >>> import svmqp
    >>> median = svmqp.Regressor(svmqp.gallery.quantile, C=100, tau=0.5)
    >>> median.fit([[0], [1], [2], [3], [4]], [0, 1, 9, 3, 4]).predict([[2]]).round(6)
    array([2.])
    """

    def __init__(
        self, formulation: Callable[..., Model], *, tol: float | None = None, **settings: Any
    ) -> None:
        self.formulation, self.tol, self._settings = formulation, tol, settings

    def _solved(
        self, X: Matrix, y: Array, side: dict[str, Any]
    ) -> tuple[list[Solution], Predictor]:
        solution = self._solution(X, validate.floats("y", y), side)
        predictor, readout = solution.require_predictor(), getattr(solution.model, "readout", None)
        is_guessed = readout is not None and readout.rule is None  # targets of ±1 look like labels
        return [solution], replace(predictor, task="regression") if is_guessed else predictor
