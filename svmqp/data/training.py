"""The validated training data of one model."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix
from svmqp.data import validate
from svmqp.errors import InputError

Task = Literal["classification", "regression", "novelty detection"]

COPIED_ENTRIES = 1_000_000  # a larger X is shared with the caller, to spare memory


@dataclass(frozen=True, eq=False)
class TrainingData:
    task: Task
    X: Matrix
    y: Array  # ±1 for two classes, positions in `classes` for more, or regression targets
    weights: Array
    classes: Array
    names: tuple[str, ...] | None  # of the columns
    # Fractions, long integers and float32 mean something else as float64, so `exact` needs them.
    as_given: dict[str, Matrix]
    origin: Array | None = None  # each row's number in the data that this is a part of
    part_weights: Array | None = None  # with several parts end to end: the total of each row's part

    @classmethod
    def for_classification(cls, X: Any, y: Any, weights: Any) -> "TrainingData":
        data = cls.unlabelled(X, weights)
        classes, positions = validate.labels(y, len(data))
        y = 2.0 * positions - 1 if len(classes) == 2 else positions
        data = replace(data, task="classification", y=y, classes=classes)
        return data if weights is None else data.validated()

    @classmethod
    def for_regression(cls, X: Any, t: Any, weights: Any) -> "TrainingData":
        data = cls.unlabelled(X, weights)
        t = validate.vector("t", t, len(data))
        y, as_given = validate.floats("t", t).copy(), data.as_given | _unless_plain("y", t, t.shape)
        return replace(data, task="regression", y=y, as_given=as_given)

    @classmethod
    def unlabelled(cls, X: Any, weights: Any) -> "TrainingData":
        rows = own_copy(validate.matrix(X))
        y, floats = np.ones(rows.shape[0]), validate.row_weights(weights, rows.shape[0])
        as_given = _unless_plain("X", X, rows.shape) | _unless_plain("weights", weights, y.shape)
        classes, names = np.array([-1, 1]), validate.column_names(X)
        return cls("novelty detection", rows, y, floats, classes, names, as_given)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def positions(self) -> Array:
        """Each row's position in `classes`, which is 0 if there are no classes."""
        if len(self.classes) > 2:
            return self.y
        return (self.y > 0) * int(self.task == "classification")

    @property
    def rows(self) -> Array:
        """Each row's number in the whole data."""
        return np.arange(len(self)) if self.origin is None else self.origin

    @property
    def total_weight(self) -> Array | float:
        return self.weights.sum() if self.part_weights is None else self.part_weights

    def validated(self) -> "TrainingData":
        """This data, if some row has weight, and one in every class."""
        totals = np.bincount(self.positions, self.weights, len(self.classes))
        if self.task == "classification" and not totals.all():
            label = self.classes.tolist()[totals.argmin()]
            raise InputError(f"Every row of class {label!r} has weight zero or is left out.")
        validate.row_weights(self.weights, len(self))
        return self


@dataclass(frozen=True, eq=False)
class DaskData:
    arrays: tuple[Matrix, ...]  # X, y and any weights, cut into blocks at the same rows
    names: tuple[str, ...] | None  # of the columns
    C: float  # which multiplies each weight


def own_copy(rows: Matrix) -> Matrix:
    """Rows that the caller cannot change later, unless they are too many to copy."""
    return rows if sparse.issparse(rows) or rows.size > COPIED_ENTRIES else rows.copy()


def _unless_plain(name: str, values: Any, shape: tuple[int, ...]) -> dict[str, Matrix]:
    if values is None:
        return {}
    if sparse.issparse(values):
        return {} if values.dtype == float else {name: sparse.csr_array(values.reshape(shape))}
    is_list = isinstance(values, list | tuple)
    values = np.asarray(values, dtype=object if is_list else None)
    return {} if values.dtype == float else {name: values.reshape(shape)}
