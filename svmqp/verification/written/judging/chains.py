"""Judge the rows of a chain that starts from L, or from a name for its minimum."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.judge import Charge, Judge
from svmqp.verification.written.judging.worlds import ANYWHERE, OPTIMAL, STATIONARY
from svmqp.verification.written.meaning.letters import DUAL_FUNCTIONS
from svmqp.verification.written.meaning.problems import is_name, unwrapped
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import NAMED, Node
from svmqp.verification.written.steps import RIGHT, Step


class Row(NamedTuple):
    """A form of L or of its minimum, and the name that the file gives it."""

    name: str
    tree: Node
    is_right: bool


class Chains:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.setting, self.glossary = judge, judge.setting, judge.glossary
        self.rows: list[Row] = []

    def head_of(self, statement: Statement) -> Node | None:
        """The side that names L or the dual function, if the statement is a chain of such."""
        if not statement.is_equation:
            return None
        sides = [unwrapped(side).bare for side in statement.sides]
        if self._is_dual_function(trees.unsigned(sides[0]).bare, sides[-1]):
            return sides[0]
        return next((s for s in sides if self.glossary.is_head(trees.unsigned(s).bare)), None)

    def _is_dual_function(self, name: Node, formula: Node) -> bool:
        if name.kind != "call" or name.text in self.glossary.known or name.indices:
            return False
        if all(
            not arg.args and not arg.indices and self.setting.multipliers_in(arg)
            for arg in name.args
        ):
            return True
        is_usual = name.text in DUAL_FUNCTIONS and "x" not in name.names
        return is_usual and not formula.free and bool(self.setting.multipliers_in(formula))

    def steps(
        self, statement: Statement, head: Node, charge: Charge, start: int = 0
    ) -> Iterator[Step]:
        """The sides before `start` have been judged."""
        if any(map(self._is_over_multipliers, statement.sides)):
            return
        sides = [unwrapped(side) for side in statement.sides]
        self._learn_names(head, sides)
        for row in sides[start:]:
            is_symbol = row.kind == "symbol" and row.text in self.glossary.known
            if (is_symbol or not is_name(row)) and "∞" not in row.names:
                step = self._step(head, row, charge)
                self.rows.append(Row(head.names[0], row, step.status == RIGHT))
                yield step
        domain = statement.conditions if "∞" not in statement.names else []
        for link in (link for condition in domain for link in condition.links):
            yield self.judge.ruled(
                link, self.judge.at_stationary_points, min(charge, Charge.IF_MENDED)
            )

    def _step(self, head: Node, row: Node, charge: Charge) -> Step:
        if not self.setting.multipliers_in(row):  # it may be L at a feasible point
            charge = Charge.NEVER
        elif len(row.free) > 1 and self.setting.has_variables(row):
            charge = min(charge, Charge.IF_MENDED)
        reading = partial(self._claims, head, charge < Charge.ALWAYS)
        return self.judge.ruled(row, reading, charge, partial(trees.relation, head, "="))

    def _is_over_multipliers(self, side: Node) -> bool:
        """Whether the innermost optimum is L's maximum, which is the primal and no form of L."""
        if side.kind != "optimum":
            return False
        if side.args[0].bare.kind == "optimum":
            return self._is_over_multipliers(side.args[0].bare)
        over = trees.listed(*side.args[1:])
        return bool(self.setting.multipliers_in(over)) and not self.setting.has_variables(over)

    def _learn_names(self, head: Node, sides: list[Node]) -> None:
        """A new name stands for the minimum of L, or for minus that if its first formula does."""
        heads, known = self.glossary.heads, self.glossary.known
        names = [s.text for s in sides if s.kind in NAMED and s.text not in known and not s.indices]
        formula = next((side for side in sides if not is_name(side)), None)
        is_tied = any(name in heads for name in names) or head.kind == "minus"
        for name in (name for name in names if name not in heads):
            heads[name] = -1 if head.kind == "minus" else 1
            with suppress(Unread):
                claims = self._claims(trees.negated(head), False, formula) if formula else []
                if not is_tied and self.judge.true_claim(claims):
                    heads[name] = -1

    def _claims(self, head: Node, may_be_optimal: bool, row: Node) -> list[Claim]:
        """Before any derivative is set to 0, a row that has every variable must be L itself."""
        value = self.judge.resolved(row)
        has_all = set(self.setting.variables) <= set(value.names)
        level = ANYWHERE if has_all and not self.judge.has_stationarity else STATIONARY
        sides = (printing.text(head).partition("(")[0], "this row")
        return [
            claim
            for true in self.judge.with_each_lagrangian(head, value)
            for claim in self.judge.as_value_of_lagrangian(
                Claim(true, "=", value, OPTIMAL if may_be_optimal else level, sides=sides)
            )
        ]
