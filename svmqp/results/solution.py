"""The one type of solution, for every model."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from svmqp.arrays import Array, Matrix, read_only
from svmqp.certify.certificate import Certificate, bounds, headline
from svmqp.display import MAX_LISTED, Block, Displayed, Paragraph, Table, describe, point
from svmqp.errors import InputError, NotApplicable
from svmqp.functions import Function
from svmqp.models import PRESETS_OWN, Model, part_name
from svmqp.prediction.predictor import Predictor
from svmqp.results.fit import Fit
from svmqp.results.outlined import OutlinedFit
from svmqp.results.trained import Trained


@dataclass(frozen=True)
class Traffic:
    """What a fit on Dask arrays read and gathered."""

    rows: int
    rows_gathered: int
    passes: int
    bytes_moved: int

    def __str__(self) -> str:
        moved = f"{self.rows_gathered:,} gathered, {self.bytes_moved / 10**6:.3g} MB moved"
        return f"{self.passes} passes over {self.rows:,} rows; {moved}"


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Displayed):
    """An answer to a model, with its certificate. It never changes, and it can be pickled.

    A variable or a multiplier is also an attribute, unless its name is taken. Whatever has an
    entry for each row needs a model of one or two classes, or a regression, in memory.

    Attributes
    ----------
    model : Model
        The model that was solved, so that `check(solution.model)` solves the same problem.
    certificate : Certificate
        The bounds and the KKT conditions at these numbers.
    method : str
        The engine or the solver that found them.
    parts : mapping
        With more than two classes, a solution for each of the model's parts.

    Examples
    --------
    >>> import svmqp
    >>> s = svmqp.solve(svmqp.c_svm([0, 2, 5], [-1, 1, 1]))
    >>> s.w, s.b, s.alpha
    (array([1.]), -1.0, array([0.5, 0.5, 0. ]))
    >>> s.roles.tolist()
    ['on margin', 'on margin', 'outside margin']
    """

    model: Model
    certificate: Certificate
    method: str
    steps: int = 0
    # The fit gives the three fields after it, unless they were found otherwise.
    _fit: Fit | OutlinedFit | None = None
    _values: Mapping[str, Array | float] | None = None
    _multipliers: Mapping[str, Array] | None = None
    _predictor: Predictor | None = None
    parts: Any = field(default_factory=dict)  # `Parts`, which is a mapping of solutions
    trained: Mapping[Function, Trained] = field(default_factory=dict)
    traffic: Traffic | None = None

    @property
    def values(self) -> Mapping[str, Any]:
        """The primal variables by name."""
        return _frozen(self._values or (self._fit.values if isinstance(self._fit, Fit) else {}))

    @property
    def multipliers(self) -> Mapping[str, Any]:
        """By name, the rate at which the optimum improves as each left ≤ right is loosened."""
        own = self._multipliers or (self._fit.multipliers if isinstance(self._fit, Fit) else {})
        return _frozen(own)

    @cached_property
    def predictor(self) -> Predictor | None:
        """What it takes to predict. A plain CVXPY problem has none."""
        if isinstance(self._fit, Fit):
            preset = self._fit.preset
            return Predictor.of(preset.data, self._fit.function, preset.has_probabilities)
        return self._predictor

    def value_of(self, f: Function, X: Any) -> Array:
        """Evaluate any of a formulation's functions, whether it is the one that predicts or not.

        Parameters
        ----------
        f : Function
            One that appears in the model.
        X : array_like, data frame or sparse matrix
            The points.

        Returns
        -------
        ndarray
            f(x) for each point.

        Examples
        --------
        >>> import svmqp
        >>> f, g = svmqp.Function(), svmqp.Function(name="g")
        >>> tied = [f([0, 1]) == [0, 1], g([[0], [1]]) == 2 * f([0, 1])]
        >>> s = svmqp.solve(svmqp.minimize(f.norm**2 + g.norm**2, tied, predictor=f))
        >>> s.value_of(g, [3]).round(6)
        array([6.])
        """
        if self.has_fit and self.model.has_preset and f is self.model.f:
            return self.decision_function(X)
        if f not in self.trained:
            raise InputError(f"{f!r} is not a Function of this model.")
        width = f.first.X.shape[1]
        own = Predictor(self.trained[f].function, "regression", np.zeros(0), width, f.columns)
        return own.decision_function(X)

    def __getattr__(self, name: str) -> Any:
        """Python also comes here when a property below finds that it does not apply."""
        if name.startswith("_") or not vars(self):
            raise AttributeError(name)
        if name == "classes" and self.predictor and self.predictor.task == "classification":
            return self.predictor.classes
        for named in (self.values, self.multipliers, vars(self.traffic) if self.traffic else {}):
            if name in named:
                return named[name]
        words = f"The solution of the {self.model.title} has no {name}. "
        raise NotApplicable((words + self.model.advice * bool(self.parts)).strip())

    @property
    def fit(self) -> Fit | OutlinedFit:
        """The decision function at the training rows."""
        if self._fit is None:
            raise AttributeError("fit")
        return self._fit

    @property
    def box_fit(self) -> Fit:
        """The same, in the form of a preset's box problem."""
        if not isinstance(self._fit, Fit):
            raise AttributeError("box_fit")
        return self._fit

    def _by_margin(self, named: Mapping[str, Any], name: str) -> Array:
        """One entry for each margin, which in regression makes two rows. Absent entries are 0."""
        if isinstance(self._fit, OutlinedFit):  # the user's own, or else what the rows show
            is_own = name in named and (name in self.model.labels.given or name == "mu")
            return named[name] if is_own else read_only(getattr(self._fit, name))
        shape = self.box_fit.preset.alpha_shape
        if name not in named:
            return read_only(np.zeros(shape))
        return (
            read_only(np.array([named[name], named[f"{name}_star"]])) if shape[1:] else named[name]
        )

    @property
    def w(self) -> Array:
        """The weights of `model.feature_names`, or None if the kernel has no explicit features."""
        return None if self.fit.w is None else read_only(self.fit.w)  # type: ignore[return-value]

    @property
    def b(self) -> float:
        """The intercept. If several are optimal, this is the middle of `b_interval`."""
        return self.fit.b

    @property
    def b_interval(self) -> tuple[float, float]:
        """A preset's lowest and highest b that are best for this w. Any other model gives b."""
        return self.fit.b_interval

    @property
    def rho(self) -> float | None:
        """The margin of a ν-SVM, or the threshold of a one-class SVM."""
        return _frozen(self._values or self.box_fit.widths).get("rho")

    @property
    def epsilon(self) -> float | None:
        """Half the height of a regression's tube."""
        return _frozen(self._values or {}).get("epsilon", self.fit.epsilon)

    @property
    def xi(self) -> Array:
        """The slacks. In regression they have two rows, for targets above and below the tube."""
        return self._by_margin(self.values, "xi")

    @property
    def alpha(self) -> Array:
        """The margins' multipliers, in the shape of `xi`."""
        if isinstance(self._fit, OutlinedFit):
            return self._by_margin(self.multipliers, "alpha")
        return read_only(self.fit.alpha)

    @property
    def mu(self) -> Array:
        """The multipliers of ξ ≥ 0, which are 0 in a model without that constraint."""
        return self._by_margin(self.multipliers, "mu")

    @property
    def beta(self) -> Array:
        """Each row's coefficient in w: αy, or α − α* in regression."""
        return read_only(self.fit.beta)

    @property
    def support(self) -> Array:
        """The rows with β ≠ 0, in any part."""
        if not self.parts:
            return np.flatnonzero(self.fit.beta != 0)
        return np.flatnonzero(np.bincount(self.parts.beta.indices))

    @property
    def support_vectors(self) -> Matrix:
        """The features of the rows in `support`."""
        return self.model.X[self.support]

    @property
    def free(self) -> Array:
        """The rows with 0 < α < C, which lie on the margin and fix b."""
        return self.fit.free

    @property
    def fitted(self) -> Array:
        """f(xᵢ) at each training row."""
        return read_only(self.fit.fitted)

    @property
    def roles(self) -> Array:
        """Where each row lies, such as "on margin" or "misclassified"."""
        return read_only(self.fit.roles)

    @property
    def w_norm(self) -> float:
        """‖w‖, under any kernel."""
        return self.fit.w_norm

    @property
    def margin_width(self) -> float:
        """2/‖w‖, or 2ρ/‖w‖ for a ν-SVM: the distance between the two margins."""
        return self.fit.margin_width

    @property
    def notes(self) -> tuple[str, ...]:
        """What is unusual about this solution, such as w = 0."""
        return self._fit.notes if self._fit else ()

    @property
    def has_row_losses(self) -> bool:
        """Whether each row has a loss or a margin of its own, and so an α."""
        return isinstance(self._fit, Fit) or (self._fit is not None and self._fit.has_row_losses)

    @property
    def has_fit(self) -> bool:
        """Whether this has an entry for each row, such as `fitted` and `roles`."""
        return self._fit is not None

    def require_predictor(self) -> Predictor:
        """The predictor, or an error if the model has none."""
        if self.predictor is None:
            raise NotApplicable(f"The {self.model.title} has no decision function to predict with.")
        return self.predictor

    def decision_function(self, X: Any) -> Array:
        return self.require_predictor().decision_function(X)

    def predict(self, X: Any) -> Array:
        return self.require_predictor().predict(X)

    def predict_proba(self, X: Any) -> Array:
        return self.require_predictor().predict_proba(X)

    for _method in (decision_function, predict, predict_proba):
        _method.__doc__ = getattr(Predictor, _method.__name__).__doc__

    def _describe(self, lines: Array | None = None) -> list[Block]:
        c = self.certificate
        parts = dict(zip(self.parts, self.parts.certificates.each)) if self.parts else {}
        table = parts_table(self, parts) if parts else bounds(c)
        failures = [] if c.ok or parts else describe(c.kkt, lines)
        return [*describe(self.model), headline(c), table, *failures, *facts(self)]


