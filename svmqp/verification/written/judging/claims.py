"""One way to read a formula as a statement about points, and whether the points bear it out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.judging.worlds import EXAMPLE, World
from svmqp.verification.written.meaning.formulas import Formula
from svmqp.verification.written.meaning.frames import TOLERANCE, Frame, holds
from svmqp.verification.written.meaning.problems import relaxed
from svmqp.verification.written.reading.trees import Node


class Comparison(NamedTuple):
    """Both sides at every entry and point. Entries are `tested` where the conditions hold."""

    left: Array
    right: Array
    tested: Array
    missed: Array
    indices: tuple[str, ...] = ()
    factor: float = 1.0

    @property
    def is_true(self) -> bool:
        return bool(self.tested.any() and not self.missed.any())


@dataclass(frozen=True)
class Claim:
    """`factors` has the signs that a constant factor between the sides may have, if it may be off.

    With `has_offset`, they may also differ by a constant for each data set.
    L is taken at its largest over the `eliminated` multipliers. For an explanation, `sides` names
    the two sides and `where` the rows.
    """

    left: Node
    sign: str
    right: Node
    level: str
    conditions: tuple[Node, ...] = ()
    factors: tuple[int, ...] = ()
    has_offset: bool = False
    eliminated: frozenset[str] = frozenset()
    sides: tuple[str, str] = ("the left side", "the right side")
    where: str = ""

    @classmethod
    def of(
        cls, link: Node, level: str, conditions: tuple[Node, ...] = (), where: str = ""
    ) -> "Claim":
        sign = relaxed(link).text
        where += f", if {link.text} is read as {sign}" * (link.text != sign)
        return cls(link.args[0], sign, link.args[1], level, conditions, where=where)

    def compared(self, world: World, frame: Frame | None = None) -> Comparison:
        formula = Formula(world.setting.shapes, (self.left, self.right), self.conditions)
        if (frame := frame or world.at(self.level, self.eliminated)) is None:
            nothing = np.zeros(1, bool)
            return Comparison(nothing, nothing, nothing, nothing)
        left, right, *conditions = formula(frame)
        if self.has_offset:
            left, right = (_changes(side, frame.values[EXAMPLE]) for side in (left, right))
        tested = np.isfinite(left + right) & np.all([c > 0.5 for c in conditions], axis=0)
        factor = 1.0
        if self.factors and tested.any():
            fitted = np.sum((left * right)[tested]) / max(np.sum(left[tested] ** 2), 1e-300)
            factor = (
                fitted
                if np.sign(fitted) in self.factors and abs(fitted) > TOLERANCE
                else self.factors[0]
            )
        missed = tested & ~holds(factor * left, self.sign, right)
        return Comparison(left, right, tested, missed, tuple(formula.indices), float(factor))

    def is_true(self, world: World) -> bool:
        return self.compared(world).is_true


def _changes(values: Array, examples: Array) -> Array:
    """From the first point of the same data set, which itself says nothing."""
    values = np.broadcast_to(values, (*values.shape[:-1], len(examples)))
    first = np.argmax(examples[:, None] == examples, axis=0)
    return np.where(first < np.arange(len(first)), values - values[..., first], np.nan)
