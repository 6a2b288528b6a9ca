"""Write a problem's functions in coordinates, so that CVXPY can read it.

A function's best w lies in the span of all the points at which it is evaluated: any other part
changes no value and only adds to the norm. Under a kernel, a factor of their Gram matrix gives each
of those points coordinates in that span.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, count

import cvxpy as cp

from svmqp.arrays import Array, Matrix, equal, fingerprint, stacked
from svmqp.duality import trees
from svmqp.errors import InputError
from svmqp.functions.embedding import Embedding
from svmqp.functions.function import Function
from svmqp.functions.terms import Norm, Scores, terms_in
from svmqp.kernels.functions import Linear


@dataclass(frozen=True, eq=False)
class Basis:
    """One function in one problem."""

    function: Function
    blocks: tuple[Embedding, ...]  # its sets of points as it met them, so a preset's rows are first

    @cached_property
    def points(self) -> Embedding:
        first, *others = self.blocks
        return first.beside(stacked([block.X for block in self.blocks])) if others else first

    @cached_property
    def rows(self) -> dict[Embedding, slice]:
        """Where each block lies among the points."""
        starts = [*accumulate((block.X.shape[0] for block in self.blocks), initial=0)]
        return dict(zip(self.blocks, map(slice, starts, starts[1:])))

    @property
    def by_size(self) -> list[Embedding]:
        """A preset's own rows, and then the other blocks from the largest down."""
        own = self.function.training
        return sorted(self.blocks, key=lambda block: (block is not own, -block.X.shape[0]))

    @cached_property
    def w(self) -> cp.Variable:
        is_shared = self.function.is_explicit or self.points is self.function.first
        if is_shared:
            return self.function.weights
        return cp.Variable(self.points.features.shape[1], name=self.function.named("w"))

    @cached_property
    def placeholder(self) -> cp.Variable:
        """It holds w's name, since under a kernel even w's length takes a factorisation to find."""
        return self.w if self.function.is_explicit else cp.Variable(name=self.function.named("w"))

    def features(self, block: Embedding) -> Array:
        return block.features if block.explicit else self.points.features[self.rows[block]]


def bases_of(problem: cp.Problem) -> dict[Function, Basis]:
    blocks: dict[Function, dict[Embedding, None]] = {}
    for term in terms_in(problem):
        function = term.function
        own = blocks.setdefault(function, dict.fromkeys(filter(None, [function.training])))
        if isinstance(term, Scores):
            own[term.points] = None
    for function in (function for function, own in blocks.items() if not own):
        raise InputError(f"The problem has {function.name}.norm, but {function.name} at no point.")
    return {f: Basis(f, tuple(sorted(own, key=f.numbers.__getitem__))) for f, own in blocks.items()}


def in_coordinates(part: trees.Part, bases: dict[Function, Basis]) -> trees.Part:
    """The same with X @ w + b for f(X), and ‖w‖ for f.norm."""

    @cache
    def constants() -> dict[tuple[Basis, Embedding], cp.Constant]:
        """Equal features are one constant, even if several functions have them."""
        found, numbers = {}, count()
        alike = defaultdict[Hashable, list[cp.Constant]](list)
        for basis, block in ((own, block) for own in bases.values() for block in own.by_size):
            known = alike[fingerprint(A := basis.features(block))]
            if not any(equal(constant.value, A) for constant in known):
                known.append(_points(A, isinstance(block.kernel, Linear), next(numbers)))
            found[basis, block] = next(constant for constant in known if equal(constant.value, A))
        return found

    def change(node: trees.Node) -> cp.Expression | None:
        if trees.exponent_of(node) == 2 and isinstance(node.args[0], Norm):
            return cp.sum_squares(bases[node.args[0].function].w)
        if isinstance(node, Scores):
            basis = bases[node.function]
            return node.written(constants()[basis, node.points], basis.w)
        return cp.norm2(bases[node.function].w) if isinstance(node, Norm) else None

    return trees.rewritten(part, change)


def _points(features: Matrix, is_linear: bool, number: int) -> cp.Constant:
    if is_linear:
        name = ("X", "Z")[number] if number < 2 else f"Z_{number}"
    else:
        name = f"Phi_{number + 1}" if number else "Phi"
    constant = cp.Constant(features, name=name)
    constant.is_points = True
    return constant
