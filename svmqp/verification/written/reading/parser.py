"""Parse one side of a relation, by recursive descent."""

import re
from dataclasses import replace
from itertools import pairwise

from svmqp.verification.written.reading import spelling as sign
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.habits import Habits, bound_by
from svmqp.verification.written.reading.scripts import marked, subscripted
from svmqp.verification.written.reading.spelling import is_letter
from svmqp.verification.written.reading.sums import with_sums_extended
from svmqp.verification.written.reading.tokens import Token, Tokens, Unread, spelled
from svmqp.verification.written.reading.trees import Node

OPENERS, CLOSERS = "([⦃⟨", ")]⦄⟩"
PRODUCTS = ("·", "×", "*")
ENDS = (*CLOSERS, *sign.RELATIONS, "+", "-", ",", ";", "")
FEATURE_MAPS = "φΦψΨ"
SPACES = "ℝRHFVWX"  # membership of these is no constraint
SENSES = {sign.MIN: "min", sign.MAX: "max"}
NESTING = 40  # far deeper than any formula, and well within Python's stack


def split(tokens: Tokens, separators: str) -> tuple[list[Tokens], list[Token]]:
    """The pieces between those separators that are outside all brackets, and the separators."""
    pieces: list[Tokens] = []
    found, depth, start = [], 0, 0
    for at, token in enumerate(tokens):
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        if depth <= 0 and token.text in separators:
            pieces.append(tokens[start:at])
            found.append(token)
            start = at + 1
    return [*pieces, tokens[start:]], found


def parsed(tokens: Tokens, habits: Habits, depth: int = 0) -> Node:
    parser = Parser(tokens, habits, depth)
    node = parser.expression()
    is_stray = not depth and node.kind != "add" and spelled(tokens[parser.at :]) == ")"
    if parser.next and not is_stray:
        raise parser.surprise()
    return node


def bounds_of(subject: Node, space: Node) -> tuple[tuple[Node, ...], tuple[str, ...]] | None:
    """The sides and signs that say the same as membership of an interval, a box or an orthant."""
    base = space.args[0] if space.kind == "power" else space
    if base.kind == "list" and len(base.args) == 2 and base.text[0] in "[(":
        signs = tuple("≤" if bracket in "[]" else "<" for bracket in base.text)
        is_open = "∞" in base.args[1].names
        return (base.args[0], subject, base.args[1])[: 3 - is_open], signs[: 2 - is_open]
    if re.fullmatch("[ℝR](⁺|_[+0]+)", base.text) or (
        base.text in "ℝR" and space.args[1:] and space.args[1].text.endswith("+")
    ):
        return (subject, trees.ZERO), ("≥",)
    return None


