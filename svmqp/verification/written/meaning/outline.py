"""Divide a file into derivations: each a primal, perhaps a Lagrangian, and what follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from svmqp.verification.written.meaning.definitions import Definitions
from svmqp.verification.written.meaning.glossary import Glossary
from svmqp.verification.written.meaning.letters import USUAL_MULTIPLIERS, USUAL_VARIABLES
from svmqp.verification.written.meaning.problems import (
    Problem,
    is_conjugate,
    is_name,
    problem_at,
    unwrapped,
)
from svmqp.verification.written.meaning.splits import with_splits
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import NAMED, Node

RECENT = 4  # problems before a Lagrangian, any of which may be its primal
NEAR = 30  # statements before a Lagrangian in which an objective with no min may stand


@dataclass(eq=False)
class Derivation:
    """Statements `start` to `end`. From `distant` on, the file has turned to another problem."""

    primals: list[Problem]
    start: int
    end: int
    lagrangian: Node | None
    multipliers: set[str]
    duals: list[Problem] = field(default_factory=list)
    side: int = 0  # of its first statement, on which the Lagrangian stands
    distant: int | None = None
    restated: set[int] = field(default_factory=set)  # statements of other primal problems

    def is_distant(self, position: int) -> bool:
        return self.distant is not None and position >= self.distant

    @property
    def is_aside(self) -> bool:
        """Whether it is general theory or a toy, with neither a weight vector nor a dual."""
        primal = self.primals[0]
        has_dual = not all(is_name(dual.objective) for dual in self.duals)
        return not (has_dual or primal.tree.has("reduce", "transpose", "norm", "inner"))

    @property
    def last_dual(self) -> int:
        near = (dual.position for dual in self.duals if not self.is_distant(dual.position))
        return max(near, default=self.end)


class Outline:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements, self.definitions = statements, Definitions(statements)
        self.derivations: list[Derivation] = []
        self.problems: list[Problem] = []
        self._unread: list[tuple[Problem, str]] = []
        for position in range(len(statements)):
            problem = problem_at(statements, position)
            if problem and self._took_as_dual(problem.core):
                continue
            if not self._took_as_lagrangian(position, problem) and problem:
                self._take_as_primal(problem)

    @property
    def unread(self) -> list[tuple[Problem, str]]:
        """A problem that could not be read, if it may have a derivation that was not judged."""
        if not self.derivations:
            return self._unread[-1:]
        before = self.statements[: self.derivations[0].start]
        last = max((at for at, s in enumerate(before) if s.whole.has("derivative")), default=-1)
        worked = [
            (problem, why)
            for problem, why in self._unread
            if problem.position < last and problem.constraints
        ]
        return [pair for pair in worked if set(pair[0].names) & set(USUAL_VARIABLES)][-1:]

    @property
    def lone_primal(self) -> Problem | None:
        """The last problem of a file with no derivation, unless it is rather a dual."""
        for problem in self.problems[-1:] if not self.derivations else ():
            before = self.statements[: problem.position]
            is_worked = any(s.whole.has("derivative") or s.sides[0].text == "L" for s in before)
            return None if is_worked or USUAL_MULTIPLIERS & set(problem.variables) else problem
        return None

    @property
    def _current(self) -> Derivation | None:
        return self.derivations[-1] if self.derivations else None

    @property
    def _recent(self) -> list[Problem]:
        return self.problems[: -RECENT - 1 : -1]

    @property
    def _new(self) -> list[Problem]:
        """Those that were stated since the last derivation began, the latest first."""
        since = self._current.start if self._current else -1
        return [problem for problem in self._recent if problem.position > since]

    def _expanded(
        self, node: Node, problem: Problem, position: int, known: Sequence[str] = ()
    ) -> Node:
        variables = problem.likely_variables
        glossary = Glossary(
            self.definitions, variables, set(known), is_open=True, position=position
        )
        return glossary.resolved(node)

    def _names(self, problem: Problem, *parts: Node) -> set[str]:
        """The symbols of the problem or of some parts, once its definitions are expanded."""
        whole = trees.listed(*parts or (problem.objective, *problem.constraints))
        try:
            return set(self._expanded(whole, problem, problem.position).names)
        except Unread:
            return set(whole.names)

    def _begin(self, derivation: Derivation) -> None:
        if self._current:
            self._current.end = derivation.start
        self.derivations.append(derivation)

    def _take_as_primal(self, problem: Problem) -> None:
        current, names = self._current, set(problem.names)
        is_of_lagrangian = unwrapped(problem.statement.sides[0]).text[:1] == "L"
        if is_of_lagrangian and problem.sense == "max":
            return
        if current:
            is_inner = names & current.multipliers or problem.objective.text[:1] == "L"
            if is_inner or (problem.is_bare and names <= self._names(current.primals[0])):
                return
            current.restated |= set(range(problem.position, problem.end))
        try:
            objective = self._expanded(problem.objective, problem, problem.position)
        except Unread as error:
            self._unread.append((problem, str(error)))
            if current and not names & current.primals[0].likely_variables:
                return  # general theory, such as min f(x)
        else:
            if objective.kind in NAMED and not problem.constraints:
                return
            self.problems.append(problem)
        if current and current.distant is None and not names <= set(current.primals[0].names):
            current.distant = problem.position

    def _took_as_dual(self, problem: Problem) -> bool:
        current, new = self._current, self._new
        if problem.is_bare and problem.statement.relations:
            return False
        is_whole = problem.constraints and not (
            is_name(problem.objective) or problem.statement.relations
        )
        if is_whole and not set(problem.variables) & set(problem.names):
            problem.misnamed, problem.variables = problem.variables, []
        if current and self._is_further_dual(current, problem):
            current.duals.append(problem)
            return True
        if not new or is_name(problem.objective) or not self._is_dual_of(new[0], problem):
            return False
        letters = {n.text for n in problem.objective if n.kind == "symbol" and n.text.islower()}
        multipliers = (
            set(problem.variables) or letters - self._names(new[0]) - self.definitions.lengths
        )
        start = min(new[0].end, problem.position)
        self._begin(Derivation(new, start, len(self.statements), None, multipliers, [problem]))
        return True

    def _is_further_dual(self, current: Derivation, problem: Problem) -> bool:
        """Whether it is a dual of the current primal, and not L's minimum or a later one's dual."""
        primal, new = current.primals[0], self._new
        about = set(problem.variables or problem.objective.names)
        over = set(problem.variables) or about | set(problem.statement.sides[0].names)
        if over & primal.likely_variables and problem.sense == primal.sense:
            return False
        known = set().union(*map(self._names, current.primals))
        is_renewed = new and new[0].constraints and new[0].likely_variables - known
        if is_renewed or any((self._names(other) - known) & set(problem.names) for other in new):
            return False
        is_named = (
            is_name(problem.objective) and not problem.variables and problem.sense != primal.sense
        )
        return bool(
            about & current.multipliers
            or is_named
            or (not new and self._is_dual_of(primal, problem))
        )

    def _is_dual_of(self, primal: Problem, problem: Problem) -> bool:
        """Whether it has the primal's data, and variables of its own in place of the primal's."""
        names, its = self._names(primal), set(problem.names)
        own = set(problem.variables) or set(problem.objective.names) & USUAL_MULTIPLIERS
        is_apart = own & its and not own & names and not its & primal.likely_variables
        is_likely = problem.sense != primal.sense or own & USUAL_MULTIPLIERS
        return bool(is_apart and is_likely and names & self._names(problem))

    def _took_as_lagrangian(self, position: int, problem: Problem | None) -> bool:
        statement, current, new = self.statements[position], self._current, self._new
        if set(statement.relations) - {"="} or statement.whole.has("derivative"):
            return False
        if not new and not current and unwrapped(statement.sides[0]).text[:1] == "L":
            new = self._unmarked_objective(position)
        if not new and not (current and current.duals):
            return False
        primals = new + [primal for primal in self._recent if primal not in new]
        for at, side in enumerate(map(unwrapped, statement.sides)):
            found = {p: self._multipliers(side, p, position) for p in primals if side.kind == "add"}
            fitting = {primal: names for primal, names in found.items() if names is not None}
            if not fitting:
                continue
            (first, *others), multipliers = fitting, min(fitting.values(), key=len)
            is_old = current and first not in new and multipliers <= current.multipliers
            if is_old or (problem and _is_over(problem, multipliers)):
                continue
            first, whole = with_splits(first, side, self.statements[position + 1 : position + 10])
            multipliers |= set(whole.names) - set(side.names) - set(first.variables)
            end = len(self.statements)
            self._begin(Derivation([first, *others], position, end, whole, multipliers, side=at))
            return True
        return False

    def _unmarked_objective(self, position: int) -> list[Problem]:
        """An earlier expression with which L starts, where only the prose says to minimise it."""
        sides = map(unwrapped, self.statements[position].sides)
        terms = next((side.terms for side in sides if side.kind == "add"), ())
        for at in reversed(range(max(position - NEAR, 0), position)):
            statement = self.statements[at]
            side, is_plain = statement.sides[-1], set(statement.relations) <= {"="}
            start = trees.listed(*terms[: len(side.terms)])
            if is_plain and side.has("norm", "inner", "transpose") and side.names == start.names:
                return [Problem(statement, at, "min", side, [], is_from_prose=True)]
        return []

    def _multipliers(self, side: Node, primal: Problem, position: int) -> set[str] | None:
        """The new symbols in an expression, if it has the look of this problem's Lagrangian."""
        statement, names, variables = (
            self.statements[position],
            self._names(primal),
            primal.likely_variables,
        )
        is_named = any(
            s.kind in NAMED and s.text[0] in "LΛ" for s in map(unwrapped, statement.sides)
        )
        has_conjugate = any(map(is_conjugate, self.statements[position + 1 : position + 3]))
        if is_named and has_conjugate and not primal.constraints:
            return set()
        try:
            whole = self._expanded(side, primal, position, list(names))
        except Unread:
            return None
        new = set(whole.names) - names - {""}
        priced = trees.listed(
            *(t for t in whole.terms if new & set(t.names) and names & set(t.names))
        )
        is_kinked = trees.listed(*primal.constraints).has("function", "abs")
        is_loss = not is_kinked and any(node.text in ("max", "pos", "log") for node in priced)
        if not priced.args or is_loss or not variables & set(whole.names):
            return None
        if is_named:
            return new
        sought = variables & self._names(primal, primal.objective)
        has_objective = any(sought & set(t.names) and not new & set(t.names) for t in whole.terms)
        is_priced = new & USUAL_MULTIPLIERS or (
            primal.constraints and not statement.whole.has("optimum")
        )
        is_summed = not side.free and priced.has("reduce", "transpose", "inner", "add")
        return new if has_objective and is_priced and is_summed else None


def _is_over(problem: Problem, symbols: set[str]) -> bool:
    """Whether these are variables of a new primal, such as slacks, and so no multipliers."""
    is_constrained = symbols & set(trees.listed(*problem.constraints).names)
    return bool(is_constrained and not problem.is_from_prose and not symbols & USUAL_MULTIPLIERS)
