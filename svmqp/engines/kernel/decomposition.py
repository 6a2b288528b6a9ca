"""The kernel engine. It never holds more of the Gram matrix than one working set's part.

Each round solves the problem on the free variables and the worst violators, and then updates the
gradient. Shrinking leaves out the variables far from their margins until the others have settled.

Method: working sets with shrinking (Joachims), each solved by SMO (Platt) with second-order
selection (Fan, Chen and Lin).
"""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt

import numpy as np
from scipy import sparse

from svmqp.arrays import EPS, Array
from svmqp.box import Box, Coordinates, Logistic, SignedDual, postprocess
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.kernel.working_set import WorkingSet
from svmqp.engines.newton_system import MAX_FACTORED
from svmqp.engines.options import SolverOptions

MAX_UNDECOMPOSED = 600  # a problem this small is its own working set
MIN_VIOLATORS = 400  # the fewest violators that join a working set
LARGEST = 9000  # a larger working set has Newton steps that take many seconds
LARGE_WORKING_SET = 1500  # from this size, it pays to solve one more tightly before rebuilding
MAX_REDUCTION = 1e-4  # one round lowers its working set's violation by at most this factor
UNSHRINK_FACTOR = 0.03  # shrunk variables come back once the violation has fallen by this factor
PROGRESS = 1e-9  # a smaller relative rise in the dual's linear term is none
SWAMPED = 1e-4  # of a margin: a rounding error at which the steps no longer mean anything
PATIENCE = 60  # rounds without progress


def decomposed(box: Box, options: SolverOptions) -> Iterator[tuple[Array, int]]:
    """α and the steps so far, each time that it looks optimal, and once more on giving up."""
    engine = Decomposition(box, options)
    for violation in engine.signed.tolerances(options.tol):
        reached = engine.run(violation)
        yield box.sign * engine.beta + 0.0, engine.steps
        if not reached:
            return


class Decomposition:
    def __init__(self, box: Box, options: SolverOptions) -> None:
        self.box, self.options, self.signed = box, options, SignedDual(box)
        self.beta, self.steps = self.signed.start(), 0
        self.value = 0.0  # of the dual, when last every variable was active
        self.largest = max(64, min(LARGEST, isqrt(options.memory // 16)))  # K, and its factor

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def run(self, tol: float) -> bool:
        """Work until no two gradients in a group differ by more than `tol`, if that can be done."""
        if len(self.box) <= MAX_UNDECOMPOSED:
            everything = np.arange(len(self.box))
            most = 300 * (len(self.box) + 100)
            steps = self._solve(everything, self._gradient(), tol, most)
            return steps < most and not self._is_exhausted()
        active, r = np.arange(len(self.box)), self._gradient()
        unshrink_at, best, stalled = np.inf, (np.inf, -np.inf), 0
        while True:
            rise, fall, violation = self._violations(active, r)
            is_done = (
                violation <= tol or self._gap(active, r, rise, fall) <= tol / self.signed.unit / 4
            )
            if len(active) < len(self.box) and (is_done or violation <= unshrink_at):
                active, r = np.arange(len(self.box)), self._gradient()
                continue
            if is_done:
                return True
            linear = float(self.beta @ self.box.target)
            stalled = 0 if violation < best[0] or linear > best[1] * (1 + PROGRESS) else stalled + 1
            best = min(best[0], violation), max(best[1], linear)
            if stalled > PATIENCE or self._is_exhausted():
                return False
            self.options.report(f"violation {violation:.0e}")
            violations = np.maximum(rise, fall)
            stays = violations > -violation / 2
            if np.count_nonzero(stays) < len(active) * 0.6:
                unshrink_at = (
                    violation * UNSHRINK_FACTOR if len(active) == len(self.box) else unshrink_at
                )
                active, r, rise, fall = active[stays], r[stays], rise[stays], fall[stays]
            chosen = self._choose(active, rise, fall)
            variables = active[chosen]
            before = self.beta[variables]
            left_out = np.delete(np.maximum(rise, fall), chosen).max(initial=0)
            share = min(1, LARGE_WORKING_SET / len(chosen)) ** 2 / 2
            goal = max(min(left_out, share * violation), MAX_REDUCTION * violation, tol / 2)
            self._solve(variables, r[chosen], goal, 50 * len(chosen))
            if len(active) == len(self.box):
                r = self._gradient()
            else:
                change, box = self.beta[variables] - before, self.box
                r -= box.space.scores(
                    box.space.combine(change, box.rows_of(variables)), box.rows_of(active)
                )
                r[chosen] -= self.signed.ridge[variables] * change

    def _gradient(self) -> Array:
        box = self.box
        if not self.beta.any():
            return box.target.copy()
        scores = box.space.scores(box.combine(box.sign * self.beta))
        return box.residuals(scores) - self.signed.ridge * self.beta

    def _is_exhausted(self) -> bool:
        """Out of steps, or so large that rounding swamps the margins, as if there is no optimum."""
        rounding_error = EPS * np.abs(self.beta).max() * self.box.space.diagonal.max()
        return self.steps >= self.options.max_steps or rounding_error > SWAMPED * self.signed.unit

    def _violations(self, active: Array, r: Array) -> tuple[Array, Array, float]:
        """How much each variable gains by rising and by falling, and the maximal violation."""
        beta, group = self.beta[active], self.box.group[active]
        rise = np.where(beta < self.signed.high[active], r, -np.inf)
        fall = np.where(beta > self.signed.low[active], -r, -np.inf)
        groups, widest = len(self.box.totals), 0.0
        if self.box.grouping is not None:  # a variable in no group has an offset of 0
            widest = 2 * np.maximum(rise, fall)[group == groups].max(initial=0)
        for g in range(groups):
            own = slice(None) if groups == 1 and self.box.grouping is None else group == g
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

    def _gap(self, active: Array, r: Array, rise: Array, fall: Array) -> float:
        """The relative duality gap, if the shrunk variables are right."""
        beta, low, high = self.beta[active], self.signed.low[active], self.signed.high[active]
        if self.box.cap.max() == np.inf:
            return np.inf
        if len(active) == len(self.box):
            self.value = abs(beta @ (self.box.target + r)) / 2
        gap = (high - beta) @ np.maximum(rise, 0) + (beta - low) @ np.maximum(fall, 0)
        return gap / self.value if self.value else np.inf

    def _choose(self, active: Array, rise: Array, fall: Array) -> Array:
        """The free variables if they fit, and in each group and direction the worst of the rest."""
        is_free = np.minimum(rise, fall) > -np.inf
        free = int(np.count_nonzero(is_free))
        fits = free + MIN_VIOLATORS <= self.largest
        wanted = max(MIN_VIOLATORS, free // 2, len(active) // 20)
        violators = min(wanted, self.largest - free) if fits else self.largest
        chosen = (is_free & fits) | (active < min(self.box.added, MIN_VIOLATORS))
        group, groups = self.box.group[active], len(self.box.strata)
        for violations in (rise, fall):
            for g in range(len(self.box.totals) + (self.box.grouping is not None)):
                candidates = np.flatnonzero((violations > -np.inf) & ~chosen & (group == g))
                if (count := violators // (2 * groups)) < len(candidates):
                    # The worst violators are often neighbours, which one step would all cure.
                    # So any violator may be drawn, the worse ones more often.
                    keys = violations[candidates]
                    worst = keys.argmax()
                    keys = np.where(keys > 0, np.cbrt(keys) / self.random.random(len(keys)), keys)
                    keys[worst] = np.inf
                    candidates = candidates[np.argpartition(-keys, count)[:count]]
                chosen[candidates] = True
        return np.flatnonzero(chosen)

    def _solve(self, variables: Array, r: Array, tol: float, max_steps: int) -> int:
        box, signed = self.box, self.signed
        K = box.space.gram(box.rows_of(variables))
        K.flat[:: len(K) + 1] += signed.ridge[variables]
        bounds = signed.low[variables], signed.high[variables]
        part = WorkingSet(
            K,
            r,
            self.beta[variables],
            *bounds,
            box.group[variables],
            len(box.totals),
            int(np.searchsorted(variables, box.added)),
        )
        steps = part.solve(tol, min(max_steps, self.options.max_steps - self.steps))
        self.beta[variables] = part.beta
        self.steps += steps
        return steps


def _accepts(box: Box, options: SolverOptions) -> bool:
    if isinstance(box.loss, Logistic) or (len(box) <= MAX_UNDECOMPOSED and not options.may_compile):
        return False
    if not isinstance(box.space, Coordinates):
        return True
    return not sparse.issparse(box.space.X) and min(box.space.X.shape) > MAX_FACTORED


def _run(box: Box, options: SolverOptions) -> Answers:
    for alpha, steps in decomposed(box, options):
        yield postprocess(box, box.repaired(alpha)), steps


ENGINE = box_engine("SMO", _accepts, _run)
