"""A formulation's function at the training rows that its outline shows."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmqp.arrays import Array
from svmqp.display import point
from svmqp.kernels.decision import Affine
from svmqp.models import Outline
from svmqp.models.classifier import classifier_roles
from svmqp.models.one_class import novelty_roles
from svmqp.models.svr import tube_roles
from svmqp.results.trained import Trained

ON_MARGIN = 1e-7  # of a typical score: how nearly a certified answer puts a row on its margin


@dataclass(frozen=True, eq=False)
class OutlinedFit:
    outline: Outline
    trained: Trained
    b: float
    fitted: Array  # the decision function at each row

    notes = ()

    @property
    def w(self) -> Array | None:
        return self.trained.w if isinstance(self.trained.function, Affine) else None

    @property
    def b_interval(self) -> tuple[float, float]:
        return self.b, self.b

    @property
    def margin(self) -> float:
        return self.outline.level * (self.outline.rule == "sign")

    @property
    def epsilon(self) -> float | None:
        return self.outline.level if self.outline.rule == "value" else None

    @property
    def w_norm(self) -> float:
        return self.trained.norm

    @property
    def margin_width(self) -> float:
        return 2 * (self.margin or 1) / self.w_norm if self.w_norm else np.inf

    @property
    def beta(self) -> Array:
        return self.trained.shares[self.outline.rows]

    @property
    def alpha(self) -> Array:
        return self.beta * self.outline.data.y + 0.0 if self.outline.rule == "sign" else self.beta

    @property
    def xi(self) -> Array:
        """How far each row is past its margin or outside its tube."""
        return np.where(self._side > 0, self._violations, 0).sum(axis=0)

    @property
    def free(self) -> Array:
        return np.flatnonzero((self._side == 0).any(axis=0) & (self.beta != 0))

    @cached_property
    def _violations(self) -> Array:
        y, f, level = self.outline.data.y, self.fitted, self.outline.level
        return np.array(
            [y - f - level, f - y - level] if self.outline.rule == "value" else [level - y * f]
        )

    @cached_property
    def _side(self) -> Array:
        typical = np.mean(np.abs(self.trained.scores)) + self.outline.level
        v = self._violations
        return np.where(np.abs(v) <= ON_MARGIN * typical, 0, np.sign(v)).astype(int)

    @cached_property
    def roles(self) -> Array:
        outline = self.outline
        if outline.data.task == "novelty detection":
            return novelty_roles(self._side[0])
        if not outline.is_labelled:
            return np.full(len(self.fitted), "point")
        if outline.rule == "value":
            return tube_roles(self._side)
        side = self._side[0] if outline.level else None
        return classifier_roles(side, self.fitted, outline.data.y)

    def summary(self) -> list[list[str]]:
        """The rows of a table about the function."""
        rows = [] if self.w is None else [["w", point(self.w)]]
        rows += [["b", f"{self.b:.8g}"], ["‖w‖", f"{self.w_norm:.6g}"]]
        if self.outline.is_labelled and self.outline.rule == "value":
            error = np.sqrt(np.mean((self.fitted - self.outline.data.y) ** 2))
            rows.append(["RMS error", f"{error:.6g}"])
        roles = Counter(self.roles.tolist()).most_common()
        words = ", ".join(f"{count:,} {role}" for role, count in roles)
        return rows + [["rows", words]] * (roles[0][0] != "point")
