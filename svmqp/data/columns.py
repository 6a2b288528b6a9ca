"""Turn a table's columns into features and labels, and say what was done to each."""

import re

import numpy as np
import pandas as pd

from svmqp import limits
from svmqp.arrays import Array
from svmqp.data.cells import as_numbers, as_words, is_dates, plain_spelling, tidied
from svmqp.data.dataset import Dataset, Label, Layout, Schema, left_out, whole_if_possible
from svmqp.data.tables import Table
from svmqp.errors import InputError, listing

IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|index|idx|row([\W_]?(no|num\w*))?|#|no\.?|point|sample|obs)|.*[a-z]I[dD]"
)
UNNAMED = re.compile(r"|Unnamed: [\d.]+")
FEW_ROWS = 4  # in a smaller table, distinct values say nothing about a column


def dataset(name: str, table: Table, label: Label, like: Layout | None) -> Dataset:
    cells, notes = _named_columns(table)
    if like is None:
        schema, target = None, label_column(list(cells), label)
        used = _feature_columns(cells, target, notes)
    elif (schema := like.schema) is None:
        raise InputError("It is a table, but the training data is not. Use one format for both.")
    else:
        cells, used = _aligned(cells, table.has_header, schema), list(schema.features)
        target = schema.label if schema.label in cells and label is not False else None
        if schema.label is None and label:
            target = label_column(list(cells), label)
        target = None if target is None or cells[target].isna().all() else target
    needed = used + ([] if target is None else [target])
    values = {column: _read(cells[column], table, schema, notes) for column in needed}
    complete = np.logical_and.reduce([column.notna().to_numpy() for column in values.values()])
    if not complete.any():
        emptiest = max(values, key=lambda column: values[column].isna().sum())
        raise InputError(f"Every row has a missing value, most often in column {emptiest!r}.")
    lines = cells.index.to_numpy()
    if not complete.all():
        gaps = [repr(column) for column, series in values.items() if series.isna().any()]
        notes.append(f"{left_out(lines[~complete])} They are in {listing(gaps)}.")
        values = {column: series[complete] for column, series in values.items()}
    if schema is None:
        categories = {column: _categories(values[column]) for column in used}
        schema = Schema(tuple(cells), categories, target, table.has_header)
    X, features = _features(values, schema, notes)
    y = None if target is None else _labels(values[target], like)
    return Dataset(name, X, y, features, tuple(notes), lines[complete], schema)


