"""Eliminate the slacks of an epigraph form, as one eliminates ξ and μ from the C-SVM.

A slack that costs q and lies above some pieces is their maximum at the optimum. With two pieces,

    q·max(ℓ₀, ℓ₁) = q·ℓ₀ + q·(ℓ₁ − ℓ₀)₊

so one row is left, whose multiplier is capped at q. More pieces make a chain of such rows, which is
right if they are pieces of one function of one score, as in the ε-insensitive loss. Nothing here is
trusted: the answer is carried back to the epigraph form, and judged there.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from svmqp.arrays import EXACT, Array
from svmqp.box import MAX_GROUPS
from svmqp.duality.linear_maps import LinearMap
from svmqp.reduction.affine import Affine, Source, Unknown, Values
from svmqp.reduction.epigraph import Block, Epigraph, add_to

MAX_PIECES = 8


@dataclass(frozen=True)
class Step:
    """`sign` times the unknown is the largest of the negated `rests`."""

    unknown: Unknown
    sign: float
    rests: list[Affine]  # with the root first


class Elimination:
    """The blocks and the objective's weights that are left, and the way back."""

    def __init__(self, form: Epigraph, kept: Iterable[Unknown] = ()) -> None:
        self.weights, self.constant = dict(form.weights), 0.0
        self.blocks: dict[Block, None] = {}
        self.uses = defaultdict[Source, dict[Block, None]](dict)
        self.steps: list[Step] = []
        self._made: list[Block] = []
        self._prices: dict[Block, Array] = {}  # what the objective adds to a block's multiplier
        self._opposites: dict[Block, tuple[Block, Array]] = {}  # as in max(u, −u, 0), by entry
        self._replace([], form.blocks)
        fixed = {*kept, *form.curvature, *form.imaged}
        candidates = [unknown for unknown in form.unknowns if unknown not in fixed]
        others = [unknown for unknown in candidates if not self._substitute(unknown)]
        for unknown in others:
            self._eliminate(unknown)

    def _replace(self, old: Iterable[Block], new: Iterable[Block]) -> None:
        for block in [*old]:
            del self.blocks[block]
            for source in block.affine.maps:
                del self.uses[source][block]
        for block in new:
            self.blocks[block] = None
            for source in block.affine.maps:
                self.uses[source][block] = None

    def drop(self, blocks: list[Block]) -> None:
        """Leave out blocks that are expected to hold unasked."""
        self._replace(blocks, [])

    def derived(
        self,
        *origins: tuple[Block, LinearMap | float],
        affine: Affine | None = None,
        is_equality: bool = False,
        cap: Array | None = None,
    ) -> Block:
        """A sum of maps of other blocks, to which its multiplier will be carried back."""
        maps = [
            (b, J if isinstance(J, LinearMap) else LinearMap.scaling(b.affine.size, J))
            for b, J in origins
        ]
        affine = affine or Affine.sum([b.affine.mapped(J) for b, J in maps])
        self._made.append(Block(affine, is_equality, cap, maps))
        return self._made[-1]

    def _rest(self, block: Block, unknown: Unknown, J: LinearMap) -> Block:
        """The block mapped so that the unknown's factor is ±1, and without the unknown."""
        return self.derived((block, J), affine=block.affine.without(unknown).mapped(J))

    def _settle(self, unknown: Unknown, sign: float, rests: list[Block]) -> None:
        """The first block holds with equality, but for what the others add. So it pays the cost."""
        self.steps.append(Step(unknown, sign, [block.affine for block in rests]))
        if unknown in self.weights:
            self._prices[rests[0]] = price = sign * self.weights.pop(unknown)
            if rests[0].affine.constant.any():
                self.constant -= float(price @ rests[0].affine.constants)
            for source, J in rests[0].affine.maps.items():
                add_to(self.weights, source, -J.adjoint(price))

    def _substitute(self, unknown: Unknown) -> bool:
        """Put in what an equation says, unless that would put a long sum in every row."""
        for equation in self.uses[unknown]:
            own, is_alone = equation.affine.maps[unknown], len(equation.affine.maps) == 1
            is_short = is_alone or unknown.size > MAX_GROUPS
            if equation.is_equality and own.is_diagonal and own.factors.all() and is_short:
                break
        else:
            return False
        rest = self._rest(equation, unknown, LinearMap.scaling(unknown.size, 1 / own.factors))
        new = []
        for block in (block for block in self.uses[unknown] if block is not equation):
            J = block.affine.maps[unknown] * -1.0
            affine = block.affine.without(unknown) + rest.affine.mapped(J)
            new.append(
                self.derived((block, 1.0), (rest, J), affine=affine, is_equality=block.is_equality)
            )
        self._replace(self.uses[unknown], new)
        self._settle(unknown, 1.0, [rest])
        return True

    def _eliminate(self, unknown: Unknown) -> None:
        blocks, cost = [*self.uses[unknown]], self.weights.get(unknown, np.zeros(unknown.size))
        sign = -1.0 if cost.max() <= 0 and cost.min() < 0 else 1.0
        if (sign * cost.min() < 0) or any(b.is_equality or b.cap is not None for b in blocks):
            return
        layers = self._layers(unknown, blocks)
        floors, ceilings = ([rest for side, rest in layers if side == s] for s in (sign, -sign))
        if not floors or any(block.affine.maps for block in ceilings):
            return
        if (chain := _chain(floors)) is None:
            return
        floors, parents = chain
        cap = cost if sign > 0 else -cost
        soft = [
            self.derived((a, 1.0), (floors[k], -1.0), cap=cap) for a, k in zip(floors[1:], parents)
        ]
        hard = [self.derived((a, 1.0), (b, 1.0)) for a in floors for b in ceilings]
        self._replace(blocks, soft + hard)
        if len(soft) == 2 and not (both := soft[0].affine + soft[1].affine).maps:
            self._opposites[soft[1]] = soft[0], both.constants == 0
        self._settle(unknown, sign, floors)

    def _layers(self, unknown: Unknown, blocks: list[Block]) -> list[tuple[float, Block]]:
        """Blocks with one row for each entry of the unknown, and its sign in each. Or none."""
        maps, size = [block.affine.maps[unknown] for block in blocks], unknown.size
        is_tall = size > MAX_GROUPS  # a short unknown can stay as an offset, which is always right
        if all(J.is_diagonal and J.factors.min() * J.factors.max() > 0 for J in maps):
            if len(blocks) > (MAX_PIECES if is_tall or unknown.pieces or size > 1 else 2):
                return []
            return [
                (
                    np.sign(J.factors.flat[0]),
                    self._rest(b, unknown, LinearMap.scaling(size, 1 / abs(J.factors))),
                )
                for b, J in zip(blocks, maps)
            ]
        count, extra = divmod(sum(block.affine.size for block in blocks), size)
        if extra or count > (MAX_PIECES if is_tall else 2):
            return []
        whole = self.stack(blocks)
        rows, columns, factors = whole.affine.maps[unknown].triples
        is_bound = np.concatenate([np.full(b.affine.size, len(b.affine.maps) == 1) for b in blocks])
        if not (np.array_equal(np.sort(rows), np.arange(len(is_bound))) and factors.all()):
            return []
        order = np.lexsort((is_bound[rows], factors < 0, columns)).reshape(size, count).T
        if (
            np.any(columns[order] != np.arange(size))
            or np.ptp(np.sign(factors[order]), axis=1).any()
        ):
            return []
        picks = (LinearMap((size, len(rows)), 1 / abs(factors[k]), columns=rows[k]) for k in order)
        return [
            (np.sign(factors[k[0]]), self._rest(whole, unknown, J)) for k, J in zip(order, picks)
        ]

    def stack(self, blocks: list[Block]) -> Block:
        if len(blocks) == 1:
            return blocks[0]
        affine, origins, start = Affine.stack([block.affine for block in blocks]), [], 0
        for block in blocks:
            rows = np.arange(start, start := start + block.affine.size)
            origins.append((block, LinearMap((affine.size, len(rows)), rows=rows)))
        caps = [block.caps for block in blocks]
        return self.derived(*origins, affine=affine, cap=np.concatenate(caps))

    def all_multipliers(self, found: dict[Block, Array]) -> dict[Block, Array]:
        """Every block's, from those of the blocks that were left."""
        multipliers = found | self._prices
        for block in reversed(self._made):
            if block in self._opposites:
                _net(multipliers, block, *self._opposites[block])
            for origin, J in block.origins if block in multipliers else ():
                add_to(multipliers, origin, J.adjoint(multipliers[block]))
        return multipliers

    def complete(self, values: Values) -> None:
        """Add the eliminated unknowns."""
        for step in reversed(self.steps):
            root, *others = (rest.at(values) for rest in step.rests)
            least = root
            if not others:  # what an equation leaves may be only the rounding of its terms
                least = np.where(np.abs(root) > EXACT * step.rests[0].size_at(values), root, 0)
            for rest, other in zip(step.rests[1:], others):
                is_lower = other < root - EXACT * np.abs(rest.constant)  # and not only by rounding
                least = np.where(is_lower, np.minimum(least, other), least)
            values[step.unknown] = 0.0 - least if step.sign > 0 else least


