"""A description is a list of blocks, each of which renders as text or as HTML.

Users' words stay words: control characters are spelled out, and HTML is escaped.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Protocol

from tabulate import tabulate

WIDTH = 100
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


class Block(Protocol):
    def text(self) -> str: ...

    def html(self) -> str: ...


@dataclass(frozen=True)
class Paragraph:
    words: str
    strong: bool = False

    def text(self) -> str:
        return textwrap.fill(printable(self.words), WIDTH, break_on_hyphens=False)

    def html(self) -> str:
        words = escape(printable(self.words))
        return f"<p><strong>{words}</strong></p>" if self.strong else f"<p>{words}</p>"


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()

    def text(self) -> str:
        rows = [[printable(cell) for cell in row] for row in self.rows]
        header = [printable(cell) for cell in self.header]
        table = tabulate(rows, header, "simple" if header else "plain", disable_numparse=True)
        return "\n" + textwrap.indent(table, "  ") + "\n"

    def html(self) -> str:
        def line(tag: str, cells: Sequence[object]) -> str:
            cell = f'<{tag} style="text-align:left">{{}}</{tag}>'
            fails = any(str(c).startswith("FAILS") for c in cells[3:])
            return (
                ('<tr class="fails">' if fails else "<tr>")
                + "".join(cell.format(escape(printable(c))) for c in cells)
                + "</tr>"
            )

        head = f"<thead>{line('th', self.header)}</thead>" if self.header else ""
        return (
            f"<table>{head}<tbody>{''.join(line('td', row) for row in self.rows)}</tbody></table>"
        )


def text_of(blocks: Sequence[Block]) -> str:
    return re.sub("\n{3,}", "\n\n", "\n".join(block.text() for block in blocks)).strip("\n")


def html_of(blocks: Sequence[Block]) -> str:
    # These classes stop Jupyter from typesetting a label such as $x$.
    body = "".join(block.html() for block in blocks)
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
