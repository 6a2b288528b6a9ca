"""How far each variable is from its optimum, and which are the best to work on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmqp.arrays import Array
from svmqp.box import SignedDual


@dataclass(frozen=True)
class Violations:
    """What each active variable gains by rising and by falling, which is −∞ if it cannot."""

    active: Array
    r: Array
    group: Array
    rise: Array
    fall: Array
    widest: float  # the largest difference of two gradients in a group

    @classmethod
    def of(cls, signed: SignedDual, beta: Array, active: Array, r: Array) -> "Violations":
        box = signed.box
        beta, group = beta[active], box.group[active]
        rise = np.where(beta < signed.high[active], r, -np.inf)
        fall = np.where(beta > signed.low[active], -r, -np.inf)
        groups, widest = len(box.totals), 0.0
        if box.grouping is not None:  # a variable in no group has an offset of 0
            widest = 2 * np.maximum(rise, fall)[group == groups].max(initial=0)
        for g in range(groups):
            own = slice(None) if groups == 1 and box.grouping is None else group == g
            top, bottom = rise[own].max(initial=-np.inf), fall[own].max(initial=-np.inf)
            if min(top, bottom) == -np.inf:
                rise[own] = fall[own] = -np.inf
                continue
            widest = max(widest, top + bottom)
            free = rise[own][np.minimum(rise[own], fall[own]) > -np.inf]
            offset = free.mean() if len(free) else (top - bottom) / 2
            rise[own] -= offset
            fall[own] += offset
        return cls(active, r, group, rise, fall, widest)

    @cached_property
    def each(self) -> Array:
        return np.maximum(self.rise, self.fall)

    @cached_property
    def is_free(self) -> Array:
        return np.minimum(self.rise, self.fall) > -np.inf

    @property
    def free(self) -> int:
        return int(np.count_nonzero(self.is_free))

    def among(self, mask: Array) -> "Violations":
        names = ("active", "r", "group", "rise", "fall")
        return replace(self, **{name: getattr(self, name)[mask] for name in names})

    def gap(self, signed: SignedDual, beta: Array) -> float:
        """The duality gap, if the variables that are not active are right."""
        if signed.box.cap.max() == np.inf:
            return np.inf
        beta, low, high = (values[self.active] for values in (beta, signed.low, signed.high))
        return (high - beta) @ np.maximum(self.rise, 0) + (beta - low) @ np.maximum(self.fall, 0)

    def with_worst(
        self, chosen: Array, count: int, groups: int, random: np.random.Generator, power: float
    ) -> Array:
        """A mask, with `count` more variables from each group and each direction.

        The worst violators are often neighbours, which one step would all cure. So any violator may
        be drawn, with odds that grow as this power of its violation.
        """
        chosen = chosen.copy()
        for violations in (self.rise, self.fall):
            for g in range(groups):
                candidates = np.flatnonzero((violations > -np.inf) & ~chosen & (self.group == g))
                if count < len(candidates):
                    keys = violations[candidates]
                    worst = keys.argmax()
                    odds = (np.maximum(keys, 0) / self.widest) ** power
                    keys = np.where(keys > 0, odds / random.random(len(keys)), keys)
                    keys[worst] = np.inf
                    candidates = candidates[np.argpartition(-keys, count)[:count]]
                chosen[candidates] = True
        return chosen
