"""A dual program as Python source, for users to copy."""

from dataclasses import dataclass, field
from typing import Any

from svmqp.duality.cones import Cone
from svmqp.duality.expressions import Relation, Shape, Symbol, length_of
from svmqp.duality.expressions.operators import Pick, Place
from svmqp.duality.printers.glossary import Glossary
from svmqp.duality.printers.notation import Notation
from svmqp.duality.stages.naming import Names, in_python
from svmqp.duality.textbook import Textbook

IMPORTS = {
    "cp.": "import cvxpy as cp",
    "np.": "import numpy as np",
    "sparse.": "from scipy import sparse",
}


@dataclass(frozen=True)
class Python(Notation):
    glossary: Glossary = field(default_factory=Glossary)
    lengths: dict[Symbol, str] = field(default_factory=dict)  # the source that gives each
    defaults: dict[str, float] = field(default_factory=dict)  # of the keyword arguments

    def length(self, axis: int) -> str:
        """One that no argument has becomes an argument itself."""
        if axis > 1 and (symbol := length_of(axis)) not in self.lengths:
            self.lengths[symbol] = name = symbol.name or self.glossary.names.new("m", "p")
            self.defaults[name] = int(axis)
        return self.lengths[symbol] if axis > 1 else f"{axis:d}"

    def shape(self, shape: Shape) -> str:
        return f"({', '.join(map(self.length, shape))}{',' * (len(shape) == 1)})"

    def entries(self, step: Pick | Place) -> str:
        count = (step.source if isinstance(step, Pick) else step.target)[0]
        if len(step.entries) > 1:
            return super().entries(step)
        return f"[{-1 if step.entries[0] == count - 1 else step.entries[0]}]"


@dataclass(frozen=True)
class Source:
    text: str  # of a function `dual`, from the data to a cvxpy.Problem
    data: dict[str, Any]  # its arguments

    @classmethod
    def of(cls, book: Textbook) -> "Source":
        python, program = Python("python", Glossary(Names(set(book.names.taken)))), book.dual
        given = [symbol for symbol in program.symbols("constant") if not symbol.definition]
        given.sort(key=lambda symbol: (-len(symbol.shape), symbol.serial))
        body = _read_lengths(book, given, python)
        for symbol in program.symbols("constant"):
            if symbol.definition and symbol.name:
                body.append(
                    f"{in_python(symbol.name)} = {python.form(symbol.definition, whole=True)}"
                )
        body += [_declaration(symbol, python) for symbol in program.symbols("dual")]
        objective = f"    cp.{program.sense}({python.form(program.stated_objective)}),"
        constraints = [
            f"        {_constraint(relation, python)}," for relation in program.relations
        ]
        body += ["return cp.Problem(", objective, "    [", *constraints, "    ],", ")"]

        required = [s for s in [*given, *python.glossary.sets.values()] if not s.is_number]
        data = {in_python(symbol.name): symbol.value for symbol in required}
        defaults = {s.name: s.value for s in given if s.is_number} | python.defaults
        signature = ", ".join([*data, *(f"{name}={value!r}" for name, value in defaults.items())])
        function = "\n    ".join([f"def dual({signature}):", *body])
        imports = [line for use, line in IMPORTS.items() if use in function]
        return cls("\n".join([*imports, "", "", function, ""]), data | defaults)


def _read_lengths(book: Textbook, given: list[Symbol], python: Python) -> list[str]:
    """Each length is read from an argument that has it."""
    body = list[str]()
    for symbol in given:
        name, lengths = in_python(symbol.name), [*map(length_of, symbol.shape)]
        if not body and [length.name for length in lengths] == ["n", "d"]:
            body.append(f"n, d = {name}.shape")
            python.lengths.update({length: length.name for length in lengths})
        for axis, length in enumerate(lengths):
            python.lengths.setdefault(length, f"{name}.shape[{axis}]")
    steps = (step for form in book.dual.forms() for term in form.walk() for step in term.chain)
    for step in steps:
        if isinstance(step, Pick | Place) and len(step.entries) > 1:
            own = step.target if isinstance(step, Pick) else step.source
            python.lengths.setdefault(length_of(own[0]), f"len({python.entries(step)})")
    return body


def _declaration(symbol: Symbol, python: Python) -> str:
    shape = python.shape(symbol.shape)
    arguments = [shape[1:-2] if len(symbol.shape) == 1 else shape] * bool(symbol.shape)
    arguments += [f'name="{symbol.name}"', *["symmetric=True"] * symbol.is_symmetric]
    return f"{in_python(symbol.name)} = cp.Variable({', '.join(arguments)})"


def _constraint(relation: Relation, python: Python) -> str:
    left, sense, right = relation.balanced
    side = f"{python.form(left, whole=relation.cone is not Cone.NONNEGATIVE)}"
    side = f"cp.Constant(0) + {side}" if left.is_constant else side
    return f"{side} {sense} {python.form(right)}"
