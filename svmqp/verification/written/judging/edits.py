"""The simple edits that might mend a formula, the likeliest first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.printing import text
from svmqp.verification.written.reading.tokens import NOWHERE, Place
from svmqp.verification.written.reading.trees import HALF, ONE, TWO, ZERO, Node

# The arguments of these are terms, whose sign or size may be wrong.
SUMS = ("add", "relation", "group", "norm", "abs", "function")
Changes = Iterator[tuple[Node, str]]


class Edit(NamedTuple):
    formula: Node
    words: str
    place: Place


@dataclass(frozen=True)
class Stock:
    """What an edit may bring in: the problem's symbols, and terms from earlier formulas."""

    symbols: Sequence[Node]
    terms: Sequence[Node]
    data: Sequence[str]


@dataclass(frozen=True)
class Spot:
    """A part of a formula, with the indices that have a meaning there."""

    node: Node
    is_term: bool
    is_sum: bool  # whether it is a whole sum, of one term or more
    indices: tuple[str, ...]
    stock: Stock

    def in_scope(self, nodes: Sequence[Node]) -> Iterator[Node]:
        for node in nodes:
            if not node.free:
                yield node
            elif node.kind == "symbol" and not self.indices:
                yield replace(node, indices=())
            elif len(node.free) == 1:
                yield from (trees.at_index(node, index) for index in self.indices)


Rule = Callable[[Spot], Changes]


def edits(formula: Node, stock: Stock, rules: Sequence[Rule]) -> Iterator[Edit]:
    seen = {formula}
    is_side = formula.kind not in ("relation", "when")
    for rule in rules:
        for edit in _applied(
            rule, Spot(formula, is_side and formula.kind != "add", is_side, formula.free, stock)
        ):
            if edit.formula not in seen:
                seen.add(edit.formula)
                yield edit


def _applied(rule: Rule, spot: Spot) -> Iterator[Edit]:
    node = spot.node
    yield from (Edit(changed, words, node.place) for changed, words in rule(spot))
    scope = tuple(dict.fromkeys(node.indices * (node.kind == "reduce") + spot.indices))
    for at in _editable(node):
        arg = node.args[at]
        is_inside = node.kind in SUMS and arg != ZERO
        is_term, is_sum = is_inside and arg.kind != "add", is_inside and node.kind != "add"
        inner = Spot(arg, is_term, is_sum, scope, spot.stock)
        for changed, words, place in _applied(rule, inner):
            args = (*node.args[:at], changed, *node.args[at + 1 :])
            whole = trees.added(*args) if node.kind == "add" else node.with_args(*args)
            yield Edit(whole, words, node.place if place == NOWHERE else place)


def _editable(node: Node) -> Sequence[int]:
    """The arguments that may change, the last first, since a leading term is rarely wrong."""
    if node.kind == "optimum" or (node.kind == "call" and len(node.args) > 2):
        return ()
    return {"reduce": (0,), "when": (0,), "derivative": (1,)}.get(
        node.kind, range(len(node.args))[::-1]
    )


def _unsigned(term: Node) -> tuple[Node, Callable[[Node], Node]]:
    return (term.args[0], trees.negated) if term.kind == "minus" else (term, lambda node: node)


def _signs(spot: Spot) -> Changes:
    node = spot.node
    if spot.is_term:
        yield trees.negated(node), f"the sign of {text(trees.unsigned(node))} changed"


def _all_signs(spot: Spot) -> Changes:
    if spot.is_sum and not spot.is_term:
        negated = trees.added(*map(trees.negated, spot.node.terms))
        yield negated, f"the sign of {text(spot.node)} changed"


def indices(spot: Spot) -> Changes:
    node = spot.node
    if node.kind in ("symbol", "entry") and node.text != "C":
        for at in range(len(node.indices) or 1):
            for index in spot.indices:
                changed = replace(
                    node, indices=(*node.indices[:at], index, *node.indices[at + 1 :])
                )
                yield changed, f"{text(changed)} for {text(node)}"
    elif node.kind == "reduce" and len(node.indices) == 1:
        for index in dict.fromkeys((*node.free, *spot.indices)):
            yield replace(node, indices=(index,)), f"the sum over {index}"


