"""A dual that is typed as books print it, as a problem that CVXPY's rules accept.

Any quadratic is the difference of two sums of squares, which its Hessian gives. If the part of the
wrong sign is not 0, its tangent stands in for it, as in the convex–concave procedure.
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from svmqp.arrays import ZERO_EIGENVALUE, Array
from svmqp.conic.standard import StandardForm
from svmqp.duality import trees
from svmqp.duality.polynomials import Expander, Quadratic
from svmqp.duality.quadratics import factors, has_quad_form
from svmqp.verification.outcomes import Doubt


@dataclass(frozen=True)
class Convexified:
    """The problem minimises `convex` − ‖Sz‖², or maximises the negative of that."""

    expander: Expander
    sense: type
    convex: cp.Expression
    constraints: list[cp.Constraint]
    S: Array
    lengths: Array  # the roots of the Hessian's diagonal, to whose products its entries are rounded

    @classmethod
    def of(cls, problem: cp.Problem) -> "Convexified":
        expander, sense = Expander(problem.variables()), type(problem.objective)
        cost = problem.objective.expr if trees.minimises(problem) else -problem.objective.expr
        constraints = [_convex_constraint(expander, c) for c in problem.constraints]
        S, lengths = np.zeros((0, expander.length - 1)), np.zeros(expander.length - 1)
        if _needs_hessian(cp.Minimize(cost)):
            quadratic = expander.quadratic(cost)
            cost, S = _split(expander, quadratic)
            lengths = np.sqrt(np.abs(quadratic.Q.diagonal()[:-1]))
            if len(S):  # it may still be convex where the equations hold
                restricted = _split(expander, _on_equations(expander, quadratic, constraints))
                cost, S = (cost, S) if len(restricted[1]) else restricted
        if not cost.is_convex() or not all(c.is_dcp() for c in constraints):
            raise Doubt(
                "the dual is not convex by CVXPY's rules, even with its products multiplied out"
            )
        return cls(expander, sense, cost, constraints, S, lengths)

    @property
    def is_convex(self) -> bool:
        return not len(self.S)

    def problem(self, near: Array | None) -> cp.Problem:
        """With the tangent at `near`, or at 0, so that its objective is nowhere better."""
        cost = self.convex
        if near is not None:
            touch = self.S @ near
            cost = cost - 2 * (touch @ self.S) @ self.expander.stacked + touch @ touch
        return cp.Problem(
            self.sense(cost if self.sense is cp.Minimize else -cost), self.constraints
        )

    def entries(self, form: StandardForm, x: Array) -> Array:
        """z, from the standard form's variables."""
        if not self.lengths.any() and self.is_convex:
            return self.lengths
        return np.hstack([form.value(v, x).ravel("F") for v in self.expander.variables])

    def overestimate(self, z: Array, near: Array | None) -> float:
        """How much higher the tangent makes the cost."""
        return float(np.sum((self.S @ (z if near is None else z - near)) ** 2))

    def rounding(self, z: Array) -> float:
        """What the rounding of the Hessian's entries may add to the cost."""
        return ZERO_EIGENVALUE * float(self.lengths @ np.abs(z)) ** 2


def _needs_hessian(part: trees.Node) -> bool:
    return not part.is_dcp() or has_quad_form(part)


def _split(expander: Expander, quadratic: Quadratic) -> tuple[cp.Expression, Array]:
    """All of it but a concave part −‖Sz‖², and S."""
    Q, z = quadratic.Q, expander.stacked
    R, S = factors(Q[:-1, :-1])
    convex = sum(quadratic.others, 2 * Q[-1, :-1] @ z + Q[-1, -1])
    return convex + cp.sum_squares(R @ z) if len(R) else convex, S


def _convex_constraint(expander: Expander, constraint: cp.Constraint) -> cp.Constraint:
    if "Inequality" not in trees.kinds(constraint) or not _needs_hessian(constraint):
        return constraint
    entries = cp.vec(constraint.expr, "F")
    parts = [_split(expander, expander.quadratic(entries[k])) for k in range(entries.size)]
    if any(len(S) for _, S in parts):
        raise Doubt("the dual has a quadratic constraint that is not convex")
    return cp.hstack([convex for convex, _ in parts]) <= 0


def _on_equations(
    expander: Expander, quadratic: Quadratic, constraints: list[cp.Constraint]
) -> Quadratic:
    """The quadratic at z's projection onto the equations, which is z itself where they hold."""
    equations = [c.expr for c in constraints if "Equality" in trees.kinds(c) and c.is_dcp()]
    if not equations:
        return quadratic
    M, T = np.vstack([*map(expander.affine, equations)]), np.eye(expander.length)
    T[:-1] -= np.linalg.pinv(M[:, :-1]) @ M
    return Quadratic(T.T @ quadratic.Q @ T, quadratic.others)
