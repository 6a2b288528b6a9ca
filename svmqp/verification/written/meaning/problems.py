"""Optimisation problems as they are written: an objective, and the constraints that go with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

from svmqp.verification.written.meaning.letters import USUAL_VARIABLES
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.cues import OVER, SUPPOSING
from svmqp.verification.written.reading.spelling import SUBJECT_TO
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.trees import NAMED, Node

SHORT_PROSE = 30  # letters that may stand between a problem's formulas, as in "and also"
CONJUNCTION = 8  # letters, as in "sowie"
MOST_CONSTRAINTS = 30


@dataclass(frozen=True)
class Constraint:
    """`excess` is at most 0, or is 0."""

    written: Node
    excess: Node
    is_equality: bool

    @classmethod
    def of(cls, written: Node, resolved: Node) -> "Constraint":
        low, high = resolved.args[::-1] if resolved.text in "≥>" else resolved.args
        return cls(written, trees.subtracted(low, high), resolved.text == "=")


@dataclass(eq=False)
class Problem:
    """`sense` is min, max, or empty if only its constraints mark it. `gaps` could not be read."""

    statement: Statement
    position: int
    sense: str
    objective: Node
    variables: list[str]
    is_from_prose: bool
    constraints: list[Node] = field(default_factory=list)
    members: list[Statement] = field(default_factory=list)
    gaps: list[Statement] = field(default_factory=list)
    misnamed: list[str] = field(default_factory=list)  # under its max, and nowhere in it
    assumed: list[Node] = field(default_factory=list)  # constraints that the file never states

    @property
    def names(self) -> tuple[str, ...]:
        return trees.listed(self.objective, *self.constraints).names

    @property
    def end(self) -> int:
        """The position after its objective and its members."""
        return self.position + len(self.members) + 1

    @property
    def likely_variables(self) -> set[str]:
        usual = {name for name in self.objective.names if name in USUAL_VARIABLES}
        return set(self.variables) or usual or ({"x"} & set(self.names))

    @property
    def is_bare(self) -> bool:
        """Whether only a word in the prose makes it a problem."""
        return self.is_from_prose and not self.constraints

    @property
    def goal(self) -> Node:
        return trees.optimum(self.sense, self.variables, self.objective)

    @property
    def tree(self) -> Node:
        return Node("problem", (self.goal, *self.constraints))

    @property
    def core(self) -> "Problem":
        """Without the later constraints that a sentence sets apart from the first."""
        has_first = len(self.constraints) > sum(len(member.links) for member in self.members)
        return self.cut_at(lambda s: is_set_apart(s) and (has_first or s is not self.members[0]))

    def cut_at(self, is_end: Callable[[Statement], bool]) -> "Problem":
        """Without the first later block that starts with such a statement, and all after it."""
        pairs = pairwise([self.statement, *self.members])
        blocks = (now for before, now in pairs if now.passage is not before.passage)
        if (end := next(filter(is_end, blocks), None)) is None:
            return self
        kept = self.members[: self.members.index(end)]
        dropped = sum(len(member.links) for member in self.members[len(kept) :])
        gaps = [
            gap
            for gap in self.gaps
            if any(gap.passage is s.passage for s in (self.statement, *kept))
        ]
        return replace(self, constraints=self.constraints[:-dropped], members=kept, gaps=gaps)

    def feasible_set(self, constraints: Sequence[Node]) -> Node:
        return Node("problem", (trees.listed(), *constraints)) if constraints else self.goal


def is_near(statement: Statement) -> bool:
    return len(statement.passage.letters.encode()) <= SHORT_PROSE


def is_set_apart(statement: Statement) -> bool:
    """Whether more than an "and" stands before its block, and nothing calls it a constraint."""
    is_announced = SUBJECT_TO in statement.lead and is_near(statement)
    return len(statement.passage.letters.encode()) > CONJUNCTION and not is_announced


def relaxed(link: Node) -> Node:
    """People write < for ≤ in constraints and conclusions, and mean no difference."""
    return replace(link, text={"<": "≤", ">": "≥"}.get(link.text, link.text))


def unwrapped(side: Node) -> Node:
    """What is minimised or maximised, or else the side itself."""
    return unwrapped(side.args[0].bare) if side.kind == "optimum" else side


def is_name(side: Node) -> bool:
    """Whether it is only a function's name, or minus that."""
    return trees.unsigned(side).bare.kind in NAMED


