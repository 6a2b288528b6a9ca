"""The interface that every model has. The verbs, the engines and the views use nothing else."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, Matrix, dense, read_only
from svmqp.box import Box
from svmqp.certify.certificate import CONIC_TOLERANCE, TOLERANCE
from svmqp.data.training import DaskData, TrainingData
from svmqp.display import Displayed
from svmqp.duality import trees
from svmqp.duality.dualised import Dualised
from svmqp.duality.expressions import as_problem
from svmqp.duality.labels import Labels
from svmqp.duality.textbook import Textbook
from svmqp.errors import InputError, NotApplicable
from svmqp.functions import Basis, Embedding, Function, bases_of, in_coordinates, variables_in
from svmqp.kernels.functions import Kernel
from svmqp.models.outline import Outline
from svmqp.reduction import Epigraph, Reader

if TYPE_CHECKING:
    from svmqp.models.preset import Preset


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayed):
    """A convex problem for `check`, `solve`, `audit`, `derive` and the other verbs.

    A model comes from a function such as `c_svm` or `minimize`, or from `subject_to` or `penalize`.
    It never changes, and it can be pickled and copied. Asking it for something that it lacks, such
    as one `w` for several classes, raises an `InputError` that is also an `AttributeError`.

    Examples
    --------
    >>> import svmqp
    >>> model = svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.subject_to(eta=model.w >= 0)
    Model: soft-margin SVM, C = 1, on 3 rows; y = +1 is 1 and y = −1 is -1.
    Added: constraint eta.
    """

    title: ClassVar[str]
    advice: ClassVar[str] = ""  # for a user who asks for something that this model lacks
    has_preset: ClassVar[bool] = False
    has_rational_optimum: ClassVar[bool] = False  # if its data is rational

    def _lacks(self, name: str) -> NotApplicable:
        return NotApplicable(f"The {self.title} has no {name}. {self.advice}".strip())

    # The problem, in each of its forms.

    @property
    def statement(self) -> cp.Problem:
        """The primal as it was written, in which f(points) and f.norm stand for themselves."""
        raise self._lacks("primal")

    @cached_property
    def bases(self) -> dict[Function, Basis]:
        """Each function in the statement, with its points."""
        return bases_of(self.statement)

    @cached_property
    def labels(self) -> Labels:
        """The names of the variables and the multipliers."""
        implicit = [b.placeholder for b in self.bases.values() if not b.function.is_explicit]
        return Labels.for_problem(self.statement, implicit + variables_in(self.statement))

    @cached_property
    def primal(self) -> cp.Problem:
        """The primal, as an ordinary CVXPY problem."""
        return in_coordinates(self.statement, self.bases)

    @cached_property
    def dual(self) -> cp.Problem:
        """The Lagrange dual, as an ordinary CVXPY problem whose optimal value is d*."""
        return as_problem(self.textbook.dual)

    @cached_property
    def textbook(self) -> Textbook:
        """The way to its dual that a book would take."""
        return Textbook.of(self.dualised.convex)

    @cached_property
    def dualised(self) -> Dualised:
        """The primal, its Lagrangian and its dual, as symbolic expressions."""
        primal, labels = self.primal, self.labels
        of_w = {basis.w.id: labels.of(basis.placeholder) for basis in self.bases.values()}
        return Dualised.of(primal, replace(labels, variables=labels.variables | of_w))

    @property
    def epigraph(self) -> Epigraph | None:
        """The primal in numbers, at its Parameters' present values, if engines are to read it."""
        return None

    def _read(self) -> Epigraph:
        trees.require_values(parameters := self.statement.parameters())
        now = [np.asarray(dense(parameter.value)).tobytes() for parameter in parameters]
        then, form = vars(self).get("_last_read", (None, None))
        if then != now:
            form = Epigraph(self.statement, Reader(self.bases, self.labels))
            vars(self)["_last_read"] = now, form
        return form

    @property
    def box(self) -> Box | None:
        """The same problem as the fast engines take it, or None if it has no such form."""
        return None

    @property
    def dask_data(self) -> DaskData | None:
        """The same problem as the Dask engine takes it, or None if its rows are in memory."""
        return None

    @property
    def parts(self) -> Mapping[Hashable, "Model"]:
        """With more than two classes, a model for each pair of labels or for each label."""
        return {}

    @property
    def is_pairwise(self) -> bool:
        """Whether it has a part for each pair of labels."""
        return False

    @property
    def subproblems(self) -> list["Model"]:
        """What is to be solved, each on its own: the parts, or else the model itself."""
        return [*self.parts.values()] or [self]

    @property
    def default_tol(self) -> float:
        """The tolerance that `check` and `solve` use unless they are given one."""
        if self.parts or self.dask_data or self.box is not None:
            return TOLERANCE
        return TOLERANCE if (self.epigraph or self.dualised).is_quadratic else CONIC_TOLERANCE

    # The data and the symbols, which a variant shares with the preset that it extends.

    @property
    def has_rows(self) -> bool:
        """Whether it has `training` rows in memory."""
        return self.has_preset

    @property
    def preset(self) -> "Preset":
        """The textbook model that holds this one's rows, kernel and settings."""
        raise self._lacks("rows in memory")

    @property
    def training(self) -> TrainingData:
        """The rows, their targets and their classes."""
        return self.preset.data

    @property
    def outline(self) -> Outline:
        """Which of a formulation's points are training rows, and their labels or targets."""
        raise self._lacks("outline")

    @property
    def caption(self) -> str:
        """The model's name and its settings, for a title."""
        return self.preset.caption

    @property
    def X(self) -> Matrix:
        """The training rows."""
        return read_only(X) if isinstance(X := self.training.X, np.ndarray) else X

    @property
    def y(self) -> Array:
        """Each row's target: ±1 for two classes, or its position in `classes` for more."""
        return read_only(self.training.y)

    @property
    def classes(self) -> Array:
        """The labels in sorted order. Of two, the later is y = +1."""
        if self.training.task != "classification":
            raise self._lacks("classes")
        return self.training.classes

    @property
    def embedded(self) -> Embedding:
        """The rows as the kernel sees them."""
        return self.preset.embedding

    @property
    def kernel(self) -> Kernel:
        """The kernel, which is `Linear()` if none was given."""
        return self.embedded.kernel

    @property
    def features(self) -> Matrix:
        """The rows φ(xᵢ) that w multiplies: X, a feature map's image, or a factor of K."""
        return self.embedded.features

    @property
    def feature_names(self) -> list[str] | None:
        """What each entry of w multiplies, or None if the features are not explicit."""
        return self.embedded.feature_names(self.training.names)

    def _shared(self, name: str) -> Any:
        if (
            not self.has_preset
            or self.parts
            or self.preset is self
            or not hasattr(self.preset, name)
        ):
            raise self._lacks(name)
        return getattr(self.preset, name)

    @property
    def f(self) -> Function:
        """The decision function, for terms such as `f(points)` and `f.norm` under any kernel."""
        return self._shared("f")

    @property
    def w(self) -> cp.Variable:
        """The primal's weights."""
        return self._shared("w")

    @property
    def b(self) -> cp.Expression:
        """The primal's intercept."""
        return self._shared("b")

    @property
    def xi(self) -> cp.Expression:
        """The primal's slacks."""
        return self._shared("xi")

    @property
    def margins(self) -> cp.Expression:
        """yᵢ(w·xᵢ + b) for each row of a classifier."""
        return self._shared("margins")

    @property
    def alpha(self) -> cp.Expression:
        """The dual's variable for the margins."""
        if "alpha" not in self.dual.var_dict:
            raise self._lacks("alpha")
        return self.dual.var_dict["alpha"]

    @property
    def has_terms_in_xi(self) -> bool:
        """Whether a term that was added to the preset uses `xi`."""
        return False

    @property
    def has_terms_by_row(self) -> bool:
        """Whether a term that was added to the preset uses `xi` or `margins`."""
        return False

    # New models from this one.

    def subject_to(self, *unnamed: cp.Constraint, **named: cp.Constraint) -> "Model":
        """Add constraints to the primal.

        Parameters
        ----------
        *unnamed, **named : cvxpy.Constraint, or a list of them
            Convex constraints in `f`, `w`, `b`, `xi`, `margins` and variables of your own. Each
            keyword names a multiplier.

        Returns
        -------
        Model
            A new model, whose dual is derived.

        Examples
        --------
        >>> import svmqp
        >>> model = svmqp.c_svm([0, 2], [-1, 1])
        >>> s = svmqp.solve(model.subject_to(eta=model.w <= 0.5))
        >>> s.multipliers["eta"].round(4)
        array([1.5])
        """
        raise self._lacks("primal to add to")

    def penalize(self, *terms: cp.Expression) -> "Model":
        """Add terms to the primal's objective.

        Parameters
        ----------
        *terms : cvxpy.Expression
            Convex numbers in `f`, `w`, `b`, `xi`, `margins` and variables of your own.

        Returns
        -------
        Model
            A new model, whose dual is derived.

        Examples
        --------
        >>> import cvxpy as cp, svmqp
        >>> model = svmqp.c_svm([0, 2], [-1, 1])
        >>> svmqp.solve(model.penalize(1.5 * cp.norm1(model.w))).w.round(4)
        array([0.5])
        """
        raise self._lacks("primal to add to")

    def rebuilt(self, **changes: object) -> "Model":
        """The same formulation with other `data` and `embedding`, or other settings such as `C`."""
        raise self._lacks("rows in memory")

    @property
    def centre(self) -> tuple[Array, float] | None:
        """A typical row's features and a typical target, if these are best subtracted first."""
        return None

    def centred(self) -> "Model":
        """The same problem on centred features and targets, where rounding costs fewer digits."""
        raise self._lacks("rows in memory")

    def on_rows(self, rows: Any) -> "Model":
        """Build the same model on some of its rows.

        Parameters
        ----------
        rows : array_like or slice
            The rows' numbers from 0, or a mask. Every class needs a row.

        Returns
        -------
        Model
            A new model with the same settings. Added terms keep any data of your own that they
            were written with, and terms in `xi` or `margins` are refused.

        Examples
        --------
        >>> import svmqp
        >>> model = svmqp.c_svm([0, 1, 2, 4], [-1, -1, 1, 1])
        >>> svmqp.solve(model.on_rows([0, 3])).w
        array([0.5])
        """
        preset = self.preset
        if self.has_terms_by_row:
            raise InputError("Terms in xi or margins are tied to the rows. Add them after on_rows.")
        try:
            rows = np.arange(len(self.y))[rows,].reshape(-1)
        except IndexError as error:
            raise InputError(f"These are not rows of the model: {error}.") from None
        data, embedding = preset.among(rows)
        return self.rebuilt(data=data.validated(), embedding=embedding)

    # A preset's functions at given numbers.

    def lagrangian(
        self, w: Any, b: float, xi: Any, alpha: Any, mu: Any = None, **width: float
    ) -> float:
        """Evaluate a preset's Lagrangian.

        Parameters
        ----------
        w, b, xi : array_like
            The primal variables. `xi` may be None for 0.
        alpha, mu : array_like
            The multipliers. `mu` may be None for 0.
        **width : float
            `rho=` for a ν-SVM, or `epsilon=` for a ν-SVR.

        Returns
        -------
        float
            L at those numbers, feasible or not.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.c_svm([0, 2], [-1, 1]).lagrangian([1], -1, [0, 0], [0.5, 0.5], [0.5, 0.5])
        0.5
        """
        raise self._lacks("lagrangian")

    def primal_value(self, w: Any, b: float) -> float:
        """Evaluate a preset's primal objective, with the best slacks.

        Parameters
        ----------
        w : array_like
            The weights.
        b : float
            The intercept.

        Returns
        -------
        float
            An upper bound on p*, or +∞ if a hard margin is violated.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.c_svm([0, 2], [-1, 1]).primal_value([0], 0)
        2.0
        """
        raise self._lacks("primal_value")

    def dual_value(self, alpha: Any) -> float:
        """Evaluate a preset's dual function, the minimum of L over the primal variables.

        Parameters
        ----------
        alpha : array_like
            The margins' multipliers.

        Returns
        -------
        float
            A lower bound on p*, or −∞ unless α is feasible.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.c_svm([0, 2], [-1, 1]).dual_value([0.25, 0.25])
        0.375
        """
        raise self._lacks("dual_value")

    def __copy__(self) -> Self:
        """A model never changes, and a copy must share the variables that are yet to be made."""
        return self

    def __getstate__(self) -> tuple[dict[str, object], int]:
        """The fields and the variables. What was cached is large, and may hold a solver."""
        kept = {field.name for field in fields(self)}
        return trees.packed({k: v for k, v in vars(self).items() if k in kept or _has_variables(v)})

    def __setstate__(self, state: tuple[dict[str, object], int]) -> None:
        vars(self).update(trees.unpacked(*state))


class Composite(Model):
    """A model that is made from a preset, whose own symbols and settings it passes on."""

    has_preset = True

    @property
    def rho(self) -> cp.Variable:
        return self._shared("rho")

    @property
    def epsilon(self) -> cp.Variable | float:
        return self._shared("epsilon")

    @property
    def C(self) -> float:
        return self._shared("C")

    @property
    def nu(self) -> float:
        return self._shared("nu")


def _has_variables(value: object) -> bool:
    is_expression = isinstance(value, cp.Expression) and not value.is_constant()
    return is_expression or isinstance(value, Function)
