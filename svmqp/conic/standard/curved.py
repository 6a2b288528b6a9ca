"""The curved cones, each with a chart of its boundary.

Where a slack s and its multiplier z are both on the boundary and sᵀz = 0, they are s = a·φ(y) and
z = λ·ψ(y), for some a, λ ≥ 0 and some y with two entries fewer than s. Like cones are handled
together, with a row of each array for each cone.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import clarabel
import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.special import expit

from svmqp.arrays import TINY, Array, Matrix, assembled
from svmqp.errors import InputError


@dataclass(frozen=True)
class Curve:
    """φ or ψ at some y. Its first two entries depend on all of y, and each other on one entry."""

    value: Array
    head_slope: Array  # cones × 2 × entries of y
    tail_slope: Array  # cones × entries of y

    @classmethod
    def of(cls, first: Any, second: Any, tail: Array, slopes: tuple[Any, Any, Any]) -> "Curve":
        one, two, own = (np.broadcast_to(slope, tail.shape) for slope in slopes)
        head = [np.broadcast_to(entry, (len(tail), 1)) for entry in (first, second)]
        return cls(np.hstack([*head, tail]), np.stack([one, two], axis=1), own)


@dataclass(frozen=True)
class Curved:
    """Cones of one kind and size. One that has no chart, as a power cone, is not polished."""

    rows: Array  # of the program: cones × entries
    native: Any = None  # the cone as Clarabel names it, if it has no class here
    shares: Any = None  # a power cone's exponents

    has_chart: ClassVar[bool] = False

    @property
    def inwards(self) -> Array:
        """A point in the interior. A power cone's last entry is the one that may be negative."""
        return np.arange(self.rows.shape[1]) < self.rows.shape[1] - 1

    # Its units.

    @property
    def exponents(self) -> Array:
        """Each entry's unit as a product of powers of the first ones, so that the cone is kept."""
        return np.ones((self.rows.shape[1], 1))

    def units_covering(self, sizes: Array, step: int) -> Array:
        """Units that are not below these sizes, to the nearest step. All are logarithms."""
        return step * np.rint(sizes.max(axis=1, keepdims=True) / step)

    def in_units(self, units: Array) -> Self:
        """The cones that hold s/2ᵘⁿⁱᵗˢ."""
        return self

    # The solvers' form of it.

    def to_native(self, power: int) -> Matrix:
        """The map from these cones' entries to the solvers', or with −1 its inverse."""
        return sparse.eye_array(self.rows.size)

    def for_clarabel(self) -> Any:
        return self.native

    def for_cvxpy(self, s: cp.Expression) -> cp.Constraint:
        raise InputError("Only clarabel takes semidefinite and power cones. Use it as the solver.")

    # Its geometry.

    def facing(self, s: Array, z: Array, chosen: Array) -> Self:
        """The same cones, with the chosen ones in the chart that suits these points."""
        return self

    def split(self, theta: Array, start: tuple[Array, Array], k: int) -> tuple[Array, list[tuple]]:
        """Without a chart: s if k is 0 or z if it is 1, and its Jacobian's entries in θ.

        They move a little way from the start, in opposite directions.
        """
        own = start[k][self.rows]
        slope = (-1) ** k * np.linalg.norm(own)
        return own + slope * theta[self.rows], [(slope, self.rows, self.rows)]

    def chart(self, s: Array, z: Array) -> Array:
        """The (a, λ, y) that these points nearly have."""
        if not self.has_chart:
            return np.zeros(self.rows.shape)
        s, z = s[self.rows], z[self.rows]
        y = self._coordinates(s, z)
        sizes = [
            np.maximum(np.sum(curve.value * point, axis=1), 0) / np.sum(curve.value**2, axis=1)
            for curve, point in zip(self.boundary(y), (s, z))
        ]
        return np.column_stack([*sizes, y])

    def _coordinates(self, s: Array, z: Array) -> Array:
        raise NotImplementedError

    def boundary(self, y: Array) -> tuple[Curve, Curve]:
        """φ(y) and ψ(y)."""
        raise NotImplementedError

    def excess(self, point: Array, is_dual: bool, doubt: Array | None = None) -> Array:
        """How far outside the cone or its dual a point is, relatively, with its entries at their
        worst to within `doubt`. It is negative in the interior."""
        doubt = 0 * point if doubt is None else doubt
        with np.errstate(all="ignore"):
            small, large = self._sides(point[self.rows], doubt[self.rows], is_dual)
            return np.nan_to_num((small - large) / (np.abs(small) + np.abs(large) + TINY), nan=1)

    def _sides(self, point: Array, doubt: Array, is_dual: bool) -> tuple[Array, Array]:
        """Two numbers, of which the first is not the larger if the point is in the cone."""
        bases = (point - doubt)[:, :-1] / (self.shares if is_dual else 1)
        return (np.abs(point) + doubt)[:, -1], np.prod(bases**self.shares, axis=1)

    def flat_face(self, is_zero: Array) -> tuple[Array, Array]:
        """Which cones are polyhedral if these rows are 0, and which entries must then be 0 too."""
        return np.zeros(len(self.rows), bool), np.zeros(self.rows.shape[1], bool)


