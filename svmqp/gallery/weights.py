"""Variants that restrict the weights, or measure them in another way."""

from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.functions import Function
from svmqp.gallery.symbols import margins_of
from svmqp.kernels.functions import KernelLike
from svmqp.models import Model
from svmqp.models.c_svm import c_svm
from svmqp.models.formulation import minimize
from svmqp.models.preset import named


def no_intercept(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """The hyperplane passes through the origin, and the dual loses Σαᵢyᵢ = 0.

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
    >>> round(svmqp.check(svmqp.gallery.no_intercept(*svmqp.gallery.POINTS)).p, 3)
    2.66
    """
    f = Function(kernel, intercept=False)
    margins, xi = margins_of(f, X, y)
    objective = f.norm**2 / 2 + named("C", C) * cp.sum(xi)
    return minimize(objective, alpha=margins >= 1 - xi, mu=xi >= 0)


def l1_norm(X: Any, y: Any, C: float = 1.0) -> Model:
    """A linear program that selects features.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.l1_norm(*svmqp.gallery.POINTS)).p, 3)
    2.0
    """
    f = Function()
    margins, xi = margins_of(f, X, y)
    return minimize(cp.norm1(f.w) + named("C", C) * cp.sum(xi), alpha=margins >= 1 - xi, mu=xi >= 0)


def elastic_net(X: Any, y: Any, C: float = 1.0, strength: float = 0.5) -> Model:
    """Both norms of w.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    strength : float
        λ, the weight of ‖w‖₁.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.elastic_net(*svmqp.gallery.POINTS)).p, 3)
    1.889
    """
    model = c_svm(X, y, C)
    return model.penalize(named("lambda", strength) * cp.norm1(model.w))


def group_lasso(X: Any, y: Any, C: float = 1.0, groups: list | None = None) -> Model:
    """Selects whole groups of features.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    groups : list, optional
        The columns in each group. The default pairs neighbours.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.group_lasso(*svmqp.gallery.POINTS)).p, 3)
    2.0
    """
    f = Function()
    margins, xi = margins_of(f, X, y)
    groups = groups or [slice(j, j + 2) for j in range(0, f.w.size, 2)]
    objective = sum(cp.norm2(f.w[g]) for g in groups) + named("C", C) * cp.sum(xi)
    return minimize(objective, alpha=margins >= 1 - xi, mu=xi >= 0)


def sign(X: Any, y: Any, C: float = 1.0) -> Model:
    """No feature may count against the positive class.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.sign(*svmqp.gallery.POINTS)).p, 3)
    1.5
    """
    model = c_svm(X, y, C)
    return model.subject_to(eta=model.w >= 0)


def monotone(X: Any, y: Any, C: float = 1.0) -> Model:
    """Each weight is at least the one before it.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.monotone(*svmqp.gallery.POINTS)).p, 3)
    2.25
    """
    model = c_svm(X, y, C)
    return model.subject_to(eta=named("D", np.diff(np.eye(model.w.size), axis=0)) @ model.w >= 0)


def norm_ball(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """The least total slack with ‖w‖² ≤ t, where t is C.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the bound t.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.norm_ball(*svmqp.gallery.POINTS)).p, 3)
    1.0
    """
    f = Function(kernel)
    margins, xi = margins_of(f, X, y)
    return minimize(cp.sum(xi), alpha=margins >= 1 - xi, mu=xi >= 0, eta=f.norm**2 <= named("t", C))
