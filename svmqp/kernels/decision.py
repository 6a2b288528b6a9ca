"""Decision functions f(x), holding no more of the training data than they need."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, centred, dense, dense_if_quicker, sparse_if_quicker
from svmqp.kernels.functions import RBF, Kernel, Precomputed
from svmqp.kernels.maps import FeatureMap
from svmqp.kernels.products import kernel_times

BLOCK_ROWS = 20_000  # explicit features are made for this many rows at a time
FEW_FUNCTIONS = 6


@dataclass(frozen=True, eq=False)
class Affine:
    """f(x) = w·(φ(x) − centre) + offset. Each column of a matrix w is one function."""

    feature_map: FeatureMap | None
    centre: Array
    w: Array
    offset: float | Array

    def __call__(self, X: Matrix) -> Array:
        if sparse.issparse(X) or self.feature_map is not None or self.centre.any():
            starts = range(0, X.shape[0], BLOCK_ROWS)
            return np.concatenate([self._block(X[start : start + BLOCK_ROWS]) for start in starts])
        return self._block(X)

    def _block(self, X: Matrix) -> Array:
        features = X if self.feature_map is None else self.feature_map(X)
        return centred(features, self.centre) @ self.w + self.offset


@dataclass(frozen=True, eq=False)
class Expansion:
    """f(x) = Σ βⱼ k(x, xⱼ) + offset, over the support vectors. Each column of β is one function."""

    kernel: Kernel
    points: Matrix  # for a precomputed kernel, their positions among the training rows
    beta: Matrix  # sparse if each point serves few of many functions
    offset: float | Array

    @classmethod
    def over_support(
        cls, kernel: Kernel, X: Matrix, beta: Matrix, offset: float | Array
    ) -> "Expansion":
        if sparse.issparse(beta):
            support = np.flatnonzero(np.diff(beta.indptr))
        else:
            support = np.flatnonzero(beta if beta.ndim == 1 else beta.any(axis=1))
        points = support if isinstance(kernel, Precomputed) else X[support]
        beta = beta[support]
        return cls(kernel, points, dense(beta) if beta.shape[-1] <= FEW_FUNCTIONS else beta, offset)

    def __call__(self, X: Matrix) -> Array:
        if isinstance(self.kernel, Precomputed):
            return dense(X[:, self.points] @ self.beta) + self.offset
        X = sparse_if_quicker(dense_if_quicker(X)) if isinstance(self.kernel, RBF) else X
        return kernel_times(self.kernel, X, self.points, self.beta) + self.offset


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Several decision functions, one column for each."""

    functions: tuple["DecisionFunction", ...]

    def __call__(self, X: Matrix) -> Array:
        return np.column_stack([function(X) for function in self.functions])


@dataclass(frozen=True, eq=False)
class Mixed:
    """Another function's columns times a vector or a matrix, plus an offset."""

    function: "DecisionFunction"
    weights: Array
    offset: float | Array

    def __call__(self, X: Matrix) -> Array:
        return self.function(X).reshape(X.shape[0], -1) @ self.weights + self.offset


@dataclass(frozen=True, eq=False)
class Ball:
    """f(x) − k(x, x), which is R² − ‖φ(x) − a‖² if w = 2a and b = R² − ‖a‖²."""

    function: "DecisionFunction"
    kernel: Kernel

    def __call__(self, X: Matrix) -> Array:
        return self.function(X) - self.kernel.diagonal(X)


DecisionFunction = Affine | Expansion | SideBySide | Mixed | Ball


def at_positions(function: DecisionFunction, positions: Array) -> DecisionFunction:
    """The same function of a larger precomputed Gram matrix, in which its rows lie there."""
    if isinstance(function, Expansion):
        return replace(function, points=positions[function.points])
    if isinstance(function, SideBySide):
        return SideBySide(tuple(at_positions(own, positions) for own in function.functions))
    assert isinstance(function, Mixed)
    return replace(function, function=at_positions(function.function, positions))
