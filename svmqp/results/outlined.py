"""A formulation's predictor, and its function at the training rows that its outline shows."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.display import point
from svmqp.functions import Function, Readout
from svmqp.kernels.decision import Affine, Ball, DecisionFunction, Mixed, SideBySide
from svmqp.models import Outline
from svmqp.models.classifier import classifier_roles
from svmqp.models.one_class import novelty_roles
from svmqp.models.svr import tube_roles
from svmqp.prediction.predictor import Predictor
from svmqp.results.fit import BOUNDARY_PADDING
from svmqp.results.trained import Trained

ON_MARGIN = 1e-7  # of a typical score: how nearly a certified answer puts a row on its margin


@dataclass(frozen=True, eq=False)
class OutlinedFit:
    outline: Outline
    trained: tuple[Trained, ...]  # whose sum predicts
    b: float
    fitted: Array  # the decision function at each row
    shift: float  # which is added to that to predict
    level: float

    @property
    def w(self) -> Array | None:
        first, *others = self.trained
        return first.w if isinstance(first.function, Affine) and not others else None

    @property
    def b_interval(self) -> tuple[float, float]:
        return self.b, self.b

    @property
    def margin(self) -> float:
        return self.level * (self.outline.rule == "sign")

    @property
    def epsilon(self) -> float | None:
        return self.level if self.outline.rule == "value" else None

    @property
    def w_norm(self) -> float:
        return float(np.linalg.norm([own.norm for own in self.trained]))

    @property
    def margin_width(self) -> float:
        return 2 * (self.margin or 1) / self.w_norm if self.w_norm else np.inf

    @property
    def has_row_losses(self) -> bool:
        return self.outline.is_labelled or self.outline.data.task == "novelty detection"

    @property
    def beta(self) -> Array:
        if not self.has_row_losses:
            raise AttributeError("beta")
        return self.trained[0].shares[self.outline.rows]

    @property
    def alpha(self) -> Array:
        return self.beta * self.outline.data.y + 0.0 if self.outline.rule == "sign" else self.beta

    @property
    def xi(self) -> Array:
        """How far each row is past its margin or outside its tube."""
        if not self.has_row_losses:
            raise AttributeError("xi")
        return np.where(self._side > 0, self._violations, 0).sum(axis=0)

    @property
    def free(self) -> Array:
        return np.flatnonzero((self._side == 0).any(axis=0) & (self.beta != 0))

    @cached_property
    def _violations(self) -> Array:
        y, f, level = self.outline.data.y, self.fitted + self.shift, self.level
        is_tube = self.outline.rule == "value"
        return np.array([y - f - level, f - y - level] if is_tube else [level - y * f])

    @cached_property
    def _side(self) -> Array:
        typical, v = np.mean(np.abs(self.trained[0].scores)) + abs(self.level), self._violations
        return np.where(np.abs(v) <= ON_MARGIN * typical, 0, np.sign(v)).astype(int)

    @cached_property
    def roles(self) -> Array:
        if not self.has_row_losses:
            return np.full(len(self.fitted), "point")
        if not self.outline.is_labelled:
            return novelty_roles(self._side[0])
        if self.outline.rule == "value":
            return tube_roles(self._side)
        side = self._side[0] if self.level > 0 else None
        return classifier_roles(side, self.fitted + self.shift, self.outline.data.y)

    @property
    def notes(self) -> tuple[str, ...]:
        shift = f"Predictions use f(x) {self.shift:+.8g}, as the loss does.".replace(") -", ") − ")
        idle = f"The loss multiplies f by 0 in {self.outline.idle:,} rows. Labels must be ±1."
        return (
            *[shift.replace(") +", ") + ")] * bool(self.shift),
            *[idle] * bool(self.outline.idle),
        )

    def summary(self) -> list[list[str]]:
        """The rows of a table about the function."""
        rows = [] if self.w is None else [["w", point(self.w)]]
        rows += [["b", f"{self.b:.8g}"], ["‖w‖", f"{self.w_norm:.6g}"]] * (len(self.trained) == 1)
        if self.outline.is_labelled and self.outline.rule == "value":
            error = np.sqrt(np.mean((self.fitted + self.shift - self.outline.data.y) ** 2))
            rows.append(["RMS error", f"{error:.6g}"])
        roles = Counter(self.roles.tolist()).most_common()
        words = ", ".join(f"{count:,} {role}" for role, count in roles)
        return rows + [["rows", words]] * self.has_row_losses


def outlined(
    outline: Outline,
    readout: Readout,
    trained: Mapping[Function, Trained],
    value_of: Callable[[cp.Expression], Array],
) -> tuple[Predictor, OutlinedFit | None]:
    """There is a fit unless the predictor has a column for each class."""
    own = tuple(trained[f] for f in readout.functions)
    if outline.rule in ("largest", "rank"):
        thresholds = None if readout.thresholds is None else value_of(readout.thresholds)
        return Predictor.of(outline.data, _by_class(own, thresholds)), None
    function = _sum(own)
    if outline.rule == "ball":
        function = Ball(function, readout.functions[0].kernel)
    first = own[0].function
    fitted = (
        own[0].scores[outline.rows] + first.offset
        if function is first
        else function(outline.data.X)
    )
    b = sum(value_of(f.b).item() for f in readout.functions)
    shift, level = (value_of(cp.Expression.cast(x)).item() for x in (outline.shift, outline.level))
    fit = OutlinedFit(outline, own, b, fitted, shift, level)
    if outline.data.task == "novelty detection":  # so that no row on the boundary is an outlier
        errors = np.abs(fitted + shift)[fit.roles == "on boundary"]
        padding = 2 * errors.max(initial=0) + BOUNDARY_PADDING * (abs(b) + abs(shift))
        function = Mixed(function, np.ones(1), float(padding))
    return replace(Predictor.of(outline.data, function), shift=shift), fit


def _sum(trained: tuple[Trained, ...]) -> DecisionFunction:
    functions = tuple(own.function for own in trained)
    return (
        Mixed(SideBySide(functions), np.ones(len(functions)), 0.0)
        if functions[1:]
        else functions[0]
    )


def _by_class(trained: tuple[Trained, ...], thresholds: Array | None) -> DecisionFunction:
    """A column for each class, of which the largest wins. For two classes, their difference."""
    if thresholds is None:
        count, columns = len(trained), SideBySide(tuple(own.function for own in trained))
        return Mixed(columns, np.array([-1.0, 1.0]), 0.0) if count == 2 else columns
    # A rank's score rises over the one below by f(x) less the threshold between them.
    ranks, costs = np.arange(len(thresholds) + 1.0), np.cumsum([0, *np.sort(thresholds)])
    if len(thresholds) == 1:
        return Mixed(_sum(trained), ranks[1:], -float(costs[1]))
    return Mixed(_sum(trained), ranks[None], -costs)
