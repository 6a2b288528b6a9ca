"""The solutions of a model's parts. Those found together stay in arrays until asked for."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix
from svmqp.box import answer_at, mean_offset
from svmqp.certify.certificate import Certificate, summed
from svmqp.certify.table import CertificateTable
from svmqp.kernels.decision import Affine, DecisionFunction, Expansion, SideBySide
from svmqp.models import Model, Preset
from svmqp.results.fit import Fit
from svmqp.results.solution import Solution


@dataclass(frozen=True, eq=False)
class Together:
    """Certified answers to some parts, in the coordinates of the model's whole data."""

    numbers: Array  # of the parts
    beta: Matrix  # with a row for each part, and a column for each row of the data
    w: Array | None
    offsets: Array  # with a column for each part
    steps: Array
    certificates: CertificateTable
    method: str

    @classmethod
    def of(cls, whole: Preset, number: int, s: Solution) -> "Together | None":
        """A part's answer without its copy of the rows, if it can be rebuilt from that."""
        fit, explicit = s.box_fit, whole.embedding.explicit
        if not s.certificate.ok or fit.preset.embedding.explicit != explicit:
            return None
        offsets, w = fit.answer.offsets[:, None], fit.answer.w[None] if explicit else None
        if w is not None:
            offsets = offsets + w @ (
                whole.embedding.coordinates.centre - fit.preset.box.coordinates.centre
            )
        elif not np.array_equal(fit.answer.w, fit.beta):  # it was rescaled, or set to 0
            return None
        beta, table = _by_row(whole, [s], [fit.beta]), CertificateTable.of(s.certificate)
        return cls(np.array([number]), beta, w, offsets, np.array([s.steps]), table, s.method)


@dataclass(frozen=True, eq=False)
class Certificates:
    """Each part's certificate, without the data."""

    alone: Mapping[int, Certificate]
    together: tuple[tuple[Array, CertificateTable], ...] = ()

    @cached_property
    def each(self) -> tuple[Certificate, ...]:
        found = {n: table[k] for numbers, table in self.together for k, n in enumerate(numbers)}
        return tuple(certificate for _, certificate in sorted((found | {**self.alone}).items()))

    @cached_property
    def summed(self) -> Certificate:
        return summed([*self.alone.values(), *(table.summed() for _, table in self.together)])


class Parts(Mapping[Hashable, Solution]):
    """A solution for each key of `model.parts`. Each array has an entry or a row for each."""

    def __init__(
        self, model: Model, alone: Mapping[int, Solution], together: list[Together]
    ) -> None:
        self.model, self.alone, self.together, self._made = model, alone, together, {**alone}
        tables = tuple((batch.numbers, batch.certificates) for batch in together)
        self.certificates = Certificates({n: s.certificate for n, s in alone.items()}, tables)

    def __len__(self) -> int:
        return len(self.model.parts)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.model.parts)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __getitem__(self, key: Hashable) -> Solution:
        if (number := self._numbers[key]) not in self._made:
            self._made[number] = self._solution(self.model.parts[key], *self._places[number])
        return self._made[number]

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {key: number for number, key in enumerate(self)}

    @cached_property
    def _places(self) -> dict[int, tuple[Together, int]]:
        return {
            n: (batch, k) for batch in self.together for k, n in enumerate(batch.numbers.tolist())
        }

    def _solution(self, part: Model, batch: Together, k: int) -> Solution:
        preset, box = part.preset, part.preset.box
        alpha = np.abs(batch.beta[[k]].toarray()[0, preset.data.rows])
        w = box.combine(alpha) if batch.w is None else batch.w[k]
        shift = (0 if batch.w is None else -self._centre @ w) - preset.shift(box, w)
        answer = replace(answer_at(box, w, alpha), offsets=batch.offsets[:, k] + shift)
        fit = Fit(preset, answer, is_certified=True)
        return Solution(preset, batch.certificates[k], batch.method, int(batch.steps[k]), fit)

    @property
    def method(self) -> str:
        return self.alone[0].method if 0 in self.alone else self.together[0].method

    @property
    def _centre(self) -> Array:
        return self.model.preset.embedding.coordinates.centre

    @cached_property
    def _order(self) -> Array:
        """What sorts values for the parts solved alone, followed by those of each batch."""
        return np.argsort(np.concatenate([[*self.alone], *(b.numbers for b in self.together)]))

    def _in_order(self, alone: list, together: list) -> Array:
        numbers = [np.array([*self.alone], int), *(batch.numbers for batch in self.together)]
        blocks = [np.asarray(block) for block in (alone, *together)]
        like = next(block for block in blocks if len(block))
        ordered = np.empty((len(self), *like.shape[1:]), like.dtype)  # w may be huge
        for places, block in zip(numbers, blocks):
            ordered[places] = block.reshape(-1, *like.shape[1:])
        return ordered

    def _by_row(self, alone: list[Array]) -> Matrix:
        """A sparse matrix of these values at the rows of the parts solved alone, and else of β."""
        own = _by_row(self.model.preset, [*self.alone.values()], alone)
        return sparse.vstack([own, *(b.beta for b in self.together)], format="csr")[self._order]

    @cached_property
    def beta(self) -> Matrix:
        """Each row's coefficient in each part's w."""
        return self._by_row([s.beta for s in self.alone.values()])

    @cached_property
    def w(self) -> Array:
        """It needs explicit features."""
        together = [batch.w for batch in self.together if batch.w is not None]
        return self._in_order([s.w for s in self.alone.values()], together)

    @cached_property
    def b(self) -> Array:
        together = [
            mean_offset(batch.offsets) - (0 if batch.w is None else batch.w @ self._centre)
            for batch in self.together
        ]
        return self._in_order([s.b for s in self.alone.values()], together)

    @property
    def rho(self) -> Array:
        """It needs a model that solves for its margin."""
        together = [self.model.preset.widths(batch.offsets)["rho"] for batch in self.together]
        return self._in_order([s.rho for s in self.alone.values()], together)

    @property
    def steps(self) -> Array:
        return self._in_order(
            [s.steps for s in self.alone.values()], [b.steps for b in self.together]
        )

    @property
    def function(self) -> DecisionFunction:
        """f(x), with a column for each part."""
        whole, fits = self.model.preset, [s.box_fit for s in self.alone.values()]
        if whole.embedding.explicit:
            own = [
                f.answer.offset + (self._centre - f.preset.box.coordinates.centre) @ f.w
                for f in fits
            ]
            offsets = self._in_order(own, [mean_offset(batch.offsets) for batch in self.together])
            return Affine(whole.embedding.feature_map, self._centre, self.w.T, offsets)
        if any(fit.preset.embedding.explicit for fit in fits):
            return SideBySide(tuple(part.box_fit.function for part in self.values()))
        # The parts share most support vectors, so each kernel value is computed once.
        beta = self._by_row([fit.preset.embedding.expansion(fit.answer.w) for fit in fits])
        return Expansion.over_support(whole.kernel, whole.embedding.X, beta.T.tocsr(), self.b)


def _by_row(whole: Preset, solutions: list[Solution], values: list[Array]) -> Matrix:
    """A row for each part, with its values at the columns of its own rows."""
    rows = [s.model.training.rows[own != 0] for s, own in zip(solutions, values)]
    entries = np.concatenate([[], *(own[own != 0] for own in values)])
    columns, starts = np.concatenate([np.arange(0), *rows]), np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((entries, columns, starts), (len(rows), len(whole.y)))
