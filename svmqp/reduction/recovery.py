"""From an answer to the box problem back to the variables and multipliers of the epigraph form."""

import numpy as np

from svmqp.arrays import EPS, Array, dense, spaced
from svmqp.box import Answer
from svmqp.reduction.affine import Source, Values
from svmqp.reduction.epigraph import Block, Candidate
from svmqp.reduction.reduced import Reduced, Round
from svmqp.reduction.remainder import Remainder
from svmqp.reduction.rows import SAMPLE

UNFELT = 64 * EPS  # of a score's terms: a coordinate that adds no more is rounding error


def recovered(reduced: Reduced, at: Round, answer: Answer) -> Candidate:
    left, by_part = reduced.left, _multipliers(reduced, at, answer)
    multipliers = left.elimination.all_multipliers(by_part | left.fixed)
    values, coefficients = _values(reduced, at, answer), dict[Source, Array]()
    for source in left.columns.kernels:
        coefficients[source], values[source] = reduced.rows.function(source, answer.w)
    _snap(left, values, multipliers)
    _add_squared_slacks(left, values, by_part)
    left.elimination.complete(values)
    return left.form.candidate(values, multipliers, coefficients)


def _multipliers(reduced: Reduced, at: Round, answer: Answer) -> dict[Block, Array]:
    parts, multipliers = reduced.grouping.parts, answer.alpha / reduced.size
    if np.any(reduced.size != 1):  # dividing must not move a multiplier off its cap
        caps = np.concatenate([part.caps for part in parts])
        np.copyto(multipliers, caps, where=(answer.alpha == at.box.cap) & (caps < np.inf))
    ends = np.cumsum([part.affine.size for part in parts])
    return dict(zip(parts, np.split(multipliers, ends[:-1])))


def _values(reduced: Reduced, at: Round, answer: Answer) -> Values:
    """Of the variables that are coordinates or offsets."""
    w, grouping = reduced.rows.coordinates(answer.w) + at.centre, reduced.grouping
    if not grouping.columns.curvature:
        return Values()
    if len(w):
        sample = abs(reduced.rows.X[spaced(len(at.box), SAMPLE)])
        effects = np.abs(w) * dense(sample.max(axis=0)).ravel()
        w[(effects > 0) & (effects < UNFELT * effects.sum())] = 0
    curvature = np.concatenate([*grouping.columns.curvature.values()])
    entries, D = np.zeros(len(curvature)), grouping.directions
    entries[curvature > 0] = w / np.sqrt(curvature[curvature > 0])
    if len(D):
        entries[curvature == 0] = np.linalg.lstsq(D, answer.offsets[: len(D)])[0]
    ends = np.cumsum([unknown.size for unknown in grouping.columns.curvature])
    return Values(zip(grouping.columns.curvature, np.split(entries, ends[:-1])))


def _snap(left: Remainder, values: Values, multipliers: dict[Block, Array]) -> None:
    """An entry that a row of its own holds, as in w ≥ 0 or ‖w‖₁, is put exactly there."""
    for block in (block for block in left.elimination.blocks if len(block.affine.maps) == 1):
        ((source, J),) = block.affine.maps.items()
        if source not in left.columns.curvature or J.rows is not None:
            continue
        _, columns, factors = J.triples
        own = multipliers.get(block, np.zeros(len(columns)))
        if block.cap is None:
            is_held = block.is_equality | (own > 0) | (block.affine.at(values) < 0)
        else:
            is_held = (own > 0) & (own < block.cap)
        is_held &= factors != 0
        values[source][columns[is_held]] = 0.0 - block.affine.constants[is_held] / factors[is_held]


def _add_squared_slacks(left: Remainder, values: Values, by_part: dict[Block, Array]) -> None:
    """From stationarity, but exactly on any hard row, so that they err only in second order."""
    for u, curvature in left.ridges.items():
        pulls = (p.affine.maps[u].adjoint(own) for p, own in by_part.items() if u in p.affine.maps)
        values[u] = (sum(pulls) - left.elimination.weights.get(u, 0)) / curvature
    for part, multipliers in by_part.items():
        for u in (u for u in part.affine.maps if u in left.ridges):
            slack, (rows, columns, factors) = part.affine.at(values), part.affine.maps[u].triples
            is_tight = (part.caps == np.inf) & ((multipliers > 0) | (slack < 0))
            own = is_tight[rows] & (factors != 0)
            values[u][columns[own]] -= slack[rows[own]] / factors[own]
