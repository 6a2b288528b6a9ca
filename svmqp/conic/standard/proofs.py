"""Proofs that a program is feasible, strictly feasible, infeasible or unbounded.

Each comes from a program that always has an optimum, and is then checked against the data. An
equation in a proof may miss by rounding, and an inequality must hold by more than that.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmqp.arrays import EXACT, Array, rescaled
from svmqp.conic.standard import units
from svmqp.conic.standard.presolve import Core
from svmqp.conic.standard.program import ConeProgram, Point
from svmqp.conic.standard.rounds import Round, rounds

STRICT = 16 * EXACT  # of a cone's terms, by which a point must be inside it
SLIGHT = 1e-3  # in units near 1
NO_ROOM = 1e-9  # of its terms: a bound this low on the room inside the cones is only rounding


def feasibility(program: ConeProgram) -> tuple[Array | None, Array | None]:
    """A feasible x, or else Farkas's z in the dual cone with Aᵀz = 0 and bᵀz = −1, or neither."""
    core = Core.of(program)
    x, z = _feasibility(core.program) if len(core.rows) else (np.zeros(0), None)
    return None if x is None else core.whole_x(x), None if z is None else core.whole_z(z)


def _feasibility(program: ConeProgram) -> tuple[Array | None, Array | None]:
    """The largest τ for which τb − Ax is in the cone is above 0, or else z is its multiplier."""
    for found, is_held in _homogeneous_rounds(program):
        for at, least in zip(_points(found), (SLIGHT, 0, SLIGHT)):
            x, s, z, tau = at.x[:-1], at.s[:-1], at.z[:-1], at.x[-1]
            if _is_farkas(program, z):
                return None, z / (-program.b @ z)
            is_clear = tau > least and (
                is_held or not program.swamps_a_constant(Point(x / tau, s / tau, z))
            )
            if is_clear and _is_feasible(program, x / tau, s / tau):
                return x / tau, None
    return None, None


def _homogeneous_rounds(program: ConeProgram) -> Iterator[tuple[Round, bool]]:
    """One with x free, and then some in which a slight cost holds it, and whether it is held.

    A free x may run to where rounding would hide a violation.
    """
    free = _largest(replace(program, b=0 * program.b), -program.b)
    yield next(rounds(free)), False
    curvature = np.append(SLIGHT * np.exp2(-2 * units.from_data(program).columns), 0)
    for found in rounds(replace(free, P=sparse.diags_array(curvature, format="csr"))):
        yield found, True


def _is_farkas(program: ConeProgram, z: Array) -> bool:
    is_stationary = program.errors(Point(program.q, 0 * z, z))[0] <= EXACT
    return bool(is_stationary and -program.b @ z > EXACT * np.abs(program.b) @ np.abs(z))


def ray(program: ConeProgram) -> Array | None:
    """A direction d with Pd = 0, −Ad in the cone and qᵀd < 0."""
    is_free = 1.0 * (program.P.diagonal() == 0)
    A, q = rescaled(program.A, 1.0, is_free), program.q * is_free
    is_zero, is_equal, curved = abs(A).sum(axis=1) == 0, program.is_equal.copy(), []
    for cones in program.curved:  # on a flat face, rounding would hide the curvature
        is_flat, must_vanish = cones.flat_face(is_zero)
        is_equal[cones.rows[is_flat][:, must_vanish]] = True
        curved += [replace(cones, rows=cones.rows[~is_flat])] * (not is_flat.all())
    A.eliminate_zeros()
    directions = ConeProgram(program.P, q, A, 0 * program.b, is_equal, tuple(curved)).linear(q)
    for found in rounds(directions.with_rows(-q[None], 1)):
        d = found.point.x * is_free
        falls = -q @ d > EXACT * np.abs(q) @ np.abs(d)
        if falls and _is_feasible(directions, d, found.point.s[:-1]):
            return d
        if found.error <= EXACT:
            break
    return None


def has_interior(program: ConeProgram) -> bool | None:
    """Slater's condition: whether a feasible x is strictly inside every curved cone, if known."""
    return room(program)[0]


def inwards(program: ConeProgram) -> Array:
    """A direction into every curved cone."""
    found = np.zeros(len(program.b))
    for cones in program.curved:
        found[cones.rows] = cones.inwards
    return found * np.exp2(units.from_data(program).rows)


def room(whole: ConeProgram) -> tuple[bool | None, Array | None]:
    """Whether Slater's condition holds and, if it fails, the z that shows that."""
    program = (core := Core.of(whole)).program
    for found in rounds(roomiest := _largest(program, inwards(program))):
        for x in (at.x[:-1] for at in _points(found)):
            s = program.b - program.A @ x
            doubt = STRICT * program.magnitudes(Point(x, s, 0 * s))[1]
            is_inside = all((cones.excess(s, False, doubt) < 0).all() for cones in program.curved)
            if is_inside and _is_feasible(program, x, s):
                return True, None
        at = found.point
        has_no_room = at.x[-1] <= NO_ROOM * np.abs(program.b) @ np.abs(at.z[:-1])
        if has_no_room and found.error <= NO_ROOM and not roomiest.swamps_a_constant(at):
            return False, core.whole_z(at.z[:-1])
    return None, None


def _largest(program: ConeProgram, column: Array) -> ConeProgram:
    """Maximise a new variable t ≤ 1, with this column of A."""
    t = np.append(0 * program.q, 1)
    return program.linear(-t, sparse.csr_array(column[:, None])).with_rows(t[None], 1)


def _is_feasible(program: ConeProgram, x: Array, s: Array) -> bool:
    """With this slack, which may be a solver's, or with the one that x leaves."""
    left = np.where(program.is_equal, 0, program.b - program.A @ x)
    slacks = (s, np.where(program.is_signed, np.maximum(left, 0), left))
    return any(program.errors(Point(x, slack, 0 * s))[1] <= EXACT for slack in slacks)


def _points(found: Round) -> Iterator[Point]:
    """The solver's own point is often enough, and then nothing is polished."""
    yield found.raw
    yield from found.points()
