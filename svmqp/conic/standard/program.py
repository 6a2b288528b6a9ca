"""minimise ½xᵀPx + qᵀx subject to Ax + s = b, s ∈ K, and the errors of an answer to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, ratio
from svmqp.conic.standard.curved import Curved

SWAMPED = 1e-9  # of an equation's terms


@dataclass(frozen=True)
class Point:
    """The variables x, the slacks s in K, and the multipliers z in its dual cone."""

    x: Array
    s: Array
    z: Array


@dataclass(frozen=True, eq=False)
class ConeProgram:
    P: Matrix
    q: Array
    A: Matrix
    b: Array
    is_equal: Array  # s = 0 in these rows
    curved: tuple[Curved, ...] = ()  # and s ≥ 0 in any row that is in none of these

    @cached_property
    def is_signed(self) -> Array:
        is_signed = ~self.is_equal
        for cones in self.curved:
            is_signed[cones.rows] = False
        return is_signed

    @cached_property
    def _sizes(self) -> tuple[Matrix, Matrix]:
        return abs(self.P), abs(self.A)

    def objective(self, x: Array) -> float:
        return float(x @ (self.P @ x) / 2 + self.q @ x)

    def objective_size(self, x: Array) -> float:
        """The sum of the magnitudes of the objective's terms."""
        return float(np.abs(x) @ (self._sizes[0] @ np.abs(x) / 2 + np.abs(self.q)))

    def residuals(self, at: Point) -> tuple[Array, Array]:
        """Of stationarity for each variable, and of feasibility for each row."""
        return self.P @ at.x + self.q + self.A.T @ at.z, self.A @ at.x - self.b + at.s

    def magnitudes(self, at: Point) -> tuple[Array, Array]:
        """The sum of the magnitudes of each residual's terms."""
        (P, A), x = self._sizes, np.abs(at.x)
        return P @ x + np.abs(self.q) + A.T @ np.abs(at.z), A @ x + np.abs(self.b) + np.abs(at.s)

    def errors(self, at: Point) -> tuple[float, float]:
        """The componentwise backward errors of z and of x, as Oettli and Prager define them."""
        dual, primal = (
            [ratio(np.abs(residual), size)]
            for residual, size in zip(self.residuals(at), self.magnitudes(at))
        )
        for cones in self.curved:
            dual.append(cones.excess(at.z, is_dual=True))
            primal.append(cones.excess(at.s, is_dual=False))
        dual.append(at.z[self.is_signed] < 0)
        primal += [at.s[self.is_signed] < 0, at.s[self.is_equal] != 0]
        return float(np.hstack(dual).max(initial=0)), float(np.hstack(primal).max(initial=0))

    def error(self, at: Point) -> float:
        """The larger of those, or of sᵀz relative to the terms that it is made of."""
        size = max(self.objective_size(at.x), float(np.abs(at.s) @ np.abs(at.z)))
        return max(*self.errors(at), float(ratio(abs(at.s @ at.z), size)))

    def swamps_a_constant(self, at: Point) -> bool:
        """Whether some constant is so small beside its equation that rounding may hide it."""
        constants, sizes = np.abs(np.append(self.q, self.b)), np.hstack(self.magnitudes(at))
        return bool(np.any((constants > 0) & (constants < SWAMPED * sizes)))

    def with_rows(self, A: Matrix, b: Array | float, is_equal: bool = False) -> "ConeProgram":
        """With Ax ≤ b or Ax = b as well."""
        b = np.broadcast_to(b, A.shape[:1])
        return replace(
            self,
            A=sparse.vstack([self.A, sparse.csr_array(A)], format="csr"),
            b=np.append(self.b, b),
            is_equal=np.append(self.is_equal, np.full(len(b), is_equal)),
        )

    def linear(self, q: Array, *columns: Matrix) -> "ConeProgram":
        """With the objective qᵀx, and with new variables that have these columns of A."""
        A = sparse.hstack([self.A, *columns], format="csr")
        return replace(self, P=sparse.csr_array((len(q), len(q))), q=q, A=A)
