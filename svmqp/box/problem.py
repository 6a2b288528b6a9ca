"""The box problem. With βᵢ = signᵢ αᵢ, and g the group of variable i:

    dual     maximise  Σ tᵢβᵢ − ½‖Σ βᵢφ(xᵢ)‖² − Σ conjugate(αᵢ)
             subject to  0 ≤ αᵢ ≤ capᵢ  and, in each group,  Σ βᵢ = total_g

    primal   minimise  ½‖w‖² + Σ total_g b_g + Σ cost(ξᵢ)
             subject to  ξᵢ ≥ vᵢ = signᵢ (tᵢ − w·φ(xᵢ) − b_g)

The C-SVM has sign = t = y and one group with total 0. Regression has two variables for each row.
The ν models have a group for each sign, and so two offsets b_g: b ∓ ρ or b ± ε.

A variant adds rows that are no points, such as a coordinate of w or a combination of points. A row
without an intercept is in no group: its offset is 0, and no equality holds its β.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmqp.arrays import EPS, Array, added_up, index_of
from svmqp.box.losses import Hinge, Loss
from svmqp.box.spaces import Coordinates, Index, Space

MAX_GROUPS = 30  # so that screening can number its means in one byte
TUBE_NOISE = 256 * EPS  # of the largest target: what rounding leaves in a residual
CANCELLED = 16 * EPS
BALANCED = 4 * EPS  # of Σα: what rounding leaves in a group's total


@dataclass(frozen=True, eq=False)
class Box:
    space: Space
    sign: Array
    target: Array
    loss: Loss
    totals: tuple[float, ...] = (0,)  # one group, or the positive and then the negative variables
    row: Array | None = None  # each variable's row, where that is not its own position
    grouping: Array | None = None  # a variant's own groups, of which number len(totals) is none
    added: int = 0  # the first variables, which are unlike the rest and so never sampled or merged
    start: Array | None = None  # an α that is known to be near the optimum

    def __len__(self) -> int:
        return len(self.sign)

    @property
    def cap(self) -> Array:
        return self.loss.cap

    @property
    def hard(self) -> bool:
        """Whether this is the hard margin, which has no slack."""
        return isinstance(self.loss, Hinge) and self.loss.hard

    @property
    def has_finite_hinge(self) -> bool:
        return isinstance(self.loss, Hinge) and not self.loss.hard

    @property
    def has_unit_margins(self) -> bool:
        """Whether every margin is y·f(x) ≥ 1, as in the C-SVM."""
        is_one_group = self.grouping is None and len(self.totals) == 1
        return is_one_group and np.array_equal(self.target, self.sign)

    @property
    def coordinates(self) -> Coordinates:
        """The space, for an engine that accepts only explicit features."""
        assert isinstance(self.space, Coordinates)
        return self.space

    @cached_property
    def group(self) -> Array:
        if self.grouping is not None:
            return self.grouping
        return ((self.sign < 0) & (len(self.totals) == 2)).view(np.int8)

    @cached_property
    def members(self) -> list[Array | slice]:
        """An index for each group's variables."""
        if self.grouping is None and len(self.totals) == 1:
            return [slice(None)]
        return [index_of(self.group == g) for g in range(len(self.totals))]

    @cached_property
    def strata(self) -> list[Array | slice]:
        """An index for the variables that were not added, in each group and in none."""
        if self.grouping is None:
            return self.members
        masks = (self.group == g for g in range(len(self.totals) + 1))
        is_usual = np.arange(len(self)) >= self.added
        return [index_of(own) for mask in masks if (own := mask & is_usual).any()]

    @cached_property
    def lone_variables(self) -> Array:
        """The added variables that are a group by themselves, so that its total is their β."""
        if not self.added:
            return np.zeros(0, int)
        own = (np.arange(len(self))[g] for g in self.members if len(self.sign[g]) == 1)
        return np.array([first for (first,) in own if first < self.added], int)

    @property
    def is_regression(self) -> bool:
        return self.row is not None and self.grouping is None

    @cached_property
    def tube_noise(self) -> float:
        """A regression's residual this near the tube is on it.

        A classifier can be scaled until rounding violates no margin. A fit that passes through
        its targets cannot, and a large C would magnify their last digits.
        """
        is_rounded = self.is_regression and self.target.dtype == float
        return TUBE_NOISE * float(np.abs(self.target).max()) if is_rounded else 0

    @cached_property
    def needs_no_support(self) -> bool:
        """Whether a constant meets every margin, so that α = 0 is optimal."""
        if not self.is_regression or any(self.totals):
            return False
        floors, ceilings = (self.target[(self.sign == s) & (self.cap > 0)] for s in (1, -1))
        return bool(floors.max() <= ceilings.min() + self.tube_noise)

    # A `Batch` of problems does each of the next four for every problem at once.

    def sum(self, values: Array, members: Index = slice(None)) -> Any:
        return values[members].sum()

    def dot(self, u: Array, v: Array) -> Any:
        return u @ v

    def max(self, values: Array) -> Any:
        return values.max()

    def spread(self, number: Any, members: Index = slice(None)) -> Any:
        """The problem's number, in a form that broadcasts to these variables."""
        return number

    def among(self, variables: Array, beta: Array) -> "Box":
        """The problem on these variables alone, whose totals stay what their `beta` makes them."""
        group, groups = self.group[variables], len(self.totals)
        totals = tuple(np.bincount(group, beta, groups)[:groups])
        sign, target, loss = self.sign[variables], self.target[variables], self.loss.at(variables)
        return Box(self.space, sign, target, loss, totals, self.rows_of(variables), group)

    def rows_of(self, variables: Array) -> Array:
        return variables if self.row is None else self.row[variables]

    def per_variable(self, by_row: Array) -> Array:
        return by_row if self.row is None else by_row[self.row]

    def beta(self, alpha: Array) -> Array:
        """Each row's coefficient in w."""
        signed = self.sign * alpha
        return signed if self.row is None else added_up(self.row, signed, len(self.space))

    def combine(self, alpha: Array) -> Array:
        """The w that stationarity asks for."""
        return self.space.combine(self.beta(alpha))

    def residuals(self, scores: Array) -> Array:
        """tᵢ − w·φ(xᵢ): the offset that would put variable i exactly on its margin."""
        return self.target - self.per_variable(scores)

    def violations(self, scores: Array, offsets: Array) -> Array:
        """vᵢ, which is positive where a margin is not met."""
        v = self.residuals(scores)
        for offset, members in zip(offsets, self.members):
            v[members] -= self.spread(offset, members)
        v *= self.sign
        if self.tube_noise:
            v[np.abs(v) <= self.tube_noise] = 0
        return v

    def imbalance(self, alpha: Array) -> Array:
        """total_g − Σ βᵢ for each group."""
        signed = self.sign * alpha
        return np.array(
            [total - self.sum(signed, g) for total, g in zip(self.totals, self.members)]
        )

    def primal_value(self, norm_squared: float, offsets: Array, xi: Array) -> float:
        return norm_squared / 2 + (offsets.T * self.totals).sum(-1) + self.sum(self.loss.cost(xi))

    def dual_value(self, alpha: Array, norm_squared: float) -> float:
        linear = self.dot(self.sign * self.target, alpha)
        return linear - norm_squared / 2 - self.sum(self.loss.conjugate(alpha))

    def capped(self, alpha: Array, noise: float) -> Array:
        """α, with each entry that is within this relative error of its cap put on it."""
        return np.where(np.abs(alpha - self.cap) <= noise * alpha, self.cap, alpha)

    def repaired(self, alpha: Array) -> Array:
        """A feasible α near the given one. Variables leave their bounds only if they must."""
        alpha = np.clip(alpha, 0, self.cap)
        for free_only in (True, False):
            lacking = self.imbalance(alpha)
            is_off = np.abs(lacking).max(axis=0, initial=0) > BALANCED * self.sum(alpha)
            if not is_off.any():
                break
            for g, lack in enumerate(lacking * is_off):
                direction = self.sign * self.spread(np.sign(lack)) * (self.group == g)
                room = np.where(direction > 0, self.cap - alpha, alpha) * (direction != 0)
                room = np.minimum(room, self.spread(abs(lack)))
                if free_only:
                    room *= (alpha > 0) & (alpha < self.cap)
                share = abs(lack) / np.maximum(self.sum(room), abs(lack) + (lack == 0))
                alpha += direction * room * self.spread(share)
            alpha = np.clip(alpha, 0, self.cap)
        return alpha


@dataclass(frozen=True, eq=False)
class Point:
    w: Array
    offsets: Array


@dataclass(frozen=True, eq=False)
class Answer:
    """Numbers for both sides of a box problem, right or wrong."""

    w: Array
    offsets: Array
    alpha: Array
    scores: Array  # of w at every row, computed from the data
    intervals: Array  # the lowest and highest best value of each offset, for this w

    @property
    def offset(self) -> float:
        """The mean of the one or two offsets, which is b in the box problem's coordinates."""
        return float(mean_offset(self.offsets))


def mean_offset(offsets: Array) -> Array:
    """It is exactly 0 if two offsets cancel to within rounding, so that a tie stays a tie."""
    total = offsets[0] + offsets[-1]
    return np.where(np.abs(total) <= CANCELLED * np.abs(offsets[0]), 0.0, total / 2)
