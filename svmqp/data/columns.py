"""Turn a table's columns into features and labels, and say what was done to each."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from svmqp import limits
from svmqp.arrays import Array
from svmqp.data import matching, meanings
from svmqp.data.cells import Column, Values, tidied
from svmqp.data.choices import Choices, Chosen, plain_spelling
from svmqp.data.dataset import Dataset, Layout, Schema, left_out, whole_if_possible
from svmqp.data.tables import Table
from svmqp.errors import InputError, listing

UNNAMED = re.compile(r"|Unnamed: [\d.]+")


def dataset(name: str, table: Table, choices: Choices, like: Layout | None) -> Dataset:
    columns, notes = _named_columns(table)
    if meanings.ends_in_a_summary(columns.values()):
        notes.append(f"Left out line {_lines(columns)[-1]}, which sums up the others.")
        columns = {
            n: replace(column, cells=column.cells.iloc[:-1]) for n, column in columns.items()
        }
    if like is None:
        chosen = choices.among([*columns])
        values, label = _as_chosen(columns, chosen, table, notes), chosen.label
        may_be_classes = label not in chosen.numeric
    else:
        columns, label = matching.renamed(columns, table.has_header, choices, like)
        values, may_be_classes = matching.as_in_training(columns, label, like), False
        label = label if label in values else None
    every_line = _lines(columns)
    gaps = {n: every_line.isin(v.index) for n, v in values.items() if len(v) < len(every_line)}
    complete = np.logical_and.reduce([np.ones(len(every_line), bool), *gaps.values()])
    if not complete.any():
        emptiest = min(values, key=lambda column: len(values[column]))
        raise InputError(f"Every row has a missing value, most often in column {emptiest!r}.")
    lines = every_line[complete]
    if gaps:
        y = values[label].reindex(every_line).to_numpy() if label and may_be_classes else None
        notes.append(left_out(every_line.to_numpy(), complete, y, gaps))
        values = {column: series[lines] for column, series in values.items()}
    y = None if label is None else _labels(values.pop(label))
    categories = {column: _categories(series) for column, series in values.items()}
    schema = Schema((*columns,), categories, label, table.has_header)
    schema = replace(schema, features=like.schema.features) if like and like.schema else schema
    X, features = _features(values, schema, notes)
    return Dataset(name, X, y, features, tuple(notes), lines.to_numpy(), schema, label=label)


def _lines(columns: dict[str, Column]) -> pd.Index:
    return next(iter(columns.values())).cells.index


def _named_columns(table: Table) -> tuple[dict[str, Column], list[str]]:
    """The columns that hold something, under distinct names."""
    columns, notes = dict[str, Column](), list(table.notes)
    for position, (name, cells) in enumerate(table.cells.items()):
        cells = cells if cells.dtype.kind in "iuf" else tidied(cells)
        is_unnamed = UNNAMED.fullmatch(name) is not None
        name = name if table.has_header and name else f"x{len(columns) + 1}"
        name = f"{name} (column {position + 1})" if name in columns else name
        column = Column(name, cells, table.marks, partial(table.as_text, position))
        is_measured = is_unnamed and column.is_parsed and meanings.has_fractions(cells)
        if (is_unnamed or not table.has_header) and not cells.count():
            continue
        if is_unnamed and 2 * len(column.present) < len(cells):
            notes.append(f"Left out column {position + 1}, which has no name and is mostly empty.")
        elif is_unnamed and not columns and cells.is_unique and not is_measured:
            notes.append("Left out the unnamed index column.")
        else:
            columns[name] = column
    if not columns or _lines(columns).empty:
        raise InputError("The file has no rows of data.")
    return columns, notes


def _as_chosen(
    columns: dict[str, Column], chosen: Chosen, table: Table, notes: list[str]
) -> Values:
    """The features and the labels of a training file."""
    label, values = chosen.label, {}
    features = [name for name in columns if name != label and name not in chosen.drop]
    for name in [*features, *filter(None, [label])]:
        column, is_leading = columns[name], len(features) > 1 and name == features[0]
        is_declared = name in table.nominal and not (name == label and column.is_numeric)
        if label and name != label and _repeats(column, columns[label]):
            notes.append(f"Left out column {name!r}, which repeats the labels.")
        elif name in chosen.numeric:
            values[name] = column.as_numbers(", or leave the cell empty")
        elif name in chosen.categorical or is_declared:
            values[name] = column.as_typed()
        elif name == label or meanings.is_feature(column, is_leading, table.has_header, notes):
            values[name] = _as_it_looks(column, name == label, columns, notes)
    if label and values[label].empty:
        raise InputError(f"The labels' column {label!r} is empty. Name another with --label.")
    if values.keys() - {label} != {*features}:
        notes.append("To use a column that was left out, give --numeric or --categorical.")
    if not values.keys() - {label}:
        raise InputError(" ".join(["No column is left to use as a feature.", *notes]))
    return values


def _as_it_looks(
    column: Column, is_label: bool, columns: dict[str, Column], notes: list[str]
) -> pd.Series:
    if not column.is_numeric:
        meanings.require_clear_gaps(column, columns.values())
        return column.as_words(notes)
    other = "--label for another column" if is_label else column.option("drop")
    numbers = column.as_numbers(f", or give {other} or {column.option('categorical')}")
    if is_label:
        meanings.require_one_spelling(column)
    return numbers


def _repeats(column: Column, labels: Column) -> bool:
    """pandas would have saved the second y as y.1."""
    names = {re.sub(r"( \(column \d+\)|\.1)$", "", c.name).casefold() for c in (column, labels)}
    return len(names) == 1 and column.cells.equals(labels.cells)


def _categories(values: pd.Series) -> tuple[str, ...] | None:
    if values.dtype == float:
        return None
    return tuple(sorted(values.unique(), key=lambda word: (plain_spelling(word), word)))


def _features(values: Values, schema: Schema, notes: list[str]) -> tuple[Array, list[str]]:
    names = [
        name if category is None else f"{name}={category}"
        for name, categories in schema.features.items()
        for category in categories or [None]
    ]
    entries = len(next(iter(values.values()))) * len(names)
    way_out = "Use --drop on the text columns that have many different values."
    limits.require(entries, limits.DENSE_ENTRIES, "The features have {} entries", way_out)
    blocks = []
    for name, categories in schema.features.items():
        if categories is None:
            blocks.append(values[name].to_numpy())
            continue
        codes = pd.Index(categories).get_indexer(values[name])
        blocks.append(codes[:, None] == np.arange(len(categories)))
        notes.append(f"Text column {name!r} became indicators for {listing(categories)}.")
        if unseen := sorted(set(values[name][codes < 0])):
            notes.append(f"Column {name!r} has values that training never saw: {listing(unseen)}.")
    return np.column_stack(blocks).astype(float, copy=False), names


def _labels(values: pd.Series) -> Array:
    return whole_if_possible(values.to_numpy()) if values.dtype == float else values.to_numpy(str)
