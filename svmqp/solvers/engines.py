"""Choose the engines for a box problem, by its loss and its shape."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmqp.box.answers import finished
from svmqp.box.losses import Logistic, Smooth
from svmqp.box.problem import Answer, Box
from svmqp.box.spaces import Coordinates
from svmqp.solvers import linear
from svmqp.solvers.budget import Budget
from svmqp.solvers.coordinate import coordinate_ascent
from svmqp.solvers.decomposition import WHOLE, decomposed
from svmqp.solvers.newton_system import LARGEST_FACTORED
from svmqp.solvers.refinement import refined, require_separable
from svmqp.solvers.smooth import newton

WIDE = 300  # features, past which sparse data is quicker one row at a time
FEW = 300  # variables, for which SMO is quicker than a dozen Newton steps even without a kernel
MOST_FACTORED_ROWS = 4000  # for the engines that factor a whole Gram matrix, as a last resort
MOST_PASSES = 20_000  # of coordinate ascent, or a fiftieth of that if another engine can take over

Candidate = tuple[str, Answer, int]  # the engine's name, its answer, and the steps that it took


def candidates(box: Box, budget: Budget) -> Iterator[Candidate]:
    """Answers, the quickest first. The caller stops at one that it can certify."""
    if box.needs_no_support:
        yield "active set", finished(box, np.zeros(len(box))), 1
    elif isinstance(box.loss, Logistic):
        yield "Newton", *newton(box, budget=budget)
    else:
        for candidate in _first_order(box, budget):
            yield candidate
            if candidate[2] >= (budget.steps or np.inf):
                return
        yield from _second_order(box, budget)


def _first_order(box: Box, budget: Budget) -> Iterator[Candidate]:
    """The compiled engines, whose steps are cheap and many."""
    X = box.space.X if isinstance(box.space, Coordinates) else None
    if len(box) <= WHOLE and not budget.may_compile:
        return
    if X is None or (not sparse.issparse(X) and min(X.shape) > LARGEST_FACTORED):
        name, stages = "SMO", decomposed(box, budget)
    elif len(box) > WHOLE and sparse.issparse(X) and X.shape[1] > WIDE:
        passes = MOST_PASSES // (50 if _can_factor(box) else 1)
        name, stages = "coordinate", coordinate_ascent(box, budget, passes)
    else:
        if len(box) <= FEW and not (box.hard or isinstance(box.loss, Smooth)):
            alpha, steps = next(decomposed(box, Budget(1e-4, steps=100 * len(box))))
            yield "SMO", refined(box, alpha)[0], steps
        return
    for alpha, steps in stages:
        yield name, finished(box, box.repaired(alpha)), steps


def _second_order(box: Box, budget: Budget) -> Iterator[Candidate]:
    """The engines that factor matrices, and so do not mind the data's scale."""
    is_explicit = isinstance(box.space, Coordinates)
    if isinstance(box.loss, Smooth):
        if is_explicit or _can_factor(box):
            yield "Newton", *newton(box, budget=budget)
    elif box.hard:
        yield "active set", *refined(box, np.zeros(len(box)))
        require_separable(box)
    elif _can_factor(box):
        if is_explicit:
            point, alpha = linear.optimum(box, budget)
            yield "interior point", finished(box, alpha, point.w), 1
        point, alpha = linear.directly(box, None, 1e-13)
        yield "interior point", finished(box, alpha, point.w), 1


def _can_factor(box: Box) -> bool:
    if isinstance(box.space, Coordinates):
        return min(box.space.X.shape[1], len(box)) <= LARGEST_FACTORED
    return len(box) <= MOST_FACTORED_ROWS
