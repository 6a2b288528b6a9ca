"""Judge a claimed dual on one example, by its optimal value."""

from collections.abc import Callable
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from svmqp.arrays import EPS, EXACT, Array
from svmqp.conic.standard import Round, StandardForm, proofs, rounds
from svmqp.duality import trees
from svmqp.errors import InputError
from svmqp.verification.convexified import Convexified
from svmqp.verification.oracle import Oracle
from svmqp.verification.outcomes import AGREE, DIFFER, Doubt, Refuted, Undecided, place_of

PROVED = 1e-9  # a backward error that a cone without a chart still reaches
ASCENTS = 5  # steps of the convex–concave procedure on a dual that is not concave


@dataclass(frozen=True)
class Value:
    """A dual's value, as its objective's constant and the rest."""

    constant: float
    rest: float
    rounding: float = 0.0
    is_proved: bool = True

    def __mul__(self, sign: int) -> "Value":
        return Value(sign * self.constant, sign * self.rest, self.rounding, self.is_proved)

    def excess(self, oracle: Oracle) -> float:
        """How far it is above the optimum, relatively, beyond what rounding explains."""
        if np.isinf([self.rest, oracle.value]).any():
            return 0 if self.rest == oracle.value else np.sign(self.rest - oracle.value) * np.inf
        constant, rest = oracle.parts
        difference = (self.rest - rest) + (self.constant - constant)
        rounding = self.rounding + 4 * EPS * abs(constant) * (self.constant != constant)
        size = max(abs(rest), abs(self.rest))
        if abs(difference) > rounding:
            return np.sign(difference) * (abs(difference) - rounding) / (size or abs(difference))
        if rest and rounding > DIFFER * size:
            raise Undecided("rounding hides the dual's value")
        return 0


def judge_dual(oracle: Oracle, claimed: object, function: Callable[..., object]) -> None:
    written = _problem(claimed, place_of(function))
    dual, is_min = Convexified.of(written), trees.minimises(oracle.model.primal)
    sign = (
        -1 if trees.minimises(written) == is_min else 1
    )  # it may be written as the negated minimum
    better = 1 if is_min else -1  # the way in which the dual's optimum lies from its other values
    value, z = _value(dual, None, oracle, sign)
    for _ in range(ASCENTS * (not dual.is_convex)):
        if z is not None and better * value.excess(oracle) <= DIFFER:
            value, z = _value(dual, z, oracle, sign)
    excess = value.excess(oracle)
    if not dual.is_convex and better * excess <= DIFFER and np.isfinite(value.rest):
        raise Doubt("the dual is not concave, and no point of it was found to pass the optimum")
    if abs(excess) <= AGREE:
        if np.isinf(oracle.value):
            raise Undecided("the primal has no optimum")
        return
    if abs(excess) < DIFFER or not value.is_proved:
        raise Doubt("the dual's value seemed to differ from the optimum, but that was not proved")
    raise _refutation(oracle, value, better, "is" if dual.is_convex else "reaches")


def _refutation(oracle: Oracle, value: Value, better: int, verb: str) -> Exception:
    total = value.constant + value.rest
    digits = 6 if f"{total:.6g}" != f"{oracle.value:.6g}" else 17
    optimum = f"p* = {oracle.value:.{digits}g}"
    if np.isinf(oracle.value):
        optimum = f"the primal is {'unbounded' if better * oracle.value < 0 else 'infeasible'}"
    if better * value.rest == np.inf:
        return Refuted("unbounded", f"the dual is unbounded, but {optimum}.")
    if np.isinf(value.rest) and np.isinf(oracle.value):
        return Undecided("neither problem is feasible")
    kind = "too high" if value.excess(oracle) > 0 else "too low"
    found = f"its value {verb} {total:.{digits}g}" if np.isfinite(total) else "it is infeasible"
    return Refuted(kind, f"the dual is {kind}: {found}, but {optimum}.")


def _problem(claimed: object, place: str) -> cp.Problem:
    dual = claimed if isinstance(claimed, cp.Problem) else getattr(claimed, "dual", None)
    if not isinstance(dual, cp.Problem):
        kind = type(claimed).__name__
        raise InputError(f"The dual ({place}) must return a cvxpy.Problem, not a {kind}.")
    if dual.is_mixed_integer():
        raise InputError(f"The dual ({place}) has an integer variable, so it is not convex.")
    for part in (dual.objective.expr, *dual.constraints):
        trees.require_no_stray_broadcast(part, f"the dual ({place})")
    trees.require_values(dual.parameters())
    return dual


def _value(
    dual: Convexified, near: Array | None, oracle: Oracle, sign: int
) -> tuple[Value, Array | None]:
    """The optimal value of the convex problem that stands for the dual, and where it is reached."""
    form = StandardForm.of(dual.problem(near))
    sign, program = sign * form.sign, form.program

    def value_of(found: Round) -> tuple[Value, Array]:
        is_proved = found.error <= PROVED
        at = found.point if is_proved else found.raw
        z, terms = dual.entries(form, at.x), np.abs(at.z) @ program.magnitudes(at)[1]
        error = max(EXACT, found.error) * is_proved
        rounding = error * (program.objective_size(at.x) + terms) + dual.rounding(z)
        rest = program.objective(at.x) - dual.overestimate(z, near)
        return Value(form.constant, rest, rounding, is_proved) * sign, z

    for number, found in enumerate(rounds(program)):
        value, z = value_of(found)
        # An unpolished answer proves no difference, but it does not meet the optimum by chance.
        is_met = found.status.startswith("optimal") and abs(value.excess(oracle)) <= AGREE
        if not number and not found.is_beyond_doubt:
            x, farkas = proofs.feasibility(program)
            if farkas is not None or (x is not None and proofs.ray(program) is not None):
                return Value(0, np.inf if x is None else -np.inf) * sign, None
        if value.is_proved or is_met:
            return value, z
    raise Doubt("the dual could not be solved")
