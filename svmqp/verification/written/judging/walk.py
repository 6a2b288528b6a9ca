"""Go through one derivation, and hand each statement to the part that judges its kind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from svmqp.verification.written.judging.chains import Chains
from svmqp.verification.written.judging.conditions import Conditions
from svmqp.verification.written.judging.derivatives import derivative_steps, slope_of
from svmqp.verification.written.judging.dual_problems import DualProblems
from svmqp.verification.written.judging.equations import Equations
from svmqp.verification.written.judging.judge import Charge, Judge
from svmqp.verification.written.meaning.outline import Derivation
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.cues import CONTRASTING, RECALLING
from svmqp.verification.written.reading.statements import TOO_LONG, Statement
from svmqp.verification.written.steps import NOT_CHECKED, RIGHT, Step, unread_step

SECTION = 60  # statements, beyond which a heading says little
ASIDE = 2  # statements before a formula, whose prose may make it a comparison
RECALLED = 2  # earlier derivations that a statement may be about


class Walk:
    def __init__(
        self,
        judge: Judge,
        statements: Sequence[Statement],
        derivation: Derivation,
        earlier: Sequence["Walk"],
    ) -> None:
        self.judge, self.setting = judge, judge.setting
        self.statements, self.derivation, self.earlier = statements, derivation, earlier[-RECALLED:]
        self.chains, self.equations = Chains(judge), Equations(Conditions(judge, statements))
        self.duals: DualProblems = DualProblems(
            self.chains, statements, derivation, [w.duals for w in self.earlier]
        )

    def steps(self) -> Iterator[Step]:
        derivation, judge = self.derivation, self.judge
        duals = {dual.position: dual for dual in derivation.duals}
        conjugates = {conjugate.statement for conjugate in self.setting.conjugates}
        for position in range(derivation.start, derivation.end):
            statement, judge.glossary.position = self.statements[position], position
            is_done = statement in conjugates or statement in self.duals.members
            if is_done or position in derivation.restated:
                continue
            if TOO_LONG in statement.unread:
                steps = iter([unread_step(statement)])
            elif position in duals:
                steps = self.duals.steps(duals[position], self._charge(position, is_dual=True))
            else:
                steps = self._notable(self._of_statement(position), position)
            for step in steps:
                if step.status == RIGHT:
                    judge.mender.seen.append(step.tree)
                yield step
        if not self.duals.is_judged and not judge.first_slip:
            yield from self.duals.implied()

    def _charge(self, position: int, is_dual: bool = False) -> Charge:
        """After the dual, a file may turn to prediction, to an algorithm or to a comparison."""
        if self.derivation.is_distant(position) or (self.judge.is_unconfirmed and not is_dual):
            return Charge.NEVER
        if not self.duals.is_judged:
            return Charge.ALWAYS
        near = self.statements[max(position - ASIDE, self.derivation.start) : position + 1]
        is_aside = any(CONTRASTING.search(statement.passage.prose[-200:]) for statement in near)
        return Charge.NEVER if is_aside else Charge.IF_MENDED

    def _of_statement(self, position: int) -> Iterator[Step]:
        statement, charge = self.statements[position], self._charge(position)
        head = self.chains.head_of(statement)
        if position == self.derivation.start and self.derivation.lagrangian:
            head = head or trees.symbol("L")
            yield from self.chains.steps(statement, head, charge, self.derivation.side + 1)
        elif slope := slope_of(self.setting, statement):
            yield from derivative_steps(self.judge, statement, slope, charge)
        elif statement.unread and not statement.relations:
            yield unread_step(statement)
        elif head:
            yield from self.chains.steps(statement, head, charge)
        elif not statement.whole.has("optimum") and not self._is_about_earlier(position):
            yield from self.equations.steps(position, charge)

    def _notable(self, steps: Iterator[Step], position: int) -> Iterator[Step]:
        """Without unchecked formulas that are plainly no part of the derivation."""
        is_display = self.statements[position].passage.is_display
        for step in steps:
            is_priced = bool(self.setting.multipliers_in(step.tree)) or step.tree.has("derivative")
            if step.status != NOT_CHECKED:
                yield step
            elif (is_priced and len(self.judge.glossary.mentioned(step.tree)) > 2) or (
                is_display and (is_priced or self.setting.has_variables(step.tree))
            ):
                yield replace(
                    step, is_gap=step.is_gap and self._is_needed(step, position, is_priced)
                )

    def _is_needed(self, step: Step, position: int, is_priced: bool) -> bool:
        """Whether the dual rests on an unchecked step, or it is a false one that may be a slip."""
        if step.tree.has("derivative") and self.setting.lagrangian is None:
            return False  # it is about a Lagrangian that the file does not give
        if step.is_false and self.statements[position].passage.is_display:
            is_formula = step.tree.args[0].kind == "symbol" and len(step.tree.names) > 2
            return (is_priced or is_formula) and not self.derivation.is_distant(position)
        is_on_the_way = position < self.derivation.last_dual and not self.duals.is_judged
        is_slackness = step.tree.args[1:] == (trees.ZERO,) and step.tree.args[0].kind == "times"
        is_about_a_row = step.tree.free and (is_slackness or "x" in step.tree.names)
        return is_priced and is_on_the_way and (step.tree.has("derivative") or not is_about_a_row)

    def _is_about_earlier(self, position: int) -> bool:
        """Whether a statement is true only of an earlier problem, and its context allows that."""
        statement = self.statements[position]
        near = [statement]
        if statement.passage.is_display:
            near += self.statements[position - 2 : position + 3]
            since = self.statements[
                max(self.derivation.start + 1, position - SECTION) : position + 1
            ]
            has_turned = self.duals.is_judged and any(s.passage.follows_heading for s in since)
            if not has_turned and not RECALLING.search(statement.passage.prose):
                return False
        for walk in self.earlier:
            own = self.judge.glossary.known - walk.judge.glossary.known
            is_apart = own and not any(own & set(other.names) for other in near)
            if is_apart and walk.equations.is_true(position):
                return not self.equations.is_true(position)
        return False
