"""Solve the box problem on a few variables, whose Gram matrix is at hand."""

from dataclasses import dataclass

import numpy as np

from svmqp import threads
from svmqp.arrays import Array
from svmqp.box import Box, Coordinates, Hinge, SignedDual
from svmqp.engines.interior_point import TIGHTEST_GAP, interior_point
from svmqp.engines.kernel.conjugate import centred
from svmqp.engines.polish import guess_roles
from svmqp.kernels.gram import factor

INTERRUPT_INTERVAL = 100_000_000  # entries read between checks for an interrupt
LOW_RANK = 400
CRAWLING = 30  # steps for each variable


@dataclass
class WorkingSet:
    """Maximise r·δ − ½ δᵀKδ over changes δ in β that keep its bounds and each group's total."""

    K: Array
    r: Array
    beta: Array
    low: Array
    high: Array
    group: Array
    groups: int  # which is also the number that stands for no group
    added: int  # of the box problem's added variables, which come first
    factored: bool = False

    @classmethod
    def of(
        cls, signed: SignedDual, beta: Array, variables: Array, K: Array, r: Array
    ) -> "WorkingSet":
        box, low, high = signed.box, signed.low[variables], signed.high[variables]
        group, added = box.group[variables].astype(np.int8), np.searchsorted(variables, box.added)
        return cls(K, r, beta[variables], low, high, group, len(box.totals), int(added))

    def solve(self, tol: float, max_steps: int, max_free: int) -> int:
        """It returns its steps. A Newton step may factor at most `max_free` variables."""
        from svmqp.engines.kernel.alternation import alternate
        from svmqp.engines.kernel.smo import Variables
        from svmqp.kernels.lazy import ready_made

        count, tol = len(self.r), float(tol)
        gram = ready_made(self.K)
        variables = Variables(self.r, self.beta, self.low, self.high, self.group, self.groups)
        steps, done, since = 0, False, -count
        while not done and steps < max_steps:
            threads.stop_if_asked()
            turn = min(max_steps - steps, INTERRUPT_INTERVAL // count, CRAWLING * count)
            taken, done, since = alternate(gram, variables, tol, turn, max_free, since)
            steps += taken
            if not done and steps >= CRAWLING * count and self.solve_on_a_factor():
                break
        return steps

    def solve_on_a_factor(self) -> bool:
        """If K has a low rank, SMO crawls and Newton steps fail. But the problem is linear."""
        cap = self.high - self.low
        if self.factored or cap.max() == np.inf or len(cap) > 4 * LOW_RANK:
            return False
        features, self.factored = factor(self.K)[0], True  # one try gives all that it can
        if features.shape[1] > min(LOW_RANK, 0.8 * len(cap)):
            return False
        sign, scores = np.where(self.high > 0, 1.0, -1.0), self.K @ self.beta
        totals = tuple(np.bincount(self.group, self.beta, self.groups)[: self.groups])
        if not (
            cap.all() and self.added < len(cap) and np.isin(range(self.groups), self.group).all()
        ):
            return False
        space = Coordinates(features, np.zeros(features.shape[1]))
        box = Box(space, sign, self.r + scores, Hinge(cap), totals, None, self.group, self.added)
        beta = sign * guess_roles(box, interior_point(box, TIGHTEST_GAP)[1])
        change = beta - self.beta
        drop = self.K @ change
        if not change @ (centred(self.r, change != 0, self.group, self.groups) - drop / 2) > 0:
            return False
        self.beta, self.r = beta, self.r - drop
        return True
