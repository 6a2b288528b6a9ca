"""Variants with another price for a margin."""

from typing import Any

import cvxpy as cp

from svmqp.functions import Function
from svmqp.gallery.symbols import margins_of
from svmqp.kernels.functions import KernelLike
from svmqp.models import Model
from svmqp.models.formulation import minimize
from svmqp.models.preset import named


def robust(X: Any, y: Any, C: float = 1.0, radius: float = 0.3, kernel: KernelLike = None) -> Model:
    """Each margin must hold wherever its point's features move within a ball.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    radius : float
        How far they may move.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.robust(*svmqp.gallery.POINTS)).p, 3)
    2.014
    """
    f = Function(kernel)
    margins, xi = margins_of(f, X, y)
    objective = f.norm**2 / 2 + named("C", C) * cp.sum(xi)
    return minimize(objective, alpha=margins >= 1 - xi + named("r", radius) * f.norm, mu=xi >= 0)


def slack_budget(
    X: Any, y: Any, C: float = 1.0, budget: float | None = None, kernel: KernelLike = None
) -> Model:
    """The widest margin with a total slack of at most B. Its multiplier plays the part of C.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and a number that is ignored.
    budget : float, optional
        B. The default is 0.6 for each row.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.slack_budget(*svmqp.gallery.POINTS)).p, 3)
    0.08
    """
    f = Function(kernel)
    margins, xi = margins_of(f, X, y)
    B = named("B", len(y) * 0.6 if budget is None else budget)
    return minimize(f.norm**2 / 2, alpha=margins >= 1 - xi, mu=xi >= 0, eta=cp.sum(xi) <= B)


def least_squares(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """Every margin is pulled to 1, so α has no sign and every row supports.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.least_squares(*svmqp.gallery.POINTS)).p, 3)
    0.667
    """
    f = Function(kernel)
    margins, xi = margins_of(f, X, y)
    objective = f.norm**2 / 2 + named("C", C) / 2 * cp.sum_squares(xi)
    return minimize(objective, alpha=1 - xi - margins == 0)


def pinball(X: Any, y: Any, C: float = 1.0, tau: float = 0.5, kernel: KernelLike = None) -> Model:
    """A margin above 1 costs a little too.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    tau : float
        What a margin above 1 costs, as a share of what one below it costs.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.pinball(*svmqp.gallery.POINTS)).p, 3)
    1.556
    """
    f = Function(kernel)
    margins, _ = margins_of(f, X, y)
    loss = cp.maximum(1 - margins, -named("tau", tau) * (1 - margins))
    return minimize(f.norm**2 / 2 + named("C", C) * cp.sum(loss))


def distance_weighted(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """Every point pushes the boundary away, the near ones hardest.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.distance_weighted(*svmqp.gallery.POINTS)).p, 3)
    4.333
    """
    f = Function(kernel)
    margins, xi = margins_of(f, X, y)
    objective = cp.sum(cp.inv_pos(margins + xi)) + named("C", C) * cp.sum(xi)
    return minimize(objective, eta=f.norm <= 1, mu=xi >= 0)
