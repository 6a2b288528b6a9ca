"""Names that a file defines, such as f(x) or Q, and those that have a usual meaning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, takewhile

from svmqp.verification.written.meaning.letters import USUAL_MULTIPLIERS
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.habits import Habits
from svmqp.verification.written.reading.normalise import normalised
from svmqp.verification.written.reading.parser import parsed
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import NOWHERE, tokenised
from svmqp.verification.written.reading.trees import NAMED, Node

# What a letter means if the file does not say. The points are xᵢ and their labels yᵢ.
CONVENTIONS = {
    "K": r"K_{ij} = k(x_i, x_j)",
    **{name: rf"{name}_{{ij}} = y_i y_j k(x_i, x_j)" for name in "QHG"},
    "Y": r"Y = \diag(y)",
}
TRIED = 8  # definitions of one name


@dataclass(frozen=True)
class Definition:
    head: Node
    body: Node
    position: int = 0

    @property
    def is_solved(self) -> bool:
        """Whether it gives a function by its multipliers, as f(x) = Σ αᵢyᵢk(xᵢ, x) + b does."""
        has_multipliers = any(n.text[:1] in USUAL_MULTIPLIERS and n.indices for n in self.body)
        return bool(self.head.args) and has_multipliers

    def applied(self, use: Node) -> Node:
        """The body, with the arguments and the indices of a use."""
        head = self.head
        taken = {index for node in (*use, *head) for index in node.indices}
        fresh = (name for n in count() if (name := f"#{n}") not in taken)
        bound = {
            index for node in self.body if node.kind in trees.BINDERS for index in node.indices
        }
        body = trees.reindexed(self.body, dict(zip(sorted(bound - set(head.free)), fresh)))
        if use.args:
            body = trees.substituted(body, dict(zip(head.args, map(trees.grouped, use.args))))
        if head.indices:
            body = Node("array", (body,), indices=head.indices)
        return Node("entry", (body,), indices=use.indices) if use.indices else trees.grouped(body)


class Definitions:
    """Every equation that has a name alone on one side. `lengths` has letters such as n."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._by_name: dict[str, list[Definition]] = defaultdict(list)
        for position, statement in enumerate(statements):
            for definition in _definitions(statement, position):
                self._by_name[definition.head.text].append(definition)
        nodes = [node for statement in statements for node in statement.whole]
        self.lengths = {*"nNm", *(node.text for node in nodes if node.kind == "size")}
        self.lengths |= {size for statement in statements for _, size in statement.sizes}
        self.lengths -= {node.args[0].text for node in nodes if node.kind == "transpose"}

    def of(self, use: Node, position: int) -> list[Definition]:
        """Those that fit a use, with the nearest earlier one first."""
        named = self._by_name.get(use.text, [])
        fitting = [d for d in named if len(d.head.args) in (len(use.args), 0) or not use.args]
        fitting.sort(key=lambda d: (d.is_solved, d.position > position, abs(d.position - position)))
        return fitting[:TRIED]


def _definitions(statement: Statement, position: int) -> Iterator[Definition]:
    equations = len([*takewhile("=".__eq__, statement.relations)])  # as in g = … ≤ 0
    sides = [s.args[0] if s.kind == "optimum" else s for s in statement.sides[: equations + 1]]
    is_turned = sides[-1].kind == "call" or sides[-1].text[:1].isupper()  # Bx = f defines no f
    heads = [side for side in (sides[0], *sides[-1:] * is_turned) if side.kind in NAMED]
    bodies = [side for side in sides if side.names and not side.has("unread", "optimum")]
    for head in heads if not statement.conditions else ():
        yield from (
            Definition(head, body, position) for body in bodies if head.text not in body.names
        )


@cache
def convention(name: str) -> Definition:
    head, body = (tokenised([(side, NOWHERE)])[:-1] for side in CONVENTIONS[name].split("="))
    return Definition(parsed(normalised(head), Habits()), parsed(normalised(body), Habits()))
