"""A data set as it was read, and what was done to it on the way."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, Matrix, dense, is_dask
from svmqp.display import Displayed
from svmqp.errors import name_rows

STANDARDISED = "Standardised each feature."
DENSE_WHEN_CENTRED = 20_000_000  # entries; larger sparse data is scaled but stays sparse


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayed):
    name: str
    X: Matrix
    y: Any  # an array, or None if there are no labels
    features: Any  # a sequence with the name of each column of X
    notes: tuple[str, ...] = ()
    lines: Array | None = None  # each row's line in the file
    schema: Any = None  # how the columns were read, so that a test file is read alike

    def standardized(self, like: "Dataset | None" = None) -> "Dataset":
        """Each column with mean 0 and variance 1, in this data or in `like`."""
        reference = (like or self).X
        if is_dask(reference):
            mean, spread = _moments(reference)
            return replace(self, X=(self.X - mean) / spread, notes=(*self.notes, STANDARDISED))
        stays_sparse = sparse.issparse(reference) and np.prod(reference.shape) > DENSE_WHEN_CENTRED
        if stays_sparse:
            mean = reference.mean(axis=0)
            spread = _or_one(
                np.sqrt(np.abs(reference.multiply(reference).mean(axis=0) - mean**2)), 1e7 * mean
            )
        else:
            mean, spread = _moments(dense(reference))
        if stays_sparse:
            X = sparse.csr_array(self.X.multiply(1 / spread))
            note = "Scaled each feature to variance 1, without centring, to keep it sparse."
        else:
            size = np.prod(self.X.shape)
            limits.require(
                size, limits.DENSE_ENTRIES, "Centring makes {} entries", "Split the file."
            )
            X, note = (dense(self.X) - mean) / spread, STANDARDISED
        return replace(self, X=X, notes=(*self.notes, note))


@dataclass(frozen=True)
class Named:
    """An array with names for its columns, as a data frame has, for pictures and reports."""

    values: Array
    columns: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.values


def _moments(X: Any) -> tuple[Array, Array]:
    mean = np.asarray(X.mean(axis=0))
    return mean, _or_one(np.asarray(X.std(axis=0)), mean)


def _or_one(spread: Array, mean: Array) -> Array:
    """A column that is constant, but for rounding, is left unscaled."""
    return np.where(spread <= 1e-14 * np.abs(mean), 1, spread)


def left_out(lines: Array) -> str:
    where = name_rows(range(len(lines)), lines)
    return f"Left out {len(lines)} row{'s' * (len(lines) > 1)} with missing values ({where})."


def whole_if_possible(y: Array) -> Array:
    return y.astype(int) if np.all((y % 1 == 0) & (np.abs(y) < 2**53)) else y