def _numbers(spot: Spot) -> Changes:
    node = spot.node
    if node.kind == "times":
        yield from _without_factor(node, lambda factor: not factor.names)
    if node.kind == "over" and not node.args[1].names:
        yield node.args[0], f"no division by {text(node.args[1])}"
    if node.kind == "over" and node.args[0].kind == "symbol":
        yield node.with_args(ONE, node.args[1]), f"1 for {text(node.args[0])}"
    if node.kind == "number":
        yield from ((other, f"{other.text} for {node.text}") for other in (ONE, TWO, ZERO))


def _scaled(factor: Node, spot: Spot) -> Changes:
    if spot.is_term:
        term, signed = _unsigned(spot.node)
        yield signed(trees.multiplied(factor, term)), f"the factor {text(factor)}"


def _without_factor(node: Node, is_dropped: Callable[[Node], bool]) -> Changes:
    for at, factor in enumerate(node.factors):
        if is_dropped(factor):
            rest = trees.multiplied(*node.factors[:at], *node.factors[at + 1 :])
            yield rest, f"no factor {text(factor)}"


def _directions(spot: Spot) -> Changes:
    if spot.node.kind == "relation" and spot.node.text in "≤≥":
        other = "≤≥".replace(spot.node.text, "")
        yield replace(spot.node, text=other), f"{other} for {spot.node.text}"


def _sums(spot: Spot) -> Changes:
    node = spot.node
    if node.kind == "reduce" and node.text == "Σ":
        yield node.args[0], f"no sum over {', '.join(node.indices)}"
    if spot.is_term or spot.is_sum or node.kind == "reduce":
        term, signed = _unsigned(node)
        for index in node.free:
            yield signed(trees.summed((index,), term)), f"a sum over {index}"


def _fewer(spot: Spot) -> Changes:
    node = spot.node
    if node.kind == "add":
        for at, term in enumerate(node.args):
            yield trees.added(*node.args[:at], *node.args[at + 1 :]), f"no term {text(term)}"
    if node.kind == "power":
        yield node.args[0], f"{text(node.args[0])} for {text(node)}"


def _added(terms: Sequence[Node], spot: Spot) -> Changes:
    for term in spot.in_scope(terms) if spot.is_sum else ():
        for signed in (term, trees.negated(term)):
            yield trees.added(spot.node, signed), f"the term {text(signed)}"


def _more_symbols(spot: Spot) -> Changes:
    return _added([ONE, *spot.stock.symbols], spot)


def _more_terms(spot: Spot) -> Changes:
    return _added(spot.stock.terms, spot)


def _other_symbols(spot: Spot) -> Changes:
    node = spot.node
    is_known = any(node.text == symbol.text for symbol in spot.stock.symbols)
    if (node.kind == "symbol" and is_known) or (node == ONE and spot.is_term):
        for other in spot.in_scope(spot.stock.symbols):
            if node == ONE or other.indices == node.indices:
                yield other, f"{text(other)} for {text(node)}"


def _factors(spot: Spot) -> Changes:
    node = spot.node
    if node.kind == "times":
        yield from _without_factor(node, lambda factor: bool(factor.names))
    if node.kind == "norm":
        yield Node("power", (node, TWO)), f"the square of {text(node)}"
    if node.kind == "reduce" and node.text == "Σ":
        for other in replace(spot, indices=node.indices).in_scope(spot.stock.symbols):
            body = trees.multiplied(other, node.args[0])
            yield node.with_args(body, *node.args[1:]), f"the factor {text(other)}"
    elif spot.is_term:  # only by data, since a multiplier or a slack may just make it 0
        for other in spot.in_scope([s for s in spot.stock.symbols if s.text in spot.stock.data]):
            yield from _scaled(other, spot)


# One of these is evidence of a slip. A whole term might also turn another subject into this one.
SMALL_RULES: tuple[Rule, ...] = (
    _directions,
    _signs,
    _all_signs,
    indices,
    _numbers,
    partial(_scaled, HALF),
    partial(_scaled, TWO),
    _sums,
    _other_symbols,
    _more_symbols,
    _fewer,
    _factors,
)
RULES = (*SMALL_RULES, _more_terms)
