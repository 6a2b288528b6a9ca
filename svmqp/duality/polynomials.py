"""The coefficients of an affine or a quadratic expression, however it was spelled."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array
from svmqp.duality import trees
from svmqp.duality.linear_maps import as_matrix, flat, jacobians
from svmqp.duality.quadratics import has_quad_form, is_squared_norm


@dataclass
class Quadratic:
    """zᵀQz, plus the terms that are no polynomial. z is the variables' entries, and then a 1."""

    Q: Array
    others: list[cp.Expression] = field(default_factory=list)


@dataclass(frozen=True)
class Expander:
    """Multiplies expressions out. Entries are in column-major order, as in CVXPY."""

    variables: list[cp.Variable]

    @cached_property
    def _starts(self) -> dict[int, int]:
        sizes = (variable.size for variable in self.variables)
        return {v.id: start for v, start in zip(self.variables, accumulate(sizes, initial=0))}

    @cached_property
    def length(self) -> int:
        return sum(variable.size for variable in self.variables) + 1

    @property
    def stacked(self) -> cp.Expression:
        """z without its 1."""
        return cp.hstack([cp.vec(variable, "F") for variable in self.variables])

    def affine(self, node: cp.Expression) -> Array:
        """The matrix M for which an affine node's entries are Mz."""
        if isinstance(node, cp.Variable):
            return np.eye(node.size, self.length, self._starts[node.id])
        if node.is_constant():
            one = np.arange(self.length) == self.length - 1
            return np.outer(np.broadcast_to(flat(node), node.size), one)
        parts = (as_matrix(J) @ self.affine(u) for u, J in jacobians(node) or [])
        return sum(parts, np.zeros((node.size, self.length)))

    def quadratic(self, scalar: cp.Expression) -> Quadratic:
        """Each node's weight in the sum is passed down to it, as in reverse differentiation."""
        found = Quadratic(np.zeros((self.length, self.length)))
        waiting = [(scalar, np.ones(1))]
        while waiting:
            node, weight = waiting.pop()
            if _is_affine(node):
                found.Q[-1] += weight @ self.affine(node)
            elif (product := self._product(node, weight)) is not None:
                found.Q += product
            elif (parts := jacobians(node)) is not None:
                waiting += [(u, as_matrix(J).T @ weight) for u, J in parts]
            else:
                found.others.append(weight @ cp.vec(node, "F"))
        found.Q = (found.Q + found.Q.T) / 2
        return found

    def _product(self, node: cp.Expression, weight: Array) -> Array | None:
        """Its part of Q, if the node is a product of two affine expressions."""
        kinds, (u, *rest) = trees.kinds(node), node.args
        is_square = trees.exponent_of(node) == 2
        if is_squared_norm(node) and node.size == 1:
            u = u.args[0]
        if not all(map(_is_affine, (u, *rest))):
            return None
        v, W = u, None
        if is_square:
            W = sparse.diags_array(np.broadcast_to(weight, u.size))
        elif "quad_over_lin" in kinds and node.size == 1 and not rest[0].variables():
            W = sparse.eye_array(u.size) * (weight / rest[0].value).item()
        elif "QuadForm" in kinds and not rest[0].variables():
            W = weight.item() * rest[0].value
        elif "multiply" in kinds and u.shape == rest[0].shape:
            v, W = rest[0], sparse.diags_array(weight) if weight.size > 1 else weight[None]
        elif "MulExpression" in kinds and "multiply" not in kinds and node.ndim <= 2:
            v, inner = rest[0], u.shape[-1]  # Σ wᵢⱼ uᵢₖ vₖⱼ
            outer = weight.reshape(u.size // inner, -1, order="F")
            by_columns = np.arange(v.size).reshape(inner, -1).ravel("F")
            W = sparse.kron(sparse.eye_array(inner), outer, format="csc")[:, by_columns]
        return None if W is None else self.affine(u).T @ (W @ self.affine(v))


def _is_affine(node: cp.Expression) -> bool:
    """CVXPY takes a quad_form with a tiny matrix for both convex and concave."""
    return node.is_affine() and not (has_quad_form(node) and node.variables())
