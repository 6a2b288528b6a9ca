"""Points of three kinds, on several data sets: any points, stationary points of L, and optima.

A stationary point is the optimum of the primal with its constraints shifted. A shift adds only a
constant to L, so that optimum minimises L for its multipliers, while complementary slackness fails.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from svmqp.verification.written.judging.instances import Instance, Solved
from svmqp.verification.written.judging.pricing import Pricing
from svmqp.verification.written.judging.spaces import Space, axes_of, points_of, stacked
from svmqp.verification.written.meaning.frames import TOLERANCE, Frame, Values, holds
from svmqp.verification.written.meaning.problems import Constraint
from svmqp.verification.written.meaning.setting import Setting
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node

ANYWHERE, STATIONARY, OPTIMAL = "anywhere", "stationary", "optimal"
EXAMPLES, FEWEST, DRAWS = 8, 4, 60  # data sets that are wanted, needed and tried
SHIFTS, MOST_SHIFTS = 3, 12  # stationary points on each, and tries until each constraint binds
SMALL_SIZES = ((2, 1), (3, 1), (3, 2), (4, 2))  # for counterexamples
SMALL_EXAMPLES = 16
OPTIMUM, EXAMPLE = "p*", "№"  # the keys of a point's optimal value and of its data set's number


def price_of(k: int, *indices: str) -> Node:
    """The solver's own multiplier of constraint k, which need not have a name in the file."""
    return trees.symbol(f"#{k}", *indices)


