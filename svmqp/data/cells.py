"""Read one column's cells as numbers or as words."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from svmqp.data.choices import plain_form, plain_spelling
from svmqp.data.validate import float_or_nan
from svmqp.errors import InputError, listing

MISSING = ["", "?", "NA", "N/A", "#N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "<NA>"]
NUMBER = re.compile(
    r"[+\-−(]?[$€£]?(\d[\d.,'\s]*|[.,]\d+)([eE][+-]?\d+)?\s?[%€)-]?|[+-]?inf(inity)?", re.I
)
# For each decimal mark, the numbers that have it or none. The other mark groups their thousands.
WITH_MARK = {
    mark: re.compile(
        rf"\D?\D?(\d*|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?(e.+|\s?[%€])?", re.I
    )
    for mark, other in (".,", ",.")
}
UNITS = {r"\s?%$": "e-2", r"\s?€$": "", r"[$€£](?=[\d.])": ""}
SLIPS = 2, 0.1  # a spelling this rare, in rows or as a share of the usual one, is a slip

Values = dict[str, pd.Series]  # by column: its floats or its words, at the lines that have one


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Those that some number proves: 2,5 and 1.234,5 have a decimal comma, and 1,234 may have."""
    marked = (cell for cell in {*cells} if ("," in cell or "." in cell) and is_number(cell))
    fitting = {"".join(m for m, form in WITH_MARK.items() if form.fullmatch(c)) for c in marked}
    return fitting & {".", ","}


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pd.Series  # numbers, or else text without padding, by line; NaN where a cell is empty
    marks: set[str]  # the decimal marks of the whole table
    reread: Callable[[], pd.Series]  # the cells as they were typed

    @property
    def is_parsed(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    @cached_property
    def present(self) -> pd.Series:
        """The cells that are neither empty nor a sign for a missing value."""
        cells = self.cells.dropna() if self.cells.hasnans else self.cells
        return cells if self.is_parsed else cells[~cells.isin(MISSING)]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers, or most of many different values."""
        if self.is_parsed:
            return True
        counts = self.present.head(1000).value_counts()
        numbers = counts[[is_number(word) for word in counts.index]]
        return bool(2 * numbers.sum() >= counts.sum() or 2 * len(numbers) > max(len(counts), 10))

    def as_typed(self) -> pd.Series:
        return tidied(self.reread()).reindex(self.cells.index).dropna()

    def as_numbers(self, way_out: str) -> pd.Series:
        if not np.isfinite(self.numbers.to_numpy()).all():
            self._refuse(self.numbers.isna(), f"is not a number. Correct it{way_out}")
            self._refuse(np.isinf(self.numbers), "is infinite. Every value must be a finite number")
        return self.numbers

    @cached_property
    def numbers(self) -> pd.Series:
        """NaN stands for a word."""
        if self.is_parsed or "," not in self.marks:
            with suppress(ValueError):
                return self.present.astype(float)
        text = self.present.str.replace("−", "-")
        text = text.str.replace(r"(?<=\d)['\s](?=\d{3}\b)", "", regex=True)
        for unit, instead in UNITS.items():
            if text[text.str.contains(r"\d")].str.count(unit).all():
                text = text.str.replace(unit, instead, regex=True)
        mark = self._decimal_mark(text)
        plain = text.str.replace(".,".replace(mark, ""), "").str.replace(",", ".")
        return (
            plain.where(text.str.fullmatch(WITH_MARK[mark]), text).map(float_or_nan).astype(float)
        )

    def _decimal_mark(self, text: pd.Series) -> str:
        """The column's own numbers decide, and else the table's."""
        own = decimal_marks(text)
        if len(own) > 1:
            has_point = ~text.str.fullmatch(WITH_MARK[","])
            self._refuse(has_point, "has a decimal point, among decimal commas")
        if len(marks := own or self.marks) == 1:
            return next(iter(marks))
        unclear = text.str.contains("[.,]" if marks else ",") & text.str.fullmatch(WITH_MARK["."])
        self._refuse(unclear, "may have a decimal comma or a thousands mark. Save it without")
        return "."

    def as_words(self, notes: list[str]) -> pd.Series:
        """A spelling that differs from the usual one by a slip becomes that one."""
        counts, usual, spelling = self.present.value_counts(), dict[str, str](), {}
        for word, count in counts.items():
            spelling[word] = to = usual.setdefault(plain_spelling(word), word)
            most = min(max(SLIPS[0], SLIPS[1] * counts[to]), max(counts[to] - 1, 1))
            if count > most and plain_form(word) != plain_form(to):
                raise InputError(
                    f"Column {self.name!r} has both {to!r} and {word!r} in many rows. If they "
                    f"differ, give {self.option('categorical')}. If not, spell them alike."
                )
        if merged := [f"{word!r} as {to!r}" for word, to in spelling.items() if word != to]:
            notes.append(f"In column {self.name!r}, read {listing(merged)}.")
        return self.present.map(spelling)

    def as_one_of(self, known: Collection[str]) -> pd.Series:
        """Words as the training data spelled them, where it is clear which they are."""
        alike: dict[str, list[str]] = {}
        for word in known:
            alike.setdefault(plain_spelling(word), []).append(word)
        words = self.as_typed()
        words = words[words.isin(known) | ~words.isin(MISSING)]
        found = {word: alike.get(plain_spelling(word), []) for word in words.unique()}
        return words.map({word: own[0] if len(own) == 1 else word for word, own in found.items()})

    def option(self, name: str) -> str:
        """The option as it is typed for this column."""
        return f"--{name} {self.name if self.name.isidentifier() else repr(self.name)}"

    def _refuse(self, bad: pd.Series, reason: str) -> None:
        if bad.any():
            line = bad.idxmax()
            cell = str(self.cells[line])
            raise InputError(f"Line {line}, column {self.name!r}: {cell!r} {reason}.")


def tidied(cells: pd.Series) -> pd.Series:
    """As text without padding, and NaN where that leaves nothing."""
    text = cells.astype("string").str.strip().astype(object)
    return text.where(text.notna() & ~text.isin([""]), np.nan)
