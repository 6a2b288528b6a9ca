"""Named quantities, and the scalar coefficients that are made of them."""

from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Literal

import cvxpy as cp

from svmqp.arrays import Matrix
from svmqp.duality.expressions.dimensions import Dimension, Shape, symbolic

if TYPE_CHECKING:
    from svmqp.duality.expressions.forms import Form

_serials = count()


@dataclass(eq=False)
class Symbol:
    """Symbols are equal only to themselves, so two that share a name are never confused."""

    kind: Literal["constant", "length", "primal", "dual", "set", "function"]
    shape: Shape
    wanted: tuple[str, ...]  # names that would suit it, the best first
    value: Matrix | cp.Expression = None  # a constant's numbers, or a primal symbol's Variable
    definition: "Form | None" = None  # what a constant abbreviates
    meaning: str = ""  # words for a constant that the user did not name
    is_labels: bool = False  # every entry is ±1
    is_points: bool = False  # its rows are points at which a function is evaluated
    is_nonzero: bool = False  # every entry is
    sign: int = 0  # +1 if no entry is negative, −1 if none is positive
    is_symmetric: bool = False
    is_given: bool = False  # the user chose its name
    is_number: bool = False  # the user gave it as a plain number
    gram_of: "tuple[Symbol, Symbol] | None" = None  # the points whose inner products it holds
    owner: "tuple[Symbol, int] | None" = None  # of a length: an array, and the axis that has it
    name: str = ""
    # Of what is made of it: diag(y), a matrix's row, and that row's feature map and kernel.
    names: dict[Literal["diagonal", "row", "map", "kernel"], str] = field(default_factory=dict)
    serial: int = field(default_factory=lambda: next(_serials))

    def __post_init__(self) -> None:
        self.shape = symbolic(self.shape)


def length_of(axis: int) -> Symbol:
    """The symbol for an axis's length, such as n. Axes that were paired share it."""
    root = (axis if isinstance(axis, Dimension) else Dimension(axis)).root
    if "symbol" not in vars(root):
        vars(root)["symbol"] = Symbol("length", (), (), root, is_nonzero=True, sign=1)
    return vars(root)["symbol"]


@dataclass(frozen=True)
class Coefficient:
    """A number times whole powers of scalar constants."""

    number: float = 1.0
    powers: tuple[tuple[Symbol, int], ...] = ()

    def __mul__(self, other: "Coefficient | float") -> "Coefficient":
        if not isinstance(other, Coefficient):
            return Coefficient(self.number * other, self.powers)
        powers = dict(self.powers)
        for symbol, power in other.powers:
            powers[symbol] = powers.get(symbol, 0) + power
        kept = sorted((item for item in powers.items() if item[1]), key=lambda item: item[0].serial)
        return Coefficient(self.number * other.number, tuple(kept))

    def __truediv__(self, other: "Coefficient") -> "Coefficient":
        return Coefficient(self.number / other.number, (self * other.inverse).powers)

    def __abs__(self) -> "Coefficient":
        return Coefficient(abs(self.number), self.powers)

    @property
    def inverse(self) -> "Coefficient":
        return Coefficient(
            1 / self.number, tuple((symbol, -power) for symbol, power in self.powers)
        )

    @property
    def is_nonzero(self) -> bool:
        return all(symbol.is_nonzero for symbol, _ in self.powers)

    @property
    def sign(self) -> int:
        """+1 or −1, or 0 if it depends on a Parameter."""
        sign = 1 if self.number > 0 else -1
        for symbol, power in self.powers:
            sign *= symbol.sign if power % 2 else 1
        return sign
