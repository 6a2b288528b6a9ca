"""A derivation may name a part of the objective, as z = Dw, and give that equation a multiplier."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from svmqp.verification.written.meaning.problems import Problem
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.trees import Node


def with_splits(
    problem: Problem, lagrangian: Node, following: Sequence[Statement]
) -> tuple[Problem, Node]:
    """The problem and L with each such name, if the term that L gains comes straight after it."""
    for naming, gain in pairwise(s for s in following if s.whole.has("add", "times")):
        if naming.relations != ("=",) or gain.relations or naming.sides[0].kind != "symbol":
            continue
        (name, part), (term,) = naming.sides, gain.sides
        is_new = name.text in term.names and name.text not in lagrangian.names
        if is_new and part in problem.objective and part in lagrangian:
            problem = replace(
                problem,
                objective=trees.substituted(problem.objective, {part: name}),
                variables=[*problem.variables, name.text],
                constraints=problem.constraints + naming.links,
            )
            lagrangian = trees.added(trees.substituted(lagrangian, {part: name}), term)
    return problem, lagrangian
