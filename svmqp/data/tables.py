"""Find the table in a text file or a workbook: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from svmqp.errors import InputError

MISSING = ["", "?", "NA", "N/A", "#N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "<NA>"]
NUMBER = re.compile(
    r"[+\-−]?[$€£]?(\d[\d.,'\s]*|[.,]\d+)([eE][+-]?\d+)?\s?[%€]?|[+-]?inf(inity)?", re.I
)
DECIMAL_COMMA = re.compile(r"[+\-−]?[\d.]*,\d+([eE][+-]?\d+)?")
THOUSANDS_COMMA = re.compile(r"[+\-−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
SEPARATORS = ["\t", ";", "|", ","]  # a comma last, since it may be a decimal mark
SAMPLED_LINES = 200

Row = list[str]


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # indexed by line number; a column without a name is called ""
    has_header: bool
    decimal_comma: bool
    notes: tuple[str, ...]


def from_workbook(path: Path) -> Table:
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise InputError(f"The workbook cannot be read: {error}") from None
    name = max(sheets, key=lambda name: sheets[name].size)
    if sheets[name].empty:
        raise InputError("The workbook is empty.")
    cells = sheets[name].replace(r"\s*\n\s*", " ", regex=True)
    table = from_text(cells.to_csv(header=False, index=False, lineterminator="\n"), ",")
    chosen = (f"Read the largest sheet, {name!r}.",) if len(sheets) > 1 else ()
    return replace(table, notes=(*chosen, *table.notes))


def from_text(text: str, separator: str | None = None) -> Table:
    lines = text.split("\n")
    filled = (n for n, line in enumerate(lines) if line.strip(' \t,;|"\xa0'))
    numbers = [n for n, _ in zip(filled, range(SAMPLED_LINES))]
    if not numbers:
        raise InputError("The file is empty.")
    separator = separator or _separator([lines[n] for n in numbers[len(numbers) // 2 :][-20:]])
    rows = [_split(lines[n], separator) for n in numbers]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    header, first = _header_and_first_row(rows, width)
    if first == len(rows):
        raise InputError("The file has a header but no rows of data.")
    comma_cells = [c for row in rows[first:] for c in row if DECIMAL_COMMA.fullmatch(c)]
    decimal_comma = any(separator == ";" or not THOUSANDS_COMMA.fullmatch(c) for c in comma_cells)

    names = [f"x{j + 1}" for j in range(width)] if header is None else rows[header]
    if len(names) == width - 1 and not any(row[-1] for row in rows[first:]):
        names = [*names, ""]  # each row ends in a separator
    names = [""] * (width - len(names)) + names  # R gives its row names no heading
    cells = _cells(lines, numbers[first], separator, decimal_comma, names)
    title = first if header is None else header
    notes = (f"Skipped the text above line {numbers[title] + 1}.",) if title else ()
    return Table(cells, header is not None, decimal_comma, notes)


def _separator(lines: list[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = SEPARATORS
    # Quoted text and long lines only mislead and slow the sniffer.
    marks = [re.sub(r'"[^"]*"|[^\t;|,]', "", line) for line in lines]
    usual = Counter(marks).most_common(1)[0][0]
    try:
        found = sniffer.sniff(usual, "".join(SEPARATORS)).delimiter
    except csv.Error:
        return " "
    spaced = all(len(line.split()) > 1 and ", " not in line for line in lines)
    only_decimal = all(
        DECIMAL_COMMA.fullmatch(c) for line in lines for c in line.split() if "," in c
    )
    return " " if found == "," and spaced and only_decimal else found


def _split(line: str, separator: str) -> Row:
    line = line.strip() if separator == " " else line
    try:
        return [
            c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error as error:
        raise InputError(f"This is not a table: {error}.") from None


def _header_and_first_row(rows: list[Row], width: int) -> tuple[int | None, int]:
    """The header is the last row of words above the first row of numbers."""
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width]
    numeric = [j for j in range(width) if 2 * sum(_is_number(r[j]) for r in body) > len(body)]
    header = None
    for position, row in enumerate(rows):
        padded = [""] * (width - len(row)) + row
        numbers = sum(_is_number(padded[j]) for j in numeric)
        words = sum(padded[j] not in MISSING for j in numeric) - numbers
        is_wide = len(row) >= width - 1 and sum(map(bool, row)) > min(1, width - 1)
        is_labelled = any(other[-1] == row[-1] for other in rows[position + 1 :])
        is_data = numbers > words or (numbers and (header is not None or is_labelled))
        if is_wide and (is_data or not numeric):
            if header is None and _names_columns(row, rows[position + 1 :], numeric):
                return position, position + 1
            return header, position if header is None else header + 1
        if is_wide and 2 * words >= len(numeric):
            header = position
    return header, 0 if header is None else header + 1


def _names_columns(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether a row that could be data is a header, such as 0,1,2,label."""
    unique = [all(other[j : j + 1] != [c] for other in below) for j, c in enumerate(row)]
    if not numeric:
        return 2 * sum(unique) > len(row)
    counted = [c for c in row[:-1] if c]
    counts_up = len(counted) > 1 and counted == [str(j) for j in range(len(counted))]
    if _is_number(row[-1]):
        return counts_up and row[-1] == str(len(counted)) and (unique[-1] or len(counted) > 3)
    repeats = len({other[-1] for other in below}) < len(below) / 5
    return (
        row[-1] not in MISSING and unique[-1] and (counts_up or repeats or len(row) - 1 in numeric)
    )


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def _cells(lines: list[str], first: int, separator: str, comma: bool, names: Row) -> pd.DataFrame:
    def require_width(line: int, least: int) -> None:
        count = len(row := _split(lines[line], separator))
        if any(row[len(names) :]) or (any(row) and count < least):
            raise InputError(f"Line {line + 1} has {count} fields, but the table has {len(names)}.")

    require_width(first, 0)  # pandas would drop its extra fields, or take them for an index
    body = [line.rstrip(separator + " ") for line in lines[first:]]
    try:
        cells = pd.read_csv(
            StringIO("\n".join(body)),
            sep=r"\s+" if separator == " " else separator,
            names=range(len(names)),
            decimal="," if comma and separator != "," else ".",
            na_values=MISSING,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError:
        for line in range(first, len(lines)):
            require_width(line, 0)
        line = next((n for n in range(first, len(lines)) if lines[n].count('"') % 2), first)
        raise InputError(f"Line {line + 1} opens a quotation that never closes.") from None
    starts = np.arange(len(cells))
    if len(cells) < len(body) - (not body[-1]):  # some quoted cells span lines
        inside = np.cumsum([0] + [line.count('"') for line in body[:-1]]) % 2
        starts = np.flatnonzero(inside == 0)[: len(cells)]
    cells.index = first + 1 + starts
    last = max(j for j in cells if names[j] or cells[j].notna().any())
    for line in cells.index[cells[last].isna()]:
        if lines[line - 1].count('"') % 2 == 0:
            require_width(line - 1, last + 1)
    cells.columns = pd.Index(names)
    return cells.dropna(how="all")
