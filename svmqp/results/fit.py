"""A decision function at its own training rows: each row's multiplier, slack and role."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmqp.arrays import EPS, Array
from svmqp.box import Answer, Hinge, Logistic
from svmqp.box.answers import NEAR_MARGIN
from svmqp.display import point
from svmqp.kernels.decision import Affine, Expansion
from svmqp.models import Preset
from svmqp.results.trained import Trained

ROUNDING_ERRORS = 16  # that a row's margin may hold while it still counts as just met
BOUNDARY_PADDING = 1e-12  # of ρ, so that rounding turns no row on the boundary into an outlier


@dataclass(frozen=True, eq=False)
class Fit:
    preset: Preset
    answer: Answer
    is_certified: bool
    noise: float = 0.0  # relative, of an answer to a variant; a box answer has none
    trained: Trained | None = None  # a variant's f under a kernel, which may lean on other points

    shift = 0.0  # a preset's whole intercept is in f

    def shaped(self, values: Array) -> Array:
        return values.reshape(self.preset.alpha_shape)

    @property
    def w(self) -> Array | None:
        return self.answer.w if self.preset.embedding.explicit else None

    @property
    def b(self) -> float:
        return self.answer.offset + self.preset.shift(self.preset.box, self.answer.w)

    @property
    def b_interval(self) -> tuple[float, float]:
        box, intervals = self.preset.box, self.answer.intervals.copy()
        if self.is_certified:  # a free support vector fixes its offset, to within the tolerance
            fixed = np.unique(box.group[self._is_free])
            intervals[fixed] = self.answer.offsets[fixed, None]
        low, high = intervals.mean(axis=0) + self.preset.shift(box, self.answer.w)
        return float(low), float(high)

    @property
    def widths(self) -> dict[str, float]:
        return self.preset.widths(self.answer.offsets)

    @property
    def margin(self) -> float:
        """y·f(x) on a classifier's margin, or 0 if the model has none."""
        has_margin = self.preset.data.task == "classification" and not self.preset.has_probabilities
        return self.widths.get("rho", 1.0) * has_margin

    @property
    def w_norm(self) -> float:
        if self.trained:
            return self.trained.norm
        return float(np.sqrt(self.preset.box.space.norm_squared(self.answer.w, self.answer.scores)))

    @property
    def margin_width(self) -> float:
        half = self.margin if self.preset.solves_for_margin else 1
        return 2 * half / self.w_norm if self.w_norm else np.inf

    @property
    def epsilon(self) -> float | None:
        return self.preset.settings.get("epsilon", self.widths.get("epsilon"))

    @property
    def alpha(self) -> Array:
        return self.shaped(self.answer.alpha)

    @cached_property
    def beta(self) -> Array:
        return self.preset.box.beta(self.answer.alpha)

    @cached_property
    def xi(self) -> Array:
        loss = self.preset.box.loss
        xi = loss.slack(self._violations)
        return xi if isinstance(loss, Logistic) else xi * (self._side > 0)

    @cached_property
    def mu(self) -> Array:
        box = self.preset.box
        return box.cap - self.answer.alpha if box.has_finite_hinge else np.zeros(len(box))

    @property
    def free(self) -> Array:
        return np.unique(self.preset.box.rows_of(np.flatnonzero(self._is_free)))

    @cached_property
    def fitted(self) -> Array:
        return self.answer.scores + (self.answer.offset + self.preset.target_offset)

    @cached_property
    def roles(self) -> Array:
        return self.preset.roles(self.shaped(self._side), self.fitted)

    @property
    def values(self) -> dict[str, Array | float]:
        explicit = {} if self.w is None else {"w": self.w}
        return {**explicit, "b": self.b, **self.widths, **self._by_side("xi", self.xi)}

    @property
    def multipliers(self) -> dict[str, Array]:
        return self._by_side("alpha", self.answer.alpha) | self._by_side("mu", self.mu)

    def _by_side(self, name: str, values: Array) -> dict[str, Array]:
        """A name for each margin of a row: ξ alone, or ξ and ξ* in regression."""
        return dict(zip([name, f"{name}_star"], np.atleast_2d(self.shaped(values))))

    @property
    def function(self) -> Affine | Expansion:
        offset = self.answer.offset + self.preset.target_offset
        if self.preset.data.task == "novelty detection":
            offset += self._margin_error + BOUNDARY_PADDING * abs(offset)
        if self.trained:
            return replace(self.trained.function, offset=offset)
        return self.preset.embedding.function(self.answer.w, offset)

    @cached_property
    def _violations(self) -> Array:
        return self.preset.box.violations(self.answer.scores, self.answer.offsets)

    @cached_property
    def _is_free(self) -> Array:
        box, alpha = self.preset.box, self.answer.alpha
        return (alpha > 0) & (alpha < box.cap) & isinstance(box.loss, Hinge)

    @property
    def _margin_error(self) -> float:
        """How far from the margin the free support vectors were left."""
        errors = np.abs(self._violations[self._is_free]) * self.is_certified
        if not self.noise:
            return errors.max(initial=0)
        terms = self.preset.box.target, self.answer.scores, self.answer.offsets
        size = sum(np.median(np.abs(term)) for term in terms)
        return errors[errors <= NEAR_MARGIN * size].max(initial=self.noise * size)

    @cached_property
    def _side(self) -> Array:
        """+1 where a margin is violated, 0 where it is just met, and −1 where it is exceeded."""
        box, v = self.preset.box, self._violations
        rounding = EPS * (np.abs(box.target) + np.abs(self.answer.offsets).max())
        near = np.flatnonzero(np.abs(v) < NEAR_MARGIN * np.abs(v).max())
        rounding[near] += box.space.score_noise(self.answer.w, box.rows_of(near))
        is_met = np.abs(v) <= self._margin_error + ROUNDING_ERRORS * rounding
        return np.where(is_met, 0, np.sign(v)).astype(int)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if not (self.trained or self.answer).w.any():
            notes.append("w = 0, so there is no hyperplane: every point gets the same prediction.")
        if self.noise:  # the rest is true only of a preset
            return tuple(notes)
        if notes and self.preset.solves_for_margin:
            notes.append("The classes overlap too much for this ν, so ν must be larger.")
        if isinstance(self.preset.box.loss, Hinge) and not self._is_free.any():
            low, high = self.b_interval
            verdict = f"Any b in [{low:.6g}, {high:.6g}] is optimal." if low < high else ""
            notes.append(f"There is no free support vector (0 < α < C) to fix b. {verdict}".strip())
        return tuple(notes)

    def summary(self) -> list[list[str]]:
        """The rows of a table about the classifier or the regression."""
        (low, high), task = self.b_interval, self.preset.data.task
        rows = [] if self.w is None else [["w", point(self.w)]]
        interval = f", from [{low:.6g}, {high:.6g}]" * (low < high and self.is_certified)
        rows.append(["b", f"{self.b:.8g}{interval}"])
        rows += [[{"rho": "ρ", "epsilon": "ε"}[k], f"{v:.8g}"] for k, v in self.widths.items()]
        if task == "classification" and not self.preset.has_probabilities:
            rows.append(["margin width", f"{self.margin_width:.6g}"])
        if task == "regression":
            error = np.sqrt(np.mean((self.fitted - self.preset.y) ** 2))
            rows.append(["RMS error", f"{error:.6g}"])
        free = f", {len(self.free):,} of them free (0 < α < C)" * bool(len(self.free))
        rows.append(["support vectors", f"{np.count_nonzero(self.beta):,}{free}"])
        roles = Counter(self.roles.tolist()).most_common()
        return [*rows, ["rows", ", ".join(f"{count:,} {role}" for role, count in roles)]]
