"""The linear C-SVM on rows that are spread over a Dask cluster."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmqp.arrays import Array, Matrix
from svmqp.data import validate
from svmqp.data.training import DaskData
from svmqp.display import Block, Paragraph
from svmqp.errors import InputError
from svmqp.models.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class DistributedSVM(Model):
    data: DaskData

    title = "model on Dask arrays"
    advice = "It works with solve and check."

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any, C: float) -> "DistributedSVM":
        rows = validate.dask_rows(X)
        weights = () if weights is None else (_beside(rows, "weights", weights),)
        arrays = (rows, _beside(rows, "y", y), *weights)
        return cls(DaskData(arrays, validate.column_names(X), C))

    @property
    def dask_data(self) -> DaskData:
        return self.data

    def _describe(self, lines: Array | None = None) -> list[Block]:
        blocks = f"{self.data.arrays[0].numblocks[0]:,} blocks of rows"
        return [Paragraph(f"Model: soft-margin SVM, C = {self.data.C:g}, on {blocks}.")]


def _beside(X: Matrix, name: str, values: Any) -> Matrix:
    values = validate.dask_array(values)
    values = values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
    if np.isnan(X.shape[0] + values.shape[0]):
        if values.ndim != 1 or values.numblocks[0] != X.numblocks[0]:
            raise InputError(f"X and {name} must have the same blocks. Call compute_chunk_sizes().")
        return values
    if values.shape != X.shape[:1]:
        raise InputError(f"X has {X.shape[0]} rows, but {name} has the shape {values.shape}.")
    return values.rechunk(X.chunks[:1])
