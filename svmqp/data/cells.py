"""Read one column's cells as numbers or as words."""

import re
import unicodedata

import numpy as np
import pandas as pd

from svmqp.data.tables import DECIMAL_COMMA, MISSING, NUMBER, THOUSANDS_COMMA
from svmqp.errors import InputError, listing

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{4}}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})\b|\d{{4}}-\d\d$|\d\d?:\d\d"
    rf"|\d\d?\.?[- ]{MONTH}[- ]\d\d|{MONTH}[- ]\d\d?)",
    re.IGNORECASE,
)
DATE_NAME = re.compile(r"(.*[\W_])?(date|day|datetime|timestamp)([\W_].*)?", re.IGNORECASE)
THOUSANDS_POINT = r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?"


def tidied(column: pd.Series) -> pd.Series:
    """Numbers as they are, and anything else as text without padding."""
    if column.dtype.kind in "iuf":
        return column
    text = column.astype("string").str.strip()
    return text.mask(text.isin(MISSING))


def is_dates(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return column.head(200).str.match(DATE.pattern, case=False).mean() > 0.5
    named_so = DATE_NAME.fullmatch(str(column.name)) is not None
    return named_so and bool(column.between(19000101, 21001231).all() or (column > 1e8).all())


def as_numbers(
    column: pd.Series, decimal_comma: bool, *, must: bool = False, probe: bool = False
) -> pd.Series | None:
    """The column as floats, or None if it is mostly words. With `probe`, only say which."""
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
    else:
        text = column.dropna().astype(object)
        if not must and 2 * text.head(1000).map(NUMBER.fullmatch).count() < min(len(text), 1000):
            return None
        if probe:
            return column
        numbers = _plain(text, decimal_comma).map(_float).astype(float)
        _refuse(text, numbers.isna(), "is not a number. Correct it, or leave the cell empty")
        numbers = numbers.reindex(column.index)
    _refuse(column, np.isinf(numbers), "is infinite. Every value must be a finite number")
    return numbers


def plain_spelling(word: str) -> str:
    """What is left of a word without its case, spacing, final stop and choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).removesuffix(".")


def as_words(column: pd.Series, notes: list[str]) -> pd.Series:
    """The column as text. Spellings that differ in case or spaces become the commonest one."""
    text = column.astype("string").astype(object)
    usual: dict[str, str] = {}
    spelling = {
        word: usual.setdefault(plain_spelling(word), word) for word in text.value_counts().index
    }
    if merged := [f"{word!r} as {to!r}" for word, to in spelling.items() if word != to]:
        notes.append(f"In column {column.name!r}, read {listing(merged)}.")
    return text.map(spelling).astype(object)


def _plain(text: pd.Series, decimal_comma: bool) -> pd.Series:
    """Numbers as Python writes them, where the marks in them have only one reading."""
    text = text.str.replace("−", "-").str.replace(r"(?<=\d)['\s](?=\d{3}\b)", "", regex=True)
    for unit in (r"\s?%$", r"\s?€$", r"[$€£](?=[\d.])"):
        if text.str.count(unit).all():
            text = text.str.replace(unit, "", regex=True)
    grouped = text.str.fullmatch(THOUSANDS_COMMA.pattern)
    if decimal_comma or (text.str.fullmatch(DECIMAL_COMMA.pattern) & ~grouped).any():
        points = text.str.contains(".", regex=False)
        if not points.any() or text.str.contains(",", regex=False).any():
            has_groups = text.str.fullmatch(THOUSANDS_POINT)
            _refuse(text, points & ~has_groups, "has a decimal point, among decimal commas")
            return text.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
        if text[points].str.fullmatch(THOUSANDS_POINT).all():
            _refuse(text, points, "may have a decimal point or a thousands mark. Save it without")
        return text
    if not text.str.contains(r"\.|,\d{3},").any():
        _refuse(text, grouped, "may have a decimal comma or a thousands mark. Save it without")
    return text.mask(grouped, text.str.replace(",", "", regex=False))


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _refuse(column: pd.Series, bad: pd.Series, reason: str) -> None:
    if bad.any():
        line = bad.idxmax()
        raise InputError(f"Line {line}, column {column.name!r}: {str(column[line])!r} {reason}.")
