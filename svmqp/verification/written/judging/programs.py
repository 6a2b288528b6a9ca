"""Solve a small program that is known only by its values. Each answer is checked from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import clarabel
import numpy as np
from scipy import optimize, sparse

from svmqp.arrays import Array

EXACT = 1e-6  # the largest KKT residual of an optimum
STEP = 1e-5  # of a central difference
FAR = 1e3  # no optimum of a small example lies this far out
SEARCH_STEPS = 80
OUTSIDE = 1e9  # the value outside a domain, from which a line search turns back


class Answer(NamedTuple):
    """A feasible point. `multipliers` is None unless the KKT conditions hold there."""

    point: Array
    multipliers: Array | None


@dataclass
class Program:
    """Minimise row 0 of `rows`, where the next `equations` rows are 0 and the rest at most 0.

    `rows` takes points as columns. A convex quadratic program goes to Clarabel, others to SLSQP.
    """

    rows: Callable[[Array], Array]
    size: int
    equations: int

    @cached_property
    def _probes(self) -> tuple[Array, Array]:
        points = np.random.default_rng(0).uniform(-3, 3, (self.size, 4))
        return points, self.rows(points)

    @cached_property
    def _affine(self) -> tuple[Array, Array] | None:
        """The rows' values and slopes at 0, if the constraints are affine."""
        values, slopes = self._linearised(np.zeros(self.size), 1.0)
        points, seen = self._probes
        fits = np.allclose(seen[1:], (values[:, None] + slopes @ points)[1:], atol=EXACT, rtol=0)
        return (values, slopes) if fits else None

    @cached_property
    def _hessian(self) -> Array | None:
        """The objective's, if this is a convex quadratic program."""
        if self._affine is None:
            return None
        (value, slope), (points, seen) = (part[0] for part in self._affine), self._probes
        eye, (i, j) = np.eye(self.size), np.triu_indices(self.size)
        at_pairs = self.rows(np.hstack([eye[:, i] + eye[:, j], eye]))[0]
        singles = at_pairs[len(i) :]
        hessian = np.zeros_like(eye)
        hessian[i, j] = hessian[j, i] = at_pairs[: len(i)] - singles[i] - singles[j] + value
        model = value + slope @ points + np.sum(points * (hessian @ points), axis=0) / 2
        fits = np.allclose(seen[0], model, atol=EXACT, rtol=1e-9)
        return hessian if fits and np.linalg.eigvalsh(hessian)[0] > -EXACT else None

    @property
    def height(self) -> int:
        return len(self._probes[1])

    @property
    def is_quadratic(self) -> bool:
        return self._hessian is not None

    def _linearised(self, point: Array, step: float = STEP) -> tuple[Array, Array]:
        moves = step * np.eye(self.size)
        seen = self.rows(point[:, None] + np.hstack([moves[:, :1] * 0, moves, -moves]))
        ahead, behind, here = seen[:, 1 : self.size + 1], seen[:, self.size + 1 :], seen[:, :1]
        # At the edge of a domain, only one side has a value.
        ahead = np.where(np.isfinite(ahead), ahead, 2 * here - behind)
        behind = np.where(np.isfinite(behind), behind, 2 * here - ahead)
        return seen[:, 0], (ahead - behind) / (2 * step)

    def minimum(self, start: Array, shift: Array | float = 0.0) -> Answer | None:
        """The optimum or, failing that, a feasible point. `shift` is taken off the rows."""
        if self._affine is None or self._hessian is None:
            answer = self._checked(start, shift)
            is_done = answer and answer.multipliers is not None
            return answer if is_done else self._checked(self._search(start, shift), shift)
        values, slopes = self._affine
        sides = (shift - values)[1:]
        found = _quadratic(self._hessian, slopes[0], slopes[1:], sides, self.equations)
        return found and self._checked(found[0], shift, found[1])

    def _search(self, start: Array, shift: Array | float) -> Array:
        @lru_cache(1)
        def linearised(point: bytes) -> tuple[Array, Array]:
            values, slopes = self._linearised(np.frombuffer(point))
            values = np.nan_to_num(values - shift, nan=OUTSIDE, posinf=OUTSIDE, neginf=OUTSIDE)
            return values, np.nan_to_num(slopes, posinf=0, neginf=0)

        def part(order: int, rows: slice | int, sign: int) -> Callable[[Array], Array]:
            return lambda point: sign * linearised(point.tobytes())[order][rows]

        split = 1 + self.equations
        constraints = [
            {"type": kind, "fun": part(0, rows, -1), "jac": part(1, rows, -1)}
            for kind, rows in (("eq", slice(1, split)), ("ineq", slice(split, None)))
        ]
        if self.equations > self.size:  # which SLSQP refuses
            return start
        options = {"maxiter": SEARCH_STEPS, "ftol": 1e-13}
        return optimize.minimize(
            part(0, 0, 1),
            start,
            jac=part(1, 0, 1),
            constraints=constraints,
            method="SLSQP",
            options=options,
        ).x

    def _checked(
        self, point: Array, shift: Array | float, multipliers: Array | None = None
    ) -> Answer | None:
        values, slopes = self._linearised(point, STEP if multipliers is None else 1.0)
        values = values - shift
        if not _is_feasible(values, self.equations):
            return None
        if not np.isfinite(slopes).all() or np.abs(point).max() > FAR / 2:
            return Answer(point, None)
        is_tight = values[1:] > -EXACT
        if multipliers is None:
            multipliers = np.zeros(len(is_tight))
            least = np.where(np.arange(len(is_tight)) < self.equations, -np.inf, 0)[is_tight]
            if is_tight.any():
                fit = optimize.lsq_linear(
                    slopes[1:][is_tight].T, -slopes[0], (least, np.inf), "bvls"
                )
                multipliers[is_tight] = fit.x
        residual = np.abs(slopes[0] + (multipliers * is_tight) @ slopes[1:]).max()
        is_optimal = residual < 10 * EXACT and (multipliers[self.equations :] > -EXACT).all()
        return Answer(point, multipliers * is_tight if is_optimal else None)


