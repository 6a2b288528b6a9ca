"""A formula as a tree.

| Kind                         | `text`         | `indices`     | `args`                       |
|------------------------------|----------------|---------------|------------------------------|
| number, ones                 | its digits     |               |                              |
| symbol, call                 | its name       | its subscript | a call's arguments           |
| add, times, hadamard         |                |               | terms or factors             |
| minus, group, transpose, abs |                |               | the operand                  |
| over, power, inner           |                |               | the two operands             |
| norm, function               | p, or its name |               | the operands                 |
| reduce                       | Σ, max or min  | those bound   | the body, and any conditions |
| array                        |                | those bound   | the body                     |
| entry                        |                | those picked  | the body                     |
| derivative                   |                |               | the function, the variable   |
| optimum                      | min or max     |               | the body, what is under it   |
| relation                     | =, ≤, ∈, …     |               | its two sides                |
| when                         |                |               | a relation, its conditions   |
| problem                      |                |               | an optimum, its constraints  |
| list                         | its brackets   |               | its items                    |

A `dot` among the factors is only printed. A `size` after a sum's body is its upper limit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from svmqp.verification.written.reading.tokens import NOWHERE, Place

NAMED, BINDERS = ("symbol", "call"), ("reduce", "array")


@dataclass(frozen=True)
class Node:
    kind: str
    args: tuple["Node", ...] = ()
    text: str = ""
    indices: tuple[str, ...] = ()
    place: Place = field(default=NOWHERE, compare=False, repr=False)

    def __iter__(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        yield self
        for arg in self.args:
            yield from arg

    def with_args(self, *args: "Node") -> "Node":
        return Node(self.kind, args, self.text, self.indices, self.place)

    def map(self, change: Callable[["Node"], "Node"]) -> "Node":
        return self.with_args(*map(change, self.args)) if self.args else self

    def has(self, *kinds: str) -> bool:
        return any(node.kind in kinds for node in self)

    @cached_property
    def names(self) -> tuple[str, ...]:
        own = (self.text,) if self.kind in NAMED else ()
        return tuple(dict.fromkeys(own + sum((arg.names for arg in self.args), ())))

    @cached_property
    def free(self) -> tuple[str, ...]:
        """The indices that no sum binds."""
        below = sum((arg.free for arg in self.args), ())
        if self.kind in BINDERS:
            return tuple(dict.fromkeys(index for index in below if index not in self.indices))
        return tuple(dict.fromkeys(self.indices + below))

    @property
    def terms(self) -> tuple["Node", ...]:
        return self.args if self.kind == "add" else (self,)

    @property
    def factors(self) -> tuple["Node", ...]:
        return tuple(a for a in self.args if a.kind != "dot") if self.kind == "times" else (self,)

    @property
    def bare(self) -> "Node":
        """Without the brackets around it."""
        return self.args[0].bare if self.kind == "group" else self


def number(value: int) -> Node:
    return Node("number", text=str(value))


ZERO, ONE, TWO = number(0), number(1), number(2)
HALF = Node("over", (ONE, TWO))


def symbol(name: str, *indices: str) -> Node:
    return Node("symbol", text=name, indices=indices)


def relation(left: Node, sign: str, right: Node) -> Node:
    return Node("relation", (left, right), sign, place=right.place)


def grouped(node: Node) -> Node:
    return Node("group", (node,), place=node.place) if node.kind in ("add", "minus") else node


def unsigned(node: Node) -> Node:
    return node.args[0] if node.kind == "minus" else node


def negated(node: Node) -> Node:
    return (
        node.args[0] if node.kind == "minus" else Node("minus", (grouped(node),), place=node.place)
    )


def added(*terms: Node) -> Node:
    flat = tuple(part for term in terms for part in term.terms)
    return Node("add", flat, place=flat[0].place) if len(flat) > 1 else flat[0] if flat else ZERO


def multiplied(*factors: Node) -> Node:
    if len(factors) < 2:
        return factors[0] if factors else ONE
    flat = (part for f in factors for part in (f.args if f.kind == "times" else (grouped(f),)))
    return Node("times", tuple(flat), place=factors[-1].place)


def subtracted(left: Node, right: Node) -> Node:
    return added(*[left] * (left != ZERO), *(negated(t) for t in right.terms if t != ZERO))


def placed(node: Node, place: Place) -> Node:
    return replace(node, place=place)


def listed(*nodes: Node) -> Node:
    return Node("list", nodes)


def optimum(sense: str, variables: Sequence[str], objective: Node) -> Node:
    return Node("optimum", (objective, *map(symbol, variables)), sense)


def derivative(function: Node, variable: str) -> Node:
    return Node("derivative", (function, symbol(variable)))


def summed(indices: tuple[str, ...], body: Node) -> Node:
    return Node("reduce", (grouped(body),), "Σ", indices, body.place) if indices else body


def substituted(node: Node, changes: dict[Node, Node]) -> Node:
    return changes[node] if node in changes else node.map(lambda arg: substituted(arg, changes))


def at_index(node: Node, index: str) -> Node:
    """With another letter for its first free index."""
    return reindexed(node, {node.free[0]: index, index: node.free[0]}) if node.free else node


def reindexed(node: Node, changes: dict[str, str]) -> Node:
    """With other letters for indices, whether they are free or bound."""
    node = node.map(lambda arg: reindexed(arg, changes))
    return replace(node, indices=tuple(changes.get(index, index) for index in node.indices))