def _net(multipliers: dict[Block, Array], first: Block, second: Block, where: Array) -> None:
    """Take from both what cancels, so that together they stay within one cap."""
    if first in multipliers and second in multipliers:
        common = np.minimum(multipliers[first], multipliers[second]) * where
        multipliers[first], multipliers[second] = (
            multipliers[first] - common,
            multipliers[second] - common,
        )


def _chain(pieces: list[Block]) -> tuple[list[Block], list[int]] | None:
    """The root and then the other pieces, and for each of those the piece that it rises from.

    None if the pieces depend on different scores, as the classes' do in one loss for all of them.
    """
    root = min(pieces, key=lambda block: len(block.affine.maps))
    if len(pieces) <= 2:
        return [root, *(block for block in pieces if block is not root)], [0]
    slopes, others = (_slopes(pieces, seed) for seed in (0, 1))
    aligned = np.sum(slopes * others, axis=0) ** 2
    if np.any(aligned < (1 - EXACT) * np.sum(slopes**2, axis=0) * np.sum(others**2, axis=0)):
        return None
    order = [pieces[k] for k in np.argsort(slopes[:, np.ptp(slopes, axis=0).argmax()])]
    at = order.index(root)
    chain = [root, *order[at + 1 :], *order[:at][::-1]]
    return chain, [0 if k == len(order) - at - 1 else k for k in range(len(order) - 1)]


def _slopes(pieces: list[Block], seed: int) -> Array:
    """Less their mean, in a random direction. A width such as ε is no part of the score."""
    sources = dict.fromkeys(source for block in pieces for source in block.affine.maps)
    moving = [s for s in sources if not isinstance(s, Unknown)] or [
        s for s in sources if s.size > 1
    ]
    random, slopes = np.random.default_rng(seed), np.zeros((len(pieces), pieces[0].affine.size))
    for source in moving or sources:
        direction = random.normal(size=source.size)
        for own, block in zip(slopes, pieces):
            own += block.affine.maps[source](direction) if source in block.affine.maps else 0
    return slopes - slopes.mean(axis=0)