def _is_feasible(values: Array, equations: int) -> bool:
    return bool(
        np.isfinite(values).all()
        and (values[1:] < EXACT).all()
        and (values[1 : equations + 1] > -EXACT).all()
    )


def _quadratic(
    P: Array, q: Array, A: Array, b: Array, equations: int
) -> tuple[Array, Array] | None:
    """Minimise ½xᵀPx + qᵀx subject to Ax ≤ b, within a far box if it is otherwise unbounded."""
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    box = np.vstack([np.eye(len(q)), -np.eye(len(q))])
    for rows, sides in ((A, b), (np.vstack([A, box]), np.r_[b, np.full(len(box), FAR)])):
        cones = [clarabel.ZeroConeT(equations), clarabel.NonnegativeConeT(len(sides) - equations)]
        upper, matrix = sparse.csc_matrix(np.triu(P)), sparse.csc_matrix(rows)
        found = clarabel.DefaultSolver(upper, q, matrix, sides, cones, settings).solve()
        if "DualInfeasible" not in str(found.status):
            break
    x, z = np.array(found.x), np.array(found.z)
    if "Solved" not in str(found.status):
        return None
    # One Newton step on the tight rows makes their zeros exact.
    tight = (z > sides - rows @ x) | (np.arange(len(z)) < equations)
    B = rows[tight]
    system = np.block([[P, B.T], [B, np.zeros((len(B), len(B)))]])
    step = np.linalg.lstsq(
        system, np.r_[-q - P @ x - z[tight] @ B, sides[tight] - B @ x], rcond=1e-9
    )[0]
    z[tight] += step[len(x) :]
    return x + step[: len(x)], (z * tight)[: len(b)]
