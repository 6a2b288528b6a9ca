"""Reduce a formula to what its reader sees: no fonts, no sizes, and one sign for each meaning."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from svmqp.verification.written.reading import spelling as sign
from svmqp.verification.written.reading.tokens import Stream, Token, spelled

ACCENTS = sign.ACCENTS | {"widehat": sign.HAT, "widetilde": sign.TILDE, "overline": sign.BAR}
BOLD = re.compile(
    "mathbf|boldsymbol|bm|pmb|bold|vec|overrightarrow|mathbb|mathbbm|mathds|Bbb|textbf"
    "|(bold|vec)[a-z]+|[a-z]+(bold|vec)|vect|vctr|mat|mtx"
)
FONTS = re.compile(
    r"math(rm|it|sf|tt|cal|scr|frak|op|rel|bin|normal)|operatorname|boxed|fbox|underline|substack"
    r"|[bx]?cancel|smash|math[clr]lap|underbrace|overbrace|shove(left|right)|lefteqn|displaylines"
)
TEXT = re.compile(r"text(rm|it|sf|tt|bf|up|normal)?|[mh]box|(short)?intertext|emph")
IGNORED = re.compile(
    r"[bB]igg?[lrm]?|middle|(no)?limits|(display|text|script|scriptscript)style|[,!/]"
    r"|rm|it|sf|cal|bf"
    r"|nonumber|notag|relax|[lL]arge|LARGE|[hH]uge|small|normalsize|footnotesize|hline|allowbreak"
    r"|thinspace|strut|centering|displaybreak|tiny|scriptsize|pause|neg(thin|med|thick)space"
)
WITH_IGNORED_ARGUMENT = re.compile(
    r"label|tag|color|textcolor|[hv]?phantom|[vm]space|eqref|ref|eqno"
)
OVERLAYS = ("only", "onslide", "uncover", "visible", "alert")  # of slides
FRACTIONS = re.compile(r"[dtcs]?frac|nicefrac")
UNDEFINED_BOLD = re.compile(r"(?:b[fms]?|v|vec|m)?([A-Za-z]|[a-zA-Z]{2,}?)(?:bf?|v|vec)?")
MATRICES = {"p": "()", "b": "[]", "B": "⦃⦄", "v": "||", "V": "‖‖"}
DIGRAPHS = {"<=": "≤", ">=": "≥", "=>": "⇒", "->": "⇒", ":=": "=", "=:": "=", "==": "=", "!=": "≠"}
DIGRAPHS |= {"||": "‖", "..": "…", "….": "…", "……": "…", "≤>": "⇒", "-⇒": "⇒", "=⇒": "⇒", "··": "…"}
DIGRAPHS |= {"=<": "≤", "…·": "…", sign.SPACE * 3: sign.GAP}


def normalised(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Each token that is left is a letter, a number or a sign, with any arguments as its parts."""
    stream = Stream(_without_lone_braces(tokens))
    out: list[Token] = []
    while stream:
        for token in _next(stream, out):
            out.append(token)
            for length in (2, 3):
                if joined := DIGRAPHS.get("".join(last.text for last in out[-length:])):
                    out[-length:] = [token._replace(text=joined)]
    return tuple(out)


def _without_lone_braces(tokens: Sequence[Token]) -> list[Token]:
    """Drop \\left and \\right, with both of a pair if one is invisible, as around a system."""
    stream, out, opened = Stream(tokens), [], []
    while stream:
        token = stream.take()
        if token.text not in (r"\left", r"\right"):
            out.append(token)
            continue
        bracket = stream.argument() or [token]
        text = {"<": "⟨", ">": "⟩"}.get(bracket[0].text, bracket[0].text)
        if token.text == r"\left":
            opened.append(len(out))
        elif opened:
            start = opened.pop()
            if text == "." or (out[start].text == " " and text == r"\}"):
                out[start], text = Token(" "), "."
        out.append(bracket[0]._replace(text=" " if text == "." else text))
    return out


def _next(stream: Stream, before: list[Token]) -> Iterator[Token]:
    token = stream.take()
    text = token.text
    if text in ("^", "_"):
        yield token._replace(parts=(_argument(stream),))
    elif text == "{":
        yield from _group(token, stream.until("}"))
    elif text == r"\\":
        if re.match(r"\[-?[\d.]+ ?(pt|em|ex|mm|cm)\]", stream.ahead(6)):
            stream.option()
        yield token._replace(text=sign.ROW)
    elif text in sign.SIGNS:
        yield token._replace(text=sign.SIGNS[text])
    elif text.startswith("\\"):
        yield from _command(token, stream, before)
    elif text.isascii() and text.isalpha():
        yield from _letters(token, stream)
    elif text not in (" ", "}", "$", ""):
        yield from _character(token, stream)


