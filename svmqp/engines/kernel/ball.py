"""A bound on a function's norm under a kernel, where a conic solver would need the Gram matrix.

For any μ ≥ 0, adding ½μ(‖w‖² − r²) in place of ‖w‖ ≤ r gives a lower bound, and leaves a problem
that the engines take. Its ‖w‖ falls as μ rises, and the bound is met where ‖w‖ = r.

Method: Brent's method on 1/‖w‖ − 1/r, which is nearly linear in μ (Moré and Sorensen).
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from svmqp.arrays import EPS, TINY, ratio
from svmqp.certify.certificate import Certificate, Conditions, in_order, judged
from svmqp.certify.quadratic import formula_of
from svmqp.duality import trees
from svmqp.engines.engine import Engine, only_attempt
from svmqp.engines.options import SolverOptions
from svmqp.engines.reduced import is_small
from svmqp.functions import Function, Norm
from svmqp.models import Model
from svmqp.models.formulation import Formulation
from svmqp.reduction import Affine, Curved
from svmqp.results import Result, Solution, from_named

TIGHTER = 0.01  # of the tolerance, for each solve and for the norm
WIDEST = 12  # powers of 10 on either side of 1, in which μ is sought


class Unsolved(Exception):
    """The engines do not certify the problem at some μ."""


@dataclass(frozen=True)
class Ball:
    """A constraint factor·‖w‖^power ≤ factor·radius^power."""

    name: str
    function: Function
    radius: float
    factor: float
    power: int

    @classmethod
    def of(cls, name: str, slack: Affine) -> "Ball | None":
        source, factor = _one_term(slack)
        power, inner = 1, 1.0
        if source is not None and source.root is not None and not source.root.constant.any():
            power, (source, inner) = 2, _one_term(source.root)
        if source is None or not isinstance(source.node, Norm) or slack.constants[0] <= 0:
            return None
        factor *= -(inner**2)
        radius = float(slack.constants[0] / factor) ** (1 / power)
        return cls(name, source.node.function, radius, factor, power)


def _one_term(affine: Affine) -> tuple[Curved | None, float]:
    (source, J), *others = affine.maps.items() or [(None, None)]
    if others or J is None or not isinstance(source, Curved) or J.shape != (1, 1):
        return None, 0.0
    return source, float(J(np.ones(1))[0])


def _ball(model: Model) -> Ball | None:
    """The one such constraint of a formulation."""
    if not isinstance(model, Formulation):
        return None
    stated = model.epigraph.stated.items()
    found = (Ball.of(name, next(iter(s.blocks)).affine) for name, s in stated if len(s.blocks) == 1)
    balls = [ball for ball in found if ball is not None and not ball.function.is_explicit]
    return balls[0] if len(balls) == 1 else None


def _accepts(model: Model, options: SolverOptions) -> bool:
    if options.solver is not None or _ball(model) is None:
        return False
    return options.may_compile or not is_small(model.statement)


def engine_around(inner: Engine) -> Engine:
    def run(model: Model, options: SolverOptions) -> Iterator[Result]:
        ball = _ball(model)
        assert ball is not None and isinstance(model, Formulation)
        tight, relaxed = replace(options, tol=options.tol * TIGHTER), _without(model, ball.name)

        @cache
        def solved(mu: float) -> Solution:
            twin = relaxed.penalize(mu / 2 * ball.function.norm**2)
            results = (
                inner.run(twin, tight)
                if inner.accepts(twin, replace(tight, may_compile=True))
                else ()
            )
            if (result := next((result for result in results if result.ok), None)) is None:
                raise Unsolved
            return result.solution

        with suppress(Unsolved):
            mu = _root(lambda mu: solved(mu).trained[ball.function].norm / ball.radius, tight.tol)
            yield only_attempt(_restored(model, ball, mu, solved(mu), options.tol))

    return Engine("norm search", _accepts, run)


def _without(model: Formulation, name: str) -> Formulation:
    first = len(model.statement.constraints) - len(model.constraints)
    named = zip(model.labels.multipliers[first:], model.constraints)
    return replace(model, constraints=tuple(trees.relabelled(c, n) for n, c in named if n != name))


def _root(fullness: Callable[[float], float], tol: float) -> float:
    """The μ at which ‖w‖/r is 1, or 0 if it is less there."""
    from scipy.optimize import brentq

    def shortfall(mu: float) -> float:
        own = 1 / max(fullness(mu), EPS) - 1
        return own if abs(own) > tol else 0.0

    with suppress(Unsolved):  # as it is if the objective has no norm of its own
        if shortfall(0.0) >= 0:
            return 0.0
    factor = 0.1 if shortfall(1.0) > 0 else 10.0
    for k in range(WIDEST):
        if shortfall(factor**k) * shortfall(factor ** (k + 1)) <= 0:
            return brentq(shortfall, factor**k, factor ** (k + 1), xtol=TINY, disp=False)
    raise Unsolved


def _restored(model: Model, ball: Ball, mu: float, s: Solution, tol: float) -> Solution:
    """The relaxed problem's Lagrangian is this one's, but for the constant ½μr²."""
    c, norm, r = s.certificate, s.trained[ball.function].norm, ball.radius
    constant = model.epigraph.constant if model.epigraph else 0.0
    p, d = c.p - mu * norm**2 / 2, c.d - mu * r**2 / 2
    stretch = max(1.0, float(ratio(abs(c.p - constant), abs(p - constant))))
    slackness = float(ratio(mu * abs(r**2 - norm**2) / 2, abs(p - constant)))
    rows = [judged(row.name, row.formula, row.residual * stretch, tol) for row in c.kkt]
    residuals = {
        "primal feasibility": norm / r - 1,
        "dual feasibility": 0,
        "complementary slackness": slackness,
    }
    rows += [
        judged(f"{kind}: {ball.name}", formula_of(kind, ball.name), own, tol)
        for kind, own in residuals.items()
    ]
    p = p if norm <= r * (1 + tol) else np.inf
    certificate = Certificate(
        p, min(p, d), abs(c.gap) * stretch + slackness, Conditions(in_order(rows)), tol
    )
    own = np.asarray(mu * r ** (2 - ball.power) / ball.power / ball.factor)
    multipliers = {
        name: own if name == ball.name else s.multipliers[name] for name in model.labels.multipliers
    }
    return from_named(model, s.values, multipliers, s.trained, certificate, "norm search")
