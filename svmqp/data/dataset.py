"""A data set as it was read, and what was done to it on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix
from svmqp.data.scaling import Scaling
from svmqp.display import Block, Displayed, Paragraph
from svmqp.errors import InputError, listing, name_rows

WIDEST_TABLE = 1_000_000  # columns; wider data comes only in LIBSVM files
NAMED_COLUMNS = 40  # in a report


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
    label : str or None
        The name of the labels' column or array.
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
    label: str | None = None
    serials: Array | None = None  # of the rows, if X is the Gram matrix in a LIBSVM file

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The table's columns that became features."""
        return (*self.schema.features,) if self.schema else None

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
        sizes = (pair for pair in zip(self.X.shape, ("row", "feature")) if np.isfinite(pair[0]))
        size = (
            f"{self.name}: " + ", ".join(f"{n:,} {word}{'s' * (n != 1)}" for n, word in sizes) + "."
        )
        return [Paragraph(" ".join([size, *self._columns_in_words(), *self.notes]))]

    def _columns_in_words(self) -> list[str]:
        if not (columns := self.columns):
            return []
        names = ", ".join(map(repr, columns))
        if len(columns) > NAMED_COLUMNS:
            names = f"{len(columns):,} columns between {columns[0]!r} and {columns[-1]!r}"
        labels = f"The labels are column {self.label!r}." if self.label else "There are no labels."
        return [labels, f"The features come from {names}."]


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


def of_numbers(data: Dataset, like: Layout | None) -> Dataset:
    """Rows that were read as a matrix, without those that have a NaN."""
    X, y, lines = data.X, data.y, data.lines
    assert lines is not None
    has_floats = y is not None and y.dtype.kind == "f"

    def rows_with(is_bad: np.ufunc) -> Array:
        marked = rows_marked(X, is_bad(X.data)) if sparse.issparse(X) else is_bad(X).any(axis=1)
        return marked | (is_bad(y) if has_floats else False)

    if (is_infinite := rows_with(np.isinf)).any():
        line = lines[is_infinite.argmax()]
        raise InputError(f"Line {line} holds an infinity. Every value must be a finite number.")
    if not (complete := ~rows_with(np.isnan)).all():
        notes = (*data.notes, left_out(lines, complete, None if like else y, {}))
        y = None if y is None else y[complete]
        data = replace(data, X=X[complete], y=y, lines=lines[complete], notes=notes)
    return replace(data, y=whole_if_possible(y)) if has_floats else data


def rows_marked(X: Matrix, marked: Array) -> Array:
    """A mask of the sparse rows that have a marked entry."""
    rows = np.searchsorted(X.indptr, np.flatnonzero(marked), side="right") - 1
    return np.bincount(rows, minlength=X.shape[0]) > 0


def are_classes(y: Array) -> bool:
    """Whether there are too few different labels for names or for a measurement."""
    count = len({*y.tolist()})
    return count**2 <= 4 * len(y) or (y.dtype.kind in "UO" and 2 * count <= len(y))


def left_out(lines: Array, complete: Array, y: Array | None, present: Mapping[str, Array]) -> str:
    """The note on the rows that are not complete. It raises if a class has no other rows."""
    if y is not None:
        is_labelled = y == y
        lost = {*y[is_labelled & ~complete].tolist()} - {*y[complete].tolist()}
        if lost and are_classes(y[is_labelled]):
            rows = y == (name := min(lost))
            where = listing(repr(column) for column, has in present.items() if not has[rows].all())
            way_out = f", in column {where}. Fill them in, or use --drop" if where else ""
            name = name if isinstance(name, str) else f"{name:g}"
            raise InputError(
                f"Every row of class {name} has a missing value "
                f"({name_rows(range(rows.sum()), lines[rows])}){way_out}."
            )
    count, columns = int((~complete).sum()), listing(map(repr, present))
    where = name_rows(range(count), lines[~complete])
    note = f"Left out {count} row{'s' * (count > 1)} with missing values ({where})."
    return note + f" They are in {columns}." * bool(present)


def whole_if_possible(y: Array) -> Array:
    return y.astype(int) if np.all((y % 1 == 0) & (np.abs(y) < 2**53)) else y
