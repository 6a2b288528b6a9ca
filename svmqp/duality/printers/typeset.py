"""A derivation's steps as text, MathML, Markdown or LaTeX."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from svmqp.display import WIDTH, mathml, printable
from svmqp.duality.printers.formulas import Line, Step

COLUMNS = (
    "display:grid;grid-template-columns:max-content max-content;gap:.4em 0;"
    "align-items:baseline;justify-items:start;overflow-x:auto;padding:.3em 1em"
)
DOCUMENT = r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\allowdisplaybreaks
\begin{document}
%s
\end{document}
"""


@dataclass(frozen=True)
class Steps:
    steps: Sequence[Step]

    def text(self) -> str:
        lines = []
        for number, step in enumerate(self.steps, 1):
            lines += ["", f"{number}. {step.title}"]
            for line in step.lines:
                words = "\n".join(map(printable, str(line).splitlines()))
                lines.append(
                    textwrap.indent(textwrap.fill(words, WIDTH - 3) if line.words else words, "   ")
                )
        return "\n".join(lines)

    def html(self) -> str:
        from latex2mathml.converter import convert

        def display(formulas: list[str]) -> str:
            cells = (row.split("&", 1) for row in map(_with_tab, formulas))
            rows = "".join(
                f"<div>{mathml(lead)}</div><div>{mathml(rest)}</div>" for lead, rest in cells
            )
            return f'<div class="formulas" style="{COLUMNS}">{rows}</div>'

        return self._written("<h4>{}. {}</h4>", "<p>{}</p>", escape, convert, display)

    def markdown(self) -> str:
        def inert(words: str) -> str:
            return re.sub(r"([\\`*_\[\]$<>&#|~])", r"\\\1", words)

        def display(formulas: list[str]) -> str:
            return f"$$\\begin{{aligned}}\n{_aligned(formulas)}\n\\end{{aligned}}$$\n"

        return self._written("**{}. {}**\n", "{}\n", inert, "${}$".format, display)

    def latex(self, document: bool) -> str:
        def inert(words: str) -> str:
            plain = re.sub(r"[^A-Za-z0-9 .,:;'()=*+/@{}\[\]-]", " ", words)
            return re.sub(r"([pd])\*( = (d\*|-?[\d.e+-]*\d))?", _in_math, plain)

        def display(formulas: list[str]) -> str:
            return f"\\begin{{align*}}\n{_aligned(formulas)}\n\\end{{align*}}"

        body = self._written("\n\\subsection*{{{}. {}}}", "{}", inert, "${}$".format, display)
        return DOCUMENT % body if document else body

    def _written(
        self,
        heading: str,
        paragraph: str,
        inert: Callable[[str], str],
        inline: Callable[[str], str],
        display: Callable[[list[str]], str],
    ) -> str:
        def sentence(line: Line) -> str:
            return inert(line.words).format(*(inline(one.latex) for one in line.formulas))

        parts = []
        for number, step in enumerate(self.steps, 1):
            parts += [heading.format(number, step.title)] * bool(step.title)
            for has_words, lines in groupby(step.lines, key=lambda line: bool(line.words)):
                if has_words:
                    parts.append(paragraph.format(" ".join(map(sentence, lines))))
                else:
                    parts.append(display([row for line in lines for row in _rows(line)]))
        return "\n".join(parts)


def _in_math(optimum: re.Match) -> str:
    return f"${optimum[0].replace('*', '^*')}$"


def _rows(line: Line) -> list[str]:
    first, *others = line.formulas[0].rows("latex")
    return [first, *(rf"\qquad {{}}{row}" for row in others)]


def _with_tab(formula: str) -> str:
    """Formulas line up after "min" and "subject to", or else on the left."""
    return formula.replace(r"\quad ", r"\quad & ", 1) if r"}\quad " in formula else f"& {formula}"


def _aligned(formulas: list[str]) -> str:
    return " \\\\\n".join(map(_with_tab, formulas))
