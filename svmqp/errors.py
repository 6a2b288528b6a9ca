"""The errors that svmqp raises, and the words that their messages share."""

import traceback
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from svmqp.spelling import encodable

if TYPE_CHECKING:  # the command's --help imports this module, and must not wait for NumPy
    from svmqp.arrays import Array

LISTED = 6  # more items than this make a message hard to read


def listing(items: Iterable[object]) -> str:
    """The first few items, separated by commas."""
    first = [str(item) for item in islice(items, LISTED + 1)]
    return ", ".join(first[:LISTED] + ["…"] * (len(first) > LISTED))


def name_rows(rows: Sequence[int], lines: "Array | None" = None) -> str:
    """'rows 0, 3', counted from 0, or the matching lines of the file that they came from."""
    word, numbers = ("row", rows) if lines is None else ("line", [lines[row] for row in rows])
    return f"{word}{'s' * (len(rows) > 1)} {listing(numbers)}"


def last_line_in(filename: str, error: BaseException) -> int | None:
    """The last line of this file that an error passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in frames[::-1] if frame.filename == filename), None)


class SvmqpError(Exception):
    """The base of every error that svmqp raises.

    Examples
    --------
    >>> import svmqp
    >>> try:
    ...     svmqp.c_svm([0, 1], ["a", "a"])
    ... except svmqp.SvmqpError as error:
    ...     print(error)
    y has only one class, 'a'. A classifier needs two.
    """

    def __str__(self) -> str:
        return encodable(self._message())

    def _message(self) -> str:
        return super().__str__()


class InputError(SvmqpError, ValueError):
    """The data, a file or an option cannot be used. The message names the cause and the place.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.c_svm([0, 1, 2], [-1, 1])
    Traceback (most recent call last):
    svmqp.errors.InputError: X has 3 rows, but y has 2. They must match.
    """


class NotApplicable(InputError, AttributeError):
    """A model or a solution was asked for something that only other kinds have."""


class LimitError(InputError):
    """The request is past one of the limits in `svmqp.limits`.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.c_svm(range(500), range(500))
    Traceback (most recent call last):
    svmqp.errors.LimitError: The labels have 500 classes, and the limit is 100. ...
    """


class IndefiniteKernelError(InputError):
    """The Gram matrix has a negative eigenvalue, so the dual is not concave.

    Attributes
    ----------
    eigenvalue : float
        The lowest one.

    Examples
    --------
    >>> import svmqp
    >>> try:
    ...     svmqp.solve(svmqp.c_svm([[0, 1], [1, 0]], [-1, 1], kernel="precomputed"))
    ... except svmqp.IndefiniteKernelError as error:
    ...     print(round(error.eigenvalue, 6))
    -1.0
    """

    def __init__(self, eigenvalue: float) -> None:
        super().__init__(eigenvalue)
        self.eigenvalue = eigenvalue

    def _message(self) -> str:
        return (
            f"The Gram matrix is indefinite, with the eigenvalue {self.eigenvalue:.3g}, so this is "
            'not a kernel on these rows. Choose another, or pass indefinite="clip" beside it '
            "(--indefinite clip) to set the negative eigenvalues to 0."
        )


class NotSeparableError(InputError):
    """The hard margin has no solution, because the classes' convex hulls meet.

    Attributes
    ----------
    point : ndarray or None
        A point in both hulls, or None if the kernel has no explicit features.
    weights : ndarray
        A number for each row. They sum to 1 in each class, whose weighted mean is `point`.

    Examples
    --------
    >>> import svmqp
    >>> try:
    ...     svmqp.solve(svmqp.c_svm([0, 1, 2], [-1, 1, -1], C=float("inf")))
    ... except svmqp.NotSeparableError as error:
    ...     print(error.point, error.weights)
    [1.] [0.5 1.  0.5]
    """

    def __init__(
        self, point: "Array | None", weights: "Array", negative: list[int], positive: list[int]
    ) -> None:
        super().__init__(point, weights, negative, positive)
        self.point, self.weights = point, weights
        self.negative, self.positive = negative, positive
        self.lines: Array | None = None

    def _message(self) -> str:
        rows = f"{name_rows(self.negative, self.lines)} and {name_rows(self.positive, self.lines)}"
        if self.point is None:
            return (
                "The classes are not separable with this kernel, so the hard margin has no "
                f"solution: to within rounding, their convex hulls meet ({rows}). Use a finite C."
            )
        return (
            "The classes are not linearly separable, so the hard margin has no solution: "
            f"({listing(f'{x:.6g}' for x in self.point)}) lies in the convex hull of both "
            f"({rows}). Use a finite C or a kernel."
        )


class InfeasibleError(InputError):
    """No point meets all the constraints.

    Attributes
    ----------
    constraints : tuple of str
        The names of some that cannot all hold. Any that a proof can do without is left out.
    multipliers : mapping
        Farkas's certificate, which has a λ for each of them, not negative for an inequality. The
        sum of λ·(left − right) is above 0 at every point, so some left ≤ right fails there.

    Examples
    --------
    >>> import svmqp
    >>> model = svmqp.c_svm([0, 2], [-1, 1])
    >>> try:
    ...     svmqp.solve(model.subject_to(low=model.w >= 2, high=model.w <= 1))
    ... except svmqp.InfeasibleError as error:
    ...     print(error.constraints)
    ('low', 'high')
    """

    def __init__(self, message: str, multipliers: "Mapping[str, Array] | None" = None) -> None:
        super().__init__(message)
        self.multipliers = dict(multipliers or {})
        self.constraints = tuple(self.multipliers)


class UnboundedError(InputError):
    """The objective improves for ever.

    Attributes
    ----------
    variables : tuple of str
        The names of the variables that run away.
    constraints : tuple of str
        The names of the constraints on them, which do not stop that.
    point, ray : mapping
        The proof, with a value for each variable by name. For every t ≥ 0, point + t·ray is
        feasible, and the objective there improves in proportion to t.

    Examples
    --------
    >>> import cvxpy as cp, svmqp
    >>> x = cp.Variable(name="x")
    >>> try:
    ...     svmqp.solve(cp.Problem(cp.Minimize(x), [x <= 0]))
    ... except svmqp.UnboundedError as error:
    ...     print(error.variables)
    ('x',)
    """

    def __init__(
        self,
        message: str,
        constraints: Sequence[str] = (),
        point: "Mapping[str, Array] | None" = None,
        ray: "Mapping[str, Array] | None" = None,
    ) -> None:
        super().__init__(message)
        self.constraints, self.point, self.ray = tuple(constraints), point or {}, ray or {}
        self.variables = tuple(name for name, direction in self.ray.items() if direction.any())


class NotCertifiedError(SvmqpError, ValueError):
    """No answer reached the tolerance.

    Attributes
    ----------
    solution : Solution or None
        The best one found, if there is one.

    Examples
    --------
    >>> import svmqp
    >>> data = svmqp.load("breast_cancer")
    >>> try:
    ...     svmqp.solve(svmqp.c_svm(data.X, data.y), tol=1e-40)
    ... except svmqp.NotCertifiedError as error:
    ...     print(round(error.solution.certificate.p, 4))
    48.8757
    """

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution
