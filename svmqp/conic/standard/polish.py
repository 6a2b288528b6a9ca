"""From a solver's answer to the optimum itself, by Newton's method on an active set.

Each row keeps one unknown θ, which is its slack s if it is inactive and its multiplier z if it is
active, so that sᵀz = 0 exactly. A step stops where some θ reaches 0, and that row changes sides.
"""

from dataclasses import dataclass

import numpy as np

from svmqp import threads
from svmqp.arrays import EPS, EXACT, ROUNDING, Array, Matrix, assembled, rescaled
from svmqp.conic.standard.curved import Curved
from svmqp.conic.standard.newton import STRONG, WEAK, NewtonSystem, elimination_order
from svmqp.conic.standard.program import ConeProgram, Point

SETTLED = 4 * EPS  # an error that no step can lower
ORTHOGONAL = 1e-3  # s and z at this cosine are both on a cone's boundary
SMALL = (0, EPS**1.5, ROUNDING, EPS**0.5)  # in units near 1; the last is a double root's error
STRONG_STEPS = 2
MAX_STALLED = 3  # whole steps in a row that do not halve the error
MAX_STEPS = 120
MAX_ENTRIES = 8_000_000  # in all the steps' factors, which then take a second or two
MIN_STEPS = 6  # that are allowed however large the factors are


def polished(program: ConeProgram, start: Point) -> tuple[Point, int]:
    """The best point that Newton's method reaches, and the number of its steps."""
    active, order = ActiveSet.near(program, start), elimination_order(program)
    sizes, n = np.hstack(program.magnitudes(start)), len(start.x)
    centre, system = active.point(), None
    best, least, stalled, entries, whole_steps = start, np.inf, 0, 0, 0
    for steps in range(1, MAX_STEPS + 1):
        threads.stop_if_asked()
        at, before = active.point(), np.append(active.x, active.theta)
        strength = STRONG if whole_steps < STRONG_STEPS else WEAK
        try:
            system = system or NewtonSystem.of(program, *active.jacobians(), sizes, order, strength)
        except RuntimeError:  # SuperLU met a pivot of 0
            break
        after = before + system.step(np.hstack(program.residuals(at)), at, centre)
        if not np.isfinite(after).all():
            break
        entries += system.factors.nnz + system.jacobian.nnz
        is_last = steps == MAX_STEPS or (steps >= MIN_STEPS and entries > MAX_ENTRIES)
        is_felt = system.is_felt(after)
        falling = n + np.flatnonzero(active.has_sign)
        falling = falling[(after[falling] < 0) & (is_felt[falling] | (after[falling] < -1))]
        if len(falling):
            reach = np.maximum(before[falling], 0) / (np.maximum(before, 0) - after)[falling]
            after = before + reach.min() * (after - before)
        active.x, active.theta = np.split(after, [n])
        if len(falling) and not is_last:
            active.pivot(falling[reach.argmin()] - n)
            system = None
            continue
        is_felt = system.is_felt(after) if len(falling) else is_felt  # if the step was cut short
        centre, (error, cleaned) = active.point(), _cleaned(active, after, is_felt)
        stalled = 0 if error < least / 2 else stalled + 1
        if error <= least:
            best, least = cleaned, error
        if (least <= SETTLED and whole_steps) or stalled >= MAX_STALLED or is_last:
            break
        active.enter_boundary(active.outside(cleaned), cleaned)
        whole_steps += 1
        system = None if active.is_boundary.any() or whole_steps == STRONG_STEPS else system
    return _on_bounds(program, best) if least <= EXACT else best, steps


def _on_bounds(program: ConeProgram, at: Point) -> Point:
    """A variable that is alone in an active row gets that row's very number, as α = C does."""
    A = rescaled(program.A, (at.s == 0) & (program.b != 0), at.x != 0)
    A.eliminate_zeros()
    alone, x = np.flatnonzero(np.diff(A.indptr) == 1), at.x.copy()
    x[A.indices[A.indptr[alone]]] = program.b[alone] / A.data[A.indptr[alone]]
    return Point(x, at.s, at.z)


def _cleaned(active: "ActiveSet", unknowns: Array, is_felt: Array) -> tuple[float, Point]:
    """The point with exact zeros that has the least error, and that error.

    A product of two unknowns can make a rounding error seem felt, so small ones are tried at 0 too.
    """
    tried = []
    for small in SMALL:
        kept = np.where(is_felt & (np.abs(unknowns) > small), unknowns, 0)
        point = active.point(*np.split(kept, [len(active.x)]))
        tried.append((active.program.error(point), point))
        if tried[-1][0] <= ROUNDING:
            break
    return min(tried, key=lambda pair: pair[0])


