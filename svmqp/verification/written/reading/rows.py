"""Cut a passage into clauses, each of which is one statement's tokens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from svmqp.verification.written.reading import spelling as sign
from svmqp.verification.written.reading.parser import CLOSERS, OPENERS, split
from svmqp.verification.written.reading.spelling import GAP, MAX, MIN, RELATIONS, ROW, SPACE
from svmqp.verification.written.reading.tokens import Token, Tokens

BLANKS = GAP + SPACE
OPERATORS = "+-·×/∘" + RELATIONS
SEPARATORS = ",;.:⇒∨" + sign.SUBJECT_TO + sign.WORDS + sign.IF + sign.AND
ASIDE = f"\\([^()]*[{RELATIONS}][^()]*\\)"
_ = f"[{BLANKS}]*"
_INDICES = f"(?:(?<![A-Za-zα-ω/{re.escape(OPERATORS)}])(?:[i-nst]'?{_},{_})+)?[a-z]'?"
_LAST = "(?:[A-Za-z1-9](?:[-+]1)?|\\|[A-Z]\\|)"
_DOTS = f"[01](?:{_}[,\\d]{_})*(?:[….:·][….·,{BLANKS}]*{_LAST}|(?<=,)[A-Za-z](?![_^]))"
# Which values an index takes, such as "for all i" or "i = 1, …, n".
RANGE = re.compile(
    rf"(?P<open>\({_})?(?:(?:∀{_})?{_INDICES}{_}[=∈]{_}"
    rf"(?:⦃{_DOTS}⦄|\[(?:{_DOTS}|[A-Za-z])\]|\({_DOTS}\)|{_DOTS}|˄(?![_^]))"
    rf"|(?:∀{_})?[01][≤<][i-n](?:,[i-n])?[≤<][Nnmld](?![_^])"
    rf"|∀{_}(?:{_INDICES}(?![_^∈A-Za-z])|_))(?(open){_}\))"
)
# An equation's number, or the name of a constraint's multiplier.
LABEL = re.compile(
    rf"^{_}\(\d[\d.]*\)[{BLANKS}:]|(?:{GAP}|…|{SPACE}(?=\(\d))[{BLANKS}…]*\([^()+=]{{1,6}}\){_}$"
)


@dataclass
class Clause:
    """`lead` has the separators before it, and `row` counts the rows of its passage."""

    tokens: Tokens
    lead: str
    row: int
    has_words: bool = False
    sizes: list[tuple[str, str]] = field(default_factory=list)  # an index, and where it ends


def clauses(tokens: Tokens) -> Iterator[Clause]:
    lead = ""
    for number, (row, sizes) in enumerate(_rows(tokens)):
        pieces, separators = split(_with_goal_first(_with_angles(row)), SEPARATORS)
        has_words = any(token.text == sign.WORDS for token in separators)
        for piece, after in zip(pieces, [*separators, Token("")]):
            for part in _parted(piece):
                part = [token for token in part if token.text not in BLANKS]
                if re.fullmatch(ASIDE, outline(part)):
                    yield from (replace(aside, row=number) for aside in clauses(part[1:-1]))
                elif part:
                    found = re.search(
                        f"[{RELATIONS}].*[^{re.escape(OPERATORS)}]({ASIDE})$", outline(part)
                    )
                    end = found.start(1) if found else len(part)  # as in α ≤ C (y = 1)
                    yield Clause(part[:end], lead, number, has_words, sizes)
                    yield from [Clause(part[end + 1 : -1], sign.IF, number)] if found else ()
                    lead = ""
            lead += after.text
    if sign.SUBJECT_TO in lead or "⇒" in lead:  # it leads the next passage
        yield Clause([], lead, number)


def outline(tokens: Tokens) -> str:
    """One character for each token, for patterns to match."""
    return "".join(token.text[0] for token in tokens)


def _rows(tokens: Tokens) -> list[tuple[list[Token], list[tuple[str, str]]]]:
    rows: list[tuple[list[Token], list[tuple[str, str]]]] = []
    for row in _cut(tokens):
        row, sizes = _without_ranges(row)
        if not outline(row).strip(BLANKS + ",.") and not (sizes and rows):
            continue
        if rows and _continues(rows[-1][0], row):
            last = rows[-1][0]
            while outline(last[-1:]) in list(BLANKS + ",."):
                last.pop()
            first = next((at for at, token in enumerate(row) if token.text not in BLANKS), 0)
            is_repeated = outline(last[-1:]) == outline(row[first : first + 1]) in list("+-=")
            last += row[first + is_repeated :]
            rows[-1][1].extend(sizes)
        else:
            rows.append((row, sizes))
    return rows


def _cut(tokens: Tokens) -> Iterator[list[Token]]:
    row: list[Token] = []
    for token in tokens:
        if token.text == ROW:
            yield row
            row = []
        else:
            row.append(token)
    yield row


def _without_ranges(row: list[Token]) -> tuple[list[Token], list[tuple[str, str]]]:
    sizes = []
    for pattern in (LABEL, RANGE, LABEL):
        for found in reversed([*pattern.finditer(outline(row))]):
            if size := re.search(r"([a-z]).*[^A-Za-z]([A-Za-z])\W*$", found[0]):
                sizes += [(size[1], size[2])] * bool(re.search("[=∈≤]", found[0]))
            row[found.start() : found.end()] = [row[found.start()]._replace(text=",", parts=())]
    return row, sizes


def _continues(before: Tokens, row: Tokens) -> bool:
    above, below = outline(before).strip(BLANKS + ",."), outline(row).strip(BLANKS + ",.")
    if not above or not below or below[0] in SEPARATORS:
        return not below
    if above[-1] in OPERATORS or sum(map(above.count, OPENERS)) > sum(map(above.count, CLOSERS)):
        return True
    if re.fullmatch(f".*[{MIN}{MAX}]_?", above):
        return "⇒" not in above
    if below[0] == "-":  # a further term, unless the row is a statement of its own
        return not re.search(f"[{RELATIONS}∞]", below) or not re.search(
            f"[{RELATIONS}{MIN}{MAX}]", above
        )
    return below[0] in OPERATORS


def _with_angles(row: list[Token]) -> list[Token]:
    """Inner products that are typed as <x, z>."""
    for found in re.finditer(f"<[^<>=≤≥,{GAP}]+[,·][^<>=≤≥,{GAP}]+>(?!0)", outline(row)):
        row[found.start()] = row[found.start()]._replace(text="⟨")
        row[found.end() - 1] = row[found.end() - 1]._replace(text="⟩")
    return row


def _with_goal_first(row: list[Token]) -> list[Token]:
    """Both f → min and min: f, as min f."""
    for colon in reversed([*re.finditer(f"[{MIN}{MAX}]_?{_}:", outline(row))]):
        del row[colon.end() - 1]
    if found := re.search(f"⇒{_}([{MIN}{MAX}]_?){_}($|[{SEPARATORS}])", outline(row)):
        return [*row[found.start(1) : found.end(1)], *row[: found.start()], *row[found.end(1) :]]
    return row


def _parted(piece: Tokens) -> Iterator[Tokens]:
    """Two statements may have nothing but space between them."""
    parts, blanks = split(piece, BLANKS)
    texts = [outline(part) for part in parts]
    last_relation = max(
        (at for at, text in enumerate(texts) if set(text) & set(RELATIONS)), default=0
    )
    current, text, gap = list(parts[0]), texts[0], ""
    for at, blank in enumerate(blanks, 1):
        gap += blank.text + "\n" * (
            bool(current and parts[at]) and _is_next_line(current, parts[at])
        )
        if not parts[at]:
            continue
        if at <= last_relation and texts[at][0] not in OPERATORS.replace("-", "") + "_^":
            is_goal = re.match(f"[{MIN}{MAX}]_?[^_{MIN}{MAX}]", text)
            is_whole = (is_goal or set(text) & set(RELATIONS)) and text[-1] not in OPERATORS + "Σ"
            is_whole = is_whole and not re.search(f"[{MIN}{MAX}Σ∇][_^]*$", text)
            is_closed = re.search(f"[{RELATIONS}](0|1|C)$", text) and not _is_term(texts[at:], gap)
            if is_whole and ((GAP in gap and texts[at][0] != "-") or is_closed):
                yield current
                current, text = [], ""
        current += parts[at]
        text, gap = text + texts[at], ""
    yield current


def _is_next_line(before: Tokens, after: Tokens) -> bool:
    return before[-1].place != after[0].place


def _is_term(texts: list[str], gap: str) -> bool:
    """Whether what follows a thin space goes on with the last side, as in = C Σξ."""
    return gap == SPACE and texts[0][0] in "-Σ(" + sign.ONES


def shown(tokens: Tokens) -> str:
    """Tokens as text, for a formula that could not be parsed."""
    names = {
        MIN: "min",
        MAX: "max",
        sign.ONES: "1",
        "⦃": "{",
        "⦄": "}",
        ROW: " ",
        GAP: " ",
        SPACE: " ",
    }

    def one(token: Token) -> str:
        parts = [shown(part) for part in token.parts]
        if token.text == sign.FRACTION:
            return "({})/({})".format(*parts)
        if token.text in "_^√":
            return token.text + (parts[0] if len(parts[0]) == 1 else f"({parts[0]})")
        is_spaced = token.text in RELATIONS + "+-"
        return "".join(parts) or (
            f" {token.text} " if is_spaced else names.get(token.text, token.text)
        )

    return "".join(map(one, tokens))
