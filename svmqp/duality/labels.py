"""The names under which a solution lists its variables and its multipliers.

They depend on the problem alone, and not on which engine solves it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import cvxpy as cp

from svmqp.duality import trees

SPARE_VARIABLES = (("b", "rho", "c"), ("w", "xi", "v", "u"), ("W", "V"))  # by their axes
SPARE_MULTIPLIERS = ("eta", "lambda", "beta", "gamma", "zeta")


@dataclass(frozen=True)
class Labels:
    variables: dict[int, str]  # by id
    multipliers: list[str]  # in the order of `trees.all_constraints`
    given: frozenset[str] = frozenset()  # those that the user chose

    @classmethod
    def for_problem(
        cls, problem: cp.Problem, variables: Sequence[cp.Variable] | None = None
    ) -> "Labels":
        """Users' own names, numbered if they repeat, and a textbook's letters for the rest."""
        variables = problem.variables() if variables is None else variables
        constraints, leaves = trees.all_constraints(problem), trees.leaves(problem)
        own = [trees.given_name(v) for v in variables], [c.label or "" for c in constraints]
        taken = {*own[0], *own[1], *(getattr(leaf, "_name", None) for leaf in leaves)}
        numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))

        def named(given: list[str], spares: list[Sequence[str]]) -> list[str]:
            names: dict[str, None] = {}
            for name, spare in zip(given, spares):
                if not name or name in names:
                    stem = name or spare[0]
                    numbered = (f"{stem}_{k}" for k in numbers[stem])
                    options = chain(() if name else spare, numbered)
                    taken.add(name := next(option for option in options if option not in taken))
                names[name] = None
            return [*names]

        of_variables = named(own[0], [SPARE_VARIABLES[min(v.ndim, 2)] for v in variables])
        multipliers = named(own[1], [() if c.label else _letters_for(c) for c in constraints])
        by_id = {v.id: name for v, name in zip(variables, of_variables)}
        return cls(by_id, multipliers, frozenset(own[0] + own[1]))

    def of(self, variable: cp.Variable) -> str:
        return self.variables.get(variable.id, variable.name())


def _letters_for(constraint: cp.Constraint) -> Sequence[str]:
    """λ for one number, α for margins, and μ for a sign."""
    if constraint.size == 1 and not constraint.shape:
        return ["lambda", *SPARE_MULTIPLIERS]
    nodes = [node for side in constraint.args for node in trees.nodes(side)]
    if any(type(node).__name__ in ("MulExpression", "Scores") for node in nodes):
        return ["alpha", "beta", *SPARE_MULTIPLIERS]
    terms = [n for n in nodes if not n.args and (not isinstance(n, cp.Constant) or not n.is_zero())]
    return ["mu", *SPARE_MULTIPLIERS] if len(terms) == 1 else SPARE_MULTIPLIERS
