"""Which pairs of classes are solved together, and where their kernel values come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import isqrt

import numpy as np
from scipy import sparse

from svmqp import passes, threads
from svmqp.arrays import Array
from svmqp.box import Coordinates
from svmqp.box.batch import Runs
from svmqp.kernels.functions import RBF
from svmqp.kernels.lazy import LINEAR, Source
from svmqp.models import Preset

LARGEST_CLASS = 1000  # rows; a larger pair is quicker alone, with shrinking
LINEAR_CLASS = (300, 30)  # rows, and more for each feature, past which screening is quicker
FEW_FEATURES = 64  # with more, a kernel value is quicker from BLAS than on demand
TINY_CLASS = 40  # rows; so short a row of kernel values is quicker to copy than to compute
PAIR_BYTES = 36  # times the square of a class's rows, with some room for a factor
BATCH_WORK = 4e7  # Σ m(m + 1000) over its pairs of m rows, which keeps its arrays in the cache
SHARED_FROM = 2e6  # less work is not worth a second thread


@dataclass(frozen=True, eq=False)
class Group:
    """The rows of some classes, class by class, and the pairs to be solved among them."""

    rows: Array
    source: Source
    coordinates: Coordinates | None
    numbers: Array  # of the pairs, among the model's parts
    runs: Runs

    def batches(self) -> list[tuple[Array, Runs]]:
        work = np.cumsum(self.runs.sizes * (self.runs.sizes + 1000.0))
        cores = threads.available() if work[-1] > SHARED_FROM else 1
        count = cores * int(np.ceil(work[-1] / BATCH_WORK / cores))
        cuts = np.searchsorted(work, work[-1] * np.arange(1, count) / count, side="right")
        shares = (some for some in np.split(np.arange(len(work)), cuts) if len(some))
        return [(self.numbers[s], Runs(self.runs.first[s], self.runs.length[s])) for s in shares]


def groups(whole: Preset, memory: int) -> Iterator[Group]:
    """Each pair of classes that are small enough is in one group."""
    sizes = np.bincount(whole.y)
    X = whole.embedding.features if whole.embedding.explicit else whole.embedding.X
    is_narrow = not sparse.issparse(X) and X.shape[1] <= FEW_FEATURES
    is_compiled = whole.embedding.explicit or isinstance(whole.kernel, RBF)
    is_tiny = sizes.mean() <= TINY_CLASS and 16 * len(whole.y) ** 2 <= memory
    is_on_demand, largest = is_narrow and is_compiled and not is_tiny, LARGEST_CLASS
    if whole.embedding.explicit:
        largest = min(largest, LINEAR_CLASS[0] + LINEAR_CLASS[1] * X.shape[1])
    # Each thread needs a pair's Gram matrix, and a stored one of all the classes takes the rest.
    per_square = PAIR_BYTES * threads.available()
    largest = min(largest, isqrt(memory // (1 if is_on_demand else 2) // per_square))
    is_small = sizes <= largest
    pair_bytes = per_square * int(sizes[is_small].max(initial=0)) ** 2
    most_rows = len(whole.y) if is_on_demand else isqrt((memory - pair_bytes) // 8)
    pairs = np.column_stack(np.triu_indices(len(sizes), 1))
    is_left = is_small[pairs[:, 0]] & is_small[pairs[:, 1]]
    by_class = np.argsort(whole.y, kind="stable")
    for is_member in _covering(sizes * is_small, most_rows):
        numbers = np.flatnonzero(is_left & is_member[pairs].all(axis=1))
        if len(numbers):
            is_left[numbers], length = False, sizes * is_member
            rows = by_class[is_member[whole.y[by_class]]]
            runs = Runs((np.cumsum(length) - length)[pairs[numbers]], length[pairs[numbers]])
            yield Group(rows, *_source(whole, rows, is_on_demand), numbers, runs)


def _covering(sizes: Array, most_rows: int) -> list[Array]:
    """Masks of classes, each with at most so many rows, such that any two classes share one."""
    if sizes.sum() <= most_rows:
        return [sizes > 0]
    half, filled = np.zeros(len(sizes), int), 0
    for k, size in enumerate(sizes):
        is_full = filled + size > most_rows // 2
        half[k], filled = half[k - 1] + is_full, size + filled * (not is_full)
    return [np.isin(half, both) & (sizes > 0) for both in combinations(range(half[-1] + 1), 2)]


def _source(whole: Preset, rows: Array, is_on_demand: bool) -> tuple[Source, Coordinates | None]:
    space, nothing, coordinates = whole.embedding.space, np.zeros((0, 0)), None
    if isinstance(space, Coordinates):
        space = coordinates = Coordinates(passes.taken(space.X, rows), space.centre)
        rows = np.arange(len(rows))
    if is_on_demand:
        gamma = float(whole.kernel.gamma) if isinstance(whole.kernel, RBF) else LINEAR
        X = coordinates.X if coordinates else whole.embedding.X[rows]
        return Source(nothing, X, gamma, space.diagonal[rows]), coordinates
    K = np.ascontiguousarray(space.gram(rows))
    return Source(K, nothing, LINEAR, K.diagonal().copy()), coordinates
