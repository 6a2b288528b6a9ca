"""Users' arrays and options, checked and turned into floats."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits, passes
from svmqp.arrays import Array, Matrix, is_dask, stored
from svmqp.errors import InputError, listing

LARGEST = 1e150  # past this, a square overflows


def number(name: str, value: Any, allowed: Callable[[float], bool], wanted: str) -> float:
    """An option as a float. `wanted` puts the rule `allowed` in words."""
    try:
        if not isinstance(value, str) and allowed(float(value)):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be {wanted}, but it is {value!r}.")


def positive(name: str, value: object) -> float:
    return number(name, value, lambda x: 0 < x < np.inf, "a positive, finite number")


def nonnegative(name: str, value: object) -> float:
    return number(name, value, lambda x: 0 <= x < np.inf, "a finite number, 0 or more")


def tolerance(tol: float | None, default: float) -> float:
    return default if tol is None else positive("tol", tol)


def fraction(name: str, value: object) -> float:
    return number(name, value, lambda x: 0 < x <= 1, "above 0 and at most 1")


def whole(name: str, value: object) -> int:
    return int(number(name, value, lambda x: x >= 0 and x % 1 == 0, "a whole number, 0 or more"))


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if isinstance(value, str) and value.lower() in choices:
        return value.lower()
    raise InputError(f"{name} must be one of {', '.join(choices)}, but it is {value!r}.")


def column_names(X: Any) -> tuple[str, ...] | None:
    """The names in a data frame's header."""
    return tuple(map(str, X.columns)) if hasattr(X, "columns") else None


def by_name(X: Any, names: tuple[str, ...] | None) -> Any:
    """A data frame's columns in the order of these names. Anything else stays as it is."""
    given = column_names(X)
    if not names or not given or given == names or len(set(names)) < len(names):
        return X
    if missing := [name for name in names if name not in given]:
        raise InputError(f"The rows lack the column {missing[0]!r}, which the model uses.")
    return X[[X.columns[given.index(name)] for name in names]]


def floats(name: str, values: Any) -> Array:
    """Any array-like as finite floats, or an error that points at the first bad entry."""
    cells = _as_array(name, values)
    if cells.dtype.kind in "cmM":
        raise InputError(f"{name} holds {cells.dtype} values, and real numbers are needed.")
    try:
        array = np.asarray(cells, dtype=float, order="C")
    except (TypeError, ValueError):
        array = np.vectorize(float_or_nan, otypes=[float])(cells)
    if not in_range(array):
        place = tuple(np.argwhere(~(np.abs(np.atleast_1d(array)) <= LARGEST))[0])
        raise _bad_entry(name, np.atleast_1d(cells)[place], place, column_names(values))
    return array


def matrix(X: Any, name: str = "X") -> Matrix:
    """Rows of features, dense or CSR. A flat list is one feature."""
    if sparse.issparse(X) and X.ndim == 2:
        limits.require(X.shape[1], limits.FEATURES, name + " has {} columns", "Drop empty ones.")
        if X.dtype.kind == "c":
            raise InputError(f"{name} holds {X.dtype} values, and real numbers are needed.")
        X = sparse.csr_array(X, dtype=float, copy=True)
        X.sum_duplicates()
        if not in_range(stored(X)):
            entries = X.tocoo()
            first = np.argmin(np.abs(entries.data) <= LARGEST)
            raise _bad_entry(name, entries.data[first], (entries.row[first], entries.col[first]))
    else:
        X = floats(name, X)
        X = X[:, None] if X.ndim == 1 else X
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"{name} needs at least one row and one column; its shape is {X.shape}.")
    return X


def dask_array(values: Any) -> Matrix:
    import dask.array as da

    if hasattr(values, "to_dask_array"):
        return values.to_dask_array()
    return values if is_dask(values) else da.from_array(np.asarray(values))


