"""Solve the box problem on a few variables, whose Gram matrix is at hand."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from svmqp import threads
from svmqp.arrays import Array
from svmqp.box import Box, Coordinates, Hinge
from svmqp.engines.interior_point import TIGHTEST_GAP, interior_point
from svmqp.engines.polish import guess_roles
from svmqp.kernels.gram import factor

MAX_HOLDS = 12  # rounds of holding variables at their bounds, in one Newton step
INTERRUPT_INTERVAL = 100_000_000  # entries read between checks for an interrupt
LARGE_GROUP = 8  # a group with a smaller share of the variables gets that share of the turns
LOW_RANK = 400
BALANCED = 1e-13  # of Σ|β|: what a solve may leave in a group's total
JITTER = 1e-11  # of the diagonal, which lets a singular Gram matrix be factored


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

    def solve(self, tol: float, max_steps: int) -> int:
        """SMO finds the roles quickly but the last digits slowly, so Newton steps take turns."""
        steps, count, done = 0, len(self.r), False
        while not done and steps < max_steps:
            free = int(np.count_nonzero((self.beta > self.low) & (self.beta < self.high)))
            as_costly_as_newton = (free**3 // 50 + 6 * free**2 + 200_000) // (count + 100)
            turn = min(max(as_costly_as_newton, 2 * count * (not steps)), max_steps - steps)
            taken, done = self.smo(tol, turn)
            steps += taken
            if done or steps >= max_steps or self.newton_step():
                continue
            if steps > 30 * count and self.solve_on_a_factor():
                return steps
        return steps

    def smo(self, tol: float, max_steps: int) -> tuple[int, bool]:
        from svmqp.engines.kernel.smo import pair_steps

        sizes = np.bincount(self.group, minlength=self.groups + 1)
        sizes[: self.groups] -= sizes[: self.groups] == 1  # a group's only variable cannot move
        is_large = sizes * LARGE_GROUP >= len(self.r)
        large, small = np.flatnonzero(is_large), np.flatnonzero(~is_large & (sizes > 0))
        turns = np.append(np.tile(large, LARGE_GROUP if len(small) else 1), small)
        if not len(turns):
            return 0, True
        problem = (self.K, self.r, self.beta, self.low, self.high, self.group, self.groups, turns)
        steps, done = 0, False
        while not done and steps < max_steps:
            threads.stop_if_asked()
            taken, done = pair_steps(
                *problem, tol, min(max_steps - steps, INTERRUPT_INTERVAL // len(self.r))
            )
            steps += taken
        return steps, done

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
        if not change @ (self._centred(self.r, self.group) - drop / 2) > 0:
            return False
        self.beta, self.r = beta, self.r - drop
        return True

    def newton_step(self) -> bool:
        """Put every free variable on its margin, holding at its bound any that would pass it.

        It returns whether the step was complete.
        """
        free = np.flatnonzero((self.beta > self.low) & (self.beta < self.high))
        beta, group = self.beta[free], self.group[free]
        members = (group[:, None] == np.unique(group[group < self.groups])).astype(float)
        if len(free) <= members.shape[1]:
            return True
        K = self.K[np.ix_(free, free)]
        if (
            not K.diagonal().all()
        ):  # a row of zeros. No change that keeps the totals sees this term.
            K += K.diagonal().mean() * members @ members.T
        K.flat[:: len(free) + 1] *= 1 + JITTER
        R, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            return False
        r, low, high = self._centred(self.r[free], group), self.low[free], self.high[free]

        def half_solved(right: Array) -> Array:
            return lapack.dtrtrs(R, right, lower=True)[0] if right.size else right

        gradients, normals = half_solved(r), half_solved(members)
        wanted, moved, held = np.zeros(members.shape[1]), beta, np.zeros(len(free), bool)
        for _ in range(MAX_HOLDS):
            multipliers = gradients @ normals - wanted
            if len(wanted):
                _, multipliers, failed = lapack.dposv(normals.T @ normals, multipliers)
            if failed:
                return False
            change = lapack.dtrtrs(R, gradients - normals @ multipliers, lower=True, trans=1)[0]
            aim = np.where(held, moved, beta + change)
            moved = np.clip(aim, low, high)
            passed = np.flatnonzero(moved != aim)
            if not len(passed):
                break
            # Those that pass first are the likeliest to belong at their bounds.
            reach = (moved - beta)[passed] / change[passed]
            passed = passed[np.argsort(reach)[: (len(passed) + 1) // 2]]
            held[passed] = True
            units = np.zeros((len(free), len(passed)))
            units[passed, np.arange(len(passed))] = 1
            normals = np.hstack([normals, half_solved(units)])
            wanted = np.append(wanted, (moved - beta)[passed])
        else:
            moving = aim != moved
            length = ((moved - beta)[moving] / (aim - beta)[moving]).min()
            moved = np.clip(beta + length * (aim - beta), low, high)
        change = moved - beta
        drop = self.K @ np.bincount(free, change, len(self.r))
        is_balanced = np.abs(change @ members).max(initial=0) <= BALANCED * np.abs(beta).sum()
        if not (is_balanced and change @ (r - drop[free] / 2) > 0):
            return False
        self.beta[free] = moved
        self.r -= drop
        return not len(passed)

    def _centred(self, r: Array, group: Array) -> Array:
        """Less each group's mean, which a change that keeps the totals does not feel."""
        means = np.bincount(group, r) / np.maximum(np.bincount(group), 1)
        means[self.groups :] = 0
        return r - means[group]