@dataclass(frozen=True)
class SecondOrder(Curved):
    """s₀ ≥ ‖s₁, s₂, …‖. The chart has s₁ = ±a, so the largest entry is put there."""

    side: Any = 1.0

    has_chart = True

    @property
    def inwards(self) -> Array:
        return np.arange(self.rows.shape[1]) < 1

    def for_clarabel(self) -> Any:
        return clarabel.SecondOrderConeT(self.rows.shape[1])

    def for_cvxpy(self, s: cp.Expression) -> cp.Constraint:
        return cp.SOC(s[:, 0], s[:, 1:], axis=1)

    def facing(self, s: Array, z: Array, chosen: Array) -> Self:
        both, rows, each = s - z, self.rows.copy(), np.arange(len(self.rows))
        largest = 1 + np.abs(both[rows[:, 1:]]).argmax(axis=1) * chosen
        rows[each, 1], rows[each, largest] = self.rows[each, largest], self.rows[each, 1]
        side = np.where(both[rows[:, 1:2]] < 0, -1.0, 1.0)
        return replace(self, rows=rows, side=np.where(chosen[:, None], side, self.side))

    def _coordinates(self, s: Array, z: Array) -> Array:
        return (s - z)[:, 2:] / np.maximum(np.abs(s - z)[:, 1:2], TINY)

    def boundary(self, y: Array) -> tuple[Curve, Curve]:
        length = np.sqrt(1 + np.sum(y**2, axis=1, keepdims=True))
        phi = Curve.of(length, self.side, y, slopes=(y / length, 0, 1))
        return phi, Curve.of(length, -self.side, -y, slopes=(y / length, 0, -1))

    def _sides(self, point: Array, doubt: Array, is_dual: bool) -> tuple[Array, Array]:
        return np.linalg.norm((np.abs(point) + doubt)[:, 1:], axis=1), (point - doubt)[:, 0]


@dataclass(frozen=True)
class Rotated(Curved):
    """2s₀s₁ ≥ ‖s₂, …‖² with s₀, s₁ ≥ 0. Unlike the second-order cone, it has two free units."""

    has_chart = True

    @property
    def inwards(self) -> Array:
        return np.arange(self.rows.shape[1]) < 2

    @property
    def exponents(self) -> Array:
        return np.vstack([np.eye(2), np.full((self.rows.shape[1] - 2, 2), 0.5)])

    def units_covering(self, sizes: Array, step: int) -> Array:
        lacking = np.maximum(sizes[:, 2:].max(axis=1) - sizes[:, :2].mean(axis=1), 0)
        return step * np.rint((sizes[:, :2] + lacking[:, None]) / step) @ self.exponents.T

    def to_native(self, power: int) -> Matrix:
        (count, size), turn = self.rows.shape, np.array([[1, 1], [1, -1]]) / np.sqrt(2)
        each = sparse.block_diag([turn, sparse.eye_array(size - 2)])
        return sparse.kron(sparse.eye_array(count), each, format="csr")

    for_clarabel, for_cvxpy = SecondOrder.for_clarabel, SecondOrder.for_cvxpy

    def facing(self, s: Array, z: Array, chosen: Array) -> Self:
        rows = self.rows.copy()
        is_swapped = chosen & ((s - z)[rows[:, 0]] > (s - z)[rows[:, 1]])
        rows[is_swapped, :2] = rows[is_swapped, 1::-1]
        return replace(self, rows=rows)

    def _coordinates(self, s: Array, z: Array) -> Array:
        return (s - z)[:, 2:] / np.maximum(s[:, 1:2] + z[:, :1], TINY)

    def boundary(self, y: Array) -> tuple[Curve, Curve]:
        half = np.sum(y**2, axis=1, keepdims=True) / 2
        return Curve.of(half, 1, y, slopes=(y, 0, 1)), Curve.of(1, half, -y, slopes=(0, y, -1))

    def _sides(self, point: Array, doubt: Array, is_dual: bool) -> tuple[Array, Array]:
        length = np.linalg.norm((np.abs(point) + doubt)[:, 2:], axis=1)
        return length, np.sqrt(2) * np.sqrt((point - doubt)[:, :2]).prod(axis=1)

    def flat_face(self, is_zero: Array) -> tuple[Array, Array]:
        return is_zero[self.rows[:, :2]].max(axis=1), np.arange(self.rows.shape[1]) > 1


