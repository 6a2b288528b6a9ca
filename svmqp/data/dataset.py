"""A data set as it was read, and what was done to it on the way."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, Matrix, dense
from svmqp.display import Displayed
from svmqp.errors import name_rows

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
        stays_sparse = sparse.issparse(reference) and np.prod(reference.shape) > DENSE_WHEN_CENTRED
        if stays_sparse:
            mean = reference.mean(axis=0)
            spread = np.sqrt(np.maximum(reference.multiply(reference).mean(axis=0) - mean**2, 0))
        else:
            mean, spread = dense(reference).mean(axis=0), dense(reference).std(axis=0)
        spread[spread <= 1e-14 * np.abs(mean)] = 1  # a constant column, but for rounding
        if stays_sparse:
            X = sparse.csr_array(self.X.multiply(1 / spread))
            note = "Scaled each feature to variance 1, without centring, to keep it sparse."
        else:
            size = np.prod(self.X.shape)
            limits.require(
                size, limits.DENSE_ENTRIES, "Centring makes {} entries", "Split the file."
            )
            X, note = (dense(self.X) - mean) / spread, "Standardised each feature."
        return replace(self, X=X, notes=(*self.notes, note))


def left_out(lines: Array) -> str:
    where = name_rows(range(len(lines)), lines)
    return f"Left out {len(lines)} row{'s' * (len(lines) > 1)} with missing values ({where})."


def whole_if_possible(y: Array) -> Array:
    return y.astype(int) if np.all((y % 1 == 0) & (np.abs(y) < 2**53)) else y