class Parser:
    def __init__(self, tokens: Tokens, habits: Habits, depth: int) -> None:
        self.tokens, self.habits, self.depth, self.at = tokens, habits, depth, 0
        self.bars: list[str] = []  # the bars that are open, which end a product

    @property
    def next(self) -> str:
        return self.tokens[self.at].text if self.at < len(self.tokens) else ""

    def take(self) -> Token:
        if not self.next:
            raise self.surprise()
        self.at += 1
        return self.tokens[self.at - 1]

    def skip(self, *texts: str) -> bool:
        return self.next in texts and bool(self.take())

    def inner(self, tokens: Tokens) -> Node:
        return parsed(tokens, self.habits, self.depth + 1)

    def surprise(self) -> Unread:
        if not self.next:
            return Unread("it ends too soon, or a bracket is not closed")
        token = self.tokens[self.at]
        typed = spelled(token.parts[0]) if token.text in sign.UNKNOWN + sign.WORDS else token.text
        return Unread(f"it has {typed}, which cannot be read there")

    def expression(self) -> Node:
        terms: list[Node] = []
        while not terms or self.next in ("+", "-"):
            start, is_negative = self.at, False
            while self.next in ("+", "-"):
                is_negative ^= self.take().text == "-"
            term = self.product()
            place = self.tokens[start].place
            terms.append(Node("minus", (term,), place=place) if is_negative else term)
        return trees.added(*with_sums_extended(terms))

    def product(self) -> Node:
        factors, depth = [self.factor()], self.depth
        while self.next not in (*ENDS, *self.bars[-1:]):
            if self.skip(*PRODUCTS):
                factors += [Node("dot"), self.factor()]
            elif self.skip("/"):
                self.depth += 1
                factors = [self._quotient(_product(factors))]
            elif self.skip("∘"):
                left, self.depth = _product(factors), self.depth + 1
                factors = [Node("hadamard", (left, self.product()), place=left.place)]
            else:
                factors.append(self.factor())
        self.depth = depth
        return _product(factors)

    def _quotient(self, above: Node) -> Node:
        below = self.factor()
        if below.kind == "number" and is_letter(self.next) and above.kind != "number":
            below = _product([below, self.factor()])  # α/2C
        return Node("over", (above, below), place=above.place)

    def factor(self) -> Node:
        self.depth += 1
        if self.depth > NESTING:
            raise Unread("it is nested too deeply")
        place = self.tokens[min(self.at, len(self.tokens) - 1)].place if self.tokens else None
        node = self._primary()
        if node.text == "L" and self._follows("'", "_"):  # L′ with its variable below
            self.take()
            node = Node("derivative", (node, self.inner(self.take().parts[0])))
        node = self._scripts(replace(node, place=place or node.place))
        if node.kind == "symbol" and (arguments := self._arguments(node.text)):
            node = self._scripts(replace(node, kind="call", args=arguments))
        elif (
            node.kind == "transpose"
            and node.args[0].text in list(FEATURE_MAPS)
            and self._follows("(", "x")
        ):
            node = node.with_args(replace(node.args[0], kind="call", args=self._brackets().args))
        self.depth -= 1
        return node

    def _primary(self) -> Node:
        text = self.next
        if re.match("[0-9]", text):
            return Node("number", text=self.take().text)
        if self._follows("·", ",") or self._follows("·", ")"):  # a free argument, as in k(·, x)
            return Node("dot", place=self.take().place)
        if is_letter(text) or text in ("∞", sign.REALS):
            return trees.symbol(self.take().text)
        if text and text in OPENERS:
            return self._brackets()
        if text in ("|", "‖"):
            return self._between_bars()
        if self.skip("-"):
            return trees.grouped(trees.negated(self.factor()))
        if self.skip("±"):
            return Node("list", (one := self.factor(), trees.negated(one)), "⦃⦄")
        if self.skip(sign.ONES):
            self._limit("_")
            return Node("ones")
        if text == "Σ" or text in SENSES:
            return self._operator(self.take())
        if text in ("∂", "∇"):
            return self._derivative(self.take().text)
        if text == sign.FRACTION:
            return self._fraction(*self.take().parts)
        if text == "√":
            return Node("function", (self.inner(self.take().parts[0]),), "sqrt")
        if text == sign.FUNCTION:
            name = spelled(self.take().parts[0])
            operand = self._brackets() if self.next and self.next in OPENERS else self.factor()
            return Node("function", (operand.bare,), {"ln": "log", "sgn": "sign"}.get(name, name))
        if text == sign.ACCENT:
            inside, accent = self.take().parts
            if (node := self.inner(inside)).kind == "symbol":
                return replace(node, text=node.text[0] + spelled(accent) + node.text[1:])
            raise Unread("it has an accent over several symbols")
        raise self.surprise()

    def _brackets(self) -> Node:
        opener, bars, self.bars = self.take().text, self.bars, []
        items = [self.expression()]
        while self.skip(",", ";"):
            items.append(self.expression())
        if not self.next or self.next not in CLOSERS:
            raise self.surprise()
        brackets, self.bars = opener + self.take().text, bars
        if len(items) == 1:
            return Node("group", tuple(items), "[]" if opener == "[" else "")
        is_inner = opener == "⟨" and len(items) == 2
        return Node("inner", tuple(items)) if is_inner else Node("list", tuple(items), brackets)

    def _between_bars(self) -> Node:
        self.bars.append(self.take().text)
        inside = self.expression()
        if not self.skip(bar := self.bars.pop()):
            raise self.surprise()
        power = self._limit("^") if self._follows("^", "_") else None
        order = spelled(self._limit("_") or ())
        if bar == "|" and not order:
            node = Node("abs", (inside,))
        else:
            node = Node("norm", (inside,), order if re.fullmatch(r"\d|∞|p|q|\*", order) else "")
        return Node("power", (node, self.inner(power))) if power else node

    def _follows(self, *texts: str) -> bool:
        return tuple(token.text for token in self.tokens[self.at : self.at + len(texts)]) == texts

    def _limit(self, script: str) -> Tokens | None:
        return self.take().parts[0] if self.next == script else None

    def _operator(self, token: Token) -> Node:
        above, under = self._limit("^"), self._limit("_") or ()
        above = above or self._limit("^") or ()
        if token.text == "Σ":
            return self._reduction("Σ", under, above)
        sense = SENSES[token.text]
        if not under and self.next and self.next in OPENERS:
            start, items = self.at, self._brackets()
            if items.kind == "list":
                return Node("function", items.args, sense)
            self.at = start
        if (
            (bound := bound_by(under))
            and set(bound) <= self.habits.indices
            and under[0].text == bound[0]
        ):
            return self._reduction(sense, under, above)
        self.skip(":")
        return Node("optimum", (self.expression(), *self._under(under)), sense)

    def _under(self, under: Tokens) -> list[Node]:
        """The variables and constraints under a min, or the conditions under a sum."""
        items: list[Node] = []
        if under and under[0].text in OPENERS and under[-1].text in CLOSERS:
            under = under[1:-1]
        for piece in split(under, ",;:|" + sign.ROW + sign.SUBJECT_TO + sign.AND)[0]:
            pieces, relations = split(piece, sign.RELATIONS)
            if not piece or piece[0].text in "∀…" + sign.WORDS:
                continue
            sides, signs = tuple(map(self.inner, pieces)), tuple(r.text for r in relations)
            if signs == ("∈",):
                is_space = sides[1].names[:1] and sides[1].names[0][0] in SPACES
                sides, signs = bounds_of(*sides) or (
                    (sides[:1], ()) if is_space else (sides, signs)
                )
            links = zip(pairwise(sides), signs)
            items += [trees.relation(a, r, b) for (a, b), r in links] or sides[0].factors
        return items

    def _reduction(self, operator: str, under: Tokens, above: Tokens) -> Node:
        indices, text = tuple(bound_by(under)), spelled(under)
        conditions: list[Node] = []
        if subset := re.fullmatch(r"[a-z,]+∈✎?([A-Za-zΩ][A-Za-z_\d+-]*)", text):
            conditions = [
                trees.relation(trees.symbol("", i), "∈", trees.symbol(subset[1])) for i in indices
            ]
        elif re.search(r"[_^≠<>]", re.sub("∈.*", "", text)):
            start = next((at + 1 for at, t in enumerate(under) if t.text in ":|"), 0)
            conditions = [c for c in self._under(under[start:]) if c.kind == "relation"]
            conditions = [c for c in conditions if c.args[0].indices or c.text != "="]
        elif re.search(r"=(?![01]\b|[a-z]=)", text) or spelled(above) in self.habits.indices & {
            "i",
            "j",
        }:
            raise Unread("it has a sum over part of a range")
        size = [Node("size", text=spelled(above))] if is_letter(spelled(above)) else []
        self.skip(*PRODUCTS)
        body = self.factor() if self.next == "-" else None
        if body is None or self.next not in ENDS:
            body = _product([body, self.product()]) if body else self.product()
        return Node("reduce", (body, *conditions, *size), operator, indices)

    def _derivative(self, operator: str) -> Node:
        if under := self._limit("_"):
            return Node("derivative", (self.product(), self.inner(under)))
        if operator == "∂":
            function = self.factor()
            if self.skip("/") and self.skip("∂"):
                return Node("derivative", (function, self.factor()))
        raise Unread("it has a derivative that names no variable")

    def _fraction(self, above: Tokens, below: Tokens) -> Node:
        above, below = ([t for t in part if t.text != sign.SPACE] for part in (above, below))
        if above and len(below) > 1 and above[0].text == below[0].text and below[0].text in "∂dδ∇Δ":
            function = self.inner(above[1:]) if above[1:] else self.product()
            return Node("derivative", (function, self.inner(below[1:]).bare))
        return Node("over", (self.inner(above), self.inner(below)))

    def _arguments(self, name: str) -> tuple[Node, ...]:
        """The arguments of a call, if the brackets that follow are not a factor."""
        if self.next != "(" and not (name[0] in "LW" and self.next == "["):
            return ()
        start, inside = self.at, self._brackets()
        if inside.kind == "list" or inside.args[0].kind == "symbol" or name in FEATURE_MAPS:
            return inside.args
        points = inside.args[0].factors
        if name in "Kkκ" and [point.text for point in points] == ["x", "x"]:  # K(xᵢ·xⱼ)
            return points
        self.at = start
        return ()

    def _scripts(self, node: Node) -> Node:
        scripts = []
        while self.next in ("_", "^", "'", "⊤"):
            scripts.append(self.take())
        if len(scripts) > NESTING:
            raise Unread("it is nested too deeply")
        powers: list[Tokens] = []
        for script in scripts:
            tokens = [*script.parts[0]] if script.parts else [script]
            if script.text == "_" and node.text in ("L", "Λ") and "_" in spelled(tokens):
                node = Node("derivative", (node, self.inner(tokens)), place=node.place)  # in ξᵢ
            elif script.text == "_":
                node = subscripted(node, tokens, self.habits)
            else:
                node, rest = marked(node, tokens, self.habits)
                powers += [rest] * bool(rest)
        for power in powers:
            if power[0].text == "^":
                power = power[0].parts[0]
            if spelled(power) in ("T", "⊤", "t", "'"):
                node = Node("transpose", (node,), place=node.place)
            elif spelled(power) == "+":
                node = Node("function", (node.bare,), "pos", place=node.place)
            else:
                node = Node("power", (node, self.inner(power)), place=node.place)
        return node


def _product(factors: list[Node]) -> Node:
    return (
        factors[0] if len(factors) == 1 else Node("times", tuple(factors), place=factors[0].place)
    )