def _argument(stream: Stream) -> tuple[Token, ...]:
    is_group, tokens = stream.peek() == "{", stream.argument()
    if not is_group and tokens and tokens[0].text.startswith("\\"):  # as in x_\mathrm{s}
        stream.put_back(tokens)
        return tuple(_next(stream, []))
    return tuple(token for token in normalised(tokens) if token.text not in sign.SPACE + sign.GAP)


def _group(opener: Token, inside: list[Token]) -> tuple[Token, ...]:
    depth = 0
    for at, token in enumerate(inside):
        depth += (token.text == "{") - (token.text == "}")
        if token.text in (r"\over", r"\atop") and not depth:
            above, below = normalised(inside[:at]), normalised(inside[at + 1 :])
            if token.text == r"\over":
                return (Token(sign.FRACTION, opener.place, (above, below)),)
            is_goal = {part.text for part in above} & {sign.MIN, sign.MAX}
            under = tuple(part for part in below if part.text not in sign.SPACE + sign.GAP)
            return (
                (*above, Token("_", opener.place, (under,)))
                if is_goal
                else (*above, token._replace(text=","), *below)
            )
    return normalised(inside)


def _letters(token: Token, stream: Stream) -> Iterator[Token]:
    ahead = re.sub(r"\\[ ,;:]|~|\\space", " ", token.text + stream.ahead(7))
    if found := sign.keyword(ahead):
        meaning, typed = found
        left = sum(map(str.isalpha, typed)) - len(token.text)
        while left > 0 and stream:
            left -= len(word) if (word := stream.take().text).isalpha() else 0
        if typed.endswith("."):
            stream.skip(".")
        if meaning:
            yield _keyword(meaning, typed, token)
    elif re.fullmatch("[A-Z]?[a-z]{3,}", token.text) and re.search("[aeou]", token.text[1:]):
        yield _words(token.text, token)
    else:
        yield from (token._replace(text=letter) for letter in token.text)


def _keyword(meaning: str, typed: str, at: Token) -> Token:
    name = ((Token(typed.lower()),),) if meaning == sign.FUNCTION else ()
    return Token(meaning, at.place, name)


def _words(words: str, at: Token) -> Token:
    meaning = sign.foreign_keyword(words)
    return Token(meaning, at.place, ((Token(words),),) if meaning == sign.WORDS else ())


def _character(token: Token, stream: Stream) -> Iterator[Token]:
    plain = unicodedata.normalize("NFKC", token.text)
    if unicodedata.decomposition(token.text[0]).startswith("<circle>") or re.match(
        r"\(.+\)", plain
    ):
        yield token._replace(text=",")  # an equation's number
    elif unicodedata.decomposition(token.text[0]).startswith(("<super>", "<sub>")):
        script = "^" if "super" in unicodedata.decomposition(token.text) else "_"
        yield Token(script, token.place, ((token._replace(text=plain),),))
    elif plain.isalpha() and not sign.is_letter(plain) and plain != "Σ":
        while (more := stream.ahead(1)).isalpha() and not more.isascii():
            plain += stream.take().text
        yield _words(plain, token)
    elif plain.strip():
        yield token._replace(text=token.text if token.text == "…" else sign.SIGNS.get(plain, plain))


