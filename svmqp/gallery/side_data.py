"""Variants that know more than the rows and their labels."""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from svmqp.arrays import dense
from svmqp.functions import Function
from svmqp.gallery.symbols import margins_of
from svmqp.kernels.functions import KernelLike
from svmqp.models import Model
from svmqp.models.c_svm import c_svm
from svmqp.models.formulation import minimize
from svmqp.models.preset import named


def fairness(
    X: Any, y: Any, C: float = 1.0, z: Any = None, limit: float = 0.05, kernel: KernelLike = None
) -> Model:
    """The score may have only a small covariance with a protected attribute z.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    z : array_like, optional
        Each row's protected attribute. The default is the first feature.
    limit : float
        The largest covariance allowed, of either sign.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.fairness(*svmqp.gallery.POINTS)).p, 3)
    3.841
    """
    model = c_svm(X, y, C, kernel=kernel)
    z = np.ravel(dense(model.X[:, [0]]) if z is None else z).astype(float)
    covariance, c = named("z", (z - z.mean()) / len(z)) @ (model.f(X) - model.b), named("c", limit)
    return model.subject_to(eta=covariance <= c, zeta=-covariance <= c)


def fair_kernel(
    X: Any, y: Any, C: float = 1.0, z: Any = None, limit: float = 0.05, kernel: KernelLike = "rbf"
) -> Model:
    """Equal opportunity: the positive rows of two groups get nearly the same mean score.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    z : array_like, optional
        True for the rows of one group. The default is every other positive row.
    limit : float
        The largest difference allowed between the two means.
    kernel : Kernel, str or callable
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.fair_kernel(*svmqp.gallery.POINTS)).p, 3)
    2.381
    """
    f, is_positive = Function(kernel), np.asarray(y) > 0
    margins, xi = margins_of(f, X, y)
    z = np.cumsum(is_positive) % 2 == 0 if z is None else np.asarray(z, bool)
    one, other = (group / max(group.sum(), 1) for group in (is_positive & z, is_positive & ~z))
    difference = named("z", (one - other) * (one.any() and other.any())) @ (f(X) - f.b)
    objective = f.norm**2 / 2 + named("C", C) * cp.sum(xi)
    fair = cp.abs(difference) <= named("c", limit)
    return minimize(objective, alpha=margins >= 1 - xi, mu=xi >= 0, eta=fair)


def universum(
    X: Any,
    y: Any,
    C: float = 1.0,
    U: Any = None,
    price: float = 0.5,
    width: float = 0.1,
    kernel: KernelLike = None,
) -> Model:
    """Points U of neither class are drawn to the boundary.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    U : array_like, optional
        The points of neither class. The default is three midpoints of rows.
    price : float
        The cost of a unit of |f(u)| beyond `width`.
    width : float
        How far from 0 f(u) may be at no cost.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.universum(*svmqp.gallery.POINTS)).p, 3)
    2.122
    """
    model = c_svm(X, y, C, kernel=kernel)
    U = (model.X[:3] + model.X[-3:]) / 2 if U is None else U
    excess = cp.pos(cp.abs(model.f(U)) - named("epsilon", width))
    return model.penalize(named("C_u", price) * cp.sum(excess))


def laplacian(
    X: Any,
    y: Any,
    C: float = 1.0,
    U: Any = None,
    smoothness: float = 0.1,
    neighbours: int = 3,
    kernel: KernelLike = "rbf",
) -> Model:
    """The Laplacian SVM: f changes little between neighbours, whether labelled or not.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    U : array_like, optional
        Points without labels. The default is none.
    smoothness : float
        The cost of a unit of (f(x) − f(z))² for each pair of neighbours x and z.
    neighbours : int
        How many each point has.
    kernel : Kernel, str or callable
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.laplacian(*svmqp.gallery.POINTS)).p, 3)
    3.02
    """
    model = c_svm(X, y, C, kernel=kernel)
    points = dense(model.X) if U is None else np.vstack([dense(model.X), U])
    nearest = KDTree(points).query(points, range(2, min(neighbours + 2, len(points) + 1)))[1]
    edges = np.unique(np.sort([np.indices(nearest.shape)[0].ravel(), nearest.ravel()], 0), axis=1)
    each = sparse.eye_array(len(points), format="csr")
    changes = cp.Constant(each[edges[0]] - each[edges[1]], name="D") @ (model.f(points) - model.b)
    return model.penalize(named("gamma", smoothness) * cp.sum_squares(changes))


def svm_plus(
    X: Any,
    y: Any,
    C: float = 1.0,
    Z: Any = None,
    gamma: float = 1.0,
    kernel: KernelLike = "rbf",
    slack_kernel: KernelLike = "rbf",
) -> Model:
    """SVM+: the slack is a second function, of features Z that are known only in training.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    Z : array_like, optional
        Each row's privileged features. The default is |X| + 1.
    gamma : float
        The weight of the slack function's squared norm.
    kernel : Kernel, str or callable
        That of the classifier f.
    slack_kernel : Kernel, str or callable
        That of the slack function g.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.svm_plus(*svmqp.gallery.POINTS)).p, 3)
    2.389
    """
    f, g = Function(kernel), Function(slack_kernel, name="g")
    margins, xi = margins_of(f, X, y)[0], g(np.abs(X) + 1 if Z is None else Z)
    objective = f.norm**2 / 2 + named("gamma", gamma) / 2 * g.norm**2 + named("C", C) * cp.sum(xi)
    return minimize(objective, alpha=margins >= 1 - xi, mu=xi >= 0, predictor=f)


def privileged(
    X: Any, y: Any, C: float = 1.0, Z: Any = None, gamma: float = 1.0, kernel: KernelLike = None
) -> Model:
    """SVM+ with a slack that is linear in the privileged features.

    Parameters
    ----------
    X, y, C
        The rows, their labels ±1, and the cost of slack.
    Z : array_like, optional
        Each row's privileged features. The default is |X| + 1.
    gamma : float
        The weight of the slack function's squared norm.
    kernel : Kernel, str or callable, optional
        As for `c_svm`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import svmqp
    >>> round(svmqp.check(svmqp.gallery.privileged(*svmqp.gallery.POINTS)).p, 3)
    1.529
    """
    return svm_plus(X, y, C, Z, gamma, kernel, slack_kernel=None)
