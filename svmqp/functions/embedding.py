"""The rows as a kernel sees them: features for CVXPY, and a space for the box problem."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from svmqp.arrays import Array, Matrix, centre_of, centred, dense, dense_if_quicker
from svmqp.box import ComputedGram, Coordinates, Implicit, Space, StoredGram
from svmqp.box.problem import BALANCED
from svmqp.box.spaces import MAX_STORED_ROWS
from svmqp.data import validate
from svmqp.errors import IndefiniteKernelError, InputError
from svmqp.kernels import functions, gram
from svmqp.kernels.decision import Affine, Expansion
from svmqp.kernels.functions import Kernel, KernelLike, Linear, Polynomial, Precomputed
from svmqp.kernels.maps import FeatureMap

# Explicit features keep twice the digits that a Gram matrix does, so few are better than none.
MAX_EXPLICIT_TERMS = 300
MAX_EXPLICIT_ENTRIES = 30_000_000
# With more terms, and fewer rows for each, the kernel itself is quicker to solve with.
MANY_TERMS, ROWS_PER_TERM = 100, 30


@dataclass(frozen=True, eq=False)
class Embedding:
    X: Matrix
    kernel: Kernel
    clip: bool
    shiftable: bool = True  # whether b absorbs a shift of the features, so that we may centre them
    like: "Embedding | None" = None  # other points, whose features these must share

    @classmethod
    def of(
        cls, X: Matrix, kernel: KernelLike, indefinite: str, shiftable: bool = True
    ) -> "Embedding":
        clip = validate.choice("indefinite", indefinite, ("refuse", "clip")) == "clip"
        kernel = functions.as_kernel(kernel, X)
        X = X if isinstance(kernel, functions.Custom) else dense_if_quicker(X)
        return cls(X, kernel, clip, shiftable)

    def __getstate__(self) -> dict[str, object]:
        """The fields alone, since what was cached may be a whole Gram matrix."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def beside(self, X: Matrix) -> "Embedding":
        """Other points of the same function."""
        return replace(self, X=X, like=self.like or self)

    def take(self, values: Matrix, rows: Array | slice) -> Matrix:
        """Some rows of an array. A Gram matrix loses the other rows' columns too."""
        is_gram = isinstance(self.kernel, Precomputed) and values.ndim == 2
        return values[rows][:, rows] if is_gram else values[rows]

    @cached_property
    def feature_map(self) -> FeatureMap | None:
        if self.like is not None:
            return self.like.feature_map
        if not (isinstance(self.kernel, Polynomial) and self.kernel.definite):
            return None
        feature_map = self.kernel.feature_map()
        most = min(MAX_EXPLICIT_TERMS, MAX_EXPLICIT_ENTRIES // self.X.shape[0])
        small = self.kernel.degree <= most and feature_map.size(self.X.shape[1]) <= most
        return feature_map if small else None

    @property
    def explicit(self) -> bool:
        """Whether w has coordinates that mean something."""
        return isinstance(self.kernel, Linear) or self.feature_map is not None

    def feature_names(self, columns: tuple[str, ...] | None) -> list[str] | None:
        if not self.explicit:
            return None
        names = list(columns or (f"x{j + 1}" for j in range(self.X.shape[1])))
        return names if self.feature_map is None else self.feature_map.names(names)

    @cached_property
    def features(self) -> Matrix:
        """φ(X) or, if that is not explicit, a factor of the Gram matrix."""
        if self.feature_map is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                return self._in_range(self.feature_map(self.X))
        return self.X if self.explicit else self._factor[0]

    @cached_property
    def _factor(self) -> tuple[Array, Array]:
        way_out = "Use fewer rows, or solve a model that is piecewise linear or quadratic."
        gram.require_room(self.X.shape[0], "A CVXPY problem with a kernel", way_out)
        return gram.factor(self.space.gram(np.arange(self.X.shape[0])))

    def coefficients(self, w: Array) -> Array:
        """A w in the coordinates of `features`, as a vector of `space`."""
        if self.explicit:
            return w
        features, pivots = self._factor
        if not len(pivots):
            return np.zeros(len(features))
        at_pivots = linalg.solve_triangular(features[pivots], w, trans="T", lower=True)
        return np.bincount(pivots, at_pivots, len(features))

    @cached_property
    def coordinates(self) -> Coordinates:
        features = self.features
        centre = centre_of(features) if self.shiftable else np.zeros(features.shape[1])
        rows, terms = features.shape
        is_quicker = terms > MANY_TERMS and MAX_STORED_ROWS < rows < ROWS_PER_TERM * terms
        own = ComputedGram(self.kernel, self.X) if is_quicker and self.feature_map else None
        return Coordinates(centred(features, centre), centre, own)

    @cached_property
    def space(self) -> Space:
        return self.coordinates if self.explicit else self._implicit()

    def _implicit(self) -> Implicit:
        X, kernel = self.X, self.kernel
        if kernel.definite and X.shape[0] > MAX_STORED_ROWS:
            space = ComputedGram(kernel, X)
            with np.errstate(over="ignore"):
                self._in_range(space.diagonal)
            return space
        way_out = "Use fewer rows, or a kernel that is always definite, such as RBF."
        gram.require_room(X.shape[0], "Testing that this kernel is definite", way_out)
        with np.errstate(over="ignore", invalid="ignore"):
            K = self._in_range(dense(X) if isinstance(kernel, Precomputed) else kernel.block(X, X))
        if kernel.definite:
            return StoredGram(K)
        try:
            return StoredGram(*gram.semidefinite(K, self.clip))
        except IndefiniteKernelError:  # but a free b makes Σβ = 0, and K may be definite there
            if self.shiftable:
                with suppress(IndefiniteKernelError):
                    return StoredGram(*gram.semidefinite(K, False, anchor=True), K[0] - K[0, 0])
            raise

    @property
    def is_anchored(self) -> bool:
        """Whether the kernel is definite only on Σβ = 0, so that its first point is the origin."""
        return not self.kernel.definite and getattr(self.space, "anchor", None) is not None

    def _in_range(self, values: Array) -> Array:
        if not validate.in_range(values):
            raise InputError(
                f"The kernel overflows at this scale: X reaches {abs(self.X).max():.3g}. "
                "Standardise the features, or lower gamma or the degree."
            )
        return values

    def expansion(self, beta: Array) -> Array:
        """The coefficients that give, with the kernel itself, the scores of the repaired kernel."""
        if self.is_anchored and abs(beta.sum()) > BALANCED * np.abs(beta).sum():
            return np.append(-beta[1:].sum(), beta[1:])
        clipped = self.space.clipped if isinstance(self.space, StoredGram) else None
        return beta if clipped is None else beta - clipped @ (beta @ clipped)

    def function(self, w: Array, offset: float) -> Affine | Expansion:
        """f(x), for a w and an offset in `space`."""
        if self.explicit:
            return Affine(self.feature_map, self.coordinates.centre, w, offset)
        offset -= self.space.at_origin(w)
        return Expansion.over_support(self.kernel, self.X, self.expansion(w), offset)
