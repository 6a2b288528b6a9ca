"""The ways to read a primal whose constraints may stand apart from its objective."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from svmqp.verification.written.meaning.letters import LOOKALIKES, USUAL_VARIABLES
from svmqp.verification.written.meaning.outline import Derivation, Outline
from svmqp.verification.written.meaning.problems import Problem, is_constraint
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.trees import ZERO, Node

EARLIER = 150  # statements before a derivation in which its constraints may stand


def readings(outline: Outline, derivation: Derivation) -> Iterator[tuple[Problem, bool]]:
    """Each reading, and whether it takes only constraints that plainly belong to the objective."""
    for problem in derivation.primals:
        yield from ((own, True) for own in dict.fromkeys([problem, problem.core]))
    links = _inequalities(outline, derivation)
    for complete in (_with_stated, _with_slacks_signed):
        for problem in derivation.primals[:2]:
            yield from ((completed, False) for completed in complete(problem, links))


def _inequalities(outline: Outline, derivation: Derivation) -> list[Node]:
    """Those in the derivation's own symbols, the nearest first."""
    lagrangian = derivation.lagrangian
    wanted = set(lagrangian.names if lagrangian else derivation.duals[0].names + USUAL_VARIABLES)
    wanted |= {name for alike in LOOKALIKES if wanted & set(alike) for name in alike}
    earlier = outline.statements[max(0, derivation.start - EARLIER) : derivation.start]
    links = (link for s in earlier[::-1] if is_constraint(s) and not s.unread for link in s.links)
    return [n for n in dict.fromkeys(links) if n.text in "≤≥" and set(n.names) <= wanted]


def _main(problem: Problem, links: Sequence[Node]) -> list[Node]:
    """Those that tie several symbols together, unless the problem has such constraints."""
    if any(len(constraint.names) > 1 for constraint in problem.constraints):
        return []
    inside = {*problem.names, *problem.variables}
    return [link for link in links if len(link.names) > 2 and inside & set(link.names)]


def _with_stated(problem: Problem, links: Sequence[Node]) -> Iterator[Problem]:
    bounded = {name for c in problem.constraints if len(c.names) == 1 for name in c.names}
    free = {*problem.objective.names, *problem.variables} - bounded - {"C"}
    signs = {n.names[0]: n for n in links[::-1] if len(n.names) == 1 and ZERO in n.args}
    more = [link for name, link in signs.items() if name in free]
    main = _main(problem, links)
    choices = [[link] for link in main[:3]] + [main[1::-1]] * (len(main) > 1)
    for chosen in [[], *choices] if more else choices:
        yield replace(problem, constraints=[*chosen, *problem.constraints, *more])


def _with_slacks_signed(problem: Problem, links: Sequence[Node]) -> Iterator[Problem]:
    """With ξᵢ ≥ 0, which many notes leave unsaid, for each symbol whose plain sum is minimised."""
    sums = (node.args[0].bare for node in problem.objective if node.kind == "reduce")
    slacks = [term for body in sums for term in body.terms if term.kind == "symbol"]
    bounded = {constraint.names for constraint in problem.constraints}
    signs = [trees.relation(slack, "≥", ZERO) for slack in slacks if slack.names not in bounded]
    stated = _main(problem, links)[:1] + problem.constraints
    if signs and stated:
        yield replace(problem, constraints=stated + signs, assumed=signs)
