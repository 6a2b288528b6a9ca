"""Expressions that are evaluated together, entry against entry."""

from collections.abc import Sequence

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.meaning.frames import Axis, Entry, Frame, Shapes
from svmqp.verification.written.meaning.tensors import MOST_INDICES, ODD, Tensor, Typer
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import ZERO, Node


class Formula:
    """Sides of one shape, and conditions on their entries.

    The entries run over the free indices and then over the sides' own axes. A vector beside an
    index of its axis is read at that index, so that ∂L/∂ξ = C − αᵢ means what its writer meant.
    """

    def __init__(
        self, shapes: Shapes, sides: Sequence[Node], conditions: Sequence[Node] = ()
    ) -> None:
        typer = Typer(shapes)
        self.tensors = [typer.tensor(node) for node in (*sides, *conditions)]
        compared = [tensor for tensor, side in zip(self.tensors, sides) if side != ZERO]
        own = typer.entrywise(np.add, compared).axes if compared else ()
        self.indices, self.rank = typer.free, len(own)
        self.strain = typer.strain + ODD / 2 * bool(own and typer.free)
        if len(self.indices) + self.rank > MOST_INDICES:
            raise Unread("it has too many indices")

    def _grid(self) -> tuple[list[Axis], list[list[int]]]:
        """The axes of the entries, and which of them each tensor's own axes are."""
        grid, places = [axis.root for axis in self.indices.values()], []
        for tensor in self.tensors:
            own: list[int] = []
            for root in (axis.root for axis in tensor.axes):
                same = [at for at, axis in enumerate(grid) if axis is root and at not in own]
                own.append(same[0] if same else len(grid))
                grid += [root] * (not same)
            places.append(own)
        return grid, places

    @property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(self._grid()[0])

    def __call__(self, frame: Frame) -> list[Array]:
        grid, places = self._grid()

        def whole(tensor: Tensor, own: list[int]) -> Array:
            def term(inner: Frame, entry: Entry) -> Array:
                return tensor.at(
                    inner.binding([*self.indices], entry), tuple(entry[at] for at in own)
                )

            return frame.whole(grid, term)

        with np.errstate(all="ignore"):
            return list(np.broadcast_arrays(*map(whole, self.tensors, places)))
