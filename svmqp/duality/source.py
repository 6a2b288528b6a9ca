"""A program as Python source. The dual is built by running that source, so the two agree."""

from typing import Any

import cvxpy as cp

from svmqp.duality.forms import Form
from svmqp.duality.kernelise import data_matrix
from svmqp.duality.naming import in_python
from svmqp.duality.notation import Notation
from svmqp.duality.program import Program, Relation
from svmqp.duality.symbols import Symbol


def data(program: Program) -> dict[str, Any]:
    """The arguments of the function in `source`."""
    given = [symbol for symbol in program.symbols("constant") if not symbol.definition]
    given.sort(key=lambda symbol: (-len(symbol.shape), symbol.serial))
    return {in_python(symbol.name): symbol.value for symbol in given}


def sizes(X: Symbol | None) -> dict[int, str]:
    """The names n and d for the data's two lengths, if those can be told apart."""
    return (
        dict(zip(X.shape, "nd")) if X and not X.definition and len(set(X.shape) - {1}) == 2 else {}
    )


def source(program: Program) -> str:
    """A function `dual`, from the data to a cvxpy.Problem."""
    arguments, body = data(program), []
    python = Notation("python", sizes(X := data_matrix(program)))
    if X and python.sizes:
        body.append(f"n, d = {python.name(X.name)}.shape")
    for symbol in program.symbols("constant"):
        if symbol.definition:
            body.append(
                f"{python.name(symbol.name)} = {python.form(symbol.definition, whole=True)}"
            )
    for symbol in program.symbols("dual"):
        shape = python.shape(symbol.shape)
        shape = "" if not symbol.shape else f"{shape[1:-2] if len(symbol.shape) == 1 else shape}, "
        body.append(f'{python.name(symbol.name)} = cp.Variable({shape}name="{symbol.name}")')
    sense, objective = (
        ("Minimize", -program.objective) if program.negated else ("Maximize", program.objective)
    )
    constraints = [f"        {_constraint(relation, python)}," for relation in program.relations]
    body += [
        "return cp.Problem(",
        f"    cp.{sense}({python.form(objective)}),",
        "    [",
        *constraints,
        "    ],",
        ")",
    ]
    function = "\n    ".join([f"def dual({', '.join(arguments)}):", *body])
    imports = {
        "cp.": "import cvxpy as cp",
        "np.": "import numpy as np",
        "sparse.": "from scipy import sparse",
    }
    return "\n".join(
        [*(line for use, line in imports.items() if use in function), "", "", function, ""]
    )


def built(program: Program) -> cp.Problem:
    namespace: dict[str, Any] = {}
    exec(source(program), namespace)  # names were reduced to identifiers, so nothing else can run
    return namespace["dual"](**data(program))


def orientation(equation: Relation) -> int:
    """−1 if the equation is written negated, so that it does not start with a minus."""
    first = next((term for term in equation.excess.terms if not term.is_constant), None)
    return -1 if first and first.coefficient.number < 0 else 1


def balanced(relation: Relation) -> tuple[Form, str, Form]:
    """A relation with its variables on the left, unless they would need a minus there."""
    moving, fixed = relation.excess.split(lambda term: not term.is_constant)
    if relation.is_equality:
        return moving * orientation(relation), "==", fixed * -orientation(relation)
    rising, falling = moving.split(lambda term: term.coefficient.number > 0)
    return (rising, "<=", -fixed - falling) if rising.terms else (-falling, ">=", fixed)


def _constraint(relation: Relation, python: Notation) -> str:
    left, sense, right = balanced(relation)
    side = f"{python.form(left, whole=relation.is_equality)}"
    side = f"cp.Constant(0) + {side}" if left.is_constant else side
    return f"{side}{python.word(sense)}{python.form(right)}"
