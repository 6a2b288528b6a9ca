"""Solve a linear problem on the rows near the margin alone.

The other rows are merged into weighted means, by group, by sign and by side of the margin. By
convexity the merged problem costs no more than the whole one at any (w, b), and exactly as much if
no merged row has changed sides. So each round keeps the rows that did, until none does.

Which rows are kept follows from the points tried so far, so a block of rows needs no memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np
from scipy import sparse

from svmqp import passes
from svmqp.arrays import Array, Matrix, dense_if_quicker, ranked, stacked
from svmqp.box import MAX_GROUPS, Box, Coordinates, Hinge, Point
from svmqp.certify.certificate import ROUNDED_GAP

KEPT = 4 * (MAX_GROUPS + 1)  # after the merged groups: two signs and two sides in each of the box's
MAX_ROUNDS = 60


@dataclass(frozen=True)
class Plan:
    """Keep the rows within `width` of the first point's margin, and those that cross it later."""

    points: Sequence[Point]
    width: float
    share: float  # of the rows that the first round may add; it doubles in each round after


@dataclass(frozen=True)
class Split:
    """Each variable's group, and how the plan's last point fares on all of them."""

    group: Array
    crossed: int  # merged rows that it puts on the other side
    cost: float  # of all the slacks


Solved = TypeVar("Solved")


def screened(
    plan: Plan,
    scan: Callable[[Plan], tuple[int, float, Callable[[], Box]]],
    solve: Callable[[Box, Point], tuple[Point, Solved]],
) -> tuple[Solved, float]:
    """The last merged problem's solution, and how much more its slacks cost on all the rows.

    `scan` makes one pass. It counts the rows that crossed, and gives the cost and the next merger.
    """
    merged = scan(plan)[2]
    for _ in range(MAX_ROUNDS):
        box = merged()
        point, solved = solve(box, plan.points[-1])
        plan = Plan([*plan.points, point], plan.width, plan.share)
        crossed, cost, merged = scan(plan)
        excess = cost - box.cap @ np.maximum(violations(box, point), 0)
        if not crossed or excess <= ROUNDED_GAP * cost:
            break
    return solved, max(excess, 0)


def violations(box: Box, point: Point) -> Array:
    return box.violations(box.space.scores(point.w), point.offsets)


def first_split(box: Box, plan: Plan) -> Split:
    """The split by the plan's first point."""
    v = violations(box, plan.points[0])
    group = (v > 0).view(np.int8) + 2 * (box.sign > 0).view(np.int8)
    if box.grouping is not None:
        group += 4 * box.grouping
    group[np.abs(v) < plan.width] = group[: box.added] = KEPT
    return Split(group, 0, np.nan)


def next_split(box: Box, plan: Plan, before: Split, number: int) -> Split:
    """Also keep the merged rows that have crossed at this point of the plan, the worst first."""
    v, group = violations(box, plan.points[number]), before.group.copy()
    crossed = np.flatnonzero((group < KEPT) & ((group & 1) != (v > 0)) & (v != 0))
    most = int(plan.share * len(box) * 2 ** (number - 1)) + 1
    worst = np.argpartition(-np.abs(v[crossed]), most)[:most] if len(crossed) > most else ...
    group[crossed[worst]] = KEPT
    return Split(group, len(crossed), float(box.cap @ np.maximum(v, 0, out=v)))


