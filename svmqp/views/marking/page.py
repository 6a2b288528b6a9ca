"""Fill the page's template. Only formulas that were parsed are typeset, and all else stays text."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

from latex2mathml.converter import convert

from svmqp.data.saving import save
from svmqp.display import printable
from svmqp.verification.written.reading import printing
from svmqp.verification.written.reading.trees import Node
from svmqp.verification.written.verdict import WrittenVerdict, summary
from svmqp.views.templates import filled


def write_marking(verdicts: Mapping[str, WrittenVerdict], destination: str | Path) -> Path:
    page = filled(
        "marking", verdicts=verdicts, summary=summary(verdicts), typeset=_typeset, plain=printable
    )
    return save(page, destination)


def _typeset(formula: Node) -> str:
    if formula.has("unread"):
        return f"<code>{escape(printable(printing.text(formula)))}</code>"
    return convert(printing.latex(formula), display="block")
