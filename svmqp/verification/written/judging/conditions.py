"""The rows that a statement is about: those that its premises name, or the free support vectors."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from svmqp.arrays import Array
from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.judge import Judge
from svmqp.verification.written.judging.worlds import OPTIMAL, price_of
from svmqp.verification.written.meaning.glossary import MEMBER
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.cues import ONE_CLASS
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import ZERO, Node

BEFORE, AFTER = 5, 3  # statements in which a formula's condition may stand
ARROWS = 12  # statements in one chain of conclusions
FREE = ", at each free support vector"
Rows = tuple[tuple[Node, ...], str]  # conditions, and their description


class Conditions:
    def __init__(self, judge: Judge, statements: Sequence[Statement]) -> None:
        self.judge, self.setting, self.statements = judge, judge.setting, statements
        self._cases: dict[Statement, bool] = {}

    def is_slackness(self, link: Node) -> bool:
        """Whether it says that a product of a multiplier and a slack is 0."""
        term = trees.unsigned(link.args[link.args[0] == ZERO]).bare
        if (
            link.text != "="
            or ZERO not in link.args
            or term.kind not in ("times", "hadamard", "inner")
        ):
            return False
        with suppress(Unread):
            term = self.judge.resolved(term)
        return bool(self.setting.multipliers_in(term)) and self.setting.has_variables(term)

    def is_about_multiplier(self, statement: Statement) -> bool:
        whole = statement.whole
        return len(self.setting.multipliers_in(whole)) == 1 and not self.setting.has_variables(
            whole
        )

    def is_case(self, statement: Statement) -> bool:
        """Whether it picks out some rows, as 0 < αᵢ < C does, and is no fact about them all."""
        if statement not in self._cases:
            self._cases[statement] = False
            with suppress(Unread):
                self._cases[statement] = bool(statement.links) and self._picks_rows(statement)
        return self._cases[statement]

    def _picks_rows(self, statement: Statement) -> bool:
        links = tuple(map(self.judge.resolved, statement.links))
        whole = trees.listed(*links)
        is_rowwise = len(whole.free) == 1 or not (whole.free or whole.has("reduce", "transpose"))
        if not is_rowwise or self._is_general(links[0]) or self.is_slackness(statement.links[0]):
            return False
        if set(whole.names) <= set(self.setting.data) or set(statement.relations) & set("<>≠"):
            return True
        meets = self._rows_meeting(links)
        return bool(meets.any() and not meets.all())

    def _rows_meeting(self, links: tuple[Node, ...]) -> Array:
        return Claim(ZERO, "=", ZERO, OPTIMAL, links).compared(self.judge.world).tested

    def _is_general(self, link: Node) -> bool:
        """Whether it has the form of a fact about every row, even if it holds in only some."""
        loose = (n.text for n in link if n.kind == "symbol" and set(n.indices) & set(link.free))
        own = set(loose) & set(self.setting.multipliers)
        if link.text != "=" or len(own) > 1:
            return len(own) > 1
        head = link.args[0]
        is_variable = head.text in self.setting.variables and len(link.names) > 1
        is_formula = link.has("function") or (is_variable and bool(own or not head.indices))
        is_product = any(
            n.kind == "times" and own & set(n.names) and len(n.names) > 1 for n in link
        )
        is_long = link.has("reduce") and bool(own or link.has("function"))
        return is_product or is_long or (head.kind == "symbol" and is_formula)

    def premises(self, position: int) -> list[Statement]:
        """The statement's own conditions, and the cases before the arrows that lead to it."""
        found, has_arrow = list(self.statements[position].conditions), False
        for at in range(position, max(position - ARROWS, 0), -1):
            statement, before = self.statements[at], self.statements[at - 1]
            has_arrow |= "⇒" in statement.lead
            if not statement.shares_row(before) and "⇒" not in statement.lead:
                break
            if has_arrow and "⇒" not in before.lead and self.is_case(before):
                found.append(before)
        return found or self.beside(position)

    def beside(self, position: int) -> list[Statement]:
        """In a row with no arrow, a case about a multiplier is the condition for the rest."""
        statement = self.statements[position]
        near = self.statements[max(position - BEFORE, 0) : position + BEFORE]
        row = [other for other in near if statement.shares_row(other)]
        if not statement.passage.is_display or any("⇒" in other.lead for other in row):
            return []
        cases = [other for other in row if self.is_about_multiplier(other) and self.is_case(other)]
        return [] if statement in cases else cases

    def nearby(self, position: int, step: int) -> list[Statement]:
        """The nearest cases in the prose before or after a statement, under the same heading."""
        own, found = self.statements[position].passage, []
        end = (
            min(position + AFTER + 1, len(self.statements))
            if step > 0
            else max(position - BEFORE - 1, -1)
        )
        for at in range(position + step, end, step):
            first, second = (self.statements[k].passage for k in sorted((at, at - step)))
            if second.follows_heading and second is not first:
                break
            other = self.statements[at]
            if (other.passage is own or not other.passage.is_display) and self.is_case(other):
                found.append(other)
            elif found and other.relations:
                break
        return found

    def just_before(self, position: int) -> list[Statement]:
        cases = self.nearby(position, -1)
        return cases if cases and cases[0] is self.statements[position - 1] else []

    def about(self, cases: Sequence[Statement], index: str = "") -> Rows:
        """Cases as conditions, on the given index if there is one."""
        links = (self.judge.resolved(link) for case in cases for link in case.links)
        words = " and ".join(printing.text(case.chain) for case in cases)
        return tuple(
            trees.at_index(n, index) if index else n for n in links
        ), f" where {words}" * bool(words)

    def _binding(self, numbers: Sequence[int], index: str) -> tuple[Node, ...]:
        return tuple(trees.relation(price_of(k, index), "≠", ZERO) for k in numbers)

    def free_rows(self, index: str) -> list[tuple[Node, ...]]:
        return [self._binding(numbers, index) for numbers in self.judge.world.free_rows]

    def chosen_rows(self, position: int, index: str) -> Iterator[Rows]:
        """For a formula such as that of b, which holds only in rows that the prose describes."""
        is_stated = bool(self.just_before(position))
        sides = (self.nearby(position, step) for step in ((-1,) if is_stated else (-1, 1)))
        stated = [self.about(cases, index) for cases in sides if cases]
        free = self.free_rows(index)
        joint = [(*given, *rows) for given, _ in stated for rows in free]
        is_met = is_stated and any(self._rows_meeting(rows).any() for rows in joint)
        for rows in joint + free * (not is_met):
            yield rows, FREE
            for one_class in self.classes(position, index):
                yield (*rows, one_class), f"{FREE} of one class"
        yield from stated

    def classes(self, position: int, index: str) -> list[Node]:
        """The two classes, if the objective or the prose nearby sets them apart."""
        labels, near = (
            self.judge.glossary.labels,
            self.statements[max(position - 2, 0) : position + 2],
        )
        is_meant = any(ONE_CLASS.search(statement.passage.prose[-200:]) for statement in near)
        is_meant |= self.setting.objective.has("relation")  # it has a sum over one class
        signs = "><" if is_meant and labels in self.setting.data else ""
        return [trees.relation(trees.symbol(labels, index), sign, ZERO) for sign in signs]

    def with_sets(self, node: Node) -> Iterator[Node]:
        """With each set of rows as the free support vectors, the support vectors or all rows."""
        members = [n for n in node if n.kind == "symbol" and n.text.startswith(MEMBER)]
        names = list(dict.fromkeys(member.text for member in members))
        if len(names) > 2:
            raise Unread("it has sums over several sets of rows")
        free, constraints = self.judge.world.free_rows, self.judge.world.constraints
        support = sorted(
            {(k,) for rows in free for k in rows if len(constraints[k].excess.names) > 1}
        )
        kinds: list[Sequence[Sequence[int]]] = [free, support, [()]]
        for choice in product(kinds, repeat=len(names)):
            sets = dict(zip(names, choice))
            yield trees.substituted(
                node, {m: self._indicator(sets[m.text], m.indices[0]) for m in members}
            )

    def _indicator(self, sets: Sequence[Sequence[int]], index: str) -> Node:
        """1 in a row where all the constraints of any one set bind."""
        terms = (trees.multiplied(*self._binding(numbers, index)) for numbers in sets)
        return trees.relation(trees.added(*terms), ">", ZERO)
