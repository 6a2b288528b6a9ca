"""`derive`: the Lagrange dual of whatever the user wrote, step by step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp

from svmqp.arrays import Array
from svmqp.conic.diagnosis import strong_duality
from svmqp.conic.pair import solve_pair
from svmqp.display import Block, Displayed
from svmqp.duality.expressions import as_problem
from svmqp.duality.printers import source
from svmqp.duality.printers.formulas import Step
from svmqp.duality.printers.steps import steps
from svmqp.duality.printers.typeset import Steps
from svmqp.duality.stages.kernelise import kernelises
from svmqp.models import Model, as_model
from svmqp.results import Solution


def derive(model: Model | cp.Problem) -> "Derivation":
    """Derive the Lagrange dual, as a textbook would.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        A preset, a variant, or a convex problem made of the supported atoms.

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
    """
    return Derivation(as_model(model))


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Displayed):
    """The way from a primal to its dual. Printing it shows the steps, and Jupyter typesets them.

    Attributes
    ----------
    model : Model
        The model whose dual this is.

    Examples
    --------
    >>> import svmqp
    >>> derivation = svmqp.derive(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> derivation.kernelises, round(float(derivation.dual.solve()), 4)
    (True, 0.25)
    """

    model: Model

    def __post_init__(self) -> None:
        _ = self.model.dualised  # so that a problem without a derived dual is refused at once

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return Derivation, (self.model,)

    @cached_property
    def dual(self) -> cp.Problem:
        """A new problem in the multipliers, whose optimal value is d*."""
        return as_problem(self.model.dualised.dual)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Each has a `title` and `lines`."""
        return tuple(steps(self.model.dualised, self.strong_duality))

    @property
    def kernelises(self) -> bool:
        """Whether the dual needs only the inner products of the rows."""
        return kernelises(self.model.dualised.primal, self.model.dualised.dual)

    @cached_property
    def strong_duality(self) -> str:
        """Whether p* = d* is guaranteed, and why."""
        return strong_duality(self.model.dualised)

    @property
    def data(self) -> dict[str, Any]:
        """The arguments for the function in `code`."""
        return source.data(self.model.dualised.dual)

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
        return source.source(self.model.dualised.dual)

    def latex(self, document: bool = True) -> str:
        r"""Write the steps in LaTeX.

        Parameters
        ----------
        document : bool
            Whether to give a whole document, or only its body, which needs amsmath.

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
        return Steps(self.steps).latex(document)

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
