"""The names under which a solution lists its variables and its multipliers.

They depend on the problem alone, and not on which engine solves it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import cvxpy as cp

from svmqp.duality import constraints, trees

SPARE_VARIABLES = (("b", "rho", "c"), ("w", "xi", "v", "u"), ("W", "V"))  # by their axes
SPARE_MULTIPLIERS = ("eta", "lambda", "beta", "gamma", "zeta")


@dataclass(frozen=True)
class Labels:
    variables: dict[int, str]  # by id
    multipliers: list[str]  # in the order of `constraints.all_constraints`
    given: frozenset[str] = frozenset()  # those that the user chose

    @classmethod
    def for_problem(
        cls, problem: cp.Problem, variables: Sequence[cp.Variable] | None = None
    ) -> "Labels":
        """Users' own names, numbered if they repeat, and a textbook's letters for the rest."""
        variables = problem.variables() if variables is None else variables
        every, leaves = constraints.all_constraints(problem), trees.leaves(problem)
        own = [trees.given_name(v) for v in variables], [c.label or "" for c in every]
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
        multipliers = named(own[1], _spare_multipliers(problem, every))
        by_id = {v.id: name for v, name in zip(variables, of_variables)}
        return cls(by_id, multipliers, frozenset(own[0] + own[1]))

    def of(self, variable: cp.Variable) -> str:
        return self.variables.get(variable.id, variable.name())


def _spare_multipliers(problem: cp.Problem, every: list[cp.Constraint]) -> list[Sequence[str]]:
    """Several numbers of one kind are λ₁, λ₂ and so on."""
    has_rows = not all(c.label for c in every) and trees.has_labelled_rows(problem)
    spares = [() if c.label else letters_for(c, has_rows) for c in every]
    for letter in ("lambda", "nu"):
        like = [k for k, c in enumerate(every) if not c.shape and letter in spares[k][:1]]
        for number, k in enumerate(like if len(like) > 1 else (), 1):
            spares[k] = [f"{letter}_{number}", letter]
    return spares


def letters_for(constraint: cp.Constraint, has_rows: bool) -> Sequence[str]:
    """α for an SVM's margins, μ for a sign, ν for an equation, Z for a matrix, and else λ."""
    if "PSD" in trees.kinds(constraint):
        return ["Z", "Lambda", "S"]
    nodes = [node for side in constraint.args for node in trees.nodes(side)]
    is_margin = any(type(node).__name__ in ("MulExpression", "Scores") for node in nodes)
    if has_rows and constraint.shape and is_margin:
        return ["alpha", "beta", *SPARE_MULTIPLIERS]
    if trees.kinds(constraint) & {"Equality", "Zero"}:
        return ["nu", *SPARE_MULTIPLIERS]
    terms = [n for n in nodes if not n.args and (not isinstance(n, cp.Constant) or not n.is_zero())]
    if constraint.shape and len(terms) == 1:
        return ["mu", *SPARE_MULTIPLIERS]
    return SPARE_MULTIPLIERS if has_rows and constraint.shape else ["lambda", *SPARE_MULTIPLIERS]