class World:
    """`constraints` has the primal's by number, without any that L omits and that never matter."""

    def __init__(self, space: Space, pricing: Pricing, constraints: dict[int, Constraint]) -> None:
        self.space, self.setting, self.pricing = space, space.setting, pricing
        self.constraints = constraints
        self._instances: list[Instance] = []
        self._optima: list[Values] = []
        self._smaller: dict[tuple[int, int], World] = {}
        self._frames: dict[tuple[str, frozenset[str]], Frame | None] = {}
        for k, constraint in constraints.items():
            axes = self.setting.formula(constraint.excess).axes
            self.setting.shapes.axes[price_of(k).text] = axes
        self._gather(SMALL_EXAMPLES if space.is_whole else EXAMPLES)

    @classmethod
    def of(cls, setting: Setting, pricing: Pricing, seed: int) -> "World":
        for long in axes_of(setting)[:3]:
            world = cls(Space(setting, long, seed), pricing, dict(enumerate(setting.constraints)))
            if len(world._optima) >= FEWEST:
                return world._without_idle()
        raise Unread("no small example of the primal could be solved")

    @property
    def count(self) -> int:
        return len(self._optima)

    @property
    def unpriced(self) -> dict[int, Constraint]:
        return {k: c for k, c in self.constraints.items() if k not in self.pricing.prices.values()}

    def require_points(self) -> None:
        if not (self.at(STATIONARY) and self.at(OPTIMAL)):
            raise Unread("no point was found at which it is stationary")

    def _without_idle(self) -> "World":
        kept = dict(self.constraints)
        for k in self.unpriced:
            fewer = {other: constraint for other, constraint in kept.items() if other != k}
            answers = ((self._instance(o, fewer).solved(o), o[OPTIMUM]) for o in self._optima)
            if all(a and holds(a.objective, "=", value).all() for a, value in answers):
                kept = fewer
        return self if kept == self.constraints else World(self.space, self.pricing, kept)

    def _instance(self, data: Values, constraints: dict[int, Constraint]) -> Instance:
        variables, objective = self.setting.variables, self.pricing.objective
        return Instance(self.space, variables, data, objective, list(constraints.values()))

    def _gather(self, wanted: int) -> None:
        """Keep data sets until there are enough, and each constraint binds in some."""
        bound = dict.fromkeys(self.constraints, 0)
        for draw in range(DRAWS):
            data = self.space.data() | {EXAMPLE: np.array([draw])}
            instance = self._instance(data, self.constraints)
            point = self._point(
                instance, instance.solved(self.space.positive(self.setting.variables))
            )
            binding = [k for k in bound if point and point[price_of(k).text].any()]
            if point and (len(self._optima) < wanted or any(bound[k] < 2 for k in binding)):
                self._instances.append(instance)
                self._optima.append(point)
                bound |= {k: bound[k] + 1 for k in binding}
            is_covered = all(bound[k] >= 2 for k in self.pricing.prices.values())
            is_done = len(self._optima) >= wanted and (is_covered or self.space.is_whole)
            # A search is slower than a quadratic program, and so gets fewer draws.
            is_enough = len(self._optima) >= FEWEST or self.space.is_whole
            is_slow = not instance.program.is_quadratic and draw >= EXAMPLES and is_enough
            patience = DRAWS // 3 if instance.program.is_quadratic else FEWEST
            if is_done or is_slow or (draw >= patience and not self._optima):
                break

    def _point(self, instance: Instance, solved: Solved | None) -> Values | None:
        """An optimum with its multipliers, unless it is of a kind that derivations leave aside."""
        if solved is None or solved.multipliers is None:
            return None
        variables = self.setting.variables
        numbers = [name for name in variables if not self.setting.shapes.axes[name]]
        main = [name for name in self.pricing.objective.names if name in variables][:1]
        watched = main + numbers * (not instance.program.is_quadratic)  # w = 0, or a radius of 0
        if any(np.abs(solved.values[name]).max() < 10 * TOLERANCE for name in watched):
            return None
        frame = self.space.frame(solved.values)
        if any((self.setting.formula(divisor)(frame)[0] <= 0).any() for divisor in self._divisors):
            return None
        prices = {price_of(k).text: m for k, m in zip(self.constraints, solved.multipliers)}
        return solved.values | prices | {OPTIMUM: np.array([solved.objective])}

    @cached_property
    def _divisors(self) -> list[Node]:
        """A term such as 1/z is convex only where z is positive, which goes without saying."""
        divisors = (node.args[1] for node in self.pricing.objective if node.kind == "over")
        return [divisor for divisor in divisors if set(divisor.names) & set(self.setting.variables)]

    @property
    def idle(self) -> list[Constraint]:
        """Constraints that have a multiplier and never bind, so that their part is untested."""
        frames = [frame for level in (OPTIMAL, STATIONARY) if (frame := self.at(level))]
        priced = self.pricing.prices.values()
        return [
            self.constraints[k]
            for k in priced
            if not any(f.values[price_of(k).text].any() for f in frames)
        ]

    def at(self, level: str, eliminated: frozenset[str] = frozenset()) -> Frame | None:
        """The constraints of eliminated multipliers stay in place, so L is largest in those."""
        key = (level, eliminated if level == STATIONARY else frozenset())
        if key not in self._frames:
            points = self._optima if level != STATIONARY else list(self._shifted(eliminated))
            values = points and self._with_multipliers(stacked(points), level)
            self._frames[key] = self.space.frame(values) if values else None
        return self._frames[key]

    def _shifted(self, eliminated: frozenset[str]) -> Iterator[Values]:
        kept = {k for name, k in self.pricing.prices.items() if name not in eliminated}
        moved = [at for at, k in enumerate(self.constraints) if k in kept]
        unbound = set(kept)
        for turn in range(MOST_SHIFTS if self._is_quadratic else 1):
            if turn >= SHIFTS and (not unbound or self.space.is_whole):
                return
            for instance in self._instances:
                solved = instance.solved(self.space.anywhere(self.setting.variables), moved)
                point = self._point(instance, solved)
                binding = {k for k in unbound if point and point[price_of(k).text].any()}
                if point and (turn < SHIFTS or binding):
                    unbound -= binding
                    yield point

    @property
    def _is_quadratic(self) -> bool:
        return all(instance.program.is_quadratic for instance in self._instances)

    def _with_multipliers(self, values: Values, level: str) -> Values | None:
        setting, count = self.setting, values[OPTIMUM].size
        anywhere = values | self.space.anywhere(setting.variables, count)
        anywhere |= self.space.positive([*self.pricing.prices, *setting.conjugate_names], count)
        if level == ANYWHERE:
            return anywhere
        # The file's multiplier may be the solver's times a constant.
        moved = {name: anywhere[name] / np.e + 1 / np.pi for name in setting.variables}  # no ties
        frame = self.space.frame(anywhere | moved)
        for name, k in self.pricing.prices.items():
            slope = setting.formula(trees.derivative(self.pricing.lagrangian, name))(frame)[0]
            excess = setting.formula(self.constraints[k].excess)(frame)[0]
            factor = np.where(
                np.abs(slope) > TOLERANCE,
                np.round(excess / slope, 7),
                self.pricing.signs[name] * self.pricing.orientation,
            )
            values[name] = self.pricing.orientation * values[price_of(k).text] * factor
        return self._with_conjugates(values) if setting.conjugates else values

    def _with_conjugates(self, values: Values) -> Values | None:
        """Add the multipliers at which each maximum is attained and L is stationary."""
        setting, points = self.setting, []
        gaps = [trees.subtracted(c.term, c.linear) for c in setting.conjugates]
        slopes = [trees.derivative(self.linearised, name) for name in setting.variables]
        domain = [constraint for c in setting.conjugates for constraint in c.domain]
        for given in points_of(self.space.frame(values)):
            instance = Instance(
                self.space, setting.conjugate_names, given, squares(*gaps, *slopes), domain
            )
            solved = instance.solved(self.space.positive(setting.conjugate_names))
            points += [solved.values] if solved and solved.objective < TOLERANCE**3 else []
        return stacked(points) if points else None

    @cached_property
    def linearised(self) -> Node:
        """L with each convex term replaced by the linear term that is maximised to give it."""
        changes = (trees.subtracted(c.linear, c.term) for c in self.setting.conjugates)
        return trees.added(self.pricing.lagrangian, *changes)

    @cached_property
    def free_rows(self) -> list[tuple[int, ...]]:
        """The largest sets of constraints that bind in one row, as at a free support vector."""
        shapes = self.setting.shapes
        numbers = [k for k in self.constraints if shapes.of(price_of(k).text) == (self.space.long,)]
        rows = (zip(*(o[price_of(k).text][:, 0] for k in numbers)) for o in self._optima)
        sets = {
            frozenset(k for k, m in zip(numbers, row) if abs(m) > TOLERANCE)
            for each in rows
            for row in each
        }
        return sorted(
            tuple(sorted(one)) for one in sets if one and not any(one < other for other in sets)
        )

    def smaller(self) -> Iterator["World"]:
        """Worlds of a few whole numbers, the smallest first."""
        for sizes in SMALL_SIZES:
            if sizes not in self._smaller:
                space = Space(self.setting, self.space.long, self.space.seed, sizes, is_whole=True)
                self._smaller[sizes] = World(space, self.pricing, self.constraints)
            yield self._smaller[sizes]
            if not self._is_quadratic and self._smaller[sizes].count > 2 and sizes[0] > 2:
                break


def squares(*nodes: Node) -> Node:
    """The sum of the squares of all entries."""
    terms = (trees.summed(n.free, Node("power", (Node("norm", (n,)), trees.TWO))) for n in nodes)
    return trees.added(*terms)
