"""The engine for any convex model: a conic solver on its primal and on its derived dual.

Method: the homogeneous self-dual interior-point methods of Clarabel and ECOS, or OSQP's ADMM, in
Curtis and Reid's scaling, followed by Newton's method on the active set.
"""

from collections.abc import Iterator

from svmqp.conic.pair import solve_pair
from svmqp.engines.engine import Engine
from svmqp.engines.options import SolverOptions
from svmqp.models import Model
from svmqp.results import Result


def _run(model: Model, options: SolverOptions) -> Iterator[Result]:
    yield solve_pair(model, options.tol, options.solver, options.solves_both)[0]


ENGINE = Engine("derived dual", lambda model, _: model.box is None, _run)
