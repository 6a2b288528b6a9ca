"""The dual problems of one derivation, some of which are only on the way to the last."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from svmqp.verification.written.judging.chains import Chains, Row
from svmqp.verification.written.judging.claims import Claim
from svmqp.verification.written.judging.duals import DualJudge
from svmqp.verification.written.judging.judge import Charge
from svmqp.verification.written.judging.worlds import OPTIMAL
from svmqp.verification.written.meaning.outline import Derivation
from svmqp.verification.written.meaning.problems import (
    Problem,
    is_constraint,
    is_name,
    is_near,
    unwrapped,
)
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.spelling import SUBJECT_TO
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.trees import NAMED, Node
from svmqp.verification.written.steps import RIGHT, Step

FOLLOWING = 8  # statements after a dual in which the prose may add constraints
RESTATED = "It is the dual of the earlier problem."


class DualProblems:
    """`members` has the statements that were judged as constraints."""

    def __init__(
        self,
        chains: Chains,
        statements: Sequence[Statement],
        derivation: Derivation,
        earlier: Sequence["DualProblems"],
    ) -> None:
        self.chains, self.judge, self.setting = chains, chains.judge, chains.setting
        self.statements, self.derivation, self.earlier = statements, derivation, earlier
        self.members: set[Statement] = set()
        self.is_stated = False
        self.is_judged = False  # whether a dual's value has been compared with the primal's

    def steps(self, problem: Problem, charge: Charge) -> Iterator[Step]:
        problem = problem.cut_at(self._is_about_the_optimum)
        if (dual := self._judge_of(problem)) is None:
            return
        if self.is_judged and not dual.is_complete and self._is_earlier(problem):
            self.members |= set(problem.members)
            yield Step(problem.statement.place, RIGHT, RESTATED, problem.tree)
            return
        self.members |= {m for m in problem.members if set(m.links) & set(dual.links)}
        self.members |= set(problem.gaps)
        if not is_name(problem.objective):
            names = (side for side in map(unwrapped, problem.statement.sides) if side.kind in NAMED)
            self.chains.rows += [Row(name.text, problem.objective, False) for name in names]
        yield from dual.steps(charge, self._may_lack(problem))
        self.is_stated, self.is_judged = True, self.is_judged or dual.is_judged

    def _is_about_the_optimum(self, statement: Statement) -> bool:
        """Whether a block after the dual is no constraint, but a result such as αᵢαᵢ* = 0."""
        if SUBJECT_TO in statement.lead:
            return False
        is_solved = statement.is_equation and statement.sides[0].kind == "symbol"
        if self.setting.has_variables(statement.whole) or (is_solved and len(statement.names) > 2):
            return True
        judge, link = self.judge, statement.links[0]
        is_optimal = judge.is_true(link, lambda n: [Claim.of(judge.resolved(n), OPTIMAL)])
        return (
            is_optimal
            and not judge.is_true(link, judge.at_stationary_points)
            and not link.has("reduce", "ones")
        )

    def _may_lack(self, problem: Problem) -> bool:
        """Whether another dual is the one that must be whole: a later one, or one just as short."""
        own = self.setting.multipliers_in(problem.tree)
        longer = (self.setting.multipliers_in(dual.tree) - own for dual in self.derivation.duals)
        return problem.position < self.derivation.last_dual or (self.is_judged and not any(longer))

    def _is_earlier(self, problem: Problem) -> bool:
        duals = (other._judge_of(problem) for other in self.earlier)
        return any(dual and dual.is_complete for dual in duals)

    def _judge_of(self, problem: Problem) -> DualJudge | None:
        """None if the problem is not a dual after all, or its objective is only a name so far."""
        objective = self._objective_of(problem)
        if objective is None or self.judge.is_about_something_else(objective):
            return None
        # With the primal's variables and no equation for them, a maximum is the primal again.
        has_equation = any(link.text == "=" for link in problem.constraints)
        if self.setting.has_variables(objective) and not has_equation:
            return None
        later = self._following(problem.end)
        if problem.members:  # a display that is further off says what holds, and adds nothing
            blocks = [problem.members[-1].passage, *(s.passage for s in later[:1] if is_near(s))]
            later = [s for s in later if not s.passage.is_display or s.passage in blocks]
        return DualJudge(self.judge, problem, objective, [link for s in later for link in s.links])

    def _following(self, start: int) -> list[Statement]:
        statements = self.statements[start : min(start + FOLLOWING, self.derivation.end)]
        same_subject = takewhile(
            lambda s: not s.passage.follows_heading and not s.whole.has("optimum"), statements
        )
        return [statement for statement in same_subject if is_constraint(statement)]

    def _objective_of(self, problem: Problem) -> Node | None:
        """The objective itself, or the last formula in the multipliers alone that has its name."""
        if not is_name(problem.objective):
            first = unwrapped(problem.statement.sides[0])
            is_value = not is_name(first) and not self.setting.multipliers_in(problem.objective)
            return first if is_value else problem.objective  # as in max … = ½‖w*‖²
        name, rows = trees.unsigned(problem.objective).bare.text, self._dual_functions()
        if not (own := [row for row in rows if row.name == name] or rows):
            return None
        return trees.negated(own[-1].tree) if problem.objective.kind == "minus" else own[-1].tree

    def _dual_functions(self) -> list[Row]:
        return [row for row in self.chains.rows if not self.setting.has_variables(row.tree)]

    def implied(self) -> Iterator[Step]:
        """The last form of L in the multipliers alone, if the dual's constraints follow it."""
        for row in [row for row in self._dual_functions() if row.is_right][-1:]:
            owners = (
                at
                for at in range(
                    self.derivation.start, self.derivation.distant or self.derivation.end
                )
                if any(unwrapped(side) is row.tree for side in self.statements[at].sides)
            )
            for at in owners:
                later = [*self.statements[at].conditions, *self._following(at + 1)]
                problem = Problem(self.statements[at], at, "max", row.tree, [], is_from_prose=True)
                dual = DualJudge(self.judge, problem, row.tree, [n for s in later for n in s.links])
                if dual.is_complete:
                    self.is_judged = True
                    yield dual.whole_step(row.tree.place)
