"""Respell a quadratic that is convex but breaks CVXPY's rules, such as (x − 2)(x − 4)."""

import cvxpy as cp
import numpy as np

from svmqp.duality import trees
from svmqp.duality.polynomials import Expander
from svmqp.duality.quadratics import spectrum, with_true_curvature
from svmqp.duality.statement import Statement
from svmqp.errors import InputError

MAX_ENTRIES = 3000  # of its variables, since its Hessian is dense
MAX_PRODUCTS = 200  # in one array, each of which is multiplied out on its own


def convexified(statement: Statement) -> Statement:
    """In which CVXPY's rules show every part to be convex. Anything else is refused."""
    found = statement.changed(by_the_rules)
    for (name, written), (_, part) in zip(statement.parts, found.parts):
        if not part.is_dcp():
            hint = " If it is a geometric program, write it in the logarithms of its variables."
            raise InputError(
                f"By CVXPY's rules {name} is not convex: {trees.brief(written)}."
                + hint * statement.objective.is_dgp()
            )
    return found


def by_the_rules(part: trees.Node) -> trees.Node:
    """An objective or a constraint, with as few of its products multiplied out as will do."""
    try:
        if (plain := with_true_curvature(part)).is_dcp():
            return plain
    except InputError:  # an indefinite form, which the terms beside it may make up for
        if not (whole := _as_a_whole(part)).is_dcp():
            raise
        return whole
    return each if (each := trees.rewritten(plain, _product)).is_dcp() else _as_a_whole(part)


def _product(node: trees.Node) -> cp.Expression | None:
    is_product = "MulExpression" in trees.kinds(node)
    if not is_product or not all(u.is_affine() and u.variables() for u in node.args):
        return None
    u, v = node.args
    if u is v and u.ndim <= 1:
        return cp.square(u) if node.shape == u.shape else cp.sum_squares(u)
    return _multiplied_out(node)


def _as_a_whole(part: trees.Node) -> trees.Node:
    if not trees.kinds(part) & {"Objective", "Inequality"}:
        return part
    if (whole := _multiplied_out(part.expr)) is None:
        return part
    return trees.relabelled(whole <= 0, part.label) if len(part.args) > 1 else type(part)(whole)


def _multiplied_out(node: cp.Expression) -> cp.Expression | None:
    """None if some entry's quadratic part is neither convex nor concave."""
    expander, entries = Expander(node.variables()), cp.vec(node, "F")
    if node.parameters() or expander.length > MAX_ENTRIES or node.size > MAX_PRODUCTS:
        return None
    found = [_scalar(expander, entries[k] if node.shape else node) for k in range(node.size)]
    if any(entry is None for entry in found):
        return None
    return cp.reshape(cp.hstack(found), node.shape, "F") if node.shape else found[0]


def _scalar(expander: Expander, node: cp.Expression) -> cp.Expression | None:
    quadratic, z = expander.quadratic(node), expander.variables[0]
    P, q, r = quadratic.Q[:-1, :-1], 2 * quadratic.Q[-1, :-1], quadratic.Q[-1, -1]
    if (values := spectrum(P)[1]).min() < 0 < values.max():
        return None
    if len(expander.variables) == 1 and not z.shape:
        return sum(quadratic.others, P.item() * cp.square(z) + q.item() * z + r)
    z = z if len(expander.variables) == 1 and z.ndim == 1 else expander.stacked
    curved = with_true_curvature(cp.quad_form(z, P)) if np.any(values) else 0
    return sum(quadratic.others, curved + q @ z + r)
