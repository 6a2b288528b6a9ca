"""Parquet: one file as a table, or a folder of them as Dask arrays."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from svmqp.data.choices import Choices
from svmqp.data.dataset import Dataset, Schema
from svmqp.data.meanings import IDENTIFIER
from svmqp.data.tables import Table
from svmqp.errors import InputError, listing


def require_dask() -> None:
    if not all(map(find_spec, ("dask", "distributed", "pyarrow"))):
        raise InputError(
            'Parquet files need the dask extra: pip install ".[dask]" in the checkout.'
        )


def table(path: Path) -> Table:
    require_dask()
    try:
        cells = pd.read_parquet(path).rename(columns=str)
    except (OSError, ValueError) as error:
        raise InputError(f"The file cannot be read: {error}") from None
    return Table(cells.set_axis(range(1, len(cells) + 1)))


def folder(path: Path, choices: Choices) -> Dataset:
    require_dask()
    import dask.dataframe as dd

    choices.refuse("a folder of Parquet files", "categorical")
    try:
        frame = dd.read_parquet(path.resolve())
    except (OSError, ValueError) as error:
        raise InputError(f"This is not a folder of Parquet files: {error}") from None
    if not (names := list(frame.columns)):
        raise InputError("This is not a folder of Parquet files.")
    # Dask puts last, as categories, the columns that name subfolders such as year=2020.
    partitions = {part.name.partition("=")[0] for part in path.rglob("*=*") if part.is_dir()}
    frame = frame.astype({n: frame.dtypes[n].categories.dtype for n in partitions & {*names}})
    chosen = choices.among(names, never_by_default=partitions)
    if (label := chosen.label) is None:
        raise InputError("A folder of Parquet files needs a column of labels.")
    kinds = {n: frame.dtypes[n].kind for n in names if n != label and n not in chosen.drop}
    skipped = [
        name
        for name, kind in kinds.items()
        if name not in chosen.numeric
        and (kind in "mM" or (IDENTIFIER.fullmatch(name) and kind != "f"))
    ]
    features = [name for name in kinds if name not in skipped]
    if words := [repr(name) for name in features if kinds[name] not in "biuf"]:
        raise InputError(
            f"In a folder every feature must be a number, but {listing(words)} is not. Use --drop."
        )
    if not features:
        raise InputError("No column is left to use as a feature.")
    notes = [f"Left out column {name!r}, which is an identifier or a date." for name in skipped]
    frame = frame[[*features, label]].dropna()
    labels = frame[label] if frame.dtypes[label].kind in "biuf" else frame[label].astype(object)
    X, y = frame[features].astype(float).to_dask_array(), labels.to_dask_array()
    schema = Schema(tuple(names), dict.fromkeys(features), label, True)
    notes.append("Any row with a missing value is left out.")
    return Dataset(path.name, X, y, features, tuple(notes), None, schema, label=label)
