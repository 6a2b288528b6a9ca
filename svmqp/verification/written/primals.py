"""The primal as it was read, and what each symbol was taken to be."""

from dataclasses import dataclass, field

from svmqp.verification.written.judging.pricing import Pricing
from svmqp.verification.written.meaning import roles
from svmqp.verification.written.meaning.problems import Problem
from svmqp.verification.written.meaning.setting import Setting
from svmqp.verification.written.reading import printing, trees
from svmqp.verification.written.reading.tokens import Place
from svmqp.verification.written.reading.trees import Node

ROLES = {"variable": "Variables", "data": "Data", "multiplier": "Multipliers"}
SHAPES = ("number", "vector", "matrix")
KINDS = {
    roles.LABELS: "labels ±1",
    roles.POSITIVE: "positive {}",
    roles.FRACTION: "number between 0 and 1",
    roles.DEFINITE: "positive definite matrix",
}


@dataclass(frozen=True)
class Primal:
    """`constraints` pairs each with its multiplier, and `symbols` with its role and its kind."""

    place: Place
    goal: Node
    constraints: list[tuple[Node, str]]
    symbols: dict[str, tuple[str, str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def roles(self) -> str:
        """A sentence for each role, such as "Variables: w (vector), b (number)."."""
        listed = {
            role: [f"{name} ({kind})" for name, (own, kind) in self.symbols.items() if own == role]
            for role in ROLES
        }
        return " ".join(
            [
                *(f"{ROLES[role]}: {', '.join(names)}." for role, names in listed.items() if names),
                *self.remarks,
            ]
        )

    def record(self) -> dict[str, object]:
        return {
            **self.place._asdict(),
            "objective": printing.text(self.goal),
            "constraints": [
                {"formula": printing.text(c), "multiplier": name or None}
                for c, name in self.constraints
            ],
            "symbols": {
                name: {"role": role, "kind": kind} for name, (role, kind) in self.symbols.items()
            },
            "remarks": self.remarks,
        }


def primal_of(setting: Setting | None, problem: Problem, pricing: Pricing | None = None) -> Primal:
    if setting is None:
        return Primal(problem.statement.place, problem.goal, [(c, "") for c in problem.constraints])
    problem, prices = setting.problem, pricing.prices if pricing else {}
    names = {k: printing.name(name) for name, k in prices.items()}
    constraints = [(c.written, names.get(k, "")) for k, c in enumerate(setting.constraints)]
    by_role = {
        "variable": setting.variables,
        "data": setting.data,
        "multiplier": [*prices, *setting.conjugate_names],
    }
    symbols = {
        printing.name(name): (role, _kind(setting, name))
        for role in by_role
        for name in by_role[role]
    }
    remarks = [
        f"{name} stands for {meaning}." for name, meaning in setting.glossary.readings.items()
    ]
    remarks += [f"{printing.text(c)} is not stated, and was assumed." for c in problem.assumed]
    if pricing and pricing.objective != setting.minimised:
        remarks.append(
            f"L starts from {printing.text(pricing.objective)}, which has the same optimal points."
        )
    goal = trees.optimum(problem.sense or "min", setting.variables, problem.objective)
    return Primal(problem.statement.place, goal, constraints, symbols, remarks)


def _kind(setting: Setting, name: str) -> str:
    rank = len(setting.shapes.axes[name])
    return KINDS.get(setting.kinds.get(name, ""), "{}").format(SHAPES[min(rank, 2)])
