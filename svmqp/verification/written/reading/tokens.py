"""TeX's tokens, each with its place in a file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\$\$|#\d|[A-Za-z]+|[0-9]+(?:\.[0-9]+)?|\s+|.")
PARAGRAPH, HEADING = "\n\n", "¶"


class Unread(Exception):
    """A formula cannot be given a meaning, for the reason given."""


class Place(NamedTuple):
    """A line of a file, counted from 1, and its cell if the file is a notebook."""

    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        return f"line {self.line}" + (f" (cell {self.cell})" if self.cell else "")


NOWHERE = Place("", 0)


class Token(NamedTuple):
    """A command, a word, a number or a sign. A fraction, a root or a script has `parts`."""

    text: str
    place: Place = NOWHERE
    parts: tuple[tuple["Token", ...], ...] = ()


Tokens = Sequence[Token]


def tokenised(lines: Iterable[tuple[str, Place]]) -> list[Token]:
    tokens = []
    for line, place in lines:
        tokens += [Token(" " if text.isspace() else text, place) for text in TOKEN.findall(line)]
        tokens.append(Token("\n" if line.strip() else PARAGRAPH, place))
    return tokens


def spelled(tokens: Iterable[Token]) -> str:
    return "".join(token.text + "".join(map(spelled, token.parts)) for token in tokens)


def flattened(tokens: Iterable[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        for part in token.parts:
            yield from flattened(part)


class Stream:
    """Tokens that are read from the front, and can be put back."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._rest = list(tokens)[::-1]

    def __bool__(self) -> bool:
        return bool(self._rest)

    def take(self) -> Token:
        return self._rest.pop() if self._rest else Token("")

    def put_back(self, tokens: Iterable[Token]) -> None:
        self._rest += list(tokens)[::-1]

    def peek(self) -> str:
        """The next token that is not a space. The spaces before it are dropped."""
        while self._rest and self._rest[-1].text.isspace():
            self._rest.pop()
        return self._rest[-1].text if self._rest else ""

    def ahead(self, count: int) -> str:
        return spelled(self._rest[: -count - 1 : -1])

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def argument(self) -> list[Token]:
        """A group in braces, or else one command or character."""
        if self.skip("{"):
            return self.until("}")
        token = self.take()
        if token.text[:1].isalnum() and len(token.text) > 1:
            self.put_back([token._replace(text=token.text[1:])])
            return [token._replace(text=token.text[0])]
        return [token] if token.text else []

    def option(self) -> list[Token] | None:
        return self.until("]") if self.skip("[") else None

    def until(self, closer: str) -> list[Token]:
        taken, depth = [], 0
        while (token := self.take()).text and (depth or token.text != closer):
            depth += (token.text == "{") - (token.text == "}")
            taken.append(token)
        return taken
