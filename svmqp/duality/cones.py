"""The cones that a constraint's slack, and its multiplier, must lie in."""

from enum import Enum

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array


class Cone(Enum):
    """A constraint says that right − left lies in a cone. The value is how Python writes that."""

    ZERO = "=="
    NONNEGATIVE = "<="
    SEMIDEFINITE = "<<"  # of a matrix's symmetric part, as in CVXPY
    FREE = ""

    @property
    def dual(self) -> "Cone":
        """Where the multiplier lies: every λ with λ·s ≥ 0 for all s in this cone."""
        return {Cone.ZERO: Cone.FREE, Cone.FREE: Cone.ZERO}.get(self, self)

    def constraint(self, left: cp.Expression, right: cp.Expression) -> cp.Constraint:
        if self is Cone.SEMIDEFINITE:
            return right - left >> 0
        return left == right if self is Cone.ZERO else left <= right

    def distance(self, point: Array, size: Array | None = None) -> Array:
        """How far each entry must move to reach the cone.

        A matrix moves along its diagonal, in proportion to the `size` of each entry there.
        """
        if self is Cone.SEMIDEFINITE:
            size = np.abs(point) if size is None else size
            return np.diag(max(-least_eigenvalue(point, size), 0) * _units(size))
        if self is Cone.NONNEGATIVE:
            return np.maximum(-point, 0)
        return np.abs(point) * (self is Cone.ZERO)

    def products(self, multiplier: Array, slack: Array) -> Array:
        """What complementary slackness says is 0."""
        if self is Cone.SEMIDEFINITE:
            return np.abs(np.sum(multiplier * slack))
        return np.abs(multiplier * slack)


def least_eigenvalue(matrix: Array, size: Array) -> float:
    """Of the symmetric part, in units in which `size` has a diagonal of 1."""
    roots = np.sqrt(_units(size))
    scaled = symmetric_part(matrix) / np.outer(*[np.where(roots > 0, roots, 1)] * 2)
    return float(np.linalg.eigvalsh(scaled)[0]) if np.isfinite(scaled).all() else -np.inf


def _units(size: Array) -> Array:
    """A diagonal entry that has no terms at all is measured by the rest of its row."""
    return np.where(size.diagonal() > 0, size.diagonal(), symmetric_part(size).max(axis=1))


def symmetric_part(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2
