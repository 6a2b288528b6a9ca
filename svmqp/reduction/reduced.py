"""A quadratic program as a box problem, or as a short sequence of them.

Each row that is left after eliminating the slacks reads a·w + e·u + k ≥ 0, where u holds the
offsets. Rows whose e are multiples of one another form a group, and are divided by that multiple.

Two things make a sequence. A hard constraint is a row with a very high cap, which is exact once the
cap exceeds its multiplier, so the cap is raised until it does. And if the groups' offsets are tied
to one another, they become coordinates of w, with a slight pull towards their last values. That is
the proximal point method.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmqp import limits
from svmqp.arrays import EPS, ROUNDING, Array, dense, spaced, stored
from svmqp.box import MAX_GROUPS, Answer, Box, Hinge, HuberisedHinge
from svmqp.duality.linear_maps import LinearMap
from svmqp.reduction.affine import Affine, Image, KernelValues, Source, Unknown, Values
from svmqp.reduction.elimination import Elimination
from svmqp.reduction.epigraph import Block, Candidate, Epigraph
from svmqp.reduction.rows import SAMPLE, Columns, Rows, matrix_of

MAX_OFFSETS = 100
FEW = 100  # entries; a squared variable with no more is part of w, which is always right
ADDED_SHARE = 0.1  # of the longest block: a shorter one is taken for a constraint on the whole
MANY_BLOCKS = 8  # of like size, as from a loop over the rows, which are joined into one
LOPSIDED = 1e3  # times the typical length: a row that dividing by a tiny e makes so long is no use
RAISE = 1e3  # of the hard constraints' cap, each time that it binds
MAX_RAISES = 4
# An offset's feature beside the others. A larger one needs fewer rounds, but slows SMO down.
GAINS = {"explicit": 1e3, "kernel": 5.0}
MAX_ROUNDS = 40
MAX_STALLS = 2
SLOW = 0.9


class Unreducible(Exception):
    """The engines do not take this problem."""


@dataclass(frozen=True, eq=False)
class Round:
    """One box problem of the sequence."""

    box: Box
    centre: Array  # of the coordinates, which is 0 but for offsets that have joined them
    raises: int = 0
    number: int = 0
    stride: float = np.inf  # the squared length of the centre's last move
    stalls: int = 0  # moves that were hardly shorter than the one before

    @property
    def is_hopeless(self) -> bool:
        return self.raises > MAX_RAISES or self.number >= MAX_ROUNDS or self.stalls > MAX_STALLS


class Reduced:
    def __init__(self, form: Epigraph) -> None:
        self.form, self.left = form, Elimination(form)
        self.ridges = self._ridges()
        gone = {step.unknown for step in self.left.steps} | self.ridges.keys()
        curvature = {
            u: form.curvature.get(u, np.zeros(u.size)) for u in form.unknowns if u not in gone
        }
        kernels = (source for source in form.sources if isinstance(source, KernelValues))
        self.true = Columns(curvature, {s: float(form.curvature.get(s, [0])[0]) for s in kernels})
        self._fixed: dict[Block, Array] = {}  # the multipliers of rows without variables
        self.added, self.usual = self._blocks()
        weights = {s: w for s, w in self.left.weights.items() if s not in self.ridges and w.any()}
        maps = {source: LinearMap.of(-own[None]) for source, own in weights.items()}
        self.linear = Block(Affine(1, np.zeros(()), maps), cap=np.full(1, 2.0))
        has_w = bool(self.true.kernels) or any(own.any() for own in curvature.values())
        entries = sum(part.affine.size for part in self.usual) * self.true.offset_count
        is_small = self.true.offset_count <= MAX_OFFSETS and entries <= limits.DENSE_ENTRIES
        if not (has_w and is_small and all(self.true.kernels.values())):
            raise Unreducible
        self._gain = 1.0  # of an offset's feature, if offsets join the coordinates
        self.first = self._grouped() or self._proximal()

    @classmethod
    def of(cls, form: Epigraph) -> "Reduced | None":
        try:
            with np.errstate(all="ignore"):
                return cls(form) if form.is_quadratic else None
        except Unreducible:
            return None

    # From the blocks to the rows.

    def _ridges(self) -> dict[Unknown, Array]:
        """Each squared slack, with its curvature. It adds to the diagonal of its own rows."""
        found, imaged = {}, {s.unknown for s in self.form.sources if isinstance(s, Image)}
        for u in self.form.unknowns:
            if u.size <= FEW or u in imaged or not np.all(self.form.curvature.get(u, 0)):
                continue
            blocks = [*self.left.uses[u]]
            signs = [b for b in blocks if len(b.affine.maps) == 1 and not b.affine.constant.any()]
            maps = [block.affine.maps[u] for block in blocks]
            triples = [J.triples for block, J in zip(blocks, maps) if block not in signs]
            if not triples or any(len(np.unique(rows)) < len(rows) for rows, _, _ in triples):
                continue
            is_exact = not any(b.is_equality for b in blocks) or len(triples) == 1
            is_pushed_up = all(J.factors.min() >= 0 for J in maps) and u not in self.left.weights
            is_free = not signs or (is_pushed_up and not any(b.is_equality for b in blocks))
            uses = np.bincount(np.concatenate([columns for _, columns, _ in triples])).max()
            if is_free and (uses == 1 or (uses == 2 and is_exact)):
                found[u] = self.form.curvature[u]
                self.left.drop(signs)
        return found

    def _blocks(self) -> tuple[list[Block], list[Block]]:
        """The few rows that are unlike the rest, and the rest. An equation is two inequalities."""
        left, blocks = self.left, []
        for block in left.blocks:
            if block.cap is not None and not block.cap.all():
                live = np.flatnonzero(block.cap)
                block = left.derived(
                    (block, LinearMap.picking(live, len(block.cap))), cap=block.cap[live]
                )
            if block.affine.size and block.affine.maps:
                blocks += [block, *([left.derived((block, -1.0))] if block.is_equality else [])]
            elif block.affine.size:
                self._settle_constant(block)
        if not blocks:
            raise Unreducible
        at_points = [b for b in blocks if not all(isinstance(s, Unknown) for s in b.affine.maps)]
        longest = max(block.affine.size for block in at_points or blocks)
        usual = dict.fromkeys(
            b for b in at_points or blocks if b.affine.size >= ADDED_SHARE * longest
        )
        added = [block for block in blocks if block not in usual]
        return added, [left.stack([*usual])] if len(usual) > MANY_BLOCKS else [*usual]

    def _arrange(self, has_linear_row: bool) -> None:
        """The objective's linear term comes first, as a row whose multiplier is held at 1."""
        added = [self.linear] * has_linear_row + self.added
        first = self.left.stack(added) if added else Block(Affine(0, np.zeros(0), {}))
        self.parts, self.has_linear_row = [first, *self.usual], has_linear_row

    def _settle_constant(self, block: Block) -> None:
        """A row without variables pays its cap if it falls short."""
        if block.cap is not None:
            self._fixed[block] = np.where(block.affine.constants < 0, block.cap, 0)

    @cached_property
    def _typical(self) -> float:
        """The length of a row that is one point."""
        sources = [s for s in self.usual[-1].affine.maps if self.true.squared_length(s)]
        sources = sources or [*self.true.kernels, *self.true.curvature]
        longest = max(
            sources,
            key=lambda s: (not isinstance(s, Unknown), self.true.squared_length(s) > 0, s.size),
        )
        return float(np.sqrt(self.true.squared_length(longest))) or 1.0

    @property
    def _is_offset(self) -> Array:
        """For each coordinate of the box problem's w, whether it is an offset that joined them."""
        pairs = zip(self.true.curvature.values(), self.columns.curvature.values())
        return np.concatenate([np.zeros(0, bool), *(true[own > 0] == 0 for true, own in pairs)])

    def _leading(self, affine: Affine) -> Array:
        """The factor of each row's one point, or 1."""
        single = [
            (s, J) for s, J in affine.maps.items() if J.rows is None and self.true.squared_length(s)
        ]
        factors = (
            min(single, key=lambda item: isinstance(item[0], Unknown))[1].factors if single else 1.0
        )
        return np.broadcast_to(np.where(factors == 0, 1.0, factors), affine.size)

    def _grouped(self) -> Round | None:
        """The first round with a group for each direction of e, if those are independent."""
        linear = self.linear.affine
        in_w = [*self.true.coordinates(linear), *(matrix_of(linear, s) for s in self.true.kernels)]
        self._arrange(any(stored(A).any() for A in in_w))
        costs = -self.true.offsets(linear)[0]
        offsets = [self.true.offsets(part.affine) for part in self.parts]
        offsets[0] = offsets[0] * (np.arange(len(offsets[0])) >= self.has_linear_row)[:, None]
        directions: list[Array] = []
        groups, divisors = [], []
        for part, E in zip(self.parts, offsets):
            divisor = (
                E[:, 0]
                if E.shape[1] == 1
                else E[np.arange(len(E)), (E != 0).argmax(axis=1)]
                if E.size
                else np.zeros(len(E))
            )
            group, waiting = np.full(len(E), -1, np.int8), divisor != 0
            while waiting.any():
                direction = E[waiting.argmax()] / divisor[waiting.argmax()]
                known = [np.allclose(direction, other, ROUNDING, 0) for other in directions]
                directions += [direction] * (not any(known))
                if len(directions) > min(len(direction), MAX_GROUPS - 1):
                    return None
                if len(direction) > 1:
                    is_member = waiting & np.isclose(
                        E, divisor[:, None] * direction, ROUNDING, 0
                    ).all(axis=1)
                else:
                    is_member = waiting
                group[is_member], waiting = [*known, True].index(True), waiting & ~is_member
            groups.append(group)
            divisors.append(
                divisor
                if divisor.all()
                else np.where(group < 0, self._leading(part.affine), divisor)
            )
        self.directions = np.reshape(directions, (len(directions), len(costs)))
        if directions and np.linalg.matrix_rank(self.directions) < len(directions):
            return None
        totals = np.linalg.lstsq(self.directions.T, costs)[0]
        return self._round(self.true, groups, divisors, totals)

    def _proximal(self) -> Round:
        self._arrange(bool(self.linear.affine.maps))
        divisors = [self._leading(part.affine) for part in self.parts]
        sizes = [
            np.abs(self.true.offsets(p.affine) / d[:, None]) for p, d in zip(self.parts, divisors)
        ]
        usual, added = (
            np.max([E.max(axis=0) for E in sizes[1:]], axis=0),
            sizes[0].max(axis=0, initial=0),
        )
        reach = np.where(usual > 0, usual, np.where(added > 0, added, 1))
        # With low caps, an offset needs a weaker pull if it is to travel as far as the targets.
        caps = np.concatenate([p.caps * np.abs(d) for p, d in zip(self.parts, divisors)])
        far = max(
            np.abs(p.affine.constants / d).max(initial=0) for p, d in zip(self.parts, divisors)
        )
        feature = max(self._typical, np.sqrt(far / (caps[caps < np.inf].sum() or np.inf)))
        self._gain = GAINS["kernel" if self.true.kernels else "explicit"] * feature / self._typical
        pulls = iter((reach / self._typical / self._gain) ** 2)
        curvature = {
            u: np.array([p or next(pulls) for p in own]) if not own.all() else own
            for u, own in self.true.curvature.items()
        }
        self.directions = np.zeros((0, 0))
        groups = [np.full(len(divisor), -1, np.int8) for divisor in divisors]
        found = self._round(replace(self.true, curvature=curvature), groups, divisors, np.zeros(0))
        assert found is not None
        return found

    def _round(
        self, columns: Columns, groups: list[Array], divisors: list[Array], totals: Array
    ) -> Round | None:
        self.columns, added = columns, len(groups[0])
        rows = self.rows = Rows(columns, [p.affine * (1 / d) for p, d in zip(self.parts, divisors)])
        lengths = (
            np.sqrt(rows.squared_lengths(added, np.where(self._is_offset, 1 / self._gain, 1)))
            / self._typical
        )
        if np.any(lengths[groups[0] >= 0] > LOPSIDED):
            return None
        scales = np.where((groups[0] < 0) & (lengths > 0), np.exp2(np.round(np.log2(lengths))), 1)
        if added:
            rows.rescale(1 / scales)
        divisor = np.concatenate([divisors[0] * scales, *divisors[1:]])
        group, self.size = np.concatenate(groups), np.abs(divisor)
        if self.has_linear_row:  # a group of its own, whose total is its β
            group[0], totals = len(totals), np.append(totals, divisor[0])
        group[group < 0] = len(totals)
        constants, ridges = zip(*map(self._with_ridges, self.parts))
        target, ridge = (
            np.concatenate(constants) / -divisor,
            np.concatenate(ridges) if self.ridges else 0,
        )
        caps = [part.caps for part in self.parts]
        cap, ridge = (
            np.concatenate(caps) * self.size,
            ridge / self.size**2 if self.ridges else np.zeros(()),
        )
        self.hard, largest = np.flatnonzero(cap == np.inf), np.abs(target).max()
        cap[self.hard] = 0
        springs = np.sum(1 / ridge[ridge > 0]) + 1e3 / self._typical**2
        cap[self.hard] = 4 * (cap.sum() + np.abs(totals).sum() + largest * springs)
        loss = HuberisedHinge(cap, ridge) if ridge.any() else Hinge(cap)
        box = Box(rows.space, np.sign(divisor), target, loss, tuple(totals), None, group, added)
        if not np.isfinite(largest + cap.sum() + rows.space.diagonal.sum()):
            raise Unreducible
        for total, own in zip(box.totals, box.members):  # or an offset could run away
            if abs(total) > cap[own] @ (box.sign[own] * total > 0):
                raise Unreducible
        return Round(box, np.zeros(0 if rows.X is None else rows.X.shape[1]))

    def _with_ridges(self, part: Block) -> tuple[Array, Array]:
        """A squared slack is (its factor × λ − its weight)/curvature."""
        constant, ridge = part.affine.constants, np.zeros(part.affine.size * bool(self.ridges))
        for source, J in part.affine.maps.items():
            if isinstance(source, Unknown) and source in self.ridges:
                ridge = ridge + (J * J.factors)(1 / self.ridges[source])
                constant = constant - J(self.left.weights.get(source, 0) / self.ridges[source])
        return constant, ridge

    # From one round to the next.

    def after(self, last: Round, answer: Answer) -> Round | None:
        """The next round, or None if it would be the same."""
        box, following = last.box, replace(last, number=last.number + 1)
        if np.any(answer.alpha[self.hard] > 0.99 * box.cap[self.hard]):
            cap = box.cap.copy()
            cap[self.hard] *= RAISE
            box, following = (
                replace(box, loss=replace(box.loss, penalty=cap)),
                replace(following, raises=last.raises + 1),
            )
        if self.columns is not self.true:
            step = self.rows.coordinates(answer.w) * self._is_offset
            if step @ step > EPS**1.5 * box.space.norm_squared(answer.w, answer.scores):
                box = replace(box, target=box.target - self.rows.X @ step)
                following = replace(
                    following,
                    centre=last.centre + step,
                    stride=step @ step,
                    stalls=last.stalls + (step @ step > SLOW * last.stride),
                )
        if box is last.box:
            return None
        return replace(following, box=replace(box, start=answer.alpha))

    # From the box problem's answer to the epigraph form's.

    def candidate(self, at: Round, answer: Answer) -> Candidate:
        multiplier = answer.alpha / self.size
        ends = np.cumsum([part.affine.size for part in self.parts])
        found = dict(zip(self.parts, np.split(multiplier, ends[:-1])))
        is_capped = dict(zip(self.parts, np.split(answer.alpha == at.box.cap, ends[:-1])))
        for part in self.parts:  # dividing by the size must not move a multiplier off its cap
            if part.cap is not None and np.any(self.size != 1):
                np.copyto(found[part], part.cap, where=is_capped[part] & (part.cap < np.inf))
        multipliers = self.left.all_multipliers(found | self._fixed)
        values, coefficients = self._values(at, answer), dict[Source, Array]()
        for source in self.columns.kernels:
            coefficients[source], values[source] = self.rows.function(source, answer.w)
        for u, curvature in self.ridges.items():
            pulls = (p.affine.maps[u].adjoint(found[p]) for p in self.parts if u in p.affine.maps)
            values[u] = (sum(pulls) - self.left.weights.get(u, 0)) / curvature
        self._snap(values, multipliers)
        self._tighten(values, found)
        self.left.complete(values)
        every = {b: multipliers.get(b, np.zeros(b.affine.size)) for b in self.form.blocks}
        return Candidate(values, every, coefficients)

    def _values(self, at: Round, answer: Answer) -> Values:
        w = self.rows.coordinates(answer.w) + at.centre
        if len(w):  # a coordinate that moves no score by more than rounding is 0
            effects = (
                np.abs(w) * dense(abs(self.rows.X[spaced(len(at.box), SAMPLE)]).max(axis=0)).ravel()
            )
            w[(effects > 0) & (effects < 64 * EPS * effects.sum())] = 0
        offsets = (
            np.linalg.lstsq(self.directions, answer.offsets[: len(self.directions)])[0]
            if len(self.directions)
            else np.zeros(self.columns.offset_count)
        )
        values = Values()
        for unknown, own in self.columns.curvature.items():
            values[unknown], count = np.empty(unknown.size), np.count_nonzero(own)
            (coordinates, w), (free, offsets) = (
                np.split(w, [count]),
                np.split(offsets, [len(own) - count]),
            )
            values[unknown][own > 0], values[unknown][own == 0] = (
                coordinates / np.sqrt(own[own > 0]),
                free,
            )
        return values

    def _tighten(self, values: Values, found: dict[Block, Array]) -> None:
        """Let each squared slack meet its hard row exactly. Its cost then errs in second order."""
        for part in self.parts:
            for u in (u for u in part.affine.maps if u in self.ridges):
                rows, columns, factors = part.affine.maps[u].triples
                slack = part.affine.at(values)
                own = ((part.caps == np.inf) & ((found[part] > 0) | (slack < 0)))[rows] & (
                    factors != 0
                )
                values[u][columns[own]] -= slack[rows[own]] / factors[own]

    def _snap(self, values: Values, multipliers: dict[Block, Array]) -> None:
        """An entry that a row of its own holds, as in w ≥ 0 or ‖w‖₁, is put exactly there."""
        for block in self.left.blocks:
            if len(block.affine.maps) != 1:
                continue
            ((source, J),) = block.affine.maps.items()
            if source in self.columns.curvature and J.rows is None:
                _, columns, factors = J.triples
                own = multipliers.get(block, np.zeros(len(columns)))
                if block.cap is None:
                    is_held = block.is_equality | (block.affine.at(values) < 0)
                    is_held |= (own > 0) & (not self.ridges)
                else:
                    is_held = (own > 0) & (own < block.cap)
                is_held &= factors != 0
                values[source][columns[is_held]] = (
                    0.0 - block.affine.constants[is_held] / factors[is_held]
                )
