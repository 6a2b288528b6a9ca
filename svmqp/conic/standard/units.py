"""Units for a program's variables, rows and objective, in which a solver can do its best."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from svmqp.arrays import Array, Matrix, assembled, rescaled
from svmqp.conic.standard.program import ConeProgram, Point

MAX_ITERATIONS = 500  # of the least-squares solver, which needs a few dozen as a rule
WIDE = 10  # bits above 1, past which a coefficient costs a solver its accuracy
REWEIGHTINGS = 5  # at most, since what is left is mended in the next round
AVERAGING_PASSES = 20  # towards the least-squares scaling, which spreads a change to other units
BALANCING_PASSES = 6  # of Ruiz's method, each of which halves the exponents that are left


@dataclass(frozen=True)
class Units:
    """Each unit's logarithm to base 2. They are whole numbers, so that scaling rounds nothing."""

    columns: Array
    rows: Array
    objective: float

    @classmethod
    def whole(cls, program: ConeProgram, columns: Array, rows: Array, objective: float) -> "Units":
        """The nearest whole ones. Rows get even ones, since a rotated cone takes a mean of two."""
        rows = _covering(program, rows, step=2)
        return cls(np.rint(columns), rows, np.rint(objective))

    def scaled(self, program: ConeProgram) -> ConeProgram:
        D, U, size = np.exp2(self.columns), np.exp2(self.rows), np.exp2(self.objective)
        P, A = rescaled(program.P, D / size, D), rescaled(program.A, 1 / U, D)
        curved = tuple(cones.in_units(self.rows) for cones in program.curved)
        return replace(program, P=P, q=program.q * D / size, A=A, b=program.b / U, curved=curved)

    def unscaled(self, at: Point) -> Point:
        U = np.exp2(self.rows)
        return Point(at.x * np.exp2(self.columns), at.s * U, at.z * np.exp2(self.objective) / U)


def _covering(program: ConeProgram, rows: Array, step: int = 1) -> Array:
    """Units near these that suit the cones, in multiples of `step` where they are free."""
    units = step * np.rint(rows / step)
    for cones in program.curved:
        units[cones.rows] = cones.units_covering(rows[cones.rows], step)
    return units


def from_data(program: ConeProgram) -> Units:
    """Curtis and Reid's scaling: the least sum of the squared logarithms of all the coefficients.

    The scaled program is the same whatever units the problem came in. If tiny coefficients, as in
    a narrow kernel's factor, push others far above 1, it is done again with less weight on them.
    """
    (m, n), A, P = program.A.shape, program.A.tocoo(), program.P.tocoo()
    costly, bounded = np.flatnonzero(program.q), np.flatnonzero(program.b)
    column, row, objective = (
        sparse.eye_array(count, n + m + 1, k=start, format="csr")
        for count, start in ((n, 0), (m, n), (1, n + m))
    )
    row = _tied_rows(program) @ row
    shifts = sparse.vstack(
        [
            column[A.col] - row[A.row],
            -row[bounded],
            column[costly] - objective[0 * costly],
            column[P.row] + column[P.col] - objective[0 * P.row],
        ],
        format="csr",
    )
    sizes = np.log2(np.abs(np.hstack([A.data, program.b[bounded], program.q[costly], P.data])))
    found, weights = np.zeros(n + m + 1), np.ones(len(sizes))
    for _ in range(REWEIGHTINGS):
        found += _least_squares(rescaled(shifts, weights), -weights * (sizes + shifts @ found))
        scaled = sizes + shifts @ found
        if scaled[: A.nnz].max(initial=0) <= WIDE:
            break
        weights = 1 / np.maximum(1, -scaled) ** 1.5
    return Units.whole(program, column @ found, row @ found, found[-1])


def _least_squares(M: Matrix, target: Array) -> Array:
    lengths = np.sqrt(M.multiply(M).sum(axis=0))
    factors = 1 / np.where(lengths > 0, lengths, 1)
    return factors * lsqr(rescaled(M, 1.0, factors), target, iter_lim=MAX_ITERATIONS)[0]


def _tied_rows(program: ConeProgram) -> Matrix:
    """The map from free units to all the rows' units. A cone's first rows hold its free ones."""
    flat = np.flatnonzero(program.is_equal | program.is_signed)
    entries: list[tuple] = [(1.0, flat, flat)]
    for cones in program.curved:
        entries += [(p, cones.rows, cones.rows[:, [k]]) for k, p in enumerate(cones.exponents.T)]
    return assembled(entries, len(program.b))


def from_answer(program: ConeProgram, old: Units, at: Point) -> Units:
    """Balanced units in which no part of this answer is above 1, and its objective is about 1.

    Units cannot hide a C of 10¹⁶, and then only an answer shows which coefficients matter.
    """
    gradients, terms = program.magnitudes(at)
    size = max(program.objective_size(at.x), abs(float(at.s @ at.z)))
    with np.errstate(divide="ignore"):
        objective = np.log2(size) if size else old.objective
        curvature = (objective - np.log2(program.P.diagonal())) / 2
        highest = np.minimum(objective - np.log2(gradients), curvature)
        column_range = np.log2(np.abs(at.x)), highest
        row_range = np.log2(terms), objective - np.log2(np.abs(at.z))
        columns, rows, A = _within(old.columns, *column_range), old.rows, abs(program.A)
        i, j, sizes = A.tocoo().row, A.indices, np.log2(A.data)
        for _ in range(AVERAGING_PASSES):
            rows = _covering(program, _within(_mean(i, sizes + columns[j], rows), *row_range))
            columns = _within(_mean(j, rows[i] - sizes, columns), *column_range)
        for _ in range(BALANCING_PASSES):
            rows = _covering(program, _within(rows, *row_range))
            scaled = rescaled(A, np.exp2(-rows), np.exp2(columns))
            by_column, by_row = (
                np.nan_to_num(np.log2(scaled.max(axis=axis).toarray()), neginf=0) for axis in (0, 1)
            )
            columns, rows = _within(columns - by_column / 2, *column_range), rows + by_row / 2
    return Units.whole(program, columns, _covering(program, _within(rows, *row_range)), objective)


def _mean(groups: Array, values: Array, otherwise: Array) -> Array:
    counts, totals = (np.bincount(groups, v, len(otherwise)) for v in (None, values))
    return np.where(counts > 0, totals / np.maximum(counts, 1), otherwise)


def _within(wanted: Array, low: Array, high: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.where(low <= high, np.clip(wanted, low, high), (low + high) / 2)
