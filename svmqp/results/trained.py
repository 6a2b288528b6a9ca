"""One of a formulation's functions, once it is solved for."""

from dataclasses import dataclass

import numpy as np

from svmqp.arrays import Array
from svmqp.functions import Basis
from svmqp.kernels.decision import Affine, Expansion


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
