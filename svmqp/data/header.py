"""Tell a table's header from a title above it, and from the data below."""

import re

import numpy as np

from svmqp.data.cells import MISSING, is_number
from svmqp.data.choices import LABEL_NAME

JUDGED_ROWS = 40

Row = list[str]


def numeric_columns(rows: list[Row], width: int) -> list[int]:
    """Those that mostly hold numbers in the later rows, which lie below any title."""
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width][-JUDGED_ROWS:]
    return [j for j in range(width) if 2 * sum(is_number(r[j]) for r in body) > len(body)]


def header_and_first_row(rows: list[Row], width: int, numeric: list[int]) -> tuple[int | None, int]:
    """The header is the last row of words above the first row of numbers."""
    header = None
    for position, row in enumerate(rows):
        padded = [""] * (width - len(row)) + row
        numbers = sum(is_number(padded[j]) for j in numeric)
        words = sum(padded[j] not in MISSING for j in numeric) - numbers
        is_wide = len(row) >= width - 1 and sum(map(bool, row)) > min(1, width - 1)
        is_labelled = any(other[-1:] == row[-1:] for other in rows[position + 1 :])
        is_data = numbers > words or (numbers and (header is not None or is_labelled))
        if is_wide and (is_data or not numeric):
            below = [other for other in rows[position + 1 :] if len(other) == len(padded)]
            columns = [*zip(*below)] or [()] * len(padded)
            if header is None and _names_columns(padded, columns, numeric):
                return position, position + 1
            return header, position if header is None else header + 1
        if is_wide and 2 * words >= len(numeric):
            header = position
    return header, 0 if header is None else header + 1


def _names_columns(row: Row, columns: list[tuple[str, ...]], numeric: list[int]) -> bool:
    """Whether a row that could be data is a header, such as 0,1,2,label or class,400,410,420."""
    is_new = [cell not in column for cell, column in zip(row, columns)]
    if not numeric:
        return 2 * sum(is_new) > len(row)
    counted = [cell for cell in row if is_number(cell)]
    counts_up = len(counted) > 1 and counted == [str(j) for j in range(len(counted))]
    words = [j for j, cell in enumerate(row) if cell not in MISSING and not is_number(cell)]
    if not words:
        return counts_up and len(counted) > 2 and (is_new[-1] or len(counted) > 4)
    if not all(is_new[j] for j in words):
        return False
    heads_labels = words[-1] == numeric[-1] == len(row) - 1
    if counts_up or heads_labels or any(LABEL_NAME.fullmatch(row[j]) for j in words):
        return True
    # Wavelengths and years run in one direction, and are unlike the numbers below them.
    heads = [j for j in numeric if is_number(row[j])]
    steps = np.diff([_size(row[j]) for j in heads])
    is_even = len(steps) > 2 and steps[0] != 0 and np.allclose(steps, steps[0])
    is_apart = abs(np.sign(steps).sum()) == len(steps) and all(
        _is_apart(_size(row[j]), [*map(_size, filter(is_number, columns[j]))]) for j in heads
    )
    return len(columns[0]) >= 5 and bool(is_even or is_apart)


def _size(number: str) -> float:
    digits = re.search(r"-?\d*\.?\d+(e[+-]?\d+)?", number.lower().replace(",", "."))
    return float(digits[0]) if digits else 0.0


def _is_apart(value: float, others: list[float]) -> bool:
    low, high = min(others, default=value), max(others, default=value)
    return not 3 * low - 2 * high <= value <= 3 * high - 2 * low
