"""The kernel engine. It never holds more of the Gram matrix than one working set's part.

Each round solves the problem on the free variables and the worst violators, and then updates the
slopes of the others. Variables that lie far from their margins rest until the others have settled.
"""

from collections.abc import Iterator
from math import isqrt
from typing import Any

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box.problem import Box
from svmqp.box.signed import Signed
from svmqp.solvers.budget import Budget
from svmqp.solvers.working_set import WorkingSet

WHOLE = 600  # a problem this small is its own working set
NEWCOMERS = 400  # the fewest violators that join a working set
LARGEST = 9000  # a larger working set has Newton steps that take many seconds
COSTLY = 1500  # a working set this large is worth solving more tightly before it is rebuilt
TIGHTEST = 1e-4  # one round lowers its working set's violation by at most this factor
WAKE = 0.03  # resting variables are looked at again once the violation has fallen by this factor
PATIENCE = 60  # rounds without progress


def decomposed(box: Box, budget: Budget) -> Iterator[tuple[Array, int]]:
    """α and the steps so far, each time that it looks optimal, and once more on giving up."""
    engine = Decomposition(box, budget)
    for violation in engine.signed.tolerances(budget.tol):
        reached = engine.run(violation)
        yield box.sign * engine.beta + 0.0, engine.steps
        if not reached:
            return