def is_constraint(statement: Statement) -> bool:
    is_plain = not statement.whole.has("optimum", "derivative") and not statement.conditions
    return bool(statement.relations) and is_plain and set(statement.relations) <= set("=≤≥<>")


def is_conjugate(statement: Statement) -> bool:
    """Whether it gives a term as a maximum over new symbols, as in ‖w‖₁ = max sᵀw."""
    term, last = statement.sides[0], statement.sides[-1]
    if statement.relations != ("=",) or (last.kind, last.text) != ("optimum", "max"):
        return False
    over = {item.text for item in last.args[1:]}
    is_term = term.kind not in (*NAMED, "optimum") and term.has("norm", "abs", "function")
    return bool(is_term and over and not over & set(term.names))


def problem_at(statements: Sequence[Statement], position: int) -> Problem | None:
    statement, following = (
        statements[position],
        statements[position + 1 : position + MOST_CONSTRAINTS],
    )
    goal = next((side for side in statement.sides[::-1] if side.kind == "optimum"), None)
    is_constrained = any(SUBJECT_TO in s.lead for s in following[:1]) and not statement.lead
    if not goal and is_constrained and statement.passage.is_display and statement.may_be_objective:
        goal = Node("optimum", statement.sides[:1], indices=("prose",))
    if not goal or set(statement.relations) - {"="} or is_conjugate(statement):
        return None
    inner, *under = goal.args
    if inner.bare.kind == "optimum":
        return None
    objective = next((s for s in map(unwrapped, statement.sides[::-1]) if not is_name(s)), inner)
    variables = [name for name in dict.fromkeys(map(_subject, under)) if name]
    problem = Problem(statement, position, goal.text, objective, variables, bool(goal.indices))
    problem.constraints += [item for item in under if item.kind == "relation"]
    _attach(problem, following)
    return problem


def _subject(item: Node) -> str:
    """The variable that an item under a min is about."""
    if item.kind == "relation":
        item = item.args[1] if not item.args[0].names else item.args[0]
    item = item.args[0] if item.kind == "power" else item.bare
    return item.text if item.kind == "symbol" else ""


def _attach(problem: Problem, following: Sequence[Statement]) -> None:
    """Take what is in the objective's own block, and each block that plainly continues it."""
    last, is_expected = problem.statement, False
    for statement, after in zip_longest(following, following[1:]):
        if (
            after
            and "⇒" in after.lead
            and after.shares_row(statement)
            and statement.passage is not problem.statement.passage
        ):
            return
        is_expected |= SUBJECT_TO in statement.lead
        is_lagrangian = statement.sides[0].text[:1] in ("L", "Λ") and statement.is_equation
        if statement.whole.has("optimum", "derivative") or "⇒" in statement.lead or is_lagrangian:
            return
        if problem.is_from_prose and not problem.members and _is_lone_name(statement):
            problem.variables += statement.names  # as in "minimise … over w and b"
        elif statement.passage is not last.passage and not _continues(
            problem, last, statement, is_expected
        ):
            return
        elif statement.unread and (statement.relations or is_expected):
            problem.gaps += [statement] * ("∈" not in statement.relations)
        elif is_constraint(statement):
            problem.constraints += statement.links
            problem.members.append(statement)
        elif statement.conditions:
            problem.gaps.append(statement)
        last, is_expected = statement, is_expected and not statement.relations


def _continues(problem: Problem, last: Statement, statement: Statement, is_expected: bool) -> bool:
    """Whether the first statement of a new passage still belongs to the problem."""
    passage, head = statement.passage, statement.sides[0]
    is_foreign = problem.members and not set(statement.names) & set(problem.names)
    if passage.follows_heading or is_foreign:
        return False
    if is_expected:
        return True
    is_result = statement.is_equation and head.kind in NAMED and head.text not in problem.variables
    if is_result and (problem.members or not is_near(statement)):
        return False
    if passage.is_display:
        return is_near(statement) or not problem.members
    is_case = (statement.is_equation and head.kind in NAMED) or set(statement.relations) & set("<>")
    is_supposed = is_case or SUPPOSING.search(passage.prose)
    if last.passage.is_display and (is_supposed or is_set_apart(statement)):
        return False
    return is_near(statement) and "." not in passage.prose


def _is_lone_name(statement: Statement) -> bool:
    is_symbol = not statement.relations and statement.sides[0].kind == "symbol"
    return (
        is_symbol
        and not statement.passage.is_display
        and bool(OVER.search(statement.passage.prose))
    )
