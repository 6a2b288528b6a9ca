"""Judge one claim on one example. Where noise could decide the matter, nothing is decided."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np

from svmqp.duality import trees
from svmqp.duality.dualised import Dualised
from svmqp.errors import InfeasibleError, InputError, NotSeparableError, UnboundedError
from svmqp.models.model import Model
from svmqp.models.variant import Variant
from svmqp.solvers import conic
from svmqp.solvers.budget import Budget
from svmqp.solvers.diagnosis import MISSED, RADII, boxed, worst_violation
from svmqp.tasks.derive import primal_of
from svmqp.tasks.general import check_general
from svmqp.tasks.solve import best_solution

CERTIFIED = 1e-7  # the gap to which a variant's optimum must be known
AGREE = 1e-6  # values this close are equal
DIFFER = 1e-5  # values this far apart differ; in between, nothing is decided
REPEATABLE = 1e-8  # a general solver's answer is used only where a second one repeats it


class Undecided(Exception):
    """This example says nothing about the claim, for the reason given."""


class Refuted(Exception):
    """The claim is wrong on this example."""

    def __init__(self, kind: str, words: str) -> None:
        super().__init__(words)
        self.kind = kind


@dataclass
class Truth:
    """An example's certified optimum. It is ±∞ if the primal is infeasible or unbounded."""

    model: Any
    value: float
    solution: Any = None

    @classmethod
    def of(cls, model: Any) -> "Truth":
        worst = -np.inf if isinstance(getattr(model, "objective", None), cp.Maximize) else np.inf
        try:
            if isinstance(model, Model):
                solution = best_solution(model, Budget(1e-9, may_compile=False))
            else:
                primal_of(model)
                solution = check_general(model, CERTIFIED).solution
        except (InfeasibleError, NotSeparableError):
            return cls(model, worst)
        except UnboundedError:
            return cls(model, -worst)
        if not solution.certificate.ok:
            raise Undecided("the primal could not be certified")
        return cls(model, solution.certificate.p, solution)

    @property
    def problem(self) -> cp.Problem:
        return primal_of(self.model)

    @property
    def dualised(self) -> Any:
        return (self.model if isinstance(self.model, Variant) else self.solution).dualised

    def distance(self, value: float) -> float:
        if not np.isfinite([value, self.value]).all():
            return 0 if value == self.value else np.inf
        return abs(value - self.value) / max(abs(self.value), abs(value), 1e-3)

    def binding(self) -> dict[str, int]:
        """For each constraint: 2 if it has a price here, 1 if it is just met, and else 0."""
        if isinstance(self.model, Model):
            prices = self.solution.multipliers
            return {c.label: 2 * bool(np.any(prices[c.label])) for c in self.problem.constraints}
        d = self.dualised
        values = {s.value.id: self.solution.values[d.label(s)] for s in d.primal.symbols("primal")}
        levels = {}
        for relation in d.primal.relations:
            name, (left, right, _) = d.label(relation.about), trees.excess(relation.source)
            slack = np.abs(trees.value_at(right - left, values)).min()
            levels[name] = (
                2 if np.abs(self.solution.multipliers[name]).max() > 1e-4 else int(slack < 1e-6)
            )
        return levels

    @cached_property
    def clean(self) -> Any:
        """The solution, with nothing in it that is a solver's noise."""
        if self.solution is None:
            raise Undecided("the primal has no optimum")
        if isinstance(self.model, Model):
            return self.solution
        named = {**self.solution.multipliers, **self.solution.values}
        if not _is_repeated(self.dualised, self.solution):
            raise Undecided("two solvers gave different solutions")
        snapped = {name: _snapped(value) for name, value in named.items()}
        return Cleaned(self.solution, snapped)


class Cleaned(SimpleNamespace):
    """A solution whose numbers are exact wherever they are within noise of a round one."""

    def __init__(self, solution: Any, snapped: dict[str, Any]) -> None:
        multipliers = {name: snapped[name] for name in solution.multipliers}
        super().__init__(**snapped | {"multipliers": multipliers, "_solution": solution})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._solution, name)


def _snapped(value: Any) -> Any:
    nearest = np.round(value, 4)
    return np.where(np.abs(value - nearest) < REPEATABLE, nearest + 0.0, value)[()]


def _second_solver() -> str:
    return "ecos" if "ecos" in conic.installed() else "scs"


def _is_repeated(d: Dualised, solution: Any) -> bool:
    raw = conic.run(d.problem, _second_solver(), **conic.TIGHT[_second_solver()])
    pairs = [
        (solution.values[d.label(s)], raw.values.get(s.value.id))
        for s in d.primal.symbols("primal")
    ]
    pairs += [
        (solution.multipliers[d.label(r.about)], price)
        for r, price in zip(d.primal.relations, raw.multipliers)
        if r.about and not isinstance(price, list)
    ]
    return all(
        b is not None and np.allclose(np.ravel(a), np.ravel(b), REPEATABLE, REPEATABLE)
        for a, b in pairs
    )


