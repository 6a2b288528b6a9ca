"""What is left of a quadratic program once its slacks are gone: rows in w and in a few offsets."""

from itertools import filterfalse

import numpy as np

from svmqp import limits
from svmqp.arrays import Array
from svmqp.duality.linear_maps import LinearMap
from svmqp.reduction.affine import Affine, KernelValues, Unknown
from svmqp.reduction.elimination import Elimination
from svmqp.reduction.epigraph import Block, Epigraph, Unreducible
from svmqp.reduction.rows import Columns

MAX_OFFSETS = 100
FEW = 100  # entries; a squared variable with no more is part of w, which is always right
ADDED_SHARE = 0.1  # of the longest block: a shorter one is taken for a constraint on the whole
MANY_BLOCKS = 8  # of like size, as from a loop over the rows, which are joined into one


class Remainder:
    """Its rows are the `usual` blocks, a few `added` ones, and the objective's `linear` term."""

    def __init__(self, form: Epigraph) -> None:
        self.form, self.elimination = form, Elimination(form)
        self.ridges = {u: form.curvature[u] for u in form.unknowns if self._absorb(u)}
        self.columns = self._columns()
        self.fixed: dict[Block, Array] = {}  # the multipliers of rows without variables
        self.added, self.usual = self._parted(self._inequalities())
        weights = (pair for pair in self.elimination.weights.items() if pair[0] not in self.ridges)
        maps = {source: LinearMap.of(-own[None]) for source, own in weights if own.any()}
        self.linear = Block(Affine(1, np.zeros(()), maps), cap=np.full(1, 2.0))  # its λ will be 1

        count, columns = sum(block.affine.size for block in self.usual), self.columns
        has_w = columns.kernels or any(own.any() for own in columns.curvature.values())
        most = min(MAX_OFFSETS, limits.DENSE_ENTRIES // count)
        if not has_w or not all(columns.kernels.values()) or columns.offset_count > most:
            raise Unreducible

    def _absorb(self, u: Unknown) -> bool:
        """Whether this is a squared slack, which only adds a ridge to the rows that it is in.

        It may be in two, as on both sides of a tube, if they are not expected to bind together. Its
        own constraint u ≥ 0 is dropped if every other row pushes it up.
        """
        if u.size <= FEW or not np.all(self.form.curvature.get(u, 0)) or u in self.form.imaged:
            return False
        blocks = [*self.elimination.uses[u]]
        signs = {b for b in blocks if len(b.affine.maps) == 1 and not b.affine.constant.any()}
        triples = [block.affine.maps[u].triples for block in blocks if block not in signs]
        if not triples or any(np.bincount(rows).max() > 1 for rows, _, _ in triples):
            return False
        has_equation = any(block.is_equality for block in blocks)
        is_pushed_up = all(block.affine.maps[u].factors.min() >= 0 for block in blocks)
        if signs and (has_equation or not is_pushed_up or u in self.elimination.weights):
            return False
        uses = np.bincount(np.concatenate([columns for _, columns, _ in triples])).max()
        if uses > (1 if has_equation else 2):
            return False
        self.elimination.drop([*signs])
        return True

    def _columns(self) -> Columns:
        form, gone = self.form, {step.unknown for step in self.elimination.steps} | {*self.ridges}
        kept = (u for u in form.unknowns if u not in gone)
        kernels = (source for source in form.sources if isinstance(source, KernelValues))
        return Columns(
            {u: form.curvature.get(u, np.zeros(u.size)) for u in kept},
            {source: float(form.curvature.get(source, [0])[0]) for source in kernels},
        )

    def _inequalities(self) -> list[Block]:
        """Without the rows that cost nothing, and with two rows for each equation."""
        derived, found = self.elimination.derived, []
        for block in self.elimination.blocks:
            if block.cap is not None and not block.cap.all():
                live = np.flatnonzero(block.cap)
                block = derived(
                    (block, LinearMap.picking(live, len(block.cap))), cap=block.cap[live]
                )
            if block.affine.size and block.affine.maps:
                found += [block, derived((block, -1.0))] if block.is_equality else [block]
            elif block.cap is not None:
                self.fixed[block] = np.where(block.affine.constants < 0, block.cap, 0)
        if not found:
            raise Unreducible
        return found

    def _parted(self, blocks: list[Block]) -> tuple[list[Block], list[Block]]:
        at_points = [b for b in blocks if not all(isinstance(s, Unknown) for s in b.affine.maps)]
        least = ADDED_SHARE * max(block.affine.size for block in at_points or blocks)
        usual = [block for block in at_points or blocks if block.affine.size >= least]
        added = [*filterfalse(set(usual).__contains__, blocks)]
        return added, [self.elimination.stack(usual)] if len(usual) > MANY_BLOCKS else usual

    def parts(self, has_linear_row: bool) -> list[Block]:
        """One block of all the added rows, after the linear term, and then the usual blocks."""
        added = [self.linear] * has_linear_row + self.added
        first = self.elimination.stack(added) if added else Block(Affine(0, np.zeros(0), {}))
        return [first, *self.usual]

    def constants(self, part: Block) -> Array:
        """A squared slack is (its factor × λ − its weight)/curvature. This takes in the weight."""
        constants, weights = part.affine.constants, self.elimination.weights
        for u in self.ridges.keys() & part.affine.maps.keys() & weights.keys():
            constants = constants - part.affine.maps[u](weights[u] / self.ridges[u])
        return constants

    def ridge(self, part: Block) -> Array:
        """And this is what each row's own λ adds to its slack."""
        maps = ((J, self.ridges[u]) for u, J in part.affine.maps.items() if u in self.ridges)
        return sum(((J * J.factors)(1 / own) for J, own in maps), np.zeros(part.affine.size))
