"""How one example can end, other than by agreeing with the claim."""

import traceback
import warnings
from collections.abc import Callable
from pathlib import Path

AGREE = 1e-6  # values this close are equal, relatively
DIFFER = 1e-5  # values this far apart differ; in between, they leave a doubt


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


def place_of(function: Callable[..., object], error: Exception | None = None) -> str:
    """The file and the line at which a function failed, or at which it starts."""
    function = getattr(function, "func", function)  # inside a functools.partial
    if (code := getattr(function, "__code__", None)) is None:
        return type(function).__name__
    frames = traceback.extract_tb(error.__traceback__) if error else []
    lines = [frame.lineno for frame in frames if frame.filename == code.co_filename]
    return f"{Path(code.co_filename).name}, line {[code.co_firstlineno, *lines][-1]}"


def called(function: Callable[..., object], *arguments: object) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = function(*arguments)
    except Exception as error:
        words = f"{place_of(function, error)}: {type(error).__name__}: {error}"
        raise NoValue(words) from error
    if value is None:
        raise NoValue(f"{place_of(function)}: it returns nothing")
    return value
