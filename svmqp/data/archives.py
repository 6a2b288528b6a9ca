"""Files of named arrays: MATLAB's .mat, and NumPy's .npz."""

import warnings
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy import io, sparse

from svmqp.arrays import Array, Matrix, dense
from svmqp.data import columns
from svmqp.data.choices import LABEL_NAME, Choices, named
from svmqp.data.dataset import Dataset, Indices, Layout, of_numbers
from svmqp.data.tables import Table
from svmqp.data.text import require_room
from svmqp.errors import InputError, listing

Arrays = dict[str, Matrix]


def dataset(path: Path, choices: Choices, like: Layout | None) -> Dataset:
    arrays = _arrays(path)
    if len(arrays) == 1 and _is_table(*next(iter(arrays.items())), choices, like):
        return _as_table(path.name, dense(*arrays.values()), choices, like)
    choices.refuse("arrays that are not read as a table", "numeric", "categorical")
    dropped = Choices(False, choices.drop).among([*arrays]).drop
    x_name, y_name = _pair({n: a for n, a in arrays.items() if n not in dropped}, choices)
    X, y = arrays[x_name], arrays[y_name] if y_name else None
    X = X.T if y is not None and X.shape[0] != len(y) else X
    X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else X.reshape(len(X), -1) * 1.0
    if like and (like.indices is None or like.indices.width != X.shape[1]):
        raise InputError(f"The columns of its array {x_name} are not those of the training data.")
    note = f"The features are the array {x_name}" + f", and the labels are {y_name}" * bool(y_name)
    features, lines = Indices(1, X.shape[1]), np.arange(1, X.shape[0] + 1)
    return of_numbers(Dataset(path.name, X, y, features, (note + ".",), lines, label=y_name), like)


def _is_table(name: str, array: Matrix, choices: Choices, like: Layout | None) -> bool:
    """Whether a lone array is read by its columns. One that is called X has no labels."""
    if like or array.ndim != 2 or sparse.issparse(array):
        return array.ndim == 2 and like is not None and like.schema is not None
    return bool(choices.label) or (choices.label is None and name.lower() != "x")


def _as_table(name: str, array: Array, choices: Choices, like: Layout | None) -> Dataset:
    names = [f"x{j + 1}" for j in range(array.shape[1])]
    cells = pd.DataFrame(array, range(1, len(array) + 1), names)
    return columns.dataset(name, Table(cells, False), choices, like)


def _arrays(path: Path) -> Arrays:
    """Those that could be X or y. No pickle is opened."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".mat":
                found = io.loadmat(path, appendmat=False, squeeze_me=True)
            else:
                with ZipFile(path) as archive, np.load(path, allow_pickle=False) as file:
                    require_room(sum(member.file_size for member in archive.infolist()))
                    found = dict(file)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError("This is MATLAB's format 7.3. Save it with save(..., '-v7').") from None
    except Exception as error:  # both readers fail in many ways on a damaged file
        raise InputError(f"The file cannot be read: {str(error).rstrip('.')}.") from None
    arrays = {}
    for name, array in found.items():
        if np.ndim(array) and not name.startswith("__") and hasattr(array, "dtype"):
            array = dense(array).ravel() if array.ndim == 2 and 1 in array.shape else array
            if array.dtype == object and all(isinstance(word, str) for word in array.flat):
                array = array.astype(str)  # a cell array of labels
            if array.dtype.kind in "biufUS" and min(array.shape):
                arrays[name] = (
                    np.char.strip(array.astype(str)) if array.dtype.kind in "US" else array
                )
    return arrays


def _pair(arrays: Arrays, choices: Choices) -> tuple[str, str | None]:
    """The names of X and y. Their shapes decide, and the usual names only if that is not enough."""
    labels: list[str | None] = [name for name, array in arrays.items() if array.ndim == 1]
    if choices.label is not None:
        labels = [None] if choices.label is False else [*named(choices.label, [*arrays], "label")]
    pairs = [
        (x, y)
        for y in labels or [None]
        for x, X in arrays.items()
        if x != y and X.dtype.kind != "U" and (y is None or _fit(X, arrays[y]))
    ]
    for is_likely in (
        lambda x, y: x.lower() == "x" and (y is None or LABEL_NAME.fullmatch(y)),
        lambda x, y: y is not None and x.lower() == y.lower().replace("y", "x", 1),  # Xval and yval
        lambda x, y: arrays[x].ndim > 1,
        lambda x, y: y is not None and LABEL_NAME.fullmatch(y),
    ):
        pairs = [pair for pair in pairs if is_likely(*pair)] or pairs
    if len(pairs) == 1:
        return pairs[0]
    shapes = listing(f"{n} ({' × '.join(map(str, a.shape))})" for n, a in arrays.items()) or "none"
    if not pairs:
        raise InputError(f"It has no matrix with a vector of as many labels. Its arrays: {shapes}.")
    raise InputError(
        f"Several of its arrays could be X and y: {shapes}. Name the labels with --label, and "
        "leave arrays out with --drop."
    )


def _fit(X: Matrix, y: Array) -> bool:
    """MATLAB's programs often keep an example in each column."""
    return y.ndim == 1 and len(y) in X.shape[: 2 if X.ndim == 2 else 1]
