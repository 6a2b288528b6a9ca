"""A variant whose features or targets lie far from 0, such as timestamps.

Method: the derived dual of the same problem on centred data. There b is the score at the centre,
so that no margin is the small difference of two large numbers.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from svmqp.arrays import squared_norms
from svmqp.engines import derived_dual
from svmqp.engines.engine import Engine
from svmqp.engines.linear import variants
from svmqp.engines.options import SolverOptions
from svmqp.errors import UnboundedError
from svmqp.models import Model
from svmqp.results import Result

FAR = 1e4  # times the spread. A nearer centre costs too few digits to matter.
NOTE = "Solved and judged on centred data, whose b is the score at the centre."


def lies_far(model: Model) -> bool:
    if model.box is not None or not model.has_rows or not model.preset.embedding.explicit:
        return False
    space = model.preset.embedding.coordinates
    if abs(model.preset.target_offset) > FAR * np.std(model.y):
        return True
    if not space.centre.any():  # as is usual, and then X need not be read
        return False
    spreads = np.sqrt(squared_norms(space.X.T) / len(model.y))
    return bool(np.any(np.abs(space.centre) > FAR * spreads))


def uncentred(model: Model, result: Result) -> Result:
    """The model's result, from that of `model.centred()`."""
    s = result.solution
    fit = replace(s.fit, preset=model.preset)
    s = replace(s, model=model, _fit=fit, _values={**s.values, "b": fit.b})
    return replace(result, solution=s, notes=(*result.notes, NOTE))


def _run(model: Model, options: SolverOptions) -> Iterator[Result]:
    twin = model.centred()
    engine = variants.ENGINE if variants.ENGINE.accepts(twin, options) else derived_dual.ENGINE
    with suppress(UnboundedError):  # the next engine finds a ray in the user's own b
        for result in engine.run(twin, options):
            solution = replace(result.solution, method=ENGINE.name)
            yield uncentred(model, replace(result, solution=solution))


ENGINE: Engine = Engine("centred derived dual", lambda model, _: lies_far(model), _run)
