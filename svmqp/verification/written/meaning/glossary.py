"""What each name in a formula stands for: a symbol of the problem, a definition or a convention."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from svmqp.verification.written.meaning.aliases import lookalikes, unmarked
from svmqp.verification.written.meaning.definitions import (
    CONVENTIONS,
    Definition,
    Definitions,
    convention,
)
from svmqp.verification.written.meaning.letters import KERNELS, USUAL_MULTIPLIERS, WEIGHTS
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.cues import CLASS_SET
from svmqp.verification.written.reading.parser import FEATURE_MAPS
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import NAMED, Node, symbol

L = symbol("ℒ")  # stands for the Lagrangian, under any of its names
MEMBER = "∈"  # starts the name of a set's indicator
NEVER_DEFINED = "xyXtwbC"  # a formula with one of these on its left is a fact, and no definition
NEVER_NEW = WEIGHTS + "XYxyc"  # in L, these are other spellings, and no multipliers
FUNCTIONS = "fghlLFJ"  # brackets after these hold arguments, and no factor
SETS = "SsMUFIVΩ"
WORK, DEPTH = 4000, 8  # names that one formula may expand to, and definitions within definitions


class Undefined(Unread):
    def __init__(self, node: Node) -> None:
        name = printing.name(node.text)
        super().__init__(f"{name} is not a symbol of the problem, and is not defined")
        self.node = node


@dataclass
class Glossary:
    """`known` has the problem's symbols. While it `is_open`, any other name is a new symbol."""

    definitions: Definitions
    variables: set[str]
    known: set[str] = field(default_factory=set)
    heads: dict[str, int] = field(default_factory=dict)  # names of L, or with −1 of −L
    is_open: bool = False
    has_features: bool = False
    has_gram: bool = False  # whether the problem has the kernel's values as a matrix K
    has_columns: bool = False  # whether a matrix of the points has them as its columns
    labels: str = "y"
    position: int = 0
    readings: dict[str, str] = field(default_factory=dict)  # names that were taken for another
    has_guessed: bool = False
    _work: int = 0

    def resolved(self, node: Node) -> Node:
        """The same formula in the problem's own symbols."""
        self._work = 0
        return self._resolved(node, ())

    def is_head(self, node: Node) -> bool:
        """Whether this is a name of the Lagrangian, or of its minimum."""
        if node.kind not in NAMED or node.text in self.known or node.indices:
            return False
        is_loss = any(arg.has("add", "inner", "call") for arg in node.args)
        return not is_loss and (
            node.text in self.heads or (node.text[0] in "LΛ" and bool(self.heads))
        )

    def is_new(self, node: Node) -> bool:
        """Whether this is only a name, and none of the problem's under any spelling."""
        is_own = self.is_head(node) or self.mentioned(replace(node, args=()))
        return node.kind in NAMED and not is_own

    def mentioned(self, formula: Node) -> set[str]:
        """The problem's symbols in a formula, under any spelling, even if it cannot be read."""
        found: set[str] = set()
        for node in (node for node in formula if node.kind in NAMED and node.text):
            spellings = (
                node,
                *unmarked(node, self.known),
                *lookalikes(node, self.known, self.labels),
            )
            found.update([other.text for other in spellings if other.text in self.known][:1])
        return found

    def _resolved(self, node: Node, expanding: tuple[str, ...]) -> Node:
        self._work += 1
        if self._work > WORK or len(expanding) > DEPTH:
            raise Unread("its definitions expand too far")
        if node.kind == "unread":
            raise Unread(node.args[0].text)
        if node.kind == "list" and node.text == "()" and len(node.args) == 2:
            node = replace(node, kind="inner")
        if node.kind == "relation" and node.text == "∈" and not node.args[0].text:
            return self._membership(node)
        if size := self._size_of_set(node):
            return size
        if node.kind in NAMED and node.text:
            return self._named(node, expanding)
        return node.map(lambda arg: self._resolved(arg, expanding))

    def _membership(self, node: Node) -> Node:
        """A set of rows is a class if its name says so, and else a guess."""
        if not (node.args[0].indices and node.args[1].text):
            raise Unread("it has a set that cannot be read")
        index, name = node.args[0].indices[0], node.args[1].text
        if CLASS_SET.search(name):
            sign = ">" if re.search("P|[+⁺]|pos", name) else "<"
            return trees.relation(symbol(self.labels, index), sign, trees.ZERO)
        if self.is_open:
            return trees.ONE
        self.has_guessed = True
        return symbol(MEMBER + name[0].upper(), index)

    def _size_of_set(self, node: Node) -> Node | None:
        """|S|, |SV| or N_S, as the sum of that set's indicator."""
        name = node.text[2:] if node.kind == "symbol" and node.text[:2] in ("n_", "N_") else ""
        if node.kind in ("abs", "norm") and (
            node.args[0].kind == "symbol" or node.names == ("S", "V")
        ):
            name = node.names[0]
        if name[:1] in list(SETS) and name not in self.known and not self.is_open:
            return trees.summed(("i",), symbol(MEMBER + name[0].upper(), "i"))
        return None

    def _named(self, node: Node, expanding: tuple[str, ...]) -> Node:
        name = node.text
        if name == "∞":
            raise Unread("it has no finite value")
        if self.is_head(node):
            return trees.grouped(trees.negated(L)) if self.heads.get(name, 1) < 0 else L
        if node.kind == "symbol" and name in self.known | self.variables:
            return node
        for meaning in (
            self._of_call(node, expanding) if node.args else self._of_symbol(node, expanding)
        ):
            with suppress(Undefined):
                return self._resolved(meaning, (*expanding, name))
        if node.kind == "symbol" and name in self.definitions.lengths and not node.indices:
            return Node("size", text=name)
        if self.is_open and node.kind == "symbol":
            return node
        raise Undefined(node)

    def _of_symbol(self, node: Node, expanding: tuple[str, ...]) -> Iterator[Node]:
        """What an unknown symbol may stand for, the surest first."""
        name, symbols = node.text, self.known | self.variables
        plainer = [] if self.is_open else list(unmarked(node, symbols))
        yield from (other for other in plainer if other.text in self.known)
        yield from self._defined(node, expanding)
        yield from plainer
        if not self.is_open or name[0] in NEVER_NEW:
            for other in lookalikes(node, symbols, self.labels):
                self.has_guessed |= other.text.lower() != name.lower()
                self.readings.setdefault(printing.name(name), printing.name(other.text))
                is_turned = self.has_columns and name == "X" and not node.indices
                yield Node("transpose", (other,)) if is_turned else other
        if name not in expanding:
            yield from self._conventional(node)

    def _of_call(self, node: Node, expanding: tuple[str, ...]) -> Iterator[Node]:
        name, point = node.text, node.args[0]
        is_of_data = not self.variables & set(trees.listed(*node.args).names)
        is_of_points = is_of_data and len(node.args) == 1 and not node.indices
        if name[0] in FEATURE_MAPS and (is_of_data or (len(node.args) == 1 and point.free)):
            self.has_features |= self.is_open and not self.known
            yield self._features(point)
            return
        if name in self.variables and is_of_points:  # a function in a kernel's space
            yield Node("inner", (symbol(name), self._features(point)))
        yield from self._defined(node, expanding)
        weights = next((letter for letter in WEIGHTS if letter in self.variables), "")
        is_at_a_point = is_of_points and point.kind == "symbol" and point.text in "xX"
        is_score = (name in "fh" and is_of_points) or (name == "y" and is_at_a_point)
        points = [arg for arg in node.args if arg.kind != "dot"]
        if _is_kernel(node) and len(points) == 1:
            yield self._features(points[0])
        elif _is_kernel(node):
            indices = [index for arg in node.args for index in arg.indices]
            is_entry = self.has_gram and len(indices) == 2
            yield (
                symbol("K", *indices)
                if is_entry
                else Node("inner", tuple(map(self._features, node.args)))
            )
        elif is_score and weights and "b" in self.variables:
            self.has_guessed = True
            self.readings.setdefault(f"{name}(x)", f"{weights}·x + b")
            yield trees.added(Node("inner", (symbol(weights), self._features(point))), symbol("b"))
        elif is_at_a_point:
            return  # nobody brackets a lone factor, so this is a function
        elif name in self.known or (self.is_open and (node.indices or name not in FUNCTIONS)):
            factor = Node("inner", node.args) if len(node.args) == 2 else point
            yield trees.multiplied(replace(node, kind="symbol", args=()), factor)

    def _features(self, point: Node) -> Node:
        return Node("function", (point,), "features") if self.has_features else point

    def _defined(self, use: Node, expanding: tuple[str, ...]) -> Iterator[Node]:
        for definition in (
            self.definitions.of(use, self.position) if use.text not in expanding else ()
        ):
            if self._may_expand(use, definition):
                yield self._taken(definition, use)

    def _taken(self, definition: Definition, use: Node) -> Node:
        self.readings.setdefault(printing.text(definition.head), printing.text(definition.body))
        return definition.applied(use)

    def _may_expand(self, use: Node, definition: Definition) -> bool:
        head, body = definition.head, definition.body
        if _is_kernel(use):  # an example of a kernel does not define it, but k + δ/C does
            return body.has("call") and len(body.terms) > 1 and not body.has("power")
        is_decision = any(node.text == "sign" for node in body)
        if is_decision or bool(use.args) > bool(head.args) or set(body.free) - set(head.free):
            return False
        if body.kind in NAMED and not self.known:
            return False
        if not self.is_open:
            return bool(use.args) or use.text not in NEVER_DEFINED or use.text == "X"
        # In the primal, a name is expanded only if it plainly is one for a part of the problem.
        has_variable = bool(self.variables & set(body.names))
        if use.args:
            is_premature = definition.is_solved and not self.variables & USUAL_MULTIPLIERS
            return (has_variable or not self.variables) and not is_premature
        is_matrix = use.text[0].isupper() and (
            len(head.indices) == 2 or body.has("transpose", "function")
        )
        is_part = use.text[0].isascii() and has_variable and len(head.indices) == len(use.indices)
        return use.text not in NEVER_DEFINED and (is_matrix or is_part)

    def _conventional(self, node: Node) -> Iterator[Node]:
        name, rank = node.text, len(node.indices)

        def picked(whole: Node) -> Node:
            return Node("entry", (whole,), indices=node.indices) if rank else whole

        if name == "e" and not rank:
            yield Node("ones")
        elif (name == "δ" and rank == 2) or name[0] == "I":
            yield picked(Node("identity"))
        elif name[0] in FEATURE_MAPS and not self.is_open:
            yield picked(Node("array", (Node("call", (symbol("x", "i"),), "φ"),), indices=("i",)))
        elif name in CONVENTIONS and (not self.is_open or (name == "Y" and not rank)):
            self.has_guessed |= name not in "YK"
            yield self._taken(convention(name), node)


def _is_kernel(node: Node) -> bool:
    return node.text[0] in KERNELS and len(node.args) == 2
