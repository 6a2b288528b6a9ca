"""OSQP, ECOS and Clarabel, through CVXPY. Their status is recorded and never believed."""

import threading
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from io import StringIO
from typing import Any

import clarabel
import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL, dims_to_solver_cones
from scipy import sparse

from svmqp.arrays import TINY, Array, Matrix
from svmqp.data import validate
from svmqp.duality.trees import replaced
from svmqp.errors import InputError

SETTINGS: dict[str, dict[str, float]] = {
    "osqp": {"polishing": True, "max_iter": 4000},  # polishing is quicker than more iterations
    "ecos": {"max_iters": 200},
    "clarabel": {},
}
# For a problem without a box form, whose polish is cheap only if the active set is nearly right.
TIGHT: dict[str, dict[str, float]] = {
    "osqp": {"eps_abs": 1e-10, "eps_rel": 1e-10, "max_iter": 20_000, "polishing": False},
    "ecos": {"abstol": 1e-12, "reltol": 1e-11, "feastol": 1e-11},
    "clarabel": {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-11, "tol_feas": 1e-11},
}
OSQP_SIGINT, ECOS_SIGINT, ECOS_CLOSE = 10, -4, 10
# Near the optimum, ECOS reports Ctrl-C as "close to optimal". So that test is left to us.
NEVER_CLOSE = dict.fromkeys(["feastol_inacc", "abstol_inacc", "reltol_inacc"], TINY)
CLOSE_RESIDUAL, CLOSE_GAP = 1e-4, 5e-5  # its own defaults for it


@dataclass(frozen=True)
class RawAnswer:
    status: str
    values: dict[int, Array]  # by variable id, and empty if the solver gave no numbers
    multipliers: list[Array]  # in the order of the constraints


@cache
def installed() -> tuple[str, ...]:
    return tuple(name for name in SETTINGS if find_spec(name))


def solvers_for(is_quadratic: bool, named: str | None, preferred: str = "ecos") -> list[str]:
    """The solvers to try, in order: the named one alone, or all that fit the problem's class."""
    if named is None:
        order = dict.fromkeys([preferred, "ecos", "clarabel", "osqp"])
        return [s for s in order if s in installed() and (s != "osqp" or is_quadratic)]
    named = validate.choice("solver", named, SETTINGS)
    if named not in installed():
        raise InputError(f"The solver {named} is not installed. Use {' or '.join(installed())}.")
    if named == "osqp" and not is_quadratic:
        raise InputError("OSQP solves only quadratic programs, and this is not one. Use clarabel.")
    return [named]


def run(
    problem: cp.Problem,
    solver: str,
    units: Mapping[int, Array] | None = None,
    objective_scale: float = 1.0,
    tight: bool = False,
) -> RawAnswer:
    """Solve a copy in which each variable, by its id, and the objective have the given scales."""
    stand_ins = {}
    for variable in problem.variables():
        stand_in = cp.Variable(variable.shape, **variable.attributes)
        unit = (units or {}).get(variable.id)
        stand_ins[variable.id] = stand_in if unit is None else cp.multiply(unit, stand_in)
    constraints = [replaced(constraint, stand_ins) for constraint in problem.constraints]
    objective = type(problem.objective)(
        replaced(problem.objective.expr, stand_ins) / objective_scale
    )
    copy = cp.Problem(objective, constraints)
    settings = SETTINGS[solver] | (TIGHT[solver] if tight else {})
    try:
        # OSQP prints a remark about polishing even when it is told to be quiet.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(StringIO()):
            _solve(copy, solver, settings)
    except (cp.SolverError, NotImplementedError):
        return RawAnswer("failed", {}, [])
    values = {key: stand_in.value for key, stand_in in stand_ins.items()}
    if not all(value is not None and np.isfinite(value).all() for value in values.values()):
        values = {}
    multipliers = [_times(objective_scale, constraint.dual_value) for constraint in constraints]
    return RawAnswer(copy.status, values, multipliers)


def _solve(problem: cp.Problem, solver: str, settings: dict[str, Any]) -> None:
    """As `problem.solve`, but for Ctrl-C, which OSQP and ECOS catch and report as a status."""
    data, chain, inverse = problem.get_problem_data(
        solver.upper(), ignore_dpp=True, solver_opts=settings
    )
    if solver == "clarabel":
        P, cones = data.get("P", (len(data["c"]),) * 2), dims_to_solver_cones(data["dims"])
        found = by_clarabel(sparse.csr_array(P), data["c"], data["A"], data["b"], cones, settings)
    elif solver == "ecos":
        found = chain.solve_via_data(problem, data, solver_opts=settings | NEVER_CLOSE)
        found["info"]["exitFlag"] = _ecos_flag(found["info"])
    else:
        found = chain.solve_via_data(problem, data, solver_opts=settings)
        if found.info.status_val == OSQP_SIGINT:
            raise KeyboardInterrupt
    problem.unpack_results(found, chain, inverse)


def _ecos_flag(info: Mapping[str, Any]) -> int:
    if info["exitFlag"] == ECOS_SIGINT:
        raise KeyboardInterrupt
    is_feasible = max(info["pres"], info["dres"]) < CLOSE_RESIDUAL
    is_close = is_feasible and (info["gap"] < CLOSE_GAP or info["relgap"] < CLOSE_GAP)
    return ECOS_CLOSE if info["exitFlag"] < 0 and is_close else info["exitFlag"]


def by_clarabel(
    P: Matrix, q: Array, A: Matrix, b: Array, cones: list, settings: Mapping[str, Any]
) -> Any:
    """Clarabel ignores Ctrl-C, so it runs on a thread that stops when its caller stops waiting."""
    stop, pool = threading.Event(), ThreadPoolExecutor(1)

    def solve() -> Any:
        chosen = CLARABEL.parse_solver_opts(False, settings)
        solver = clarabel.DefaultSolver(
            sparse.triu(P, format="csc"), q, A.tocsc(), b, cones, chosen
        )
        solver.set_termination_callback(lambda _: stop.is_set())
        return solver.solve()

    try:
        return pool.submit(solve).result()
    finally:
        stop.set()
        pool.shutdown(wait=False)


def status_of(solution: Any) -> str:
    return CLARABEL.STATUS_MAP.get(str(solution.status), "failed")


def _times(factor: float, multiplier: Any) -> Any:
    if isinstance(multiplier, list):  # a cone has one part for each of its arguments
        return [_times(factor, part) for part in multiplier]
    return None if multiplier is None else factor * np.asarray(multiplier)
