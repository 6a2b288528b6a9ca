"""Standardising, as a record that can be applied to new rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, Matrix, dense, is_dask

DENSE_WHEN_CENTRED = 20_000_000  # entries; larger sparse data is scaled but stays sparse


@dataclass(frozen=True, eq=False)
class Scaling:
    mean: Array | None  # None leaves sparse rows sparse
    scale: Array

    @classmethod
    def of(cls, X: Matrix) -> "Scaling":
        from sklearn.preprocessing import StandardScaler

        if is_dask(X):  # two rows with the same means and variances stand in for those out of reach
            mean, spread = np.asarray(X.mean(axis=0)), np.asarray(X.std(axis=0))
            X = np.array([mean - spread, mean + spread])
        centres = not sparse.issparse(X) or np.prod(X.shape) <= DENSE_WHEN_CENTRED
        return cls.like(StandardScaler(with_mean=bool(centres)).fit(dense(X) if centres else X))

    @classmethod
    def like(cls, scaler: Any) -> "Scaling":
        """What a fitted StandardScaler does."""
        scale = scaler.scale_ if scaler.with_std else np.ones(scaler.n_features_in_)
        return cls(scaler.mean_ if scaler.with_mean else None, scale)

    @property
    def note(self) -> str:
        uncentred = "Scaled each feature to variance 1, without centring, to keep it sparse."
        return uncentred if self.mean is None else "Standardised each feature."

    def __call__(self, X: Matrix) -> Matrix:
        if self.mean is None:
            return X @ sparse.diags_array(1 / self.scale)
        if sparse.issparse(X):
            what = "Centring makes {} entries"
            limits.require(np.prod(X.shape), limits.DENSE_ENTRIES, what, "Split the file.")
        return (dense(X) - self.mean) / self.scale
