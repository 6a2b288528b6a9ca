"""Solve a written dual on the examples, and compare its value with the primal's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmqp.verification.written.judging.counterexamples import assignments, awkwardness, number
from svmqp.verification.written.judging.instances import Instance
from svmqp.verification.written.judging.spaces import points_of
from svmqp.verification.written.judging.worlds import OPTIMAL, OPTIMUM, World
from svmqp.verification.written.meaning.frames import Values, holds
from svmqp.verification.written.meaning.problems import Constraint
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.trees import Node


class Outcome(NamedTuple):
    """A feasible point of the dual. Its `value` is in the units of the primal, as a minimum."""

    values: Values
    value: float
    optimum: float
    is_best: bool

    @property
    def is_too_high(self) -> bool:
        return bool(holds(self.value, ">", self.optimum))

    @property
    def is_equal(self) -> bool:
        return self.is_best and bool(holds(self.value, "=", self.optimum))


@dataclass(frozen=True)
class Dual:
    """The objective is meant to be `factor` times the dual function of the primal as a minimum."""

    objective: Node
    factor: float
    constraints: tuple[Constraint, ...]
    has_offset: bool = False  # whether it has dropped a constant

    def unknowns(self, world: World) -> list[str]:
        names = trees.listed(self.objective, *(c.excess for c in self.constraints)).names
        return [n for n in names if n in (*world.setting.variables, *world.setting.all_multipliers)]

    def outcomes(self, world: World, is_boxed: bool = False) -> Iterator[Outcome | None]:
        """One for each example. A box keeps the point of an unbounded dual small."""
        unknowns = self.unknowns(world)
        minimised = trees.negated(self.objective) if self.factor > 0 else self.objective
        for point in points_of(world.at(OPTIMAL)):
            constraints = [*self.constraints, *(_box(point, unknowns) if is_boxed else ())]
            solved = Instance(world.space, unknowns, point, minimised, constraints).solved(point)
            optimum = point[OPTIMUM].item()
            if self.has_offset:
                optimum = (
                    world.setting.formula(self.objective)(world.space.frame(point))[0].item()
                    / self.factor
                )
            if solved is None:
                yield None
            else:
                value, is_best = (
                    -solved.objective / abs(self.factor),
                    solved.multipliers is not None,
                )
                yield Outcome(solved.values, value, optimum, is_best)

    def has_the_value(self, world: World, in_all: bool = False) -> bool:
        """A search that does not settle is passed over if most do, unless `in_all` must."""
        settled = []
        for outcome in self.outcomes(world):
            settled.append(bool(outcome and outcome.is_equal))
            if not settled[-1] and (
                in_all or (outcome and (outcome.is_too_high or outcome.is_best))
            ):
                return False
        return sum(settled) * 2 > len(settled)

    def witness(self, world: World) -> Outcome | None:
        return next((o for o in self.outcomes(world, is_boxed=True) if o and o.is_too_high), None)

    def counterexample(self, world: World) -> str:
        """Numbers at which a feasible point passes the primal's optimum, against weak duality."""
        names, found = [*world.setting.data, *self.unknowns(world)], []
        for small in (*world.smaller(), world):
            high = (o for o in self.outcomes(small, is_boxed=True) if o and o.is_too_high)
            for values, value, optimum, _ in high:
                numbers = assignments(values, names, small.space)
                found.append((awkwardness(values, names), numbers, value, optimum))
            if found and min(found)[0] < 3 * len(names):
                break
        if not found:
            return ""
        _, numbers, value, optimum = min(found)
        limit = (
            f"{'at most' if self.factor > 0 else 'no less than'} {number(optimum * self.factor)}"
        )
        reached = (
            f"Its objective is {number(value * self.factor)}, and weak duality allows {limit}."
        )
        return f"The point {numbers} meets them all. {reached}"


def _box(point: Values, names: Sequence[str]) -> Iterator[Constraint]:
    edge = trees.number(int(max(np.abs(point[name]).max() for name in names)) + 2)
    for name in names:
        for side in (trees.symbol(name), trees.negated(trees.symbol(name))):
            yield Constraint(side, trees.subtracted(side, edge), False)