def _command(token: Token, stream: Stream, before: list[Token]) -> Iterator[Token]:
    name = token.text[1:]
    if IGNORED.fullmatch(name):
        return
    if WITH_IGNORED_ARGUMENT.fullmatch(name) or name == "hspace":
        stream.skip("*")
        stream.argument()
        yield from [token._replace(text=sign.GAP)] * (name == "hspace")
    elif name in OVERLAYS:
        if stream.skip("<"):
            stream.until(">")
    elif name in ("begin", "end"):
        yield from _environment(token, stream, before)
    elif FRACTIONS.fullmatch(name):
        yield Token(sign.FRACTION, token.place, (_argument(stream), _argument(stream)))
    elif name == "sqrt":
        yield Token("√", token.place, (_argument(stream),))
    elif name in ACCENTS:
        yield Token(sign.ACCENT, token.place, (_argument(stream), (Token(ACCENTS[name]),)))
    elif name in ("underset", "overset", "stackrel"):
        script, base = _argument(stream), _argument(stream)
        yield from base
        if any(part.text in (sign.MIN, sign.MAX, "Σ") for part in base):
            yield Token("_" if name == "underset" else "^", token.place, (script,))
    elif name in ("xrightarrow", "xRightarrow", "xlongequal"):
        stream.option(), stream.argument()
        yield token._replace(text="=" if name == "xlongequal" else "⇒")
    elif TEXT.fullmatch(name):
        yield from _text(token, stream.argument())
    elif BOLD.fullmatch(name) or FONTS.fullmatch(name):
        yield from _in_font(name, stream)
    elif found := sign.keyword(name):
        yield from [_keyword(found[0], name, token)] * bool(found[0])
    elif letter := sign.greek(name) or _undefined_bold(name):
        yield token._replace(text=letter)
    else:
        yield Token(sign.UNKNOWN, token.place, ((token,),))


def _undefined_bold(name: str) -> str | None:
    """The letter in a macro such as \\bw or \\valpha, which a site defines for all of its pages."""
    found = UNDEFINED_BOLD.fullmatch(name)
    return found and (found[1] if len(found[1]) == 1 else sign.greek(found[1]))


def _in_font(name: str, stream: Stream) -> Iterator[Token]:
    stream.skip("*")
    inside = normalised(stream.argument()) if stream.peek() == "{" else _argument(stream)
    if name.endswith("brace") and stream.peek() in ("_", "^"):
        stream.take(), stream.argument()
    if BOLD.fullmatch(name) and spelled(inside[:1]) == "1":
        inside = (inside[0]._replace(text=sign.ONES), *inside[1:])
    if spelled(inside[:1]) == "R" and name in ("mathbb", "Bbb", "mathds"):
        inside = (inside[0]._replace(text=sign.REALS), *inside[1:])
    yield from (
        part._replace(text=",") if name == "substack" and part.text == sign.ROW else part
        for part in inside
    )


def _text(token: Token, inside: list[Token]) -> Iterator[Token]:
    stream = Stream(inside)
    while stream:
        prose = stream.until("$")
        words = re.sub(r"\\[a-z]*|[{}~]", " ", spelled(prose)).strip(" \n,:;")
        found = sign.keyword(words)
        if found and len(words) <= len(found[1]) + 1:
            yield from [_keyword(found[0], found[1], token)] * bool(found[0])
        elif re.fullmatch(r"\s+[^\W\d]\s+", spelled(prose)):  # "and", in several languages
            yield _words(words, token)
        elif len(words) < 2 or re.match(r"(for( all| each)? )?[a-z] ?=|\(\d+\)$", words):
            yield from normalised(prose) or [token._replace(text=sign.SPACE)]
        elif re.fullmatch("for (all|each|every|any) [a-z]", words):
            yield token._replace(text=",")
        else:
            yield (
                token._replace(text=sign.SUBJECT_TO)
                if found and found[0] == sign.SUBJECT_TO
                else _words(words, token)
            )
        yield from normalised(stream.until("$"))


def _environment(token: Token, stream: Stream, before: list[Token]) -> Iterator[Token]:
    name = spelled(stream.argument())
    if re.fullmatch("[pbvBV]matrix", name):
        inside, _ = stream.until(r"\end"), stream.argument()
        if any(part.text in ("&", r"\\") for part in inside):
            yield Token(sign.UNKNOWN, token.place, ((Token("a matrix of entries"),),))
        else:  # only for its brackets
            left, right = (token._replace(text=bracket) for bracket in MATRICES[name[0]])
            stream.put_back([left, *inside, right])
    elif token.text == r"\end":
        yield token._replace(text=sign.SPACE)
    elif re.match("(sub)?array|align(ed)?at|IEEE", name):
        stream.option(), stream.argument()
    elif name.endswith("cases") and [t.text for t in before if t.text != sign.SPACE][-1:] == ["="]:
        rows = stream.until(r"\end")  # a value by cases: each row's second column is a condition
        stream.put_back(
            [
                *(t._replace(text=sign.IF) if t.text == "&" else t for t in rows),
                token._replace(text=r"\end"),
            ]
        )
    elif re.match(r"\[[tbc]\]", stream.ahead(3)):
        stream.option()
