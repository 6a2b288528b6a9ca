"""A variant on many rows: the user's terms stay, and the rows far from the margin are merged.

Method: Portnoy and Koenker's preprocessing, around a conic solver.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svmqp.arrays import Array, centred
from svmqp.box import Box, Point
from svmqp.certify.kkt import with_excess
from svmqp.conic import solvers
from svmqp.conic.pair import solve_pair
from svmqp.conic.standard import StandardForm, rounds
from svmqp.data.training import TrainingData
from svmqp.engines.engine import Engine
from svmqp.engines.linear import screening
from svmqp.engines.options import SolverOptions
from svmqp.errors import UnboundedError
from svmqp.kernels.functions import Linear
from svmqp.models import Embedding, Model
from svmqp.results import Result, from_named

SCREENED_FROM = 3000  # rows
SAMPLE = 1000  # rows, plus 20 for each feature


class NoAnswer(Exception):
    """A solver gave no point, so screening has nothing to go on."""


def _accepts(model: Model, options: SolverOptions) -> bool:
    if model.box is not None or not model.has_rows or not model.preset.embedding.explicit:
        return False
    box = model.preset.box
    is_tall = len(box) > max(SCREENED_FROM, 50 * model.w.size)
    return is_tall and box.has_finite_hinge and box.has_unit_margins and not model.has_terms_in_xi


def _run(model: Model, options: SolverOptions) -> Iterator[Result]:
    """The merged problem's dual bounds the whole one's, and p is recomputed on every row."""
    box, features, d = model.preset.box, model.w.size, model.dualised
    name = solvers.solvers_for(d.is_quadratic, options.solver, "clarabel")[0]

    def estimate(merged: Box, _: Point | None = None) -> tuple[Point, Point]:
        small = _on_merged(model, merged)
        form = StandardForm.of(small.primal)
        found = next(rounds(form.program, name))
        if not found.status.startswith("optimal"):
            raise NoAnswer
        point = _centred(model, {v.name(): form.value(v, found.raw.x) for v in (small.w, small.b)})
        return point, point

    def solve(merged: Box, _: Point | None = None) -> tuple[Point, Result]:
        small = _on_merged(model, merged)
        result = solve_pair(small, options.tol, options.solver, options.solves_both)[0]
        return _centred(model, result.solution.values), result

    sample = screening.subsample(box, SAMPLE + 20 * features)
    try:
        keep = screening.usual_keep(len(box), features) // 2
        plan = screening.plan_around(estimate(sample)[0], sample, keep, len(box))
        point = screening.in_memory(box, plan, estimate)[0]
    except NoAnswer:
        with suppress(UnboundedError):  # a ray must be one of all the rows
            solve(sample)  # this is quick to show that the user's constraints clash
        yield solve_pair(model, options.tol, options.solver, options.solves_both)[0]
        return
    # Now that the optimum is known, a few rows are enough to prove it.
    plan = screening.plan_around(point, box, 100 + 10 * features, len(box))
    result, excess, group = screening.in_memory(box, plan, solve)
    small = result.solution
    alpha = screening.shared_out(box, group, small.alpha)
    xi = box.loss.slack(screening.violations(box, _centred(model, small.values)))
    xi[(alpha > 0) & (alpha < box.cap) & (group == screening.KEPT)] = 0  # and not a rounding error
    multipliers = {**small.multipliers, "alpha": alpha, "mu": np.maximum(box.cap - alpha, 0)}
    certificate = with_excess(small.certificate, excess, d.constant)
    solution = from_named(model, {**small.values, "xi": xi}, multipliers, certificate, ENGINE.name)
    note = f"Solved on {len(small.alpha):,} rows near the margin, and proved on all."
    result = with_excess(result, excess, d.constant)
    yield replace(result, solution=solution, notes=(*result.notes, note))


def _on_merged(model: Model, merged: Box) -> Model:
    """The model on a merged problem's rows, in the coordinates from before they were centred."""
    space = merged.coordinates
    data = TrainingData.for_classification(centred(space.X, -space.centre), merged.sign, merged.cap)
    return model.rebuilt(data=data, embedding=Embedding(data.X, Linear(), clip=False), C=1.0)


def _centred(model: Model, values: Mapping[str, Array]) -> Point:
    preset, w = model.preset, np.asarray(values["w"])
    return Point(w, np.ravel(values["b"] - preset.shift(preset.box, w)))


ENGINE: Engine = Engine("screened derived dual", _accepts, _run, is_final=True)
