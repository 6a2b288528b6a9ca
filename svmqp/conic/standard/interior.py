"""Make a solver's answer meet each equation to rounding error, without choosing an active set.

This serves where there is none to find, as among the e⁻⁵⁰ multipliers of a logistic loss. Each
slack and multiplier moves in proportion to its own size, as in Dikin's affine scaling.
"""

import numpy as np
from scipy import sparse

from svmqp.arrays import ROUNDING
from svmqp.conic.standard.newton import NewtonSystem, elimination_order
from svmqp.conic.standard.program import ConeProgram, Point

MAX_STEPS = 8
MAX_FALL = 0.99  # of a slack or a multiplier that must stay positive, in one step


def on_equations(program: ConeProgram, at: Point) -> Point:
    order, n = elimination_order(program), len(at.x)
    at = Point(at.x, np.where(program.is_equal, 0, at.s), at.z)
    for _ in range(MAX_STEPS):
        residuals, sizes = np.hstack(program.residuals(at)), np.hstack(program.magnitudes(at))
        if (np.abs(residuals) <= ROUNDING * sizes).all():
            break
        S, Z = -np.abs(at.s), np.where(program.is_equal, 1, np.abs(at.z))
        jacobians = sparse.diags_array(S), sparse.diags_array(Z)
        try:
            system = NewtonSystem.of(program, *jacobians, sizes, order)
        except RuntimeError:  # SuperLU met a pivot of 0
            break
        dx, theta = np.split(system.step(residuals, at, at), [n])
        if not np.isfinite(theta).all():
            break
        theta = np.where(program.is_signed, np.clip(theta, -MAX_FALL, MAX_FALL), theta)
        at = Point(at.x + dx, at.s + S * theta, at.z + Z * theta)
    return at
