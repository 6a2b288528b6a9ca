"""The linear equations of one Newton step on a program's optimality conditions."""

from dataclasses import dataclass

import numpy as np
import qdldl
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, splu

from svmqp.arrays import ROUNDING, Array, Matrix, assembled, rescaled
from svmqp.conic.standard.program import ConeProgram, Point

# The pull towards an earlier point, which picks one of several optima. A strong one keeps rounding
# from moving along them, and a weak one converges where the equations are ill-conditioned.
STRONG, WEAK = 1e-7, 1e-11
SMALLEST = 1e-30  # the size of an equation whose terms all vanish
DENSE_ROW = 50  # entries
DENSE_WEIGHT = 2.0**-14  # so that pivoting takes a dense row last, and the factors stay sparse
PIVOT_THRESHOLD = 0.01  # of its column's largest entry, down to which the diagonal is kept


def elimination_order(program: ConeProgram) -> Array:
    """The minimum-degree order of the variables and rows, which suits any active set."""
    count = len(program.b)
    ties = [(1, np.arange(count), np.arange(count))]
    ties += [(1, cones.rows[:, :2, None], cones.rows[:, None]) for cones in program.curved]
    links = assembled(ties, count)
    pattern = abs(sparse.block_array([[program.P, program.A.T], [program.A, links + links.T]]))
    pattern.data[:] = 1  # or rounding could hide that the diagonal dominates
    pattern += sparse.diags_array(pattern.sum(axis=0) + 1)
    return qdldl.Solver(sparse.csc_matrix(pattern)).factors()[2]


@dataclass(frozen=True)
class NewtonSystem:
    """The residuals' Jacobian in x and θ, and its factors."""

    jacobian: Matrix
    constants: Array
    pull: Array
    weights: Array
    order: Array
    factors: SuperLU

    @classmethod
    def of(
        cls,
        program: ConeProgram,
        S: Matrix,
        Z: Matrix,
        sizes: Array,
        order: Array,
        strength: float = WEAK,
    ) -> "NewtonSystem":
        """S and Z are the Jacobians of s and z. Each equation is divided by its size, as Skeel
        advises, so that a small one is solved as accurately as a large one."""
        jacobian = sparse.block_array([[program.P, program.A.T @ Z], [program.A, S]], format="csr")
        sizes = np.clip(sizes, SMALLEST, 1)
        is_dense = np.diff(jacobian.indptr) > max(DENSE_ROW, np.sqrt(len(sizes)))
        weights, pull = np.where(is_dense, DENSE_WEIGHT, 1) / sizes, strength * sizes
        pulled = sparse.block_diag([sparse.eye_array(len(program.q)), -Z], format="csr")
        K = rescaled(jacobian + rescaled(pulled, pull), weights)[order].tocsc()[:, order]
        factors = splu(K, "NATURAL", PIVOT_THRESHOLD, options={"SymmetricMode": True})
        return cls(jacobian, np.append(program.q, program.b), pull, weights, order, factors)

    def step(self, residuals: Array, at: Point, centre: Point) -> Array:
        right = self.weights * (residuals + self.pull * np.append(at.x - centre.x, centre.z - at.z))
        step = np.empty(len(right))
        step[self.order] = -self.factors.solve(right[self.order])
        return step

    def is_felt(self, unknowns: Array) -> Array:
        """Which unknowns a chain of terms, none of them rounding, ties to the program's constants.

        The others appear only beside far larger terms or beside each other, so they can all be 0.
        """
        J, count = self.jacobian, len(unknowns)
        rows = np.append(np.repeat(np.arange(count), np.diff(J.indptr)), np.arange(count))
        columns = np.append(J.indices, np.full(count, count))
        terms = np.abs(np.append(J.data * unknowns[J.indices], self.constants))
        is_tie = terms > ROUNDING * np.bincount(rows, terms)[rows]
        graph = assembled([(1.0, rows[is_tie] + count + 1, columns[is_tie])], 2 * count + 1)
        labels = connected_components(graph, directed=False)[1]
        return labels[:count] == labels[count]
