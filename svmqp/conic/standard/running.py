"""Give a program to one solver, with its cones in that solver's own form."""

import clarabel
import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix
from svmqp.conic import solvers
from svmqp.conic.standard.program import ConeProgram, Point

# A second run is not to stop for want of an optimum: a runaway answer shows what units would suit.
PERSISTENT = {"max_iter": 40} | {
    f"{kind}tol_infeas_{way}": 0.0 for kind in ("", "reduced_") for way in ("abs", "rel")
}
UNSEEN = 1e-18  # a coefficient that only slows a solver down. Polishing puts it back.
RUNAWAY = 1e40  # past this, an answer in units near 1 is a solver's breakdown


def raw_answer(program: ConeProgram, solver: str) -> tuple[str, Point]:
    """The solver's status and its point, which is 0 if it gave none that can be used."""
    turn, back = _turning(program)
    A, b = turn @ program.A, turn @ program.b
    A.data[np.abs(A.data) < UNSEEN] = 0
    A.eliminate_zeros()
    by_solver = _by_clarabel if solver == "clarabel" else _through_cvxpy
    for is_tight in (True, False):  # a tight tolerance can fail where the default succeeds
        status, at = by_solver(program, A, b, solver, is_tight)
        if at and status.startswith("optimal"):
            break
    if at is None or not np.abs(np.hstack([at.x, at.s, at.z])).max() < RUNAWAY:
        return status, Point(0 * program.q, 0 * program.b, 0 * program.b)
    return status, Point(at.x, back @ at.s, turn.T @ at.z)


def _turning(program: ConeProgram) -> tuple[Matrix, Matrix]:
    """The map to the solvers' rows (the equations, the signed rows, each cone), and its inverse."""
    flat = np.hstack([np.flatnonzero(program.is_equal), np.flatnonzero(program.is_signed)])
    order = np.hstack([flat, *(cones.rows.ravel() for cones in program.curved)])
    rows = sparse.eye_array(len(order), format="csr")[order]
    turn, back = (
        sparse.block_diag(
            [sparse.eye_array(len(flat)), *(c.to_native(power) for c in program.curved)],
            format="csr",
        )
        for power in (1, -1)
    )
    return turn @ rows, rows.T @ back


def _by_clarabel(
    program: ConeProgram, A: Matrix, b: Array, solver: str, is_tight: bool
) -> tuple[str, Point | None]:
    kinds = [clarabel.ZeroConeT(program.is_equal.sum())]
    kinds += [clarabel.NonnegativeConeT(program.is_signed.sum())]
    for cones in program.curved:
        kinds += [cones.for_clarabel()] * len(cones.rows)
    settings = {"max_iter": 80} | solvers.TIGHT[solver] if is_tight else PERSISTENT
    found = solvers.by_clarabel(program.P, program.q, A, b, kinds, settings)
    return solvers.status_of(found), Point(*map(np.array, (found.x, found.s, found.z)))


def _through_cvxpy(
    program: ConeProgram, A: Matrix, b: Array, solver: str, is_tight: bool
) -> tuple[str, Point | None]:
    x, equal = cp.Variable(len(program.q)), program.is_equal.sum()
    start = equal + program.is_signed.sum()
    constraints = [A[:equal] @ x == b[:equal]] if equal else []
    constraints += [A[equal:start] @ x <= b[equal:start]] if start > equal else []
    for cones in program.curved:
        rows, start = slice(start, start + cones.rows.size), start + cones.rows.size
        slacks = cp.reshape(b[rows] - A[rows] @ x, cones.rows.shape, "C")
        constraints.append(cones.for_cvxpy(slacks))
    objective, curvature = program.q @ x, program.P.diagonal()  # squares have nothing else in P
    if curvature.any():
        objective += cp.sum_squares(cp.multiply(np.sqrt(curvature / 2), x)[curvature > 0])
    raw = solvers.run(cp.Problem(cp.Minimize(objective), constraints), solver, tight=is_tight)
    if not raw.values:
        return raw.status, None
    z = [np.ravel(np.column_stack(m) if isinstance(m, list) else m) for m in raw.multipliers]
    return raw.status, Point(raw.values[x.id], b - A @ raw.values[x.id], np.hstack([[], *z]))
