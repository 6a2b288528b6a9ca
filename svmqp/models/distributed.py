"""The linear C-SVM on rows that are spread over a Dask cluster."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.arrays import is_dask
from svmqp.display import Displayed
from svmqp.errors import InputError
from svmqp.models.multiclass import NoSingleProblem


@dataclass(frozen=True, eq=False, repr=False)
class DistributedSVM(Displayed):
    """X, y and the weights, as Dask arrays that are cut into blocks at the same rows."""

    X: Any
    y: Any
    weights: Any
    C: float

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any, C: float) -> "DistributedSVM":
        X = _as_array(X)
        if X.ndim != 2:
            raise InputError(f"X needs rows and columns; its shape is {X.shape}.")
        X = X if X.numblocks[1] == 1 else X.rechunk({1: -1})
        weights = None if weights is None else _beside(X, weights, "weights")
        return cls(X, _beside(X, y, "y"), weights, C)

    def __getattr__(self, name: str) -> Any:
        raise NoSingleProblem(
            f"A model on Dask arrays has no {name}. It works with solve and check."
        )


def _as_array(values: Any) -> Any:
    import dask.array as da

    if hasattr(values, "to_dask_array"):
        return values.to_dask_array()
    return values if is_dask(values) else da.from_array(np.asarray(values))


def _beside(X: Any, values: Any, name: str) -> Any:
    values = _as_array(values)
    values = values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
    if np.isnan(X.shape[0] + values.shape[0]):
        if values.ndim != 1 or values.numblocks[0] != X.numblocks[0]:
            raise InputError(
                f"X and {name} must be cut into blocks alike. Call compute_chunk_sizes()."
            )
        return values
    if values.shape != X.shape[:1]:
        raise InputError(f"X has {X.shape[0]} rows, but {name} has the shape {values.shape}.")
    return values.rechunk(X.chunks[:1])
