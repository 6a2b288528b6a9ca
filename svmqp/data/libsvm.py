"""LIBSVM's text format: on each line a label, then index:value pairs."""

import re
from io import BytesIO

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, Matrix
from svmqp.data.dataset import Dataset, Indices, Layout, of_numbers, rows_marked
from svmqp.errors import InputError

PAIRS = re.compile(
    r"^[ \t]*[^\s,;#]+[ \t]+(qid|\d+):[^\s:;]+([ \t]+\d+:|[ \t]*(#|$))", re.MULTILINE
)
ASYMMETRY = 1e-4  # of the largest entry: what printing a Gram matrix may leave


def looks_like(text: str) -> bool:
    return PAIRS.search(text[:1_000_000]) is not None


def dataset(name: str, text: str, like: Layout | None) -> Dataset:
    X, y, lines = parse(text.replace(" 0:?", " 0:0").split("\n"))
    if gram := _precomputed(name, X, y, lines, like):
        return of_numbers(gram, like)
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
    return of_numbers(Dataset(name, X[:, features.first :], y, features, (*notes,), lines), like)


def _precomputed(
    name: str, X: Matrix, y: Array, lines: Array, like: Layout | None
) -> Dataset | None:
    """In that format 0: numbers the rows, and j: is the kernel's value against row j."""
    count, width = X.shape[0], X.shape[1] - 1
    if np.count_nonzero(X.indices == 0) < count or X.nnz < count * width / 2:
        return None
    notes = ("It holds a precomputed kernel, whose rows 0: numbers.",)
    if like is not None:
        if like.indices != Indices(1, width):
            return None
        return Dataset(name, X[:, 1:].toarray(), y, like.indices, notes, lines)
    serials = X[:, [0]].toarray().ravel()
    if count < 2 or np.isin(np.arange(1, width + 1), serials).sum() < count:
        return None
    order = np.argsort(serials)
    K = X[order][:, (serials := serials[order].astype(int))].toarray()
    if not K.any() or not np.allclose(K, K.T, 0, ASYMMETRY * np.abs(K).max()):
        return None
    return Dataset(name, K, y[order], Indices(1, count), notes, lines[order], serials=serials)


def parse(text_lines: list[str], first_line: int = 1) -> tuple[Matrix, Array, Array]:
    """X with a column for each index from 0, the labels, and each row's line number."""
    numbered = [(n, s) for n, line in enumerate(text_lines, first_line) if (s := _content(line))]
    rows = [line for _, line in numbered]
    try:
        X, y = _parsed(rows)
    except (ValueError, OverflowError):
        raise _first_fault(numbered) from None
    if X.shape[1] > limits.FEATURES:
        _require_small_indices(*numbered[rows_marked(X, X.indices >= limits.FEATURES).argmax()])
    return X, y, np.array([n for n, _ in numbered])


def _content(line: str) -> str:
    return line.partition("#")[0].strip()


def _parsed(rows: list[str]) -> tuple[Matrix, Array]:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(BytesIO("\n".join(rows).encode()), zero_based=True)
    index = np.int32 if X.nnz < 2**31 else np.int64
    return sparse.csr_array((X.data, X.indices.astype(index), X.indptr.astype(index)), X.shape), y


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
