"""A convex formulation as a short part, which stays as it is, and many rows of hinges.

The rows make a box problem whose "w" is everything that they depend on: the short variables, and
the value of any curved term inside the margins, such as r‖w‖. Screening merges those rows, and
`problem` puts a merged set back beside the short part.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array, dense
from svmqp.box import MAX_GROUPS, Box, Coordinates, Hinge
from svmqp.duality import trees
from svmqp.duality.constraints import like
from svmqp.duality.labels import Labels
from svmqp.duality.linear_maps import LinearMap
from svmqp.functions import Basis, Function, in_coordinates, variables_in
from svmqp.reduction.affine import Affine, Curved, Image, Source, Unknown, Values
from svmqp.reduction.elimination import Elimination
from svmqp.reduction.epigraph import Block, Candidate, Epigraph, Unreducible
from svmqp.reduction.reader import Reader
from svmqp.reduction.rows import assembled, matrix_of


@dataclass(frozen=True)
class Merged:
    problem: cp.Problem
    margins: list[tuple[Array, str]]  # the variables of the merged box, and their multiplier's name


class Tall:
    def __init__(
        self, problem: cp.Problem, bases: dict[Function, Basis], labels: Labels, short: int
    ) -> None:
        """Anything with at most `short` entries belongs to the short part."""
        self.bases, self.short = bases, short
        self.reader = Reader(bases, labels, opened_from=short + 1)
        self.form = form = Epigraph(problem, self.reader)
        self.left = Elimination(form, [u for u in form.unknowns if u.size <= short])
        self.stated = {n: s for n, s in form.stated.items() if s.constraint.size <= short}
        self.left.drop([b for s in self.stated.values() for b in s.blocks if b in self.left.blocks])
        self.blocks = [*self.left.blocks]
        if form.curvature or form.has_matrix_cones or not 0 < len(self.blocks) <= MAX_GROUPS:
            raise Unreducible
        if any(block.is_equality or not block.affine.maps for block in self.blocks):
            raise Unreducible
        own = [v for v in variables_in(problem) if v.size <= short]
        # Stand-ins without attributes, whose constraints are among the stated ones.
        self.variables = {v.id: cp.Variable(v.shape, name=labels.of(v)) for v in own}
        self._signed = {v.id: like(v, self.variables[v.id]) for v in own}
        self.columns = self._sources([block.affine for block in self.blocks])
        self._column_terms = [self._term(source) for source in self.columns]
        weights = {s: LinearMap.of(own[None]) for s, own in self.left.weights.items()}
        constant = np.asarray(form.constant + self.left.constant)
        self.objective = self._expression(Affine(1, constant, weights))[0]
        self.constraints = [
            trees.relabelled(self._shortened(stated.constraint), name)
            for name, stated in self.stated.items()
        ]

    # The short part.

    def _sources(self, affines: list[Affine]) -> list[Source]:
        each = (s.unknown if isinstance(s, Image) else s for affine in affines for s in affine.maps)
        return [*dict.fromkeys(each)]

    def _term(self, source: Source) -> cp.Expression:
        if source.size <= self.short and isinstance(source, Curved):
            return cp.vec(self._shortened(source.node), "F")
        if isinstance(source, Unknown) and getattr(source.variable, "id", None) in self._signed:
            return cp.vec(self._signed[source.variable.id], "F")  # type: ignore[union-attr]
        raise Unreducible

    def _expression(self, affine: Affine) -> cp.Expression:
        terms = (
            matrix_of(affine, source) @ self._term(source) for source in self._sources([affine])
        )
        return sum(terms, cp.Constant(affine.constants))

    def _shortened(self, part: trees.Node) -> trees.Node:
        """With each short sum over the rows multiplied out, and with the stand-ins."""

        def summed(node: trees.Node) -> cp.Expression | None:
            if not isinstance(node, cp.Expression):
                return None
            if node.is_constant():
                return node
            is_sum = any(own.size > self.short and not own.is_constant() for own in node.args)
            if node.size > self.short or (is_sum and not node.is_affine()):
                raise Unreducible
            if is_sum:
                return cp.reshape(self._expression(self.reader(node)), node.shape, "F")
            return None

        def stand_in(node: trees.Node) -> cp.Expression | None:
            return self._signed.get(node.id) if isinstance(node, cp.Variable) else None

        return trees.rewritten(in_coordinates(trees.rewritten(part, summed), self.bases), stand_in)

    # The rows.

    @cached_property
    def box(self) -> Box:
        """Each block is a group, whose offset stays at 0. A hard row counts with a weight of 1."""
        signs = [self._signs(block.affine) for block in self.blocks]
        rows = [block.affine * sign for block, sign in zip(self.blocks, signs)]
        X = assembled([[matrix_of(affine, source) for source in self.columns] for affine in rows])
        caps = [np.ones(b.affine.size) if b.cap is None else b.cap for b in self.blocks]
        group = np.repeat(np.arange(len(rows), dtype=np.int8), [affine.size for affine in rows])
        target = -np.concatenate([affine.constants for affine in rows])
        space, totals = Coordinates(X, np.zeros(X.shape[1])), (0.0,) * len(rows)
        return Box(
            space, np.concatenate(signs), target, Hinge(np.concatenate(caps)), totals, None, group
        )

    def _signs(self, affine: Affine) -> Array:
        """Such as the labels, so that the two classes are merged apart."""
        maps = (
            J for source, J in affine.maps.items() if isinstance(source, Image) and J.rows is None
        )
        factors = next(maps, LinearMap.scaling(1)).factors
        return np.broadcast_to(np.where(factors < 0, -1.0, 1.0), affine.size)

    def _names(self, block: Block) -> Iterator[str]:
        """Of the user's constraints that a block was made from."""
        yield from (name for name, stated in self.form.stated.items() if block in stated.blocks)
        for origin, _ in block.origins:
            yield from self._names(origin)

    def problem(self, merged: Box) -> Merged:
        objective, constraints, margins = self.objective, [*self.constraints], []
        taken = set(self.stated)

        def unused(name: str) -> str:
            while name in taken:
                name += "_"
            taken.add(name)
            return name

        starts = np.cumsum([source.size for source in self.columns])[:-1]
        for g, block in enumerate(self.blocks):
            if not len(own := np.flatnonzero(merged.group == g)):
                continue
            sign, names = merged.sign[own], self._names(block)
            parts = np.split(dense(merged.coordinates.X[own]) * sign[:, None], starts, axis=1)
            margin = sum(A @ term for A, term in zip(parts, self._column_terms))
            need, name = sign * merged.target[own], unused(next(names, "alpha"))
            if block.cap is not None:
                xi = cp.Variable(len(own), name="xi" + "_star" * (g % 2))
                objective, need = objective + merged.cap[own] @ xi, need - xi
                constraints.append((xi >= 0).set_label(unused(next(names, "mu"))))
            constraints.append(trees.relabelled(margin >= need, name))
            margins.append((own, name))
        return Merged(cp.Problem(cp.Minimize(objective), constraints), margins)

    def with_columns(self) -> tuple[cp.Problem, cp.Variable]:
        """The short part alone, and a variable that equals the box problem's w or is beyond it."""
        w, tied = cp.Variable(self.box.coordinates.X.shape[1]), []
        starts = np.cumsum([0, *(source.size for source in self.columns)])
        for term, own in zip(self._column_terms, (w[a:b] for a, b in pairwise(starts))):
            if term.is_affine():
                tied.append(own == term)
            else:
                tied.append(own >= term if term.is_convex() else own <= term)
        return cp.Problem(cp.Minimize(self.objective), [*self.constraints, *tied]), w

    def coordinates(self, values: dict[int, Array]) -> Array:
        """The box problem's w, from the stand-ins' values by their ids."""
        return np.hstack([trees.value_at(term, values) for term in self._column_terms])

    def candidate(self, values: dict[int, Array], alpha: Array) -> Candidate:
        """Every variable, and the multipliers of the long constraints."""
        unknowns = self.reader.unknowns
        used = {key: v for key, v in self.variables.items() if key in unknowns}
        found = Values({unknowns[key]: values[v.id].ravel("F") for key, v in used.items()})
        for source in self._sources([rest for step in self.left.steps for rest in step.rests]):
            if isinstance(source, Curved):
                found[source] = trees.value_at(self._term(source), values)
        self.left.complete(found)
        own = np.split(alpha, np.cumsum([block.affine.size for block in self.blocks])[:-1])
        multipliers = self.left.all_multipliers(dict(zip(self.blocks, own)))
        return self.form.candidate(found, multipliers, {})
