"""Scale, solve and polish a program, and do so again in the units that the answer suggests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp.arrays import EXACT
from svmqp.conic.standard import units
from svmqp.conic.standard.interior import on_equations
from svmqp.conic.standard.polish import polished
from svmqp.conic.standard.program import ConeProgram, Point
from svmqp.conic.standard.running import raw_answer

MAX_ROUNDS = 6  # each resolves about ten more orders of magnitude
SAME_UNIT = 8  # a change in the objective's unit by fewer bits than this shows nothing new


@dataclass(frozen=True, eq=False)
class Round:
    """One run of a solver. Its points are in the problem's own units."""

    scaled: ConeProgram
    units: units.Units
    status: str
    start: Point

    @cached_property
    def _polished(self) -> tuple[Point, int]:
        with np.errstate(all="ignore"):
            return polished(self.scaled, self.start)

    @property
    def raw(self) -> Point:
        return self.units.unscaled(self.start)

    @property
    def point(self) -> Point:
        return self.units.unscaled(self._polished[0])

    def points(self) -> Iterator[Point]:
        """The polished point and then, unless that is exact, the raw one with mended equations."""
        yield self.point
        if self.error > EXACT:
            with np.errstate(all="ignore"):
                mended = self.units.unscaled(on_equations(self.scaled, self.start))
            yield mended
            if not all(cones.has_chart for cones in self.scaled.curved):  # which mending may leave
                yield self.raw

    @property
    def steps(self) -> int:
        return self._polished[1]

    @property
    def is_beyond_doubt(self) -> bool:
        return self.error <= EXACT and not self.scaled.swamps_a_constant(self._polished[0])

    @cached_property
    def error(self) -> float:
        return self.scaled.error(self._polished[0])


def rounds(program: ConeProgram, solver: str = "clarabel") -> Iterator[Round]:
    """There is at least one, though its point may be no more than 0."""
    scale = units.from_data(program)
    for number in range(MAX_ROUNDS):
        scaled = scale.scaled(program)
        yield (found := Round(scaled, scale, *raw_answer(scaled, solver)))
        scale = units.from_answer(program, scale, found.raw)
        is_same = abs(scale.objective - found.units.objective) < SAME_UNIT
        if (number and is_same) or not (found.start.x.any() or found.start.z.any()):
            return


def best_round(program: ConeProgram) -> Round:
    """The first whose error is only rounding, or else the nearest to that."""
    tried = []
    for found in rounds(program):
        if found.error <= EXACT:
            return found
        tried.append(found)
    return min(tried, key=lambda found: found.error)
