"""A formulation's functions once they are solved for, and the predictor that they make."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from svmqp.arrays import Array
from svmqp.functions import Basis, Function, Readout
from svmqp.kernels.decision import Affine, Ball, DecisionFunction, Expansion, Mixed, SideBySide


@dataclass(frozen=True, eq=False)
class Trained:
    function: Affine | Expansion
    w: Array  # in coordinates or, under a kernel, as each point's coefficient
    scores: Array  # w·φ(x) at each point
    shares: Array  # of each point's coefficient: what its own loss or margin gives it

    @classmethod
    def of(cls, basis: Basis, w: Array, b: float, scores: Array, shares: Array) -> "Trained":
        points = basis.points
        if points.explicit:
            return cls(Affine(points.feature_map, np.zeros(len(w)), w, b), w, scores, shares)
        return cls(points.function(w, b), w, scores, shares)

    @property
    def norm(self) -> float:
        is_explicit = isinstance(self.function, Affine)
        return float(np.sqrt(abs(self.w @ (self.w if is_explicit else self.scores))))


def decision_function(
    readout: Readout, trained: Mapping[Function, Trained], thresholds: Array
) -> DecisionFunction:
    """One column for two classes, and else one for each class, of which the largest wins."""
    first, *others = (trained[f].function for f in readout.functions)
    if readout.rule == "ball":
        return Ball(first, readout.functions[0].kernel)
    if readout.rule == "largest":
        both = SideBySide((first, *others))
        return Mixed(both, np.array([-1.0, 1.0]), 0.0) if len(others) == 1 else both
    if readout.rule == "rank":  # a rank's score rises over the one below by f(x) − its threshold
        ranks, costs = np.arange(len(thresholds) + 1.0), np.cumsum([0, *np.sort(thresholds)])
        if len(thresholds) == 1:
            return Mixed(first, ranks[1:], -float(costs[1]))
        return Mixed(first, ranks[None], -costs)
    return first
