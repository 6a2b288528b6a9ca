"""Replace each atom that has no record by the variables and constraints of CVXPY's cone form."""

import warnings
from dataclasses import replace
from itertools import count

import cvxpy as cp
from cvxpy.reductions.dcp2cone.dcp2cone import Dcp2Cone

from svmqp.duality import constraints, trees
from svmqp.duality.expressions.atom import record_of
from svmqp.duality.statement import Statement
from svmqp.errors import InputError


def in_cone_form(statement: Statement) -> Statement:
    """It has the same optimum, at the same values of the user's own variables."""
    added, atoms = list[cp.Constraint](), dict[str, None]()

    def lowered(node: trees.Node, has_fixed_weight: bool) -> trees.Node:
        def change(node: trees.Node) -> cp.Expression | None:
            if not isinstance(node, cp.Expression) or not node.args:
                return None
            if node.is_atom_affine() or not node.variables():
                return None if node.variables() else node
            if (record := record_of(node)) and (has_fixed_weight or record.has_perspective):
                arguments = [lowered(argument, False) for argument in node.args]
                is_same = all(new is old for new, old in zip(arguments, node.args))
                return node if is_same else node.copy(arguments)
            atoms[type(node).__name__.removesuffix("Approx")] = None
            bound, cones = _canonical(node)
            added.extend(cones)
            return bound

        return trees.rewritten(node, change)

    found = statement.changed(lambda part: lowered(part, part is statement.objective))
    return _with_names(found, added, tuple(atoms)) if atoms else statement


def _canonical(node: cp.Expression) -> tuple[cp.Expression, list[cp.Constraint]]:
    with warnings.catch_warnings(action="ignore"):
        bound, cones = Dcp2Cone().canonicalize_tree(node, False)
    if not bound.is_affine() or cp.Problem(cp.Minimize(0), cones).is_mixed_integer():
        raise InputError(f"No dual is derived for {type(node).__name__}, in {trees.brief(node)}.")
    return constraints.with_sign(bound, node), cones


def _with_names(found: Statement, added: list[cp.Constraint], atoms: tuple[str, ...]) -> Statement:
    whole = cp.Problem(found.objective, [*found.constraints.values(), *added])
    new = [v for v in whole.variables() if v.id not in found.variables]
    added = added + [c for variable in new for c in constraints.of_attributes(variable)]
    taken = {*found.variables.values(), *found.constraints}
    of_variables, of_cones = (
        filter(lambda name: name not in taken, map(f"{letter}_{{}}".format, count(1)))
        for letter in ("u", "zeta")
    )
    variables, cones = dict(zip((v.id for v in new), of_variables)), dict(zip(of_cones, added))
    return replace(
        found,
        constraints=found.constraints | cones,
        variables=found.variables | variables,
        auxiliary=frozenset([*variables.values(), *cones]),
        in_cone_form=atoms,
    )
