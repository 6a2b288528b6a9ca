"""`load`: a file or a built-in name in, a data set out."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Protocol

import charset_normalizer

from svmqp import limits
from svmqp.data import libsvm
from svmqp.data.dataset import Dataset, Label, Layout
from svmqp.errors import InputError

BUILT_IN = ("breast_cancer", "diabetes", "digits", "iris", "wine")
OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "gb18030"]
WORKBOOKS = (".xlsx", ".xlsm")


class Trained(Protocol):
    @property
    def layout(self) -> Layout: ...


def load(source: str | Path, label: Label = None, like: Trained | None = None) -> Dataset:
    """Read a table, a LIBSVM file, or a built-in data set.

    Parameters
    ----------
    source : str or pathlib.Path
        A file, a folder of Parquet files, or one of "breast_cancer", "diabetes", "digits", "iris"
        and "wine".
    label : str, int or False, optional
        The labels' column, by name or by position from 1, or False if there is none. The default
        is the last column.
    like : Dataset or Predictor, optional
        The training data or a loaded model, if this is its test file.

    Returns
    -------
    Dataset
        The rows, their labels, and notes on how the file was read.

    Examples
    --------
    >>> import pathlib, svmqp
    >>> _ = pathlib.Path("points.csv").write_text("x1,x2,y\\n3,3,yes\\n1,1,no\\n")
    >>> data = svmqp.load("points.csv")
    >>> data.X.tolist(), data.y.tolist()
    ([[3.0, 3.0], [1.0, 1.0]], ['yes', 'no'])
    """
    path = Path(source).expanduser()
    if str(source).lower() in BUILT_IN and not path.exists():
        return _built_in(str(source).lower(), label)
    if not path.exists():
        raise InputError(f"There is no file {path}. The built-in sets are {', '.join(BUILT_IN)}.")
    try:
        return _from_file(path, label, None if like is None else like.layout)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None


def read_text(path: Path, way_out: str = "Save the data as CSV, LIBSVM text or .xlsx.") -> str:
    """A file's text, unpacked and decoded, with plain newlines."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = b"".join(_chunks(file))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"The file cannot be read: {error}.") from None
    text = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise InputError(f"This is not a text file. {way_out}")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(2**24):
        size += len(chunk)
        limits.require(size, limits.FILE_BYTES, "It unpacks to over {} bytes", "Use Parquet files.")
        yield chunk


def _from_file(path: Path, label: Label, like: Layout | None) -> Dataset:
    from svmqp.data import columns, parquet, tables

    if path.is_dir():
        return parquet.folder(path, label)
    if path.suffix.lower() == ".parquet":
        return columns.dataset(path.name, parquet.table(path), label, like)
    if path.suffix.lower() in WORKBOOKS:
        return columns.dataset(path.name, tables.from_workbook(path), label, like)
    text = read_text(path)
    if not text.strip():
        raise InputError("The file is empty.")
    if not libsvm.looks_like(text):
        return columns.dataset(path.name, tables.from_text(text), label, like)
    if label not in (None, False):
        raise InputError("A LIBSVM file has no named columns; its labels come first on each line.")
    return libsvm.dataset(path.name, text, like)


def _built_in(name: str, label: Label) -> Dataset:
    from sklearn import datasets

    if label not in (None, False):
        raise InputError(f"The built-in set {name} has its own labels, so give no label column.")
    bunch = getattr(datasets, f"load_{name}")(**({"scaled": False} if name == "diabetes" else {}))
    y = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    return Dataset(name, bunch.data, y, [str(feature) for feature in bunch.feature_names])
