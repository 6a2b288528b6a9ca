"""The active-set method, which ends at the exact roles.

Fix each variable as 0, free or at its cap, and solve the margin equations. If a bound is in the
way, stop there and fix that variable; if a fixed variable is on the wrong side of its margin, free
it. The dual never falls, and the method ends with exact zeros and exact caps.

Nothing here holds a tolerance: the equations say what counts as 0, so fractions work too.
"""

from dataclasses import dataclass

import numpy as np

from svmqp.arrays import Array
from svmqp.box import Box, MarginEquations, Move, at_anchors


class UnboundedDual(Exception):
    """The dual rises for ever along `ray`, so the primal is infeasible."""

    def __init__(self, ray: Array) -> None:
        self.ray = ray


@dataclass(frozen=True)
class ActiveSetResult:
    alpha: Array
    w: Array | None  # None if the pivots ran out before the roles held
    pivots: int


def solve_active_set(equations: MarginEquations, alpha: Array, max_pivots: int) -> ActiveSetResult:
    """Pivot from a feasible α until every role holds."""
    box = equations.box
    alpha = alpha.copy()
    is_free = (alpha > 0) & (alpha < box.cap)
    seen: set[int] = set()
    cycling = False  # if so, change one role at a time, lowest first, as in Bland's rule
    for pivots in range(1, max_pivots + 1):
        anchors = _anchors(box, alpha, is_free)
        is_free[anchors] = True
        free = np.flatnonzero(is_free)
        positions = np.append(np.searchsorted(free, anchors), -1)
        move = equations.move(alpha, free, positions[box.group[free]])
        blocked = _advance(equations, alpha, free, move)
        if len(blocked):
            is_free[blocked[:1] if cycling else blocked] = False
            continue
        wrong = _wrong_side(equations, move.w, alpha, is_free, anchors)
        roles = hash((free.tobytes(), np.packbits(alpha > 0).tobytes()))
        if not len(wrong) or (cycling and roles in seen):
            return ActiveSetResult(alpha, move.w, pivots)
        if roles in seen:
            cycling, seen = True, set()
        seen.add(roles)
        is_free[wrong.min() if cycling else wrong[: 1 + len(free) // 4]] = True
    return ActiveSetResult(alpha, None, max_pivots)


def _anchors(box: Box, alpha: Array, is_free: Array) -> Array:
    """In each group, the free variable farthest from its bounds, or any if none is free."""
    anchors = []
    for g in range(len(box.totals)):
        candidates = np.flatnonzero(is_free & (box.group == g))
        if not len(candidates):
            candidates = np.flatnonzero((box.group == g) & (box.cap > 0))
        room = np.minimum(alpha[candidates], box.cap[candidates] - alpha[candidates])
        anchors.append(candidates[room.argmax()])
    return np.array(anchors, int)


def _advance(equations: MarginEquations, alpha: Array, free: Array, move: Move) -> Array:
    """Move α in place as far as the bounds allow, and return the variables that stopped it."""
    step, start, cap = move.step, alpha[free], equations.box.cap[free]
    if move.is_ray:
        step = np.where(abs(step) > equations.zero_threshold(abs(step)), step, 0)
    room, zero_threshold = np.where(step > 0, cap - start, start), equations.zero_threshold(alpha)
    in_the_way = (
        (step != 0) & (room != np.inf) if move.is_ray else abs(step) > room + zero_threshold
    )
    if move.is_ray and not in_the_way.any():
        ray = alpha * 0
        ray[free] = step
        raise UnboundedDual(ray)
    lengths = room[in_the_way] / abs(step[in_the_way])
    length = lengths.min() if len(lengths) else 1
    end = start + length * step
    blocked = np.flatnonzero(in_the_way)[lengths <= length]
    end[blocked] = np.where(step[blocked] > 0, cap[blocked], 0)
    alpha[free] = np.where(
        end <= zero_threshold, 0, np.where(end >= cap - zero_threshold, cap, end)
    )
    return free[blocked]


def _wrong_side(
    equations: MarginEquations, w: Array, alpha: Array, is_free: Array, anchors: Array
) -> Array:
    """The fixed variables that the dual would gain by moving, the steepest first."""
    box = equations.box
    scores = box.per_variable(box.space.scores(w))
    anchors = np.append(anchors, -1)
    rise, gain = (each - at_anchors(each, anchors)[box.group] for each in (box.target, scores))
    v, anchor = box.sign * (rise - gain), anchors[box.group]
    wrong = np.flatnonzero(~is_free & np.where(v > 0, alpha < box.cap, (v < 0) & (alpha > 0)))
    wrong = wrong[abs(v[wrong]) > equations.noise(w, wrong, anchor[wrong])]
    return wrong[np.argsort(-abs(v[wrong]), kind="stable")]
