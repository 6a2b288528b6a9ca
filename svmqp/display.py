"""How objects show themselves: as a list of blocks, each of which renders as text or as HTML.

Users' words stay words: control characters are spelled out, and HTML is escaped.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from html import escape
from typing import Protocol

from tabulate import tabulate

from svmqp.arrays import Array
from svmqp.errors import listing
from svmqp.spelling import encodable

WIDTH = 100
MAX_LISTED = 15  # rows in a table that could run on
SHORT_FRACTION = 10**7  # a longer numerator or denominator is harder to read than a decimal
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def for_terminal(text: object) -> str:
    return encodable(printable(text))


def point(values: Array) -> str:
    listed = listing(f"{value + 0.0:.5g}" for value in values)
    return listed if len(values) == 1 else f"({listed})"


def number(value: float | Fraction) -> str:
    """A short fraction as it is, and anything else as a decimal."""
    if not isinstance(value, Fraction):
        return f"{value:.12g}"
    is_short = max(abs(value.numerator), value.denominator) < SHORT_FRACTION
    return str(value) if is_short else f"≈{float(value):.12g}"


class Block(Protocol):
    def text(self) -> str: ...

    def html(self) -> str: ...


@dataclass(frozen=True)
class Paragraph:
    words: str
    strong: bool = False

    def text(self) -> str:
        return textwrap.fill(for_terminal(self.words), WIDTH, break_on_hyphens=False)

    def html(self) -> str:
        words = escape(printable(self.words))
        return f"<p><strong>{words}</strong></p>" if self.strong else f"<p>{words}</p>"


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()

    def text(self) -> str:
        rows = [[for_terminal(cell) for cell in row] for row in self.rows]
        header = [for_terminal(cell) for cell in self.header]
        table = tabulate(rows, header, "simple" if header else "plain", disable_numparse=True)
        return "\n" + textwrap.indent(table, "  ") + "\n"

    def html(self) -> str:
        def line(tag: str, cells: Sequence[object]) -> str:
            cell = f'<{tag} style="text-align:left">{{}}</{tag}>'
            fails = any(str(c).startswith("FAILS") for c in cells[3:])
            start = '<tr class="fails">' if fails else "<tr>"
            return start + "".join(cell.format(escape(printable(c))) for c in cells) + "</tr>"

        head = f"<thead>{line('th', self.header)}</thead>" if self.header else ""
        body = "".join(line("td", row) for row in self.rows)
        return f"<table>{head}<tbody>{body}</tbody></table>"


def text_of(blocks: Sequence[Block]) -> str:
    return re.sub("\n{3,}", "\n\n", encodable("\n".join(block.text() for block in blocks))).strip(
        "\n"
    )


def html_of(blocks: Sequence[Block]) -> str:
    # These classes stop Jupyter from typesetting a label such as $x$.
    body = "".join(block.html() for block in blocks)
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Displayed:
    """An object that shows its description in a terminal and in Jupyter."""

    def _describe(self, lines: Array | None = None) -> list[Block]:
        """`lines` has each row's line number, if rows are to be named as in their file."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return text_of(self._describe())

    def _repr_html_(self) -> str:
        return html_of(self._describe())


def describe(thing: Displayed, lines: Array | None = None) -> list[Block]:
    return thing._describe(lines)


def mathml(latex: str) -> str:
    """A displayed formula, with the variables of a min or a max below it."""
    from latex2mathml.converter import convert

    under = re.sub(r"\\(min|max|inf)_", r"\\\1\\limits_", latex)
    return convert(under, display="block") if latex.strip() else ""
