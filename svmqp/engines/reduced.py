"""A formulation that is piecewise linear or quadratic, on the engines of the box problem.

Method: its slacks are eliminated and its constraints become more rows, with exact penalties for
those that are hard, and the proximal point method for offsets that are tied together.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import cvxpy as cp
import numpy as np

from svmqp.arrays import stored
from svmqp.certify.quadratic import certify
from svmqp.conic.diagnosis import explain_no_optimum
from svmqp.conic.forms import Forms
from svmqp.duality import trees
from svmqp.engines.engine import BoxEngine, Engine, only_attempt
from svmqp.engines.options import SolverOptions
from svmqp.engines.primal_and_dual import MAX_ENTRIES
from svmqp.functions import Scores
from svmqp.models import Model
from svmqp.models.formulation import Formulation
from svmqp.reduction import Reduced
from svmqp.reduction.recovery import recovered
from svmqp.reduction.reduced import Round
from svmqp.results import Result, from_candidate

MAX_ROWS = 3000  # past this, `check` too leaves a formulation to the engines


def is_small(*parts: trees.Part) -> bool:
    """Whether a conic solver takes no more than a few seconds on these."""
    leaves = [leaf for part in parts for leaf in trees.leaves(part)]
    blocks = {leaf.points for leaf in leaves if isinstance(leaf, Scores)}
    entries = sum(stored(block.features).size for block in blocks if block.explicit)
    entries += sum(block.X.shape[0] for block in blocks if not block.explicit) ** 2
    entries += sum(np.size(stored(leaf.value)) for leaf in leaves if isinstance(leaf, cp.Constant))
    rows = max((leaf.shape[0] for leaf in leaves if leaf.shape), default=0)
    return rows <= MAX_ROWS and entries <= MAX_ENTRIES


def _accepts(model: Model, options: SolverOptions) -> bool:
    if options.solver is not None or model.epigraph is None or not model.epigraph.is_quadratic:
        return False
    return options.may_compile or not is_small(model.statement)


def engine_on(engines: Sequence[BoxEngine]) -> Engine:
    def run(model: Model, options: SolverOptions) -> Iterator[Result]:
        assert model.epigraph is not None
        if (reduced := Reduced.of(model.epigraph)) is None:
            return
        for engine in engines:
            if engine.accepts_box(reduced.first.box, options):
                yield from _rounds(model, reduced, engine, options)

    return Engine("more rows", _accepts, run)


def _rounds(
    model: Model, reduced: Reduced, engine: BoxEngine, options: SolverOptions
) -> Iterator[Result]:
    at: Round | None = reduced.first
    while at is not None and not at.is_hopeless:
        if at.raises == 1 and at.number == 1:
            _require_consistent(model)
        last, answers = at, engine.run_box(at.box, options)
        at = None
        while at is None and (found := _next(answers)):
            candidate = recovered(reduced, last, found[0])
            certificate = certify(reduced.left.form, candidate, options.tol)
            yield only_attempt(
                from_candidate(
                    model, reduced.left.form, candidate, certificate, engine.name, found[1]
                )
            )
            at = reduced.after(last, found[0])


def _next(answers: Iterator) -> tuple | None:
    """A problem that has no optimum may break an engine down. The conic solver then says why."""
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        found = next(answers, None)
        return found if found and np.isfinite(found[0].w).all() else None
    return None


def _require_consistent(model: Model) -> None:
    """It is quick to show that the short constraints clash, however many rows there are."""
    named = zip(model.labels.multipliers, model.statement.constraints)
    short = [trees.relabelled(c, name) for name, c in named if is_small(c)]
    if short and is_small(*short) and not is_small(model.statement):
        explain_no_optimum(Forms(Formulation.of_constraints(short).dualised))
