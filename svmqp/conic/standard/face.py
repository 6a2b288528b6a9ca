"""All the optima of a program, and the size of each variable there."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from svmqp.arrays import EXACT, Array, Matrix, assembled, ratio
from svmqp.conic.standard.program import ConeProgram, Point
from svmqp.conic.standard.rounds import best_round


def natural_units(program: ConeProgram, at: Point) -> Array:
    """For each variable, the least change that is as large as some equation or the objective.

    Equations whose terms all vanish have no size, and a variable that has only those gets 0.
    """
    gradients, terms = program.magnitudes(at)
    size = program.objective_size(at.x)
    least = np.full(len(at.x), np.inf)
    for matrix, sizes in ((program.A.tocoo(), terms), (program.P.tocoo(), gradients)):
        changes = sizes[matrix.row] / np.abs(matrix.data)
        np.minimum.at(least, matrix.col, np.where(changes > 0, changes, np.inf))
    if size:
        by_objective = np.minimum(
            ratio(size, gradients), np.sqrt(ratio(size, program.P.diagonal()))
        )
        least = np.minimum(least, by_objective)
    return np.where(least < np.inf, least, 0)


def nearest_optimum(
    program: ConeProgram, at: Point, M: Matrix, target: Array, widths: Array
) -> Array | None:
    """The optimal x for which Mx misses the target by the fewest widths, if that can be found."""
    face = _optimal_face(program, at)
    t = np.append(0 * face.q, 1)
    M = sparse.hstack([M, sparse.csr_array((len(target), len(face.q) - len(at.x)))])
    rows = sparse.block_array([[M, -widths[:, None]], [-M, -widths[:, None]]])
    face = face.linear(t, sparse.csr_array((len(face.b), 1))).with_rows(-t[None], 0)
    found = best_round(face.with_rows(rows, np.append(target, -target)))
    return found.point.x[: len(at.x)] if found.error <= EXACT else None


def vertex(program: ConeProgram, at: Point) -> Array:
    """An optimal x at which as many more rows are active as can be, or else the one given."""
    face = _optimal_face(program, at)
    loose = face.is_signed[: len(at.s)] & (at.s > 0)
    weights = np.random.default_rng(0).uniform(1, 2, loose.sum()) / at.s[loose]
    found = best_round(face.linear(-weights @ face.A[np.flatnonzero(loose)]))
    return found.point.x[: len(at.x)] if found.error <= EXACT else at.x


def _optimal_face(program: ConeProgram, at: Point) -> ConeProgram:
    """A program whose feasible points start with this one's optima.

    They all have the same Px, and an s that is orthogonal to z. So an active row stays active,
    and a slack on a cone's boundary can only be stretched, by a further variable.
    """
    is_equal, curved, firsts = program.is_equal | (at.z != 0), [], np.zeros(0, int)
    entries: list[tuple] = [(0.0, firsts, firsts)]
    for cones in program.curved:
        is_active = at.z[cones.rows].any(axis=1)
        rows = cones.rows[is_active]
        is_equal[rows], firsts = True, np.append(firsts, rows[:, 0])
        entries.append((at.s[rows], rows, rows[:, :1]))
        curved += [replace(cones, rows=cones.rows[~is_active])] * (not is_active.all())
    P, n, k = program.P[program.P.diagonal() > 0], len(at.x), len(firsts)
    face = replace(program, is_equal=is_equal, curved=tuple(curved)).with_rows(P, P @ at.x, True)
    stretches = assembled(entries, len(face.b))[:, firsts]
    stretches.eliminate_zeros()
    return face.linear(np.zeros(n + k), stretches).with_rows(-sparse.eye_array(k, n + k, k=n), 0)
