"""Screening over blocks of rows that live on Dask workers.

Each pass is a pure function of a block and a plan. So Dask can redo the work of a worker that
dies, and no worker needs to hold more than the blocks that it is working on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from svmqp import limits
from svmqp.arrays import Array, Matrix, centre_of, centred, stacked, stored
from svmqp.box import Box, Coordinates, Hinge
from svmqp.data import validate
from svmqp.data.training import DaskData
from svmqp.engines.linear import screening
from svmqp.engines.linear.screening import Plan
from svmqp.errors import InputError, listing

Found = TypeVar("Found")


@dataclass(frozen=True)
class Encoding:
    """How every block becomes part of one box problem."""

    C: float
    positive: object
    centre: Array


class Blocks:
    """The rows, with a count of the passes made and the bytes gathered."""

    def __init__(self, data: DaskData) -> None:
        # Left unfused, X and y share the tasks that read a file.
        arrays = [array.to_delayed(optimize_graph=False).ravel() for array in data.arrays]
        self.blocks, self.passes, self.bytes_moved = list(zip(*arrays)), 0, 0
        surveys = self._pass(_survey)
        self.rows = sum(count for count, _, _ in surveys)
        found = np.concatenate([labels for _, labels, _ in surveys]) if surveys else np.zeros(0)
        self.classes = np.array(np.unique(found).tolist())
        if len(self.classes) != 2:
            raise InputError(f"On Dask, y needs two classes, but it has [{listing(self.classes)}].")
        centre = np.median([centre for *_, centre in surveys], axis=0)
        self.encoding = Encoding(data.C, self.classes[1], centre)

    def sample(self, count: int) -> Box:
        return self._joined(self._pass(_sample, self.encoding, count / self.rows))

    def scan(self, plan: Plan) -> tuple[int, float, Callable[[], Box]]:
        crossed, costs, parts = zip(*self._pass(_scan, self.encoding, plan))
        merged = self._joined(list(parts))
        return sum(crossed), sum(costs), lambda: merged

    def _pass(self, work: Callable[..., Found], *arguments: object) -> list[Found]:
        """What the work finds in each block that has a row with weight."""
        import dask

        self.passes += 1
        shared, task = dask.delayed(arguments, traverse=False), dask.delayed(_run)
        tasks = (task(work, number, shared, *block) for number, block in enumerate(self.blocks))
        return [found for found in dask.compute(*tasks) if found is not None]

    def _joined(self, parts: list[Box]) -> Box:
        entries = sum(stored(part.coordinates.X).size for part in parts)
        what = "The rows near the margin have {} entries"
        limits.require(entries, limits.DENSE_ENTRIES, what, "Use fewer rows.")
        self.bytes_moved += 8 * (entries + 3 * sum(map(len, parts)))
        sign, cap = (np.hstack([getattr(p, name) for p in parts]) for name in ("sign", "cap"))
        X = stacked([part.coordinates.X for part in parts])
        return Box(Coordinates(X, self.encoding.centre), sign, sign, Hinge(cap))


def _run(
    work: Callable[..., Found], number: int, arguments: tuple, X: Any, y: Any, weights: Any = None
) -> Found | None:
    if not X.shape[0]:
        return None
    try:
        X, y = validate.matrix(X), validate.vector("y", y, X.shape[0])
        if weights is not None and not np.any(weights):
            return None
        return work(X, y, validate.row_weights(weights, len(y)), *arguments)
    except InputError as error:
        raise InputError(f"In block {number}: {error}") from None


def _survey(X: Matrix, y: Array, weights: Array) -> tuple[int, Array, Array]:
    validate.require_present(y)
    return len(y), np.unique(y[weights > 0])[:3], centre_of(X)


def _box(X: Matrix, y: Array, weights: Array, encoding: Encoding) -> Box:
    sign = np.where(y == encoding.positive, 1.0, -1.0)
    space = Coordinates(centred(X, encoding.centre), encoding.centre)
    return Box(space, sign, sign, Hinge(encoding.C * weights))


def _sample(X: Matrix, y: Array, weights: Array, encoding: Encoding, share: float) -> Box:
    return screening.subsample(_box(X, y, weights, encoding), max(8, int(share * len(y))))


def _scan(
    X: Matrix, y: Array, weights: Array, encoding: Encoding, plan: Plan
) -> tuple[int, float, Box]:
    box = _box(X, y, weights, encoding)
    split = screening.first_split(box, plan)
    for number in range(1, len(plan.points)):
        split = screening.next_split(box, plan, split, number)
    return split.crossed, split.cost, screening.merged_box(box, split.group)