def _named_columns(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The columns that hold something, under distinct names."""
    columns: dict[str, pd.Series] = {}
    notes = list(table.notes)
    for position, name in enumerate(table.cells):
        column = tidied(table.cells.iloc[:, position])
        generated = not table.has_header or UNNAMED.fullmatch(name)
        if generated and column.isna().all():
            continue
        if table.has_header and generated and column.count() < len(column) / 2:
            notes.append(f"Left out column {position + 1}, which has no name and is mostly empty.")
            continue
        if UNNAMED.fullmatch(name) and not columns and column.is_unique:
            notes.append("Left out the unnamed index column.")
            continue
        name = name if table.has_header and name else f"x{len(columns) + 1}"
        name = f"{name} (column {position + 1})" if name in columns else name
        columns[name] = column.rename(name)
    return pd.DataFrame(columns).dropna(how="all"), notes


def label_column(names: list[str], label: Label) -> str | None:
    if label is None or label is False:
        return names[-1] if label is None and names else None
    matches = [n for n in names if n == label] or [
        n for n in names if plain_spelling(n) == plain_spelling(str(label))
    ]
    if matches:
        return matches[0]
    if str(label).isdecimal() and 1 <= int(label) <= len(names):
        return names[int(label) - 1]
    raise InputError(f"There is no label column {label!r}. The columns are {listing(names)}.")


def _feature_columns(cells: pd.DataFrame, target: str | None, notes: list[str]) -> list[str]:
    used = []
    for name in cells:
        reason = None if name == target else _reason_to_leave_out(cells[name], notes)
        if reason:
            notes.append(f"Left out column {name!r}, which {reason}.")
        elif name != target:
            used.append(name)
    if not used:
        raise InputError(" ".join(["No column is left to use as a feature.", *notes]))
    return used


def _reason_to_leave_out(column: pd.Series, notes: list[str]) -> str | None:
    if column.count() < len(column) / 2:
        return "is mostly empty"
    column = column.dropna()
    name, is_long = str(column.name), len(column) >= FEW_ROWS
    if is_dates(column):
        return "holds dates or times"
    is_numeric = pd.api.types.is_numeric_dtype(column)
    is_whole = is_numeric and bool((column % 1 == 0).all())
    if (
        IDENTIFIER.fullmatch(name)
        and (is_whole or not is_numeric)
        and column.nunique() > len(column) / 2
    ):
        return "is an identifier"
    if is_whole and is_long and column.is_unique and (np.diff(column) == 1).all():
        notes.append(
            f"Column {name!r} counts up like a row number, but is used. Call it id if it is one."
        )
    if is_numeric or not is_long or column.nunique() < 0.9 * len(column):
        return None
    return None if as_numbers(column, False, probe=True) is not None else "is an identifier"


def _aligned(cells: pd.DataFrame, has_header: bool, schema: Schema) -> pd.DataFrame:
    """A test table under the training table's names."""
    if has_header and schema.has_header:
        known = {plain_spelling(name): name for name in schema.names}
        cells = cells.rename(
            columns=lambda n: n if n in schema.names else known.get(plain_spelling(n), n)
        )
        if missing := [repr(name) for name in schema.features if name not in cells]:
            raise InputError(f"It lacks the training data's column {listing(missing)}.")
        return cells
    for names in (schema.names, [name for name in schema.names if name != schema.label]):
        if len(names) == cells.shape[1]:
            return cells.set_axis(list(names), axis=1)
    raise InputError(f"It has {cells.shape[1]} columns; the training data has {len(schema.names)}.")


def _read(column: pd.Series, table: Table, schema: Schema | None, notes: list[str]) -> pd.Series:
    """The column as floats or as words. A test file follows the training data."""
    if schema and schema.features.get(column.name):
        return as_words(column, notes)
    must = schema is not None and column.name in schema.features
    numbers = as_numbers(column, table.decimal_comma, must=must)
    return as_words(column, notes) if numbers is None else numbers


def _categories(column: pd.Series) -> tuple[str, ...] | None:
    return None if column.dtype == float else tuple(sorted(column.unique(), key=plain_spelling))


def _features(
    values: dict[str, pd.Series], schema: Schema, notes: list[str]
) -> tuple[Array, list[str]]:
    names = [
        name if category is None else f"{name}={category}"
        for name, categories in schema.features.items()
        for category in categories or [None]
    ]
    count = len(next(iter(values.values())))
    way_out = "Drop the text columns that have many different values."
    limits.require(
        count * len(names), limits.DENSE_ENTRIES, "The features have {} entries", way_out
    )
    blocks = []
    for name, categories in schema.features.items():
        if categories is None:
            blocks.append(values[name].to_numpy())
            continue
        position = {plain_spelling(category): k for k, category in enumerate(categories)}
        codes = values[name].map(
            {word: position.get(plain_spelling(word), -1) for word in values[name].unique()}
        )
        blocks.append(codes.to_numpy(int)[:, None] == np.arange(len(categories)))
        notes.append(f"Text column {name!r} became indicators for {listing(categories)}.")
        if unseen := sorted(set(values[name][codes < 0])):
            notes.append(f"Column {name!r} has values that training never saw: {listing(unseen)}.")
    return np.column_stack(blocks).astype(float, copy=False), names


def _labels(column: pd.Series, like: Layout | None) -> Array:
    if column.dtype == float:
        return whole_if_possible(column.to_numpy())
    spelling = {plain_spelling(label): label for label in (like.labels if like else ())}
    return column.map({w: spelling.get(plain_spelling(w), w) for w in column.unique()}).to_numpy(
        str
    )
