"""Define each name that the user did not choose, where it first appears."""

from dataclasses import dataclass, field, replace

import numpy as np

from svmqp.arrays import dense
from svmqp.duality.expressions import Form, Symbol, length_of
from svmqp.duality.printers.formulas import Layout, Line, Words, formula, name_of, sentence
from svmqp.duality.printers.glossary import Glossary
from svmqp.duality.printers.notation import Notation
from svmqp.duality.printers.sums import Sums

MAX_SHOWN = 6  # entries of a vector or members of a set
NOTATIONS: dict[str, tuple] = {
    "identity": ("{} is the identity matrix", Words("I", "I")),
    "placing": (
        "{} is the matrix that puts a vector's entries at the given places, and zeros elsewhere",
        Words("E[…]", r"E_{[\dots]}"),
    ),
    "indicator": ("a statement in square brackets is 1 if it holds, and else 0",),
    "vec": ("vec stacks a matrix's columns",),
    "mat": ("mat fills a matrix column by column",),
}


@dataclass
class Legend:
    """It puts lines into their notation, and adds a definition after each block that needs one."""

    notation: Notation
    sums: Sums  # for a formula about one entry
    glossary: Glossary
    labels: list[Symbol]
    defined: set[tuple[Symbol | None, str]] = field(default_factory=set)

    def completed(self, lines: list[Line]) -> list[Line]:
        found = []
        for line, following in zip(lines, [*lines[1:], None]):
            found.append(self._in_notation(line))
            is_open = following and (not following.words or following.words[0].islower())
            while not is_open and (
                new := [key for key in self.glossary.used if key not in self.defined]
            ):
                self.defined.update(new)
                clauses = [clause for key in new for clause in self._definition(*key)]
                found += [self._in_notation(_as_sentence(clauses))] if clauses else []
        return found

    def _in_notation(self, line: Line) -> Line:
        own = tuple(
            replace(f, notation=self.sums if f.at else self.notation) for f in line.formulas
        )
        str(line := replace(line, formulas=own))  # which tells the glossary what it uses
        return line

    def _definition(self, symbol: Symbol | None, role: str) -> list[Line]:
        if symbol is None:
            return [sentence(*NOTATIONS[role])]
        if role == "diagonal":
            return [
                sentence("{}", formula(Layout.DIAGONAL, name_of(symbol.names["diagonal"]), symbol))
            ]
        if role in ("row", "kernel"):
            return [self._of_rows(symbol, role)]
        if symbol.kind == "length" and symbol.owner:
            owner, axis = symbol.owner
            what = "entries" if len(owner.shape) == 1 else ("rows", "columns")[axis]
            return [sentence(f"{{}} is the number of {what} of {{}}", symbol, owner)]
        if symbol.kind == "set":
            return [sentence("{}", formula(Layout.SET, symbol, self._members(symbol)))]
        return self._of_constant(symbol) if symbol.kind == "constant" else []

    def _of_constant(self, symbol: Symbol) -> list[Line]:
        if symbol.definition:
            return [sentence("{}", formula(Layout.EQUAL, Form.of(symbol), symbol.definition))]
        if symbol.meaning:
            return [sentence("{} is " + symbol.meaning.replace("{", "(").replace("}", ")"), symbol)]
        if symbol.names.get("map"):
            return [sentence("each row of {} holds one point's features under the kernel", symbol)]
        if symbol.is_given:
            return []
        if (
            len(symbol.shape) == 1
            and symbol.shape[0] <= MAX_SHOWN
            and isinstance(symbol.value, np.ndarray)
        ):
            return [sentence("{}", formula(Layout.VECTOR, symbol, _numbers(symbol.value)))]
        size = " by ".join(f"{axis:d}" for axis in symbol.shape)
        kind = f"vector of {size} {'labels' if symbol.is_labels else 'numbers'}"
        kind = ("Parameter", kind, f"{size} matrix")[len(symbol.shape)]
        return [sentence(f"{{}} is the problem's {kind}", symbol)]

    def _of_rows(self, X: Symbol, role: str) -> Line:
        i, j = (name_of(X.names["row"], index) for index in "ij")
        if not X.names.get("map"):
            return sentence("{} is row {} of {}", i, "i", X)
        if role == "row":
            return sentence("{} holds the features of the point {}", _applied(X.names["map"], i), i)
        first, second = (_applied(X.names["map"], point) for point in (i, j))
        product = Words(f"{first.text}·{second.text}", rf"{first.latex}\cdot {second.latex}")
        return sentence("{}", formula(Layout.EQUAL, _applied(X.names["kernel"], i, j), product))

    def _members(self, symbol: Symbol) -> Words:
        members, axis = symbol.value, length_of(symbol.shape[0])
        for y in (y for y in self.labels if length_of(y.shape[0]) is axis):
            for sign in (1, -1):
                if np.array_equal(np.flatnonzero(dense(y.value) == sign), members):
                    own, number = name_of(y.name, "i"), _numbers([sign])
                    return Words(f"i : {own.text} = {number.text}", f"i : {own.latex} = {sign}")
        if len(members) <= MAX_SHOWN:
            return _numbers(members)
        is_run = (np.diff(members) == 1).all()
        first, last = _numbers(members[: 2 if is_run else MAX_SHOWN - 1]), f"{members[-1]}"
        return Words(f"{first.text}, …, {last}", rf"{first.latex}, \dots, {last}")


def _as_sentence(clauses: list[Line]) -> Line:
    *others, last = (clause.words for clause in clauses)
    words = ", ".join([*others, "and " * bool(others) + last])
    return Line(f"Here {words}.", tuple(one for clause in clauses for one in clause.formulas))


def _applied(name: str, *arguments: Words) -> Words:
    own = name_of(name)
    text, latex = (", ".join(getattr(a, style) for a in arguments) for style in ("text", "latex"))
    return Words(f"{own.text}({text})", f"{own.latex}({latex})")


def _numbers(values: np.ndarray | list[int]) -> Words:
    text, latex = (
        ", ".join(f"{notation.form(Form.filled(float(value)))}" for value in values)
        for notation in (Notation("text"), Notation("latex"))
    )
    return Words(text, latex)
