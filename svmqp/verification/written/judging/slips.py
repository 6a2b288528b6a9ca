"""Whether a false formula only follows from an earlier slip."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.instances import Instance
from svmqp.verification.written.judging.spaces import points_of, stacked
from svmqp.verification.written.judging.worlds import ANYWHERE, STATIONARY, World, squares
from svmqp.verification.written.meaning.frames import Frame, holds
from svmqp.verification.written.meaning.problems import Constraint
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import ZERO, Node

POINTS = 6  # that meet the writer's own equations
REMEMBERED = 5  # errors, far fewer than there are points to fit them to


class Slips:
    """The writer's own Lagrangian and stationarity equations, and the errors of earlier rows."""

    def __init__(self, world: World, lagrangian: Node) -> None:
        self.world, self.setting, self.lagrangian = world, world.setting, lagrangian
        self._equations: dict[str, Node] = {}  # each is 0, in place of a variable's derivative
        self._errors: list[Claim] = []
        self._frames: list[Frame] | None = None

    def record(self, claim: Claim, variable: str = "") -> None:
        """`variable` is the one whose derivative the claim gives, if it says so."""
        self._errors = [*self._errors, claim][-REMEMBERED:]
        equation = claim.right if variable else trees.subtracted(claim.left, claim.right)
        if claim.sign == "=" and not claim.conditions:
            variable = variable or self._variable_of(equation)
        if variable and variable not in self._equations:
            self._equations[variable], self._frames = equation, None

    def carries(self, claims: Sequence[Claim]) -> bool:
        for claim in claims:
            with suppress(Unread):
                if self._repeats_an_error(claim) or self._follows_from_own(claim):
                    return True
        return False

    def _repeats_an_error(self, claim: Claim) -> bool:
        """Whether the claim's error is a combination of earlier errors."""
        frame = self.world.at(claim.level if claim.level != ANYWHERE else STATIONARY)
        found = claim.compared(self.world, frame)
        if claim.sign != "=" or not found.missed.any():
            return claim in self._errors
        earlier = (replace(e, conditions=()).compared(self.world, frame) for e in self._errors)
        columns = [e.right - e.factor * e.left for e in earlier if e.left.shape == found.left.shape]
        if not columns:
            return False
        basis = np.stack(columns + [found.left] * bool(claim.factors))[:, found.tested].T
        basis, error = (
            np.nan_to_num(basis, posinf=0, neginf=0),
            (found.right - found.left)[found.tested],
        )
        fitted = basis @ np.linalg.lstsq(basis, error)[0]
        return len(error) > basis.shape[1] + 1 and bool(holds(fitted, "=", error).all())

    def _follows_from_own(self, claim: Claim) -> bool:
        true = self.world.pricing.lagrangian
        if self.lagrangian == true and not self._equations and not self.world.unpriced:
            return False
        left, right = (
            trees.substituted(s, {true: self.lagrangian}) for s in (claim.left, claim.right)
        )
        own = replace(claim, left=left, right=right)
        if claim.level == ANYWHERE:
            return own.is_true(self.world)
        if self._frames is None:  # if the writer's equations conflict, each is taken alone
            variables = self.setting.variables
            self._frames = [*self._meeting(variables)] or [
                f for v in variables for f in self._meeting([v])
            ]
        return any(own.compared(self.world, frame).is_true for frame in self._frames)

    def _multipliers_of(self, variable: str) -> set[str]:
        """Those on which the derivative in a variable depends."""
        prices = self.world.pricing.prices.items()
        return {name for name, k in prices if variable in self.world.constraints[k].excess.names}

    def _variable_of(self, equation: Node) -> str:
        """The variable whose stationarity an equation most looks like."""
        setting, names = self.setting, set(equation.names)
        axes, own = setting.formula(equation).axes, names & set(setting.variables)

        def likeness(name: str) -> int:
            products = (n for n in setting.whole if n.kind == "times" and name in n.names)
            return len(names & {*self._multipliers_of(name), *trees.listed(*products).names})

        shaped = (name for name in setting.variables if setting.shapes.of(name) == axes)
        fitting = [name for name in shaped if own <= {name} and self._multipliers_of(name) & names]
        return max(fitting, key=likeness, default="")

    def _meeting(self, variables: Sequence[str]) -> Iterator[Frame]:
        """The points that are nearest some random ones, under these variables' equations."""
        world, axes = self.world, self.setting.shapes.axes
        targets = {name: f"→{name}" for name in (*self.setting.variables, *world.pricing.prices)}
        axes |= {target: axes[name] for name, target in targets.items()}
        distance = squares(
            *(trees.subtracted(*map(trees.symbol, pair)) for pair in targets.items())
        )
        constraints, points = list(self._own_constraints(variables)), []
        for at, start in enumerate(
            [] if self.setting.conjugates else points_of(world.at(ANYWHERE))[:POINTS]
        ):
            given = start | {target: start[name] for name, target in targets.items()}
            instance = Instance(world.space, list(targets), given, distance, constraints)
            if solved := instance.solved(given):
                points.append(solved.values)
            if at and (not points or not instance.program.is_quadratic):  # a search is slow
                break
        if len(points) > 1:
            yield world.space.frame(stacked(points))

    def _own_constraints(self, variables: Sequence[str]) -> Iterator[Constraint]:
        """The writer's equations and the multipliers' signs. What an equation forgets is 0."""
        zeros = [self._equations.get(v) or trees.derivative(self.lagrangian, v) for v in variables]
        for variable, equation in self._equations.items():
            zeros += map(
                trees.symbol,
                sorted({variable, *self._multipliers_of(variable)} - set(equation.names)),
            )
        links = [trees.relation(zero, "=", ZERO) for zero in zeros]
        for name, k in self.world.pricing.prices.items():
            if not self.world.constraints[k].is_equality:
                sign = "≥" if self.world.pricing.signs[name] > 0 else "≤"
                links.append(trees.relation(trees.symbol(name), sign, ZERO))
        return (Constraint.of(link, link) for link in links)
