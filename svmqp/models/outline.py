"""What a formulation shows of its training rows: which points they are, and their targets.

`minimize` is given no labels, but its loss has them in it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, index_of
from svmqp.data.training import Task, TrainingData
from svmqp.functions import Basis, Embedding, Readout
from svmqp.models.aims import Aims, parted
from svmqp.reduction import Reader

MAIN_SHARE = 0.1  # of the longest expression: a shorter one is no part of the loss
TASKS: dict[str, Task] = {
    "sign": "classification",
    "largest": "classification",
    "rank": "classification",
    "value": "regression",
    "inlier": "novelty detection",
    "ball": "novelty detection",
}


@dataclass(frozen=True, eq=False)
class Outline:
    rule: str  # by which the function predicts
    rows: Array | slice  # among its points
    embedding: Embedding
    data: TrainingData
    is_labelled: bool  # or else y is 1 in every row
    shift: cp.Expression | float = 0.0  # an intercept outside f, such as −ρ in one class
    level: cp.Expression | float = 0.0  # y·f(x) on the margin, or half the height of the tube
    idle: int = 0  # rows in which the loss multiplies f by 0


def outline_of(reader: Reader, readout: Readout) -> Outline:
    f, rule = readout.functions[0], readout.rule
    others = {
        u for u in reader.unknowns.values() if all(u.variable is not g.b for g in reader.bases)
    }
    found = (Aims.of(*argument, reader.scores_of(f), others) for argument in reader.arguments)
    each = sorted(filter(None, found), key=len, reverse=True)
    basis = reader.bases[f]
    if rule is None and _has_thresholds(each):
        return _unlabelled(basis, readout, "value")
    for aims in _candidates(each) if rule in (None, "sign", "value") else ():
        if rule != "value" and (labels := aims.labels()) is not None:
            outline = _labelled(basis, readout, "sign", aims, labels)
            shift, level = parted(aims.targets, labels) or (1, 0)
            return _with_terms(outline, aims, labels, 0, level * (not shift))
        if rule != "sign" and aims.is_pooled and (rule or np.ptp(aims.means)):
            outline = _labelled(basis, readout, "value", aims, aims.targets)
            deviations = np.abs(aims.targets - aims.means)[aims.pushes != 0]
            level = float(np.median(deviations)) if len(deviations) else 0
            return _with_terms(outline, aims, -aims.pushes, 0, level)
    if rule in (None, "inlier") and each and np.all(each[0].pushes > 0):
        aims = each[0]
        outline = replace(_labelled(basis, readout, "inlier", aims, aims.pushes), is_labelled=False)
        threshold, _ = parted(aims.targets, aims.pushes) or (0, 0)
        return _with_terms(replace(outline, idle=aims.idle), aims, aims.pushes, -threshold, 0)
    return _unlabelled(basis, readout, rule or "value")


def _candidates(each: list[Aims]) -> Iterator[Aims]:
    """The longest first. Each alone, then with those as long, and at last all that push one way."""
    for _, alike in groupby(each, key=len):
        yield from (group := [*alike])
        yield Aims.pooled([aims for aims in group if np.ptp(aims.targets)] or group)
    if one_way := [aims for aims in each if aims.pushes.all()]:
        yield Aims.pooled(one_way)


def _has_thresholds(each: list[Aims]) -> bool:
    """Whether some rows are measured from one variable and others from another, as ranks are."""
    main = [aims for aims in each if len(aims) >= MAIN_SHARE * len(each[0])]
    entries = {entry for aims in main for entry in aims.shared}
    return sum(any(aims.shared.get(e, 0) < len(aims) for aims in main) for e in entries) > 1


def _unlabelled(basis: Basis, readout: Readout, rule: str) -> Outline:
    block = basis.by_size[0]
    data = _data(readout, rule, block, np.ones(block.X.shape[0]))
    return Outline(rule, basis.rows[block], block, data, is_labelled=False)


def _labelled(basis: Basis, readout: Readout, rule: str, aims: Aims, targets: Array) -> Outline:
    counts = np.bincount(aims.points)
    rows = index_of(counts > 0)
    y = np.bincount(aims.points, targets)[rows] / counts[rows]
    whole = (block for block, own in basis.rows.items() if isinstance(rows, slice) and own == rows)
    block = next(whole, None) or basis.points.beside(basis.points.take(basis.points.X, rows))
    return Outline(rule, rows, block, _data(readout, rule, block, y), is_labelled=True)


def _data(readout: Readout, rule: str, block: Embedding, y: Array) -> TrainingData:
    classes = np.array([-1, 1]) if readout.classes is None else readout.classes
    names = readout.functions[0].columns
    return TrainingData(TASKS[rule], block.X, y, np.ones(len(y)), classes, names, {})


def _with_terms(outline: Outline, aims: Aims, sides: Array, shift: float, level: float) -> Outline:
    """A variable that moves both sides' aims alike is an intercept, and else a width."""
    for u, moves in aims.moves.items():
        alike, apart = parted(moves, sides) or (0, 0)
        assert u.variable is not None
        shift, level = shift - alike * cp.sum(u.variable), level + apart * cp.sum(u.variable)
    return replace(outline, shift=shift, level=level)
