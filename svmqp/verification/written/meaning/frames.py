"""The axes of the symbols, and the state of one evaluation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.reading.tokens import Unread

# Numbers this close are equal. Optima are exact to 1e-6, and a slip moves a formula by about 1.
TOLERANCE = 1e-4
Entry = tuple[Array, ...]
Values = dict[str, Array]


class Misfit(Unread):
    """A formula pairs two axes that the problem keeps apart."""


class Axis:
    """A dimension, such as the rows. Axes that a formula pairs become one."""

    def __init__(self) -> None:
        self.parent: Axis | None = None
        self.is_settled = False

    @property
    def root(self) -> "Axis":
        return self.parent.root if self.parent else self


@dataclass
class Shapes:
    """Each symbol's axes, and the axis whose length a letter such as n stands for."""

    axes: dict[str, tuple[Axis, ...]] = field(default_factory=dict)
    lengths: dict[str, Axis] = field(default_factory=dict)

    @classmethod
    def of_ranks(cls, ranks: Mapping[str, int]) -> "Shapes":
        return cls({name: tuple(Axis() for _ in range(rank)) for name, rank in ranks.items()})

    def pair(self, left: Sequence[Axis], right: Sequence[Axis]) -> None:
        if len(left) != len(right):
            raise Unread("it mixes a vector and a matrix")
        for pair in zip(left, right):
            loose, firm = sorted((axis.root for axis in pair), key=lambda axis: axis.is_settled)
            if loose is not firm:
                if loose.is_settled:
                    raise Misfit("its shapes do not fit")
                loose.parent = firm

    def of(self, name: str) -> tuple[Axis, ...]:
        return tuple(axis.root for axis in self.axes[name])

    def settle(self) -> None:
        """From now on, axes that differ are of different lengths."""
        for name in self.axes:
            for axis in self.of(name):
                axis.is_settled = True


class Epigraph:
    """Replaces each maximum by a variable that lies above its pieces, for a solver's sake."""

    def __init__(self, variables: Array | None) -> None:
        self.variables, self.used = variables, 0
        self.bounds: list[Array] = []
        self.excesses: list[Array] = []

    def above(self, pieces: Array) -> Array:
        start, self.used = self.used, self.used + pieces[0, ..., 0].size
        if self.variables is None:  # they are only being counted
            bound = pieces.max(axis=0)
        else:
            bound = self.variables[start : self.used].reshape(pieces.shape[1:])
        self.bounds.append(bound.reshape(-1, pieces.shape[-1]))
        self.excesses.append((pieces - bound).reshape(-1, pieces.shape[-1]))
        return bound


class Frame(NamedTuple):
    """`sizes` has each axis's length, and that of the rows under None."""

    values: Values
    sizes: Mapping[Axis | None, int]
    epigraph: Epigraph | None = None
    bound: Mapping[str, Array] = {}
    depth: int = 0
    nudge: tuple[str, Entry, float] | None = None

    def size(self, axis: Axis) -> int:
        return self.sizes.get(axis.root) or self.sizes[None]

    def binding(self, indices: Sequence[str], entry: Entry) -> "Frame":
        return self._replace(bound={**self.bound, **dict(zip(indices, entry))})

    def nudged(self, name: str, entry: Entry, step: float) -> "Frame":
        return self._replace(nudge=(name, entry, step))

    def look_up(self, name: str, entry: Entry) -> Array:
        value = self.values[name][entry]
        if self.nudge and self.nudge[0] == name:
            step = np.array(self.nudge[2])
            for own, target in zip(entry, self.nudge[1]):
                step = step * (own == target)
            return value + step[..., None]
        return value

    def whole(self, axes: Sequence[Axis], term: Callable[["Frame", Entry], Array]) -> Array:
        """Every entry of a term, along new axes in front."""
        sizes, depth = [self.size(axis) for axis in axes], self.depth + len(axes)
        if depth > 24:
            raise Unread("it is nested too deeply")
        entry = tuple(
            np.arange(n).reshape(-1, *[1] * (depth - at)) for at, n in enumerate(sizes, 1)
        )
        value = term(self._replace(depth=depth), entry)
        value = value.reshape((1,) * (depth + 1 - value.ndim) + value.shape)
        shape = (*sizes, *value.shape[len(sizes) :])
        return value if value.shape == shape else np.broadcast_to(value, shape)

    def over(
        self, axes: Sequence[Axis], term: Callable[["Frame", Entry], Array], operator: str = "Σ"
    ) -> Array:
        entries = self.whole(axes, term)
        entries = entries.reshape(-1, *entries.shape[len(axes) :])
        if operator == "Σ":
            return entries.sum(axis=0)
        return self.largest(list(entries)) if operator == "max" else -self.largest(list(-entries))

    def largest(self, pieces: Sequence[Array]) -> Array:
        stacked = np.stack(np.broadcast_arrays(*pieces))
        has_variables = stacked.shape[-1] > 1
        return (
            self.epigraph.above(stacked) if self.epigraph and has_variables else stacked.max(axis=0)
        )


def holds(left: Array | float, sign: str, right: Array | float) -> Array:
    left, right = np.asarray(left), np.asarray(right)
    with np.errstate(invalid="ignore"):
        excess = (left - right) / (TOLERANCE * (1 + np.abs(left) + np.abs(right)))
    if sign in "=≠":
        return (np.abs(excess) <= 1) == (sign == "=")
    return {"≤": excess <= 1, "≥": excess >= -1, "<": excess < -1, ">": excess > 1}[sign]
