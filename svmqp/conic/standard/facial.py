"""The true optimum of a program that has no strictly feasible point.

The proof that there is none is a z in the dual cone that every feasible slack is orthogonal to. So
each slack lies on the face that z exposes, which for a second-order cone is a ray or the vertex.

Method: Borwein and Wolkowicz's facial reduction.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, assembled
from svmqp.conic.standard import proofs
from svmqp.conic.standard.curved import Curved, Rotated, SecondOrder
from svmqp.conic.standard.program import ConeProgram

MAX_REDUCTIONS = 4
CLEAR = 1e-6  # the least share of z, and the least distance from a boundary, that is not noise


def reduced(program: ConeProgram) -> ConeProgram:
    """It has the same feasible points, followed by a new variable for each ray."""
    for _ in range(MAX_REDUCTIONS):
        z = proofs.room(program)[1]
        if z is None or (smaller := _on_faces(program, z)) is None:
            break
        program = smaller
    return program


def _on_faces(program: ConeProgram, z: Array) -> ConeProgram | None:
    is_equal, curved, rays = program.is_equal.copy(), [], list[tuple]()
    inwards = proofs.inwards(program)
    for cones in program.curved:
        is_exposed = np.sum((inwards * z)[cones.rows], axis=1) > CLEAR * inwards @ z
        is_vertex = is_exposed & (cones.excess(z, is_dual=True) < -CLEAR)
        is_ray = is_exposed & ~is_vertex & isinstance(cones, SecondOrder | Rotated)
        for rows in cones.rows[is_ray]:
            rays.append((_opposite(cones, z[rows]), rows, len(rays)))
        is_equal[cones.rows[is_vertex | is_ray]] = True
        if not (is_vertex | is_ray).all():
            curved.append(replace(cones, rows=cones.rows[~(is_vertex | is_ray)]))
    if np.array_equal(is_equal, program.is_equal):
        return None
    count, width = len(rays), len(program.q)
    columns = assembled([(0.0, 0, 0), *rays], max(len(z), count))[: len(z), :count]
    columns.eliminate_zeros()
    wider = program.linear(np.append(program.q, np.zeros(count)), columns)
    P = sparse.block_diag([program.P, sparse.csr_array((count, count))], format="csr")
    wider = replace(wider, P=P, is_equal=is_equal, curved=tuple(curved))
    return wider.with_rows(-sparse.eye_array(count, width + count, k=width), 0) if count else wider


def _opposite(cones: Curved, z: Array) -> Array:
    """The direction of the boundary that is orthogonal to z."""
    head = z[1::-1] if isinstance(cones, Rotated) else z[:2] * [1, -1]
    return np.append(head, -z[2:]) / np.abs(z).max()
