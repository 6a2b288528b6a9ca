"""f(points) and ‖f‖ as leaves of a CVXPY expression.

Under a kernel they have no coordinates until every point of the problem is known, and the engines
never need any. So they stand for themselves, and `bases.py` writes them out for a conic solver.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import cvxpy as cp
import numpy as np
from cvxpy.expressions.leaf import Leaf

from svmqp.arrays import Array
from svmqp.duality import trees
from svmqp.errors import InputError
from svmqp.functions.embedding import Embedding

if TYPE_CHECKING:
    from svmqp.functions.function import Function


class Term(Leaf):
    """Handed straight to CVXPY, a term acts as its `expression`, or is refused if it has none."""

    def __init__(self, function: "Function", shape: tuple[int, ...]) -> None:
        self.function = function
        super().__init__(shape)

    def __repr__(self) -> str:
        return self.name()

    def __getstate__(self) -> dict[str, object]:
        """Without what was made from the variables, to which a deep copy gives new ids."""
        return {
            k: v for k, v in vars(self).items() if k not in ("expression", trees.CANONICAL_FORM)
        }

    def is_constant(self) -> bool:
        return False

    def at(
        self,
        rows: Mapping[Embedding, slice],
        scores: Array,
        norm: float,
        value_of: Callable[[cp.Expression], Array],
    ) -> Array:
        """Its value, from w·φ(x) at all the function's points, from ‖w‖ and from the variables."""
        if not isinstance(self, Scores):
            return np.asarray(norm)
        return scores[rows[self.points]] + (
            0 if self.b is None else trees.evaluated(self.b, value_of)
        )

    @property
    def expression(self) -> cp.Expression:
        return self._refuse()

    def _refuse(self) -> NoReturn:
        raise InputError(
            f"CVXPY cannot read {self.name()} by itself. Build the problem with svmqp.minimize or "
            "subject_to, and give CVXPY that model's .primal."
        )

    def variables(self) -> list[cp.Variable]:
        return self.expression.variables()

    def constants(self) -> list[cp.Constant]:
        return self.expression.constants()

    def copy(self, args: object = None, id_objects: dict | None = None) -> cp.Expression:
        """CVXPY copies each leaf on its way to a solver, so there it meets only its own atoms."""
        return self.expression.tree_copy(id_objects)

    def canonicalize(self) -> Any:
        return self.expression.canonical_form

    @property
    def value(self) -> Any:
        return self.expression.value

    @property
    def grad(self) -> Any:
        return self.expression.grad


class Scores(Term):
    """w·φ(x) + b at some points."""

    def __init__(
        self,
        function: "Function",
        points: Embedding,
        shape: tuple[int, ...],
        b: cp.Expression | None,
    ) -> None:
        self.points, self.b = points, b
        super().__init__(function, shape)

    def name(self) -> str:
        return f"{self.function.name}({self.size:,} point{'s' * (self.size > 1)})"

    def written(self, features: cp.Expression, w: cp.Variable) -> cp.Expression:
        scores = features @ w if self.shape else (features @ w)[0]
        return scores if self.b is None else scores + self.b

    @cached_property
    def expression(self) -> cp.Expression:
        if not (self.points.explicit or self.points is self.function.training):
            self._refuse()
        return self.written(cp.Constant(self.points.features), self.function.weights)


class Norm(Term):
    """‖w‖"""

    def __init__(self, function: "Function") -> None:
        super().__init__(function, ())

    def name(self) -> str:
        return f"{self.function.name}.norm"

    def is_nonneg(self) -> bool:
        return True

    def _is_not(self) -> bool:
        return False

    is_concave = is_linearizable_concave = is_quadratic = is_pwl = _is_not


def terms_in(part: trees.Part) -> list[Term]:
    return [leaf for leaf in trees.leaves(part) if isinstance(leaf, Term)]


def variables_in(part: trees.Part) -> list[cp.Variable]:
    """Those that have a meaning, which leaves out the coordinates of a kernel's w."""

    def behind(leaf: cp.Expression) -> Iterator[cp.Variable]:
        if isinstance(leaf, Term):
            yield from [leaf.function.w] if leaf.function.is_explicit else []
            yield from leaf.b.variables() if isinstance(leaf, Scores) and leaf.b is not None else []
        elif isinstance(leaf, cp.Variable):
            yield leaf

    return [*{id(v): v for leaf in trees.leaves(part) for v in behind(leaf)}.values()]
