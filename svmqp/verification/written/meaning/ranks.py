"""Decide which symbols are numbers, vectors and matrices, from how they are used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from svmqp.verification.written.meaning.formulas import Formula
from svmqp.verification.written.meaning.frames import Shapes
from svmqp.verification.written.meaning.letters import INTERCEPTS, MATRICES, NUMBERS
from svmqp.verification.written.meaning.tensors import MILD, ODD, SLIGHT
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node

MISFIT = 100.0  # the strain of a formula that must have a reading and has none
MOST_CHANGES = 30  # of one rank, among which pairs are tried too


@dataclass(frozen=True)
class Clues:
    """`hints` are formulas that should have a reading, but may be wrong."""

    hints: Sequence[Node]
    declared: dict[str, int]
    variables: Sequence[str]

    def oddity(self, name: str, rank: int, indices: int) -> float:
        """How unlikely a rank is for a symbol that is written with so many indices."""
        if name in self.declared:
            return ODD * (rank != self.declared[name])
        if indices:
            is_point = name in ("x", "X") and indices == 1
            return SLIGHT * (rank != 2) if is_point else MILD * (rank - indices)
        if name[0] in MATRICES:
            return MILD * (rank != 2)
        is_number = name[0] in NUMBERS or (name in self.variables and name in INTERCEPTS)
        is_odd_matrix = rank == 2 and not name[0].isupper()
        return rank * (MILD if is_number else SLIGHT / 2) + ODD * is_odd_matrix


def declared_ranks(statements: Sequence[Statement]) -> dict[str, int]:
    """The ranks that statements such as A ∈ ℝ^{m×n} give."""
    ranks = {}
    for subject, space in (s.sides for s in statements if s.relations == ("∈",)):
        base = space.args[0] if space.kind == "power" else space
        if subject.kind == "symbol" and base.text[:1] in ("ℝ", "R"):
            own = 0 if base is space else 1 + space.args[1].has("dot")
            ranks[subject.text] = len(subject.indices) + own
    return ranks


def shaped(names: Sequence[str], needed: Sequence[Node], clues: Clues) -> Shapes:
    """The shapes under which the needed formulas have a reading, and all read most naturally.

    The search changes one rank at a time, for as long as that lowers the strain.
    """
    uses = [node for formula in needed for node in formula if node.kind == "symbol"]
    least = {n: max((len(u.indices) for u in uses if u.text == n), default=0) for n in names}
    ranks = dict(least)
    for name, rank in (
        *_evident([*needed, *clues.hints], clues.variables),
        *clues.declared.items(),
    ):
        if name in least:
            ranks[name] = max(rank, least[name])

    def strain(tried: dict[str, int], limit: float) -> float:
        shapes = Shapes.of_ranks(tried)
        total = sum(clues.oddity(name, rank, least[name]) for name, rank in tried.items())
        total += sum(_strain(shapes, formula, MISFIT) for formula in needed)
        hints = clues.hints if total < limit else ()
        return total + sum(_strain(shapes, hint, ODD + MILD) / 2 for hint in hints)

    best = strain(ranks, float("inf"))
    for _ in names:
        changes = [(n, r) for n in names for r in range(least[n], 3) if r != ranks[n]]
        tries = [ranks | {name: rank} for name, rank in changes]
        if best >= MISFIT and len(changes) <= MOST_CHANGES:
            tries += [ranks | dict(pair) for pair in combinations(changes, 2)]
        before = best
        for tried in tries:
            if (total := strain(tried, best)) < best:
                best, ranks = total, tried
        if best == before:
            break
    shapes = Shapes.of_ranks(ranks)
    for formula in needed:
        _read(shapes, formula)
    shapes.settle()
    return shapes


def _read(shapes: Shapes, node: Node) -> Formula:
    formula = Formula(shapes, node.args if node.kind == "relation" else [node])
    if node.kind != "relation" and formula.rank:
        raise Unread("its objective is not a number")
    return formula


def _strain(shapes: Shapes, node: Node, misfit: float) -> float:
    try:
        return _read(shapes, node).strain
    except Unread:
        return misfit


def _evident(formulas: Sequence[Node], variables: Sequence[str]) -> Iterator[tuple[str, int]]:
    """The ranks that a transpose, a norm, an inner product or a capital suggests at first."""
    nodes = list(trees.listed(*formulas))
    for node in nodes:
        takes_vectors = node.kind in ("transpose", "norm", "inner") or node.text in (
            "features",
            "diag",
        )
        operands = list(node.args) if takes_vectors else []
        operands += [
            after for before, after in pairwise(node.factors) if before.kind == "transpose"
        ]
        operands += _dotted(node, variables)
        yield from ((o.text, len(o.indices) + 1) for o in operands if o.kind == "symbol")
    for node in nodes:
        if node.kind == "symbol" and node.text[:1] in list(MATRICES) and not node.indices:
            yield node.text, 2


def _dotted(node: Node, variables: Sequence[str]) -> list[Node]:
    """The two sides of each dot that stands between two symbols, one of them a whole variable."""
    args = node.args if node.kind == "times" else ()
    pairs = [(a, b) for a, dot, b in zip(args, args[1:], args[2:]) if dot.kind == "dot"]
    usual = set(variables) - {*NUMBERS, *INTERCEPTS}
    plain = (
        pair for pair in pairs if all(s.kind == "symbol" and s.text not in NUMBERS for s in pair)
    )
    return [
        side
        for pair in plain
        if any(s.text in usual and not s.indices for s in pair)
        for side in pair
    ]
