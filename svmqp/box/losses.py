"""What a violation v of a margin costs in the primal, and what its multiplier α costs in the dual.

The two are conjugate: cost(v) = max over 0 ≤ α ≤ cap of αv − conjugate(α).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from svmqp.arrays import Array, ratio


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    penalty: Array  # C times each row's weight

    @property
    def cap(self) -> Array:
        """The upper bound on α."""
        return self.penalty

    def at(self, variables: Array | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[variables] for field in fields(self)))

    def slack(self, v: Array) -> Array:
        """The best ξ."""
        return np.maximum(v, 0)

    @abstractmethod
    def cost(self, xi: Array) -> Array:
        """Each slack's term in the primal objective."""

    @abstractmethod
    def conjugate(self, alpha: Array) -> Array:
        """What each multiplier takes from the dual objective."""

    @abstractmethod
    def derivative(self, xi: Array) -> Array:
        """The derivative of `cost`, which stationarity in ξ sets equal to α + μ."""


class Hinge(Loss):
    """Cξ. An infinite C allows no slack."""

    @cached_property
    def hard(self) -> bool:
        return bool(self.penalty.max() == np.inf)

    def cost(self, xi: Array) -> Array:
        return np.zeros_like(xi) if self.hard else self.penalty * xi

    def conjugate(self, alpha: Array) -> Array:
        return np.zeros_like(alpha)

    def derivative(self, xi: Array) -> Array:
        return self.penalty


@dataclass(frozen=True, eq=False)
class HuberisedHinge(Loss):
    """ξ²/(2·ridge) until its slope reaches the cap, and linear from there. A ridge may be 0."""

    ridge: Array

    def cost(self, xi: Array) -> Array:
        alpha = self.derivative(xi)
        return alpha * xi - self.conjugate(alpha)

    def conjugate(self, alpha: Array) -> Array:
        return self.ridge * alpha**2 / 2

    def derivative(self, xi: Array) -> Array:
        return np.minimum(ratio(xi, self.ridge), self.penalty)


class Smooth(Loss):
    """A loss with a derivative everywhere, so that α = derivative(ξ) and there is no μ."""

    @abstractmethod
    def curvature(self, xi: Array) -> Array:
        """The second derivative of `cost`."""


class SquaredHinge(Smooth):
    """Cξ²"""

    @cached_property
    def cap(self) -> Array:
        return np.where(self.penalty > 0, np.inf, 0)

    def cost(self, xi: Array) -> Array:
        return self.penalty * xi**2

    def conjugate(self, alpha: Array) -> Array:
        return alpha**2 / (4 * np.where(self.penalty > 0, self.penalty, 1))

    def derivative(self, xi: Array) -> Array:
        return 2 * self.penalty * xi

    def curvature(self, xi: Array) -> Array:
        return 2 * self.penalty * (xi > 0)


class Logistic(Smooth):
    """C log(1 + exp ξ), where ξ = −y f(x) may be negative."""

    def slack(self, v: Array) -> Array:
        return v

    def cost(self, xi: Array) -> Array:
        return self.penalty * (np.maximum(xi, 0) + np.log1p(np.exp(-np.abs(xi))))

    def conjugate(self, alpha: Array) -> Array:
        share = alpha / np.where(self.penalty > 0, self.penalty, 1)
        log_share = np.log(np.where(share > 0, share, 1))
        log_rest = np.log1p(-np.where(share < 1, share, 0))
        return self.penalty * (share * log_share + (1 - share) * log_rest)

    def derivative(self, xi: Array) -> Array:
        return self.penalty * _expit(xi)

    def curvature(self, xi: Array) -> Array:
        return self.derivative(xi) * _expit(-xi)


def _expit(x: Array) -> Array:
    """SciPy's is several times slower, since it does not vectorise."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))
