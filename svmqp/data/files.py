"""`load`: a file or a built-in name in, a data set out."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol

from svmqp.data import libsvm
from svmqp.data.choices import Choices, Columns, Label
from svmqp.data.dataset import Dataset, Layout
from svmqp.data.text import UTF_8, read_text
from svmqp.errors import InputError

BUILT_IN = ("breast_cancer", "diabetes", "digits", "iris", "wine")
WORKBOOKS, ARCHIVES = (".xlsx", ".xlsm"), (".mat", ".npz")
NOT_TEXT = "Save the data as CSV, LIBSVM text or .xlsx, or give its --encoding."


class Trained(Protocol):
    @property
    def layout(self) -> Layout: ...


def load(
    source: str | Path,
    label: Label = None,
    like: Trained | None = None,
    *,
    drop: Columns = None,
    numeric: Columns = None,
    categorical: Columns = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a table, a LIBSVM file, a file of arrays, or a built-in data set.

    A file that has two sensible readings is refused, with the option that settles it.

    Parameters
    ----------
    source : str or pathlib.Path
        A file, a folder of Parquet files, or one of "breast_cancer", "diabetes", "digits", "iris"
        and "wine".
    label : str, int or False, optional
        The labels' column, by name or by position from 1, or False if there is none. The default
        is the last column.
    like : Dataset or Predictor, optional
        The training data or a loaded model, if this is its test file. Its columns are then read as
        those were, whatever the next three options say.
    drop, numeric, categorical : str, int or a list of them, optional
        Columns to leave out, to use as numbers, and to use as words exactly as they are typed.
    encoding : str, optional
        That of a text file, such as "cp1251". By default it is detected.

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
    path, choices = Path(source).expanduser(), Choices(label, drop, numeric, categorical)
    if str(source).lower() in BUILT_IN and not path.exists():
        return _built_in(str(source).lower(), choices)
    if not path.exists():
        raise InputError(f"There is no file {path}. The built-in sets are {', '.join(BUILT_IN)}.")
    try:
        return _from_file(path, choices, None if like is None else like.layout, encoding)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None


def _from_file(path: Path, choices: Choices, like: Layout | None, encoding: str | None) -> Dataset:
    from svmqp.data import archives, columns, parquet, workbook

    if path.is_dir():
        return parquet.folder(path, choices)
    if (suffix := path.suffix.lower()) in ARCHIVES:
        return archives.dataset(path, choices, like)
    if suffix in (".parquet", *WORKBOOKS):
        table = workbook.table(path) if suffix in WORKBOOKS else parquet.table(path)
        return columns.dataset(path.name, table, choices, like)
    text, used = read_text(path, NOT_TEXT, encoding)
    data = _from_text(path.name, text, choices, like)
    note = f"Read it as {used}. If its words look wrong, give --encoding."
    return data if encoding or used in UTF_8 else replace(data, notes=(note, *data.notes))


def _from_text(name: str, text: str, choices: Choices, like: Layout | None) -> Dataset:
    from svmqp.data import columns, tables, weka

    if weka.looks_like(text):
        return columns.dataset(name, weka.table(text), choices, like)
    if not libsvm.looks_like(text):
        return columns.dataset(name, tables.from_text(text), choices, like)
    source = "a LIBSVM file, which has no named columns and starts each line with its label"
    choices.refuse(source, "label", "drop", "numeric", "categorical")
    return libsvm.dataset(name, text, like)


def _built_in(name: str, choices: Choices) -> Dataset:
    from sklearn import datasets

    choices.refuse(f"the built-in set {name}", "label", "numeric", "categorical")
    bunch = getattr(datasets, f"load_{name}")(**({"scaled": False} if name == "diabetes" else {}))
    y = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    names = [str(feature) for feature in bunch.feature_names]
    dropped = Choices(False, choices.drop).among(names).drop
    kept = [position for position, name in enumerate(names) if name not in dropped]
    return Dataset(name, bunch.data.take(kept, axis=1), y, [names[j] for j in kept])
