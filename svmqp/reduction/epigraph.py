"""A formulation in epigraph form: a variable above each maximum, and affine constraints.

    minimise  Σ weights·source + ½ Σ curvature·source²   subject to  each block ≥ 0, or = 0

Under a kernel, a function's curvature multiplies ‖w‖². If no term is curved but squares in the
objective, this is a quadratic program, and its certificate needs no derived dual.
"""

from dataclasses import dataclass, field
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.duality import trees
from svmqp.duality.cones import Cone
from svmqp.duality.constraints import all_constraints, has_matrix_cones, sides
from svmqp.duality.linear_maps import LinearMap
from svmqp.duality.quadratics import with_squares
from svmqp.functions import Norm
from svmqp.reduction.affine import Affine, Curved, Image, Source, Unknown, Values
from svmqp.reduction.reader import Reader, owners, pieces_of


class Unreducible(Exception):
    """The problem does not have the form that an engine needs."""


@dataclass(eq=False)
class Block:
    """affine ≥ 0, or = 0. With a cap on its multiplier, a shortfall is allowed at that price."""

    affine: Affine
    is_equality: bool = False
    cap: Array | None = None
    origins: list[tuple["Block", LinearMap]] = field(default_factory=list)  # of which it is a sum

    @property
    def caps(self) -> Array:
        return np.broadcast_to(np.inf, self.affine.size) if self.cap is None else self.cap


@dataclass(frozen=True, eq=False)
class Candidate:
    """Numbers for both sides of an epigraph form, right or wrong."""

    values: Values
    multipliers: dict[Block, Array]
    coefficients: dict[Source, Array]  # of each point in w


@dataclass(frozen=True, eq=False)
class Stated:
    """One of the user's constraints, as the blocks of its pieces."""

    constraint: cp.Constraint
    shape: tuple[int, ...]
    blocks: dict[Block, LinearMap]  # each with the entries that it belongs to

    def multiplier(self, multipliers: dict[Block, Array]) -> Array:
        first, *others = (own.adjoint(multipliers[block]) for block, own in self.blocks.items())
        return np.reshape(sum(others, first), self.shape, order="F")


class Epigraph:
    def __init__(self, problem: cp.Problem, reader: Reader) -> None:
        self.problem, self.reader = problem, reader
        self.has_matrix_cones = has_matrix_cones(problem)  # which no block can hold
        self.curvature: dict[Source, Array] = {}
        self.weights: dict[Source, Array] = {}
        self.auxiliary: dict[Unknown, list[Block]] = {}
        constraints = zip(reader.labels.multipliers, all_constraints(problem))
        self.stated = {name: self._stated(constraint) for name, constraint in constraints}
        objective = reader(with_squares(problem.objective.expr))
        self.constant = float(objective.constants[0])
        self.completion = 0.0  # the constants of squares that were multiplied out
        self.add_weights(objective, np.ones(1))
        for source in [*self.weights]:
            if isinstance(source, Curved) and source.root is not None:
                self._add_squares(source.root, self.weights.pop(source))
        self.sources = self._tied()

    @property
    def blocks(self) -> list[Block]:
        groups = [*(stated.blocks for stated in self.stated.values()), *self.auxiliary.values()]
        return [block for group in groups for block in group]

    @property
    def is_quadratic(self) -> bool:
        return not (self.has_matrix_cones or any(isinstance(s, Curved) for s in self.sources))

    @property
    def unknowns(self) -> list[Unknown]:
        return [source for source in self.sources if isinstance(source, Unknown)]

    @cached_property
    def imaged(self) -> set[Unknown]:
        """Those that a matrix of data multiplies."""
        return {source.unknown for source in self.sources if isinstance(source, Image)}

    def candidate(
        self, values: Values, multipliers: dict[Block, Array], coefficients: dict[Source, Array]
    ) -> Candidate:
        """A block that has no multiplier gets 0."""
        every = {b: multipliers.get(b, np.zeros(b.affine.size)) for b in self.blocks}
        return Candidate(values, every, coefficients)

    def add_weights(self, affine: Affine, weights: Array) -> None:
        for source, J in affine.maps.items():
            add_to(self.weights, source, J.adjoint(weights))

    def shares(self, source: Source, multipliers: dict[Block, Array]) -> Array:
        """What each point's coefficient gets from the rows that hold no other point."""
        total = np.zeros(source.size)
        for block, multiplier in multipliers.items():
            if (J := block.affine.maps.get(source)) is not None:
                is_single = J.rows is None or np.bincount(J.rows, minlength=J.shape[0]) == 1
                total += J.adjoint(multiplier * is_single)
        return total

    def _stated(self, constraint: cp.Constraint) -> Stated:
        left, right, cone = sides(constraint)
        difference = with_squares(left - right) if constraint.size else cp.Constant(np.zeros(0))
        excess = self.reader(difference)
        self.reader.note(excess, -(cone is not Cone.ZERO))
        blocks = {Block(u * -1.0, cone is Cone.ZERO): own for u, own in pieces_of(excess)}
        return Stated(constraint, difference.shape, blocks)

    def _add_squares(self, root: Affine, weights: Array) -> None:
        """Σ weightsᵢ·rootᵢ². A variable's own square is its curvature, and any other gets one."""
        (source, J), *others = root.maps.items() or [(None, None)]
        if source is None or J is None:
            self.completion += float(weights @ root.constants**2)
            return
        if not others and J.rows is None:
            own = (J * J.factors).adjoint(weights)
            if isinstance(source, Unknown) and not source.pieces:
                add_to(self.curvature, source, 2 * own)
                if root.constant.any():
                    self.add_weights(root, 2 * weights * root.constants)
                    self.completion += float(weights @ root.constants**2)
                return
            if (
                isinstance(source, Curved)
                and not root.constant.any()
                and self._is_norm(source, own)
            ):
                return
        t = Unknown(root.size, "square")
        self.curvature[t] = 2 * weights
        if any(isinstance(s, Curved) or getattr(s, "pieces", None) for s in root.maps):
            t.pieces = pieces_of(root)
        else:
            t.definition = root

    def _is_norm(self, source: Curved, weights: Array) -> bool:
        """If the source is a Euclidean norm, add its square."""
        node = source.node
        if isinstance(node, Norm):
            scores = self.reader.scores_of(node.function)
            owner = scores.unknown if isinstance(scores, Image) else scores
            add_to(
                self.curvature,
                owner,
                np.full(owner.size if owner is not scores else 1, 2 * weights),
            )
        elif "Pnorm" in trees.kinds(node) and node.p == 2 and node.args[0].is_affine():
            self._add_squares(self.reader(node.args[0]), owners(node)(weights))
        else:
            return False
        return True

    def _tied(self) -> dict[Source, None]:
        """Tie each variable that is still in use to the term that it stands for, and list them."""
        waiting = [*self.curvature, *self.weights, *(s for b in self.blocks for s in b.affine.maps)]
        found: dict[Source, None] = {}
        for source in waiting:
            if source in found:
                continue
            found[source] = None
            if isinstance(source, Image):
                waiting.append(source.unknown)
            elif isinstance(source, Unknown) and source.definition:
                self.auxiliary[source] = [Block(Affine.of(source) - source.definition, True)]
                waiting += source.definition.maps
            elif isinstance(source, Unknown) and source.pieces:
                above = [Block(Affine.of(source, own) - piece) for piece, own in source.pieces]
                self.auxiliary[source] = above
                waiting += [inner for piece, _ in source.pieces for inner in piece.maps]
        return found


def add_to(totals: dict, key: object, values: Array) -> None:
    totals[key] = totals[key] + values if key in totals else values
