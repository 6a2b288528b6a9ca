"""Choose an engine for a box problem."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmqp.box.answers import finished
from svmqp.box.losses import Hinge, Smooth
from svmqp.box.problem import Answer, Box
from svmqp.solvers.interior_point import interior_point
from svmqp.solvers.refinement import refined, require_separable
from svmqp.solvers.smooth import newton


@dataclass(frozen=True)
class Budget:
    tol: float
    memory: int = 2**30  # bytes of kernel values
    steps: int | None = None


def candidates(box: Box, budget: Budget) -> Iterator[tuple[str, Answer, int]]:
    """Each engine's name, answer and steps, the quickest first. Stop at one that is certified."""
    if isinstance(box.loss, Smooth):
        yield "newton", *newton(box)
    elif box.hard or box.needs_no_support:
        yield "active set", *refined(box, np.zeros(len(box)))
        require_separable(box)
    else:
        live = np.flatnonzero(box.cap > 0)
        part = Box(
            box.space,
            box.sign[live],
            box.target[live],
            Hinge(box.cap[live]),
            box.totals,
            box.rows_of(live),
        )
        estimate = interior_point(part, 1e-10)
        alpha = np.bincount(live, estimate.alpha, len(box))
        yield "interior point", *refined(box, alpha)
        yield "interior point", finished(box, box.repaired(alpha), estimate.w), estimate.steps
