"""Fill the page's template. Only formulas that were parsed are typeset, and all else stays text."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

from svmqp.data.saving import save
from svmqp.display import mathml, printable
from svmqp.verification.written.reading import printing
from svmqp.verification.written.reading.trees import Node
from svmqp.verification.written.verdict import WrittenVerdict, summary
from svmqp.views.templates import filled

BREAK = re.compile(
    r"(?P<opener>\\left|\\langle|[{(])|(?P<closer>\\right|\\rangle|[})])|(?P<sign> [-+=] )"
)


def write_marking(verdicts: Mapping[str, WrittenVerdict], destination: str | Path) -> Path:
    page = filled(
        "marking", verdicts=verdicts, summary=summary(verdicts), typeset=_typeset, plain=printable
    )
    return save(page, destination)


def _typeset(formula: Node) -> str:
    if formula.has("unread"):
        return f"<code>{escape(printable(printing.text(formula)))}</code>"
    first, *others = _pieces(printing.latex(formula))
    pieces = [first, *("{}" + piece for piece in others)]  # so that a sign is spaced as an infix
    return "".join(map(mathml, pieces))


def _pieces(latex: str) -> Iterator[str]:
    """MathML does not break lines, so each term outside all brackets is typeset alone."""
    depth = start = 0
    for found in BREAK.finditer(latex):
        depth += bool(found["opener"]) - bool(found["closer"])
        if found["sign"] and not depth:
            yield latex[start : found.start()]
            start = found.start()
    yield latex[start:]
