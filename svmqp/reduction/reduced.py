"""A quadratic program as a box problem, or as a short sequence of them.

A hard constraint is a row with a very high cap. That is exact once the cap exceeds its multiplier,
so the cap is raised until it does. Offsets that have joined the coordinates take more rounds too.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box import Answer, Box, Hinge, HuberisedHinge
from svmqp.reduction.epigraph import Epigraph, Unreducible
from svmqp.reduction.grouping import NO_GROUP, Grouping, as_coordinates, in_groups
from svmqp.reduction.remainder import Remainder
from svmqp.reduction.rows import Rows

LOPSIDED = 1e3  # times the typical length: a row that dividing by a tiny e makes so long is no use
THIN_MARGIN = 1e3  # times t/‖x‖², which is the multiplier of a hard row that stands alone
RAISE = 1e3  # of the hard constraints' cap, each time that it binds
AT_CAP = 0.99  # of it; an interior point only comes near
MAX_RAISES = 4
MAX_ROUNDS = 40
SLOW = 0.9  # of the last squared stride: a proximal step that is no shorter has stalled
MAX_STALLS = 2


class Lopsided(Exception):
    """A row's offset counts for too little to put it in a group."""


@dataclass(frozen=True, eq=False)
class Round:
    """One box problem of the sequence."""

    box: Box
    centre: Array  # of the coordinates, which is 0 but for offsets that have joined them
    number: int = 0
    raises: int = 0
    stride: float = np.inf  # the squared length of the centre's last move
    stalls: int = 0

    @property
    def is_hopeless(self) -> bool:
        return self.raises > MAX_RAISES or self.number >= MAX_ROUNDS or self.stalls > MAX_STALLS


class Reduced:
    """Row i of the box problem is row i of the parts, divided by `divisor[i]`."""

    def __init__(self, left: Remainder, grouping: Grouping) -> None:
        self.left, self.grouping = left, grouping
        parts, columns = grouping.parts, grouping.columns
        self.rows = Rows(columns, [p.affine * (1 / d) for p, d in zip(parts, grouping.divisors)])
        self.typical = left.columns.typical_length(left.usual[-1].affine)
        self.divisor = np.concatenate([self._levelled(), *grouping.divisors[1:]])
        self.size = np.abs(self.divisor)
        cap = np.concatenate([part.caps for part in parts]) * self.size
        self.hard = np.flatnonzero(cap == np.inf)
        self.first = Round(self._box(cap), np.zeros(len(grouping.gains)))

    @classmethod
    def of(cls, form: Epigraph) -> "Reduced | None":
        try:
            with np.errstate(all="ignore"):
                left = Remainder(form)
                with suppress(Lopsided):
                    if grouping := in_groups(left):
                        return cls(left, grouping)
                return cls(left, as_coordinates(left))
        except Unreducible:
            return None

    def _levelled(self) -> Array:
        """Make each added row that is in no group as long as a point, and give their divisors."""
        group, divisor = self.grouping.groups[0], self.grouping.divisors[0]
        if not len(group):
            return divisor
        squares = self.rows.squared_lengths(len(group), 1 / np.maximum(self.grouping.gains, 1))
        lengths, is_alone = np.sqrt(squares) / self.typical, group == NO_GROUP
        if np.any(lengths[~is_alone] > LOPSIDED):
            raise Lopsided
        scales = np.where(is_alone & (lengths > 0), np.exp2(np.round(np.log2(lengths))), 1)
        self.rows.rescale(1 / scales)
        return divisor * scales

    def _box(self, cap: Array) -> Box:
        left, parts, totals = self.left, self.grouping.parts, self.grouping.totals
        group = np.concatenate(self.grouping.groups)
        if self.grouping.has_linear_row:  # a group of its own, whose total is its β
            group[0], totals = len(totals), np.append(totals, self.divisor[0])
        group[group == NO_GROUP] = len(totals)
        target = np.concatenate([*map(left.constants, parts)]) / -self.divisor
        ridge = np.concatenate([*map(left.ridge, parts)]) / self.size**2 if left.ridges else cap[:0]

        # A hard row has to outweigh all the others, or reach its target against w and the ridges.
        stiffness = THIN_MARGIN / self.typical**2 + np.sum(1 / ridge[ridge > 0])
        cap[self.hard] = 0
        cap[self.hard] = 4 * (cap.sum() + np.abs(totals).sum() + np.abs(target).max() * stiffness)
        loss = HuberisedHinge(cap, ridge) if ridge.any() else Hinge(cap)
        space, sign, added = self.rows.space, np.sign(self.divisor), parts[0].affine.size
        box = Box(space, sign, target, loss, tuple(totals), None, group, added)

        reaches = (cap[own] @ (sign[own] * total > 0) for total, own in zip(totals, box.members))
        is_bounded = all(abs(total) <= reach for total, reach in zip(totals, reaches))
        if not (is_bounded and np.isfinite(target.sum() + cap.sum() + space.diagonal.sum())):
            raise Unreducible
        return box

    def after(self, last: Round, answer: Answer) -> Round | None:
        """The next round, or None if it would be the same."""
        box, changes = last.box, dict[str, Any]()
        if np.any(answer.alpha[self.hard] > AT_CAP * box.cap[self.hard]):
            cap = box.cap.copy()
            cap[self.hard] *= RAISE
            box, changes["raises"] = (
                replace(box, loss=replace(box.loss, penalty=cap)),
                last.raises + 1,
            )
        step = self.rows.coordinates(answer.w) * (self.grouping.gains > 0)
        if (stride := step @ step) > EPS**1.5 * box.space.norm_squared(answer.w, answer.scores):
            box = replace(box, target=box.target - self.rows.X @ step)
            stalls = last.stalls + (stride > SLOW * last.stride)
            changes |= {"centre": last.centre + step, "stride": stride, "stalls": stalls}
        if not changes:
            return None
        return replace(
            last, box=replace(box, start=answer.alpha), number=last.number + 1, **changes
        )
