"""A derivation's primal and Lagrangian, in symbols that have roles and shapes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from svmqp.verification.written.meaning.conjugates import Conjugate, conjugates_in
from svmqp.verification.written.meaning.formulas import Formula
from svmqp.verification.written.meaning.frames import Shapes
from svmqp.verification.written.meaning.glossary import Glossary
from svmqp.verification.written.meaning.outline import Derivation, Outline
from svmqp.verification.written.meaning.problems import Constraint, Problem
from svmqp.verification.written.meaning.ranks import Clues, declared_ranks, shaped
from svmqp.verification.written.meaning.roles import LABELS, kind_of, variables_of
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import ZERO, Node

HINTS = 10  # later formulas that help to settle the shapes
MOST_SYMBOLS = 30


@dataclass
class Setting:
    """`kinds` says which data are labels, positive and so on."""

    problem: Problem
    glossary: Glossary
    objective: Node
    constraints: list[Constraint]
    variables: list[str]
    lagrangian: Node | None = None
    multipliers: list[str] = field(default_factory=list)
    conjugates: list[Conjugate] = field(default_factory=list)
    shapes: Shapes = field(default_factory=Shapes)
    kinds: dict[str, str] = field(default_factory=dict)

    @property
    def minimised(self) -> Node:
        return trees.negated(self.objective) if self.problem.sense == "max" else self.objective

    @property
    def whole(self) -> Node:
        return trees.listed(self.objective, *(c.excess for c in self.constraints))

    @property
    def data(self) -> list[str]:
        return [name for name in self.whole.names if name and name not in self.variables]

    @property
    def conjugate_names(self) -> list[str]:
        return [name for conjugate in self.conjugates for name in conjugate.names]

    @property
    def all_multipliers(self) -> list[str]:
        return self.multipliers + self.conjugate_names

    def formula(self, *sides: Node) -> Formula:
        return Formula(self.shapes, sides)

    def add_multiplier(self, name: str, k: int) -> None:
        """One for constraint k, which the file's own L does not have."""
        self.shapes.axes[name] = self.formula(self.constraints[k].excess).axes
        self.glossary.known.add(name)
        self.multipliers = list(dict.fromkeys([*self.multipliers, name]))

    def has_variables(self, written: Node) -> bool:
        return bool(self.glossary.mentioned(written) & set(self.variables))

    def multipliers_in(self, written: Node) -> set[str]:
        return self.glossary.mentioned(written) & set(self.all_multipliers)


def setting_of(outline: Outline, derivation: Derivation, problem: Problem) -> Setting:
    setting = _primal(outline, problem, variables_of(outline, derivation, problem))
    glossary, body = setting.glossary, outline.statements[derivation.start : derivation.end]
    glossary.position = derivation.start
    if derivation.lagrangian:
        setting.lagrangian = glossary.resolved(derivation.lagrangian)
        setting.multipliers = [n for n in setting.lagrangian.names if n and n not in glossary.known]
        glossary.known |= set(setting.multipliers)
        setting.conjugates = list(conjugates_in(body, glossary))
    glossary.is_open = False
    if len(glossary.known) > MOST_SYMBOLS:
        raise Unread(f"it has over {MOST_SYMBOLS} symbols")

    declared = declared_ranks(outline.statements[: derivation.start + 5])
    hints = list(_hints(body, derivation, glossary))[:HINTS]
    setting.shapes = _shapes(setting, Clues(hints, declared, setting.variables))
    for name in setting.data:
        axes = setting.shapes.of(name)
        setting.kinds[name] = kind_of(
            name, axes, setting.whole, setting.variables, outline.statements
        )
    glossary.labels = next((name for name in setting.data if setting.kinds[name] == LABELS), "y")
    used = problem.tree.names
    glossary.readings = {
        name: meant for name, meant in glossary.readings.items() if name[0] in used
    }
    return setting


def _primal(outline: Outline, problem: Problem, variables: list[str]) -> Setting:
    glossary = Glossary(
        outline.definitions, set(variables), is_open=True, position=problem.position
    )
    gram = trees.symbol("K")
    has_matrix = any((node.kind, node.text) == (gram.kind, gram.text) for node in problem.tree)
    glossary.has_gram = has_matrix and not outline.definitions.of(gram, problem.position)
    objective = glossary.resolved(problem.objective)
    links = (n for n in dict.fromkeys(problem.constraints) if not _is_definition(n, variables))
    constraints = [Constraint.of(link, glossary.resolved(link)) for link in links]
    constraints = [c for c in constraints if set(c.excess.names) & set(variables)]
    setting = Setting(problem, glossary, objective, constraints, variables)
    setting.variables = [name for name in variables if name in setting.whole.names]
    if not setting.variables:
        raise Unread("the primal does not say what its variables are")
    if parts := [name for name in setting.data if name.partition("_")[0] in setting.variables]:
        raise Unread(f"{printing.name(parts[0])} seems to be a part of a variable")
    glossary.known, glossary.variables = set(setting.whole.names), set(setting.variables)
    return setting


def _is_definition(link: Node, variables: Sequence[str]) -> bool:
    """Whether an equation among the constraints only names something, as f(x) = w·x + b does."""
    head = link.args[0]
    is_matrix = head.kind == "symbol" and head.text[:1].isupper() and len(head.indices) != 1
    is_function = head.kind == "call" and link.args[1] != ZERO
    return link.text == "=" and (is_matrix or is_function) and head.text not in variables


def _shapes(setting: Setting, clues: Clues) -> Shapes:
    names = [*filter(None, setting.whole.names), *setting.all_multipliers]
    needed = [setting.objective, *(conjugate.linear for conjugate in setting.conjugates)]
    needed += [trees.relation(c.excess, "≤", ZERO) for c in setting.constraints]
    lagrangian = setting.lagrangian or ZERO
    sums = [node.indices[0] for node in lagrangian if node.kind == "reduce" and node.indices]
    if lagrangian.free and sums:  # a stray index must not make an axis of its own
        lagrangian = trees.reindexed(lagrangian, dict.fromkeys(lagrangian.free, sums[-1]))
    try:
        return shaped(names, [*needed, lagrangian], clues)
    except Unread:  # a lost index may have made L a vector
        return shaped(names, [*needed, trees.relation(lagrangian, "=", ZERO)], clues)


def _hints(body: Sequence[Statement], derivation: Derivation, glossary: Glossary) -> Iterator[Node]:
    """Later formulas with products of vectors in them. One that is no relation is a number."""
    nodes = [part for dual in derivation.duals[:1] for part in (dual.objective, *dual.constraints)]
    for link in (link for s in body[1 : 4 * HINTS] for link in s.links if link.text in "=≤≥"):
        head, side = link.args
        if head.kind == "derivative":
            nodes.append(trees.relation(side, "=", ZERO))
        else:
            nodes.append(side if head.text[:1] == "L" and "L" not in glossary.known else link)
    for node in nodes:
        with suppress(Unread):
            hint = glossary.resolved(node)
            if set(hint.names) <= glossary.known and hint.has("transpose", "norm", "inner", "dot"):
                yield hint
