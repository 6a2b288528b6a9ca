"""Affine expressions in numbers: a constant, plus a linear map of each source."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, Matrix
from svmqp.duality.linear_maps import LinearMap, joined
from svmqp.functions import Basis


@dataclass(eq=False)
class Source:
    """A vector that expressions are linear in."""

    size: int


@dataclass(eq=False)
class Unknown(Source):
    """A user's variable or, without one, a variable that stands for a nonlinear term."""

    name: str
    variable: cp.Variable | None = None
    pieces: list["Piece"] = field(default_factory=list)  # of which it is the maximum
    definition: "Affine | None" = None  # which it equals


@dataclass(eq=False)
class Image(Source):
    """X @ w, which is not multiplied out, so that X is never copied."""

    matrix: Matrix
    unknown: Unknown


@dataclass(eq=False)
class KernelValues(Source):
    """w·φ(x) at all of a function's points, under a kernel without explicit features."""

    basis: Basis


@dataclass(eq=False)
class Curved(Source):
    """A term that is not piecewise linear."""

    node: cp.Expression
    root: "Affine | None" = None  # of which it is the square


class Values(dict[Source, Array]):
    """Each source's value. An image's follows from its unknown's."""

    def __missing__(self, source: Source) -> Array:
        assert isinstance(source, Image)
        return self.setdefault(source, source.matrix @ self[source.unknown])


@dataclass(frozen=True, eq=False)
class Affine:
    size: int
    constant: Array  # one number, or one for each entry
    maps: dict[Source, LinearMap]

    @classmethod
    def of(cls, source: Source, J: LinearMap | None = None) -> "Affine":
        J = J or LinearMap.scaling(source.size)
        return cls(J.shape[0], np.zeros(()), {source: J})

    @classmethod
    def sum(cls, terms: Sequence["Affine"]) -> "Affine":
        constants = [term.constant for term in terms if term.constant.ndim or term.constant]
        constant = np.asarray(sum(constants[1:], constants[0]) if constants else 0.0)
        maps: dict[Source, LinearMap] = {}
        for source, J in (item for term in terms for item in term.maps.items()):
            maps[source] = maps[source] + J if source in maps else J
        return cls(terms[0].size, constant, _without_zeros(maps.items()))

    @classmethod
    def stack(cls, terms: Sequence["Affine"]) -> "Affine":
        if len(terms) == 1:
            return terms[0]
        *starts, size = accumulate((term.size for term in terms), initial=0)
        parts = defaultdict[Source, list[tuple[LinearMap, int]]](list)
        for term, start in zip(terms, starts):
            for source, J in term.maps.items():
                parts[source].append((J, start))
        maps = {source: joined((size, source.size), own) for source, own in parts.items()}
        return cls(size, np.concatenate([term.constants for term in terms]), maps)

    @property
    def constants(self) -> Array:
        return np.broadcast_to(self.constant, self.size)

    def mapped(self, J: LinearMap) -> "Affine":
        if J.is_identity:
            return self
        constant = self.constant
        if J.rows is None and not constant.ndim:
            constant = np.asarray(J.factors * constant) if constant else constant
        elif constant.any():
            constant = J(self.constants)
        else:
            constant = np.zeros(())
        maps = ((source, J @ inner) for source, inner in self.maps.items())
        return Affine(J.shape[0], constant, _without_zeros(maps))

    def at_rows(self, rows: Array) -> "Affine":
        """`rows` are in rising order."""
        return self if len(rows) == self.size else self.mapped(LinearMap.picking(rows, self.size))

    def __mul__(self, factors: Array | float) -> "Affine":
        return self.mapped(LinearMap.scaling(self.size, factors))

    def __add__(self, other: "Affine") -> "Affine":
        return Affine.sum([self, other])

    def __sub__(self, other: "Affine") -> "Affine":
        return self + other * -1.0

    def without(self, source: Source) -> "Affine":
        return Affine(
            self.size, self.constant, {s: J for s, J in self.maps.items() if s is not source}
        )

    def at(self, values: Values) -> Array:
        total = self.constants.copy()
        for source, J in self.maps.items():
            total += J(values[source])
        return total

    def size_at(self, values: Values) -> Array:
        """The sum of the magnitudes of each entry's terms."""
        terms = (abs(J)(np.abs(values[source])) for source, J in self.maps.items())
        return sum(terms, np.abs(self.constants))


Piece = tuple[Affine, LinearMap]  # with the map that says which entry each of its own belongs to


def _without_zeros(maps: Iterable[tuple[Source, LinearMap]]) -> dict[Source, LinearMap]:
    return {source: J for source, J in maps if J.factors.flat[:1].any() or J.factors.any()}
