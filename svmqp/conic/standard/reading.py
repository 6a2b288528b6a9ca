"""Have CVXPY put a problem in standard form, and read its variables and multipliers back."""

import warnings
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones
from scipy import sparse

from svmqp.arrays import Array, Matrix, assembled, rescaled
from svmqp.conic.standard.curved import Curved, Exponential, Rotated, SecondOrder
from svmqp.conic.standard.program import ConeProgram, Point
from svmqp.conic.standard.semidefinite import Semidefinite
from svmqp.duality.quadratics import with_squares
from svmqp.duality.trees import minimises, require_finite, require_values


@dataclass(frozen=True, eq=False)
class StandardForm:
    """The problem's objective is `sign` times the sum of the program's and `constant`."""

    program: ConeProgram
    sign: int
    constant: float
    first_column: dict[int, int]  # by the id of a variable that has no attributes
    first_row: dict[int, int]  # by the id of an equation or an inequality

    @classmethod
    def of(cls, problem: cp.Problem) -> "StandardForm":
        require_values(problem.parameters())
        problem = with_squares(problem)
        # CVXPY does not canonicalise a problem that has no variables.
        padded = problem.constraints + [cp.Variable() == 0] * (not problem.variables())
        with warnings.catch_warnings(action="ignore"):
            data, _, inverse = cp.Problem(problem.objective, padded).get_problem_data(
                cp.CLARABEL, ignore_dpp=True
            )
        stuffed, sign = data["param_prob"], 1 if minimises(problem) else -1
        starts = accumulate((c.size for c in stuffed.constraints), initial=0)
        rows = {constraint.id: start for constraint, start in zip(stuffed.constraints, starts)}
        constant = float(inverse[-1]["offset"])
        return cls(_program(data), sign, constant, stuffed.var_id_to_col, rows)

    def columns(self, variable: cp.Variable) -> Array:
        return _positions(self.first_column[variable.id], variable.shape)

    def rows(self, constraint: cp.Constraint) -> Array:
        return _positions(self.first_row[constraint.id], constraint.shape)

    def value(self, variable: cp.Variable, x: Array) -> Array:
        """A variable that only empty or idle terms have is 0."""
        is_used = variable.id in self.first_column
        return np.asarray(x[self.columns(variable)] if is_used else np.zeros(variable.shape))

    def multiplier(self, constraint: cp.Constraint, z: Array) -> Array:
        is_kept = constraint.id in self.first_row
        return np.asarray(z[self.rows(constraint)] if is_kept else np.zeros(constraint.shape))

    def objective(self, at: Point) -> float:
        return self.sign * (self.program.objective(at.x) + self.constant)


def _positions(start: int, shape: tuple[int, ...]) -> Array:
    return start + np.arange(int(np.prod(shape))).reshape(shape, order="F")


def _program(data: dict[str, Any]) -> ConeProgram:
    dims, q, b = data["dims"], data["c"], data["b"]
    is_unlimited = np.isposinf(b) & (np.arange(len(b)) >= dims.zero)  # x ≤ ∞ becomes 0 ≤ 1
    A, b = rescaled(data["A"].tocsr(), 1.0 * ~is_unlimited), np.where(is_unlimited, 1, b)
    require_finite(np.hstack([A.data, b, q]))
    Ab = sparse.hstack([A, b[:, None]], format="csr")
    curved, factors = _cones(dims, Ab), np.ones(len(b))
    # t ≥ ‖u, x‖ is 2·(t + u)/2·(t − u) ≥ ‖x‖², and these sums have no rounding.
    mixing: list[tuple] = [(factors, np.arange(len(b)), np.arange(len(b)))]
    for cones in curved:
        if isinstance(cones, Rotated):
            t, u = cones.rows[:, :2].T
            factors[t], factors[u] = 0.5, -1
            mixing += [(0.5, t, u), (1, u, t)]
        elif isinstance(cones, Exponential):
            factors[cones.rows[:, 2]] = -1
    Ab, P = assembled(mixing, len(b)) @ Ab, sparse.csr_array(data.get("P", (len(q), len(q))))
    for matrix in (Ab, P):
        matrix.eliminate_zeros()
    A, b = Ab[:, :-1], Ab[:, [-1]].toarray().ravel()
    return ConeProgram(P, q, A, b, np.arange(len(b)) < dims.zero, curved)


def _cones(dims: Any, Ab: Matrix) -> tuple[Curved, ...]:
    """They follow the flat rows: second-order, semidefinite, exponential, and then power cones."""
    lengths = [*dims.soc, *(n * (n + 1) // 2 for n in dims.psd), *[3] * (dims.exp + len(dims.p3d))]
    sizes = np.array(lengths + [len(powers) + 1 for powers in dims.pnd], int)
    heads, curved = dims.zero + dims.nonneg + np.cumsum(sizes) - sizes, list[Curved]()
    is_second_order = np.arange(len(sizes)) < len(dims.soc)
    is_exponential = np.isin(np.arange(len(sizes)) - len(dims.soc + dims.psd), range(dims.exp))
    # CVXPY writes 4uv ≥ ‖x‖² as u + v ≥ ‖u − v, x‖, whose first two rows differ only in signs.
    is_rotated = is_second_order & (sizes > 2)
    first, second = (abs(Ab[heads[is_rotated] + k]) for k in (0, 1))
    is_rotated[is_rotated] = abs(first - second).sum(axis=1) == 0
    for kind, chosen in ((Rotated, is_rotated), (SecondOrder, is_second_order & ~is_rotated)):
        for size in np.unique(sizes[chosen]):
            curved.append(kind(heads[chosen & (sizes == size), None] + np.arange(size)))
    if dims.exp:
        curved.append(Exponential(heads[is_exponential, None] + np.array([2, 1, 0])))
    shares = [*[None] * len(dims.psd), *([p, 1 - p] for p in dims.p3d), *dims.pnd]
    for k, own in zip(np.flatnonzero(~is_second_order & ~is_exponential), shares):
        rows, native = (
            heads[k] + np.arange(sizes[k])[None],
            dims_to_solver_cones(dims)[k - len(sizes)],
        )
        curved.append(
            Semidefinite(rows, native) if own is None else Curved(rows, native, np.array(own))
        )
    return tuple(curved)