def dask_rows(X: Any) -> Matrix:
    """A Dask array whose blocks hold whole rows."""
    X = dask_array(X)
    X = X[:, None] if X.ndim == 1 else X
    if X.ndim != 2:
        raise InputError(f"X needs rows and columns; its shape is {X.shape}.")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def vector(name: str, values: Any, count: int) -> Array:
    """One entry of any type for each of `count` rows. A column is flattened."""
    array = _as_array(name, values)
    if array.ndim == 2 and 1 in array.shape:
        array = array.ravel()
    if array.ndim != 1:
        raise InputError(f"{name} needs one entry for each row of X; its shape is {array.shape}.")
    if len(array) != count:
        raise InputError(f"X has {count} rows, but {name} has {len(array)}. They must match.")
    return array


def shaped(name: str, values: Any, shape: tuple[int, ...]) -> Array:
    """Floats of the given shape, give or take axes of length 1."""
    array = floats(name, values)
    if array.squeeze().shape != tuple(size for size in shape if size != 1):
        raise InputError(f"{name} must have the shape {shape}, but it has {array.shape}.")
    return array.reshape(shape)


def row_weights(weights: Any, count: int) -> Array:
    if weights is None:
        return np.ones(count)
    array = floats("weights", vector("weights", weights, count)).copy()
    if array.min(initial=0) < 0:
        row = array.argmin()
        raise InputError(f"weights cannot be negative, but row {row} has {array[row]:g}.")
    if not array.any():
        raise InputError("All weights are zero. At least one row needs a positive weight.")
    return array


def labels(y: Any, count: int) -> tuple[Array, Array]:
    """The sorted classes, and each row's position among them."""
    array = vector("y", y, count)
    if array.dtype.kind in "US" and not isinstance(y, np.ndarray):
        require_present(vector("y", np.array(y, dtype=object), count))  # NumPy wrote NaN as text
    require_present(array)
    if array.dtype.kind in "biuf":  # two classes need no sorting
        ends = np.array([array.min(), array.max()])
        is_later = array == ends[1]
        if ends[0] < ends[1] and (is_later | (array == ends[0])).all():
            return ends, is_later.view(np.int8)
    try:
        classes = np.unique(array)
    except TypeError:
        kinds = listing(sorted({type(label).__name__ for label in array}))
        raise InputError(f"y mixes labels that cannot be sorted ({kinds}). Use one type.") from None
    if len(classes) == 1:
        raise InputError(f"y has only one class, {classes.tolist()[0]!r}. A classifier needs two.")
    way_out = "If they are measurements, use regression (svr, or --model svr)."
    limits.require(len(classes), limits.CLASSES, "The labels have {} classes", way_out)
    return classes, np.searchsorted(classes, array)


def require_present(y: Array) -> None:
    if y.dtype.kind == "f":
        floats("y", y)
    elif y.dtype.kind == "O":
        import pandas as pd

        if (missing := pd.isna(y)).any():
            raise InputError(f"y has no label in row {missing.argmax()}. Drop the row or label it.")


def _as_array(name: str, values: Any) -> Array:
    if is_dask(values):
        raise InputError(
            f"{name} is a Dask collection, which only the linear c_svm takes. Compute it."
        )
    try:
        return np.asarray(values.toarray() if sparse.issparse(values) else values)
    except ValueError:
        lengths = np.array([len(row) if hasattr(row, "__len__") else 1 for row in values])
        row = (lengths != lengths[0]).argmax()
        raise InputError(
            f"Row {row} of {name} has {lengths[row]} entries, but row 0 has {lengths[0]}."
        ) from None


def in_range(array: Array) -> bool:
    column = array.reshape(-1, 1)

    def is_in_range(rows: slice) -> bool:
        flat = column[rows, 0]
        with np.errstate(all="ignore"):
            return bool(np.einsum("i,i", flat, flat) <= LARGEST**2 or np.abs(flat).max() <= LARGEST)

    return all(passes.by_rows(is_in_range, column))


def float_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _bad_entry(
    name: str, cell: object, place: tuple[int, ...], names: tuple[str, ...] | None = None
) -> InputError:
    where = f"row {place[0]}"
    if len(place) > 1:
        where += f", column {repr(names[place[1]]) if names else place[1]}"
    shown = repr(str(cell)) if isinstance(cell, str) else str(cell).replace("nan", "NaN")
    return InputError(
        f"{name} has {shown} in {where}. Every entry must be a finite number below {LARGEST:g}."
    )
