"""Leave out the rows that a slack variable can always meet, since they cannot be infeasible."""

from dataclasses import dataclass, replace

import numpy as np

from svmqp.arrays import Array
from svmqp.conic.standard.program import ConeProgram


@dataclass(frozen=True)
class Core:
    """A program's other rows, which for a soft margin are only the user's own constraints."""

    whole: ConeProgram
    rows: Array
    columns: Array
    helps: Array  # ±1 if moving a variable that way loosens all of its rows, and else 0

    @classmethod
    def of(cls, whole: ConeProgram) -> "Core":
        A = whole.A
        is_held = abs(A).T @ ~whole.is_signed > 0
        helps = (((A < 0).sum(axis=0) > 0) * 1 - ((A > 0).sum(axis=0) > 0)) * ~is_held
        rows = np.flatnonzero(abs(A) @ np.abs(helps) == 0)
        return cls(whole, rows, np.unique(A[rows].indices), helps)

    @property
    def program(self) -> ConeProgram:
        """It has no objective."""
        whole, rows = self.whole, self.rows
        curved = tuple(replace(c, rows=np.searchsorted(rows, c.rows)) for c in whole.curved)
        A, q = whole.A[rows][:, self.columns], np.zeros(len(self.columns))
        return ConeProgram(whole.P, q, A, whole.b[rows], whole.is_equal[rows], curved).linear(q)

    def whole_x(self, x: Array) -> Array:
        """With each slack variable as large as its rows need."""
        A, full, needed = self.whole.A.tocoo(), np.zeros(len(self.helps)), np.zeros(len(self.helps))
        full[self.columns] = x
        np.maximum.at(needed, A.col, (A @ full - self.whole.b)[A.row] / np.abs(A.data))
        return full + self.helps * needed

    def whole_z(self, z: Array) -> Array:
        return np.bincount(self.rows, z, len(self.whole.b))
