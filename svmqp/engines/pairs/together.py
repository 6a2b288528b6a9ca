"""Solve and certify small pairs of classes in batches, since one alone is mostly overhead.

A pair whose answer is not certified here goes down the table of engines like any other model.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import threads
from svmqp.arrays import Array
from svmqp.box import Answer, SignedDual, midpoints
from svmqp.box.answers import NOISE_MARGIN
from svmqp.box.batch import Batch, BatchSpace, Runs
from svmqp.box.equations import ZERO_THRESHOLD
from svmqp.certify import kkt
from svmqp.engines.kernel.decomposition import ENGINE
from svmqp.engines.kernel.variables import Variables
from svmqp.engines.options import SolverOptions
from svmqp.engines.pairs.loop import solve_each
from svmqp.engines.pairs.plan import Group, groups
from svmqp.models import Preset
from svmqp.results.parts import Together


def certified_pairs(whole: Preset, options: SolverOptions) -> list[Together]:
    """`whole` is the two-class model on the rows of every class."""
    found: list[Together] = []
    for group in groups(whole, options.memory):
        found += threads.each(partial(_solved, whole, group, options), group.batches())
        del group  # its Gram matrix must go before the next one is made
    return [batch for batch in found if len(batch.numbers)]


def _solved(
    whole: Preset, group: Group, options: SolverOptions, batch: tuple[Array, Runs]
) -> Together:
    numbers, runs = batch
    options.report(f"pair {numbers[0] + 1:,}")
    space = BatchSpace(runs, group.source, group.coordinates)
    box = _batch(whole, space, whole.data.weights[group.rows[runs.points]])
    signed, beta = SignedDual(box), box.sign * box.repaired(np.zeros(len(box)))
    variables = Variables(box.target, beta, signed.low, signed.high, box.group, len(box.totals))
    steps = solve_each(
        group.source, runs.points, runs.starts, variables, signed.ridge, signed.unit, options.tol
    )
    with np.errstate(all="ignore"):  # what overflows is not certified
        answer = _answer(box, signed, box.repaired(box.sign * beta + 0.0))
        table = kkt.certify_batch(box, answer, whole.formulas, options.tol)
        is_kept = table.ok
        if not group.coordinates:  # only a problem by itself can then have a w that is not its β
            is_kept &= ~_is_noise(space, answer.w, beta, answer.scores)
    kept = np.flatnonzero(is_kept)
    own, shape = space.by_point(box.beta(answer.alpha))[kept], (len(kept), len(whole.y))
    by_row = sparse.csr_array((own.data, group.rows[own.indices], own.indptr), shape)
    by_row.eliminate_zeros()
    w, offsets = answer.w[kept] if group.coordinates else None, answer.offsets[:, kept]
    return Together(numbers[kept], by_row, w, offsets, steps[kept], table.at(kept), ENGINE.name)


def _is_noise(space: BatchSpace, w: Array, beta: Array, scores: Array | None = None) -> Array:
    """For each problem, whether w may be only the rounding error of a sum that cancels."""
    return space.norm_squared(w, scores) <= NOISE_MARGIN * space.norm_noise(beta)


def _batch(whole: Preset, space: Any, weights: Array) -> Batch:
    """The model states it, from the labels and weights of all the pairs, end to end."""
    runs = space.runs
    y = np.repeat(np.tile([-1.0, 1.0], len(runs.sizes)), runs.length.ravel())
    totals = np.repeat(runs.summed(weights), runs.sizes)
    data = replace(whole.data, y=y, weights=weights, classes=whole.classes[:2], part_weights=totals)
    return Batch.of(whole.rebuilt(data=data).as_box(space))


def _answer(box: Batch, signed: SignedDual, alpha: Array) -> Answer:
    """Each offset lies between the gradients of the variables that can rise and that can fall."""
    beta = box.beta(alpha)
    w = box.space.combine(beta)
    if box.space.coordinates:
        w[_is_noise(box.space, w, beta)] = 0
    scores = box.space.scores(w)
    r = box.residuals(scores) - signed.ridge * beta
    zero = ZERO_THRESHOLD * box.spread(box.max(alpha))
    can_rise, can_fall = beta < signed.high - zero, beta > signed.low + zero

    def interval(g: int) -> Array:
        lowest = box.max(np.where(can_rise & (box.group == g), r, -np.inf))
        highest = -box.max(np.where(can_fall & (box.group == g), -r, -np.inf))
        return np.column_stack([lowest, highest])

    intervals = np.array([interval(g) for g in range(len(box.totals))])
    return Answer(w, np.array([*map(midpoints, intervals)]), alpha, scores, intervals)
