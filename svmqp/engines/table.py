"""The table of engines, and the one loop that runs them for every verb and every model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from svmqp import threads
from svmqp.engines import (
    derived_dual,
    interior_point,
    multiplier_search,
    newton,
    pivoting,
    primal_and_dual,
    reduced,
)
from svmqp.engines.engine import Engine
from svmqp.engines.kernel import decomposition
from svmqp.engines.linear import conic, coordinate, distributed, small, tall
from svmqp.engines.options import SolverOptions
from svmqp.engines.separability import separability_explained
from svmqp.errors import InputError, LimitError, UnboundedError
from svmqp.models import Model
from svmqp.results import Attempt, Result, joined, uncentred

THREADED_FROM = 1000  # rows

# Those that accept a model are tried in this order: the quickest first, and then the sturdiest.
BOX_ENGINES = (
    pivoting.CONSTANT,
    decomposition.ENGINE,
    coordinate.ENGINE,
    small.ENGINE,
    newton.ENGINE,
    pivoting.ENGINE,
    tall.ENGINE,
    interior_point.ENGINE,
)
MORE_ROWS = reduced.engine_on(BOX_ENGINES)
ENGINES = (
    primal_and_dual.ENGINE,
    *BOX_ENGINES,
    distributed.ENGINE,
    MORE_ROWS,
    multiplier_search.engine_around(MORE_ROWS),
    conic.ENGINE,
    derived_dual.ENGINE,
)


def best_result(
    model: Model, options: SolverOptions, engines: Sequence[Engine] = ENGINES
) -> Result:
    """For each subproblem, the first result that is certified, or else the nearest to that."""
    with threads.own_threads(), options.with_progress() as options:
        if not _shares_cores(model, options):
            return joined(model, [_best(part, options, engines) for part in model.subproblems])
        shared = replace(options, memory=options.memory // threads.available())
        return joined(model, threads.each(lambda p: _best(p, shared, engines), model.subproblems))


def _shares_cores(model: Model, options: SolverOptions) -> bool:
    """Whether the parts' time goes to compiled loops on their own rows, which run side by side."""
    if not model.parts or options.solves_both or len(model.y) <= THREADED_FROM:
        return False
    embedding = model.subproblems[0].preset.embedding
    is_own = embedding is not model.preset.embedding
    return is_own and embedding.kernel.definite and not embedding.explicit


def _best(model: Model, options: SolverOptions, engines: Sequence[Engine]) -> Result:
    best, attempts = None, list[Attempt]()
    try:
        with separability_explained(model):
            for result in _results(model, options, engines):
                attempts += result.attempts
                if result.ok or best is None or result.error < best.error:
                    best = result
                if result.ok or result.solution.steps >= options.max_steps:
                    break
    except LimitError:  # of a later engine, which must not hide how far an earlier one got
        if best is None:
            raise
    if best is None:
        raise InputError(f"No engine accepts the {model.title} with these options.")
    return best if len(attempts) == len(best.attempts) else replace(best, attempts=tuple(attempts))


def _results(model: Model, options: SolverOptions, engines: Sequence[Engine]) -> Iterator[Result]:
    if model.centre is not None:
        with suppress(UnboundedError):  # a ray must be in the user's own b
            for result in _by_each(model.centred(), options, engines):
                yield uncentred(model, result)
    yield from _by_each(model, options, engines)


def _by_each(model: Model, options: SolverOptions, engines: Sequence[Engine]) -> Iterator[Result]:
    for engine in engines:
        if engine.accepts(model, options):
            yield from engine.run(model, options)
            if engine.is_final:
                return
