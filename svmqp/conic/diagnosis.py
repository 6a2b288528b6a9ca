"""Why a problem has no optimum, and whether it has a strictly feasible point."""

from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmqp.arrays import EXACT, Array
from svmqp.conic.forms import Forms, Values
from svmqp.conic.standard import Point, StandardForm, best_round, facial, proofs, units
from svmqp.duality.dualised import Dualised
from svmqp.errors import InfeasibleError, UnboundedError, listing

MAX_TESTED = 60  # constraints that are each left out in turn
MAX_REDUCED = 20_000  # entries of a problem whose lack of a Slater point is looked into
NEAR = 1e-3  # of the objective: as near as a solver comes to an optimum that is never attained
DOMAIN = "the objective's domain"


def explain_no_optimum(forms: Forms) -> None:
    """Raise an error that carries the proof, if the problem is infeasible or unbounded."""
    x, farkas = proofs.feasibility(forms.primal.program)
    if farkas is not None:
        _explain_infeasible(forms)
    if x is not None and (ray := proofs.ray(forms.primal.program)) is not None:
        _explain_unbounded(forms.d, forms.primal_values(x), forms.primal_values(ray))


def _explain_infeasible(forms: Forms) -> None:
    named = {forms.d.label(symbol): c for symbol, c in forms.constraints.items()}
    domain = [c for c in forms.objective.expr.domain if c.variables()]
    named |= {DOMAIN + f" {k}" * (len(domain) > 1): c for k, c in enumerate(domain, 1)}
    if not (proof := _farkas(forms, named)):
        return
    for name in list(proof)[:MAX_TESTED]:
        if name in proof:
            proof = _farkas(forms, {key: named[key] for key in proof if key != name}) or proof
    together = " together" * (len(proof) > 1)
    message = f"The problem is infeasible: no point meets {listing(proof)}{together}."
    raise InfeasibleError(f"{message} Loosen or drop one of them.", proof)


def _farkas(forms: Forms, named: dict[str, cp.Constraint]) -> dict[str, Array]:
    """The multipliers that show these constraints to be infeasible, less those that are 0."""
    # CVXPY loses track of a semidefinite constraint, but not of an equation for its slack.
    slacks = {name: cp.Variable(c.shape) for name, c in named.items() if isinstance(c, cp.PSD)}
    named = named | {name: slack == named[name].args[0] for name, slack in slacks.items()}
    form = forms.only([*named.values(), *(slack >> 0 for slack in slacks.values())])
    z = proofs.feasibility(form.program)[1] if named else None
    found = {} if z is None else {name: form.multiplier(c, z) for name, c in named.items()}
    return {name: multiplier for name, multiplier in found.items() if multiplier.any()}


def _explain_unbounded(d: Dualised, point: Values, ray: Values) -> None:
    moving = [symbol for symbol in d.variables if ray[symbol].any()]
    loose = [d.label(s) for s, r in d.constraints.items() if any(map(r.excess.uses, moving))]
    held = f"and {listing(loose)} cannot stop that" if loose else "which no constraint limits"
    raise UnboundedError(
        f"The problem is unbounded: its objective improves for ever with the size of "
        f"{listing(map(d.label, moving))}, {held}. Add a bound or a penalty.",
        loose,
        *({d.label(symbol): values[symbol] for symbol in values} for values in (point, ray)),
    )


def slater_words(forms: Forms) -> str:
    """What to say of a problem in which no strictly feasible point was found."""
    names = listing(map(forms.d.label, forms.d.curved_constraints))
    if forms.has_slater_point is None:
        found = f"Slater's condition may fail: no feasible point was found that meets {names}"
    else:
        found = f"Slater's condition fails: no feasible point meets {names}"
    outcome = _outcome(forms) if forms.has_slater_point is False else None
    return f"{found} strictly. {outcome or 'So there may be a duality gap, or no multiplier.'}"


def _outcome(forms: Forms) -> str | None:
    """Which of the two it is, if facial reduction finds the true optima."""
    sides = forms.primal, forms.dual
    if sum(form.program.A.nnz for form in sides) > MAX_REDUCED:
        return None
    primal, dual = (best_round(facial.reduced(form.program)) for form in sides)
    if not primal.is_beyond_doubt:
        return None
    p, d = (_value(form, found.point) for form, found in zip(sides, (primal, dual)))
    near = _value(forms.dual, dual.raw)
    unit = max(abs(p - forms.d.constant), np.exp2(units.from_data(forms.dual.program).objective))
    p, d = (0.0 if abs(value) <= EXACT * unit else value for value in (p, d))
    if dual.is_beyond_doubt and abs(p - d) > NEAR * unit:
        return f"There is a duality gap: p* = {p:.6g} and d* = {d:.6g}."
    if not dual.is_beyond_doubt and abs(p - near) <= NEAR * unit:
        return (
            f"Here p* = {p:.6g}, and the dual comes within {2 * NEAR * unit:.0g} of that, but no "
            "multiplier was found that attains it."
        )
    return None


def _meets_domain(forms: Forms) -> bool:
    """Slater's point must also lie inside the domain of a function such as log or √."""
    has_domain = any(call.atom.domain for call in forms.d.primal.objective.calls())
    return not has_domain or bool(proofs.has_interior(forms.primal.program))


def _value(form: StandardForm, at: Point) -> float:
    """Without the variables that facial reduction added."""
    return form.objective(replace(at, x=at.x[: len(form.program.q)])) + 0.0


def strong_duality(d: Dualised) -> str:
    """Whether p* = d* is guaranteed, and why."""
    if any(parameter.value is None for parameter in d.parameters):
        point = "meets the curved constraints strictly" if d.curved_constraints else "is feasible"
        return f"p* = d* is guaranteed if some point {point}, which depends on the Parameters."
    forms = Forms(d)
    if d.curved_constraints and forms.has_slater_point and _meets_domain(forms):
        return (
            "p* = d* is guaranteed by Slater's condition: the problem is convex, and a point was "
            "found that meets every curved constraint strictly."
        )
    x, farkas = proofs.feasibility(forms.only(forms.constraints.values()).program)
    if farkas is not None:
        return "Strong duality is not guaranteed, because the primal is infeasible."
    if d.curved_constraints and not forms.has_slater_point:
        return f"Strong duality is not guaranteed. {slater_words(forms)}"
    if x is not None and not _meets_domain(forms):
        return (
            "Strong duality is not guaranteed: no feasible point was found that lies strictly "
            "inside the objective's domain."
        )
    if x is None:
        return "p* = d* is guaranteed if some point is feasible, but none was found."
    return (
        "p* = d* is guaranteed: the problem is convex and feasible, and its constraints are "
        "affine or piecewise linear."
    )
