"""`derive`: the Lagrange dual of whatever the user wrote, step by step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp

from svmqp.arrays import Array
from svmqp.conic.diagnosis import strong_duality
from svmqp.conic.dual_function import dual_function
from svmqp.conic.pair import solve_pair
from svmqp.data import validate
from svmqp.display import Block, Displayed
from svmqp.duality.expressions import as_problem
from svmqp.duality.printers.formulas import Step
from svmqp.duality.printers.source import Source
from svmqp.duality.printers.steps import PARTS, Lecture
from svmqp.duality.printers.typeset import Steps
from svmqp.duality.stages.kernelise import feature_spaces
from svmqp.duality.textbook import Textbook
from svmqp.duality.trees import require_values
from svmqp.models import Model, as_model
from svmqp.results import Solution

NOTATIONS = ("matrix", "sums")


def derive(model: Model | cp.Problem, notation: str = "matrix") -> "Derivation":
    """Derive the Lagrange dual, as a textbook would.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        A preset, a variant, or any convex problem.
    notation : {"matrix", "sums"}
        Whether to print XᵀYα or Σᵢ αᵢyᵢxᵢ.

    Returns
    -------
    Derivation
        The steps, and the dual as a CVXPY problem, as Python source and as LaTeX.

    Examples
    --------
    >>> import svmqp
    >>> derivation = svmqp.derive(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> print(derivation.steps[5].lines[0])
        maximise over α:  1ᵀα − ½αᵀYKYα
    >>> print(svmqp.derive(derivation.model, notation="sums").steps[5].lines[0])
        maximise over α:  Σᵢ αᵢ − ½ΣᵢΣⱼ αᵢαⱼyᵢyⱼ xᵢ·xⱼ
    """
    return Derivation(as_model(model), validate.choice("notation", notation, NOTATIONS))


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Displayed):
    """The way from a primal to its dual. Printing it shows the steps, and Jupyter typesets them.

    Attributes
    ----------
    model : Model
        The model whose dual this is.
    notation : {"matrix", "sums"}
        How its formulas are printed.

    Examples
    --------
    >>> import svmqp
    >>> derivation = svmqp.derive(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> derivation.kernelises, round(float(derivation.dual.solve()), 4)
    (True, 0.25)
    """

    model: Model
    notation: str = "matrix"

    def __post_init__(self) -> None:
        _ = self.model.textbook  # so that a problem without a derived dual is refused at once

    def __reduce__(self) -> tuple[type, tuple[Model, str]]:
        return Derivation, (self.model, self.notation)

    @cached_property
    def _lecture(self) -> Lecture:
        book = self.model.textbook
        return Lecture(book, feature_spaces(book.primal), self.notation == "sums")

    @cached_property
    def _source(self) -> Source:
        return Source.of(Textbook.of(self.model.dualised.convex, names_numbers=True))

    @cached_property
    def dual(self) -> cp.Problem:
        """A new problem in the multipliers, whose optimal value is d*."""
        return as_problem(self.model.textbook.dual)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Each has a `title` and `lines`."""
        return tuple(self._lecture.steps(self.strong_duality))

    @property
    def kernelises(self) -> bool | None:
        """Whether the dual needs only the inner products of the rows, or None if there are none."""
        spaces = self._lecture.spaces
        return all(space.kernelises for space in spaces) if spaces else None

    @cached_property
    def strong_duality(self) -> str:
        """Whether p* = d* is guaranteed, and why."""
        return strong_duality(self.model.dualised)

    @property
    def data(self) -> dict[str, Any]:
        """The arguments for the function in `code`."""
        return dict(self._source.data)

    def dual_function(self, **multipliers: Any) -> float:
        """Evaluate g, the least value of the Lagrangian. It is a bound on p*.

        Parameters
        ----------
        **multipliers : array_like
            By their printed names, with `lambda_` for λ. One number stands for every entry. Any
            that are left out take their best values, as if their constraints had been kept.

        Returns
        -------
        float
            g, which is −∞ outside its domain. For a maximisation it is the upper bound, or +∞.

        Examples
        --------
        >>> import svmqp
        >>> derivation = svmqp.derive(svmqp.c_svm([0, 2], [-1, 1]))
        >>> derivation.dual_function(alpha=0.25), derivation.dual_function(alpha=[0.25, 0.5])
        (0.375, -inf)
        """
        require_values(self.model.dualised.parameters)
        return dual_function(self.model.textbook, multipliers)

    def code(self) -> str:
        """Write the dual as Python source.

        Returns
        -------
        str
            The source of a function `dual`, so that `dual(**derivation.data)` is the dual.

        Examples
        --------
        >>> import svmqp
        >>> print(svmqp.derive(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1])).code())
        import cvxpy as cp
        ...
        def dual(X, y, C):
            n, d = X.shape
        ...
        """
        return self._source.text

    def latex(self, document: bool = True, part: str | None = None) -> str:
        r"""Write the steps in LaTeX, or one part of them for a paper.

        Parameters
        ----------
        document : bool
            Whether to give a whole document, or only its body, which needs amsmath.
        part : {"primal", "lagrangian", "dual", "kkt"}, optional
            Give only this display and the definitions that it needs, without a document.

        Returns
        -------
        str
            The LaTeX source.

        Examples
        --------
        >>> import svmqp
        >>> r"0 \le \alpha \le C" in svmqp.derive(svmqp.c_svm([0, 2], [-1, 1])).latex()
        True
        """
        if part is None:
            return Steps(self.steps).latex(document)
        lines = self._lecture.part(validate.choice("part", part, PARTS))
        return Steps([Step("", tuple(lines))]).latex(document=False)

    def recover(self) -> Solution:
        """Solve the dual, and read the primal from the multipliers of its equations.

        Returns
        -------
        Solution
            The primal variables and the multipliers, by name, with their certificate.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.derive(svmqp.c_svm([0, 2], [-1, 1])).recover().values["w"].round(4)
        array([1.])
        """
        return solve_pair(self.model, self.model.default_tol, both=False)[0].solution

    def _describe(self, lines: Array | None = None) -> list[Block]:
        return [Steps(self.steps)]

    def _repr_markdown_(self) -> str:
        return Steps(self.steps).markdown()
