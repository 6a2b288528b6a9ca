"""SMO finds the roles quickly but the last digits slowly, so Newton steps take turns with it."""

import numpy as np

from svmqp.arrays import Array
from svmqp.engines.kernel.free_step import CUT_SHORT, FAILED, free_step
from svmqp.engines.kernel.smo import pair_steps
from svmqp.engines.kernel.variables import Variables
from svmqp.jit import compiled
from svmqp.kernels.lazy import LazyGram

LARGE_GROUP = 8  # a group with a smaller share of the variables gets that share of the turns
CACHED = 1600  # variables; with more, the rows come from memory, and a step is much slower
RESTARTS = 4  # of a Newton step that was cut short


@compiled
def alternate(
    gram: LazyGram, variables: Variables, tol: float, max_steps: int, max_free: int, since: int
) -> tuple[int, bool, int]:
    """Work until no two gradients in a group differ by over `tol`.

    SMO goes on until it has cost as much as a Newton step would. `since` counts its steps since
    the last of those. It returns the steps taken, whether it is done, and the new `since`.
    """
    _, beta, low, high, group, groups = variables
    turns, count, steps = _turns(group, groups), len(beta), 0
    while len(turns):
        free = 0
        for t in range(count):
            free += low[t] < beta[t] < high[t]
        cost = free**3 // 50 + (4 * free + count) * free + 8 * count
        due = cost // ((count + 100) * (1 if count < CACHED else 2)) + 1
        if since >= due and free <= max_free:
            max_holds = 10 + free // 60 + 20_000 // (free + 1)
            outcome, tries = CUT_SHORT, RESTARTS if max_holds > free else 1
            while outcome == CUT_SHORT and tries:
                outcome, tries = free_step(gram, variables, max_holds), tries - 1
            since = -steps // 4 if outcome == FAILED else 0
        if steps >= max_steps:
            return steps, False, since
        turn = min(due - since if since < due else count, max_steps - steps)
        taken, done = pair_steps(gram, variables, turns, tol, turn)
        steps, since = steps + taken, since + taken
        if done:
            break
    return steps, True, since


@compiled
def _turns(group: Array, groups: int) -> Array:
    """The cycle in which the groups get their steps."""
    sizes = np.full(groups + 1, 0)
    for g in group:
        sizes[g] += 1
    turns, count = np.full((groups + 1) * LARGE_GROUP, 0), 0
    for cycle in range(LARGE_GROUP):
        has_small = False
        for g in range(groups + 1):
            can_move = sizes[g] > (g < groups)  # a group's only variable cannot
            is_large = sizes[g] * LARGE_GROUP >= len(group)
            has_small |= can_move and not is_large
            if can_move and (is_large or cycle == LARGE_GROUP - 1):
                turns[count] = g
                count += 1
        if not has_small:
            break
    return turns[:count]
