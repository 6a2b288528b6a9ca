"""A formulation with cones on many rows: its short part stays, and rows far from a kink are merged.

Method: Portnoy and Koenker's preprocessing around a conic solver, from a proximal Newton estimate.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import sparse

from svmqp.arrays import EXACT, Array
from svmqp.box import Box, Point
from svmqp.certify.certificate import Conditions
from svmqp.certify.kkt import Judgement, with_excess
from svmqp.conic.pair import solve_pair
from svmqp.conic.standard import StandardForm, rounds
from svmqp.engines.engine import Engine
from svmqp.engines.linear import screening
from svmqp.engines.linear.estimate import Length, Pull, estimate
from svmqp.engines.newton_system import scatter
from svmqp.engines.options import SolverOptions
from svmqp.errors import UnboundedError
from svmqp.models import Model
from svmqp.models.formulation import Formulation
from svmqp.reduction.epigraph import Unreducible
from svmqp.reduction.tall import Tall
from svmqp.results import Result, from_candidate

SCREENED_FROM = 3000  # rows
SHORT = 0.05  # of the rows: a term with no more entries stays as it is


class NoAnswer(Exception):
    """Screening did not settle, so all the rows must be solved on."""


class ProximalStep:
    """The least of the short part, as it is, plus the hinges' quadratic model."""

    def __init__(self, tall: Tall) -> None:
        problem, w = tall.with_columns()
        form = StandardForm.of(problem)
        self.program = form.program
        self.x: Array | None = None
        self.pick = sparse.eye_array(len(form.program.q), format="csr")[form.columns(w)]

    def __call__(
        self, box: Box, w: Array, pull: Pull, corner: Array, curvature: Array
    ) -> tuple[Array, Array, Callable[[Length], float]]:
        program, pick, X = self.program, self.pick, box.coordinates.X[corner]
        H = scatter(X, np.zeros((len(corner), 0)), curvature, np.zeros((len(w), 0)))
        P = program.P + pick.T @ sparse.csr_array(H) @ pick
        q = program.q - (H @ w + pull.w) @ pick
        found = next(rounds(replace(program, P=sparse.csr_array(P), q=q)))
        x, is_solved = found.raw.x, found.status.startswith("optimal")

        def chosen(length: Length) -> float:
            if self.x is None:  # the first step goes all the way, to meet the constraints
                self.x = x if is_solved else None
                return 1.0
            dx = (x - self.x) * is_solved
            taken = length((program.P @ self.x + program.q) @ dx, dx @ (program.P @ dx))
            self.x = self.x + taken * dx
            return taken

        return (pick @ x - w) * is_solved, np.zeros(len(box.totals)), chosen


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

    def solve(merged: Box, _: Point | None = None) -> tuple[Point, tuple[Result, dict, Array]]:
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
        point = Point(tall.coordinates(values), np.zeros(len(box.totals)))
        return point, (result, values, merged.capped(alpha, EXACT))

    keep, step = 100 + 10 * features, ProximalStep(tall)
    sample = screening.subsample(box, min(len(box) // 4, screening.usual_keep(len(box), features)))
    point = estimate(box, estimate(sample, None, keep // 2, step), keep // 2, step)
    plan = screening.plan_around(point, box, keep, len(box))
    (result, values, alpha), excess, group = screening.in_memory(box, plan, solve)
    if excess > EXACT * abs(result.p) and any(block.cap is None for block in tall.blocks):
        raise NoAnswer  # a hard row may still be violated, which no price makes up for
    candidate = tall.candidate(values, screening.shared_out(box, group, alpha))

    def for_all_rows(merged: Judgement) -> Judgement:
        unnumbered = Conditions(replace(row, rows=()) for row in merged.kkt)
        return with_excess(replace(merged, kkt=unnumbered), excess, tall.form.constant)

    known = {label: result.solution.multipliers[label] for label in tall.stated}
    certificate = for_all_rows(result.solution.certificate)
    solution = from_candidate(model, tall.form, candidate, certificate, ENGINE.name, 0, known)
    note = f"Solved on {len(alpha):,} rows near the margin, and proved on all."
    return replace(for_all_rows(result), solution=solution, notes=(*result.notes, note))


ENGINE: Engine = Engine("screened derived dual", _accepts, _run)
