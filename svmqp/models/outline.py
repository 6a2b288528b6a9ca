"""What a formulation shows of its training rows: which points they are, and their targets.

`minimize` is given no labels, but a loss has them in it. Wherever an expression is c·f(x) + k for
single points x, it aims f(x) at −k/c, and it pushes f(x) up, down or from both sides.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from svmqp.arrays import EXACT, Array, index_of
from svmqp.data.training import Task, TrainingData
from svmqp.functions import Embedding, Readout
from svmqp.reduction import Reader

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
    level: float = 0.0  # y·f(x) on the margin, or half the height of the tube


@dataclass(frozen=True)
class Aims:
    """An entry for each single point in one expression, or in several."""

    points: Array
    targets: Array
    pushes: Array  # +1 up, −1 down, or 0 from both sides
    is_pooled: bool = False

    @classmethod
    def pooled(cls, each: list["Aims"]) -> "Aims":
        columns = zip(*((aims.points, aims.targets, aims.pushes) for aims in each))
        points, targets, pushes = map(np.concatenate, columns)
        return cls(points, targets, pushes, is_pooled=True)

    @property
    def means(self) -> Array:
        """For each entry, the mean target of its point."""
        totals, counts = np.bincount(self.points, self.targets), np.bincount(self.points)
        return totals[self.points] / counts[self.points]

    def labels(self) -> Array | None:
        """±1 for each entry, if these are a classifier's."""
        low, high = self.targets.min(), self.targets.max()
        if self.pushes.all() and self.pushes.min() < self.pushes.max():
            return self.pushes if self._is_one_each(self.pushes) else None
        is_two_valued = low == -high < 0 and np.all(np.abs(self.targets) == high)
        return np.sign(self.targets) if is_two_valued and self._is_one_each(self.targets) else None

    def _is_one_each(self, values: Array) -> bool:
        by_point = np.zeros(self.points.max() + 1)
        by_point[self.points] = values
        return np.array_equal(by_point[self.points], values)


def outline_of(reader: Reader, readout: Readout) -> Outline:
    f, rule = readout.functions[0], readout.rule
    basis, found = reader.bases[f], None
    each = sorted(_aims(reader, readout), key=lambda aims: -len(aims.points))
    for aims in _candidates(each) if rule in (None, "sign", "value") else ():
        if rule != "value" and (y := aims.labels()) is not None:
            levels = np.abs(aims.targets)
            found = "sign", aims, y, levels[0] if np.ptp(levels) <= EXACT * levels[0] else 0.0
            break
        if rule != "sign" and aims.is_pooled and (rule or np.ptp(aims.means)):
            found = "value", aims, aims.targets, 0.0
            break
    if found is None:
        is_pushed_up = each and np.all(each[0].pushes > 0)
        rule = rule or ("inlier" if is_pushed_up else "value")
        block = basis.by_size[0]
        rows: Array | slice = basis.rows[block]
        y, level = np.ones(block.X.shape[0]), 0.0
    else:
        rule, aims, targets, level = found
        counts = np.bincount(aims.points)
        rows = index_of(counts > 0)
        y = np.bincount(aims.points, targets)[rows] / counts[rows]
        if rule == "value":
            level = np.median(np.abs(targets - aims.means))
        whole = (b for b, own in basis.rows.items() if isinstance(rows, slice) and own == rows)
        block = next(whole, None) or basis.points.beside(basis.points.take(basis.points.X, rows))
    classes = np.array([-1, 1]) if readout.classes is None else readout.classes
    data = TrainingData(TASKS[rule], block.X, y, np.ones(len(y)), classes, f.columns, {})
    return Outline(rule, rows, block, data, found is not None, float(level))


def _aims(reader: Reader, readout: Readout) -> Iterator[Aims]:
    source = reader.scores_of(readout.functions[0])
    for affine, push in reader.arguments:
        if (J := affine.maps.get(source)) is None:
            continue
        rows, points, factors = J.triples
        constants = affine.constants if J.rows is None else affine.constants[rows]
        is_single = factors != 0
        if J.rows is not None:
            is_single &= np.bincount(rows[is_single], minlength=affine.size)[rows] == 1
        if is_single.any():
            own = index_of(is_single)
            yield Aims(points[own], constants[own] / -factors[own], push * np.sign(factors[own]))


def _candidates(each: list[Aims]) -> Iterator[Aims]:
    """The longest first. Each alone, then with those as long, and at last all that push one way."""
    for _, alike in groupby(each, key=lambda aims: len(aims.points)):
        yield from (group := [*alike])
        yield Aims.pooled(group)
    if one_way := [aims for aims in each if aims.pushes.all()]:
        yield Aims.pooled(one_way)
