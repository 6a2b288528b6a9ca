"""The cone of positive semidefinite matrices.

A slack S and its multiplier Z with ⟨S, Z⟩ = 0 are the positive and the negative part of one matrix
θ = S − Z, by Moreau's decomposition. Newton's method on θ therefore keeps both in the cone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.conic.standard.curved import Curved
from svmqp.duality.cones import least_eigenvalue

MAX_POLISHED = 40  # rows of the matrix, past which its dense Jacobian takes seconds to factor


@dataclass(frozen=True)
class Semidefinite(Curved):
    """One matrix, as Clarabel takes it: its upper triangle by columns, with √2 off the diagonal."""

    @cached_property
    def _places(self) -> tuple[Array, ...]:
        return np.tril_indices(int(np.sqrt(2 * self.rows.size)))

    @cached_property
    def _factors(self) -> Array:
        return np.where(self.inwards, 1, np.sqrt(2))

    def matrix(self, entries: Array) -> Array:
        i, j = self._places
        found = np.zeros((i[-1] + 1,) * 2)
        found[i, j] = found[j, i] = entries.ravel() / self._factors
        return found

    @property
    def inwards(self) -> Array:
        return np.equal(*self._places)

    @property
    def exponents(self) -> Array:
        """DSD is in the cone for any diagonal D."""
        i, j = self._places
        return (np.eye(i[-1] + 1)[i] + np.eye(i[-1] + 1)[j]) / 2

    def units_covering(self, sizes: Array, step: int) -> Array:
        diagonal = sizes[0, self.inwards]
        lacking = self.matrix((sizes[0] - self.exponents @ diagonal) * self._factors).max(axis=1)
        return (self.exponents @ (step * np.rint((diagonal + lacking) / step)))[None]

    def chart(self, s: Array, z: Array) -> Array:
        return (s - z)[self.rows] * self._is_polished

    @property
    def _is_polished(self) -> bool:
        return bool(self._places[0][-1] < MAX_POLISHED)

    def split(self, theta: Array, start: tuple[Array, Array], k: int) -> tuple[Array, list[tuple]]:
        """A positive part's derivative has Daleckii and Krein's divided differences."""
        if not self._is_polished:
            return super().split(theta, start, k)
        (i, j), sign, rows = self._places, (-1) ** k, self.rows[0]
        values, V = np.linalg.eigh(sign * self.matrix(theta[rows]))
        kept = np.maximum(values, 0)
        part = ((V * kept) @ V.T)[i, j] * self._factors
        part[np.abs(part) < 4 * EPS * np.abs(values).max()] = 0  # which eigh cannot tell from 0
        spans = np.abs(values[i]) + np.abs(values[j])
        slopes = np.divide(kept[i] + kept[j], spans, out=np.full(len(i), 0.5), where=spans > 0)
        turn = (
            (V[i][:, i] * V[j][:, j] + V[i][:, j] * V[j][:, i])
            * np.outer(self._factors, self._factors)
            / 2
        )
        return part[None], [(sign * (turn * slopes) @ turn.T, rows[:, None], rows[None])]

    def excess(self, point: Array, is_dual: bool, doubt: Array | None = None) -> Array:
        S = self.matrix(point[self.rows])
        margin = 0 if doubt is None else np.diag(self.matrix(doubt[self.rows]).sum(axis=1))
        return np.array([-least_eigenvalue(S - margin, np.abs(S))]) / len(S)
