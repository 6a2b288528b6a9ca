"""Judge formulas and a claim at one optimum. Formulas are right if some optimum has them all."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import EXACT, ROUNDING, Array, Matrix, ratio
from svmqp.conic.standard.face import natural_units, nearest_optimum
from svmqp.duality.polynomials import Expander
from svmqp.errors import InputError, listing
from svmqp.results import Solution
from svmqp.verification.examples import Example
from svmqp.verification.oracle import Oracle
from svmqp.verification.outcomes import (
    AGREE,
    DIFFER,
    Doubt,
    NoValue,
    Refuted,
    Undecided,
    called,
    place_of,
)

Function = Callable[..., object]

NUDGES = 3  # of X, which show how much a formula magnifies rounding errors


def role_of(name: str) -> str:
    return f"formula for {name}"


@dataclass(frozen=True)
class Formula:
    """What a formula gives and what it should give, with their entries in column-major order."""

    name: str
    function: Function
    expression: cp.Expression
    true: Array
    value: Array

    @classmethod
    def of(cls, name: str, function: Function, example: Example, s: Solution) -> "Formula":
        variables = s.model.primal.var_dict
        expression = getattr(s.model, name, None) if name != "alpha" else None
        expression = expression if isinstance(expression, cp.Expression) else variables.get(name)
        if expression is None:
            known = ", ".join(variables)
            raise InputError(f"The primal has no variable called {name}. It has {known}.")
        true = getattr(s, name) if s.has_fit else s.values.get(name)
        if true is None:
            raise InputError(f"Here {name} has no coordinates to compare a formula with.")
        value = _numbers(name, function, (*example.arguments, s), np.squeeze(true).shape)
        return cls(name, function, expression, np.ravel(true, "F"), value)

    def rounding(self, example: Example, s: Solution) -> Array:
        """The error that it makes by cancelling large terms, as w = Σαᵢyᵢxᵢ does at a huge C."""
        random, changes = np.random.default_rng(0), [0 * self.value]
        shape = tuple(axis for axis in self.expression.shape if axis != 1)
        for _ in range(NUDGES):
            X, *more = example.arguments
            nudged = (X * (1 + AGREE * random.normal(size=X.shape)), *more, s)
            with suppress(NoValue, Refuted, InputError):
                changes.append(_numbers(self.name, self.function, nudged, shape) - self.value)
        return np.abs(changes).max(axis=0) * ROUNDING / AGREE + EXACT * np.abs(self.true)


def _numbers(name: str, function: Function, arguments: tuple, shape: tuple) -> Array:
    role, place = role_of(name), place_of(function)
    given = called(function, *arguments)
    try:
        value = np.squeeze(np.asarray(given, dtype=float))
    except (TypeError, ValueError):
        kind = type(given).__name__
        raise InputError(f"The {role} ({place}) must give numbers, not a {kind}.") from None
    if value.size and value.shape != shape:
        shapes = f"the shape {value.shape}, but {name} has the shape {shape}"
        raise InputError(f"The {role} ({place}) gives {shapes}.")
    if not value.size or not np.isfinite(value).all():
        gives = "NaN or an infinity" if value.size else "no numbers"
        raise Refuted("undefined", f"the {role} is undefined here: it gives {gives}.")
    return value.ravel("F")


def judge_formulas(oracle: Oracle, formulas: list[Formula], example: Example, s: Solution) -> None:
    if all(np.allclose(f.value, f.true, EXACT, 0) for f in formulas):
        return
    program, found = oracle.forms.primal.program, oracle.primal_round
    maps = {f.name: _affine_map(oracle, f.expression) for f in formulas}
    sizes = natural_units(program, found.point)
    units = {name: abs(M) @ sizes for name, (M, _) in maps.items()}
    units = {f.name: np.where(units[f.name] > 0, units[f.name], np.abs(f.value)) for f in formulas}
    if all((np.abs(f.value - f.true) <= AGREE * units[f.name]).all() for f in formulas):
        return
    rounding = {f.name: f.rounding(example, s) for f in formulas}
    widths = {name: np.maximum(units[name], rounding[name] / AGREE) for name in units}

    def misses(chosen: list[Formula]) -> list[Array]:
        """By how many widths each misses the optimum that is nearest to all of them."""
        nearest = [f.true for f in chosen]
        if any((np.abs(f.value - f.true) > AGREE * widths[f.name]).any() for f in chosen):
            M = sparse.vstack([maps[f.name][0] for f in chosen], format="csr")
            target = np.hstack([f.value - maps[f.name][1] for f in chosen])
            x = nearest_optimum(
                program, found.point, M, target, np.hstack([widths[f.name] for f in chosen])
            )
            if x is None or found.error > EXACT:
                raise Doubt("a formula missed the solution, and others could not be ruled out")
            nearest = [maps[f.name][0] @ x + maps[f.name][1] for f in chosen]
        return [
            np.sign(f.value - v) * ratio(np.abs(f.value - v), widths[f.name])
            for f, v in zip(chosen, nearest)
        ]

    together = np.hstack(misses(formulas))
    if np.abs(together).max() <= AGREE:
        if any((rounding[name] > DIFFER * units[name]).any() for name in units):
            raise Undecided("rounding hides a formula's value")
        return
    if np.abs(together).max() < DIFFER:
        raise Doubt("a formula missed the optimum by too little to be sure")
    for formula in formulas:
        alone = together if len(formulas) == 1 else misses([formula])[0]
        if np.abs(alone).max() >= DIFFER:
            raise _refutation(formula, alone, s)
    names = listing(formula.name for formula in formulas)
    raise Refuted("false", f"the formulas for {names} each fit an optimum, but not the same one.")


def _affine_map(oracle: Oracle, expression: cp.Expression) -> tuple[Matrix, Array]:
    """M and c, such that the expression is Mx + c in the primal's standard form."""
    forms, used = oracle.forms, {variable.id for variable in expression.variables()}
    own = [symbol for symbol in forms.variables if symbol.value.id in used]
    columns = [forms.primal.columns(forms.variables[symbol]).ravel("F") for symbol in own]
    chosen = sparse.eye_array(len(forms.primal.program.q), format="csr")
    M = Expander([symbol.value for symbol in own]).affine(expression)
    return sparse.csr_array(M[:, :-1]) @ chosen[np.hstack([[], *columns]).astype(int)], M[:, -1]


