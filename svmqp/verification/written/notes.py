"""From a file of notes to its verdict."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from svmqp import limits
from svmqp.errors import InputError
from svmqp.verification.written.findings import findings
from svmqp.verification.written.meaning.outline import Outline
from svmqp.verification.written.reading.macros import Expander
from svmqp.verification.written.reading.passages import passages
from svmqp.verification.written.reading.sources import SHORTER
from svmqp.verification.written.reading.statements import Statement, statements
from svmqp.verification.written.reading.tokens import HEADING, Token
from svmqp.verification.written.verdict import WrittenVerdict, concluded


def read(files: Sequence[str | PathLike]) -> tuple[list[Statement], list[str]]:
    """The files' statements in one list, and notes on what was left unread."""
    expander, tokens = Expander(), []
    for path in (Path(file).expanduser() for file in files):
        try:
            tokens += [*expander.read(path), Token(HEADING)]
        except InputError as error:
            raise type(error)(f"{path.name}: {error}") from None
    return statements(passages(tokens)), expander.notes


def verify_notes(file: str | PathLike, given: str | PathLike | None, seed: int) -> WrittenVerdict:
    found, notes = read([file] if given is None else [given, file])
    outline = Outline(found)
    limits.require(
        len(outline.derivations), limits.DERIVATIONS, "The file has {} derivations", SHORTER
    )
    task = given and next(
        (p for p in outline.problems[::-1] if p.statement.place.file == Path(given).name), None
    )
    return concluded(list(findings(outline, seed, task or None)), notes, seed, Path(file).name)
