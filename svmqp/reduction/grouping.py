"""What becomes of the offsets u in rows a·w + e·u + k ≥ 0.

Rows whose e are multiples of one another form a group, and are divided by that multiple. That works
if the groups' offsets are independent, as b − ρ and b + ρ are. If they are tied together, they join
the coordinates of w, with a slight pull towards their last values. Solving again and again from
there is the proximal point method.
"""

from dataclasses import dataclass, replace

import numpy as np

from svmqp.arrays import ROUNDING, Array, stored
from svmqp.box import MAX_GROUPS
from svmqp.reduction.epigraph import Block
from svmqp.reduction.remainder import Remainder
from svmqp.reduction.rows import Columns, matrix_of

NO_GROUP = -1
# An offset's feature, as a multiple of a row's length. More takes fewer rounds, but slows SMO down.
EXPLICIT_GAIN, KERNEL_GAIN = 1e3, 5.0


@dataclass(frozen=True, eq=False)
class Grouping:
    parts: list[Block]
    has_linear_row: bool
    columns: Columns
    groups: list[Array]  # for each part
    divisors: list[Array]  # for each part
    directions: Array  # each group's e
    totals: Array  # each group's cost for a unit of its offset
    gains: Array  # for each coordinate that is an offset, its feature's multiple; for others 0


def in_groups(left: Remainder) -> Grouping | None:
    """None if the offsets are tied together."""
    columns, linear = left.columns, left.linear.affine
    in_w = [*columns.coordinates(linear), *(matrix_of(linear, own) for own in columns.kernels)]
    has_linear_row = any(stored(A).any() for A in in_w)
    parts, directions, groups, divisors = left.parts(has_linear_row), list[Array](), [], []
    for number, part in enumerate(parts):
        E = columns.offsets(part.affine)
        if has_linear_row and not number:  # its offsets' costs go to the totals
            E = np.vstack([0 * E[:1], E[1:]])
        divisor = _first_nonzero(E)
        if (group := _groups(E, divisor, directions)) is None:
            return None
        if not divisor.all():
            divisor = np.where(group == NO_GROUP, columns.leading_factors(part.affine), divisor)
        groups.append(group)
        divisors.append(divisor)
    D = np.reshape(directions, (len(directions), columns.offset_count))
    if directions and np.linalg.matrix_rank(D) < len(D):
        return None
    totals = np.linalg.lstsq(D.T, -columns.offsets(linear)[0])[0]
    gains = np.zeros(columns.coordinate_count)
    return Grouping(parts, has_linear_row, columns, groups, divisors, D, totals, gains)


def _first_nonzero(E: Array) -> Array:
    """Of each row, or 0."""
    if E.shape[1] <= 1:
        return E[:, 0] if E.shape[1] else np.zeros(len(E))
    return E[np.arange(len(E)), (E != 0).argmax(axis=1)]


def _groups(E: Array, divisor: Array, directions: list[Array]) -> Array | None:
    """Each row's place among the directions, to which new ones are added. None if too many."""
    group, waiting = np.full(len(E), NO_GROUP, np.int8), divisor != 0
    while waiting.any():
        direction = E[waiting.argmax()] / divisor[waiting.argmax()]
        is_known = [np.allclose(direction, other, ROUNDING, 0) for other in directions]
        directions += [direction] * (not any(is_known))
        if len(directions) > min(len(direction), MAX_GROUPS - 1):
            return None
        is_member = waiting
        if len(direction) > 1:
            is_member = waiting & np.isclose(E, np.outer(divisor, direction), ROUNDING, 0).all(1)
        group[is_member], waiting = [*is_known, True].index(True), waiting & ~is_member
    return group


def as_coordinates(left: Remainder) -> Grouping:
    """No row is in a group."""
    true, has_linear_row = left.columns, bool(left.linear.affine.maps)
    parts, typical = left.parts(has_linear_row), true.typical_length(left.usual[-1].affine)
    divisors = [true.leading_factors(part.affine) for part in parts]
    rows = [part.affine * (1 / divisor) for part, divisor in zip(parts, divisors)]
    added, *usual = (np.abs(true.offsets(own)).max(axis=0, initial=0) for own in rows)
    sizes = np.select([np.max(usual, axis=0) > 0, added > 0], [np.max(usual, axis=0), added], 1)
    # With low caps, an offset needs a weaker pull if it is to travel as far as the targets.
    caps = np.concatenate([part.caps * np.abs(divisor) for part, divisor in zip(parts, divisors)])
    farthest = max(np.abs(own.constants).max(initial=0) for own in rows)
    needed = np.sqrt(farthest / (caps[caps < np.inf].sum() or np.inf)) / typical
    gain = (KERNEL_GAIN if true.kernels else EXPLICIT_GAIN) * max(1, needed)

    curvature = np.concatenate([*true.curvature.values()])
    gains = np.where(curvature == 0, gain, 0)
    curvature[curvature == 0] = (sizes / typical / gain) ** 2
    ends = np.cumsum([unknown.size for unknown in true.curvature])
    columns = replace(true, curvature=dict(zip(true.curvature, np.split(curvature, ends[:-1]))))
    groups = [np.full(len(divisor), NO_GROUP, np.int8) for divisor in divisors]
    none = np.zeros((0, 0)), np.zeros(0)
    return Grouping(parts, has_linear_row, columns, groups, divisors, *none, gains)
