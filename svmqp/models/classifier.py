"""What the two-class models share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.data.training import TrainingData
from svmqp.functions import Embedding
from svmqp.kernels.functions import KernelLike
from svmqp.models.preset import Preset

ROLES = np.array(["outside margin", "on margin", "inside margin", "misclassified"])


@dataclass(frozen=True, eq=False, repr=False)
class Classifier(Preset):
    @classmethod
    def on(
        cls, X: Any, y: Any, weights: Any, kernel: KernelLike, indefinite: str, *settings: float
    ) -> "Classifier":
        data = TrainingData.for_classification(X, y, weights)
        return cls(data, Embedding.of(data.X, kernel, indefinite), *settings)

    @cached_property
    def margins(self) -> cp.Expression:
        """yᵢ(w·xᵢ + b)"""
        return cp.multiply(self._y, self._scores(self.b))

    @property
    def _w_of_alpha(self) -> cp.Expression:
        """Σ αᵢyᵢxᵢ, whose squared length is ΣΣ αᵢαⱼyᵢyⱼ xᵢ·xⱼ."""
        return self._X.T @ cp.multiply(self._y, self.alpha)

    def roles(self, side: Array, decision: Array) -> Array:
        return classifier_roles(side, decision, self.y)


def classifier_roles(side: Array | None, decision: Array, y: Array) -> Array:
    """Without a margin, a row is only right or wrong."""
    is_wrong = (decision > 0) != (y > 0)
    if side is None:
        return np.where(is_wrong, "misclassified", "correct")
    return ROLES[side + 1 + ((side > 0) & is_wrong)]