@dataclass(frozen=True)
class Exponential(Curved):
    """s₀ ≥ s₁·exp(−s₂/s₁ − shift) with s₁ ≥ 0. The shift lets s₀ have a unit of its own.

    Its chart (e⁻ʸ, 1, y − shift) is divided by 1 + e⁻ʸ, to bound it.
    """

    shift: Any = 0.0

    has_chart = True

    @property
    def inwards(self) -> Array:
        return np.ones(3)

    def units_covering(self, sizes: Array, step: int) -> Array:
        free = np.column_stack([sizes[:, 0], sizes[:, 1:].max(axis=1)])
        return (step * np.rint(free / step))[:, [0, 1, 1]]

    def in_units(self, units: Array) -> Self:
        return replace(self, shift=np.log(2) * (units[self.rows[:, :1]] - units[self.rows[:, 1:2]]))

    def to_native(self, power: int) -> Matrix:
        s0, s1, s2 = np.arange(self.rows.size).reshape(-1, 3).T
        shift = np.ravel(self.shift)
        if power > 0:  # (x, y, z) is (−s₂ − shift·s₁, s₁, s₀)
            return assembled(
                [(-1, s0, s2), (-shift, s0, s1), (1, s1, s1), (1, s2, s0)], s0.size * 3
            )
        return assembled([(1, s0, s2), (1, s1, s1), (-1, s2, s0), (-shift, s2, s1)], s0.size * 3)

    def for_clarabel(self) -> Any:
        return clarabel.ExponentialConeT()

    def for_cvxpy(self, s: cp.Expression) -> cp.Constraint:
        return cp.ExpCone(s[:, 0], s[:, 1], s[:, 2])

    def _coordinates(self, s: Array, z: Array) -> Array:
        """s₂/s₁ and −1 − z₁/z₂ are the same, but a solver leaves a small divisor inaccurate."""
        by_slack, by_multiplier = s[:, 1] > z[:, 2], np.maximum(z[:, 2], TINY)
        y = np.where(by_slack, s[:, 2] / np.maximum(s[:, 1], TINY), -1 - z[:, 1] / by_multiplier)
        return y[:, None] + self.shift

    def boundary(self, y: Array) -> tuple[Curve, Curve]:
        up, down = expit(y), expit(-y)
        slope, rate = up * down, y - self.shift
        phi = Curve.of(down, up, rate * up, slopes=(-slope, slope, up + rate * slope))
        slopes = (slope, (rate + 1) * slope - down, -slope)
        return phi, Curve.of(up, -(rate + 1) * down, down, slopes)

    def _sides(self, point: Array, doubt: Array, is_dual: bool) -> tuple[Array, Array]:
        top, scale, rate = (point - doubt).T
        scale, rate = (rate, scale + rate) if is_dual else (scale, rate)
        exponent = -rate / scale + np.ravel(self.shift) * (1 if is_dual else -1)
        floor = np.where(scale > 0, scale * np.exp(exponent), 0)
        return np.where((scale < 0) | (scale == 0) & (rate < 0), np.inf, floor), top

    def flat_face(self, is_zero: Array) -> tuple[Array, Array]:
        return is_zero[self.rows[:, :2]].max(axis=1), np.arange(3) == 1
