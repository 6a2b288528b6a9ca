"""The lines of a Markdown file, a LaTeX file or a notebook, without their code and comments."""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

from svmqp import limits
from svmqp.data.text import read_text
from svmqp.errors import InputError
from svmqp.verification.written.reading.tokens import HEADING, Place

LATEX = (".tex", ".ltx", ".sty")
SUFFIXES = (".md", ".markdown", ".mdx", ".rmd", ".qmd", ".txt", ".ipynb", *LATEX)
SHORTER = "Put the derivation in a file of its own."
FENCE = re.compile(r"[\s>]*(`{3,}|~{3,})\s*\{?(\w*)[^`]*$")
VERBATIM = re.compile(
    r"\\begin\{(verbatim|lstlisting|minted|comment|tikzpicture)\}.*?(\\end\{\1\}|\Z)"
    r"|\\iffalse\b.*?(\\fi\b|\Z)|\\end\{document\}.*",
    re.DOTALL,
)
Lines = list[tuple[str, Place]]


def lines_of(path: Path, name: str) -> Lines:
    """The lines that a reader would see, each with its place under the given file name."""
    if not path.is_file():
        raise InputError("There is no such file.")
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError("A derivation must be in a .md, .tex or .ipynb file.")
    limit = limits.NOTES_BYTES if suffix == ".ipynb" else 4 * limits.NOTES_CHARACTERS
    limits.require(path.stat().st_size, limit, "The file has {} bytes", SHORTER)
    text, _ = read_text(path, "Save the derivation as Markdown or LaTeX.")
    if suffix == ".ipynb":
        return [line for cell in _cells(text, name) for line in cell]
    _require_short(len(text))
    seen = _latex(text) if suffix in LATEX else _markdown(text)
    return [(line, Place(name, number)) for number, line in enumerate(seen, 1)]


def _require_short(characters: int) -> None:
    limits.require(characters, limits.NOTES_CHARACTERS, "The text has {} characters", SHORTER)


def _blanked(match: re.Match) -> str:
    return "\n" * match[0].count("\n")


def _latex(text: str) -> list[str]:
    # A comment leaves \relax, so that a line of comment is not taken for a new paragraph.
    text = re.sub(r"(\\.)|%.*", lambda match: match[1] or r"\relax ", text)
    return VERBATIM.sub(_blanked, text).split("\n")


def _markdown(text: str) -> list[str]:
    text = re.sub(r"<!--.*?(-->|\Z)", _blanked, text, flags=re.DOTALL)
    # Some sites need each backslash doubled, and others only those before punctuation.
    if len(re.findall(r"\\\\(frac|sum|alpha)", text)) * 2 > len(
        re.findall(r"\\(frac|sum|alpha)", text)
    ):
        text = text.replace("\\\\", "\\")
    for opener, closer in ("{}", "()", "[]", "||"):
        if "\\\\" + opener in text and "\\\\" + closer in text:
            text = re.sub(rf"(?<!\\)\\(\\[\{opener}\{closer}])", r"\1", text)
    lines, fence, is_math = [], "", False
    for line in text.split("\n"):
        found = FENCE.match(line)
        if found and not fence:
            fence, is_math = found[1], found[2].lower() in ("math", "latex", "katex")
            lines.append("$$" * is_math)
        elif found and found[1].startswith(fence) and not found[2]:
            fence = ""
            lines.append("$$" * is_math)
        elif fence:
            lines.append(line.replace("$$", "") * is_math)
        else:
            lines.append(_without_markup(line))
    return lines


def _without_markup(line: str) -> str:
    line = re.sub(r"^(\s{0,8}>)+", "", line)
    line = re.sub(r"\$`([^`]*)`\$|`\$([^`$]*)\$`", r"$\1\2$", line)
    line = re.sub(r"`[^`]*`|</?(br|p|div|center|span|font|img)\b[^<>$]*>", " ", line)
    line = re.sub(r"^\s{0,3}#{1,6}(?!\d)", HEADING, line)
    line = re.sub(r"(?<!\\)\\([_*])", r"\1", line)
    return re.sub(r"&(amp|lt|gt|nbsp|emsp|ensp);", lambda match: html.unescape(match[0]), line)


def _cells(text: str, name: str) -> Iterator[Lines]:
    try:
        cells = [
            (number, "".join(cell["source"]))
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"This is not a notebook: {type(error).__name__}: {error}.") from None
    _require_short(sum(len(source) for _, source in cells))
    for number, source in cells:
        lines = [*_markdown(source), ""]
        yield [(line, Place(name, row, number)) for row, line in enumerate(lines, 1)]
