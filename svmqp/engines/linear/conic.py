"""A formulation with cones on many rows: its short part stays, and rows far from a kink are merged.

Method: Portnoy and Koenker's preprocessing, around a conic solver.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svmqp.arrays import EXACT
from svmqp.box import Box, Point
from svmqp.certify.certificate import Conditions
from svmqp.certify.kkt import with_excess
from svmqp.conic import solvers
from svmqp.conic.pair import solve_pair
from svmqp.conic.standard import StandardForm, rounds
from svmqp.engines.engine import Engine
from svmqp.engines.linear import screening
from svmqp.engines.options import SolverOptions
from svmqp.errors import UnboundedError
from svmqp.models import Model
from svmqp.models.formulation import Formulation
from svmqp.reduction.reduced import Unreducible
from svmqp.reduction.tall import Tall
from svmqp.results import Result, from_candidate

SCREENED_FROM = 3000  # rows
SHORT = 0.05  # of the rows: a term with no more entries stays as it is
SAMPLE = 1000  # rows, plus 20 for each feature


class NoAnswer(Exception):
    """A solver gave no point, so screening has nothing to go on."""


def _rows(model: Model) -> int:
    assert model.epigraph is not None
    return max((block.affine.size for block in model.epigraph.blocks), default=0)


def _accepts(model: Model, options: SolverOptions) -> bool:
    if model.epigraph is None or not all(f.is_explicit for f in model.bases):
        return False
    return _rows(model) > SCREENED_FROM


def _run(model: Model, options: SolverOptions) -> Iterator[Result]:
    try:
        tall = Tall(model.statement, model.bases, model.labels, int(SHORT * _rows(model)))
    except Unreducible:
        return
    # A merged problem may be unbounded when the whole one is not. The next engine sees all rows.
    with suppress(NoAnswer, UnboundedError):
        yield _screened(model, tall, options)


def _screened(model: Model, tall: Tall, options: SolverOptions) -> Result:
    """The merged problem's dual bounds the whole one's, and p is recomputed on every row."""
    box, features = tall.box, tall.box.coordinates.X.shape[1]
    is_quadratic = model.epigraph is not None and model.epigraph.is_quadratic
    name = solvers.solvers_for(is_quadratic, options.solver, "clarabel")[0]

    def estimate(merged: Box, _: Point | None = None) -> tuple[Point, Point]:
        form = StandardForm.of(tall.problem(merged).problem)
        if not (found := next(rounds(form.program, name))).status.startswith("optimal"):
            solve(merged)  # this is quick to show that the user's constraints clash
            raise NoAnswer
        point = at({v.id: form.value(v, found.raw.x) for v in tall.variables.values()})
        return point, point

    def solve(merged: Box, _: Point | None = None) -> tuple[Point, tuple[Result, dict, np.ndarray]]:
        options.report(f"{len(merged):,} rows near the margin")
        small = tall.problem(merged)
        twin = Formulation.of(small.problem)
        result = solve_pair(twin, options.tol, options.solver, options.solves_both)[0]
        named, alpha = result.solution.values, np.zeros(len(merged))
        values = {
            v.id: np.asarray(named.get(twin.labels.of(v), np.zeros(v.shape)))
            for v in tall.variables.values()
        }
        for own, label in small.margins:
            alpha[own] = result.solution.multipliers[label]
        return at(values), (result, values, merged.capped(alpha, EXACT))

    def at(values: dict) -> Point:
        return Point(tall.coordinates(values), np.zeros(len(box.totals)))

    sample = screening.subsample(box, SAMPLE + 20 * features)
    keep = screening.usual_keep(len(box), features) // 2
    plan = screening.plan_around(estimate(sample)[0], sample, keep, len(box))
    point = screening.in_memory(box, plan, estimate)[0]
    # Now that the optimum is known, a few rows are enough to prove it.
    plan = screening.plan_around(point, box, 100 + 10 * features, len(box))
    (result, values, alpha), excess, group = screening.in_memory(box, plan, solve)
    if excess > EXACT * abs(result.p) and any(block.cap is None for block in tall.blocks):
        raise NoAnswer  # a hard row may still be violated, which no price makes up for
    candidate = tall.candidate(values, screening.shared_out(box, group, alpha))
    small, constant = result.solution, tall.form.constant
    known = {label: small.multipliers[label] for label in tall.stated}
    unnumbered = Conditions(replace(row, rows=()) for row in small.certificate.kkt)
    certificate = with_excess(replace(small.certificate, kkt=unnumbered), excess, constant)
    solution = from_candidate(model, tall.form, candidate, certificate, ENGINE.name, 0, known)
    note = f"Solved on {len(alpha):,} rows near the margin, and proved on all."
    result = with_excess(
        replace(result, kkt=Conditions(replace(row, rows=()) for row in result.kkt)),
        excess,
        constant,
    )
    return replace(result, solution=solution, notes=(*result.notes, note))


ENGINE: Engine = Engine("screened derived dual", _accepts, _run)