@dataclass
class ActiveSet:
    """In each row, s = θ if `is_slack` and else z = θ. On a cone's boundary, θ is (a, λ, y)."""

    program: ConeProgram
    start: Point
    curved: list[Curved]
    is_slack: Array
    is_boundary: Array
    x: Array
    theta: Array

    @classmethod
    def near(cls, program: ConeProgram, at: Point) -> "ActiveSet":
        is_slack = (at.s > at.z) & ~program.is_equal
        curved = list(program.curved)
        is_boundary = np.zeros_like(is_slack)
        for cones in curved:
            s, z = (np.sum(part[cones.rows] ** 2, axis=1) for part in (at.s, at.z))
            gap = np.abs(np.sum((at.s * at.z)[cones.rows], axis=1))
            meet = (gap < ORTHOGONAL * np.sqrt(s * z)) & (gap < np.minimum(s, z))
            is_slack[cones.rows] = (s > z)[:, None]
            is_boundary[cones.rows] = (meet | (not cones.has_chart))[:, None]
        theta = np.where(is_slack, at.s, at.z)
        active = cls(program, at, curved, is_slack, is_boundary, at.x, theta)
        active.enter_boundary(is_boundary, at)
        return active

    @property
    def has_sign(self) -> Array:
        """Where θ must not be negative."""
        has_sign = self.program.is_signed.copy()
        for cones in self.curved:
            has_sign[cones.rows[:, :2]] = self.is_boundary[cones.rows[:, :2]] & cones.has_chart
        return has_sign

    def point(self, x: Array | None = None, theta: Array | None = None) -> Point:
        """The present one, or the one with these unknowns."""
        s, z = (self._side(self.theta if theta is None else theta, k)[0] for k in (0, 1))
        return Point(self.x if x is None else x, s, z)

    def jacobians(self) -> tuple[Matrix, Matrix]:
        """Of s and of z, in θ."""
        S, Z = (assembled(self._side(self.theta, k)[1], len(self.theta)) for k in (0, 1))
        return S, Z

    def _side(self, theta: Array, k: int) -> tuple[Array, list[tuple]]:
        """s if k is 0, or z if it is 1, and its Jacobian's entries, rows and columns."""
        is_own = (self.is_slack != k) & ~self.is_boundary
        value, own = np.where(is_own, theta, 0), np.flatnonzero(is_own)
        entries: list[tuple] = [(1.0, own, own)]
        for cones in self.curved:
            is_on = self.is_boundary[cones.rows[:, 0]]
            rows = cones.rows[is_on]
            if not cones.has_chart:
                value[rows], slopes = cones.split(theta, (self.start.s, self.start.z), k)
                entries += slopes
            elif is_on.any():
                curve, size = cones.boundary(theta[cones.rows[:, 2:]])[k], theta[rows[:, [k]]]
                value[rows], tail = size * curve.value[is_on], rows[:, 2:]
                entries += [
                    (curve.value[is_on], rows, rows[:, [k]]),
                    (size[:, None] * curve.head_slope[is_on], rows[:, :2, None], tail[:, None]),
                    (size * curve.tail_slope[is_on], tail, tail),
                ]
        return value, entries

    def pivot(self, row: int) -> None:
        """θ has reached 0 in this row. A cone then keeps only its z, or only its s."""
        self.theta[row] = 0
        self.is_slack[row] ^= True
        for cones in self.curved:
            for k, position in np.argwhere(cones.rows[:, :2] == row):
                at, rows = self.point(), cones.rows[k]
                self.is_boundary[rows], self.is_slack[rows] = False, position == 1
                self.theta[rows] = (at.z, at.s)[position][rows]

    def outside(self, at: Point) -> Array:
        """The rows of each cone that s or z has left."""
        has_left = np.zeros_like(self.is_boundary)
        for cones in (cones for cones in self.curved if cones.has_chart):
            excess = np.maximum(cones.excess(at.s, False), cones.excess(at.z, True))
            has_left[cones.rows] = (excess > ROUNDING)[:, None]
        return has_left & ~self.is_boundary

    def enter_boundary(self, chosen: Array, at: Point) -> None:
        self.is_boundary |= chosen
        for k, cones in enumerate(self.curved):
            if chosen[cones.rows].any():
                self.curved[k] = cones = cones.facing(at.s, at.z, chosen[cones.rows[:, 0]])
                rows = cones.rows
                self.theta[rows] = np.where(chosen[rows], cones.chart(at.s, at.z), self.theta[rows])
