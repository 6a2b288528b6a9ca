"""The errors that svmqp raises, and the words that their messages share."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

LISTED = 6  # more items than this make a message hard to read


def listing(items: Iterable[Any]) -> str:
    """The first few items, separated by commas."""
    first = [str(item) for item in islice(items, LISTED + 1)]
    return ", ".join(first[:LISTED] + ["…"] * (len(first) > LISTED))


def name_rows(rows: Sequence[int], lines: Any = None) -> str:
    """'rows 0, 3', counted from 0, or the matching lines of the file that they came from."""
    word, numbers = ("row", rows) if lines is None else ("line", [lines[row] for row in rows])
    return f"{word}{'s' * (len(rows) > 1)} {listing(numbers)}"


class SvmqpError(Exception):
    """The base of every error that svmqp raises."""


class InputError(SvmqpError, ValueError):
    """The data, a file or an option cannot be used."""


class LimitError(InputError):
    """The request is past one of the limits in `svmqp.limits`."""


class IndefiniteKernelError(InputError):
    """The Gram matrix has a negative `eigenvalue`, so the dual is not concave."""

    def __init__(self, eigenvalue: float) -> None:
        super().__init__(eigenvalue)
        self.eigenvalue = eigenvalue

    def __str__(self) -> str:
        return (
            f"The Gram matrix is indefinite, with the eigenvalue {self.eigenvalue:.3g}, so this is "
            'not a kernel on these rows. Choose another, or pass indefinite="clip" (--indefinite '
            "clip) to set the negative eigenvalues to 0."
        )


class NotSeparableError(InputError):
    """The hard margin has no solution, because `point` lies in both classes' convex hulls.

    `weights` has a number for each row and sums to 1 in each class. Either class's weighted mean
    is `point`, which is None where the kernel has no explicit features.
    """

    def __init__(
        self, point: Any, weights: Any, negative: Sequence[int], positive: Sequence[int]
    ) -> None:
        super().__init__(point, weights, negative, positive)
        self.point, self.weights = point, weights
        self.negative, self.positive = negative, positive
        self.lines: Any = None

    def __str__(self) -> str:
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
    """No point meets all of `constraints`, though one meets any fewer of them."""

    def __init__(self, message: str, constraints: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.constraints = tuple(constraints)


class UnboundedError(InputError):
    """The objective improves for ever as `variables` grow, and `constraints` do not stop them."""

    def __init__(
        self, message: str, variables: Sequence[str] = (), constraints: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.variables, self.constraints = tuple(variables), tuple(constraints)


class NotCertifiedError(SvmqpError, ValueError):
    """No answer reached the tolerance. `solution` is the best one found, if there is one."""

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution
