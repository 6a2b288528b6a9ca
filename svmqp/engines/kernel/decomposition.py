"""The kernel engine, which works in rounds and within a bound on its memory.

Each round solves the problem on the free variables and the worst violators, and then updates the
gradient. Shrinking leaves out the variables far from their margins until the others have settled.
Conjugate gradients take over, for as long as they are quicker, if the first round leaves nearly all
its variables free, or once many free variables have stopped changing roles.

Method: working sets with shrinking (Joachims), each solved by SMO (Platt) with second-order
selection (Fan, Chen and Lin).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile
from math import isqrt

import numpy as np
from scipy import sparse

from svmqp.arrays import EPS, Array
from svmqp.box import Box, Coordinates, Logistic, SignedDual, postprocess
from svmqp.box.signed import SMALLEST_VIOLATION
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.kernel.cache import JOINING, MAX_PRODUCTS_PER_DIGIT, SMALL, Cache
from svmqp.engines.kernel.conjugate import MAX_DIGITS, conjugate_step, solve_by_conjugate_steps
from svmqp.engines.kernel.violations import Violations
from svmqp.engines.kernel.working_set import WorkingSet
from svmqp.engines.newton_system import MAX_FACTORED, can_factor
from svmqp.engines.options import SolverOptions

MAX_UNDECOMPOSED = 600  # a problem this small is its own working set
MIN_VIOLATORS = 400  # the fewest violators that join a working set
LARGE_WORKING_SET = 1500  # from this size, it pays to solve one more tightly before rebuilding
MAX_REDUCTION = 1e-4  # one round lowers its working set's violation by at most this factor
UNSHRINK_FACTOR = 0.03  # shrunk variables come back once the violation has fallen by this factor
PROGRESS = 1e-9  # a smaller relative rise in the dual's linear term is none
SWAMPED = 1e-4  # of a margin: a rounding error at which the steps no longer mean anything
PATIENCE = 60  # rounds without progress
NEARLY_ALL = 0.8  # of the first working set; if these end up in use, every point will be needed
HALF = 0.45  # of it; the rows of so many points cost nearly as much as the whole triangle
MOSTLY = 0.6  # of the support vectors; if these are free, few will be dropped later
SETTLED = 0.15  # of the free variables; if fewer others violate, the roles are nearly known
NEAR = 0.2  # of the violation: a variable this near to violating may yet become free
TIGHTER = 20  # digits are cheap by conjugate gradients, and a large C needs more of them
RETRY_FACTOR = 0.01  # if they were slow, they get another turn once the violation has fallen so
REGRESSION_SAMPLE = 0.1  # of a target; a looser first round would not show which rows are used
WIDE = 200  # features, past which dense rows are quicker through their Gram matrix
# Unless they need more than these, past which the interior-point method is the quicker.
SUPPORT_PER_FEATURE, STEPS_PER_ROW = 2, 50
KERNEL_STEPS_PER_ROW = 12  # since a kernel that has its features has few of them


class Decomposition:
    def __init__(self, box: Box, options: SolverOptions, max_support: float = np.inf) -> None:
        self.box, self.options, self.signed = box, options, SignedDual(box)
        self.beta, self.steps, self.max_support = self.signed.start(), 0, max_support
        self.cache, self.everything = Cache(box.space, options.memory), np.arange(len(box))
        self.finish_below = np.inf  # the violation at which conjugate gradients may try to finish
        self.is_conjugate = False  # whether the next round is by conjugate gradients
        self.products = 0  # in such rounds, which are given up if the bounds keep undoing them

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @property
    def alpha(self) -> Array:
        return self.box.sign * self.beta + 0.0

    @property
    def is_outgrown(self) -> bool:
        return bool(np.count_nonzero(self.beta) > self.max_support)

    def stages(self) -> Iterator[None]:
        """Stop each time that β looks optimal, and once more on giving up."""
        for violation in self.signed.tolerances(self.options.tol):
            reached = self.run(violation)
            yield
            if not reached:
                return

    def run(self, tol: float) -> bool:
        """Work until no two gradients in a group differ by more than `tol`, if that can be done."""
        if len(self.box) <= MAX_UNDECOMPOSED:
            most = 300 * (len(self.box) + 100)
            if self.box.space.entry_cost > len(self.box):  # a second run would cost far more
                tol = max(tol / 10**5, SMALLEST_VIOLATION * self.signed.unit)
            steps = self._solve(self.everything, self._gradient(), tol, most)
            return steps < most and not self._is_exhausted()
        active, r = self.everything, self._gradient()
        unshrink_at, best, stalled, value = np.inf, (np.inf, -np.inf), 0, 0.0
        while True:
            v, is_whole = Violations.of(self.signed, self.beta, active, r), len(r) == len(self.box)
            value = abs(self.beta @ (self.box.target + r)) / 2 if is_whole else value
            allowed = value * tol / self.signed.unit / 4
            is_done = v.widest <= tol or v.gap(self.signed, self.beta) < allowed
            if not is_whole and (is_done or v.widest <= unshrink_at or self.is_conjugate):
                active, r = self.everything, self._gradient()
                continue
            if is_done:
                return True
            linear = float(self.beta @ self.box.target)
            stalled = 0 if v.widest < best[0] or linear > best[1] * (1 + PROGRESS) else stalled + 1
            best = min(best[0], v.widest), max(best[1], linear)
            if stalled > PATIENCE or self._is_exhausted() or self.is_outgrown:
                return False
            self.options.report(f"violation {v.widest:.0e}")
            if self.is_conjugate:
                r = self._conjugate_round(v, tol)
                continue
            if np.count_nonzero(stays := v.each > -v.widest / 2) < len(active) * 0.6:
                unshrink_at = v.widest * UNSHRINK_FACTOR if is_whole else unshrink_at
                v = v.among(stays)
            active, r = v.active, self._round(v, tol)

    def _gradient(self) -> Array:
        return self.box.target - (self._times(self.beta) if self.beta.any() else 0)

    def _times(self, change: Array, variables: Array | None = None) -> Array:
        return self.signed.hessian_times(change, self.cache.space, variables)

    def _is_exhausted(self) -> bool:
        """Out of steps, or so large that rounding swamps the margins, as if there is no optimum."""
        rounding_error = EPS * np.abs(self.beta).max() * self.box.space.diagonal.max()
        return self.steps >= self.options.max_steps or rounding_error > SWAMPED * self.signed.unit

    def _round(self, v: Violations, tol: float) -> Array:
        """Solve on a working set, and return the active variables' gradient."""
        is_first, before = not self.steps, self.beta.copy()
        if not self._finish_the_free(v, tol):
            chosen = self._choose(v)
            variables = v.active[chosen]
            goal = max(self._goal(v, chosen), tol / 2)
            self._solve(variables, v.r[chosen], goal, 50 * len(variables))
            if is_first:
                self._choose_cache(v.active[chosen & (v.each > 0)])
        if len(v.r) == len(self.box) and self.cache.space is self.box.space:
            return self._gradient()  # which the space remembers, for the certificate
        return v.r - self._times(self.beta - before, v.active if len(v.r) < len(self.box) else None)

    def _finish_the_free(self, v: Violations, tol: float) -> bool:
        """Once many variables are free and stay so, conjugate gradients find their digits."""
        box, joining = self.box, np.count_nonzero((v.each > 0) & ~v.is_free)
        if v.widest > self.finish_below or v.free <= SMALL or joining > SETTLED * v.free:
            return False
        chosen = v.is_free | (v.each > -v.widest * NEAR)
        variables = v.active[chosen]
        points, row = np.unique(box.rows_of(variables), return_inverse=True)
        if len(points) <= SMALL or (space := self.cache.triangle_among(points)) is None:
            return False
        beta = self.beta[variables]
        patience = min(MAX_PRODUCTS_PER_DIGIT, (self.options.max_steps - self.steps) / MAX_DIGITS)
        part = replace(box.among(variables, beta), space=space, row=row)
        self.beta[variables], products, is_quick = solve_by_conjugate_steps(
            part, beta, v.r[chosen], tol / TIGHTER, patience
        )
        self.steps += products
        self.finish_below = np.inf if is_quick else v.widest * RETRY_FACTOR
        return True

    def _goal(self, v: Violations, chosen: Array) -> float:
        """A round ends once those left out are the worst, and a share of the violation is left."""
        size = np.count_nonzero(chosen)
        share = min(1, LARGE_WORKING_SET / size) ** 2 / 2
        # A tight solve is wasted if the support vectors will change, unless a round costs more.
        if v.free > MOSTLY * np.count_nonzero(self.beta) or (self.cache.is_dear and self.steps):
            share = min(share, 0.1 if v.free <= size else 0.02)
        if self.box.is_regression and not self.steps:
            share = min(share, REGRESSION_SAMPLE * self.signed.unit / v.widest)
            return max(share, MAX_REDUCTION) * v.widest
        left_out = v.each[~chosen].max(initial=0)
        return max(min(left_out, share * v.widest), MAX_REDUCTION * v.widest)

    def _choose(self, v: Violations) -> Array:
        """The free variables if they fit, and in each group and direction the worst of the rest."""
        box, free, largest = self.box, v.free, self.cache.largest_working_set(v.free)
        fits = free + min(JOINING, largest // 10) <= largest
        wanted = max(MIN_VIOLATORS // (2 if self.cache.is_dear else 1), free // 2, len(v.r) // 20)
        violators = min(wanted, largest - free) if fits else largest
        chosen = (v.is_free & fits) | (v.active < min(box.added, MIN_VIOLATORS))
        groups, each = len(box.totals) + (box.grouping is not None), violators // len(box.strata)
        # Variables that hardly interact are best taken worst first.
        power = 1 if not fits and self.cache.is_near_diagonal else 1 / 3
        return v.with_worst(chosen, each // 2, groups, self.random, power)

    def _solve(self, variables: Array, r: Array, tol: float, max_steps: int) -> int:
        K = self.cache.space.gram(self.box.rows_of(variables))
        K.flat[:: len(K) + 1] += self.signed.ridge[variables]
        part = WorkingSet.of(self.signed, self.beta, variables, K, r)
        max_free = isqrt(max(self.cache.bytes_left - K.nbytes, 2**20) // 8)
        steps = part.solve(tol, min(max_steps, self.options.max_steps - self.steps), max_free)
        self.beta[variables] = part.variables.beta
        self.steps += steps
        return steps

    def _choose_cache(self, first: Array) -> None:
        """The first working set is a sample, which shows whether every point will be needed."""
        alpha, points = self.alpha[first], len(np.unique(self.box.rows_of(first)))
        used, free = (
            np.sum(mask) / max(points, 1)
            for mask in (alpha > 0, (alpha > 0) & (alpha < self.box.cap[first]))
        )
        is_promising = used > NEARLY_ALL and (
            free > NEARLY_ALL
            or self.cache.gains_from_triangle
            or (free > used / 3 and self.cache.is_near_diagonal)
        )
        self.is_conjugate = bool(is_promising) and self.cache.keep_triangle()
        if self.is_conjugate:
            return
        if (used > HALF or self.box.is_regression) and self.cache.gains_from_triangle:
            self.cache.keep_triangle()
        else:
            self.cache.keep_rows()

    def _conjugate_round(self, v: Violations, tol: float) -> Array:
        def times(change: Array) -> Array:
            self.steps, self.products = self.steps + 1, self.products + 1
            return self._times(change)

        patience = self.cache.products_per_digit
        self.beta, r, is_quick = conjugate_step(self.signed, self.beta, v, times, tol, patience)
        self.is_conjugate = is_quick and self.products < MAX_DIGITS * patience
        if not self.is_conjugate:
            self.cache.drop_unless_costly()
        return r


def _accepts(box: Box, options: SolverOptions) -> bool:
    if isinstance(box.loss, Logistic) or (len(box) <= MAX_UNDECOMPOSED and not options.may_compile):
        return False
    if not isinstance(box.space, Coordinates):
        return True
    rows, features = box.space.X.shape
    is_wide = box.has_finite_hinge and (features > WIDE or box.space.kernel_space is not None)
    return not sparse.issparse(box.space.X) and (is_wide or min(rows, features) > MAX_FACTORED)


def _run(box: Box, options: SolverOptions) -> Answers:
    if isinstance(box.space, Coordinates):
        yield from _on_features(box, options)
        return
    engine = Decomposition(box, options)
    for _ in engine.stages():
        kept = replace(box, space=engine.cache.space)
        yield postprocess(kept, box.repaired(engine.alpha)), engine.steps


def _on_features(box: Box, options: SolverOptions) -> Answers:
    """If another engine can take over, this gives up early."""
    space, max_support, answers = box.coordinates, np.inf, None
    if box.has_finite_hinge and can_factor(box):
        answers = 1 if len(box) <= MAX_UNDECOMPOSED else 2
        if len(box) > MAX_UNDECOMPOSED:
            features = space.X.shape[1]
            per_row = KERNEL_STEPS_PER_ROW if space.kernel_space else STEPS_PER_ROW
            if features > MAX_FACTORED:  # the other engine would take many seconds
                per_row *= 4
            elif not space.kernel_space:
                max_support = SUPPORT_PER_FEATURE * features
            options = replace(options, max_steps=min(options.max_steps, per_row * len(space)))
    engine = Decomposition(replace(box, space=space.kernel_space or space), options, max_support)
    for _ in islice(takewhile(lambda _: not engine.is_outgrown, engine.stages()), answers):
        yield postprocess(box, box.repaired(engine.alpha)), engine.steps


ENGINE = box_engine("SMO", _accepts, _run)
