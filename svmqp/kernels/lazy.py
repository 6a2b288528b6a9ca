"""A Gram matrix for compiled code, each of whose rows is made when it is first needed."""

from typing import NamedTuple

import numpy as np

from svmqp.arrays import Array
from svmqp.jit import compiled
from svmqp.kernels.loops import exp

LINEAR = -1.0  # in place of γ
TINY = 64  # points


class Source(NamedTuple):
    """The Gram matrix K of all the points or, if that is empty, their features X."""

    K: Array
    X: Array
    gamma: float  # of the Gaussian kernel
    diagonal: Array


class LazyGram(NamedTuple):
    """Among some of a source's points. Row i is values[slot[i]], unless that slot is −1."""

    values: Array
    slot: Array  # its last entry counts the rows made
    diagonal: Array  # with any ridge
    source: Source
    points: Array
    features: Array  # a column for each point, padded to a multiple of four rows


def ready_made(K: Array) -> LazyGram:
    nothing = np.zeros((0, 0))
    source = Source(nothing, nothing, LINEAR, np.zeros(0))
    return LazyGram(K, np.arange(len(K) + 1), K.diagonal().copy(), source, np.arange(0), nothing)


@compiled
def gram_among(source: Source, points: Array, ridge: Array, room: Array) -> LazyGram:
    """Its rows will be written to `room`."""
    count, X = len(points), source.X
    features, diagonal = np.zeros((-(-X.shape[1] // 4) * 4, count)), np.empty(count)
    slot = np.full(count + 1, -1)
    slot[count] = 0
    for t in range(count):
        diagonal[t] = source.diagonal[points[t]] + ridge[t]
        for k in range(X.shape[1]):
            features[k, t] = X[points[t], k]
    values = room[: count * count].reshape(count, count)
    if len(source.K) and count <= TINY:  # a call for each row would cost more than the row
        for i in range(count):
            for t in range(count):
                values[i, t] = source.K[np.uint64(points[i]), np.uint64(points[t])]
            slot[i], values[i, i] = i, diagonal[i]
    return LazyGram(values, slot, diagonal, source, points, features)


@compiled
def make_row(gram: LazyGram, i: int) -> None:
    slot, points, features, gamma = gram.slot, gram.points, gram.features, gram.source.gamma
    slot[i] = slot[-1]
    slot[-1] += 1
    row = gram.values[slot[i]]
    if len(gram.source.K):
        K, own = gram.source.K, np.uint64(points[i])
        for t in range(len(row)):
            row[t] = K[own, np.uint64(points[t])]
    else:
        for t in range(len(row)):
            row[t] = 0.0
        for k in range(0, len(features), 4):  # to load and store the row less often
            a, b, c, d = features[k], features[k + 1], features[k + 2], features[k + 3]
            p, q, r, s = a[i], b[i], c[i], d[i]
            if gamma == LINEAR:
                for t in range(len(row)):
                    row[t] += p * a[t] + q * b[t] + r * c[t] + s * d[t]
            else:
                for t in range(len(row)):
                    row[t] += (p - a[t]) ** 2 + (q - b[t]) ** 2 + (r - c[t]) ** 2 + (s - d[t]) ** 2
        if gamma != LINEAR:
            for t in range(len(row)):
                row[t] = exp(-gamma * row[t])
    row[i] = gram.diagonal[i]


@compiled
def times(gram: LazyGram, w: Array) -> Array:
    """K @ w, from the rows at which w is not 0."""
    total, values, slot = np.zeros(len(w)), gram.values, gram.slot
    for i in range(len(w)):
        if w[i]:
            if slot[i] < 0:
                make_row(gram, i)
            own, coefficient = slot[i], w[i]
            for t in range(len(w)):
                total[t] += coefficient * values[own, t]
    return total


@compiled
def room_for(starts: Array) -> Array:
    """Enough for the Gram matrix of the largest stretch from one start to the next."""
    largest = 0
    for k in range(len(starts) - 1):
        largest = max(largest, starts[k + 1] - starts[k])
    return np.empty(largest * largest)


@compiled
def times_of_each(source: Source, points: Array, starts: Array, w: Array) -> Array:
    """K @ w within each stretch of the points."""
    scores, room = np.zeros(len(w)), room_for(starts)
    for k in range(len(starts) - 1):
        first, last = starts[k], starts[k + 1]
        no_ridge = scores[first:last]
        own = times(gram_among(source, points[first:last], no_ridge, room), w[first:last])
        for t in range(len(own)):
            scores[first + t] = own[t]
    return scores
