"""`solve`: the quickest way to one certified solution."""

import cvxpy as cp

from svmqp.data import validate
from svmqp.engines.options import SolverOptions
from svmqp.engines.table import best_solution
from svmqp.models import Model, as_model
from svmqp.results import Solution, certified


def solve(model: Model | cp.Problem, *, tol: float | None = None) -> Solution:
    """Solve a model by the quickest engine whose answer can be certified.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        A preset, a variant, or any convex problem.
    tol : float, optional
        The largest relative gap and KKT residual to accept. The default is 1e-8 for a preset or any
        linear or quadratic program, and 1e-6 otherwise.

    Returns
    -------
    Solution
        One whose certificate holds.

    Raises
    ------
    NotCertifiedError
        If no answer reaches the tolerance. The error has the best `solution`.

    Examples
    --------
    >>> import svmqp
    >>> data = svmqp.load("iris")
    >>> s = svmqp.solve(svmqp.c_svm(data.X, data.y, kernel="rbf"))
    >>> s.certificate.ok, s.predict([[5.0, 3.4, 1.5, 0.2]]).tolist()
    (True, ['setosa'])
    """
    model = as_model(model)
    options = SolverOptions(validate.tolerance(tol, model.default_tol))
    return certified(best_solution(model, options))
