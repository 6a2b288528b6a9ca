"""Small jobs on CVXPY's expression trees."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

import cvxpy as cp
import numpy as np
from cvxpy.lin_ops.lin_utils import ID_COUNTER
from cvxpy.utilities.canonical import Canonical

from svmqp.arrays import Array, Matrix, dense
from svmqp.errors import InputError

Node: TypeAlias = "cp.Expression | cp.Constraint | cp.Minimize"
Part: TypeAlias = "Node | cp.Problem"

CANONICAL_FORM = "_lazy_canonical_form"  # which CVXPY caches on a leaf, and which holds its id


def kinds(node: Node) -> set[str]:
    """The names of a node's classes, since CVXPY renames and subclasses its atoms by release."""
    return {kind.__name__ for kind in type(node).__mro__}


def nodes(node: Node) -> Iterator[Node]:
    yield node
    for argument in node.args:
        yield from nodes(argument)


def leaves(part: Part) -> list[cp.Expression]:
    """Each once, in the order in which they appear."""
    roots = [part.objective, *part.constraints] if isinstance(part, cp.Problem) else [part]
    return [*{id(node): node for root in roots for node in nodes(root) if not node.args}.values()]


def minimises(problem: cp.Problem) -> bool:
    return isinstance(problem.objective, cp.Minimize)


def given_name(leaf: cp.Expression) -> str:
    """A variable's or a Parameter's name, or "" if CVXPY made one up."""
    return "" if re.fullmatch(r"(var|param)\d+", leaf.name()) else leaf.name()


def brief(node: Node) -> str:
    text = " ".join(str(node).split())
    return text if len(text) <= 90 else f"{text[:44]} … {text[-44:]}"


def words_for(part: cp.Constraint | cp.Minimize | cp.Maximize) -> str:
    """What a message calls this part of a problem."""
    if isinstance(part, cp.Constraint):
        return f"constraint {part.label or brief(part)}"
    return "the objective"


def replaced(node: Node, substitutes: Mapping[int, cp.Expression]) -> Node:
    """A copy with expressions in place of the variables whose ids are given."""
    return node.tree_copy(
        {id(v): substitutes[v.id] for v in node.variables() if v.id in substitutes}
    )


def rewritten(part: Part, change: Callable[[Node], cp.Expression | None]) -> Part:
    """With whatever `change` gives in place of the outermost nodes for which it gives anything."""
    if isinstance(part, cp.Problem):
        old = [part.objective, *part.constraints]
        new = [rewritten(node, change) for node in old]
        return part if all(map(operator.is_, old, new)) else cp.Problem(new[0], new[1:])
    if (changed := change(part)) is not None:
        return changed
    arguments = [rewritten(argument, change) for argument in part.args]
    if all(map(operator.is_, arguments, part.args)):
        return part
    copy = part.copy(arguments)
    return relabelled(copy, part.label) if isinstance(part, cp.Constraint) else copy


def value_at(expression: cp.Expression, values: Mapping[int, Array]) -> Array:
    """CVXPY's own value of an expression, with the variables' values by their ids."""
    return evaluated(expression, lambda variable: values[variable.id])


def evaluated(expression: cp.Expression, value_of: Callable[[cp.Expression], Array]) -> Array:
    """CVXPY's own value of an expression at those of its leaves, which are left untouched."""

    def value(node: cp.Expression) -> Matrix:
        if not node.size:
            return np.zeros(node.shape)
        if node.is_constant():
            return node.value
        if not node.args:
            return np.reshape(value_of(node), node.shape, order="F")
        return node.numeric([value(argument) for argument in node.args])

    with np.errstate(all="ignore"):
        return np.asarray(dense(value(expression)), dtype=float)


def axis_of(node: Node) -> int | None:
    """The axis along which a node reduces a matrix, or None if it reduces all entries."""
    axis = getattr(node, "axis", None)
    axes = np.unique(np.mod([] if axis is None else axis, 2))
    return int(axes[0]) if len(axes) == 1 and node.args[0].ndim == 2 else None


def exponent_of(node: Node) -> float | None:
    """p, if the node is a power with a fixed exponent p."""
    return float(node.p.value) if "Power" in kinds(node) and not node.p.parameters() else None


