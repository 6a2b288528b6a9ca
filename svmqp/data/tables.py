"""Find the table in a text: its separator, its header and its rows."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib import NumpyVersion

from svmqp.data.cells import MISSING, WITH_MARK, decimal_marks
from svmqp.data.header import Row, header_and_first_row, numeric_columns
from svmqp.errors import InputError

SEPARATORS = "\t;|,"  # a comma last, since it may be a decimal mark
SAMPLED_LINES = 200
# From version 3.1 pandas always reads every digit, and is to drop the option.
EVERY_DIGIT = {"float_precision": "round_trip"} if NumpyVersion(pd.__version__) < "3.1.0" else {}


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # indexed by line number; a column without a name is called ""
    has_header: bool = True
    notes: tuple[str, ...] = ()
    marks: set[str] = field(default_factory=set)  # the decimal marks that its numbers show
    nominal: Collection[str] = ()  # the columns that the file itself calls categorical
    unparsed: Callable[[], pd.DataFrame] | None = None

    def as_text(self, position: int) -> pd.Series:
        """A column as it was typed."""
        return (self.unparsed() if self.unparsed else self.cells).iloc[:, position]


def from_text(text: str, separator: str | None = None) -> Table:
    lines = text.split("\n")
    filled = (n for n, line in enumerate(lines) if line.strip(' \t,;|"\xa0'))
    numbers = [n for n, _ in zip(filled, range(SAMPLED_LINES))]
    if not numbers:
        raise InputError("The file is empty.")
    separator = separator or _separator([lines[n] for n in numbers])
    rows = [_split(lines[n], separator) for n in numbers]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    for row in rows:
        if row[0].startswith("# ") or (row[0] == "#" and len(row) > width):  # as NumPy writes one
            row[:1] = filter(None, [row[0][2:].strip()])
    numeric = numeric_columns(rows, width)
    header, first = header_and_first_row(rows, width, numeric)
    if first == len(rows):
        raise InputError("The file has a header but no rows of data.")

    names = [f"x{j + 1}" for j in range(width)] if header is None else rows[header]
    if len(names) == width - 1 and not any(row[-1] for row in rows[first:]):
        names = [*names, ""]  # each row ends in a separator
    names = [""] * (width - len(names)) + names  # R gives its row names no heading
    marks = _marks({cell for row in rows[first:] for cell in row}, separator)
    # Among words, NA may be a word.
    gaps = {j: [""] for j in range(len(names))} | dict.fromkeys(numeric, MISSING)
    options = {"decimal": "," if "," in marks else ".", "na_values": gaps}
    cells, unparsed = _cells(lines, numbers[first], separator, names, options)
    title = first if header is None else header
    notes = (f"Skipped the text above line {numbers[title] + 1}.",) if title else ()
    return Table(cells, header is not None, notes, marks, (), unparsed)


def _marks(cells: set[str], separator: str) -> set[str]:
    """Semicolons are chosen for the sake of decimal commas, unless some number says otherwise."""
    numbers = "".join(filter(WITH_MARK[","].fullmatch, cells)) if separator == ";" else ""
    return decimal_marks(cells) or ({","} if "," in numbers and "." not in numbers else set())


def _separator(sample: list[str]) -> str:
    lines = sample[len(sample) // 2 :][-20:]  # below any title
    usual = Counter(re.sub(r'"[^"]*"|[^\t;|,]', "", line) for line in lines).most_common(1)[0][0]
    found = next((mark for mark in SEPARATORS if mark in usual), " ")
    spaced = all(len(line.split()) > 1 for line in sample if "," in line)
    spaced &= not any(", " in line for line in lines)
    with_commas = (word for line in lines for word in line.split() if "," in word)
    is_decimal = found == "," and spaced and all(map(WITH_MARK[","].fullmatch, with_commas))
    return " " if is_decimal else found


def _split(line: str, separator: str) -> Row:
    line = line.strip() if separator == " " else line
    try:
        return [
            c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error as error:
        raise InputError(f"This is not a table: {error}.") from None


def _cells(
    lines: list[str], first: int, separator: str, names: Row, options: dict[str, Any]
) -> tuple[pd.DataFrame, Callable[[], pd.DataFrame]]:
    """The cells with their numbers parsed, and a way to have them all as text."""

    def require_width(line: int, least: int) -> None:
        count = len(row := _split(lines[line], separator))
        if any(row[len(names) :]) or (any(row) and count < least):
            raise InputError(f"Line {line + 1} has {count} fields, but the table has {len(names)}.")

    def read(**options: Any) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):
            return pd.read_csv(
                BytesIO("\n".join(body).encode()),
                sep=r"\s+" if separator == " " else separator,
                names=range(len(names)),
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                **options,
            )

    require_width(first, 0)  # pandas would drop its extra fields, or take them for an index
    body = [line.rstrip(separator + " ") for line in lines[first:]]
    try:
        cells = read(**options, **EVERY_DIGIT)
    except pd.errors.ParserError:
        for line in range(first, len(lines)):
            require_width(line, 0)
        line = next((n for n in range(first, len(lines)) if lines[n].count('"') % 2), first)
        raise InputError(f"Line {line + 1} opens a quotation that never closes.") from None
    starts = np.arange(len(cells))
    if len(cells) < len(body) - (not body[-1]):  # some quoted cells span lines
        inside = np.cumsum([0] + [line.count('"') for line in body[:-1]]) % 2
        starts = np.flatnonzero(inside == 0)[: len(cells)]
    cells.index = index = first + 1 + starts
    last = max(j for j in cells if names[j] or cells[j].notna().any())
    for line in cells.index[cells[last].isna()]:
        if lines[line - 1].count('"') % 2 == 0:
            require_width(line - 1, last + 1)
    cells.columns = pd.Index(names)
    return cells.dropna(how="all"), cache(
        lambda: read(dtype=object, na_filter=False).set_axis(index)
    )
