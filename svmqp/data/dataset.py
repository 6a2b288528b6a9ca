"""A data set as it was read, and what was done to it on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmqp.arrays import Array, Matrix
from svmqp.data.scaling import Scaling
from svmqp.display import Block, Displayed, Paragraph
from svmqp.errors import name_rows

Label = str | int | bool | None  # a column's name, its position from 1, False for none, or the last

WIDEST_TABLE = 1_000_000  # columns; wider data comes only in LIBSVM files


@dataclass(frozen=True)
class Schema:
    """The training table's columns: all their names, the features' categories, and the label."""

    names: tuple[str, ...]
    features: dict[str, tuple[str, ...] | None]
    label: str | None
    has_header: bool


@dataclass(frozen=True)
class Indices(Sequence[str]):
    """The names of a LIBSVM file's features, which may be too many to list."""

    first: int
    width: int

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, key: Any) -> Any:
        chosen = range(self.first, self.first + self.width)[key]
        return [f"x{j}" for j in chosen] if isinstance(key, slice) else f"x{chosen}"


@dataclass(frozen=True)
class Layout:
    """How the training file was read, so that another is read alike."""

    schema: Schema | None  # of a table
    indices: Indices | None  # of a LIBSVM file
    labels: tuple[str, ...]  # as it spelled those that are words

    @classmethod
    def of_numbers(cls, width: int, names: tuple[str, ...] | None, labels: Array) -> "Layout":
        """For a model that was fitted on an array. A column beyond its own holds the labels."""
        schema, indices = None, Indices(1, width)
        if names:
            schema = Schema(names, dict.fromkeys(names), None, True)
        elif width <= WIDEST_TABLE:
            schema = Schema((*indices[:], "label"), dict.fromkeys(indices[:]), "label", False)
        return cls(schema, None if names else indices, _words(labels))


def _words(labels: Any) -> tuple[str, ...]:
    are_words = isinstance(labels, np.ndarray) and labels.dtype.kind in "UO"
    return tuple(map(str, np.unique(labels))) if are_words else ()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayed):
    """The rows that `load` read.

    Attributes
    ----------
    X : ndarray, sparse array or Dask array
        One row for each example.
    y : ndarray or None
        The labels or targets, if there are any.
    features : sequence of str
        The name of each column of X.
    notes : tuple of str
        What was left out or converted.
    lines : ndarray or None
        Each row's line in the file.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.load("wine")
    wine: 178 rows, 13 features.
    """

    name: str
    X: Matrix
    y: Any
    features: Sequence[str]
    notes: tuple[str, ...] = ()
    lines: Array | None = None
    schema: Schema | None = None  # how the columns were read, so that a test file is read alike
    scaling: Scaling | None = None  # what was done to them since

    @property
    def layout(self) -> Layout:
        """How the file was read."""
        indices = self.features if isinstance(self.features, Indices) else None
        return Layout(self.schema, indices, _words(self.y))

    def standardized(self, like: "Dataset | None" = None) -> "Dataset":
        """Give each feature mean 0 and variance 1.

        Parameters
        ----------
        like : Dataset, optional
            The data whose means and variances to use, such as the training data for a test file.

        Returns
        -------
        Dataset
            New data. Large sparse data is scaled but not centred, so that it stays sparse.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.load("iris").standardized().X.std(axis=0).round(6)
        array([1., 1., 1., 1.])
        """
        scaling = Scaling.of((like or self).X)
        return replace(self, X=scaling(self.X), notes=(*self.notes, scaling.note), scaling=scaling)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        rows = f"{self.X.shape[0]:,} rows, " * bool(np.isfinite(self.X.shape[0]))
        size = f"{self.name}: {rows}{self.X.shape[1]:,} features."
        return [Paragraph(" ".join([size, *self.notes]))]


@dataclass(frozen=True)
class Named:
    """An array with names for its columns, as a data frame has, for pictures and reports."""

    values: Array
    columns: Sequence[str]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return self.values


def left_out(lines: Array) -> str:
    where = name_rows(range(len(lines)), lines)
    return f"Left out {len(lines)} row{'s' * (len(lines) > 1)} with missing values ({where})."


def whole_if_possible(y: Array) -> Array:
    return y.astype(int) if np.all((y % 1 == 0) & (np.abs(y) < 2**53)) else y
