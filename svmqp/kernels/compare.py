"""Test a feature map against the kernel that it is meant to reproduce."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.arrays import Array, dense, spaced
from svmqp.data import validate
from svmqp.display import Displayed
from svmqp.kernels.functions import as_kernel

POINTS = 300  # their 45,000 pairs take milliseconds


@dataclass(frozen=True, repr=False)
class MapTest(Displayed):
    """The pair of points at which φ(x)·φ(z) is farthest from k(x, z)."""

    ok: bool
    x: Array
    z: Array
    kernel_value: float
    map_value: float


def check_map(
    feature_map: Callable[[Array], Any], kernel: Any, points: Any = 3, *, tol: float = 1e-9
) -> MapTest:
    """Compare φ(x)·φ(z) with k(x, z), to within `tol` times the lengths of φ(x) and φ(z).

    `feature_map` takes one point. `points` is the rows to try, or a dimension in which to try
    small whole numbers and then random points.
    """
    if isinstance(points, int):
        random = np.random.default_rng(0)
        trials = [random.integers(-3, 4, (20, points)), random.normal(size=(POINTS, points))]
    else:
        trials = [points]
    for trial in trials:
        X = validate.matrix(trial, "points")
        X = dense(X[spaced(X.shape[0], POINTS)])
        features = validate.matrix([np.ravel(feature_map(x)) for x in X], "The feature map")
        mapped, wanted = features @ features.T, as_kernel(kernel, X).block(X, X)
        lengths = np.sqrt(np.maximum(mapped.diagonal(), np.abs(wanted.diagonal())))
        excess = np.abs(mapped - wanted) - tol * np.outer(lengths, lengths)
        i, j = np.unravel_index(excess.argmax(), excess.shape)
        values = float(wanted[i, j]), float(mapped[i, j])
        test = MapTest(bool(excess[i, j] <= 0), X[i], X[j], *values)
        if not test.ok:
            break
    return test
