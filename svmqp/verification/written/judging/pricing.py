"""Test a Lagrangian: it is the objective, plus each multiplier times one of the constraints."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.judging.spaces import Space
from svmqp.verification.written.meaning.frames import TOLERANCE, holds
from svmqp.verification.written.meaning.setting import Setting
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node

POINTS = 8  # at which a multiplier's coefficient is compared with each constraint


@dataclass(frozen=True)
class Pricing:
    """`prices` has the number of each multiplier's constraint, and `signs` the sign of its term.

    Without its multipliers, L is `orientation` times the objective, which is to be minimised.
    """

    lagrangian: Node
    objective: Node
    orientation: int
    prices: dict[str, int] = field(default_factory=dict)
    signs: dict[str, int] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


class Likeness(NamedTuple):
    """A multiplier's coefficient in L against the excess of constraint k."""

    is_multiple: bool
    cosine: float
    name: str
    k: int
    ratios: Array


class Examiner:
    """Compares Lagrangians with one primal. `declared` has the sign that each multiplier has."""

    def __init__(self, space: Space, declared: Mapping[str, int]) -> None:
        self.setting = setting = space.setting
        self.declared = declared
        values = space.data() | space.anywhere(setting.variables, POINTS)
        multipliers = space.positive(setting.multipliers, POINTS)
        self._anywhere = space.frame(values | multipliers)
        self._unpriced = space.frame(values | {name: 0 * m for name, m in multipliers.items()})
        self._objective = self._without_multipliers(setting.minimised)
        self._formulas = [setting.formula(c.excess) for c in setting.constraints]
        self._excesses = [formula(self._unpriced)[0] for formula in self._formulas]

    def _without_multipliers(self, node: Node) -> Array:
        """Its value at each point, or its first entry's if it has an index."""
        values = self.setting.formula(node)(self._unpriced)[0]
        return np.broadcast_to(values.reshape(-1, values.shape[-1])[0], POINTS)

    def is_right(self, lagrangian: Node, orientation: int) -> bool:
        pricing = self._start(lagrangian)
        is_likely = not pricing.faults and pricing.orientation == orientation
        return is_likely and not self.examined(lagrangian).faults

    def examined(self, lagrangian: Node) -> Pricing:
        """Give each multiplier the constraint that its coefficient is most like."""
        setting, pricing = self.setting, self._start(lagrangian)
        if setting.formula(lagrangian).rank:
            return pricing
        pairs = [pair for name in setting.multipliers for pair in self._likenesses(pricing, name)]
        for pair in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
            if pair.name not in pricing.prices and pair.k not in pricing.prices.values():
                self._assign(pricing, pair)
        if spare := [name for name in setting.multipliers if name not in pricing.prices]:
            raise Unread(f"no constraint of the primal goes with {printing.name(spare[0])}")
        return pricing

    def _start(self, lagrangian: Node) -> Pricing:
        """What L says with every multiplier at 0."""
        setting, formula = self.setting, self.setting.formula(lagrangian)
        pricing = Pricing(
            lagrangian, setting.minimised, -1 if setting.problem.sense == "max" else 1
        )
        if formula.rank:
            return replace(pricing, faults=["It is not a number."])
        pricing.faults.extend(f"No sum runs over its index {index}." for index in formula.indices)
        plain = self._without_multipliers(lagrangian)
        for orientation in (1, -1):
            if holds(plain, "=", orientation * self._objective).all():
                return replace(pricing, orientation=orientation)
        own = trees.added(
            *(t for t in lagrangian.terms if not set(t.names) & set(setting.multipliers))
        )
        if self._is_equivalent(plain) and holds(self._without_multipliers(own), "=", plain).all():
            return replace(pricing, objective=own, orientation=1)
        pricing.faults.append("With every multiplier at 0, it must be the objective.")
        return pricing

    def _is_equivalent(self, plain: Array) -> bool:
        """Whether L starts from ½‖w‖² where the primal has ‖w‖², ‖w‖ or a margin 1/‖w‖."""
        objective, ratios = self.setting.objective, plain / self._objective
        has_factor = objective.kind == "over" or any(not f.names for f in objective.factors)
        is_rescaled = has_factor and holds(ratios, "=", ratios[0]).all()
        is_ordered = np.array_equal(np.argsort(plain), np.argsort(self._objective))
        return len(objective.terms) == len(objective.names) == 1 and is_ordered and not is_rescaled

    def _likenesses(self, pricing: Pricing, name: str) -> Iterator[Likeness]:
        slope = self.setting.formula(trees.derivative(pricing.lagrangian, name))
        coefficient, elsewhere = (slope(frame)[0] for frame in (self._unpriced, self._anywhere))
        if not holds(coefficient, "=", elsewhere).all():
            raise Unread(
                f"the primal does not have {printing.name(name)}, and L is not linear in the "
                "symbols that are new in it"
            )
        if slope.indices:  # L has a stray index, so only the multiplier's shape says anything
            coefficient = np.zeros_like(self._anywhere.values[name])
        for k, excess in enumerate(self._excesses):
            if self._formulas[k].axes == self.setting.shapes.of(name):
                ratios = pricing.orientation * coefficient / excess
                is_multiple = (
                    holds(ratios, "=", ratios[..., :1]).all() and np.abs(ratios).min() > TOLERANCE
                )
                lengths = np.linalg.norm(coefficient) * np.linalg.norm(excess) or 1.0
                yield Likeness(
                    bool(is_multiple), abs(np.sum(coefficient * excess)) / lengths, name, k, ratios
                )

    def _assign(self, pricing: Pricing, pair: Likeness) -> None:
        constraint, sign = self.setting.constraints[pair.k], self.declared.get(pair.name, 1)
        if constraint.is_equality:
            sign = -1 if np.median(pair.ratios) < 0 else 1
        pricing.prices[pair.name], pricing.signs[pair.name] = pair.k, sign
        name, written = printing.name(pair.name), printing.text(constraint.written)
        if not pair.is_multiple:
            pricing.faults.append(f"The term in {name} does not match the constraint {written}.")
        elif not constraint.is_equality and (sign * pair.ratios < 0).any():
            bound = f"{name} {'≥' if sign > 0 else '≤'} 0"
            pricing.faults.append(
                f"With {bound}, it rewards breaking {written}, and must charge for that."
            )


def term_for(setting: Setting, name: str, k: int, sign: int) -> Node:
    """A multiplier times constraint k, as a term of L."""
    excess = setting.constraints[k].excess
    formula = setting.formula(excess)
    if excess.kind == "minus":
        excess, sign = excess.args[0], -sign
    factors = (trees.symbol(name, *formula.indices), excess)
    is_vector = len(formula.axes) > len(formula.indices)
    term = trees.summed(
        tuple(formula.indices), Node("inner", factors) if is_vector else trees.multiplied(*factors)
    )
    return term if sign > 0 else trees.negated(term)


def composed(setting: Setting, like: Pricing) -> Pricing:
    """The right Lagrangian with the same multipliers for the same constraints."""
    start = like.objective if like.orientation > 0 else trees.negated(like.objective)
    terms = (
        term_for(setting, n, k, like.signs[n] * like.orientation) for n, k in like.prices.items()
    )
    return replace(like, lagrangian=trees.added(start, *terms), faults=[])
