"""What the textbook models share: their data, their named variables, and their box problem."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.box import Answer, Box, Space, answer_at, min_margin, offsets_with_mean
from svmqp.certify import kkt
from svmqp.certify.certificate import Certificate
from svmqp.data import validate
from svmqp.data.training import TrainingData
from svmqp.display import Block, Paragraph
from svmqp.duality.trees import value_at
from svmqp.errors import InputError
from svmqp.functions import Embedding, Function, Scores
from svmqp.kernels.functions import Linear
from svmqp.models.model import Model
from svmqp.models.variant import Variant

FEASIBLE = 1e-7  # a constraint missed by less than this, as solvers miss them, counts as met


def labelled(**constraints: cp.Constraint) -> list[cp.Constraint]:
    """Constraints that carry the names of their multipliers."""
    return [constraint.set_label(name) for name, constraint in constraints.items()]


def named(name: str, value: Any) -> cp.Expression:
    """A constant that keeps its name in a derivation. A Parameter has a name of its own."""
    if isinstance(value, cp.Expression):
        return value
    return cp.Constant(validate.floats(name, value), name=name)


@dataclass(frozen=True, eq=False, repr=False)
class Preset(Model, ABC):
    data: TrainingData
    embedding: Embedding

    has_preset = True
    has_probabilities: ClassVar[bool] = False
    solves_for_margin: ClassVar[bool] = False  # as the ν-SVM does for ρ
    formulas: ClassVar[Mapping[str, str]]  # the KKT conditions, in this model's notation

    @abstractmethod
    def as_box(self, space: Space) -> Box:
        """The same problem in the form that the certificate and the solvers take."""

    @abstractmethod
    def roles(self, side: Array, decision: Array) -> Array:
        """Each row's role, from whether it violates (+1), meets (0) or exceeds (−1) its margin."""

    @property
    def preset(self) -> "Preset":
        return self

    @property
    def settings(self) -> dict[str, float]:
        """C, ν and ε by name, as far as the user sets them."""
        return {field.name: getattr(self, field.name) for field in fields(self)[2:]}

    @property
    def caption(self) -> str:
        symbols = {"C": "C", "nu": "ν", "epsilon": "ε"}
        settings = [
            f"{symbols[k]} "
            + ("a Parameter" if isinstance(v, cp.Expression) else f"= {float(v):g}")
            for k, v in self.settings.items()
        ]
        kernel = [f"kernel {self.kernel.caption}"] * (not isinstance(self.kernel, Linear))
        return ", ".join([self.title, *settings, *kernel])

    def _describe(self, lines: Array | None = None) -> list[Block]:
        words = f"{self.caption}, on {len(self.data):,} rows"
        if self.data.task == "classification":
            negative, positive = self.classes.tolist()
            words += f"; y = +1 is {positive!r} and y = −1 is {negative!r}"
        return [Paragraph(f"Model: {words}.")]

    # New models from this one.

    def subject_to(self, *unnamed: cp.Constraint, **named: cp.Constraint) -> Model:
        return Variant(base=self).subject_to(*unnamed, **named)

    def penalize(self, *terms: cp.Expression) -> Model:
        return Variant(base=self).penalize(*terms)

    def rebuilt(self, **changes: Any) -> "Preset":
        return replace(self, **changes)

    def among(self, rows: Array) -> tuple[TrainingData, Embedding]:
        """The data and the embedding of some rows."""
        data, take = self.data, self.embedding.take
        X, y, weights = (take(values, rows) for values in (self.embedding.X, data.y, data.weights))
        as_given = {name: take(values, rows) for name, values in data.as_given.items()}
        some = replace(data, X=X, y=y, weights=weights, as_given=as_given, origin=None)
        return some, replace(self.embedding, X=X)

    # The symbols of the two CVXPY problems.

    @cached_property
    def f(self) -> Function:
        return Function.on(self.embedding, self.data.names, self.b)

    @property
    def w(self) -> cp.Variable:
        return self.f.weights

    def _scores(self, b: cp.Expression | None) -> cp.Expression:
        """w·xᵢ + b at each row."""
        return Scores(self.f, self.embedding, (len(self.data),), b)

    @cached_property
    def b(self) -> cp.Expression:
        return cp.Variable(name="b")

    @cached_property
    def xi(self) -> cp.Expression:
        return cp.Variable(len(self.data), name="xi")

    @cached_property
    def alpha(self) -> cp.Expression:
        return cp.Variable(len(self.data), name="alpha")

    @property
    def variables(self) -> dict[str, cp.Variable]:
        """The primal's variables by name, but for a w whose coordinates mean nothing."""
        names = ["w"] * self.embedding.explicit + ["b", "xi", "rho", "epsilon"]
        symbols = (getattr(self, name, 0) for name in names)
        return {v.name(): v for s in symbols if isinstance(s, cp.Expression) for v in s.variables()}

    @cached_property
    def _X(self) -> cp.Constant:
        return cp.Constant(self.features, name="X" if isinstance(self.kernel, Linear) else "Phi")

    @cached_property
    def _y(self) -> cp.Constant:
        return cp.Constant(self.data.y, name="y")

    def _penalties(self, C: float) -> Array:
        """C for each row. A row without weight is free even if C is infinite."""
        weights = self.data.weights
        return float(C) * weights if np.inf > C else np.where(weights > 0, np.inf, 0)

    def _C(self, C: Any) -> cp.Expression:
        if isinstance(C, cp.Expression):  # of Parameters, whose values are checked at each solve
            return C if self._is_unweighted else C * named("weights", self.data.weights)
        each = self._penalties(C)
        return cp.Constant(each[0] if each.min() == each.max() else each, name="C")

    def _over_n(self, scalar: cp.Expression, otherwise: float) -> cp.Expression:
        """`scalar`/n, so that a derivation prints that. With weights it is C = `otherwise`."""
        return scalar / named("n", len(self.y)) if self._is_unweighted else self._C(otherwise)

    @property
    def _is_unweighted(self) -> bool:
        return bool(np.all(self.data.weights == 1))

    # The same problem, in numbers.

    @property
    def target_offset(self) -> float:
        """What was subtracted from the targets in the box problem."""
        return 0.0

    @property
    def alpha_shape(self) -> tuple[int, ...]:
        return (len(self.data),)

    @cached_property
    def box(self) -> Box:
        return self.as_box(self.embedding.space)

    @cached_property
    def feature_box(self) -> Box:
        """The box problem whose w is the variable `w`, even if the kernel is not explicit."""
        return self.box if self.embedding.explicit else self.as_box(self.embedding.coordinates)

    def centred(self) -> Self:
        """The linear model on this one's centred features and targets."""
        X = self.embedding.coordinates.X
        data = replace(self.data, X=X, y=self.data.y - self.target_offset)
        return replace(self, data=data, embedding=Embedding(X, Linear(), False, False))

    def shift(self, box: Box, w: Array) -> float:
        """b minus the mean offset, which is measured in centred coordinates."""
        return self.target_offset - box.space.at_origin(w)

    def answer(self, box: Box, w: Array, b: float | None, alpha: Array) -> Answer:
        """The user's w, b and α in the box problem. Without b, the best one."""
        best = answer_at(box, w, alpha)
        if b is None:
            return best
        offset = float(validate.shaped("b", b, ())) - self.shift(box, w)
        return replace(best, offsets=offsets_with_mean(offset, best.intervals))

    def read_w(self, w: Any) -> Array:
        return validate.shaped("w", w, (self.features.shape[1],))

    def read_alpha(self, alpha: Any, name: str = "alpha") -> Array:
        """α, or anything else with one entry for each margin, as a flat array."""
        return validate.shaped(name, alpha, self.alpha_shape).ravel()

    def intercept(self, by_name: Mapping[str, Array]) -> float:
        """b, from the values of the primal's variables."""
        return float(value_at(self.b, {v.id: by_name[v.name()] for v in self.b.variables()}))

    def margin_multipliers(self, by_name: Mapping[str, Array | float]) -> Array:
        """α as a flat array, from the multipliers of the primal's constraints."""
        alpha = np.concatenate([np.ravel(by_name[v.name()]) for v in self.alpha.variables()])
        if len(alpha) < len(self.box):  # the hard margin leaves out rows without weight
            return np.bincount(np.flatnonzero(self.box.cap > 0), alpha, len(self.box))
        return alpha

    def certify(self, box: Box, answer: Answer, tol: float, **given: Array) -> Certificate:
        return kkt.certify(box, answer, self.formulas, tol, origin=self.data.origin, **given)

    def lagrangian(
        self, w: Any, b: float, xi: Any, alpha: Any, mu: Any = None, **width: float
    ) -> float:
        box, w, alpha = self.feature_box, self.read_w(w), self.read_alpha(alpha)
        xi = np.zeros(len(box)) if xi is None else self.read_alpha(xi, "xi")
        mu = np.zeros(len(box)) if mu is None else self.read_alpha(mu, "mu")
        offset = float(validate.shaped("b", b, ())) - self.shift(box, w)
        offsets = offset + self.relative_offsets(**width)
        v = box.violations(box.space.scores(w), offsets)
        return float(box.primal_value(w @ w, offsets, xi) + alpha @ (v - xi) - mu @ xi)

    def relative_offsets(self, **width: float) -> Array:
        """Each group's offset, less b."""
        if width:
            raise InputError(f"The {self.title} has no variable {next(iter(width))}.")
        return np.zeros(1)

    def widths(self, offsets: Array) -> dict[str, float]:
        """ρ or ε by name, if the model solves for one."""
        return {}

    def primal_value(self, w: Any, b: float) -> float:
        box = self.feature_box
        answer = self.answer(box, self.read_w(w), b, np.zeros(len(box)))
        if box.hard and min_margin(box, answer) < 1 - FEASIBLE:
            return np.inf
        return kkt.upper_bound(box, answer)

    def dual_value(self, alpha: Any) -> float:
        alpha = self.read_alpha(alpha)
        if np.hstack(kkt.infeasibility(self.box, alpha)).max() > FEASIBLE:
            return -np.inf
        return kkt.lower_bound(self.box, alpha)
