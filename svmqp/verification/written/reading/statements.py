"""A file's statements, in order: chains of relations, with their conditions."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

from svmqp import limits
from svmqp.verification.written.reading import spelling as sign
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.cues import CLASS_SET, CONSTRAINED, GOALS
from svmqp.verification.written.reading.habits import Habits
from svmqp.verification.written.reading.normalise import normalised
from svmqp.verification.written.reading.parser import bounds_of, parsed, split
from svmqp.verification.written.reading.passages import Passage
from svmqp.verification.written.reading.rows import BLANKS, Clause, clauses, outline, shown
from svmqp.verification.written.reading.sums import with_sums_indexed
from svmqp.verification.written.reading.tokens import Place, Token, Tokens, Unread, flattened
from svmqp.verification.written.reading.trees import Node

BELOW = (("≤",), ("<",))
TOO_LONG = "a formula so long or so deeply nested"
OBJECTIVES = set("DEFGJLΘΛΦ")


@dataclass(eq=False)
class Statement:
    """Sides with a relation between each two. A side that could not be read has the kind `unread`.

    `lead` has the separators before it, such as an arrow. `conditions` follow an "if".
    """

    sides: tuple[Node, ...]
    relations: tuple[str, ...]
    passage: Passage
    row: int = 0
    lead: str = ""
    has_words: bool = False
    sizes: Sequence[tuple[str, str]] = ()
    conditions: list["Statement"] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return self.sides[0].place

    @property
    def whole(self) -> Node:
        return Node("list", self.sides)

    @property
    def names(self) -> tuple[str, ...]:
        return self.whole.names

    @property
    def links(self) -> list[Node]:
        pairs = zip(pairwise(self.sides), self.relations)
        return [trees.relation(left, sign, right) for (left, right), sign in pairs]

    @property
    def chain(self) -> Node:
        """The whole statement as one formula, for printing."""
        chain = self.sides[0]
        for between, side in zip(self.relations, self.sides[1:]):
            chain = trees.relation(chain, between, side)
        return chain

    @property
    def is_equation(self) -> bool:
        return set(self.relations) == {"="}

    @property
    def may_be_objective(self) -> bool:
        """Whether it is an expression, perhaps under a name such as J or f(x). w = … is neither."""
        head = self.sides[0]
        if not self.relations:
            return bool(head.args)
        is_named = head.kind == "call" or (head.kind == "symbol" and head.text[:1] in OBJECTIVES)
        return self.is_equation and is_named and not head.indices

    @property
    def is_plain(self) -> bool:
        """Whether it is displayed, with no words in its row that might qualify it."""
        return self.passage.is_display and not self.has_words

    def shares_row(self, other: "Statement") -> bool:
        return self.passage is other.passage and self.row == other.row

    @property
    def unread(self) -> str:
        """Why a side could not be read, if one could not."""
        return next((side.args[0].text for side in self.sides if side.kind == "unread"), "")


def statements(passages: Sequence[Passage]) -> list[Statement]:
    joined = _joined(passages)
    habits = Habits.of([formula for _, formula in joined])
    found: list[Statement] = []
    lead = ""
    for passage, formula in joined:
        lead = lead.replace("⇒", "") if passage.has_words else lead
        lead += sign.SUBJECT_TO * bool(CONSTRAINED.search(passage.prose[-60:]))
        lead += "⇒" * bool(re.fullmatch(r"\W*(=>|->|→|⇒|⟹)\W*", passage.prose))
        own: list[Statement] = []
        for clause in clauses(formula):
            clause.lead, lead = lead + clause.lead, ""
            if not clause.tokens:
                lead = clause.lead
            elif not _has_continued(clause, passage, own or found * passage.may_continue, habits):
                is_fragment = not passage.is_display and outline(clause.tokens)[0] in sign.RELATIONS
                own += [] if is_fragment else [_statement(clause, passage, habits)]
        found += _with_conditions(
            _with_goal([*map(_with_interval_as_bounds, _with_lists_spread(own))])
        )
    return found


def _joined(passages: Sequence[Passage]) -> list[tuple[Passage, Tokens]]:
    """A long formula may run on in the next passage, with no words between the two."""
    joined: list[tuple[Passage, Tokens]] = []
    for passage in passages:
        formula, (last, before) = _normalised(passage), joined[-1] if joined else (passage, ())
        start, end = (outline(f).strip(BLANKS + sign.ROW) for f in (formula, before))
        is_short = len(before) + len(formula) <= limits.FORMULA_TOKENS
        runs_on = end[-1:] in list("=+-") or (start[:1] in list("+-") and passage.is_display)
        if end and runs_on and is_short and not passage.has_words:
            joined[-1] = last, (*before, Token(sign.ROW, before[-1].place), *formula)
        else:
            joined.append((passage, formula))
    return joined


def _normalised(passage: Passage) -> Tokens:
    with suppress(RecursionError):
        is_short = len(passage.tokens) <= 4 * limits.FORMULA_TOKENS
        if is_short and len(tokens := normalised(passage.tokens)) <= limits.FORMULA_TOKENS:
            return tokens
    return [Token(sign.UNKNOWN, passage.tokens[0].place, ((Token(TOO_LONG),),))]


def _side(tokens: Tokens, place: Place, habits: Habits) -> Node:
    place = tokens[0].place if tokens else place
    try:
        return replace(parsed(tokens, habits), place=place)
    except Unread as error:
        letters = {token.text for token in flattened(tokens) if sign.is_letter(token.text)}
        about = (Node("reason", text=str(error)), *map(trees.symbol, sorted(letters)))
        return Node("unread", about, shown(tokens), place=place)


def _statement(clause: Clause, passage: Passage, habits: Habits) -> Statement:
    pieces, relations = split(clause.tokens, sign.RELATIONS)
    if len(pieces) > 2 and not pieces[-1]:
        pieces, relations = pieces[:-1], relations[:-1]
    places = [token.place for token in (clause.tokens[0], *relations)]
    sides = with_sums_indexed([_side(*pair, habits) for pair in zip(pieces, places)])
    signs = tuple(token.text for token in relations)
    return Statement(sides, signs, passage, clause.row, clause.lead, clause.has_words, clause.sizes)


def _with_interval_as_bounds(statement: Statement) -> Statement:
    if statement.relations == ("∈",) and (bounds := bounds_of(*statement.sides)):
        statement.sides, statement.relations = bounds
    return statement


def _has_continued(
    clause: Clause, passage: Passage, earlier: list[Statement], habits: Habits
) -> bool:
    """Add a clause that starts with a relation, or with a further term, to the chain before it."""
    start = outline(clause.tokens)[0]
    chains = [s for s in earlier[-6:] if s.passage.is_display] or earlier[-1:]
    if not chains or start not in "=≤≥+":
        return False
    last = next((s for s in chains[::-1] if s.is_equation and s.shares_row(chains[-1])), chains[-1])
    is_stationarity = trees.ZERO in last.sides or last.sides[0].text in ("w", "ω")
    if start == "=" and is_stationarity and passage.has_words and last.passage is not passage:
        clause.tokens = [Token("L", clause.tokens[0].place), *clause.tokens]  # "Substituting, = …"
        return False
    more = _statement(clause, last.passage, habits)
    if start == "+":
        pair = (last.sides[-1], more.sides[0])
        broken = [side for side in pair if side.kind == "unread"]
        last.sides = (*last.sides[:-1], broken[0] if broken else _extended(*pair))
    last.sides += more.sides[1:]
    last.relations += more.relations
    return True


def _extended(side: Node, more: Node) -> Node:
    if side.kind == "optimum":
        return side.with_args(_extended(side.args[0], more), *side.args[1:])
    return trees.added(side, more)


def _with_lists_spread(found: list[Statement]) -> list[Statement]:
    """α, β ≥ 0 and 0 ≤ α, β ≤ C each say the same of both symbols."""

    def is_listed(side: Node, after: Statement) -> bool:
        return side.kind == after.sides[0].kind == "symbol" and after.lead == ","

    for at in reversed(range(len(found) - 1)):
        one, after = found[at], found[at + 1]
        if one.row != after.row or not is_listed(one.sides[-1], after):
            continue
        if not one.relations and "=" not in after.relations:
            one.sides, one.relations = one.sides + after.sides[1:], after.relations
        elif (
            one.relations in BELOW
            and one.sides[0].kind == "number"
            and after.relations in ((), *BELOW)
        ):
            low, below = one.sides[:1], one.relations
            one.sides, one.relations = one.sides + after.sides[1:], below + after.relations
            after.sides, after.relations = low + after.sides, below + after.relations
    return found


def _with_goal(found: list[Statement]) -> list[Statement]:
    """An objective may have its "minimise" in the prose, or have only constraints to mark it."""
    if (
        not found
        or any(sign.IF in s.lead for s in found)
        or found[0].whole.has("optimum", "unread")
    ):
        return found
    first, prose = found[0], re.split("[.。,，]", found[0].passage.prose[-40:])[-1]
    goal = next((sense for sense, words in GOALS.items() if words.search(prose)), "")
    if first.may_be_objective and (goal or any(sign.SUBJECT_TO in s.lead for s in found[1:2])):
        head = Node("optimum", first.sides[:1], goal, ("prose",), first.place)
        first.sides = (head, *first.sides[1:])
    return found


def _marks_class(statement: Statement, indices: Sequence[str]) -> bool:
    """After a formula in i, both yᵢ = 1 and i ∈ I₊ are its condition, with an "if" or without."""
    subject, value = statement.sides[0], statement.sides[-1]
    if statement.relations == ("∈",) and subject.text in indices and CLASS_SET.search(value.text):
        statement.sides = (trees.placed(trees.symbol("", subject.text), subject.place), value)
        return True
    is_label = subject.text in ("y", "t") and set(subject.indices) & set(indices)
    is_sign = statement.relations == ("=",) and trees.unsigned(value) == trees.ONE
    return bool(is_label and is_sign and not set(statement.lead) & {"⇒", sign.AND})


def _with_conditions(found: list[Statement]) -> Iterator[Statement]:
    owner: Statement | None = None
    for at, statement in enumerate(found):
        before = found[at - 1]
        if (
            at
            and statement.row == before.row
            and before.relations
            and _marks_class(statement, before.whole.free)
        ):
            before.conditions.append(statement)
            statement.lead = ""
            continue
        is_further = owner and (sign.AND in statement.lead or statement.row == before.row)
        if at and statement.relations and (sign.IF in statement.lead or is_further):
            is_leading = sign.IF in statement.lead and statement.row != before.row
            later = [
                s for s in found[at + 1 :] if s.row == statement.row and sign.AND not in s.lead
            ]
            if not (is_leading and later):
                owner = owner if is_further and owner else before
                owner.conditions.append(statement)
                continue
        if at and sign.IF in before.lead and not owner and statement.row == before.row:
            statement.lead += "⇒"  # if A, B
        owner = None
        yield statement