def merged_box(box: Box, group: Array) -> Box:
    """The kept variables, followed by the weighted mean of each group that has any weight."""
    X, count = box.coordinates.X, len(box)
    kept = np.flatnonzero((group == KEPT) & (box.cap > 0))
    weights = _by_group(box, group)
    caps, targets = weights @ np.ones(count), weights @ box.target
    if box.row is not None:
        weights = sparse.coo_array((box.cap, (group, box.row)), shape=(KEPT + 1, X.shape[0]))
    used = np.flatnonzero(caps[:KEPT])
    means = (weights @ X)[used] / caps[used, None]
    rows = stacked([passes.taken(X, box.rows_of(kept)), means])
    sign = np.append(box.sign[kept], np.where(used & 2, 1.0, -1.0))
    target = np.append(box.target[kept], targets[used] / caps[used])
    loss = Hinge(np.append(box.cap[kept], caps[used]))
    grouping = None if box.grouping is None else np.append(box.grouping[kept], np.int8(used // 4))
    return _like(box, rows, sign, target, loss, grouping)


def _like(
    box: Box, X: Matrix, sign: Array, target: Array, loss: Hinge, grouping: Array | None
) -> Box:
    space = Coordinates(X, box.coordinates.centre)
    return Box(space, sign, target, loss, box.totals, None, grouping, box.added)


def shared_out(box: Box, group: Array, alpha: Array) -> Array:
    """α for every variable, from the merged problem's α: members share their group's by weight."""
    kept = np.flatnonzero((group == KEPT) & (box.cap > 0))
    caps = _by_group(box, group) @ np.ones(len(box))
    used, fill = np.flatnonzero(caps[:KEPT]), np.zeros(KEPT + 1)
    fill[used] = alpha[len(kept) :] / caps[used]
    everywhere = fill[group] * box.cap
    everywhere[kept] = alpha[: len(kept)]
    return everywhere


def _by_group(box: Box, group: Array) -> Matrix:
    """The matrix that adds up each group's variables, weighted by their caps."""
    columns = np.arange(len(box) + 1, dtype=np.int32)
    return sparse.csc_array((box.cap, group, columns), shape=(KEPT + 1, len(box)))


def in_memory(
    box: Box, plan: Plan, solve: Callable[[Box, Point], tuple[Point, Solved]]
) -> tuple[Solved, float, Array]:
    """Screen a problem that is all here. It also returns the last merged problem's groups."""
    solved_on = latest = first_split(box, plan)

    def scan(plan: Plan) -> tuple[int, float, Callable[[], Box]]:
        nonlocal solved_on, latest
        if len(plan.points) > 1:
            solved_on, latest = latest, next_split(box, plan, latest, len(plan.points) - 1)
        return latest.crossed, latest.cost, partial(merged_box, box, latest.group)

    solved, excess = screened(plan, scan, solve)
    return solved, excess, solved_on.group


def subsample(box: Box, count: int) -> Box:
    """About `count` variables that stand for all. A rare sign gets more than its share."""
    random, chosen, caps = np.random.default_rng(0), [np.arange(box.added)], [box.cap[: box.added]]
    strata, is_live = box.strata if box.grouping is not None else [slice(None)], box.cap > 0
    for stratum, side in product(strata, (box.sign > 0, box.sign < 0)):
        is_member = np.zeros(len(box), bool)
        is_member[stratum] = (side & is_live)[stratum]
        members = np.flatnonzero(is_member)
        wanted = min(len(members), max(count * len(members) // len(box), count // 4 // len(strata)))
        chosen.append(members[np.sort(random.choice(len(members), wanted, replace=False))])
        caps.append(box.cap[chosen[-1]] * (box.cap @ is_member / (box.cap[chosen[-1]].sum() or 1)))
    picked, loss = np.concatenate(chosen), Hinge(np.concatenate(caps))
    X = dense_if_quicker(passes.taken(box.coordinates.X, box.rows_of(picked)))
    grouping = None if box.grouping is None else box.grouping[picked]
    return _like(box, X, box.sign[picked], box.target[picked], loss, grouping)


def plan_around(point: Point, sample: Box, keep: int, total: int) -> Plan:
    """A plan that keeps about `keep` of `total` variables, judging by a sample of them."""
    distances = np.abs(violations(sample, point))[sample.added :]
    return Plan([point], float(ranked(distances, len(distances) * keep // total)), keep / total)


def usual_keep(count: int, features: int) -> int:
    """A sample of m rows misplaces the margin by about √(d/m), leaving n√(d/m) rows in doubt."""
    return int(count ** (2 / 3) * features**0.5)