def _optimum(problem: cp.Problem, solver: str) -> float:
    """A solver's optimal value, if its point is feasible, or ±∞ if it says that there is none."""
    best = np.inf if isinstance(problem.objective, cp.Maximize) else -np.inf
    for settings in (conic.TIGHT[solver], {}):
        raw = conic.run(problem, solver, **settings)
        if raw.status.startswith(("unbounded", "infeasible")):
            return best if raw.status.startswith("unbounded") else -best
        finished = raw.values and raw.status != "user_limit" and np.isfinite(raw.objective)
        if finished and worst_violation(problem.constraints, raw.values) <= MISSED:
            return raw.objective
    return np.nan


def _confirmed(problem: cp.Problem, truth: Truth, sign: int = 1) -> float | None:
    """None if the problem's value is the true one, and else a value that two solvers agree on."""
    values: list[float] = []
    for solver in dict.fromkeys(["clarabel", _second_solver(), "scs"]):
        value = sign * _optimum(problem, solver)
        if truth.distance(value) <= AGREE:
            return None
        if np.isclose(values, value, AGREE, 1e-9).any() and truth.distance(value) >= DIFFER:
            return value
        values.append(value)
    raise Undecided("the solvers could not tell the two values apart")


def judge_dual(truth: Truth, claimed: Any) -> None:
    dual = claimed if isinstance(claimed, cp.Problem) else getattr(claimed, "dual", None)
    if not isinstance(dual, cp.Problem):
        raise InputError(
            f"The dual function must return a cvxpy.Problem, not a {type(claimed).__name__}."
        )
    if not dual.is_dcp():
        raise Undecided("by CVXPY's rules the dual is not a convex problem")
    minimises = isinstance(truth.model, Model | Variant) or isinstance(
        truth.model.objective, cp.Minimize
    )
    sign = -1 if isinstance(dual.objective, cp.Minimize) == minimises else 1
    value = _confirmed(dual, truth, sign)
    if value is None:
        if not np.isfinite(truth.value):
            raise Undecided("the primal has no optimum")
        return
    optimum = (
        f"p* = {truth.value:.6g}"
        if np.isfinite(truth.value)
        else f"the primal is {'unbounded' if (truth.value < 0) == minimises else 'infeasible'}"
    )
    if np.isinf(value) and (value > 0) == minimises:
        beyond = sign * _optimum(boxed(dual, RADII[-1]), "clarabel")
        if not (truth.distance(beyond) > DIFFER and (beyond > truth.value) == minimises):
            raise Undecided("a solver called the dual unbounded, and no point confirmed it")
        raise Refuted("unbounded", f"the dual is unbounded, but {optimum}.")
    if np.isinf(value) and np.isinf(truth.value):
        raise Undecided("neither problem is feasible")
    kind = "too high" if value > truth.value else "too low"
    found = f"its value is {value:.6g}" if np.isfinite(value) else "it is infeasible"
    raise Refuted(kind, f"the dual is {kind}: {found}, but {optimum}.")


def _evaluated(function: Callable[..., Any], arguments: tuple[Any, ...], name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(*arguments)
    except (ArithmeticError, IndexError, ValueError) as error:
        raise Refuted("undefined", f"{name} is undefined here: {error}") from None


def judge_formula(
    truth: Truth, name: str, formula: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    s = truth.clean
    variable = truth.problem.var_dict.get(name, getattr(truth.model, name, None))
    if not isinstance(variable, cp.Expression) or name == "alpha":
        known = ", ".join(truth.problem.var_dict)
        raise InputError(f"The primal has no variable called {name}. Its variables are {known}.")
    true = getattr(s, name)
    if true is None:
        raise InputError(f"With this kernel {name} has no coordinates to compare a formula with.")
    value = np.asarray(_evaluated(formula, (*arguments, s), f"the formula for {name}"), dtype=float)
    if not np.isfinite(value).all() or value.size != np.size(true):
        gives = "NaN or an infinity" if value.size == np.size(true) else f"the shape {value.shape}"
        raise Refuted("undefined", f"the formula for {name} is undefined here: it gives {gives}.")
    value, leeway = value.reshape(np.shape(true)), AGREE * (1 + np.abs(true).max())
    if np.abs(value - true).max() <= leeway:
        return
    # The optimum may not be unique, so see whether the claimed value costs anything.
    pinned = cp.abs(variable - value) <= leeway
    if (
        _confirmed(cp.Problem(truth.problem.objective, [*truth.problem.constraints, pinned]), truth)
        is None
    ):
        return
    worst = np.abs(value - true).argmax()
    kind = "too high" if np.ravel(value - true)[worst] > 0 else "too low"
    low, high = s.b_interval if name == "b" and isinstance(truth.model, Model) else (0, 0)
    right = (
        f"lies in [{low:.6g}, {high:.6g}]"
        if low < high
        else f"is {np.ravel(true)[worst] + 0.0:.6g}"
    )
    entry = f"{name}[{worst}]" if value.size > 1 else name
    raise Refuted(
        kind,
        f"the formula is {kind}: it gives {np.ravel(value)[worst] + 0.0:.6g}, but {entry} {right}.",
    )


def judge_claim(truth: Truth, claim: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    answer = np.asarray(_evaluated(claim, (*arguments, truth.clean), "the claim"))
    if answer.size and answer.dtype != bool:
        raise InputError(
            f"A claim must return True or False, but this one returned {answer!r:.60}."
        )
    if not answer.all():
        raise Refuted("false", "the claim is false here.")
