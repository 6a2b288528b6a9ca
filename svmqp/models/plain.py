"""Any cvxpy.Problem as a model."""

from dataclasses import dataclass
from functools import cached_property

import cvxpy as cp

from svmqp.arrays import Array
from svmqp.display import Block, Paragraph
from svmqp.duality import trees
from svmqp.duality.quadratics import with_true_curvature
from svmqp.errors import InputError, listing
from svmqp.functions import variables_in
from svmqp.models.model import Model
from svmqp.reduction import Epigraph

TALL = 1000  # rows; a smaller problem goes straight to a conic solver


def as_model(given: Model | cp.Problem) -> Model:
    if not isinstance(given, Model | cp.Problem):
        raise InputError(
            "A model, such as svmqp.c_svm(X, y), or a cvxpy.Problem is needed, not a "
            f"{type(given).__name__}."
        )
    return given if isinstance(given, Model) else PlainProblem(given)


@dataclass(frozen=True, eq=False, repr=False)
class PlainProblem(Model):
    problem: cp.Problem

    title = "CVXPY problem"

    @property
    def statement(self) -> cp.Problem:
        return self.problem

    @cached_property
    def _is_tall_and_convex(self) -> bool:
        leaves = trees.leaves(self.problem)
        is_tall = max((leaf.shape[0] for leaf in leaves if leaf.shape), default=0) >= TALL
        if not is_tall or not trees.minimises(self.problem):
            return False
        if not with_true_curvature(self.problem).is_dcp():
            return False
        objective = self.problem.objective
        trees.require_no_stray_broadcast(objective.expr, trees.words_for(objective))
        for constraint in self.problem.constraints:
            trees.require_no_stray_broadcast(constraint, trees.words_for(constraint))
        return True

    @property
    def epigraph(self) -> Epigraph | None:
        return self._read() if self._is_tall_and_convex else None

    def _describe(self, lines: Array | None = None) -> list[Block]:
        names = listing(variable.name() for variable in variables_in(self.problem))
        return [Paragraph(f"Model: a CVXPY problem in {names}.")]