class Decomposition:
    def __init__(self, box: Box, budget: Budget) -> None:
        self.box, self.budget, self.signed = box, budget, Signed(box)
        self.beta, self.steps = self.signed.start(), 0
        self.random: Any = np.random.default_rng(0) if len(box) > WHOLE else None
        self.value = 0.0  # of the dual, when last every variable was awake
        self.largest = max(64, min(LARGEST, isqrt(budget.memory // 16)))  # K, and its factor

    def run(self, tol: float) -> bool:
        """Work until no two slopes in a group differ by more than `tol`, if that can be done."""
        if len(self.box) <= WHOLE:
            everything = np.arange(len(self.box))
            most = 300 * (len(self.box) + 100)
            return (
                self._solve(everything, self._slopes(), tol, most) < most and not self._is_spent()
            )
        awake, r = np.arange(len(self.box)), self._slopes()
        wake_at, best, stalled = np.inf, (np.inf, -np.inf), 0
        while True:
            rise, fall, violation = self._violations(awake, r)
            is_done = (
                violation <= tol or self._gap(awake, r, rise, fall) <= tol / self.signed.unit / 4
            )
            if len(awake) < len(self.box) and (is_done or violation <= wake_at):
                awake, r = np.arange(len(self.box)), self._slopes()
                continue
            if is_done:
                return True
            linear = float(self.beta @ self.box.target)
            stalled = 0 if violation < best[0] or linear > best[1] * (1 + 1e-9) else stalled + 1
            best = min(best[0], violation), max(best[1], linear)
            if stalled > PATIENCE or self._is_spent():
                return False
            self.budget.report(f"violation {violation:.0e}")
            urgency = np.maximum(rise, fall)
            stays = urgency > -violation / 2
            if np.count_nonzero(stays) < len(awake) * 0.6:
                wake_at = violation * WAKE if len(awake) == len(self.box) else wake_at
                awake, r, rise, fall = awake[stays], r[stays], rise[stays], fall[stays]
            chosen = self._choose(awake, rise, fall)
            variables = awake[chosen]
            before = self.beta[variables]
            left_out = np.delete(np.maximum(rise, fall), chosen).max(initial=0)
            share = min(1, COSTLY / len(chosen)) ** 2 / 2
            goal = max(min(left_out, share * violation), TIGHTEST * violation, tol / 2)
            self._solve(variables, r[chosen], goal, 50 * len(chosen))
            if len(awake) == len(self.box):
                r = self._slopes()
            else:
                change, box = self.beta[variables] - before, self.box
                r -= box.space.scores(
                    box.space.combine(change, box.rows_of(variables)), box.rows_of(awake)
                )
                r[chosen] -= self.signed.ridge[variables] * change

    def _slopes(self) -> Array:
        box = self.box
        if not self.beta.any():
            return box.target.copy()
        scores = box.space.scores(box.combine(box.sign * self.beta))
        return box.residuals(scores) - self.signed.ridge * self.beta

    def _is_spent(self) -> bool:
        """Out of steps, or so large that rounding swamps the margins, as if there is no optimum."""
        blur = EPS * np.abs(self.beta).max() * self.box.space.diagonal.max()
        return self.steps >= (self.budget.steps or np.inf) or blur > 1e-4 * self.signed.unit

    def _violations(self, awake: Array, r: Array) -> tuple[Array, Array, float]:
        """How much each variable wants to rise and to fall, and the widest gap between slopes."""
        beta, group = self.beta[awake], self.box.group[awake]
        rise = np.where(beta < self.signed.high[awake], r, -np.inf)
        fall = np.where(beta > self.signed.low[awake], -r, -np.inf)
        widest = 0.0
        for g in range(len(self.box.totals)):
            own = group == g if len(self.box.totals) > 1 else slice(None)
            top, bottom = rise[own].max(initial=-np.inf), fall[own].max(initial=-np.inf)
            if min(top, bottom) == -np.inf:
                rise[own] = fall[own] = -np.inf
                continue
            widest = max(widest, top + bottom)
            free = rise[own][np.minimum(rise[own], fall[own]) > -np.inf]
            offset = free.mean() if len(free) else (top - bottom) / 2
            rise[own] -= offset
            fall[own] += offset
        return rise, fall, widest

    def _gap(self, awake: Array, r: Array, rise: Array, fall: Array) -> float:
        """The relative duality gap, if the resting variables are right."""
        beta, low, high = self.beta[awake], self.signed.low[awake], self.signed.high[awake]
        if self.box.cap.max() == np.inf:
            return np.inf
        if len(awake) == len(self.box):
            self.value = abs(beta @ (self.box.target + r)) / 2
        gap = (high - beta) @ np.maximum(rise, 0) + (beta - low) @ np.maximum(fall, 0)
        return gap / self.value if self.value else np.inf

    def _choose(self, awake: Array, rise: Array, fall: Array) -> Array:
        """The free variables if they fit, and in each group and direction the worst of the rest."""
        is_free = np.minimum(rise, fall) > -np.inf
        free = int(np.count_nonzero(is_free))
        fits = free + NEWCOMERS <= self.largest
        newcomers = (
            min(max(NEWCOMERS, free // 2, len(awake) // 20), self.largest - free)
            if fits
            else self.largest
        )
        chosen = is_free & fits
        group, groups = self.box.group[awake], len(self.box.totals)
        for urge in (rise, fall):
            for g in range(groups):
                rivals = np.flatnonzero((urge > -np.inf) & ~chosen & (group == g))
                if (count := newcomers // (2 * groups)) < len(rivals):
                    # The worst violators are often neighbours, which one step would all cure.
                    # So any violator may be drawn, the worse ones more often.
                    keys = urge[rivals]
                    worst = keys.argmax()
                    keys = np.where(keys > 0, np.cbrt(keys) / self.random.random(len(keys)), keys)
                    keys[worst] = np.inf
                    rivals = rivals[np.argpartition(-keys, count)[:count]]
                chosen[rivals] = True
        return np.flatnonzero(chosen)

    def _solve(self, variables: Array, r: Array, tol: float, most_steps: int) -> int:
        box, signed = self.box, self.signed
        K = box.space.gram(box.rows_of(variables))
        K.flat[:: len(K) + 1] += signed.ridge[variables]
        bounds = signed.low[variables], signed.high[variables]
        part = WorkingSet(
            K, r, self.beta[variables], *bounds, box.group[variables], len(box.totals)
        )
        steps = part.solve(tol, int(min(most_steps, (self.budget.steps or np.inf) - self.steps)))
        self.beta[variables] = part.beta
        self.steps += steps
        return steps