def _frozen(named: Mapping[str, Array | float]) -> Mapping[str, Any]:
    frozen = {k: read_only(np.asarray(v)) if np.ndim(v) else float(v) for k, v in named.items()}
    return MappingProxyType(frozen)


def parts_table(s: Solution, certificates: Mapping[Hashable, Certificate]) -> Table:
    listed = sorted(certificates.items(), key=lambda item: item[1].ok)[:MAX_LISTED]
    rows = [
        [part_name(key), f"{c.p:.10g}", f"{c.d:.10g}", f"{c.gap:.0e}" if c.gap else "0"]
        + [f"{len(s.parts[key].support)}", "holds" if c.ok else "FAILS"]
        for key, c in listed
    ]
    more = [[f"and {len(certificates) - MAX_LISTED} more"]] * (len(certificates) > MAX_LISTED)
    return Table(rows + more, ["classes", "primal p", "dual d", "gap", "support", "verdict"])


def _unlisted(s: Solution) -> set[str]:
    """The names that the fit's own summary covers, and coordinates in an arbitrary basis."""
    model = s.model
    names = {*s.box_fit.preset.variables, "w", *PRESETS_OWN} if model.has_preset else set()
    bases = model.bases.values() if s.trained else ()
    variables = [basis.placeholder for basis in bases if not basis.points.explicit]
    if isinstance(s._fit, OutlinedFit) and len(s._fit.trained) <= 1:
        variables += [model.bases[model.f].placeholder, *model.f.b.variables()]
    return names | {model.labels.of(variable) for variable in variables}


def facts(s: Solution) -> list[Block]:
    """The solution itself, without its certificate."""
    if s.parts:
        count = f"{len(s.support):,} of {len(s.model.y):,}"
        return [Paragraph(f"{count} rows are support vectors of at least one part.")]
    shown = _unlisted(s)
    named = {name: value for name, value in s.values.items() if name not in shown}
    added = (item for item in s.multipliers.items() if item[0] not in shown)
    named |= {f"price of {name}": multiplier for name, multiplier in added}
    rows = s.fit.summary() if s.has_fit else []
    rows += [[name, point(np.ravel(value))] for name, value in named.items()][:MAX_LISTED]
    rows += [["work", str(s.traffic)]] * bool(s.traffic)
    return [Table(rows), *map(Paragraph, s.notes)]
