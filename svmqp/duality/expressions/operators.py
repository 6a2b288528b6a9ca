"""The linear maps that affine expressions are chains of. Each knows its adjoint."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import TypeAlias

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Matrix, dense
from svmqp.duality.expressions.dimensions import Shape
from svmqp.duality.expressions.symbols import Symbol

Operand: TypeAlias = "Matrix | cp.Expression"
Lookup = Callable[[Symbol], Operand]


@dataclass(frozen=True)
class Operator:
    source: Shape
    target: Shape

    def adjoint(self) -> "Operator":
        return replace(self, source=self.target, target=self.source)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        """The image of u, by the functions of `xp`, which is NumPy or CVXPY."""
        raise NotImplementedError


@dataclass(frozen=True)
class Product(Operator):
    """A @ u or, if not `on_left`, u @ A. A vector A acts as a column."""

    matrix: Symbol
    transposed: bool = False
    on_left: bool = True

    def adjoint(self) -> Operator:
        return Product(self.target, self.source, self.matrix, not self.transposed, self.on_left)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        A = value_of(self.matrix)
        A = A[:, None] if A.ndim == 1 else A
        A = A.T if self.transposed else A
        return A @ u if self.on_left else u @ A


@dataclass(frozen=True)
class Scale(Operator):
    """Entry by entry, times a power of `factor`."""

    factor: Symbol
    power: int = 1

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        factor = dense(value_of(self.factor))
        factor = factor if abs(self.power) == 1 else factor ** abs(self.power)
        return xp.multiply(factor, u) if self.power > 0 else u / factor


@dataclass(frozen=True)
class Sum(Operator):
    axis: int | None = None

    def adjoint(self) -> Operator:
        return Spread(self.target, self.source, self.axis)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return xp.sum(u, axis=self.axis)


@dataclass(frozen=True)
class Spread(Operator):
    """Repeat a scalar everywhere, or a vector along an axis."""

    axis: int | None = None

    def adjoint(self) -> Operator:
        return Sum(self.target, self.source, self.axis)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        if self.axis is None:
            return u * np.ones(self.target)
        ones = np.ones(self.target[self.axis])
        return xp.outer(u, ones) if self.axis else xp.outer(ones, u)


@dataclass(frozen=True)
class Pick(Operator):
    """Some entries of a vector, each at most once."""

    entries: tuple[int, ...]

    def adjoint(self) -> Operator:
        return Place(self.target, self.source, self.entries)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return u[list(self.entries)]


@dataclass(frozen=True)
class Place(Operator):
    """Put a vector at some entries of a longer one, with zeros elsewhere."""

    entries: tuple[int, ...]

    def adjoint(self) -> Operator:
        return Pick(self.target, self.source, self.entries)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return sparse.eye_array(self.target[0], format="csc")[:, list(self.entries)] @ u


@dataclass(frozen=True)
class Transpose(Operator):
    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return u.T


@dataclass(frozen=True)
class Reshape(Operator):
    """In column-major order."""

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return xp.reshape(u, tuple(map(int, self.target)), order="F")


@dataclass(frozen=True)
class Diagonal(Operator):
    """Of a square matrix, as a vector."""

    def adjoint(self) -> Operator:
        return AsDiagonal(self.target, self.source)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return xp.reshape(xp.diag(u), (int(self.target[0]),), order="F")


@dataclass(frozen=True)
class AsDiagonal(Operator):
    def adjoint(self) -> Operator:
        return Diagonal(self.target, self.source)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return xp.diag(u)


@dataclass(frozen=True)
class Symmetrised(Operator):
    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        return (u + u.T) / 2


@dataclass(frozen=True)
class RowForms(Operator):
    """aᵢᵀUaᵢ for each row of a matrix."""

    matrix: Symbol

    def adjoint(self) -> Operator:
        return Outers(self.target, self.source, self.matrix)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        A = dense(value_of(self.matrix))
        return xp.sum(xp.multiply(A @ u, A), axis=1)


@dataclass(frozen=True)
class Outers(Operator):
    """Σ uᵢaᵢaᵢᵀ over the rows of a matrix."""

    matrix: Symbol

    def adjoint(self) -> Operator:
        return RowForms(self.target, self.source, self.matrix)

    def apply(self, u: Operand, xp: ModuleType, value_of: Lookup) -> Operand:
        A = dense(value_of(self.matrix))
        return A.T @ xp.multiply(xp.outer(u, np.ones(A.shape[1])), A)


Chain = tuple[Operator, ...]  # outermost first


def simplified(outer: Operator, chain: Chain) -> Chain | None:
    """outer ∘ chain, with neighbours merged where they can be, or None if that is the zero map."""
    if isinstance(outer, Reshape | Sum | Spread) and outer.source == outer.target:
        return chain
    if isinstance(outer, Pick | Place) and outer.source == outer.target:
        return chain if list(outer.entries) == sorted(outer.entries) else (outer, *chain)
    if isinstance(outer, Scale) and outer.factor.is_labels:  # their square is 1
        outer = replace(outer, power=outer.power % 2)
    if isinstance(outer, Scale) and not outer.power:
        return chain
    source = chain[0].source if chain else ()
    match outer, chain:
        case Reshape(), (Reshape(), *rest):
            return simplified(Reshape(source, outer.target), tuple(rest))
        case Transpose(), (Transpose(), *rest):
            return tuple(rest)
        case Scale(factor=a, power=p), (Scale(factor=b, power=q), *rest) if a is b:
            return simplified(Scale(source, source, a, p + q), tuple(rest))
        case Sum(axis=None), (Sum() | Reshape() | Transpose() | Place(), *rest):
            return simplified(Sum(source, ()), tuple(rest))
        case (Spread() | Reshape() | Transpose() | Pick() | Diagonal(), (Spread(axis=None), *rest)):
            return simplified(Spread((), outer.target), tuple(rest))
        case Sum(axis=int(a)), (Spread(axis=int(b)), *rest) if a != b:
            return (Spread((), outer.target), *(simplified(Sum(source, ()), tuple(rest)) or ()))
        case Sum(axis=int(a)), (Scale(factor=A, power=1), Spread(axis=int(b)) as inner, *rest) if (
            a != b
        ):
            return (Product(inner.source, outer.target, A, a == 0), *rest)
        case Sum(axis=1), (Scale(factor=A, power=1), Product(on_left=True) as inner, *rest) if (
            A is inner.matrix and not inner.transposed
        ):
            return (RowForms(inner.source, outer.target, A), *rest)
        case Diagonal(), (AsDiagonal(), *rest):
            return tuple(rest)
        case Pick(entries=chosen), (Pick(entries=among), *rest):
            return simplified(
                Pick(source, outer.target, tuple(among[k] for k in chosen)), tuple(rest)
            )
        case Pick(entries=chosen), (Place(entries=filled), *rest):
            if not set(chosen) & set(filled):
                return None
            if chosen == filled:
                return tuple(rest)
            if set(filled) <= set(chosen):
                return (Place(source, outer.target, tuple(map(chosen.index, filled))), *rest)
            if set(chosen) <= set(filled):
                return (Pick(source, outer.target, tuple(map(filled.index, chosen))), *rest)
    return (outer, *chain)
