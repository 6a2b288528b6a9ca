"""One bound on a sum, which alone keeps a formulation from the engines: ‖f‖ ≤ r, or Σξ ≤ B.

For any μ ≥ 0, adding μ·(term − limit) in its place gives a lower bound, and leaves a problem that
the engines take. The term falls as μ rises, and the optimum is where it meets its limit.

Method: Brent's method on √(limit/term) − 1, which for a norm is nearly linear in μ (Moré and
Sorensen).
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import cvxpy as cp
import numpy as np

from svmqp.arrays import EPS, TINY, ratio
from svmqp.certify.certificate import Certificate, Conditions, in_order, judged
from svmqp.certify.quadratic import formula_of
from svmqp.duality import trees
from svmqp.duality.constraints import sides
from svmqp.engines.engine import Engine, only_attempt
from svmqp.engines.options import SolverOptions
from svmqp.engines.reduced import is_small
from svmqp.functions import variables_in
from svmqp.models import Model
from svmqp.models.formulation import Formulation
from svmqp.reduction import Curved, Unknown
from svmqp.reduction.remainder import MAX_OFFSETS
from svmqp.results import Result, Solution, from_named
from svmqp.results.assemble import value_of

NAME = "multiplier search"
TIGHTER = 0.01  # of the tolerance, for each solve and for the term
WIDEST = 12  # powers of 10 on either side of 1, in which μ is sought


class Unsolved(Exception):
    """The engines do not certify the problem at some μ."""


@dataclass(frozen=True)
class Bound:
    """term ≤ limit. A bound on a norm is squared, since the engines take only its square."""

    name: str
    term: cp.Expression
    limit: float
    is_squared: bool


def _bound(model: Model) -> Bound | None:
    """The one such constraint of a formulation. Explicit features leave a norm to screening."""
    if not isinstance(model, Formulation) or model.epigraph.has_matrix_cones:
        return None
    found, has_kernel = [], not all(f.is_explicit for f in model.bases)
    for name, stated in model.epigraph.stated.items():
        sources = [source for block in stated.blocks for source in block.affine.maps]
        curved = [source for source in sources if isinstance(source, Curved)]
        slacks = (
            s for s in sources if isinstance(s, Unknown) and s not in model.epigraph.curvature
        )
        if stated.constraint.size > 1 or any(block.is_equality for block in stated.blocks):
            continue
        if has_kernel if curved else any(source.size > MAX_OFFSETS for source in slacks):
            term, limit, _ = sides(stated.constraint)
            if not (limit.is_constant() and limit.value > 0):
                return None
            power = 2 if any(source.root is None for source in curved) else 1
            found.append(Bound(name, term**power, limit.value.item() ** power, power == 2))
    return found[0] if len(found) == 1 and found[0].term.is_convex() else None


def _accepts(model: Model, options: SolverOptions) -> bool:
    if options.solver is not None or _bound(model) is None:
        return False
    return options.may_compile or not is_small(model.statement)


def engine_around(inner: Engine) -> Engine:
    def run(model: Model, options: SolverOptions) -> Iterator[Result]:
        bound = _bound(model)
        assert bound is not None and isinstance(model, Formulation)
        tight = replace(options, tol=options.tol * TIGHTER, may_compile=True)
        relaxed = _without(model, bound.name)

        @cache
        def solved(mu: float) -> tuple[Solution, float]:
            twin = relaxed.penalize(mu * bound.term)
            results = inner.run(twin, tight) if inner.accepts(twin, tight) else ()
            if (s := next((result.solution for result in results if result.ok), None)) is None:
                raise Unsolved
            return s, value_of(twin, bound.term, s.values, s.trained).item()

        with suppress(Unsolved):
            mu = _root(lambda mu: solved(mu)[1] / bound.limit, tight.tol)
            yield only_attempt(_restored(model, bound, mu, *solved(mu), options.tol))

    return Engine(NAME, _accepts, run)


def _without(model: Formulation, name: str) -> Formulation:
    first = len(model.statement.constraints) - len(model.constraints)
    named = zip(model.labels.multipliers[first:], model.constraints)
    return replace(model, constraints=tuple(trees.relabelled(c, n) for n, c in named if n != name))


def _root(fullness: Callable[[float], float], tol: float) -> float:
    """The μ at which term/limit is 1, or 0 if it is less there."""
    from scipy.optimize import brentq

    def room(mu: float) -> float:
        own = max(fullness(mu), EPS) ** -0.5 - 1
        return own if abs(own) > tol else 0.0

    with suppress(Unsolved):  # as it is if the term is the only norm, or the only loss
        if room(0.0) >= 0:
            return 0.0
    factor = 0.1 if room(1.0) > 0 else 10.0
    for k in range(WIDEST):
        if room(factor**k) * room(factor ** (k + 1)) <= 0:
            return brentq(room, factor**k, factor ** (k + 1), xtol=TINY, maxiter=50, disp=False)
    raise Unsolved


def _restored(
    model: Formulation, bound: Bound, mu: float, s: Solution, term: float, tol: float
) -> Solution:
    """The relaxed problem's Lagrangian is this one's, but for the constant μ·limit."""
    c = s.certificate
    p, d = c.p - mu * term, c.d - mu * bound.limit
    size = abs(p - model.epigraph.constant)
    stretch = max(1.0, float(ratio(size + mu * abs(term), size)))  # of the shares of the objective
    residuals = {
        "primal feasibility": term / bound.limit - 1,
        "dual feasibility": 0.0,
        "complementary slackness": float(ratio(mu * abs(bound.limit - term), size)),
    }
    rows = [judged(row.name, row.formula, row.residual * stretch, tol) for row in c.kkt]
    for kind, residual in residuals.items():
        rows.append(judged(f"{kind}: {bound.name}", formula_of(kind, bound.name), residual, tol))
    gap = abs(c.gap) * stretch + residuals["complementary slackness"]
    p, gap = (p, gap) if residuals["primal feasibility"] <= tol else (np.inf, np.inf)
    certificate = Certificate(p, min(p, d), gap, Conditions(in_order(rows)), tol)

    own = {bound.name: np.asarray(2 * mu * np.sqrt(bound.limit) if bound.is_squared else mu)}
    multipliers = {name: {**s.multipliers, **own}[name] for name in model.labels.multipliers}
    variables = variables_in(model.statement)
    values = {model.labels.of(v): np.asarray(s.values[s.model.labels.of(v)]) for v in variables}
    return from_named(model, values, multipliers, s.trained, certificate, NAME)
