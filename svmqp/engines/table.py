"""The table of engines, and the one loop that runs them for every verb and every model."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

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
from svmqp.engines.linear import balance, conic, coordinate, distributed, small, tall
from svmqp.engines.options import SolverOptions
from svmqp.engines.separability import separability_explained
from svmqp.errors import InputError, LimitError, UnboundedError
from svmqp.models import Model, Preset
from svmqp.models.multiclass import Multiclass
from svmqp.results import Attempt, Parts, Result, Solution, Together, from_parts, joined, uncentred

THREADED_FROM = 1000  # rows
LARGE_PAIR = 10_000  # rows, from which one pair has use for every core and all the memory
THREADED_FEATURES = 100  # with fewer, a linear fit is mostly Python

Found = TypeVar("Found")

# Those that accept a model are tried in this order: the quickest first, and then the sturdiest.
BOX_ENGINES = (
    pivoting.CONSTANT,
    balance.ENGINE,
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
        parts = model.subproblems
        return joined(model, _for_each(model, partial(_best, engines=engines), parts, options))


def best_solution(model: Model, options: SolverOptions) -> Solution:
    """The same without its record of attempts. So pairs can be solved together, and kept small."""
    if not isinstance(model, Multiclass) or not model.is_pairwise or not model.kernel.definite:
        return best_result(model, options).solution
    keys, together = [*model.parts], list[Together]()

    def solve_alone(number: int, options: SolverOptions) -> Together | Solution:
        solution = _best(model.parts.unshared(keys[number]), options, ENGINES).solution
        return Together.of(model.preset, number, solution) or solution

    with threads.own_threads(), options.with_progress() as options:
        if _takes_batches(model.preset, options):
            from svmqp.engines.pairs.together import certified_pairs

            together = certified_pairs(model.preset, options)
        left = sorted({*range(len(keys))}.difference(*(b.numbers.tolist() for b in together)))
        found = dict(zip(left, _for_each(model, solve_alone, left, options)))
    together += [one for one in found.values() if isinstance(one, Together)]
    alone = {number: one for number, one in found.items() if isinstance(one, Solution)}
    return from_parts(Parts(model, alone, together))


def _takes_batches(preset: Preset, options: SolverOptions) -> bool:
    is_hard = preset.settings.get("C") == np.inf
    return not (is_hard or preset.has_probabilities or options.max_steps < sys.maxsize)


def _for_each(
    model: Model, work: Callable[[Any, SolverOptions], Found], parts: list, options: SolverOptions
) -> list[Found]:
    """Pairs run side by side if their time goes to compiled loops, which do not hold the GIL."""
    if len(parts) > 1 and model.is_pairwise and not options.solves_both:
        embedding = model.preset.embedding
        is_narrow = embedding.explicit and embedding.features.shape[1] < THREADED_FEATURES
        is_mid_sized = THREADED_FROM < len(model.y) < LARGE_PAIR * len(model.classes) / 2
        if embedding.kernel.definite and not is_narrow and is_mid_sized:
            shared = replace(options, memory=options.memory // threads.available())
            return threads.each(lambda part: work(part, shared), parts)
    return [work(part, options) for part in parts]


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
