"""The table of engines, and the one loop that runs them for every verb and every model."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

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
from svmqp.results import Attempt, Parts, Result, Solution, from_parts, joined, uncentred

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
        return joined(model, _each_best(model, model.subproblems, options, engines))


def best_solution(model: Model, options: SolverOptions) -> Solution:
    """The same without its record of attempts, so that small parts can be solved together."""
    if not _takes_batches(model, options):
        return best_result(model, options).solution
    from svmqp.engines.pairs.together import certified_pairs

    with threads.own_threads(), options.with_progress() as options:
        together, keys = certified_pairs(model.preset, options), [*model.parts]
        is_left = np.ones(len(keys), bool)
        for batch in together:
            is_left[batch.numbers] = False
        left = np.flatnonzero(is_left).tolist()
        results = _each_best(model, [model.parts[keys[k]] for k in left], options, ENGINES)
    return from_parts(Parts(model, {k: r.solution for k, r in zip(left, results)}, together))


def _takes_batches(model: Model, options: SolverOptions) -> bool:
    if not model.is_pairwise or options.max_steps < sys.maxsize:
        return False
    preset = model.preset
    is_hard = preset.settings.get("C") == np.inf
    return preset.kernel.definite and not (is_hard or preset.has_probabilities)


def _each_best(
    model: Model, parts: list[Model], options: SolverOptions, engines: Sequence[Engine]
) -> list[Result]:
    if len(parts) < 2 or not _shares_cores(model, parts[0], options):
        return [_best(part, options, engines) for part in parts]
    shared = replace(options, memory=options.memory // threads.available())
    return threads.each(lambda part: _best(part, shared, engines), parts)


def _shares_cores(model: Model, part: Model, options: SolverOptions) -> bool:
    """Whether the parts' time goes to compiled loops on their own rows, which run side by side."""
    if not model.is_pairwise or options.solves_both or len(model.y) <= THREADED_FROM:
        return False
    return part.preset.kernel.definite and not part.preset.embedding.explicit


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
