"""What a column or a last row is, where the user has not said. With two readings, these raise."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from svmqp.data.cells import Column
from svmqp.data.dataset import are_classes
from svmqp.errors import InputError

MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?|oct(ober)?"
    r"|(nov|dec)(ember)?)\.?"
)
DATE = re.compile(
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})\b|\d{4}-\d\d$"
    rf"|[012]?\d:[0-5]\d\b|\d\d?\.?[- ]{MONTH}[- ]\d\d|{MONTH}[- ]\d",
    re.IGNORECASE,
)
DATE_NAME = re.compile(r"(.*[\W_])?(date|day|datetime|timestamp)([\W_].*)?", re.IGNORECASE)
IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|index|idx|row([\W_]?(no|num\w*))?|#|no\.|point|sample|obs)"
    r"|.*[a-z]I[dD]"
)
COUNTER = re.compile(r"i|no|(nr|obs)\.?", re.IGNORECASE)  # but NO is also a gas
PERHAPS_IDENTIFIER = re.compile(r".+[\W_](no|nr|num|number|code|key)\.?", re.IGNORECASE)
QUANTITY = re.compile(r"\W{0,2}\d[\d.,]* ?\D{0,8}")  # such as 2.5 kg or <0.1
SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
MAY_BE_WORDS = ("NA", "na", "NULL", "null")  # such as North America
FEW_ROWS = 4  # with fewer, distinct words say nothing about a column
MANY_ROWS = 10  # with fewer, numbers may count up or add up by chance
MANY_VALUES = 20
LARGE = 10_000  # a serial number
# A spreadsheet's days from 1970 to 2100, dates such as 20200131, and Unix times.
DATES_AS_NUMBERS = (25_569, 73_050), (19_000_101, 21_001_231), (1e8, np.inf)
YEARS = 1800, 2200


def is_feature(column: Column, is_leading: bool, has_header: bool, notes: list[str]) -> bool:
    """`is_leading` says that it comes first, and that other features follow."""
    if why := _why_no_feature(column, is_leading, has_header):
        notes.append(f"Left out column {column.name!r}, which {why}.")
    elif (
        is_leading and column.is_numeric and len(column.present) >= FEW_ROWS and _counts_up(column)
    ):
        notes.append(f"Column {column.name!r} counts up. If it numbers the rows, give --drop.")
    return not why


def _why_no_feature(column: Column, is_leading: bool, has_header: bool) -> str | None:
    values, name = column.present, column.name
    if 2 * len(values) < len(column.cells):
        return "is mostly empty"
    if _holds_dates(column):
        return "holds dates or times"
    if column.is_parsed and has_fractions(values):
        return None
    distinct = values.nunique() / len(values)
    if IDENTIFIER.fullmatch(name) and distinct > 0.5:
        return None if column.is_numeric and has_fractions(column.numbers) else "is an identifier"
    if not column.is_numeric:
        if len(values) < FEW_ROWS or distinct <= 0.5:
            return None
        if 2 * values.head(200).map(QUANTITY.fullmatch).count() > len(values.head(200)):
            raise InputError(
                f"Column {name!r} has numbers with words or signs, such as {values.iloc[0]!r}. "
                f"Remove those, or give {column.option('drop')} or {column.option('categorical')}."
            )
        if distinct >= 0.9:
            return "is an identifier"
        if values.nunique() > MANY_VALUES:
            raise _either(column, "Most of its words differ", "categorical")
        return None
    numbers, is_long = column.numbers.to_numpy(), len(values) >= MANY_ROWS
    if _counts_up(column) and (
        COUNTER.fullmatch(name) or (is_leading and is_long and numbers[0] in (0, 1))
    ):
        return "numbers the rows"
    if is_long and distinct >= 0.9 and not has_fractions(column.numbers):
        if _counts_up(column) and is_leading and not YEARS[0] <= numbers[0] <= YEARS[1]:
            raise _either(column, "It counts up", "numeric")
        is_serial = is_leading and not has_header and np.median(numbers) >= LARGE
        if is_serial or PERHAPS_IDENTIFIER.fullmatch(name):
            raise _either(column, "It holds distinct whole numbers", "numeric")
    return None


def _counts_up(column: Column) -> bool:
    return bool((np.diff(column.numbers.to_numpy()) == 1).all())


def has_fractions(numbers: pd.Series) -> bool:
    return bool((np.abs(np.modf(numbers.to_numpy(float))[0]) > 0).any())


def _either(column: Column, evidence: str, kind: str) -> InputError:
    return InputError(
        f"Column {column.name!r} may be an identifier or a feature. {evidence}. "
        f"Give {column.option('drop')} or {column.option(kind)}."
    )


def _holds_dates(column: Column) -> bool:
    values = column.present
    if column.is_parsed:
        is_named_so = DATE_NAME.fullmatch(column.name) is not None
        return is_named_so and any(values.between(*span).all() for span in DATES_AS_NUMBERS)
    some = values.head(200)
    return some.map(DATE.match).count() >= 0.9 * len(some) and not some.str.startswith("1:").all()


def require_clear_gaps(column: Column, others: Collection[Column]) -> None:
    """A word such as NA is a missing value if it is rare, or if columns of numbers have it too."""
    counts = column.cells.value_counts()
    usual = counts[counts.index.isin(column.present)].median()
    for word in MAY_BE_WORDS:
        if counts.get(word, 0) >= max(2, usual / 2) and not any(
            other.is_numeric
            and len(other.present) < len(other.cells)
            and other.as_typed().isin([word]).any()
            for other in others
        ):
            raise InputError(
                f"In column {column.name!r}, {word} is as common as the other values. If it is one "
                f"of them, give {column.option('categorical')}. If not, leave those cells empty."
            )


def require_one_spelling(labels: Column) -> None:
    """Classes such as 1.1 and 1.10 are one number, but may be two names."""
    numbers = labels.numbers
    if has_fractions(numbers) and are_classes(numbers.to_numpy()):
        typed = labels.as_typed()[numbers.index[numbers % 1 != 0]].drop_duplicates()
        for _, spellings in typed.groupby(numbers[typed.index]):
            if spellings.str.lstrip("+0").nunique() > 1:
                raise InputError(
                    f"The labels {' and '.join(spellings[:2])} in column {labels.name!r} may be "
                    f"one number or two classes. Give {labels.option('numeric')} or "
                    f"{labels.option('categorical')}."
                )


def ends_in_a_summary(columns: Collection[Column]) -> bool:
    """Whether the last row has the totals of the others, or is named so and has some of them."""
    index = next(iter(columns)).cells.index
    words = (c.cells for c in columns if not c.is_parsed)
    is_named = any(SUMMARY.fullmatch(str(w.iloc[-1])) and w.isin(w[-1:]).sum() == 1 for w in words)
    if len(index) <= (2 if is_named else MANY_ROWS):
        return False
    totals = 0
    for column in columns:
        if index[-1] in column.present.index and column.is_numeric:
            matches = _sums_up(column, is_named)
            if not (matches or is_named):
                return False
            totals += matches
    return totals >= (1 if is_named else 2)


def _sums_up(column: Column, is_named: bool) -> bool:
    try:
        numbers: pd.Series = column.numbers
    except InputError:  # which is raised again if the column is used
        return False
    last, others = numbers.iloc[-1], numbers.iloc[:-1]
    if is_named:
        return bool(np.isclose(last, [others.sum(), others.mean()], 0.01, 0).any())
    return bool(np.isclose(last, others.sum(), 1e-6, 0) and not (others == last).any())
