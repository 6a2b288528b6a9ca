"""Solve the box problem on a few variables, whose Gram matrix is at hand."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from svmqp import threads
from svmqp.arrays import Array

MOST_HOLDS = 12  # rounds of holding variables at their bounds, in one Newton step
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
    groups: int

    def solve(self, tol: float, most_steps: int) -> int:
        """SMO finds the roles quickly but the last digits slowly, so Newton steps take turns."""
        from svmqp.solvers.loops import pair_steps

        steps, count, done = 0, len(self.r), False
        while not done and steps < most_steps:
            free = np.count_nonzero((self.beta > self.low) & (self.beta < self.high))
            as_costly_as_newton = (free**3 // 50 + 6 * free**2 + 200_000) // (count + 100)
            turn = min(max(as_costly_as_newton, 2 * count * (not steps)), most_steps - steps)
            taken, done = pair_steps(
                self.K, self.r, self.beta, self.low, self.high, self.group, self.groups, tol, turn
            )
            steps += taken
            threads.stop_if_asked()
            if not done and steps < most_steps:
                self.newton_step()
        return steps

    def newton_step(self) -> None:
        """Put every free variable on its margin, holding at its bound any that would pass it."""
        free = np.flatnonzero((self.beta > self.low) & (self.beta < self.high))
        if len(free) <= self.groups:
            return
        rows = self.K[free]
        K = rows.take(free, axis=1)
        K.flat[:: len(free) + 1] *= 1 + JITTER
        R, failed = lapack.dpotrf(K.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            return
        beta, r, group = self.beta[free], self.r[free], self.group[free]
        low, high = self.low[free], self.high[free]

        def half_solved(right: Array) -> Array:
            return lapack.dtrtrs(R, right, lower=True)[0]

        members = (group[:, None] == np.unique(group)).astype(float)
        slopes, normals = half_solved(r - r.mean()), half_solved(members)
        wanted, moved, held = np.zeros(members.shape[1]), beta, np.zeros(len(free), bool)
        for _ in range(MOST_HOLDS):
            prices, failed = lapack.dposv(normals.T @ normals, slopes @ normals - wanted)[1:]
            if failed:
                return
            change = lapack.dtrtrs(R, slopes - normals @ prices, lower=True, trans=1)[0]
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
            moved = np.clip(
                beta + (aim - beta) * ((moved - beta)[moving] / (aim - beta)[moving]).min(),
                low,
                high,
            )
        change = moved - beta
        drop = change @ rows
        is_balanced = np.abs(change @ members).max() <= 1e-13 * np.abs(beta).sum()
        if is_balanced and change @ (r - r.mean() - drop[free] / 2) > 0:
            self.beta[free] = moved
            self.r -= drop
