"""`Function`: the unknown of a formulation, and how its values become predictions."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, dense, equal, fingerprint
from svmqp.data import validate
from svmqp.data.training import own_copy
from svmqp.duality import trees
from svmqp.errors import InputError, NotApplicable
from svmqp.functions.embedding import Embedding
from svmqp.functions.terms import Norm, Scores
from svmqp.kernels.functions import Kernel, KernelLike, is_precomputed

RULES = ("sign", "value", "inlier", "ball", "rank")


@dataclass(frozen=True, eq=False)
class Readout:
    """Whose sum predicts, and by which rule. Without one, it is read from the formulation."""

    functions: tuple["Function", ...]
    rule: str | None = None  # one of RULES, or "largest" for the class with the largest function
    classes: Array | None = None
    thresholds: cp.Expression | None = None

    def __add__(self, other: object) -> "Readout":
        if isinstance(other, int) and not other:  # with which Python's sum starts
            return self
        other = Readout((other,)) if isinstance(other, Function) else other
        if not isinstance(other, Readout) or self.rule or other.rule:
            raise InputError(
                "Only Functions add up to a predictor. For an expression call f on points, as in "
                "f(X) + b. An intercept that every row's loss shares is found without being named."
            )
        return Readout(self.functions + other.functions)

    __radd__ = __add__

    def predicting(self, rule: str, *, thresholds: Any = None, classes: Any = None) -> "Readout":
        """As `Function.predicting`, for the sum of the functions."""
        rule = validate.choice("rule", rule, RULES)
        if (thresholds is None) == (rule == "rank"):
            raise InputError('The rule "rank" needs thresholds, and no other rule takes them.')
        if thresholds is not None:
            is_expression = isinstance(thresholds, cp.Expression)
            thresholds = thresholds if is_expression else validate.floats("thresholds", thresholds)
            thresholds = cp.vec(thresholds, "F")
        usual = np.array([-1, 1]) if thresholds is None else np.arange(thresholds.size + 1)
        if classes is not None and rule not in ("sign", "rank"):
            raise InputError(f'The rule "{rule}" has no classes.')
        if classes is not None and np.shape(classes) != usual.shape:
            raise InputError(f"This rule needs {len(usual)} classes, not {np.size(classes)}.")
        return Readout(
            self.functions, rule, usual if classes is None else np.array(classes), thresholds
        )


class Function:
    """A decision function f(x) = w·φ(x) + b to solve for, under any kernel.

    Call it on any points for a CVXPY expression, and give the problem to `minimize`. The optimum is
    over the kernel's whole function space.

    Parameters
    ----------
    kernel : Kernel, str or callable, optional
        As for `c_svm`. The default is linear.
    intercept : bool
        Whether there is a b.
    name : str
        With any name but f, such as g, its variables are called w_g and b_g.
    indefinite : {"refuse", "clip"}
        Whether a Gram matrix with negative eigenvalues is an error, or has them set to 0.

    Attributes
    ----------
    norm : cvxpy.Expression
        ‖w‖, the norm in the kernel's space, which leaves out b.
    b : cvxpy.Expression
        The intercept, which is the constant 0 if there is none.

    Examples
    --------
    >>> import svmqp
    >>> f = svmqp.Function("rbf")
    >>> s = svmqp.solve(svmqp.minimize(f.norm**2, eta=f([0, 1, 2]) == [3, 5, 4]))
    >>> s.predict([1, 1.5]).round(2)
    array([5.  , 4.77])
    """

    def __init__(
        self,
        kernel: KernelLike = None,
        *,
        intercept: bool = True,
        name: str = "f",
        indefinite: str = "refuse",
    ) -> None:
        if not isinstance(name, str) or not name:
            raise InputError(f"A Function's name must be a word, but it is {name!r}.")
        self.name, self._kernel, self._indefinite = name, kernel, indefinite
        self.b = cp.Variable(name=self.named("b")) if intercept else cp.Constant(0)
        self.norm = Norm(self)
        self.training: Embedding | None = None  # a preset's rows
        self.columns: tuple[str, ...] | None = None  # the names that the first points had
        self.flat: set[Embedding] = set()  # the flat lists that were read as one feature
        self.numbers: dict[Embedding, int] = {}  # each set of points, in the order of its first use
        self._seen: dict[Hashable, list[Embedding]] = {}

    @classmethod
    def on(
        cls, training: Embedding, columns: tuple[str, ...] | None, b: cp.Expression
    ) -> "Function":
        """A preset's function."""
        function = cls(training.kernel, intercept=False)
        function.training, function.columns, function.b = training, columns, b
        function._seen[fingerprint(training.X)], function.numbers[training] = [training], 0
        return function

    def __repr__(self) -> str:
        return f"<Function {self.name}>"

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(
            trees.unpacked({k: v for k, v in state.items() if k != "norm"}, 0) | state
        )

    def __add__(self, other: object) -> Readout:
        """The sum of functions, as a predictor."""
        return Readout((self,)) + other

    __radd__ = __add__

    def __call__(self, points: Any) -> cp.Expression:
        """Evaluate f.

        Parameters
        ----------
        points : array_like, data frame or sparse matrix
            One row for each point, whether it is a training row or not. A flat list is one feature,
            or one point if earlier points had that many features.

        Returns
        -------
        cvxpy.Expression
            f(x) for each point, which is affine in f.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.Function()([[0, 1], [2, 3], [4, 5]]).shape
        (3,)
        """
        what = f"{self.name}'s points"
        if isinstance(points, cp.Expression):
            if not isinstance(points, cp.Constant):
                raise InputError(f"{what} must be numbers, and not CVXPY variables or Parameters.")
            points = points.value
        if getattr(points, "shape", ())[:1] == (0,):  # an empty group
            return cp.Constant(np.zeros(0))
        points = validate.by_name(points, self.columns)
        X = own_copy(validate.matrix([points] if np.isscalar(points) else points, what))
        is_flat = np.ndim(points) < 2
        if not self._seen:
            self.columns = validate.column_names(points)
        width = self.first.X.shape[1] if self._seen else X.shape[1]
        is_point = is_flat and (not np.ndim(points) or X.shape[0] == width > 1)
        X = X.T if is_point else X
        if X.shape[1] != width:
            raise InputError(f"{what} had {width} columns before, but these have {X.shape[1]}.")
        embedding = self.embedded(X)
        if is_flat and not is_point:
            self.flat.add(embedding)
        b = None if isinstance(self.b, cp.Constant) else self.b
        return Scores(self, embedding, () if is_point else X.shape[:1], b)

    def embedded(self, X: Matrix) -> Embedding:
        """Equal points share one embedding, so that the kernel sees them once."""
        alike = self._seen.get(key := fingerprint(X), [])
        if found := next((known for known in alike if known.X is X or equal(known.X, X)), None):
            return found
        if is_precomputed(self._kernel) and (self._seen or X.shape[0] != X.shape[1]):
            raise InputError(
                f"A precomputed kernel knows only the points of one Gram matrix K. Put every point "
                f"in K, and pick some with {self.name}(K)[rows]."
            )
        if not self._seen:
            found = Embedding.of(X, self._kernel, self._indefinite)
        else:
            is_sparse = sparse.issparse(self.first.X)
            found = self.first.beside(sparse.csr_array(X) if is_sparse else dense(X))
        self._seen[key], self.numbers[found] = [*alike, found], len(self.numbers)
        return found

    @property
    def first(self) -> Embedding:
        """The first points, which fixed the kernel and the number of features."""
        if not self._seen:
            raise NotApplicable(
                f"The number of features is not known yet. Call {self.name} on its points first."
            )
        return next(iter(self.numbers))

    @property
    def kernel(self) -> Kernel:
        """The kernel, once f has been called on some points."""
        return self.first.kernel

    @property
    def is_explicit(self) -> bool:
        """Whether w has coordinates that mean something."""
        return self.first.explicit

    @property
    def w(self) -> cp.Variable:
        """The weights, if the features are explicit and f has been called on some points."""
        if not self.is_explicit:
            raise NotApplicable(
                "With this kernel w has no explicit features, so it would depend on an arbitrary "
                f"basis. Use {self.name}(points) and {self.name}.norm."
            )
        return self.weights

    @cached_property
    def weights(self) -> cp.Variable:
        """w in the first points' coordinates, which under a kernel are a factor of their K."""
        return cp.Variable(self.first.features.shape[1], name=self.named("w"))

    def named(self, letter: str) -> str:
        """What its w or its b is called."""
        return letter if self.name == "f" else f"{letter}_{self.name}"

    def predicting(self, rule: str, *, thresholds: Any = None, classes: Any = None) -> Readout:
        """Say how f predicts, for `minimize(predictor=…)`.

        Parameters
        ----------
        rule : {"sign", "value", "inlier", "ball", "rank"}
            "sign" classifies, and "value" regresses. "inlier" gives +1 where f(x) ≥ 0, and "ball"
            where f(x) ≥ k(x, x), and they give −1 elsewhere. "rank" gives the class that comes
            after as many others as there are thresholds below f(x).
        thresholds : cvxpy.Expression or array_like, optional
            For "rank", one fewer than there are classes.
        classes : array_like, optional
            The labels, from the lowest f to the highest. The default is −1 and 1, or 0, 1, 2, ….

        Returns
        -------
        object
            What `minimize` takes as its predictor.

        Examples
        --------
        >>> import svmqp
        >>> f = svmqp.Function()
        >>> rule = f.predicting("sign", classes=["no", "yes"])
        >>> model = svmqp.minimize(f.norm**2, f([0, 2]) == [-1, 1], predictor=rule)
        >>> svmqp.solve(model).predict([5]).tolist()
        ['yes']
        """
        return Readout((self,)).predicting(rule, thresholds=thresholds, classes=classes)
