"""How far a sum reaches, and which index it runs over if it does not say."""

from collections.abc import Sequence
from dataclasses import replace

from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.trees import Node


def _loose(node: Node) -> set[str]:
    """The free indices, without those that a Σ with no limits is about to take."""
    if node.kind == "reduce":
        return _loose(node.args[0]) - set(node.indices) if node.indices else set()
    return set(node.indices).union(*map(_loose, node.args))


def with_sums_extended(terms: list[Node]) -> list[Node]:
    """A sum takes in the later terms that use its index, as in Σᵢ αᵢ − μᵢ."""

    def extended(node: Node, later: list[Node]) -> Node:
        if node.kind in ("minus", "times"):
            return node.with_args(*node.args[:-1], extended(node.args[-1], later))
        if node.kind != "reduce" or node.text != "Σ":
            return node
        body = extended(node.args[0], later)
        using = [at for at, term in enumerate(later, 1) if _loose(term) & set(node.indices)]
        if using:
            body = trees.grouped(trees.added(body, *later[: using[-1]]))
            del later[: using[-1]]
        return node.with_args(body, *node.args[1:])

    done = []
    while terms:
        done.append(extended(terms.pop(0), terms))
    return done


def with_sums_indexed(sides: Sequence[Node]) -> tuple[Node, ...]:
    """Give each Σ that has no limits the indices in its term that are not free outside sums."""

    def outside(node: Node) -> set[str]:
        return set() if node.kind == "reduce" else set(node.indices).union(*map(outside, node.args))

    def indexed(node: Node, taken: set[str]) -> Node:
        if node.kind == "reduce" and not node.indices:
            body = node.args[0]
            own = [index for index in body.free if index not in taken] or list(body.free[:1])
            is_outer = any(inner.kind == "reduce" and not inner.indices for inner in body)
            node = replace(node, indices=tuple(own[:1] if is_outer else own))
        bound = set(node.indices) if node.kind == "reduce" else set()
        return node.map(lambda arg: indexed(arg, taken | bound))

    free = set().union(*map(outside, sides))
    return tuple(indexed(side, free) for side in sides)
