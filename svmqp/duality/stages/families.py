"""Write a loop of like constraints, or of like terms in a sum, as one array.

A member of a family is a number or a vector, and the family has one row for each member. Whatever
is built here is compared with the loop at a random point before it is used.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import count

import cvxpy as cp
import numpy as np

from svmqp.arrays import dense, equal
from svmqp.duality import constraints, trees
from svmqp.duality.labels import letters_for
from svmqp.duality.statement import Statement

FEW = 3  # members. Two read as well on their own.
MANY = 6  # members, from which on even plain numbers read better as vectors


class Unlike(Exception):
    """The members differ in a way that no array can hold."""


@dataclass(frozen=True)
class Stacked:
    rows: cp.Expression
    is_shared: bool = False  # every member is this same expression


def in_families(statement: Statement) -> Statement:
    statement = statement.changed(lambda part: trees.rewritten(part, _sum_of_families))
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for name, constraint in statement.constraints.items():
        is_plain = constraint.size == 1 and trees.kinds(constraint) & {"Inequality", "Equality"}
        stem = (constraint.label or "").rstrip("_0123456789")
        groups[(stem, _skeleton(constraint)) if is_plain else name].append(name)
    found: dict[str, cp.Constraint] = {}
    families = {names[0]: _family(statement, names) for names in groups.values()}
    merged = {name for names in groups.values() if families[names[0]] is not None for name in names}
    taken = {*statement.variables.values(), *statement.constraints} - merged
    for name, constraint in statement.constraints.items():
        if (family := families.get(name)) is not None:
            stem = (constraint.label or "").rstrip("_0123456789")
            wanted = [stem] if stem else letters_for(family, _has_rows(families, statement))
            options = (*wanted, *(f"{wanted[0]}_{k}" for k, _ in zip(count(2), taken)))
            taken.add(name := next(option for option in options if option not in taken))
            found[name] = family
        elif name not in merged:
            found[name] = constraint
    return replace(statement, constraints=found)


def _has_rows(families: dict[str, cp.Constraint | None], statement: Statement) -> bool:
    built = [family for family in families.values() if family is not None]
    return trees.has_labelled_rows(cp.Problem(statement.objective, built))


def _family(statement: Statement, names: list[str]) -> cp.Constraint | None:
    if len(names) < FEW:
        return None
    lefts, rights, cones = zip(*(constraints.sides(statement.constraints[n]) for n in names))
    left, right = _checked([*lefts]), _checked([*rights])
    if left is None or right is None or (left.is_shared and right.is_shared):
        return None
    family = cones[0].constraint(left.rows, right.rows)
    return family if family.is_dcp() and _is_worth(family, len(names)) else None


def _sum_of_families(node: trees.Node) -> cp.Expression | None:
    if "AddExpression" not in trees.kinds(node) or node.shape or not node.variables():
        return None
    groups: dict[Hashable, list[cp.Expression]] = defaultdict(list)
    for term in node.args:
        groups[_skeleton(term)].append(term)
    terms = []
    for members in groups.values():
        found = _checked(members) if len(members) > 1 and members[0].variables() else None
        if found and not found.is_shared and _is_worth(found.rows, len(members)):
            members = [cp.sum(found.rows)]
        terms += [trees.rewritten(term, _sum_of_families) for term in members]
    return sum(terms[1:], terms[0]) if len(terms) < len(node.args) else None


def _is_worth(family: trees.Node, members: int) -> bool:
    """A few members stay as they are if merging would hide their numbers."""
    constants = [leaf for leaf in trees.leaves(family) if leaf.is_constant()]
    picks = [node for node in trees.nodes(family) if "special_index" in trees.kinds(node)]
    has_rows = members >= FEW and any(leaf.ndim == 2 for leaf in constants)
    is_whole = not picks and all(np.ptp(dense(c.value)) == 0 for c in constants if c.size > 1)
    return members >= MANY or has_rows or is_whole


def _skeleton(node: trees.Node) -> Hashable:
    """All but its unnamed numbers, and the entries that it picks."""
    if not node.args:
        is_number = isinstance(node, cp.Constant) and not getattr(node, "_name", None)
        return node.shape if is_number else id(node)
    data = () if _is_index(node) or isinstance(node, cp.Constraint) else node.get_data()
    return type(node).__name__, node.shape, str(data), tuple(map(_skeleton, node.args))


def _is_index(node: trees.Node) -> bool:
    return bool(trees.kinds(node) & {"index", "special_index"})


def _checked(members: list[cp.Expression]) -> Stacked | None:
    if any(member.size != 1 or not trees.has_values(member) for member in members):
        return None
    try:
        found = _stacked([cp.reshape(m, (), "F") if m.shape else m for m in members])
    except (Unlike, ValueError):  # CVXPY refuses shapes that do not broadcast
        return None
    random = np.random.default_rng(0)
    values = {v.id: random.uniform(0.5, 1.5, v.shape) for v in found.rows.variables()}
    looped = np.ravel([trees.value_at(member, values) for member in members])
    stacked = trees.value_at(found.rows, values)
    is_same = stacked.shape in ((), looped.shape) and np.allclose(stacked, looped, 1e-9, 0, True)
    return found if is_same else None


def _stacked(members: list[cp.Expression]) -> Stacked:
    first = members[0]
    if all(member is first for member in members):
        return Stacked(first, True)
    if not first.args:
        if all(
            equal(np.atleast_1d(dense(m.value)), np.atleast_1d(dense(first.value))) for m in members
        ):
            return Stacked(first, True)
        if len(first.shape) > 1:
            raise Unlike
        return Stacked(cp.Constant(np.array([member.value for member in members], float)))
    arguments = [_stacked([*column]) for column in zip(*(member.args for member in members))]
    if _is_index(first):
        return _picked(members, arguments[0])
    if all(argument.is_shared for argument in arguments):
        return Stacked(first, True)
    if first.ndim > 1:
        raise Unlike
    return Stacked(_applied(first, arguments, len(members)))


def _picked(members: list[cp.Expression], source: Stacked) -> Stacked:
    """Entries of one vector, or rows or columns of one matrix."""
    whole = source.rows
    if not source.is_shared:
        raise Unlike
    numbers = np.arange(whole.size).reshape(whole.shape)
    picks = np.array([member.numeric([numbers]) for member in members], int)
    if not np.ptp(picks, axis=0).any():
        return Stacked(members[0], True)
    for table, own in ((whole, numbers), (whole.T, numbers.T)):
        position = {row.tobytes(): k for k, row in enumerate(own)}
        rows = [position.get(pick.tobytes()) for pick in picks]
        if None not in rows:
            return Stacked(table if rows == [*range(len(own))] else table[np.array(rows)])
    raise Unlike


def _applied(first: cp.Expression, arguments: list[Stacked], members: int) -> cp.Expression:
    kinds, rows = trees.kinds(first), [argument.rows for argument in arguments]
    if "MulExpression" in kinds and "multiply" not in kinds:
        left, right = arguments
        if left.is_shared or right.is_shared:
            return right.rows @ left.rows.T if left.is_shared else left.rows @ right.rows
        return cp.sum(cp.multiply(*rows), axis=1)
    if "Promote" in kinds:
        return cp.outer(rows[0], np.ones(first.size))
    if kinds & {"transpose", "conj"} or (
        "reshape" in kinds and rows[0].size == members * first.size
    ):
        return cp.reshape(rows[0], (members, *first.shape), "F")
    if "quad_over_lin" in kinds and arguments[1].is_shared and rows[1].is_constant():
        squares = cp.square(rows[0])
        return (cp.sum(squares, axis=1) if squares.ndim == 2 else squares) / rows[1]
    if "Pnorm" in kinds and first.p == 2:
        return cp.norm2(rows[0], axis=1)
    if kinds & {"Sum", "norm1", "norm_inf", "max", "min", "log_sum_exp"}:
        return type(first)(rows[0], axis=1)
    if "AddExpression" in kinds:
        return sum(rows[1:], rows[0])
    if kinds & {"Elementwise", "NegExpression", "multiply", "DivExpression"}:
        shape = (members, *first.shape)
        return first.copy([cp.broadcast_to(u, shape) if u.shape != shape else u for u in rows])
    raise Unlike
