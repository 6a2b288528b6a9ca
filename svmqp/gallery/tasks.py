"""Variants that rank, regress, tell several classes apart at once, or find outliers."""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.data import validate
from svmqp.functions import Function
from svmqp.kernels.functions import KernelLike
from svmqp.models import Model
from svmqp.models.formulation import minimize
from svmqp.models.preset import named
from svmqp.models.svr import svr


def ranking(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """Each row should score above every row with a lower y. It predicts the score.

    Parameters
    ----------
    X, y, C
        The rows, their ranks, and the cost of slack.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.ranking(*svmqp.gallery.POINTS)).p, 3)
    0.5
    """
    f, (higher, lower) = Function(kernel, intercept=False), np.nonzero(np.greater.outer(y, y))
    pairs = sparse.eye_array(len(y), format="csr")
    loss = cp.sum(cp.pos(1 - cp.Constant(pairs[higher] - pairs[lower], name="D") @ f(X)))
    return minimize(f.norm**2 / 2 + named("C", C) * loss, predictor=f.predicting("value"))


def ordinal(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """Ordinal regression: one score, and a margin around the threshold after each rank.

    Parameters
    ----------
    X, y, C
        The rows, their ranks, and the cost of slack.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.ordinal(*svmqp.gallery.POINTS)).p, 3)
    1.5
    """
    f, ranks = Function(kernel, intercept=False), np.unique(y)
    theta = cp.Variable(len(ranks) - 1, name="theta")
    sides = named("S", np.where(np.greater.outer(np.asarray(y), ranks[:-1]), 1.0, -1.0))
    loss = cp.sum(cp.pos(1 - cp.multiply(sides, f(X)[:, None] - theta[None, :])))
    rule = f.predicting("rank", thresholds=theta, classes=ranks)
    return minimize(f.norm**2 / 2 + named("C", C) * loss, predictor=rule)


def crammer_singer(X: Any, y: Any, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """All classes at once, with one function for each.

    Parameters
    ----------
    X, y, C
        The rows, their labels of any kind, and the cost of slack.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.crammer_singer(*svmqp.gallery.POINTS)).p, 3)
    2.481
    """
    classes = np.unique(y)
    functions = [Function(kernel, intercept=False, name=f"{k + 1}") for k in range(len(classes))]
    scores, top = [f(X) for f in functions], cp.Variable(len(y), name="t")
    T = [named(f"T_{k + 1}", np.asarray(y) == label) for k, label in enumerate(classes)]
    loss = cp.sum(top) - sum(own @ score for own, score in zip(T, scores))
    above = [top >= score + 1 - own for own, score in zip(T, scores)]
    objective = sum(f.norm**2 for f in functions) / 2 + named("C", C) * loss
    return minimize(objective, alpha=above, predictor=dict(zip(classes.tolist(), functions)))


def quantile(X: Any, y: Any, C: float = 1.0, tau: float = 0.5, kernel: KernelLike = None) -> Model:
    """Quantile regression: about a share τ of the targets lie below f.

    Parameters
    ----------
    X, y, C
        The rows, their targets, and the cost of a unit of loss.
    tau : float
        τ, between 0 and 1.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.quantile(*svmqp.gallery.POINTS)).p, 3)
    0.889
    """
    f = Function(kernel)
    residuals, share = named("t", y) - f(X), named("tau", tau)
    loss = cp.sum(cp.maximum(share * residuals, (share - 1) * residuals))
    return minimize(f.norm**2 / 2 + named("C", C) * loss, predictor=f.predicting("value"))


def monotone_regression(
    X: Any,
    y: Any,
    C: float = 1.0,
    path: Any = None,
    epsilon: float = 0.1,
    kernel: KernelLike = "rbf",
) -> Model:
    """ε-SVR whose f does not fall from one point of a path to the next.

    Parameters
    ----------
    X, y, C
        The rows, their targets, and the cost of slack.
    path : array_like, optional
        The points in order. By default 50 span the first feature, with the others at their means.
    epsilon : float
        Half the height of the tube.
    kernel : Kernel, str or callable
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.monotone_regression(*svmqp.gallery.POINTS)).p, 3)
    1.993
    """
    model = svr(X, y, C, epsilon, kernel=kernel)
    if path is None:
        path = np.tile(model.X.mean(axis=0), (50, 1))
        path[:, 0] = np.linspace(model.X[:, [0]].min(), model.X[:, [0]].max())
    steps = named("D", np.diff(np.eye(len(path)), axis=0)) @ (model.f(path) - model.b)
    return model.subject_to(eta=steps >= 0)


def enclosing_ball(X: Any, y: Any = None, C: float = 1.0, kernel: KernelLike = None) -> Model:
    """The smallest ball around most rows. Its centre is w/2, and its squared radius ‖w‖²/4 + b.

    Parameters
    ----------
    X, y, C
        The rows, labels that are ignored, and the cost of slack.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.enclosing_ball(*svmqp.gallery.POINTS)).p, 3)
    2.5
    """
    f = Function(kernel)
    scores = f(X)  # ‖φ(x) − w/2‖² less the squared radius is k(x, x) − f(x)
    xi, k = cp.Variable(scores.size, name="xi"), named("k", f.kernel.diagonal(validate.matrix(X)))
    objective = f.norm**2 / 4 + f.b + named("C", C) * cp.sum(xi)
    return minimize(objective, alpha=k - scores <= xi, mu=xi >= 0, predictor=f.predicting("ball"))
