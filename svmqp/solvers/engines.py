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

Candidate = tuple[str, Answer, int]  # the engine's name, its answer, and the steps that it took


def candidates(box: Box, budget: Budget) -> Iterator[Candidate]:
    """Answers, the quickest first. The caller stops at one that it can certify."""
    X = box.space.X if isinstance(box.space, Coordinates) else None
    is_large = len(box) > WHOLE
    if box.needs_no_support:
        yield "active set", finished(box, np.zeros(len(box))), 1
        return
    if not isinstance(box.loss, Logistic) and (is_large or budget.may_compile):
        if X is None or (is_large and not sparse.issparse(X) and min(X.shape) > LARGEST_FACTORED):
            yield from _first_order("SMO", box, decomposed(box, budget))
        elif is_large and sparse.issparse(X) and X.shape[1] > WIDE:
            yield from _first_order("coordinate", box, coordinate_ascent(box, budget))
        elif len(box) <= FEW and not (box.hard or isinstance(box.loss, Smooth)):
            alpha, steps = next(decomposed(box, Budget(1e-4, steps=budget.steps or 100 * len(box))))
            yield "SMO", refined(box, alpha)[0], steps
        if budget.steps is not None and (X is None or (is_large and X.shape[1] > WIDE)):
            return
    factorable = len(box.space) <= MOST_FACTORED_ROWS or (
        X is not None and X.shape[1] <= LARGEST_FACTORED
    )
    if isinstance(box.loss, Logistic) or (
        isinstance(box.loss, Smooth) and (factorable or X is not None)
    ):
        yield "Newton", *newton(box, budget=budget)
    elif box.hard:
        yield "active set", *refined(box, np.zeros(len(box)))
        require_separable(box)
    elif factorable:
        if X is not None:
            point, alpha = linear.optimum(box, budget)
            yield "interior point", finished(box, alpha, point.w), 1
        point, alpha = linear.directly(box, None, 1e-13)
        yield "interior point", finished(box, alpha, point.w), 1


def _first_order(
    name: str, box: Box, stages: Iterator[tuple[np.ndarray, int]]
) -> Iterator[Candidate]:
    for alpha, steps in stages:
        yield name, finished(box, box.repaired(alpha)), steps