def diagonal_of(constant: cp.Expression) -> Array | None:
    """The diagonal of a fixed matrix that has nothing else, unless the user named it."""
    is_square = constant.ndim == 2 and constant.shape[0] == constant.shape[1]
    is_named = any(getattr(leaf, "_name", None) for leaf in leaves(constant))
    if not is_square or constant.parameters() or is_named:
        return None
    diagonal = constant.value.diagonal()
    return diagonal if (constant.value != 0).sum() == np.count_nonzero(diagonal) else None


def has_labelled_rows(problem: cp.Problem) -> bool:
    """Whether it looks like an SVM, whose multipliers have letters of their own."""
    for leaf in leaves(problem):
        if "Scores" in kinds(leaf) or (getattr(leaf, "_name", None) == "X" and leaf.is_constant()):
            return True
        is_vector = isinstance(leaf, cp.Constant) and leaf.size > 2 and leaf.size in leaf.shape
        if is_vector and np.array_equal(np.unique(dense(leaf.value)), [-1, 1]):
            return True
    return False


def unbroadcast(node: Node) -> Node:
    """The expression that CVXPY repeated to make this one, or this one itself."""
    if kinds(node) & {"broadcast_to", "Promote"}:
        return node.args[0]
    if type(node).__name__ == "MulExpression" and node.ndim == 2 == node.args[0].ndim:
        for ones, other in (node.args, node.args[::-1]):
            if (
                node.args[0].shape[1] == 1
                and isinstance(ones, cp.Constant)
                and np.all(dense(ones.value) == 1)
            ):
                return other
    return node


def require_no_stray_broadcast(root: Node, name: str) -> None:
    """An (n, 1) column against an (n,) vector makes n² entries, which is almost never meant."""
    for node in nodes(root):
        if kinds(node) & {"indicator", "PartialProblem"}:
            raise InputError(f"In {name}, a term holds constraints. List them with the others.")
        if (
            len(getattr(node, "shape", ())) != 2
            or not 1 < node.shape[0] == node.shape[1]
            or kinds(node) & {"Hstack", "Vstack"}
        ):
            continue
        n, shapes = node.shape[0], {unbroadcast(argument).shape for argument in node.args}
        if {(n,), (n, 1)} <= shapes:
            raise InputError(
                f"In {name}, shapes ({n}, 1) and ({n},) broadcast to ({n}, {n}), pairing every row "
                f"with every other. Flatten the column or, if you mean it, use (1, {n})."
            )


def require_finite(constants: Array) -> None:
    if not np.isfinite(constants).all():
        raise InputError("The problem has a constant that is infinite or NaN. Leave it out.")


def require_same(variable: cp.Variable, known: cp.Variable) -> None:
    """CVXPY takes two variables with one id for the same."""
    if variable is not known:
        names = f"{variable.name()} and {known.name()}"
        raise InputError(f"{names} share an id, after a pickle. Make the new one again.")


def has_values(node: Node) -> bool:
    return all(parameter.value is not None for parameter in node.parameters())


def require_values(parameters: list[cp.Parameter]) -> None:
    for parameter in parameters:
        if parameter.value is None:
            raise InputError(f"The Parameter {parameter.name()} has no value. Set its .value.")


def packed(state: dict[str, object]) -> tuple[dict[str, object], int]:
    """Attributes ready to be pickled or copied, and the next id that CVXPY would give out."""
    for name, value in state.items():
        if isinstance(value, cp.Problem):  # once solved, it holds a solver
            state[name] = cp.Problem(value.objective, value.constraints)
    return state, ID_COUNTER.count


def unpacked(state: dict[str, object], next_id: int) -> dict[str, object]:
    """CVXPY tells variables apart by their ids, which a pickle keeps and a deep copy renews."""
    ID_COUNTER.count = max(ID_COUNTER.count, next_id)
    for value in state.values():
        for part in value if isinstance(value, tuple) else [value]:
            for leaf in leaves(part) if isinstance(part, Canonical) else ():
                vars(leaf).pop(CANONICAL_FORM, None)
    return state


def relabelled(constraint: cp.Constraint, label: str | None) -> cp.Constraint:
    """A copy under another name, since the user may use the original again."""
    twin = constraint.copy()
    twin.label = label
    return twin
