"""The cones that a constraint's slack, and its multiplier, must lie in."""

from enum import Enum

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array


class Cone(Enum):
    """A constraint says that right − left lies in a cone. The value is how Python writes that."""

    ZERO = "=="
    NONNEGATIVE = "<="
    FREE = ""

    @property
    def dual(self) -> "Cone":
        """Where the multiplier lies: every λ with λ·s ≥ 0 for all s in this cone."""
        return {Cone.ZERO: Cone.FREE, Cone.FREE: Cone.ZERO}.get(self, self)

    def constraint(self, left: cp.Expression, right: cp.Expression) -> cp.Constraint:
        return left == right if self is Cone.ZERO else left <= right

    def distance(self, point: Array) -> Array:
        """How far each entry is from the cone."""
        if self is Cone.NONNEGATIVE:
            return np.maximum(-point, 0)
        return np.abs(point) * (self is Cone.ZERO)
