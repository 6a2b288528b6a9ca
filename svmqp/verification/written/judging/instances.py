"""A written problem on one data set, as a program that a solver can take."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.judging.programs import Program
from svmqp.verification.written.judging.spaces import Space
from svmqp.verification.written.meaning.frames import Epigraph, Values, holds
from svmqp.verification.written.meaning.problems import Constraint
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node

MOST_UNKNOWNS = 150  # numbers in one small example, beyond which solving it is slow


class Solved(NamedTuple):
    """A feasible point. It is optimal if it has `multipliers`, one array for each constraint."""

    values: Values
    objective: float
    multipliers: list[Array] | None


class Instance:
    """Minimise an objective over the unknowns, with every other symbol at its given value."""

    def __init__(
        self,
        space: Space,
        unknowns: Sequence[str],
        given: Values,
        objective: Node,
        constraints: Sequence[Constraint],
    ) -> None:
        self.space, self.given = space, given
        self._shapes = {name: space.shape(name) for name in unknowns}
        self._size = sum(map(math.prod, self._shapes.values()))
        self._order = sorted(range(len(constraints)), key=lambda k: not constraints[k].is_equality)
        nodes = [objective, *(constraints[k].excess for k in self._order)]
        self._formulas = [space.setting.formula(node) for node in nodes]
        if self._formulas[0].axes:
            raise Unread("its objective is not a number")
        self._equalities = sum(constraint.is_equality for constraint in constraints)
        parts, start = self._at(np.zeros(self._size))
        if not 0 < len(start) <= MOST_UNKNOWNS:
            raise Unread("it has no unknowns, or too many for a small example")
        self._ends = np.cumsum([part.size for part in parts])
        self._forms = [part.shape for part in parts]
        self.program = Program(self._rows, len(start), int(self._ends[self._equalities]) - 1)

    def _unpacked(self, points: Array) -> Values:
        ends = np.cumsum([math.prod(shape) for shape in self._shapes.values()])
        pairs = zip(self._shapes.items(), np.split(points, ends))
        return self.given | {name: part.reshape(*shape, -1) for (name, shape), part in pairs}

    def _packed(self, values: Values) -> Array:
        return np.concatenate([values[name].ravel() for name in self._shapes])

    def _parts(self, points: Array, epigraph: Epigraph) -> list[Array]:
        frame = self.space.frame(self._unpacked(points))._replace(epigraph=epigraph)
        parts = (formula(frame)[0] for formula in self._formulas)
        return [np.broadcast_to(part, (*part.shape[:-1], points.shape[1])) for part in parts]

    def _at(self, point: Array) -> tuple[list[Array], Array]:
        """The objective and the excesses at a point, and the point with each maximum's value."""
        epigraph = Epigraph(None)
        parts = self._parts(np.c_[point, point], epigraph)  # what has one column counts as data
        bounds = (bound[:, 0] for bound in epigraph.bounds)
        return [part[..., :1] for part in parts], np.concatenate([point, *bounds])

    def _rows(self, points: Array) -> Array:
        epigraph = Epigraph(points[self._size :])
        parts = self._parts(points[: self._size], epigraph)
        return np.vstack([part.reshape(-1, points.shape[1]) for part in parts] + epigraph.excesses)

    def solved(self, start: Values, moved: Sequence[int] = ()) -> Solved | None:
        """The constraints numbered in `moved` are shifted to pass through the starting point."""
        parts, point = self._at(self._packed(start))
        shifts = [part * (k in moved) for k, part in zip([None, *self._order], parts)]
        shift = np.concatenate([part.ravel() for part in shifts])
        answer = self.program.minimum(point, np.pad(shift, (0, self.program.height - len(shift))))
        if answer is None:
            return None
        parts, _ = self._at(answer.point[: self._size])
        # A variable above a maximum's pieces stands for it only where the maximum is convex.
        rows = self._rows(np.c_[answer.point, answer.point])[:, :1]
        signs = "=" * self._equalities + "≤" * len(self._order)
        if not all(holds(*triple).all() for triple in zip(parts[1:], signs, shifts[1:])):
            return None
        multipliers = None
        if answer.multipliers is not None and holds(parts[0], "=", rows[0]).all():
            pieces = np.split(answer.multipliers, self._ends[1:] - 1)
            found = {k: p.reshape(form) for k, p, form in zip(self._order, pieces, self._forms[1:])}
            multipliers = [found[k] for k in sorted(found)]
        values = self._unpacked(answer.point[: self._size, None])
        return Solved(values, parts[0].item(), multipliers)
