"""`check`: solve the primal and the dual separately, and prove that they meet."""

from dataclasses import replace

import cvxpy as cp

from svmqp.data import validate
from svmqp.engines.options import SolverOptions
from svmqp.engines.primal_and_dual import MAX_ROWS
from svmqp.engines.table import best_result
from svmqp.models import Model, as_model
from svmqp.results import Result

MAX_PARTS = 300  # the pairs of 25 classes; two CVXPY solves for each take a few seconds in all


def check(
    model: Model | cp.Problem, *, tol: float | None = None, solver: str | None = None
) -> Result:
    """Solve the primal and the dual separately, and certify p* = d* and the KKT conditions.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        A preset, a variant, or any convex problem.
    tol : float, optional
        The largest relative gap and KKT residual to accept. The default is 1e-8 for a preset or any
        linear or quadratic program, and 1e-6 otherwise.
    solver : {"osqp", "ecos", "clarabel"}, optional
        The only solver to use. By default, a variant or a plain problem goes to Clarabel. For a
        preset the next one takes over if a certificate fails, and an engine gives both sides of
        one that is too large for them.

    Returns
    -------
    Result
        The certificate and the solution. Its `ok` is False if the certificate does not hold.

    Examples
    --------
    >>> import svmqp
    >>> result = svmqp.check(svmqp.c_svm([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> result.ok, round(result.p, 8), round(result.d, 8)
    (True, 0.25, 0.25)
    """
    model = as_model(model)
    tol = validate.tolerance(tol, model.default_tol)
    is_large = bool(model.parts) and (len(model.y) > MAX_ROWS or len(model.parts) > MAX_PARTS)
    options = SolverOptions(tol, solver, solves_both=True, may_compile=False)
    result = best_result(model, SolverOptions(tol) if is_large and solver is None else options)
    # Each subproblem's attempts end with an engine's if two CVXPY solves did not settle it.
    notes = dict.fromkeys(result.notes)
    for attempts in (part.attempts for part in [*result.parts.values()] or [result]):
        if attempts[-1].problem == "both":
            cause = "would be slow here" if attempts[0].problem == "both" else "were not certified"
            notes[f"Two CVXPY solves {cause}. One engine run gave both sides."] = None
    return replace(result, notes=tuple(notes))
