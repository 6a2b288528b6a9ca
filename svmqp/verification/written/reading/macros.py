"""Expand a file's macros and its \\input files. Nothing is run."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from svmqp import limits
from svmqp.errors import LimitError
from svmqp.verification.written.reading.sources import LATEX, SHORTER, lines_of
from svmqp.verification.written.reading.tokens import NOWHERE, Stream, Token, spelled, tokenised

# What common packages and sites define, for files that rely on them.
USUAL = r"""
\def\norm#1{\left\|#1\right\|} \def\abs#1{\left|#1\right|} \def\ensuremath#1{#1}
\def\pdv#1#2{\frac{\partial #1}{\partial #2}} \let\pd\pdv \let\dv\pdv \let\diffp\pdv
\def\T{\top} \def\R{\mathbb{R}} \let\RR\R \let\reals\R \let\Reals\R \def\Lagr{L}
\def\argmin{\arg\min} \def\argmax{\arg\max} \def\st{\text{s.t.}} \def\half{\frac12}
\def\inner#1#2{\langle#1,#2\rangle} \let\ip\inner \let\innerproduct\inner \def\set#1{\{#1\}}
\def\part{\partial} \def\grad{\nabla} \def\eps{\epsilon} \def\infin{\infty}
"""
DEFINERS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
INPUT_FILES = 200  # more than a book has, so a file that includes itself is stopped
PRIMITIVE = ((),)  # as a token's parts, this keeps a later macro of its name from expanding it


class Macro(NamedTuple):
    body: list[Token]
    arguments: int = 0
    default: list[Token] | None = None  # of a first argument that is optional


class Expander:
    """Reads files in turn. A macro of one holds in the next, and `notes` says what was left."""

    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
        self.notes: list[str] = []
        self._made = self._files = self._characters = 0
        list(self._expanded(Stream(tokenised([(USUAL, NOWHERE)])), Path()))

    def read(self, path: Path) -> list[Token]:
        stream = Stream(self._tokens(path, path.name))
        return list(self._expanded(stream, path.parent.resolve()))

    def _tokens(self, path: Path, name: str) -> list[Token]:
        lines = lines_of(path, name)
        self._files += 1
        self._characters += sum(len(line) for line, _ in lines)
        limits.require(self._files, INPUT_FILES, "It reads {} files", "Does one include itself?")
        what = "With its other files, the text has {} characters"
        limits.require(self._characters, limits.NOTES_CHARACTERS, what, SHORTER)
        return tokenised(lines)

    def _expanded(self, stream: Stream, folder: Path) -> Iterator[Token]:
        while stream:
            token = stream.take()
            if token.text[0] != "\\" or token.parts:
                yield token._replace(parts=()) if token.parts else token
            elif token.text in self.macros:
                stream.put_back(self._call(token, stream))
            elif token.text in (r"\input", r"\include", r"\usepackage"):
                stream.option()
                stream.put_back(self._included(token, spelled(stream.argument()).strip(), folder))
            elif not self._define(token.text, stream):
                yield token

    def _call(self, token: Token, stream: Stream) -> list[Token]:
        body, count, default = self.macros[token.text]
        if count and stream.ahead(1) == "*":
            stream.take()
        given = []
        if default is not None:
            option = stream.option()
            given.append(default if option is None else option)
        given += [stream.argument() for _ in range(count - len(given))]
        arguments = {f"#{number}": tokens for number, tokens in enumerate(given, 1)}
        made: list[Token] = []
        for part in body:
            made += (more := arguments.get(part.text, [part._replace(place=token.place)]))
            self._made += len(more) + 1
            if self._made > limits.MACRO_TOKENS:
                raise LimitError(
                    f"The macro {token.text} on {token.place} expands without end, or the file's "
                    f"macros pass the limit of {limits.MACRO_TOKENS:,} tokens."
                )
        return made

    def _included(self, token: Token, name: str, folder: Path) -> list[Token]:
        is_package = token.text == r"\usepackage"
        if not name.endswith(LATEX):
            name += ".sty" if is_package else ".tex"
        try:
            path = (folder / name).resolve()
            if path.is_relative_to(folder) and path.is_file():
                return self._tokens(path, name)
        except (OSError, RuntimeError):  # a name that no file can have, or a loop of links
            pass
        if not is_package:
            self.notes.append(f"{name}, on {token.place}, was not read: it is not in the folder.")
        return []

    def _define(self, command: str, stream: Stream) -> bool:
        def name() -> str:
            stream.skip("*")
            return spelled(stream.argument()).strip()

        if command in DEFINERS:
            defined, count, default = name(), spelled(stream.option() or []), stream.option()
            arguments = int(count) if count in list("123456789") else 0
            self.macros[defined] = Macro(stream.argument(), arguments, default)
        elif command in (r"\def", r"\gdef"):
            defined, arguments = name(), 0
            while stream.skip(f"#{arguments + 1}"):
                arguments += 1
            self.macros[defined] = Macro(stream.argument(), arguments)
        elif command == r"\let":
            defined, _, old = name(), stream.skip("="), name()
            self.macros[defined] = self.macros.get(old) or Macro(
                [Token(old or " ", parts=PRIMITIVE)]
            )
        elif command == r"\DeclareMathOperator":
            defined, words = name(), stream.argument()
            self.macros[defined] = Macro([Token(r"\operatorname"), Token("{"), *words, Token("}")])
        elif command == r"\DeclarePairedDelimiter":
            defined, left, right = name(), stream.argument(), stream.argument()
            self.macros[defined] = Macro([*left, Token("#1"), *right], 1, None)
        else:
            return False
        return True
