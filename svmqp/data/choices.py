"""What the user says of a table's columns, and which of them holds the labels."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral

from svmqp.errors import InputError, listing

Label = str | int | bool | None  # a column's name, its position from 1, False for none, or the last
Columns = str | int | Iterable[str | int] | None  # names, or positions from 1

LABEL_NAME = re.compile(r"class|labels?|target|outcome|diagnosis|survived|species|y", re.IGNORECASE)


def plain_form(word: str) -> str:
    """What is left of a word without its spacing, its final stop and its choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", word).split()).removesuffix(".")


def plain_spelling(word: str) -> str:
    """The same without its case."""
    return plain_form(word).casefold()


@dataclass(frozen=True)
class Chosen:
    """Columns by their own names."""

    label: str | None
    drop: list[str]
    numeric: list[str]
    categorical: list[str]


@dataclass(frozen=True)
class Choices:
    """Columns as the user gave them."""

    label: Label = None
    drop: Columns = None
    numeric: Columns = None
    categorical: Columns = None

    def refuse(self, source: str, *options: str) -> None:
        """Raise if one of these options was given, since the source has no use for it."""
        for option in options:
            if _listed(getattr(self, option)):
                raise InputError(f"--{option} does not apply to {source}.")

    def among(self, names: list[str], never_by_default: Collection[str] = ()) -> Chosen:
        given = {
            option: [n for one in _listed(getattr(self, option)) for n in named(one, names, option)]
            for option in ("label", "drop", "numeric", "categorical")
        }
        for first, second in [("label", "drop"), *combinations([*given][1:], 2)]:
            if both := [name for name in given[first] if name in given[second]]:
                raise InputError(f"Column {both[0]!r} is in both --{first} and --{second}.")
        if len(labels := given.pop("label")) > 1:
            raise InputError(f"--label takes one column, and not {listing(labels)}.")
        if self.label is None:
            labels = [
                _default_label([n for n in names if n not in given["drop"]], never_by_default)
            ]
        return Chosen(labels[0] if labels else None, **given)


def _listed(columns: Label | Columns) -> list:
    if columns is None or columns is False:
        return []
    return (
        [*columns] if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    )


def named(given: object, names: list[str], option: str) -> list[str]:
    """The column with this name or position, or those in a list with commas."""
    word = str(given).strip()
    if isinstance(given, str):
        if given in names:
            return [given]
        if len(alike := [n for n in names if plain_spelling(n) == plain_spelling(word)]) == 1:
            return alike
        if "," in word:
            return [name for part in word.split(",") for name in named(part, names, option)]
    if isinstance(given, str | Integral) and word.isdecimal() and 1 <= int(word) <= len(names):
        return [names[int(word) - 1]]
    if word in names:
        return [word]
    raise InputError(f"--{option} {word} names no column. The columns are {listing(names)}.")


def _default_label(names: list[str], never: Collection[str]) -> str:
    """The last column, unless only another is named like one of labels."""
    if not (last := next((name for name in names[::-1] if name not in never), None)):
        raise InputError("No column is left for the labels.")
    coordinates = ("y", "Y") if {"x", "X"} & {*names} else ()
    likely = [name for name in names if LABEL_NAME.fullmatch(name) and name not in coordinates]
    if likely and not LABEL_NAME.fullmatch(last.split(" (column ")[0]):
        raise InputError(
            f"The labels may be column {likely[0]!r}, by its name, or the last column, {last!r}. "
            "Say which with --label."
        )
    return last
