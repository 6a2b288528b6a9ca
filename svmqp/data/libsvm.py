"""LIBSVM's text format: on each line a label, then index:value pairs."""

import re
from io import BytesIO

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, Matrix
from svmqp.data.dataset import Dataset, Indices, Layout, left_out, whole_if_possible
from svmqp.errors import InputError

PAIRS = re.compile(
    r"^[ \t]*[^\s,;#]+[ \t]+(qid|\d+):[^\s:;]+([ \t]+\d+:|[ \t]*(#|$))", re.MULTILINE
)


def looks_like(text: str) -> bool:
    return PAIRS.search(text[:1_000_000]) is not None


def dataset(name: str, text: str, like: Layout | None) -> Dataset:
    X, y, lines = parse(text.split("\n"))
    notes = []
    features = Indices(0, X.shape[1]) if (X.indices == 0).any() else Indices(1, X.shape[1] - 1)
    if like is not None:
        if like.indices is None:
            raise InputError("It is a LIBSVM file, but the training data is a table.")
        if features.first < like.indices.first:
            raise InputError("Its indices start at 0, but those of the training data start at 1.")
        features = like.indices
        if (X.indices >= features.first + features.width).any():
            notes.append(f"Left out the features past {features[-1]}, which training never saw.")
    X.resize(X.shape[0], features.first + features.width)
    X = X[:, features.first :]
    if np.isinf(X.data).any() or np.isinf(y).any():
        line = lines[(np.isinf(y) | _rows_with(X, np.isinf(X.data))).argmax()]
        raise InputError(f"Line {line} holds an infinity. Every value must be a finite number.")
    complete = ~(np.isnan(y) | _rows_with(X, np.isnan(X.data)))
    if not complete.all():
        notes.append(left_out(lines[~complete]))
        X, y, lines = X[complete], y[complete], lines[complete]
    return Dataset(name, X, whole_if_possible(y), features, tuple(notes), lines)


def parse(text_lines: list[str], first_line: int = 1) -> tuple[Matrix, Array, Array]:
    """X with a column for each index from 0, the labels, and each row's line number."""
    numbered = [(n, s) for n, line in enumerate(text_lines, first_line) if (s := _content(line))]
    rows = [line for _, line in numbered]
    try:
        X, y = _parsed(rows)
    except (ValueError, OverflowError):
        raise _first_fault(numbered) from None
    if X.shape[1] > limits.FEATURES:
        _require_small_indices(*numbered[_rows_with(X, X.indices >= limits.FEATURES).argmax()])
    return X, y, np.array([n for n, _ in numbered])


def _content(line: str) -> str:
    return line.partition("#")[0].strip()


def _parsed(rows: list[str]) -> tuple[Matrix, Array]:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(BytesIO("\n".join(rows).encode()), zero_based=True)
    index = np.int32 if X.nnz < 2**31 else np.int64
    return sparse.csr_array((X.data, X.indices.astype(index), X.indptr.astype(index)), X.shape), y


def _rows_with(X: Matrix, marked: Array) -> Array:
    rows = np.searchsorted(X.indptr, np.flatnonzero(marked), side="right") - 1
    return np.bincount(rows, minlength=X.shape[0]) > 0


def _first_fault(numbered: list[tuple[int, str]]) -> InputError:
    """The parser does not say where it failed, so halve the lines until one is left."""
    while len(numbered) > 1:
        half = len(numbered) // 2
        try:
            _parsed([line for _, line in numbered[:half]])
            numbered = numbered[half:]
        except (ValueError, OverflowError):
            numbered = numbered[:half]
    number, line = numbered[0]
    _require_small_indices(number, line)
    return InputError(
        f"Line {number} ({line[:60]!r}) is not a number followed by index:value pairs of numbers "
        "with rising indices."
    )


def _require_small_indices(number: int, line: str) -> None:
    largest = max((int(index[:30]) for index in re.findall(r"\s(\d+):", line)), default=0)
    what = f"Line {number} has the index {{}}"
    limits.require(largest, limits.FEATURES - 1, what, "Renumber the features from 1.")
