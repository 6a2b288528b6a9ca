"""Solve the box problem on a few variables, whose Gram matrix is at hand."""

from dataclasses import dataclass

import numpy as np

from svmqp import threads
from svmqp.arrays import Array
from svmqp.box import Box, Coordinates, Hinge, SignedDual
from svmqp.engines.interior_point import TIGHTEST_GAP, interior_point
from svmqp.engines.kernel.conjugate import centred
from svmqp.engines.kernel.variables import Variables
from svmqp.engines.polish import guess_roles
from svmqp.kernels.gram import factor

INTERRUPT_INTERVAL = 100_000_000  # entries read between checks for an interrupt
LOW_RANK = 400
CRAWLING = 30  # steps for each variable


@dataclass
class WorkingSet:
    """Maximise r·δ − ½ δᵀKδ over changes δ in β that keep its bounds and each group's total."""

    K: Array
    variables: Variables
    added: int  # of the box problem's added variables, which come first
    factored: bool = False

    @classmethod
    def of(
        cls, signed: SignedDual, beta: Array, variables: Array, K: Array, r: Array
    ) -> "WorkingSet":
        box, low, high = signed.box, signed.low[variables], signed.high[variables]
        group, added = box.group[variables].astype(np.int8), np.searchsorted(variables, box.added)
        return cls(K, Variables(r, beta[variables], low, high, group, len(box.totals)), int(added))

    def solve(self, tol: float, max_steps: int, max_free: int) -> int:
        """It returns its steps. A Newton step may factor at most `max_free` variables."""
        from svmqp.engines.kernel.alternation import alternate
        from svmqp.kernels.lazy import ready_made

        count, tol = len(self.K), float(tol)
        gram = ready_made(self.K)
        steps, done, since = 0, False, -count
        while not done and steps < max_steps:
            threads.stop_if_asked()
            turn = min(max_steps - steps, INTERRUPT_INTERVAL // count, CRAWLING * count)
            taken, done, since = alternate(gram, self.variables, tol, turn, max_free, since)
            steps += taken
            if not done and steps >= CRAWLING * count and self.solve_on_a_factor():
                break
        return steps

    def solve_on_a_factor(self) -> bool:
        """If K has a low rank, SMO crawls and Newton steps fail. But the problem is linear."""
        r, beta, low, high, group, groups = self.variables
        cap = high - low
        if self.factored or cap.max() == np.inf or len(cap) > 4 * LOW_RANK:
            return False
        features, self.factored = factor(self.K)[0], True  # one try gives all that it can
        if features.shape[1] > min(LOW_RANK, 0.8 * len(cap)):
            return False
        sign, scores = np.where(high > 0, 1.0, -1.0), self.K @ beta
        totals = tuple(np.bincount(group, beta, groups)[:groups])
        if not (cap.all() and self.added < len(cap) and np.isin(range(groups), group).all()):
            return False
        space = Coordinates(features, np.zeros(features.shape[1]))
        box = Box(space, sign, r + scores, Hinge(cap), totals, None, group, self.added)
        found = sign * guess_roles(box, interior_point(box, TIGHTEST_GAP)[1])
        change = found - beta
        drop = self.K @ change
        if not change @ (centred(r, change != 0, group, groups) - drop / 2) > 0:
            return False
        beta[:], r[:] = found, r - drop
        return True
