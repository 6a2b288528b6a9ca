"""How one example can end, other than by agreeing with the claim."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from svmqp.errors import InputError, last_line_in

AGREE = 1e-6  # values this close are equal, relatively
DIFFER = 1e-5  # values this far apart differ; in between, they leave a doubt
# NumPy's words for shapes that do not fit, and for an axis of length 0 among them.
MISSHAPEN = "mismatch in its core dimension|not aligned|could not be broadcast"
EMPTY = r"size 0 |from 0\)|[(,]0[,)]"


class Undecided(Exception):
    """This example says nothing about the claim, for the reason given."""


class Doubt(Undecided):
    """This example may speak against the claim, so it cannot be skipped."""


class Refuted(Exception):
    """The claim is wrong on this example."""

    def __init__(self, kind: str, words: str) -> None:
        super().__init__(words)
        self.kind = kind


class NoValue(Exception):
    """One of the user's functions raised an error, or returned nothing."""

    @property
    def is_typo(self) -> bool:
        """Whether a name is unknown, or shapes that are not empty do not fit."""
        error = self.__cause__
        is_misshapen = isinstance(error, ValueError) and re.search(MISSHAPEN, str(error))
        return type(error) is NameError or bool(is_misshapen and not re.search(EMPTY, str(error)))

    def as_slip(self, role: str) -> InputError:
        return InputError(
            f"The {role} does not run. That is a slip in its code, and no verdict on the "
            f"mathematics. {self}"
        )


def place_of(function: Callable[..., object], error: Exception | None = None) -> str:
    """The file and the line at which a function failed, or at which it starts."""
    function = getattr(function, "func", function)  # inside a functools.partial
    if (code := getattr(function, "__code__", None)) is None:
        return type(function).__name__
    line = last_line_in(code.co_filename, error) if error else None
    return f"{Path(code.co_filename).name}, line {line or code.co_firstlineno}"


def called(function: Callable[..., object], *arguments: object) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = function(*arguments)
    except Exception as error:
        words = f"{place_of(function, error)}: {type(error).__name__}: {error}"
        raise NoValue(words) from error
    if value is None:
        raise NoValue(f"{place_of(function)}: it returns nothing")
    return value
