"""Find the mathematics among the prose."""

import re
from dataclasses import dataclass

from svmqp.verification.written.reading.tokens import HEADING, PARAGRAPH, Stream, Token, spelled

CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
DISPLAYS = re.compile(
    r"(equation|align(ed)?(at)?|flalign|gather(ed)?|multline|(IEEE)?eqnarray|(display|d)?math|split"
    r"|array|cases)\*?"
)
SHORT = 30  # tokens, below which $$ in a sentence is a site's way to write $
HEADINGS = (HEADING, r"\section", r"\subsection", r"\subsubsection", r"\chapter")


@dataclass(eq=False)
class Passage:
    """One stretch of mathematics, and the prose since the last. A display has a line to itself."""

    tokens: list[Token]
    prose: str
    is_display: bool
    follows_heading: bool

    @property
    def letters(self) -> str:
        """The prose without its signs and commands."""
        return re.sub(r"\\[a-z]+|[\W\d_]", "", self.prose)

    @property
    def has_words(self) -> bool:
        return bool(self.letters) or self.follows_heading

    @property
    def may_continue(self) -> bool:
        """Whether a leading = or + would go on with the last formula, and not quote a part."""
        return self.is_display or not self.has_words


def passages(tokens: list[Token]) -> list[Passage]:
    found: list[Passage] = []
    prose: list[Token] = []
    stream = Stream(tokens)
    while stream:
        token = stream.take()
        if token.text in CLOSERS:
            inside = _until(stream, CLOSERS[token.text])
        elif token.text == r"\begin" and (name := _display_ahead(stream)):
            inside = [token, *_until(stream, r"\end", name)]
        else:
            prose.append(token)
            continue
        if inside:
            before = spelled(prose)
            starts_line, ends_line = (
                re.search(r"\n\W*\Z", before[-20:]),
                re.match(r"\W*\n", stream.ahead(4)),
            )
            is_in_sentence = (
                token.text == "$$" and not (starts_line or ends_line) and len(inside) < SHORT
            )
            is_display = bool(starts_line and ends_line) or not (
                token.text in ("$", r"\(") or is_in_sentence
            )
            has_heading = any(word.text in HEADINGS for word in prose)
            found.append(Passage(inside, before, is_display, has_heading))
            prose = []
    return found


def _display_ahead(stream: Stream) -> str:
    named = re.match(r"\s*\{([^}]*)\}", stream.ahead(5))
    return named[1] if named and DISPLAYS.fullmatch(named[1]) else ""


def _until(stream: Stream, closer: str, environment: str = "") -> list[Token]:
    """The tokens before the closer, or none if a heading or, in a line, a paragraph comes first."""
    inside: list[Token] = []
    depth = 0
    while stream:
        token = stream.take()
        if closer == "$" and token.text == "$$":
            stream.put_back([token._replace(text="$")])
            return inside
        if token.text == closer and (closer != "$" or depth <= 0):
            if not environment:
                return inside
            if _display_ahead(stream) == environment:
                stream.argument()
                return inside
        if token.text in HEADINGS or (token.text == PARAGRAPH and closer in ("$", r"\)")):
            stream.put_back([token])
            break
        depth += (token.text == "{") - (token.text == "}")
        inside.append(token)
    return []