def _refutation(formula: Formula, misses: Array, s: Solution) -> Refuted:
    name, worst = formula.name, np.abs(misses).argmax()
    kind = "too high" if misses[worst] > 0 else "too low"
    low, high = s.b_interval if name == "b" and s.model.box is not None else (0, 0)
    right = (
        f"lies in [{low:.6g}, {high:.6g}]" if low < high else f"is {formula.true[worst] + 0:.6g}"
    )
    index = np.unravel_index(worst, formula.expression.shape, order="F") if len(misses) > 1 else ()
    entry, given = f"{name}[{listing(index)}]" if index else name, formula.value[worst] + 0.0
    return Refuted(kind, f"the formula is {kind}: it gives {given:.6g}, but {entry} {right}.")


def judge_claim(claim: Function, example: Example, s: Solution) -> bool:
    """Whether it had anything to test."""
    given = called(claim, *example.arguments, s)
    parts = (
        [np.ravel(part) for part in given] if isinstance(given, tuple | list) else [np.ravel(given)]
    )
    if any(part.size and part.dtype != bool for part in parts):
        raise InputError(
            f"The claim ({place_of(claim)}) must give True or False, but it gave {given!r:.60}."
        )
    if not all(part.all() for part in parts):
        words = "the claim is false here. If it compares floats with ==, use np.isclose."
        raise Refuted("false", words)
    return any(part.size for part in parts)
